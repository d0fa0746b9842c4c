"""The review page: all that a validator asks about a tree, in one file."""
