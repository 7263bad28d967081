"""A case, and how it is timed: in turns, so that a change in the machine's pace reaches both sides."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

_SHORTEST_TURN = 0.02  # seconds; a quicker side is called several times a turn
_STANDARD_ERRORS = 5.0  # chance exceeds this less than once in a million comparisons


class Sides(NamedTuple):
    """Two ways to do one piece of work. `agree` takes our result and the peer's, if they can be compared."""

    ours: Callable[[], Any]
    peer: Callable[[], Any]
    agree: Callable[[Any, Any], bool] | None = None


@dataclass(frozen=True)
class Case:
    """A call on an input of one size. `sides` makes the input, which is not timed."""

    call: str
    problem: str
    size: str
    peer: str
    sides: Callable[[], Sides]

    @property
    def name(self) -> str:
        return f"{self.call}; {self.problem}; {self.size}"


class Timing(NamedTuple):
    """The median CPU seconds of our call, and the median of the peer's time over ours."""

    case: Case
    seconds: float
    gain: float
    agrees: bool


def measure(case: Case, rounds: int) -> Timing:
    """Run each side once, which compiles it and gives the results to compare. Then time them in turns."""
    ours, peer, agree = case.sides()
    with threadpool_limits(1):
        results = ours(), peer()
        seconds = np.array([[seconds_of(ours), seconds_of(peer)] for _ in range(rounds)])
    gain = np.median(seconds[:, 1] / seconds[:, 0])
    return Timing(case, float(np.median(seconds[:, 0])), float(gain), agree is None or agree(*results))


def seconds_of(run: Callable[[], Any]) -> float:
    """The CPU seconds of one call, in one turn."""
    began, calls = time.process_time(), 0
    while (elapsed := time.process_time() - began) < _SHORTEST_TURN or not calls:
        run()
        calls += 1
    return elapsed / calls


def same_mean(ours: ArrayLike, theirs: ArrayLike) -> bool:
    """Whether two independent samples have one mean, within standard errors. One may be an exact value."""
    first, second = (np.asarray(values, float) for values in (ours, theirs))
    error = np.sqrt(first.var() / first.size + second.var() / second.size)
    return bool(abs(first.mean() - second.mean()) <= _STANDARD_ERRORS * error)


def same_values(ours: ArrayLike, theirs: ArrayLike) -> bool:
    """Whether two arrays are equal but for rounding."""
    return np.shape(ours) == np.shape(theirs) and np.allclose(ours, theirs, rtol=1e-6, atol=1e-9)
