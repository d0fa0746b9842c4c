"""New rows set beside the rows that a tree was trained on."""

import math
from collections.abc import Iterable, Sequence
from typing import Final, Generic, TypeVar, final

import numpy as np
from attrs import frozen

from foldtree._core.answer import Answer
from foldtree._core.counts import Counts
from foldtree._core.display import counted, show_share, show_value, show_weight
from foldtree._core.label_answer import LabelAnswer
from foldtree._core.public import public
from foldtree._core.samples import Sample
from foldtree._core.scan import Place, scan, splits_by_feature
from foldtree._core.summary import Summary
from foldtree._core.tables import Rows, aligned, html_paragraph, html_table
from foldtree._core.tree import Node, RegressionTree, Tree, checked, checked_regression
from foldtree._data.columns import Columns
from foldtree._data.frames import Frame
from foldtree._inspect.rules import RegressionRule, Rule, all_of, regression_rules, rules
from foldtree._kernel.dtypes import Flags
from foldtree._predict.assignment import Assignment, assign, samples_or_records
from foldtree._predict.records import Query
from foldtree._predict.steps import numbered_column
from foldtree._score.drift import (
    mean_alerts,
    missing_alerts,
    rare_label,
    rate_alerts,
    share_alerts,
    stop_alerts,
)
from foldtree._targets.observed import (
    counts_by_node,
    observed_labels,
    observed_numbers,
    weights_by,
    weights_or_ones,
)
from foldtree._targets.totals import reaching

X = TypeVar("X")
L = TypeVar("L")
L_co = TypeVar("L_co", covariant=True)

_STUDENT: Final = (1.959964, 2.372271, 2.822499, 2.555850, 1.589534, 1.406087)
"""Fisher's series for Student's t at 97.5%. The last term is fitted to one degree of freedom."""


@public
@final
@frozen
class LeafAudit(Generic[L_co]):
    """A leaf's `rows` now, their `share` of all rows, and its share of the training rows."""

    rule: Rule[L_co]
    rows: float
    share: float
    training_share: float
    counts: Counts[L_co] | None
    """The labels of its rows now, or `None` if they have none."""

    @property
    def rate(self) -> float | None:
        """The share of its rows that have the leaf's label, if it has labelled rows."""
        return self.counts.probabilities[self.rule.label] if self.counts else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% interval of `rate`."""
        return self.counts.interval(self.rule.label) if self.counts else None

    def _outcomes(self, rare: object) -> list[tuple[str, str]]:
        """Give the headings and the cells that labels add to its row of the table."""
        if (new := self.counts) is None:
            return []
        old, cells = self.rule.counts, []
        watched = {"hit rate": self.rule.label} | ({} if rare is None else {show_value(rare): rare})
        for name, label in watched.items():
            ends = " to ".join(map(show_share, new.interval(label)))
            now = f"{show_share(new[label] / new.total)} ({ends})" if new else "-"
            then = show_share(old[label] / old.total) if old else "-"
            cells += [(f"{name} now", now), ("in training", then)]
        return cells


@public
@final
@frozen
class RegressionLeafAudit:
    """A leaf's `rows` now, their `share` of all rows, and its share of the training rows."""

    rule: RegressionRule
    rows: float
    share: float
    training_share: float
    summary: Summary | None
    """The targets of its rows now, or `None` if they have none."""

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% interval of their mean, if it has two rows or more."""
        return None if self.summary is None else interval_of(self.summary, None)

    def _outcomes(self, rare: object) -> list[tuple[str, str]]:
        if self.summary is None:
            return []
        return [("mean now", self.summary.wording().answer if self.summary.weight else "-")]


def _as_text(audit: "Audit[object] | RegressionAudit") -> str:
    table = _table(audit.leaves)
    lines = aligned(table, left=(len(table[0]) - 2, len(table[0]) - 1))
    return "\n".join([*lines, "", _verdict(audit), *(f"  {alert}" for alert in audit.alerts)])


def _as_html(audit: "Audit[object] | RegressionAudit") -> str:
    header, *rows = _table(audit.leaves)
    sentences = map(html_paragraph, [_verdict(audit), *audit.alerts])
    return "".join(sentences) + html_table(header, rows, left=(len(header) - 2, len(header) - 1))


@public
@final
@frozen
class Audit(Generic[L_co]):
    """What `audit` found. It prints as a table."""

    leaves: tuple[LeafAudit[L_co], ...]
    """In the order of `rules`."""
    alerts: tuple[str, ...]
    """A sentence for each thing that moved by more than chance, and enough to matter."""
    rows: float
    """The weight of all rows, with those that reached no leaf."""

    __str__ = _as_text
    _repr_html_ = _as_html


@public
@final
@frozen
class RegressionAudit:
    """What `audit` found for a regression tree. Its fields are those of an `Audit`."""

    leaves: tuple[RegressionLeafAudit, ...]
    alerts: tuple[str, ...]
    rows: float

    __str__ = _as_text
    _repr_html_ = _as_html


@public
def audit(
    tree: Tree[X, L], records: Iterable[X | Query | Sample[X | Query, object]] | Frame
) -> Audit[L]:
    """Compare new samples, records or rows of a frame with those that a tree was trained on.

    >>> report = ft.audit(ft.build(ft.golf()), [{"outlook": "foggy"}] * 50)
    >>> print(*report.alerts)  # doctest: +ELLIPSIS
    In 100% of rows outlook has a value that no branch takes, such as 'foggy', so they get a ...
    """
    assignment, table, rows, alerts = _traffic(checked(tree), records)
    now: Sequence[Counts[L] | None] = [None] * len(rows)
    if table is not None:
        now = counts = counts_by_node(assignment, observed_labels(tree, table), passing=True)
        alerts += rate_alerts(scan(tree), counts)
    pairs = zip(rules(tree), _leaves(tree), strict=True)
    found = (LeafAudit(rule, *_shares(tree, one, rows), now[one.number]) for rule, one in pairs)
    return Audit(tuple(found), tuple(alerts), rows[0])


@public
def regression_audit(
    tree: RegressionTree[X], records: Iterable[X | Query | Sample[X | Query, object]] | Frame
) -> RegressionAudit:
    """Compare new samples, records or rows of a frame with those that a tree was trained on."""
    assignment, table, rows, alerts = _traffic(checked_regression(tree), records)
    now: Sequence[Summary | None] = [None] * len(rows)
    if table is not None:
        actual = observed_numbers(tree, table)
        now = sums = actual.summaries(reaching(tree, actual.totals(assignment)))
        alerts += mean_alerts(scan(tree), sums)
    found = (
        RegressionLeafAudit(rule, *_shares(tree, one, rows), now[one.number])
        for rule, one in zip(regression_rules(tree), _leaves(tree), strict=True)
    )
    return RegressionAudit(tuple(found), tuple(alerts), rows[0])


def _traffic(tree: Node, data: object) -> tuple[Assignment, Columns | None, list[float], list[str]]:
    """Walk the rows, and give also their labels' table, the weight at each node, and alerts."""
    made, tested = scan(tree), splits_by_feature(tree)
    batch, table = samples_or_records(data, tested, needs_labels=True)
    assignment = assign(tree, batch, warns=False)  # An alert says it instead.
    weights = None if table is None or table.weights is None else weights_or_ones(table)
    ends = assignment.ends

    def ending(kept: slice | Flags) -> list[float]:
        if weights is None:
            return list(map(float, np.bincount(ends[kept], None, len(made))))
        return list(map(float, weights_by(ends[kept], weights[kept], len(made))))

    def lacking(feature: str) -> list[float]:
        column = numbered_column(batch.column(feature, np.arange(len(ends)).data), tested[feature])
        return _reaching(made, ending(np.isnan(column.numbers)))

    rows = _reaching(made, missing := ending(slice(None)))
    stops: list[tuple[Place, object, float]] = []
    at = list(assignment.unseen)
    own = [1.0] * len(at) if weights is None else weights.take(at).tolist()
    for end, value, weight in zip(
        ends.take(at).tolist(), assignment.unseen.values(), own, strict=True
    ):
        stops.append((made[end], value, weight))
        missing[end] -= weight
    stops += [(one, None, missing[one.number]) for one in made if one.below]
    alerts = [
        *stop_alerts(tested.values(), stops, rows),
        *missing_alerts(tested.values(), rows, lacking),
        *share_alerts(made, rows),
    ]
    return assignment, table, rows, alerts


