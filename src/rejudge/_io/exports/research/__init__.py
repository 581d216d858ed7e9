"""The text formats of voting and retrieval research."""
