"""What `rejudge code` shows."""
