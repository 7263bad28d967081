"""The search over steps and sizes, for `tune`, `compare` and the studies.

A sweep tries a grid: `sized_kinds` says which sizes fit a stream, and `lowest` picks from the table of risks.
`descend` needs no grid, and follows a risk downhill. Where risks are simulated, `blown_up` marks the runs
that show a step to be unsafe.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import product, takewhile
from typing import TYPE_CHECKING, Any

import numpy as np

from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.extensions import Kind

if TYPE_CHECKING:
    import pandas as pd

Point = tuple[float, float]  # the base-2 logarithms of a step and of a size
Risk = Callable[[Point], float]

FEWEST_ROUNDS = 16  # with fewer, a tuned step is a guess at the answer more than a way to learn it
COARSE, _FINEST = 2.0, 1 / 16  # the strides of a descent, in doublings
TRUE_TRIALS, _NEAR_TIE = 12, 1.1  # after a guess; and the ratio of guesses at which a valley ends
_LONG_STEP, _SCAN, _SHARPEST = -3.0, 1 / 4, 2.0**-14  # where a scan for dips begins, and its strides
_DIVERGING, _STEEP, _BETTER = 1e4, 1.05, 1.005  # ratios of risks: to end a scan, to narrow, to change dips
_BLOWN_UP = 100  # a run's risk, over an ordinary one


def sized_kinds(kinds: Iterable[Kind], sizes: Sequence[int], samples: int) -> list[tuple[Kind, int]]:
    """Each kind at each size that leaves it enough rounds. One without a size has 1."""
    pairs = [(kind, size) for kind in kinds for size in (sizes if kind.size_name() else [1])]
    lengths = [Definition(kind.sized(1.0, size)).round_length for kind, size in pairs]
    return [pair for pair, length in zip(pairs, lengths, strict=True) if length * FEWEST_ROUNDS <= samples]


def lowest(settings: "pd.DataFrame", by: Sequence[str], risk: str = "mean") -> "pd.DataFrame":
    """The setting of least risk in each group, and the first of those that differ by rounding."""
    least = settings.groupby(list(by), sort=False)[risk].transform("min")
    return settings[settings[risk] <= least * (1 + 1e-9)].drop_duplicates(list(by), ignore_index=True)


def blown_up(risks: np.ndarray, ordinary: float) -> Any:
    """Whether any run, a row each, ends far above the `ordinary` risk of the start and the noise together.

    Near divergence the mean risk comes from runs too rare for a few trials to show. So a step is safe only
    if no run blows up at a longer one, where such runs are common.
    """
    return ~(risks.max(axis=0) <= _BLOWN_UP * ordinary) | np.isinf(risks).any(axis=0)


def descend(risk: Risk, steps: Iterable[float], sizes: Iterable[float]) -> Point:
    """Try every step at the first size, follow the best from size to size, and narrow round the best."""
    bests: list[Point] = []
    for size in sizes:
        followed = bests and math.isfinite(risk(bests[-1]))
        point = (bests[-1][0], size) if followed else min(((step, size) for step in steps), key=risk)
        for stride in COARSE, COARSE / 2, COARSE / 4:  # so that no size wins by the luck of the grid
            point = _downhill(risk, point, [(stride, 0), (-stride, 0)])
        bests.append(point)
    point, stride = min(bests, key=risk), COARSE
    while (stride := stride / 2) >= _FINEST:  # diagonally too: a step and a size often trade along a valley
        point = _downhill(risk, point, list(product((0, -stride, stride), repeat=2)))
    return point


def scan(risk: Risk, steps: Iterable[float]) -> Point:
    """The best point at the first size. An exact risk can dip several times at long steps, and sharply."""

    def bottom(point: Point, stride: float) -> Point:
        """The point, moved down by ever finer strides for as long as it lies in a steep dip."""
        sides = [risk((point[0] + move, 0.0)) for move in (-stride, stride)]
        if stride > _SHARPEST and min(sides) * _BETTER >= risk(point) < max(sides) / _STEEP:
            return bottom(_downhill(risk, point, [(-stride / 2, 0), (stride / 2, 0)]), stride / 2)
        return point

    first = descend(lambda at: math.inf if at[1] else risk(at), steps, [0.0])
    line = ((step, 0.0) for step in np.arange(_LONG_STEP, 10, _SCAN))
    scanned = takewhile(lambda at: at <= first or risk(at) < _DIVERGING * risk(first), line)
    other = min([bottom(first, _FINEST), *(bottom(at, _SCAN) for at in scanned)], key=risk)
    return other if _BETTER * risk(other) < risk(first) else first


def descend_by_guess(risk: Risk, guess: Risk, steps: Iterable[float], sizes: Any) -> Point:
    """`descend` on a cheap `guess`, and then move on the true `risk`, of which there are only a few trials.

    The risk has a long valley, in which the step goes with the size. The guess is exact at the first size and
    worst at the valley's far end, so both of those are tried beside its own best.
    """
    known: dict[Point, float] = {}

    def rationed(point: Point) -> float:
        if point not in known and sum(map(math.isfinite, known.values())) < TRUE_TRIALS:
            known[point] = risk(point)
        return known.get(point, math.inf)

    best = far = descend(guess, steps, sizes)
    nearly_best = _NEAR_TIE * guess(best)
    for leap in 8, 4, 2, 1:
        while far[1] + leap <= sizes[-1] and guess(further := (far[0] + leap, far[1] + leap)) < nearly_best:
            far = further
    point = min(best, far, key=rationed)
    for stride in 1, 1 / 2, 1 / 4:  # along the valley, and across it
        point = _downhill(rationed, point, [(-stride, -stride), (stride, stride)])
        point = _downhill(rationed, point, [(-stride / 2, 0), (stride / 2, 0)])
    return min(scan(guess, steps), point, key=risk)


def _downhill(risk: Risk, point: Point, moves: list[Any]) -> Point:
    while True:
        moved = min(((point[0] + step, point[1] + size) for step, size in moves), key=risk)
        if not risk(moved) < risk(point) * (1 - 1e-6):
            return point
        point = moved
