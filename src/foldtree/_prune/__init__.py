"""Pure functions from a tree to a smaller tree."""
