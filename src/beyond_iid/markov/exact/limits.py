"""What the exact engine promises, and how much work it takes on."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.finite.problem import FiniteProblem

Map = Callable[[np.ndarray], np.ndarray]

ACCURACY = 1e-6  # relative, on any route
FLOOR = 1e-18  # an error this small beside E Y² and the start's E⟨x, w⟩² is allowed too
MARGIN = 10  # by which an estimate of the error must clear the stated accuracy
MOST_OPERATIONS = 2e13  # some ten minutes of one core


class RouteResult(NamedTuple):
    """A row a window: the excess risk, a bound or an estimate of its error, and E ŵ − w*."""

    risks: np.ndarray
    errors: np.ndarray
    means: np.ndarray


class Route(NamedTuple):
    """`outcome` takes gaps that are [0], or all positive. Its risks and errors have a row for each."""

    outcome: Callable[..., RouteResult]
    memory: float
    operations: float


class Tolerance(NamedTuple):
    """The error that is allowed: `relative` to a risk plus what it stands `beside`, and then the `floor`."""

    floor: float
    relative: float = ACCURACY
    aim: float = 5e-8  # the relative error at which a route stops working for more
    beside: Any = 0.0

    def is_met(self, found: RouteResult) -> bool:
        """Whether every error clears it by the margin. An overflow is exact."""
        allowed = (self.relative * (np.abs(found.risks) + self.beside) + self.floor) / MARGIN
        return not ((found.errors > allowed) & np.isfinite(found.risks)).any()


def halfway(windows: list[range]) -> list[range]:
    """The windows of runs half as long. A variance's rounding error goes with the squared mean there."""
    return [range(window.start // 2, (window.stop + 1) // 2) for window in windows]


def describe(problem: FiniteProblem, definition: Definition) -> str:
    size = f"{len(problem.features)} states in dimension {problem.dimension}"
    return f"the exact risk of {definition.algorithm!r} on {size}"


def require_affordable(what: str, operations: float) -> None:
    if operations > MOST_OPERATIONS:
        raise ValueError(
            f"{what} is too large: it takes at least {operations:.0e} operations, "
            f"and the limit is {MOST_OPERATIONS:.0e}; use simulate_risk"
        )


def squared_scale(problem: FiniteProblem, start: np.ndarray) -> float:
    """E Y² plus the start's E⟨x, w⟩², beside which an error may be negligible."""
    squares = problem.reward**2
    squares = squares if squares.ndim == 1 else (problem.behaviour * squares).sum(axis=1)
    return float(problem.stationary @ (squares + problem.noise_variance + (problem.features @ start) ** 2))
