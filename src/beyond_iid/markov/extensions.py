"""Methods beyond the paper's: a decaying step, extrapolation, TDC, and least squares."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from beyond_iid._support.arguments import positive, whole_number
from beyond_iid.markov.algorithms import ALGORITHMS, SGD, Algorithm, Move, inner


@dataclass(frozen=True)
class DecayingStep:
    """The schedule `first`/√t. It prints as the function that it is, and unlike that one can be pickled.

    >>> from beyond_iid.markov.extensions import DecayingStep
    >>> DecayingStep.sized(0.5, size=1)
    SGD(step=lambda t: 0.5 / t**0.5)
    """

    first: float

    label: ClassVar[str] = "Decaying step"

    def __call__(self, t: np.ndarray) -> np.ndarray:
        return self.first / np.sqrt(t)

    def __repr__(self) -> str:
        return f"lambda t: {self.first} / t**0.5"

    @classmethod
    def size_name(cls) -> None:
        """In a sweep it is the schedule of SGD, which has no size."""

    @classmethod
    def sized(cls, step: float, size: int) -> SGD:
        """SGD that begins at this step."""
        return SGD(cls(step))


@dataclass(frozen=True)
class Extrapolated:
    """An algorithm's estimates at 1, 2, 4, ... times its step, extrapolated to a step of zero.

    This is Richardson's extrapolation. The bias of a constant step is a power series in the step, and each
    further run cancels one more term. Two runs give 2·(the estimate at the step) − (that at twice the step).
    The runs share one stream and every random draw.

    Parameters
    ----------
    algorithm : Algorithm
        Any algorithm. The longest of the steps must be stable too.
    order : int
        The number of runs, at most 16. The estimate's mean then misses w* by O(step**order). `TDC`'s
        `second_step` is multiplied along with a constant step, though not with a schedule.

    Examples
    --------
    >>> from beyond_iid.markov import SGD, Extrapolated, exact_risk, two_point_chain
    >>> for method in SGD(0.01), Extrapolated(SGD(0.01)):
    ...     print(f"{exact_risk(two_point_chain(leaving=0.1), method, 10**9):.1e}")
    3.1e-05
    3.3e-08
    """

    algorithm: Algorithm
    order: int = 2

    label: ClassVar[str] = "Extrapolated"

    def __post_init__(self) -> None:
        if isinstance(self.algorithm, Extrapolated):
            raise ValueError("extrapolating twice would cancel no further term of the bias; use order=3")
        if not isinstance(self.algorithm, Algorithm):
            raise ValueError(
                f"Extrapolated needs an algorithm with a step, such as SGD(0.1); got {self.algorithm!r}"
            )
        object.__setattr__(self, "order", whole_number("order", self.order))
        if self.order > 16:
            raise ValueError(f"order must be at most 16; got {self.order}")

    def __repr__(self) -> str:
        return f"Extrapolated(algorithm={self.algorithm!r}{f', order={self.order}' * (self.order != 2)})"

    @property
    def round_length(self) -> int:
        """That of its algorithm."""
        return self.algorithm.round_length

    def rounds(self, samples: int) -> int:
        """How many whole rounds fit in `samples`; a `ValueError` if none does."""
        return self.algorithm.rounds(samples)

    @classmethod
    def size_name(cls) -> None:
        """In a sweep it extrapolates SGD, which has no size."""

    @classmethod
    def sized(cls, step: float, size: int) -> Self:
        """Extrapolated SGD at this step."""
        return cls(SGD(step))


@dataclass(frozen=True)
class TDC(SGD):
    """Temporal differences with a gradient correction, which at small steps converge off-policy too.

    A second vector v, which starts at zero, regresses the residual δ on the features. Without a trace,

        w ← w + step·ρ·(δ·x − γ·⟨x, v⟩·x′),        v ← v + second_step·ρ·(δ − ⟨x, v⟩)·x.

    With a trace it is GTD(λ): z takes the place of ρx beside δ, and the correction is γ(1 − λ)·⟨z, v⟩·x′.

    Parameters
    ----------
    step : float or callable
        The step size of w, or a schedule as in `Algorithm`.
    second_step : float
        The step size of v. Given the class alone, `tune` and `stable_step` keep it equal to `step`.

    Examples
    --------
    >>> from beyond_iid.markov import SGD, TDC, RewardProcess, exact_risk
    >>> fair = [[0.5, 0.5], [0.5, 0.5]]
    >>> problem = RewardProcess([[0, 1], [0, 1]], [1, 2], reward=[0, 0], discount=0.99, behaviour=fair)
    >>> [round(exact_risk(problem, method, 10**6, start=1), 9) for method in (SGD(0.01), TDC(0.01, 0.05))]
    [inf, 0.0]
    """

    second_step: float

    memory_vectors = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "second_step", positive("second_step", self.second_step))

    @property
    def constant_step(self) -> float:
        """`step`, or 0 for a schedule. A run at a multiple of it takes that multiple of `second_step` too."""
        return 0.0 if callable(self.step) else self.step

    def update(  # type: ignore[override]  # asking for the move is optional
        self, w: np.ndarray, memory: np.ndarray, x: np.ndarray, residual: float, step: float, move: Move
    ) -> None:
        """Change `w`, and v in `memory`, in place."""
        v = memory[0]
        along, expected = inner(x, v), inner(move.features, v)
        second_step = self.second_step * (step / self.constant_step if self.constant_step else 1.0)
        correction = move.discount * (1 - move.trace) * along
        for j in range(len(w)):
            w[j] += step * (residual * x[j] - correction * move.next_features[j])
            v[j] += second_step * (residual * x[j] - move.ratio * expected * move.features[j])

    @classmethod
    def size_name(cls) -> None:
        """In a sweep it has no size."""

    @classmethod
    def sized(cls, step: float, size: int) -> Self:
        """TDC with both of its steps equal to this one."""
        return cls(step, step)


@dataclass(frozen=True)
class LeastSquares:
    """The least-squares fit to every sample so far, from a triangular factor. It has no step or start.

    It keeps d² numbers for d features. Where float64 cannot tell several fits apart it takes a short one: the
    shortest, unless the columns' scales are so unlike that reaching it would cost digits of the fit. On a
    `RewardProcess` it is LSTD(λ): it solves Σ z (r + discount·⟨x′, w⟩ − ⟨x, w⟩) = 0, for the directions z.

    Examples
    --------
    >>> from beyond_iid.markov import GaussianAR, LeastSquares, simulate_weights
    >>> simulate_weights(GaussianAR(2, 0.5, optimum=[3, -1]), LeastSquares(), 10, 1, seed=0).round(9)
    array([[ 3., -1.]])
    """

    label: ClassVar[str] = "Least squares"
    round_length: ClassVar[int] = 1

    def rounds(self, samples: int) -> int:
        """Each sample is a round."""
        return whole_number("samples", samples)


Method: TypeAlias = Algorithm | Extrapolated | LeastSquares
Kind: TypeAlias = type[Algorithm] | type[DecayingStep] | type[Extrapolated]

KINDS: tuple[Kind, ...] = (*ALGORITHMS, DecayingStep, Extrapolated)
"""Every class that has a step to tune. Each gives its `label` and `size_name`, and `sized` builds it."""


def builder(kind: Any, may_have_size: bool = True) -> tuple[Callable[[float, int], Method], bool]:
    """How to make a method of this kind from a step and a size, and whether the size matters."""
    if hasattr(kind, "sized") and not isinstance(kind, Method) and (may_have_size or not kind.size_name()):
        return kind.sized, kind.size_name() is not None
    if callable(kind) and not isinstance(kind, type):
        needs = sum(p.default is p.empty for p in inspect.signature(kind).parameters.values())
        if 0 < needs <= 1 + may_have_size:
            return lambda step, size: kind(*(step, size)[:needs]), needs == 2
    example, takes = ("DataDrop", "a step and a size") if may_have_size else ("SGD", "a step and no size")
    raise ValueError(f"kind must be a class such as {example}, or a function, with {takes}; got {kind!r}")
