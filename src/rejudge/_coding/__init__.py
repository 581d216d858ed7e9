"""Analyses of codings."""
