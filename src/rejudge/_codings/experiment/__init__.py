"""Analysing a coding experiment: what differs between groups of judges, and what drifts."""
