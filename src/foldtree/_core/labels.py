"""The labels of a whole tree, and the check of an option that names one."""

from foldtree._core.errors import DataError, Option, describe
from foldtree._core.label_answer import label_among
from foldtree._core.tree import Node, derived, nodes


def labels_of(tree: Node) -> tuple[object, ...]:
    """Give the labels that a tree has counted, in order, and then any others that it gives."""
    return derived(tree, _labels_of)


def _labels_of(tree: Node) -> tuple[object, ...]:
    everywhere = nodes(tree) if tree.answer.labels else ()
    return tuple(dict.fromkeys(label for node in everywhere for label in node.answer.labels))


def checked_label(tree: Node, label: object, option: str) -> object:
    """Give a tree's own spelling of a label that an option names, or refuse the option."""
    if not (labels := labels_of(tree)):
        raise DataError(Option(option), " needs labels. Leave it out for a regression tree.")
    if (found := label_among(labels, label)) is None:
        raise DataError(
            Option(option),
            f" names {describe(label)}, which is not a label of the tree. Choose from"
            f" {describe(list(labels), 200)[1:].removesuffix(']')}.",
        )
    return found


def checked_probability(tree: Node, label: object) -> object:
    """Check the option `probability`, which is `None` if it was not given."""
    return None if label is None else checked_label(tree, label, "probability")
