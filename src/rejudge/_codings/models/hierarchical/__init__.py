"""Models in which each document has an unseen truth that the judges report with errors."""
