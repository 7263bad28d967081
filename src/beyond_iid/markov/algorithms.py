"""The algorithms, each defined once: which samples, in which order, which update, and which average.

An algorithm works in *rounds* of `round_length` consecutive samples. Write ``w[n]`` for the iterate after n
rounds, so that ``w[0]`` is the start. After N rounds the estimate is the mean of ``w[n]`` over
``n in window(N)``.

At a fixed step on the Gaussian AR chain, the error and a simulation's memory have these orders. The variance
is given over that of least squares.

                    size           samples to forget the start   variance    memory
    SGD                            d/ε²                          1/ε²        d
    DataDrop        ln(d)/ε²       d·ln(d)/ε²                    ln(d)/ε²    d
    Parallel        1/ε²           d/ε²                          1           instances·d
    Replay          4/ε to 1/ε²    d/ε                           1/ε         buffer·d
    ReverseReplay   1/ε²           d/ε²                          1/ε²        buffer·d
    MiniBatch       1/ε²           d/ε², at a step near 1        1           d

"The paper" is Nagaraj, Wu, Bresler, Jain and Netrapalli, "Least Squares Regression with Markovian Data:
Fundamental Limits and Algorithms", NeurIPS 2020.
"""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import MISSING, dataclass, fields
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from beyond_iid._support.arguments import positive, whole_number

ALGORITHMS: list[type["Algorithm"]] = []
"""The algorithms of this module, in the order of their definition."""


class Move(NamedTuple):
    """The chain's move at a sample. An `update` gets one if it has a last parameter named `move`.

    On rows of a regression there is no next state: `next_features` and `discount` are 0, and `ratio` is 1.

    Parameters
    ----------
    features, next_features : numpy.ndarray
        Those of the state that is left, and of the one that is entered.
    discount, ratio, trace : float
        The move's discount γ and importance ratio ρ, and the problem's λ.

    Examples
    --------
    >>> from beyond_iid.markov import SGD
    >>> class ResidualGradient(SGD):
    ...     def update(self, w, memory, x, residual, step, move):
    ...         w += step * move.ratio * residual * (move.features - move.discount * move.next_features)
    """

    features: np.ndarray
    next_features: np.ndarray
    discount: float
    ratio: float
    trace: float


