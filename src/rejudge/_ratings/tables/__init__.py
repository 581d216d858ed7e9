"""The tables of one rated variable."""
