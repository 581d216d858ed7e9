"""Searches, costs and designs."""
