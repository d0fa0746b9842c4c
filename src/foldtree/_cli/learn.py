"""`foldtree learn`."""

# ruff: noqa: T201

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import Annotated, Any, Final, Literal

from attrs import evolve, frozen
from cyclopts import Group, Parameter
from toolz import dissoc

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
    label_column,
    listed,
    share_of,
    skips_unlabelled,
    weight_column,
)
from foldtree._cli.samples import Wanted, scan_for
from foldtree._cli.terminal import progress_bar
from foldtree._core.checks import whole_number
from foldtree._core.errors import DataError, Option, describe, suggest, warn
from foldtree._core.labels import labels_of
from foldtree._core.settings import NO_SETTINGS, Settings, stated
from foldtree._core.tree import Node, with_settings
from foldtree._data.annotations import ANYTHING
from foldtree._data.arrays import coded
from foldtree._data.columns import Column, Columns, dataset_of, under
from foldtree._data.csv.known import read_like
from foldtree._data.csv.read import labelled_sheet, samples_in, targets_in
from foldtree._data.csv.sheet import Sheet
from foldtree._data.labels import column_named, matching, weighed
from foldtree._data.parquet import Declared
from foldtree._data.scans import FEWEST_DRAWN, SAMPLE_SIZE, Scan
from foldtree._learn.large import counted_in_full, sample_of, standing_for, true_row_numbers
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
_NO_SCORE: Final = (
    "There is no score, since the previous model may have seen these rows. For an honest one, run"
    " evaluate on later rows."
)


