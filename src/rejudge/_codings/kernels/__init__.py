"""Compiled loops that several analyses of codings share."""
