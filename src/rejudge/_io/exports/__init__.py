"""From other tools' exports to tables: one file a tool."""