def _reaching(made: Sequence[Place], ending: Sequence[float]) -> list[float]:
    """Add the weight that ends at each node to all the nodes above it."""
    rows = list(ending)
    for one in reversed(made):
        if one.parent:
            rows[one.parent.number] += rows[one.number]
    return rows


def _leaves(tree: Node) -> list[Place]:
    return [one for one in scan(tree) if one.feature is None]


def _shares(tree: Node, leaf: Place, rows: Sequence[float]) -> tuple[float, float, float]:
    own = rows[leaf.number]
    return own, own / rows[0], leaf.node.answer.weight / (tree.answer.weight or math.nan)


def _table(leaves: Sequence[LeafAudit[object] | RegressionLeafAudit]) -> Rows:
    labelled = [one for one in leaves if isinstance(one, LeafAudit)]
    old = Counts(pair for one in labelled for pair in one.rule.counts.items())
    new = Counts(pair for one in labelled if one.counts for pair in one.counts.items())
    rare = rare_label(old, new)
    outcomes = (heading for heading, _ in leaves[0]._outcomes(rare))
    header = ("leaf", "rows", "share", "in training", *outcomes, "answer", "if")
    rows = [
        (
            *(
                str(at),
                show_weight(one.rows),
                f"{one.share:.1%}",
                f"{one.training_share:.1%}".replace("nan%", "-"),
            ),
            *(cell for _, cell in one._outcomes(rare)),
            *(str(one.rule.answer.wording()), all_of(one.rule.conditions)),
        )
        for at, one in enumerate(leaves)
    ]
    return [header, *rows]


def _verdict(audit: Audit[object] | RegressionAudit) -> str:
    rows = counted(audit.rows, "row")
    if (stopped := audit.rows - sum(one.rows for one in audit.leaves)) > audit.rows * 1e-9:
        rows += f", of which {show_weight(stopped)} reached no leaf"
    return (
        f"{counted(len(audit.alerts), 'alert')} on {rows}:"
        if audit.alerts
        else f"No alerts on {rows}."
    )


def interval_of(answer: Answer[object], label: object) -> tuple[float, float] | None:
    """Give the 95% interval of a label's share or of a mean, in rows that chose no question."""
    if isinstance(answer, LabelAnswer):
        return answer.counts.interval(label)
    if not isinstance(answer, Summary) or (freedom := answer.weight - 1) < 1:
        return None
    student = sum(term / freedom**power for power, term in enumerate(_STUDENT))
    reach = answer.spread / math.sqrt(freedom) * student
    return answer.mean - reach, answer.mean + reach