def learn(
    data: Data,
    /,
    *,
    label: Label = None,
    out: Out = None,
    regression: bool = False,
    exposure: str | None = None,
    objective: Literal["label", "probability"] | None = None,
    probability: str | None = None,
    weight: Weight = None,
    class_weight: tuple[str, ...] = (),
    balanced: bool = False,
    monotone: tuple[str, ...] = (),
    first: str | None = None,
    previous: str | None = None,
    forget: tuple[str, ...] = (),
    max_leaves: Annotated[int | None, WHOLE] = None,
    max_depth: Annotated[int | None, WHOLE] = None,
    min_leaf: float | None = None,
    folds: Annotated[int, WHOLE] = 5,
    seed: Annotated[int | None, WHOLE] = None,
    sample_size: Annotated[int, WHOLE] = SAMPLE_SIZE,
    skip_unlabelled: Skip = False,
    roles: ColumnFlags = _AS_THEY_ARE,
    reading: ReadingFlags = AS_FOUND,
) -> None:
    """Learn a tree, and print it with its cross-validated score.

    For example:
      foldtree learn loans.csv --label repaid --out model.json
      foldtree learn loans.csv --label repaid --objective probability --max-leaves 8
      foldtree learn loans.csv --label repaid --first age --monotone income=yes
      foldtree learn policies.parquet --label claims --exposure years
      foldtree learn sales.xlsx --label price --regression --ignore street,agent
      foldtree learn this-month.csv --previous model.json --out model.json

    Args:
        regression: Predict a number.
        exposure: Predict a rate: the label for each unit of this column, or of each row with 1.
        objective: What the tree should get right: the label (the default), or how likely it is.
        probability: The label whose share is printed first. A probability tree's is the rarest.
        class_weight: LABEL=FACTOR for each label that counts more or less, or balanced.
        balanced: Let every label count alike, however rare.
        monotone: COLUMN=LABEL: more never makes that label less likely. For a number, up or down.
        first: The column to ask about first, or COLUMN=THRESHOLD.
        previous: A model whose settings stay, as do its questions unless the rows clearly differ.
        forget: Settings of that model to drop, as show --format settings names them.
        max_leaves: The most leaves in the tree.
        max_depth: The most questions on any path.
        min_leaf: The fewest rows in any leaf.
        folds: How many folds the score comes from, or 0 for no score.
        seed: Picks the folds.
        sample_size: The rows of a larger Parquet table that choose the questions (300,000).
    """
    if folds < 0 or folds == 1:
        raise DataError(f"--folds must be 0, for no score, or at least 2, not {folds}.")
    if balanced and class_weight:
        raise DataError("--balanced and --class-weight both weigh the labels. Keep one.")
    check_destination(out)
    old = _forgetting(previous, listed(forget))
    kept = NO_SETTINGS if old is None else ft.settings(old)
    label, skips = label_column(label, kept), skips_unlabelled(skip_unlabelled, kept)
    regression = regression or exposure is not None or (old is not None and not labels_of(old))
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
        size = whole_number("sample_size", sample_size, at_least=FEWEST_DRAWN)
        stream = reading.streamed(data, kept, size)
        sheet, declared = (
            (stream.header, Declared()) if stream else reading.read(data, [label], like=kept)
        )
        label, weight = targets_in(sheet, label, weight_column(weight, kept, sheet, is_needed=True))
        rules = _rules(sheet, Settings(label=label, weight=weight), roles, exposure, kept)
        read = partial(
            _samples, rules=rules, roles=roles, kept=kept, regression=regression, skips=skips
        )
        if stream is None:
            table, options = read(sheet, declared)
        else:
            source = Scan(
                stream.source, rules, lambda *batch: read(*stream.sheet(*batch))[0], size, skips
            )
            source = evolve(source, progress=partial(show, "Sampling"))
            sample = sample_of(source, rules, is_numeric=regression)
            with true_row_numbers(source, bool):
                sheet, declared = stream.sheet(sample.table)
                sheet = labelled_sheet(sheet, label, ANYTHING, skips)
                table, options = read(sheet, declared)
            if sample.factors is not None:
                table = standing_for(table, sample.factors.take(sheet.lines - 1))
        directions: dict[str, Any]
        directions = dict(_pair("monotone", one, table, sheet) for one in listed(monotone))
        options |= {"max_leaves": max_leaves, "max_depth": max_depth, "min_leaf": min_leaf}
        if not regression:
            labels = _values(table.labels)
            options["objective"] = objective
            options["class_weight"] = _factors(
                ["balanced"] if balanced else listed(class_weight), labels
            )
            ways = read_like([*directions.values()], labels, "--monotone")
            directions = dict(zip(directions, ways, strict=True))
            if probability is not None:  # A misspelt one is refused before the work starts.
                counts = ft.Counts(dict.fromkeys(labels, 1))
                share_of(ft.Leaf(labels[0], counts, counts), probability)
        # An option that is left out has the previous model's value.
        options |= {"monotone": directions or None, "previous": old, "seed": seed}
        options = {name: given for name, given in options.items() if given is not None}
        task: Any = reg if regression else ft  # The two mirror each other by name.
        kinds = {name: options[name] for name in ("categorical", "ordered") if name in options}
        question = None if first is None else _question(first, table, sheet)

        def learner(some: _SAMPLES, progress: Callable[[float], None]) -> Node:
            start = {"start": task.ask(some, *question, **kinds)} if question else {}
            tree: Node = task.learn(some, progress=progress, **start, **options)
            return tree

        samples, scored = dataset_of(table), folds if old is None else 0
        tree = learner(samples, lambda share: show("Learning", share / (scored + 1)))
        score = scored and _score(task, samples, learner, scored, options, show)
        read_as = {**table.origin.reading, **({"sheet": reading.sheet} if reading.sheet else {})}
        if not reading.missing:  # That Parquet has no markers says nothing of a later CSV file.
            read_as.pop("missing", None)
        origin = evolve(ft.settings(tree), label=label, weight=weight)
        tree = with_settings(tree, evolve(origin, reading={**kept.reading, **read_as}))
        if stream is not None:
            wanted = Wanted(label, weight or "", skips, counts=True)
            tree = counted_in_full(
                tree, scan_for(tree, stream, wanted, partial(show, "Counting")), sample
            )
    # Saved before anything is printed, so that a closed pipe can't cost the model.
    if out is not None:
        ft.save(tree, out)
    lead = share_of(tree, probability)
    if lead is None and ft.settings(tree).objective == "probability":
        lead = min(reversed(labels_of(tree)), key=tree.answer.share)
    print(ft.to_text(tree, probability=lead))
    if folds and (score or old is not None):
        print(f"\n{score or _NO_SCORE}")
    if score and table.is_sample:
        print(f"\nThe score is estimated from a sample of {len(table.labels):,} rows.")


