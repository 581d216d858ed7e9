"""The default model. docs/methods/hierarchical-coding.md has its equations."""
