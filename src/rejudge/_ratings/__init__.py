"""Analyses of ratings."""
