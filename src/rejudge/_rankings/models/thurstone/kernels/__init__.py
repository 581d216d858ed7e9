"""Moves of the Thurstonian sampler. Each one, alone, leaves the posterior unchanged."""
