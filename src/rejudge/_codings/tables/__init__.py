"""The tables of `rejudge code`: names restored, and the reason beside each undefined value."""
