"""The decision: what each way of working buys, and what it costs."""