def _forgetting(path: str | None, names: Sequence[str]) -> Node | None:
    """Load the previous model, less some of its settings."""
    if path is None:
        if names:
            raise DataError("--forget needs --previous. Add it, or leave --forget out.")
        return None
    kept = stated(ft.settings(tree := load_either(path)))
    for name in (one.replace("-", "_") for one in names):
        if name not in kept:
            raise DataError(f"The model has no setting {describe(name)}. {suggest(name, kept)}")
        kept = dissoc(kept, *(("recall", "cutoffs") if name in ("recall", "cutoffs") else [name]))
    return with_settings(tree, ft.Settings(**kept))


def _named(sheet: Sheet, option: str, given: Sequence[str], old: Any) -> list[str]:
    """Give the columns that a flag names, or else those that the previous model did."""
    present = [one for one in old if matching(one, sheet.columns) or under(one, sheet.columns)]
    return [
        column
        for name in (listed(given, sheet.columns) if given else present)
        for column in (not matching(name, sheet.columns) and under(name, sheet.columns))
        or [column_named(name, sheet.columns, option=option, source=sheet.source)]
    ]


def _rules(
    sheet: Sheet, targets: Settings, roles: ColumnFlags, exposure: str | None, kept: Settings
) -> Settings:
    """Find the columns that are no features, by the flags or else by the previous model."""

    def column(option: str, name: Any) -> Any:
        if not name or (option == "exposure" and str(name) == "1" and name not in sheet.columns):
            return 1 if name else None
        found = column_named(name, sheet.columns, option=option, source=sheet.source)
        if found in (targets.label, targets.weight):
            fault = f" names {describe(found)}, which is no feature. Name another column."
            raise DataError(Option(option), fault)
        return found

    group = column("group", roles.group or kept.group)
    per = column("exposure", exposure or kept.exposure)
    ignore = set(_named(sheet, "ignore", roles.ignore, kept.ignore)) - {group, per}
    return evolve(targets, group=group, exposure=per, ignore=ignore)


def _samples(
    sheet: Sheet,
    declared: Declared,
    rules: Settings,
    roles: ColumnFlags,
    kept: Settings,
    regression: bool,
    skips: bool,
) -> tuple[Columns, dict[str, object]]:
    """Read the samples, and give the options of `learn` that say what their features are."""
    label, weight, group, named = (
        str(rules.label),
        rules.weight,
        rules.group,
        partial(_named, sheet),
    )
    categorical = named("categorical", roles.categorical, kept.categorical)
    kinds = {
        "ignore": sorted(rules.ignore),
        "categorical": [*categorical, *filter(None, [group])],
        "text": named("text", roles.text, kept.reading.get("text", ())),
        "numbers": named("numbers", roles.numbers, kept.reading.get("numbers", ()))
        + [label] * (regression and not rules.exposure),  # Events may be true or false.
    }
    table = weighed(samples_in(sheet, label, weight, kinds, skips))
    features = table.columns
    if roles.ignore:  # They are not in the table, so `learn` can't be told of them by name.
        table = evolve(table, origin=evolve(table.origin, ignore=kinds["ignore"]))
    # Text is a category unasked, and saying so would only keep an id from being noticed.
    categorical += (
        name
        for name in declared.categorical
        if name in features
        and name not in kinds["numbers"]
        and not isinstance(next(iter(_values(features[name])), ""), str)
    )
    orders: dict[str, Sequence[str]] = {
        name: one
        for name, one in declared.ordered.items()
        if name in features and name not in kept.ordered
    }
    for flag in roles.ordered:
        name, order = _pair("ordered", flag, table, sheet)
        orders[name] = listed([order])
    given = {one: read_like(orders[one], _values(features[one]), "--ordered") for one in orders}
    return table, {
        "group": group,
        "exposure": rules.exposure,
        "ignore": () if roles.ignore else None,
        "categorical": [one for one in categorical if one in features and one not in orders]
        or None,
        "ordered": {name: kept.ordered[name] for name in kept.ordered.keys() & features} | given
        if given
        else None,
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
        samples, learn_fold, folds=most, seed=options.get("seed", 0), group=options.get("group")
    )
