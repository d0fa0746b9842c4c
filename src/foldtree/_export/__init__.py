"""Writing a tree as text, a picture or code."""
