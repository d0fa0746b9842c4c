"""Small tables to try things on."""

from random import Random
from typing import Final

from attrs import frozen

from foldtree._core.checks import whole_number
from foldtree._core.public import public
from foldtree._core.samples import Row, Sample
from foldtree._data.columns import Dataset


@public
@frozen
class Weather:
    """A day in the golf table."""

    outlook: str
    temp: str
    humidity: str
    windy: bool


_GOLF: Final = (
    (Weather("rainy", "hot", "high", False), False),
    (Weather("rainy", "hot", "high", True), False),
    (Weather("overcast", "hot", "high", False), True),
    (Weather("sunny", "mild", "high", False), True),
    (Weather("sunny", "cool", "normal", False), True),
    (Weather("sunny", "cool", "normal", True), False),
    (Weather("overcast", "cool", "normal", True), True),
    (Weather("rainy", "mild", "high", False), False),
    (Weather("rainy", "cool", "normal", False), True),
    (Weather("sunny", "mild", "normal", False), True),
    (Weather("rainy", "mild", "normal", True), True),
    (Weather("overcast", "mild", "high", True), True),
    (Weather("overcast", "hot", "normal", False), True),
    (Weather("sunny", "mild", "high", True), False),
)


@public
def golf() -> Dataset[Weather, bool]:
    """Give the 14 days of the golf table (Quinlan, 1986), labelled with whether golf was played.

    >>> ft.golf()[0].features, ft.golf()[0].label
    (Weather(outlook='rainy', temp='hot', humidity='high', windy=False), False)
    """
    return Dataset(Sample(weather, played) for weather, played in _GOLF)


@public
def random_samples(
    *, seed: int = 0, size: int = 20, features: int = 2, values: int = 5, labels: int = 2
) -> Dataset[Row, int]:
    """Draw uniform ints for the features "0", "1" and so on, and for the label.

    >>> ft.random_samples(seed=1)[0]
    Sample(features={'0': 0, '1': 4}, label=1, weight=1)
    """
    generator = Random(whole_number("seed", seed, at_least=0))
    names = [str(name) for name in range(whole_number("features", features, at_least=1))]
    whole_number("values", values, at_least=1)
    whole_number("labels", labels, at_least=1)

    def draw(choices: int) -> int:
        return int(generator.random() * choices)  # Only `random` is stable across Python versions.

    return Dataset(
        Sample({name: draw(values) for name in names}, draw(labels))
        for _ in range(whole_number("size", size, at_least=0))
    )
