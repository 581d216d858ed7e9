"""Plans from a pilot of rankings."""
