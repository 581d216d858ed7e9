"""Who codes and reviews what, and how many documents that takes."""
