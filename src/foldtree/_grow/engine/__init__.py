"""The array engine: the same fold, a level at a time. Everything outside comes in by this page.

`grow` is the door. Dask counts each level on its workers, so it uses that function's own steps.
"""

from foldtree._grow.engine.grown import Grown, Questions, Start
from foldtree._grow.engine.levels import descend, grow, stacked
from foldtree._grow.engine.offers import Offers, chosen, offers_of_entries
from foldtree._grow.engine.outcomes import (
    LabelOutcomes,
    Level,
    NumberOutcomes,
    Outcomes,
    RateOutcomes,
    Scalings,
    Summaries,
    Sums,
    label_outcomes,
    masses_of,
    number_outcomes,
    rate_outcomes,
    rate_rows,
    squared_errors,
    weights_of,
)

__all__ = [
    "Grown",
    "LabelOutcomes",
    "Level",
    "NumberOutcomes",
    "Offers",
    "Outcomes",
    "Questions",
    "RateOutcomes",
    "Scalings",
    "Start",
    "Summaries",
    "Sums",
    "chosen",
    "descend",
    "grow",
    "label_outcomes",
    "masses_of",
    "number_outcomes",
    "offers_of_entries",
    "rate_outcomes",
    "rate_rows",
    "squared_errors",
    "stacked",
    "weights_of",
]
