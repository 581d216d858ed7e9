"""The ways to merge codings: one folder a model, kernels included."""
