"""A tree as a drawing."""