@dataclass(frozen=True)
class Algorithm(ABC):
    """The base of every algorithm. A new one is a frozen dataclass that gives `round_length` and `order`.

    It may also override `update`, `window`, `copies` and the attributes below. Whatever takes an algorithm
    follows all of these, or raises a `ValueError` that names the class. It always refuses a position outside
    the round, a window outside the run, `batched` together with `copies`, and an `update` that numba cannot
    compile.

    Parameters
    ----------
    step : float or callable
        The step size, or a schedule: a function that gives the step of an iterate's update t = 1, 2, ...
        It is called with arrays of t. A batch is one update.

    Attributes
    ----------
    label : str
        Its name in tables and legends. A subclass that gives none goes by its own name.
    batched : bool
        Whether a round measures every residual at the iterate that began it, and divides the step among
        its samples.
    memory_vectors : int
        How many vectors `update` keeps from one step to the next, beside the iterate.
    averages_last_iterate : bool
        Whether the usual window ends with the last iterate, or one round earlier.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> from beyond_iid.markov import Algorithm
    >>> @dataclass(frozen=True)
    ... class Reshuffle(Algorithm):
    ...     buffer: int
    ...
    ...     @property
    ...     def round_length(self):
    ...         return self.buffer
    ...
    ...     def order(self, rng):
    ...         return rng.permutation(self.buffer)
    >>> Reshuffle(step=0.1, buffer=50).rounds(samples=1000)
    20
    """

    step: Any

    label: ClassVar[str]
    batched: ClassVar[bool] = False
    memory_vectors: ClassVar[int] = 0
    averages_last_iterate: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        if "label" not in vars(cls):
            cls.label = cls.__name__
        elif cls.__module__ == __name__:
            ALGORITHMS.append(cls)

    def __post_init__(self) -> None:
        if callable(self.step):
            scheduled_steps(self.step, np.arange(1, 3))
        else:
            object.__setattr__(self, "step", positive("step", self.step))

    @property
    @abstractmethod
    def round_length(self) -> int:
        """How many samples of the stream one round consumes."""

    @abstractmethod
    def order(self, rng: np.random.Generator) -> NDArray[np.int64]:
        """The positions in one round of the samples that are used, in the order of use.

        It may repeat or omit some, and vary in length.
        The result may depend on the algorithm's parameters and on draws from `rng`, and on nothing else.
        """

    @property
    def copies(self) -> int:
        """How many iterates take a round's samples in turn. The algorithm's iterate is their mean."""
        return 1

    def update(self, w: np.ndarray, memory: np.ndarray, x: np.ndarray, residual: float, step: float) -> None:
        """Change the iterate `w` in place, for a sample with features `x` and `residual` = y − ⟨x, w⟩.

        On a `RewardProcess`, `residual` is the temporal difference and `x` is the update's direction, which
        includes the importance ratio and the trace. Add a last parameter, `move`, to get a `Move` as well.

        `memory` has `memory_vectors` rows as long as `w`, which start at zero. numba compiles this method,
        so it may use NumPy, any attribute of `self` that is a number or an array, and globals, as they are at
        each call. A loop over the coordinates is quicker than an expression on whole arrays, which allocates.
        """
        pull = step * residual
        for j in range(len(w)):
            w[j] += pull * x[j]

    def window(self, rounds: int) -> range:
        """The n for which the iterate after n rounds is averaged: the second half of a run of `rounds`."""
        shift = int(self.averages_last_iterate)
        return range(rounds // 2 + shift, rounds + shift)

    def rounds(self, samples: int) -> int:
        """How many whole rounds fit in `samples`; a `ValueError` if none does."""
        samples = whole_number("samples", samples)
        if samples < self.round_length:
            raise ValueError(
                f"too few samples for one round: {self!r} needs {self.round_length}; got samples={samples}"
            )
        return samples // self.round_length

    @classmethod
    def size_name(cls) -> str | None:
        """The parameter that a sweep varies beside the step: the first other one that has no default."""
        required = (f.name for f in fields(cls)[1:] if f.default is MISSING and f.default_factory is MISSING)
        return next(required, None)

    @classmethod
    def sized(cls, step: float, size: int) -> Self:
        """The algorithm at one point of a sweep. One that has no size ignores `size`."""
        arguments: dict[str, Any] = {name: size} if (name := cls.size_name()) else {}
        try:
            return cls(step, **arguments)
        except TypeError as error:
            cause = "it is abstract" if inspect.isabstract(cls) else error
            raise ValueError(f"{cls.__name__} cannot be built from a step and a size: {cause}") from error

    def _require_count(self, name: str, minimum: int = 1) -> None:
        object.__setattr__(self, name, whole_number(name, getattr(self, name), minimum))


def inner(x: np.ndarray, y: np.ndarray) -> Any:
    """⟨x, y⟩ for a built-in update. Compiled, it takes long vectors eight coordinates at a time."""
    return sum(x[j] * y[j] for j in range(len(x)))


def scheduled_steps(schedule: Callable[[np.ndarray], Any], updates: np.ndarray) -> NDArray[np.float64]:
    """The steps of the updates with these numbers, refused unless all are positive and finite."""
    try:
        with np.errstate(all="ignore"):  # whole numbers would overflow in t**4, and refuse t**-1
            steps = np.asarray(schedule(updates.ravel().astype(float))).astype(
                float, casting="same_kind", copy=False
            )
            steps = steps if steps.shape == (updates.size,) else np.full(updates.size, steps)
    except Exception as error:
        raise ValueError(
            f"a step schedule must give a number for each t in an array; got {error!r}"
        ) from error
    if steps.size and not 0 < steps.min() <= steps.max() < np.inf:
        bad = np.argmin(np.isfinite(steps) & (steps > 0))
        raise ValueError(
            f"a step schedule must be positive and finite; got {steps[bad]} at t = {updates.flat[bad]:.0f}"
        )
    return np.require(steps.reshape(updates.shape), requirements=["C", "W"])


class Pattern(NamedTuple):
    """A round that discards `gap` samples, and takes as many steps as there are in the `kept` that follow."""

    gap: int
    kept: int
    reading: Literal["forwards", "backwards", "with replacement"] = "forwards"

    def orders(self, rng: np.random.Generator, rounds: int) -> NDArray[np.int64]:
        """The order of each of `rounds` rounds, a row each; a single row if they are all alike."""
        if self.reading == "with replacement":
            return self.gap + rng.integers(self.kept, size=(rounds, self.kept))
        order = self.gap + np.arange(self.kept)
        return (order[::-1] if self.reading == "backwards" else order)[None]


@dataclass(frozen=True)
class Patterned(Algorithm):
    """An algorithm whose round is a `Pattern`, which says what a round does without spelling it out."""

    @property
    @abstractmethod
    def pattern(self) -> Pattern: ...

    @property
    def round_length(self) -> int:
        return self.pattern.gap + self.pattern.kept

    def order(self, rng: np.random.Generator) -> NDArray[np.int64]:
        return self.pattern.orders(rng, 1)[0]


@dataclass(frozen=True)
class SGD(Patterned):
    """Tail-averaged SGD, one step a sample: the paper's Algorithm 3.

    A step is ``w <- w + step * x * (y - <x, w>)``. The estimate is the mean of w_{T/2+1}, ..., w_T, where
    w_1 is the start; sample T goes unused.

    Parameters
    ----------
    step : float or callable
        The step size, or a schedule as in `Algorithm`. A step below 2/‖x‖² for every sample x is stable.

    Examples
    --------
    >>> from beyond_iid.markov import SGD
    >>> SGD(step=0.1).window(10)
    range(5, 10)
    """

    label = "SGD"
    averages_last_iterate = False

    @property
    def pattern(self) -> Pattern:
        return Pattern(gap=0, kept=1)


@dataclass(frozen=True)
class DataDrop(Patterned):
    """SGD on samples K, 2K, ...: the paper's Algorithm 1.

    With N = T/K, the estimate is the mean of w_{N/2+2}, ..., w_{N+1}.

    Parameters
    ----------
    step : float or callable
        The step size, or a schedule as in `Algorithm`.
    spacing : int
        K, the distance between the samples that are used.

    Examples
    --------
    >>> from beyond_iid.markov import DataDrop
    >>> DataDrop(step=0.1, spacing=20).rounds(samples=1010)
    50
    """

    spacing: int

    label = "Data drop"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_count("spacing")

    @property
    def pattern(self) -> Pattern:
        return Pattern(gap=self.spacing - 1, kept=1)


@dataclass(frozen=True)
class Parallel(Patterned):
    """K copies of SGD that take the samples in turn: the paper's Algorithm 2.

    Copy i reads samples i, K + i, 2K + i, ..., and the iterate is the mean of the copies. With N = T/K,
    the estimate is the mean of w_{N/2+1}, ..., w_N.

    Parameters
    ----------
    step : float or callable
        The step size, or a schedule as in `Algorithm`.
    instances : int
        K, the number of copies.

    Examples
    --------
    >>> from beyond_iid.markov import Parallel
    >>> Parallel(step=0.1, instances=8).round_length
    8
    """

    instances: int

    label = "Parallel SGD"
    averages_last_iterate = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_count("instances")

    @property
    def pattern(self) -> Pattern:
        return Pattern(gap=0, kept=self.instances)

    @property
    def copies(self) -> int:
        return self.instances


@dataclass(frozen=True)
class Buffered(Patterned):
    """A round that discards `gap` samples, stores the next `buffer`, and takes `buffer` steps on them."""

    buffer: int
    gap: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_count("buffer")
        self._require_count("gap", minimum=0)


@dataclass(frozen=True)
class Replay(Buffered):
    """SGD with experience replay: the paper's Algorithm 4, as its section E.1 describes it.

    A round fills a buffer and takes as many steps on uniform draws from it, with replacement. The estimate
    is the mean of the iterates that end the later rounds.

    Parameters
    ----------
    step : float or callable
        The step size, or a schedule as in `Algorithm`.
    buffer : int
        The samples that a round stores, and the steps that it takes.
    gap : int
        The samples that are discarded before each buffer.

    Examples
    --------
    >>> from beyond_iid.markov import Replay
    >>> Replay(step=0.2, buffer=100, gap=25).window(8)
    range(5, 9)
    """

    label = "Replay"

    @property
    def pattern(self) -> Pattern:
        return Pattern(self.gap, self.buffer, "with replacement")


@dataclass(frozen=True)
class ReverseReplay(Buffered):
    """The rounds of `Replay`, with one pass through each buffer from its newest sample to its oldest.

    A baseline after Jain, Kowshik, Nagaraj and Netrapalli (2021, arXiv:2103.05896).

    Parameters
    ----------
    step : float or callable
        The step size, or a schedule as in `Algorithm`.
    buffer : int
        The samples that a round stores.
    gap : int
        The samples that are discarded before each buffer.

    Examples
    --------
    >>> import numpy as np
    >>> from beyond_iid.markov import ReverseReplay
    >>> ReverseReplay(step=0.2, buffer=3, gap=1).order(np.random.default_rng(0))
    array([3, 2, 1])
    """

    label = "Reverse replay"

    @property
    def pattern(self) -> Pattern:
        return Pattern(self.gap, self.buffer, "backwards")


@dataclass(frozen=True)
class MiniBatch(Patterned):
    """One step a round, on the mean gradient of consecutive samples.

    Parameters
    ----------
    step : float or callable
        The step size, or a schedule as in `Algorithm`.
    batch : int
        The samples in a round.

    Examples
    --------
    >>> from beyond_iid.markov import MiniBatch
    >>> MiniBatch(step=1.0, batch=32).rounds(samples=100)
    3
    """

    batch: int

    label = "Mini-batch"
    batched = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_count("batch")

    @property
    def pattern(self) -> Pattern:
        return Pattern(gap=0, kept=self.batch)
