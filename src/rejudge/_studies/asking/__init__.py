"""Putting a study to language models."""
