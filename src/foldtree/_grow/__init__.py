"""Growing a tree: two engines, and the rules that they share."""
