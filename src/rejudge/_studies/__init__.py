"""The study file, its store and its schedule."""
