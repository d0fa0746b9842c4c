"""The column engine on Dask: counts add, so a level of the fold is a map and a sum.

The frame is read to survey its values, and again to restate them as *blocks* of codes, which stay
on the workers. Each level then sends every block's rows down one step, and counts them.
"""
