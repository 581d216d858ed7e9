"""Judgments, validated and encoded once, and the shape of an analysis."""
