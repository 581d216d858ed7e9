"""The retrieval experiment: what coding errors do to searches."""
