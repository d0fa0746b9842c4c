"""A tree as code that runs without foldtree."""
