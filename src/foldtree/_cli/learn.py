"""`foldtree learn`."""

# ruff: noqa: T201

import warnings
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Annotated, Any, Final, Literal

from attrs import frozen
from cyclopts import Group, Parameter

import foldtree as ft
from foldtree import regression as reg
from foldtree._cli.options import (
    AS_FOUND,
    WHOLE,
    Data,
    Label,
    Out,
    ReadingFlags,
    Skip,
    Weight,
    check_destination,
    listed,
    share_of,
)
from foldtree._cli.terminal import progress_bar
from foldtree._core.errors import DataError, Option, describe, warn
from foldtree._core.labels import labels_of
from foldtree._core.tree import Node
from foldtree._data.arrays import coded
from foldtree._data.columns import Column, Columns, dataset_of, under
from foldtree._data.csv.known import read_like
from foldtree._data.csv.read import samples_in, targets_in
from foldtree._data.csv.sheet import Sheet
from foldtree._data.labels import column_named, matching, weighed
from foldtree._data.parquet import Declared
from foldtree._store.files import load_either

_SAMPLES = ft.Dataset[ft.Row, Any]  # Their labels are classes or numbers, as the options say.


@Parameter(name="*", group=Group("Columns", sort_key=0))
@frozen(kw_only=True)
class ColumnFlags:
    """What the columns are for, where their cells don't say."""

    ignore: tuple[str, ...] = ()
    """Columns to leave out, with commas between."""
    categorical: tuple[str, ...] = ()
    """Columns whose numbers or dates are categories."""
    ordered: tuple[str, ...] = ()
    """COLUMN=LOW,MIDDLE,HIGH: categories with an order."""
    text: tuple[str, ...] = ()
    """Columns to read as text, whatever they hold."""
    numbers: tuple[str, ...] = ()
    """Columns to read as numbers, even with leading zeros."""
    group: str | None = None
    """A column, such as a patient's id, whose rows belong together. It is never asked about."""


_AS_THEY_ARE: Final = ColumnFlags()


def learn(
    data: Data,
    /,
    *,
    label: Label,
    out: Out = None,
    regression: bool = False,
    objective: Literal["label", "probability"] | None = None,
    probability: str | None = None,
    weight: Weight = None,
    class_weight: tuple[str, ...] = (),
    balanced: bool = False,
    monotone: tuple[str, ...] = (),
    first: str | None = None,
    previous: str | None = None,
    max_leaves: Annotated[int | None, WHOLE] = None,
    max_depth: Annotated[int | None, WHOLE] = None,
    min_leaf: float = 0,
    folds: Annotated[int, WHOLE] = 5,
    seed: Annotated[int, WHOLE] = 0,
    skip_unlabelled: Skip = False,
    roles: ColumnFlags = _AS_THEY_ARE,
    reading: ReadingFlags = AS_FOUND,
) -> None:
    """Learn a tree, and print it with its cross-validated score.

    For example:
      foldtree learn loans.csv --label repaid --out model.json
      foldtree learn loans.csv --label repaid --objective probability --max-leaves 8
      foldtree learn loans.csv --label repaid --first age --monotone income=yes
      foldtree learn sales.xlsx --label price --regression --ignore street,agent
      gzip -dc loans.csv.gz | foldtree learn - --label repaid --previous model.json

    Args:
        regression: Predict a number.
        objective: What the tree should get right: the label (the default), or how likely it is.
        probability: The label whose share is printed first. A probability tree's is the rarest.
        class_weight: LABEL=FACTOR for each label that counts more or less, or balanced.
        balanced: Let every label count alike, however rare.
        monotone: COLUMN=LABEL: more never makes that label less likely. For a number, up or down.
        first: The column to ask about first, or COLUMN=THRESHOLD.
        previous: A model whose questions stay, unless the rows clearly favour others.
        max_leaves: The most leaves in the tree.
        max_depth: The most questions on any path.
        min_leaf: The fewest rows in any leaf.
        folds: How many folds the score comes from, or 0 for no score.
        seed: Picks the folds.
    """
    if folds < 0 or folds == 1:
        raise DataError(f"--folds must be 0, for no score, or at least 2, not {folds}.")
    if balanced and class_weight:
        raise DataError("--balanced and --class-weight both weigh the labels. Keep one.")
    check_destination(out)
    old = None if previous is None else load_either(previous)
    regression = regression or (old is not None and not labels_of(old))
    for_labels = {
        "objective": objective,
        "probability": probability,
        "class_weight": class_weight,
        "balanced": balanced,
    }
    for name in (name for name, given in for_labels.items() if given and regression):
        raise DataError(Option(name), " needs labels. Leave it out for a regression tree.")
    with progress_bar() as show:
        show("Reading", 0)
        sheet, declared = reading.read(data, [label])
        table, options = _samples(
            sheet, declared, label, weight, roles, regression, skip_unlabelled
        )
        directions = dict(_pair("monotone", one, table, sheet) for one in listed(monotone))
        options |= {"monotone": directions, "previous": old, "seed": seed}
        options |= {"max_leaves": max_leaves, "max_depth": max_depth, "min_leaf": min_leaf}
        if not regression:
            labels = _values(table.labels)
            options["objective"] = objective or "label"
            options["class_weight"] = _factors(
                ["balanced"] if balanced else listed(class_weight), labels
            )
            options["monotone"] = dict(
                zip(
                    directions, read_like([*directions.values()], labels, "--monotone"), strict=True
                )
            )
            if probability is not None:  # A misspelt one is refused before the work starts.
                counts = ft.Counts(dict.fromkeys(labels, 1))
                share_of(ft.Leaf(labels[0], counts, counts), probability)
        task: Any = reg if regression else ft  # The two mirror each other by name.
        kinds = {name: options[name] for name in ("categorical", "ordered")}
        question = None if first is None else _question(first, table, sheet)

        def learner(some: _SAMPLES, progress: Callable[[float], None]) -> Node:
            start = question and task.ask(some, *question, **kinds)
            tree: Node = task.learn(some, start=start, progress=progress, **options)
            return tree

        samples = dataset_of(table)
        tree = learner(samples, lambda share: show("Learning", share / (folds + 1)))
        score = folds and _score(task, samples, learner, folds, options, show)
    # Saved before anything is printed, so that a closed pipe can't cost the model.
    if out is not None:
        ft.save(tree, out)
    lead = share_of(tree, probability)
    if lead is None and objective == "probability":
        lead = min(reversed(labels_of(tree)), key=tree.answer.share)
    print(ft.to_text(tree, probability=lead))
    if score:
        print(f"\n{score}")


