"""Errors, progress, and running independent work on threads or a cluster."""
