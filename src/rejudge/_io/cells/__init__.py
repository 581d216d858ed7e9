"""What a cell holds: a name, a number, a date or a list."""
