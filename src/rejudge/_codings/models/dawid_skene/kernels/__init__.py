"""Compiled loops of Dawid and Skene's model."""
