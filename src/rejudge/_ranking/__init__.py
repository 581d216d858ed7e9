"""Analyses of rankings."""
