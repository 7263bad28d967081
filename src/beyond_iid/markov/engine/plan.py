"""What a simulation is asked for, checked once: run lengths, replicates, seed and start."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beyond_iid._support.arguments import weight_vector, whole_number
from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.extensions import Method

SampleCounts = int | float | Sequence[int] | Sequence[float] | NDArray[Any]
Seed = int | np.random.SeedSequence

_REPLICATE_LIMIT = 2**60  # leaves room to number several generators for each replicate


@dataclass(frozen=True)
class RunPlan:
    """Estimate k of a replicate is the mean of its iterates after n rounds, for n in `windows[k]`."""

    definition: Definition
    windows: tuple[range, ...]
    is_curve: bool
    replicates: range
    seed: np.random.SeedSequence
    start: NDArray[np.float64]
    threads: int
    wants_weights: bool  # the estimates themselves, and not their risks

    @property
    def algorithm(self) -> Method:
        return self.definition.algorithm

    @property
    def first_summed(self) -> float:
        """The round from which sums of the iterates are wanted."""
        return min((window[0] for window in self.windows if len(window) > 1), default=np.inf)


def make_plan(
    dimension: int,
    algorithm: Method,
    samples: SampleCounts,
    replicates: int | range,
    seed: Seed,
    start: ArrayLike,
    average: bool,
    threads: int = 1,
    wants_weights: bool = False,
) -> RunPlan:
    """The arguments of `simulate_risk` as a `RunPlan`; a `ValueError` names any that is wrong."""
    definition = Definition(algorithm)
    return RunPlan(
        definition,
        windows=windows_of(definition, samples, average),
        is_curve=is_curve(samples),
        replicates=replicate_numbers(replicates),
        seed=seed_sequence(seed),
        start=weight_vector("start", start, dimension),
        threads=whole_number("threads", threads),
        wants_weights=wants_weights,
    )


def windows_of(definition: Definition, samples: SampleCounts, average: bool) -> tuple[range, ...]:
    """The window of each length of the stream."""
    counts = _sample_counts(samples.tolist() if isinstance(samples, np.ndarray) else samples)
    return tuple(definition.window(definition.algorithm.rounds(count), average) for count in counts)


def replicate_numbers(replicates: int | range) -> range:
    """A count of replicates, or a range of their numbers, as a range."""
    numbers = replicates if isinstance(replicates, range) else range(whole_number("replicates", replicates))
    if not numbers or not all(0 <= end < _REPLICATE_LIMIT for end in (numbers[0], numbers[-1])):
        raise ValueError(f"replicates must hold at least one number, all in [0, 2**60); got {replicates!r}")
    return numbers


def seed_sequence(seed: Seed) -> np.random.SeedSequence:
    """An integer seed, of any size, or a `SeedSequence`, as a `SeedSequence`."""
    if isinstance(seed, np.random.SeedSequence):
        return seed
    if isinstance(seed, bool) or not isinstance(seed, int | np.integer) or seed < 0:
        raise ValueError(f"seed must be an integer, not negative, or a SeedSequence; got {seed!r}")
    return np.random.SeedSequence(int(seed))


def in_lanes(replicates: range, lanes: int) -> NDArray[np.uint64]:
    """The replicates' numbers, with shape (groups, lanes). Spare lanes repeat the first ones."""
    places = np.arange(-(-len(replicates) // lanes) * lanes).reshape(-1, lanes) % len(replicates)
    return (replicates.start + replicates.step * places).astype(np.uint64)


def distinct(numbers: NDArray[np.uint64]) -> int:
    """How many replicates `in_lanes` has laid out."""
    firsts = np.flatnonzero(numbers == numbers[0, 0])
    return int(firsts[1]) if len(firsts) > 1 else numbers.size


def is_curve(samples: Any) -> bool:
    """Whether `samples` is several lengths, and not one."""
    return (
        hasattr(samples, "__len__")
        and not isinstance(samples, str | bytes)
        and getattr(samples, "ndim", 1) > 0
    )


def _sample_counts(samples: Any) -> list[int]:
    counts = [whole_number("samples", count) for count in (samples if is_curve(samples) else [samples])]
    if not counts:
        raise ValueError("samples must not be empty")
    for earlier, later in pairwise(counts):
        if later < earlier:
            raise ValueError(f"samples must be in increasing order; got {later} after {earlier}")
    return counts
