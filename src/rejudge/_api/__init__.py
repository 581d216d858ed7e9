"""The public verbs: read, analyse, and wrap the tables in a result."""
