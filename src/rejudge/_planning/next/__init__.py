"""Which judgments to buy next, and which documents to verify."""
