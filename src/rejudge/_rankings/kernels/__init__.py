"""Compiled loops that several analyses of rankings share."""
