"""The ranking methods: one folder a model, kernels included."""
