"""Terminal summaries, charts, HTML and files. Estimates nothing."""
