"""The `foldtree` command."""
