"""Dawid and Skene's model (1979), by maximum likelihood."""
