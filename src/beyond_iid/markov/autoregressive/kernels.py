"""Sampling the autoregressive chain in full.

A step draws a row of normal variates for the innovation, and one for the response's noise. Data drop watches
a chain of the same kind with a larger ε, so the samples it drops are never made.
"""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from beyond_iid.markov.engine.batches import Floats
from beyond_iid.markov.engine.lanes import Purpose
from beyond_iid.markov.engine.layout import WIDE, Layout, Samples, copied, new_samples
from beyond_iid.markov.engine.sources import SampleSource, Span
from beyond_iid.native.generators import new_generators
from beyond_iid.native.jit import kernel
from beyond_iid.native.normal import fill_normal
from beyond_iid.native.vectors import Vectors, flat, room_for


class ARChain(Protocol):
    """What the kernels need of a `GaussianAR`."""

    dimension: int
    noise_variance: float
    optimum: Floats
    makes_only_drawn_samples: bool

    def epsilon_after(self, steps: int) -> float: ...

    def risk_of_errors(self, errors: Floats) -> Floats: ...


class ARMove(NamedTuple):
    """One move of the chain: x <- keep * x + spread * (standard normal)."""

    keep: float
    spread: float


def move_of(problem: ARChain, steps: int) -> ARMove:
    """The one move that has the law of `steps` moves."""
    epsilon = problem.epsilon_after(steps)
    return ARMove(math.sqrt((1 - epsilon) * (1 + epsilon)), epsilon / math.sqrt(problem.dimension))


def standard_rows(
    seed: np.random.SeedSequence, numbers: NDArray[np.uint64], layout: Layout
) -> tuple[Vectors, Vectors, Vectors]:
    """A row of standard normal variates for each unit, and the two generators that go on to make more.

    A wide row has a generator for each lane.
    """
    if layout.is_wide:
        numbers = np.uint64(WIDE) * numbers + np.arange(WIDE, dtype=np.uint64)
    normal, spare = (new_generators(seed, use, numbers) for use in (Purpose.NORMAL, Purpose.SPARE))
    rows = layout.rows(len(numbers))
    draw_standard(Vectors.over(rows.array), normal, spare)  # of any length, so that it is compiled once
    return rows, normal, spare


@kernel
def draw_standard(rows: Any, normal: Any, spare: Any) -> None:
    """Fill each row from its own generators."""
    for group in range(len(rows)):
        fill_normal(rows[group], normal[group], spare[group])


def ar_source(problem: ARChain, stride: int = 1) -> SampleSource:
    """The chain, watched once in `stride` samples."""
    move, sigma = move_of(problem, stride), math.sqrt(problem.noise_variance)

    def begin(seed: np.random.SeedSequence, numbers: NDArray[np.uint64], layout: Layout, size: int) -> Any:
        (states, *generators), spreads = standard_rows(seed, numbers, layout), layout.rows()
        layout.coordinates(spreads)[:] = 1
        states.array *= spreads.array / math.sqrt(problem.dimension)
        spreads.array *= move.spread
        generators += (new_generators(seed, use, numbers) for use in (Purpose.NOISE, Purpose.NOISE_SPARE))
        return (move.keep, spreads, sigma, states, *generators), new_samples(layout, size)

    return SampleSource(begin, _make, problem.dimension, skipped=stride - 1, draws_wide_alone=True)


@kernel
def _make(chains: Any, samples: Samples, group: int, _: int, span: Span) -> None:
    """Each row is drawn as normal variates, and becomes a sample in place."""
    (keep, spreads, sigma, states, normal, spare, noise, noise_spare), (rows, _at, targets) = chains, samples
    count = span[1]
    fill_normal(flat(rows[:count]), normal[group], spare[group])
    if sigma:
        fill_normal(targets[:count], noise[group], noise_spare[group])
    x = copied(room_for(states[group]), states[group])
    for t in range(count):
        for j in range(len(x)):
            x[j] = rows[t][j] = keep * x[j] + spreads[j] * rows[t][j]
        targets[t] *= sigma
    copied(states[group], x)
