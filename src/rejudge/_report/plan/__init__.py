"""What `rejudge plan` shows."""
