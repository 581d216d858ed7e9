"""From tidy judgments to validated arrays."""
