"""What the pictures of a tree are made from.

A tree is flattened into boxes (`boxes`), its labels get colours (`palette`) and its words are cut
into lines (`lettering`). For SVG alone, the boxes are then placed (`layout`) and painted
(`paint`, `markup`).
"""
