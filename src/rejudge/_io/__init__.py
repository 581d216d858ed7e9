"""From files and frames to validated judgments: one file a format."""
