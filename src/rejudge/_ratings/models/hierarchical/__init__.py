"""The default model of ratings. See docs/methods/ratings.md."""
