"""Systems on prompts."""
