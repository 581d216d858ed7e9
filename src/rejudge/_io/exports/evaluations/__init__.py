"""Tools that evaluate language models: verdicts on pairs, and scores."""
