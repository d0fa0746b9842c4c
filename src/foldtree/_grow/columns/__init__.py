"""The column engine: the same fold, a level at a time, on NumPy arrays.

A *code* is a value's rank within its feature, with missing last. A *segment* is one feature at one
node, and a *cell* is the rows of a segment that share a code. Each node numbers its own labels, in
order, as *slots*. A *tally* is weight along the axes (part, slot, ...): see `sums` for parts.
"""
