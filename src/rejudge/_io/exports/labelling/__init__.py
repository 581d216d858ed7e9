"""Labelling tools and crowds: several people's answers to named questions about records."""
