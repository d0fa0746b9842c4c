"""Small generated tables, and an exact oracle of monotony that knows only public names."""

from itertools import product
from random import Random

from hypothesis import Phase, settings

import foldtree as ft
from foldtree import regression as rt
from foldtree._core.tree import BaseSplit, nodes

GRADES = ["poor", "fair", "good", "fine", "best"]
KINDS = ["label", "probability", "regression"]

# Each example learns several trees, and a seed has nothing to shrink to.
few_examples = settings(max_examples=settings().max_examples // 12, phases=[Phase.generate])


def learn(kind, samples, **options):
    if kind == "regression":
        return rt.learn(samples, **options)
    return ft.learn(samples, objective=kind, **options)


def door(kind):
    """Give the module whose functions take this kind of tree."""
    return rt if kind == "regression" else ft


def splits(tree):
    return [node for node in nodes(tree) if isinstance(node, BaseSplit)]


def features_of(tree):
    return {split.feature for split in splits(tree)}


def size(tree):
    return 1 + sum(len(split.branches) - 1 for split in splits(tree))


def questions(tree):
    """Give each question, with the path to it."""
    found, waiting = set(), [((), tree)]
    for path, node in waiting:
        if isinstance(node, BaseSplit):
            found.add((path, tuple(one.condition for one in node.branches)))
            waiting += [((*path, one.condition), one.tree) for one in node.branches]
    return found


def bumpy(kind, seed, rows=200, *, gaps=0.0, weights=(1,), labels=2):
    """Draw rows whose outcome mostly rises with x and grade, and has bumps that don't."""
    draw = Random(seed)
    bumps = {cell: draw.gauss(0, 1) for cell in product(range(3), range(2), "abc")}
    samples = []
    for _ in range(rows):
        x, z, grade, hue = draw.randrange(9), draw.random(), draw.randrange(4), draw.choice("abc")
        score = x / 4 + grade / 2 - z - 1.25 + bumps[x // 3, z > 0.5, hue] + draw.gauss(0, 0.3)
        record = {"x": x, "z": round(z, 2), "grade": GRADES[grade], "hue": hue}
        record = {name: None if draw.random() < gaps else one for name, one in record.items()}
        label = "odd" if labels > 2 and abs(score) < 0.4 else "yes" if score > 0 else "no"
        outcome = round(score, 3) if kind == "regression" else label
        samples.append(ft.Sample(record, outcome, draw.choice(weights)))
    return samples


def cells(tree, orders=()):
    """Give each feature a rising value for every cell that the tree's conditions tell apart."""
    named = {}
    for split in splits(tree):
        for condition in (one.condition for one in split.branches):
            values = named.setdefault(split.feature, set())
            if isinstance(condition, ft.Between):
                bounds = {condition.above, condition.at_most} - {None}
                values |= bounds | {max(bounds, default=0) + 1000}
            elif isinstance(condition, ft.OneOf):
                values |= set(condition.values)
    return {name: sorted(values) for name, values in named.items()} | dict(orders)


def every_record(*trees):
    """Give a record for each region that any of the trees has, missing and unseen values too."""
    axes = {}
    for tree in trees:
        for name, values in cells(tree).items():
            axes.setdefault(name, {None, "unseen"}).update(values)
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def falls(tree, feature, way, orders=()):
    """Find a record whose answer gets worse as that feature alone rises, in any region."""
    axes = cells(tree, orders)
    rising = axes.pop(feature, [])
    for others in product(*([*values, None, "unseen"] for values in axes.values())):
        record = dict(zip(axes, others, strict=True))
        levels = [_level(tree, record | {feature: value}, way) for value in rising]
        if levels != sorted(levels):
            return record, levels
    return None


def _level(node, record, way):
    while isinstance(node, BaseSplit):
        taken = [one.tree for one in node.branches if one.condition.holds(record[node.feature])]
        if not taken:
            break
        node = taken[0]
    if way in ("up", "down"):
        return node.value if way == "up" else -node.value
    return node.counts.probabilities[way]
