"""The model's compiled loops."""
