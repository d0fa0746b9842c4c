"""A node's answer and its support, in words. Every rendering of a tree gets them here."""

import math
from collections.abc import Iterable
from decimal import Context, Decimal
from typing import Final, NamedTuple

from foldtree._core.conditions import same
from foldtree._core.counts import Counts
from foldtree._core.display import counted, show_value, show_weight
from foldtree._core.errors import DataError, Option, describe
from foldtree._core.summary import Summary
from foldtree._core.tolerance import lowest_tie
from foldtree._core.tree import CLASSIFICATION, REGRESSION, AnyTree, Leaf, Node, derived, nodes
from foldtree._core.values import kind_of, plain

OVERRIDDEN: Final = "set by hand"

_MOST_DIGITS: Final = 15
"""Any more would show the rounding of a mean."""


class Wording(NamedTuple):
    """What a node says. It prints as one phrase, and a picture may set the parts apart."""

    answer: str
    support: str
    """The training rows behind the answer."""
    note: str = ""
    """Why the answer is not what its support suggests, if it isn't."""

    def __str__(self) -> str:
        return f"{self.answer} ({', '.join(filter(None, self[1:]))})"


def wording(node: Node, probability: object = None) -> Wording:
    """Word a leaf, or what a split would say as one. `probability` leads with that label's share.

    >>> print(wording(ft.build(ft.golf())), wording(ft.build(ft.golf()), False))
    True (9 of 14) 36% False (5 of 14)
    """
    if isinstance(node, REGRESSION):
        return summary_wording(node.summary)
    overridden = isinstance(node, Leaf) and node.overridden
    return label_wording(node.label, node.counts, overridden, probability)


def label_wording(
    label: object, counts: Counts[object], overridden: bool = False, probability: object = None
) -> Wording:
    """Word a label, or the share of the label `probability`, with the true counts behind it."""
    told = label if probability is None else _among(counts, plain(probability), probability)
    own, total = counts[told], counts.total
    support = f"{show_weight(own)} of {show_weight(total)}"
    if probability is not None:
        answer = f"{show_share(own / total if total else 0.0)} {show_value(told)}"
        return Wording(answer, support, f"{show_value(label)} {OVERRIDDEN}" * overridden)
    is_minority = own < lowest_tie(max(counts.weights, default=0.0))
    note = OVERRIDDEN if overridden else "by weights or costs" * is_minority
    return Wording(show_value(label), support, note)


def show_share(share: float) -> str:
    """Write a percentage with two digits of it and of the rest, so only 0 and 1 read as certain.

    >>> show_share(0.254), show_share(0.0312), show_share(0.9996), show_share(1.0)
    ('25%', '3.1%', '99.96%', '100%')
    """
    rarer = min(share, 1 - share)
    places = min(max(0, -1 - math.floor(math.log10(rarer))), 12) if rarer > 0 else 0
    return f"{Decimal(f'{share * 100:.{places}f}').normalize(Context(prec=20)):f}%"


def labels_of(tree: AnyTree) -> tuple[object, ...]:
    """Give the labels that a tree has counted, in order, and then any others that it gives."""
    return derived(tree, _labels_of)


def _labels_of(tree: Node) -> tuple[object, ...]:
    assert isinstance(tree, CLASSIFICATION)
    given = (label for node in nodes(tree) for label in (node.label, *node.counts))
    return tuple(dict.fromkeys([*tree.counts, *tree.votes, *given]))


def checked_label(tree: Node, label: object, option: str) -> object:
    """Give the tree's own spelling of a label that an option names, or refuse the option."""
    if not isinstance(tree, CLASSIFICATION):
        raise DataError(Option(option), " needs labels. Leave it out for a regression tree.")
    if (found := _among(labels_of(tree), plain(label), None)) is None:
        raise DataError(
            Option(option),
            f" names {describe(label)}, which is not a label of the tree. Choose from"
            f" {describe(list(labels_of(tree)), 200)[1:].removesuffix(']')}.",
        )
    return found


def checked_probability(tree: Node, label: object) -> object:
    """Check the option `probability`, which is `None` if it was not given."""
    return None if label is None else checked_label(tree, label, "probability")


def _among(labels: Iterable[object], label: object, default: object) -> object:
    matches = (one for one in labels if kind_of(label) and same(label, one))
    return next(matches, default)


def summary_wording(summary: Summary) -> Wording:
    """Word a mean, to the digits that its spread leaves meaningful.

    >>> print(summary_wording(Summary(84, 212_345.6, 30_987.1)))
    ≈ 212,000 ± 31,000 (84 rows)
    """
    spread = f" ± {show_number(summary.spread, 2)}" if summary.spread else ""
    return Wording(f"≈ {show_mean(summary)}{spread}", counted(summary.weight, "row"))


def show_mean(summary: Summary) -> str:
    """Write a mean down to the second digit of its spread, and with two digits at least."""
    if not summary.spread:
        return show_number(summary.mean, _MOST_DIGITS)
    lead = Decimal(str(summary.mean)).adjusted() - Decimal(str(summary.spread)).adjusted()
    return "0" if lead < -6 else show_number(summary.mean, min(max(lead, 0) + 2, _MOST_DIGITS))


def show_number(number: float, digits: int = 4) -> str:
    """Write a measured amount to some significant digits.

    >>> show_number(1234567.0), show_number(0.5), show_number(2.5e200)
    ('1,235,000', '0.5', '2.5e+200')
    """
    context = Context(prec=digits, traps=[])
    rounded = context.normalize(context.create_decimal(f"{number + 0.0:.{digits - 1}e}"))
    return f"{rounded:,f}" if -5 < rounded.adjusted() < _MOST_DIGITS else f"{rounded:e}"
