"""The records engine: what growing a tree means, in plain Python.

Read `grow` for the fold, `search` for how a node finds its question, and `candidates` for the ways
to divide one feature. `task` checks the samples and scores them, and `tallies` adds up weights.
"""
