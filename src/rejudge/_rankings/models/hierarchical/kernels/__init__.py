"""Kernels of the `hierarchical` ranking model."""
