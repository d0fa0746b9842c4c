"""The records engine: what growing a tree means, in plain Python."""