def _samples(
    sheet: Sheet,
    declared: Declared,
    label: str,
    weight: str | None,
    roles: ColumnFlags,
    regression: bool,
    skips: bool,
) -> tuple[Columns, dict[str, object]]:
    """Read the samples, and give the options of `learn` that say what their features are."""

    def named(option: str, given: Iterable[str]) -> list[str]:
        return [
            column
            for name in listed(given, sheet.columns)
            for column in (not matching(name, sheet.columns) and under(name, sheet.columns))
            or [column_named(name, sheet.columns, option=option, source=sheet.source)]
        ]

    label, weight = targets_in(sheet, label, weight)
    group = roles.group and column_named(
        roles.group, sheet.columns, option="group", source=sheet.source
    )
    if group in (label, weight or label):
        raise DataError(
            f"--group names {describe(group)}, which is no feature. Name another column."
        )
    categorical = named("categorical", roles.categorical)
    kinds = {
        "ignore": [name for name in named("ignore", roles.ignore) if name != group],
        "categorical": [*categorical, *filter(None, [group])],
        "text": named("text", roles.text),
        "numbers": named("numbers", roles.numbers) + [label] * regression,
    }
    table = weighed(samples_in(sheet, label, weight, kinds, skips))
    features = table.columns
    # Text is a category unasked, and saying so would only keep an id from being noticed.
    categorical += (
        name
        for name in declared.categorical
        if name in features
        and name not in kinds["numbers"]
        and not isinstance(next(iter(_values(features[name])), ""), str)
    )
    orders: dict[str, Sequence[str]] = {
        name: one for name, one in declared.ordered.items() if name in features
    }
    for given in roles.ordered:
        name, order = _pair("ordered", given, table, sheet)
        orders[name] = listed([order])
    return table, {
        "group": group,
        "categorical": [name for name in categorical if name in features and name not in orders],
        "ordered": {
            name: read_like(order, _values(features[name]), "--ordered")
            for name, order in orders.items()
        },
    }


def _values(column: Column) -> list[object]:
    """Give a column's distinct values, other than missing."""
    return [one for one in dict.fromkeys(coded(column).categories) if one is not None]


def _pair(option: str, given: str, table: Columns, sheet: Sheet) -> tuple[str, str]:
    """Split COLUMN=VALUE, of which either side may hold an equals sign too."""
    splits = [(given[:at], given[at + 1 :]) for at, letter in enumerate(given) if letter == "="]
    if not splits:
        example = {"monotone": "LABEL, or up or down", "ordered": "LOW,MIDDLE,HIGH"}[option]
        raise DataError(Option(option), f" takes COLUMN={example}, not {describe(given)}.")
    name, value = next((one for one in splits if matching(one[0], table.columns)), splits[0])
    return _feature(option, name, table, sheet), value.strip()


def _feature(option: str, name: str, table: Columns, sheet: Sheet) -> str:
    found = column_named(name, sheet.columns, option=option, source=sheet.source)
    if found not in table.columns:
        fault = f" names {describe(found)}, which is ignored, or is the label or the weight."
        raise DataError(Option(option), f"{fault} Name a feature.")
    return found


def _factors(given: Sequence[str], labels: Sequence[object]) -> object:
    """Read `--class-weight` as the option of that name."""
    if list(given) in ([], ["balanced"]):
        return next(iter(given), None)
    try:
        factors = {label: float(factor) for label, factor in (one.rsplit("=", 1) for one in given)}
    except ValueError:
        raise DataError(
            f"--class-weight takes LABEL=FACTOR, or balanced, not {describe(','.join(given))}."
        ) from None
    return dict(
        zip(read_like(list(factors), labels, "--class-weight"), factors.values(), strict=True)
    )


def _question(given: str, table: Columns, sheet: Sheet) -> tuple[str, object]:
    """Read `--first` as a feature, and its threshold if it has one."""
    if "=" not in given or matching(given, sheet.columns):
        return _feature("first", given, table, sheet), None
    name, at = _pair("first", given, table, sheet)
    return name, read_like([at], _values(table.columns[name]), "--first")[0]


def _score(
    task: Any,
    samples: _SAMPLES,
    learner: Callable[[_SAMPLES, Callable[[float], None]], Node],
    folds: int,
    options: dict[str, object],
    show: Callable[[str, float], None],
) -> object:
    done = count(1)

    def learn_fold(some: _SAMPLES) -> Node:
        before = next(done)
        with warnings.catch_warnings():  # Each fold would repeat what was said of all the rows.
            warnings.simplefilter("ignore", ft.FoldtreeWarning)
            return learner(
                some, lambda share: show("Cross-validating", (before + share) / (folds + 1))
            )

    if len(samples) < 2:
        warn("One row can't be cross-validated, so there is no score.")
        return None
    most = min(folds, len(samples))
    return task.cross_validate(
        samples, learn_fold, folds=most, seed=options["seed"], group=options["group"]
    )
