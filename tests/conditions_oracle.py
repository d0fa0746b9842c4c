"""What conditions mean, written apart from the library's own code."""

from enum import Enum

import foldtree as ft


def bare(value):
    return value.value if isinstance(value, Enum) else value


def meets(condition, value):
    if value is None:
        return isinstance(condition, ft.IsMissing) or condition.missing
    if isinstance(condition, ft.OneOf):
        return bare(value) in map(bare, condition.values)
    try:
        return isinstance(condition, ft.Between) and (
            bare(value) not in map(bare, condition.excluding)
            and (condition.above is None or condition.above < value)
            and (condition.at_most is None or value <= condition.at_most)
            and (condition.at_least is None or condition.at_least <= value)
            and (condition.below is None or value < condition.below)
        )
    except TypeError:
        return False


def inside(rule, row):
    """Say whether a row meets every condition of a `Rule` or a `Change`."""
    return all(meets(condition, row.get(condition.feature)) for condition in rule.conditions)
