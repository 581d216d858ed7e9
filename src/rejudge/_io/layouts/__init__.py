"""From a table, however it is laid out, to tidy judgments."""
