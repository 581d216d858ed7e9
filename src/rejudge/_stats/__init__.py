"""Estimates, intervals, clustered variances and optimisers, for every kind of judgment."""
