import math
import sys
from decimal import Decimal
from fractions import Fraction
from random import Random

import pytest
from hypothesis import given, strategies as st

from foldtree._grow.engine.decoding import thresholds
from foldtree._grow.questions import threshold
from tests.strategies import ORDERED_KINDS, values

LARGEST = sys.float_info.max


@pytest.mark.parametrize("kind", ORDERED_KINDS)
@given(data=st.data())
def test_a_threshold_is_finite_and_separates(kind, data):
    low, high = sorted(data.draw(st.sets(values(kind), min_size=2, max_size=2)))
    cut = threshold(low, high)
    assert low <= cut < high
    assert cut not in (math.inf, -math.inf)
    assert type(cut) is type(low) or high == -LARGEST  # No finite float is lower than that one.


@given(st.integers(-3000, 3000), st.integers(1, 300), st.integers(-3, 3))
def test_a_threshold_is_the_shortest_decimal_in_the_middle_fifth(start, gap, exponent):
    low, high = (Decimal(end).scaleb(exponent) for end in (start, start + gap))
    first, last = (Fraction(low + (high - low) * fifths / 5) for fifths in (2, 3))
    steps = (Fraction(10) ** power for power in range(9, -9, -1))
    longest_step = next(step for step in steps if math.ceil(first / step) * step <= last)
    cut = threshold(low, high)
    assert first <= cut <= last
    assert Fraction(cut) % longest_step == 0
    assert threshold(float(low), float(high)) == float(cut)


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [
        (1, 4, 1),
        (1, 3, 2),
        (0, 1000, 500),
        (-1.5, 1.25, 0.0),
        (-2.5, -2.4, -2.45),
        (0.0, 5e-324, 0.0),
        (-LARGEST, LARGEST, 0.0),
        (-math.inf, -2.5, -7.0),
        (-math.inf, -1e308, -LARGEST),
        (Decimal("-Inf"), Decimal(0), Decimal(-1)),
        (Decimal(1), Decimal("1E+999999"), Decimal("5E+999998")),
        (Decimal(0), Decimal(200), Decimal(100)),
    ],
)
def test_examples(low, high, cut):
    assert repr(threshold(low, high)) == repr(cut)


@pytest.mark.parametrize("kind", [float, int])
def test_many_at_once_get_the_threshold_of_the_decimals_that_they_read_as(kind):
    draw, gaps = Random(0), []
    for _ in range(20_000):
        size, digits = 10.0 ** draw.randint(-12 if kind is float else 0, 13), draw.randint(1, 12)
        low = float(f"{draw.uniform(-1, 1) * size:.{digits}g}")
        high = float(f"{low + size * 10 ** -draw.uniform(0, digits):.{digits}g}")
        gaps += [(kind(low), kind(high))] * (kind(low) < kind(high))
    assert len(gaps) > 10_000
    cuts = thresholds(*map(list, zip(*gaps, strict=True)))
    assert list(map(repr, cuts)) == [repr(threshold(*gap)) for gap in gaps]


@pytest.mark.parametrize("kind", ORDERED_KINDS)
@given(data=st.data())
def test_many_at_once_get_what_each_would(kind, data):
    rising = sorted(data.draw(st.sets(values(kind), min_size=2, max_size=6)))
    lows, highs = rising[:-1], rising[1:]
    assert repr(thresholds(lows, highs)) == repr(list(map(threshold, lows, highs)))
