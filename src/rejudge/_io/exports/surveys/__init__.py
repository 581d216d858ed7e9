"""Survey tools: a row for each response, and columns for each question."""
