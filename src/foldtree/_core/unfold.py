"""The one loop that stands in for recursion, so that depth is never a limit."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Seed = TypeVar("Seed")
Node = TypeVar("Node")
Result = TypeVar("Result")


def unfold(
    seed: Seed,
    expand: Callable[[Seed], tuple[Node, Sequence[Seed]]],
    combine: Callable[[Node, tuple[Result, ...]], Result],
) -> Result:
    """Expand a seed into a node and more seeds, then combine each node with its seeds' results.

    Seeds are expanded parents first and combined children first, left to right in both.

    >>> def fibonacci(n):
    ...     return (n, []) if n < 2 else (0, [n - 1, n - 2])
    >>> unfold(10, fibonacci, lambda own, below: own + sum(below))
    55
    """
    to_expand = [seed]
    waiting: list[tuple[Node, int, int]] = []  # A node, and the span of its children's results.
    results: list[Result] = []
    while to_expand:
        node, seeds = expand(to_expand.pop())
        to_expand.extend(reversed(seeds))
        waiting.append((node, len(results), len(results) + len(seeds)))
        while waiting and waiting[-1][2] == len(results):
            node, start, _ = waiting.pop()
            results[start:] = [combine(node, tuple(results[start:]))]
    return results[0]
