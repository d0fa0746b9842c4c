"""How well a tree does on rows whose outcomes are known, and whether those rows have drifted."""
