"""From a tree to another tree."""
