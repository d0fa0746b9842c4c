"""New rows set beside the rows that a tree was trained on."""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any, Generic, NamedTuple, TypeVar, final

import numpy as np
from attrs import frozen

from foldtree._core.counts import Counts
from foldtree._core.display import counted, show_share, show_value, show_weight
from foldtree._core.errors import DataError
from foldtree._core.intervals import Z_95
from foldtree._core.public import public
from foldtree._core.samples import Sample
from foldtree._core.scan import Place, scan, splits_by_feature
from foldtree._core.summary import Summary
from foldtree._core.tables import Rows, aligned, html_paragraph, html_table
from foldtree._core.tree import Node, RegressionTree, Tree, checked, checked_regression
from foldtree._data.columns import dataset_of
from foldtree._data.frames import Frame
from foldtree._data.scans import Scan, over_batches
from foldtree._inspect.rules import RegressionRule, Rule, all_of, regression_rules, rules
from foldtree._kernel.dtypes import Flags
from foldtree._predict.assignment import Assignment, Batch, assign, batch_of, samples_or_records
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
from foldtree._targets.observed import Observed
from foldtree._targets.outcomes import Tallied, columns_for, observed
from foldtree._targets.totals import Totals, added, exact_sums, reaching

X = TypeVar("X")
L = TypeVar("L")
M = TypeVar("M")
L_co = TypeVar("L_co", covariant=True)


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
        return None if self.summary is None else self.summary.reach(Z_95)

    def _outcomes(self, rare: object) -> list[tuple[str, str]]:
        return [] if self.summary is None else list(self.summary.beside(self.rule.answer).items())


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
    rows, alerts, answers = _traffic(checked(tree), records)
    now: Sequence[Counts[L] | None] = [None] * len(rows)
    if answers is not None:
        now = counts = [one.counts for one in answers]
        alerts += rate_alerts(scan(tree), counts)
    pairs = zip(rules(tree), _leaves(tree), strict=True)
    found = (LeafAudit(rule, *_shares(tree, one, rows), now[one.number]) for rule, one in pairs)
    return Audit(tuple(found), tuple(alerts), rows[0])


@public
def regression_audit(
    tree: RegressionTree[X], records: Iterable[X | Query | Sample[X | Query, object]] | Frame
) -> RegressionAudit:
    """Compare new samples, records or rows of a frame with those that a tree was trained on."""
    rows, alerts, answers = _traffic(checked_regression(tree), records)
    alerts += [] if answers is None else mean_alerts(scan(tree), answers)
    now: Sequence[Summary | None] = answers or [None] * len(rows)
    found = (
        RegressionLeafAudit(rule, *_shares(tree, one, rows), now[one.number])
        for rule, one in zip(regression_rules(tree), _leaves(tree), strict=True)
    )
    return RegressionAudit(tuple(found), tuple(alerts), rows[0])


class _Walked(NamedTuple):
    """Some rows, and where they end."""

    batch: Batch
    assignment: Assignment
    actual: Observed[Any] | None

    def weights(self, flags: Flags | slice = slice(None)) -> Totals:
        """Weigh the flagged rows that end at each node, under the key `None`."""
        ends, size = self.assignment.ends[flags], len(scan(self.assignment.tree))
        factors = [] if self.actual is None else [self.actual.weights[flags]]
        return [{None: weight} for weight in exact_sums(ends, size, *factors)]


class _Traffic(NamedTuple):
    """What some rows show. That of several batches adds up."""

    ending: Totals
    """The weight that ends at each node, by the value that no branch took there, or `None`."""
    outcomes: Tallied | None

    @staticmethod
    def of(walked: _Walked) -> "_Traffic":
        """Add up one batch."""
        assignment, actual, ending = walked.assignment, walked.actual, walked.weights()
        for row, value in assignment.unseen.items():
            own = ending[assignment.ends.item(row)]
            weight = (
                1 if actual is None or actual.weights[row] == 1 else Fraction(actual.weights[row])
            )
            own[value], own[None] = own.get(value, 0) + weight, own[None] - weight
        return _Traffic(ending, None if actual is None else Tallied.of(actual, assignment))

    @staticmethod
    def merged(parts: Sequence["_Traffic"]) -> "_Traffic":
        """Add up several."""
        outcomes = [one.outcomes for one in parts if one.outcomes]
        return _Traffic(
            added(one.ending for one in parts), Tallied.merged(outcomes) if outcomes else None
        )


def _traffic(tree: Node, data: Any) -> tuple[list[float], list[str], Sequence[Any] | None]:
    """Give the weight that reaches each node, the alerts on that, and what the labels say there."""
    made, tested = scan(tree), splits_by_feature(tree)

    def walked(rows: object, warns: bool) -> _Walked:
        if isinstance(data, Scan) and data.origin.label is None:
            batch, table = batch_of(rows, tested, warns=warns), None
        else:
            batch, table = samples_or_records(rows, tested, needs_labels=True)
        actual = None if table is None else observed(tree, table, warns=warns)
        return _Walked(batch, assign(tree, batch, warns=False), actual)  # An alert says it instead.

    whole = None if isinstance(data, Scan) else walked(data, True)

    def over_all(find: Callable[[_Walked], M], merge: Callable[[Sequence[M]], M]) -> M:
        if whole is not None:
            return find(whole)
        features = columns_for(tree)
        return over_batches(
            data, features, lambda at, warns: find(walked(dataset_of(at), warns)), merge
        )

    def weights(ending: Totals) -> list[float]:
        sums = reaching(tree, [{None: sum(one.values())} for one in ending])
        return [float(one[None]) for one in sums]

    def lacking(feature: str) -> list[float]:
        def find(some: _Walked) -> Totals:
            column = some.batch.column(feature, np.arange(len(some.assignment.ends)).data)
            return some.weights(np.isnan(numbered_column(column, tested[feature]).numbers))

        return weights(over_all(find, added))

    ending, outcomes = over_all(_Traffic.of, _Traffic.merged)
    if not (rows := weights(ending))[0]:
        raise DataError("No sample has any exposure. Check that column.")
    splits = (one for one in made if one.below)
    stops = [(one, value, float(n)) for one in splits for value, n in ending[one.number].items()]
    alerts = [
        *stop_alerts(tested.values(), stops, rows),
        *missing_alerts(tested.values(), rows, lacking),
        *share_alerts(made, rows),
    ]
    return rows, alerts, outcomes and outcomes.answers(tree)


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
