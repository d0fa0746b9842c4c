"""A tree and the evidence for it, as one HTML file. `page.html` has the layout and the words."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from typing import Any, Final, NamedTuple, SupportsFloat

import numpy as np

from foldtree._core.display import show_name, show_number, show_share, show_value, show_weight
from foldtree._core.errors import DataError, Option, needs_extra
from foldtree._core.labels import checked_probability, labels_of
from foldtree._core.public import public
from foldtree._core.rate import unit_of
from foldtree._core.samples import Sample
from foldtree._core.scan import scan
from foldtree._core.settings import settings_changes, worded_settings
from foldtree._core.tree import Node, checked_node, settings
from foldtree._data.columns import Columns, columns_of, dataset_of
from foldtree._data.labels import weighed
from foldtree._export.boxes import watched_label
from foldtree._export.review.figures import Outline, label_rates, mean_levels, share_of
from foldtree._inspect.diff import diff, regression_diff
from foldtree._inspect.importances import importances
from foldtree._predict.assignment import assign
from foldtree._score.audit import audit, regression_audit
from foldtree._score.drift import mean_alerts, without_values
from foldtree._score.evaluate import evaluated
from foldtree._score.groups import rows_by
from foldtree._targets.outcomes import Tallied, observed
from foldtree._targets.totals import reaching

_MOST_GROUPS: Final = 100
_SMALLEST_GROUP: Final = 3
"""The figures of a group or a node of fewer rows would give those rows away."""

_MOST_CURVES: Final = 7
"""As many as there are colours that everyone can tell apart."""


class _Library(NamedTuple):
    """The functions of `foldtree`, or their mirrors in `foldtree.regression`."""

    audit: Callable[..., Any]
    diff: Callable[..., Any]


_LIBRARIES: Final = {
    "label": _Library(audit, diff),
    "value": _Library(regression_audit, regression_diff),
}


@public
def to_html(
    tree: Node,
    *,
    on: Iterable[Sample[object, object]] | None = None,
    by: str | int | None = None,
    previous: Node | None = None,
    probability: Hashable = None,
) -> str:
    """Write a page from which someone who reads no code can judge a tree. It holds no row of data.

    Args:
        tree: A tree of any kind.
        on: Samples that it was not trained on, for scores, charts and alerts.
        by: A feature of those samples, for results by group.
        previous: The tree that it would replace.
        probability: The label that is watched for. Of two labels, the default is the rarer.

    >>> "3 leaves" in ft.to_html(ft.build(ft.golf(), max_depth=1), on=ft.golf(), by="windy")
    True
    """
    with needs_extra("report"):
        from jinja2 import Environment, PackageLoader, StrictUndefined

        from foldtree._export.review import charts

    library = _library_for(checked_node(tree), previous)
    if (watched := checked_probability(tree, probability)) is None:
        watched = watched_label(tree)
    if on is None and by is not None:
        raise DataError(Option("by"), " groups the samples of ", Option("on"), ". Give those too.")
    table = None if on is None else weighed(columns_of(on))
    evidence = {} if table is None else _evidence(library, tree, table, by, previous, watched)
    outline = Outline(tree, watched, evidence.get("now"), evidence.get("few", ()))
    labels, stated = labels_of(tree), settings(tree)
    if previous is not None:
        evidence["changes"] = library.diff(previous, tree, on=table and dataset_of(table))
        evidence["changed_settings"] = settings_changes(settings(previous), stated)
    pages = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    amount = _percent if labels else partial(_number, digits=_digits(outline))
    pages.filters.update(name=show_name, value=show_value, rows=_rows, percent=_percent)
    pages.filters.update(number=_number, amount=amount)
    pages.tests["known"] = lambda figure: not math.isnan(figure)
    return pages.get_template("page.html").render(
        evidence,
        outline=outline,
        labels=labels,
        watched=watched,
        outcome=stated.label or (table and table.origin.label),
        importances=importances(tree),
        settings=worded_settings(stated),
        has_policy=stated._has_policy,
        by=by,
        gains_chart=charts.gains_chart,
        calibration_chart=partial(charts.calibration_chart, show=_tick if labels else amount),
        label_rates=label_rates,
        mean_levels=mean_levels,
        share_of=share_of,
        unit_of=unit_of,
    )


def _library_for(tree: Node, previous: Node | None) -> _Library:
    noun = tree.answer.noun
    if previous is not None and (other := checked_node(previous).answer.noun) != noun:
        raise DataError(
            Option("previous"), f" predicts a {other}, and the tree a {noun}. Give two of one kind."
        )
    return _LIBRARIES["label" if tree.answer.labels else "value"]


def _evidence(
    library: _Library,
    tree: Node,
    table: Columns,
    by: str | int | None,
    previous: Node | None,
    watched: object,
) -> dict[str, Any]:
    """Gather all that needs rows."""
    samples, found = dataset_of(table), dict[str, Any]()

    def is_few(lines: SupportsFloat, weight: float) -> bool:
        """One line of a table of counts may hold many rows' label, but a number is one row's."""
        return max(float(lines), weight if tree.answer.labels else 0) < _SMALLEST_GROUP

    if by is not None:
        sizes = {one: len(rows) for one, rows in rows_by(table, by, _MOST_GROUPS).items()}
        groups = evaluated(tree, samples, by=by).items()
        shown = {one: its for one, its in groups if not is_few(sizes[one], its.total)}
        found |= {"groups": shown, "hidden_groups": len(sizes) - len(shown)}
    if previous is not None:
        found["previous_scores"] = evaluated(previous, samples)
    scores = evaluated(tree, samples)
    walk = assign(tree, samples, warns=False)
    now = Tallied.of(observed(tree, table, warns=False), walk).answers(tree)
    ends = np.bincount(walk.ends, minlength=len(now)).tolist()
    lines = reaching(tree, [{None: count} for count in ends])
    few = {at for at, one in enumerate(now) if one.weight and is_few(lines[at][None], one.weight)}
    alerts = library.audit(tree, samples).alerts
    if few and not tree.answer.labels:  # An alert would give the mean of those few rows.
        others = [one.without_rows() if at in few else one for at, one in enumerate(now)]
        telling = set(mean_alerts(scan(tree), now)).difference(mean_alerts(scan(tree), others))
        alerts = [one for one in alerts if one not in telling]
    return found | {
        "scores": scores,
        "now": now,
        "few": few,
        "alerts": list(map(without_values, alerts)),
        "curves": _curves(scores.gains, watched),
    }


def _curves(gains: Any, watched: object) -> dict[object, Any]:
    """Choose the gains tables to draw: the watched label's, the commonest labels', or the one."""
    tables = gains if isinstance(gains, Mapping) else {None: gains}
    tables = tables if watched is None else {watched: tables[watched]}
    drawn = [one for one, table in tables.items() if table and not math.isnan(table[0].captured)]
    drawn.sort(key=lambda one: -sum(line.rows * line.actual for line in tables[one]))
    return {one: tables[one] for one in drawn[:_MOST_CURVES]}


def _digits(outline: Outline) -> int:
    """Give three significant digits, and more where the leaves differ only in later ones."""
    values = [one.old.amount for one in outline.ranking if one.old.rows] or [0.0]
    gap = values[0] / 2 - values[-1] / 2
    return 3 + (min(int(math.log10(max(map(abs, values)) / gap)), 12) if gap else 0)


def _number(number: float, digits: int = 3) -> str:
    return "–" if math.isnan(number) else show_number(number, digits)


def _percent(share: float) -> str:
    if math.isnan(share):
        return "–"
    return f"{share:.1%}" if 0.01 <= share <= 0.99 else show_share(min(max(share, 0), 1))


def _tick(share: float) -> str:
    return f"{share * 100:g}%"


def _rows(weight: float) -> str:
    return f"{weight:,.0f}" if 100 <= weight < 1e15 else show_weight(round(weight, 1) or weight)
