"""Single labels: exactly one is true of each document."""
