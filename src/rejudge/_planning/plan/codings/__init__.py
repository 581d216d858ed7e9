"""Plans from a pilot of codings."""
