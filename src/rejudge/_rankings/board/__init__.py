"""One order over all questions."""
