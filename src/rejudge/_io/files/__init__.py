"""From bytes and frames to tables: one file a format."""
