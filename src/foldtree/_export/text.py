"""A tree as indented text."""

from foldtree._core.counts import verdict
from foldtree._core.tree import AnyTree, Leaf, checked


def to_text(tree: AnyTree) -> str:
    """Write a tree with one branch to a line, and the true counts behind each label.

    >>> print(ft.to_text(ft.build(ft.golf())))
    outlook is overcast → True (4 of 4)
    outlook is rainy
    │  humidity is high → False (3 of 3)
    │  humidity is normal → True (2 of 2)
    outlook is sunny
    │  windy is False → True (3 of 3)
    │  windy is True → False (2 of 2)
    """
    if isinstance(root := checked(tree), Leaf):
        return f"always → {verdict(root.label, root.counts)}"
    lines = []
    stack = [(branch, 0) for branch in reversed(root.branches)]
    while stack:
        branch, depth = stack.pop()
        line = f"{'│  ' * depth}{branch.condition}"
        if isinstance(node := branch.tree, Leaf):
            line += f" → {verdict(node.label, node.counts)}"
        else:
            stack += [(below, depth + 1) for below in reversed(node.branches)]
        lines.append(line)
    return "\n".join(lines)
