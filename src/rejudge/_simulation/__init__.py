"""Judgments with a known truth."""
