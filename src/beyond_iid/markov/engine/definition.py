"""An algorithm's class, read and checked once, in the form from which every route decides what it can run.

No route asks which class an algorithm is. It asks what the class defines, so an override is never missed.
"""

import copy
import inspect
import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beyond_iid._support.arguments import boolean, positive, whole_number
from beyond_iid.markov.algorithms import SGD, Algorithm, Pattern, Patterned, scheduled_steps
from beyond_iid.markov.extensions import Extrapolated, LeastSquares, Method

Positions = NDArray[np.int64]

_TRIALS = 8  # generators on which an order is tried, to see what it depends on


class Run(NamedTuple):
    """A run at `multiple` times the step, whose estimate counts with `weight`."""

    weight: float
    multiple: float


def _extrapolation(order: int) -> tuple[Run, ...]:
    """Lagrange's weights, for the value at zero of the polynomial through the runs' estimates."""
    multiples = [2.0**k for k in range(order)]
    return tuple(
        Run(float(math.prod(m / (m - own) for m in multiples if m != own)), own) for own in multiples
    )


@lru_cache
def _takes_move(update: Any) -> bool:
    return "move" in inspect.signature(update).parameters


class Definition:
    """What `algorithm` does. A `ValueError` names a class whose parts do not fit together.

    Attributes
    ----------
    stepper : Algorithm
        The algorithm that takes the steps: itself, or the one that it extrapolates.
    runs : tuple of Run
        The runs of the stepper whose estimates it combines.
    step : float or None
        Its constant step, or None if it has a schedule.
    solves : bool
        Whether it takes no steps, and solves for least squares.
    pattern : Pattern or None
        Its round, if that is known to be a `Pattern`: by declaration, or because its one order has that form.
    is_random : bool
        Whether its order changes from round to round.
    is_plain : bool
        Whether its update is plain SGD's.
    takes_move : bool
        Whether its update asks for a `Move`.
    """

    def __init__(self, method: Method) -> None:
        if not isinstance(method, Method):
            raise ValueError(f"algorithm must be an algorithm such as SGD(step=0.1); got {method!r}")
        self.algorithm, self.solves = method, isinstance(method, LeastSquares)
        self.runs = _extrapolation(method.order if isinstance(method, Extrapolated) else 1)
        method = method.algorithm if isinstance(method, Extrapolated) else method
        self.stepper = algorithm = SGD(1.0) if isinstance(method, LeastSquares) else method
        self.name = type(method).__name__
        self.step: Any = None if callable(algorithm.step) else positive(f"{self.name}.step", algorithm.step)
        self.round_length = whole_number(f"{self.name}.round_length", algorithm.round_length)
        self.copies = whole_number(f"{self.name}.copies", algorithm.copies)
        self.memory_vectors = whole_number(f"{self.name}.memory_vectors", algorithm.memory_vectors, minimum=0)
        self.batched = boolean(f"{self.name}.batched", algorithm.batched)
        if self.batched and self.copies > 1:
            raise ValueError(
                f"{self.name} is batched and has {self.copies} copies; it can only be one of these"
            )
        if overrides(algorithm, Algorithm, "rounds"):
            raise ValueError(f"{self.name} overrides rounds, which must follow from round_length")
        self.is_plain = not overrides(algorithm, Algorithm, "update")
        self.takes_move = not self.is_plain and _takes_move(type(algorithm).update)
        self.pattern: Pattern | None
        self._only_order: Positions | None = None
        if isinstance(algorithm, Patterned) and not overrides(algorithm, Patterned, "order", "round_length"):
            self.pattern = algorithm.pattern
            self.is_random = self.pattern.reading == "with replacement"
        else:
            self._only_order = self._fixed_order()
            self.is_random = self._only_order is None
            self.pattern = None if self._only_order is None else self._pattern_of(self._only_order)

    @property
    def is_constant_sgd(self) -> bool:
        """Whether it is one run of plain SGD's update at a constant step."""
        return self.is_plain and self.step is not None and len(self.runs) == 1 and not self.solves

    @property
    def reads_in_time_order(self) -> bool:
        """Whether every round reads the same samples, at least one and none twice, in time order."""
        if self.pattern is not None:
            return self.pattern.reading == "forwards" or self.pattern.kept == 1
        return (
            self._only_order is not None
            and len(self._only_order) > 0
            and bool(np.all(np.diff(self._only_order) > 0))
        )

    def single(self, run: Run) -> "Definition":
        """One of its runs alone, at a constant step."""
        alone = copy.copy(self)
        alone.step, alone.runs = self.step * run.multiple, (Run(1.0, 1.0),)
        return alone

    def steps_at(self, updates: np.ndarray) -> NDArray[np.float64]:
        """The steps of an iterate's updates with these numbers, from 1."""
        return (
            scheduled_steps(self.stepper.step, updates)
            if self.step is None
            else np.full(updates.shape, self.step)
        )

    def window(self, rounds: int, average: bool = True) -> range:
        """The n for which the iterate after n rounds is part of the estimate, in a run of `rounds`."""
        if not boolean("average", average) or self.solves:
            return range(rounds, rounds + 1)
        window = self.stepper.window(rounds)
        if not (
            isinstance(window, range) and window.step == 1 and 0 <= window.start < window.stop <= rounds + 1
        ):
            raise ValueError(
                f"{self.name}.window({rounds}) must be a range of one or more consecutive numbers "
                f"from 0 to {rounds}; got {window!r}"
            )
        return window

    def uses(self, rng: np.random.Generator, rounds: int) -> tuple[Positions, Positions]:
        """The samples that the next `rounds` rounds use, in order, and where each round ends in that list."""
        starts = self.round_length * np.arange(rounds)
        if self.pattern is not None:
            alike = self.pattern.orders(rng, rounds)
        elif self._only_order is not None:
            alike = self._only_order[None]
        else:
            orders = [self._order(rng) for _ in range(rounds)]
            positions, counts = self._joined(orders), [len(order) for order in orders]
            return np.repeat(starts, counts) + positions, np.cumsum(counts)
        return (starts[:, None] + alike).ravel(), alike.shape[1] * np.arange(1, rounds + 1)

    def _order(self, rng: np.random.Generator) -> np.ndarray:
        try:
            return np.asarray(self.stepper.order(rng))
        except Exception as error:
            raise ValueError(f"{self.name}.order fails with {error!r}") from error

    def _fixed_order(self) -> Positions | None:
        """The order of every round, or None if it is drawn."""
        orders, draws = [], False
        for seed in range(_TRIALS):
            rng, twin = np.random.default_rng(seed), np.random.default_rng(seed)
            before = rng.bit_generator.state
            order, again = (self._joined([self._order(each)]) for each in (rng, twin))
            if not np.array_equal(order, again):
                raise ValueError(f"{self.name}.order must depend on its parameters and on rng alone")
            draws |= rng.bit_generator.state != before
            orders.append(order)
        return None if draws or not all(np.array_equal(order, orders[0]) for order in orders) else orders[0]

    def _pattern_of(self, order: Positions) -> Pattern | None:
        gap = self.round_length - len(order)
        forwards = gap + np.arange(len(order))
        if len(order) and np.array_equal(order, forwards):
            return Pattern(gap, len(order))
        if len(order) and np.array_equal(order, forwards[::-1]):
            return Pattern(gap, len(order), "backwards")
        return None

    def _joined(self, orders: list[np.ndarray]) -> Positions:
        """Orders end to end. Kernels check no bounds, so every position is checked here."""
        wanted = f"{self.name}.order must give a list of whole numbers from 0 to {self.round_length - 1}"
        for order in orders:
            if order.ndim != 1 or (order.size and order.dtype.kind not in "iu"):
                raise ValueError(f"{wanted}; got {order!r}")
        positions = np.concatenate(orders, dtype=np.int64, casting="unsafe")
        if len(outside := positions[(positions < 0) | (positions >= self.round_length)]):
            raise ValueError(f"{wanted}; got {outside[0]}")
        return positions


def overrides(instance: Any, base: type, *names: str) -> bool:
    """Whether the class of `instance` replaces any of these methods or properties of `base`."""
    return any(getattr(type(instance), name) is not getattr(base, name) for name in names)
