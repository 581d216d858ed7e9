"""Kemeny's order: the one with the least total distance to the judges."""
