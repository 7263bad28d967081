"""Drawing a finite problem's samples for kernels: a block of states and a block of noise at a time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beyond_iid.markov.batches import Floats
from beyond_iid.markov.finite import FiniteProblem
from beyond_iid.markov.lane_steps import Purpose
from beyond_iid.markov.paths import Walk, not_begun, state_type
from beyond_iid.native.streams import new_streams
from beyond_iid.native.vectors import Vectors


class Source(NamedTuple):
    """Room for one block of one group of lanes, then every group's positions and streams."""

    path: NDArray[np.unsignedinteger[Any]]
    noise: Any
    positions: Any
    moves: Any
    normal: Any
    spare: Any


def new_source(seed: np.random.SeedSequence, walk: Walk, numbers: NDArray[np.uint64], size: int) -> Source:
    """The source of the replicates with these numbers, in blocks of `size` samples."""
    groups, lanes = numbers.shape
    streams = (new_streams(seed, use, numbers) for use in (Purpose.PATH, Purpose.NORMAL, Purpose.SPARE))
    path, noise = np.zeros((lanes, size), state_type(walk)), Vectors(size, lanes=lanes)
    return Source(path, noise, not_begun(walk, groups, lanes), *streams)


def target_laws(problem: FiniteProblem) -> Floats:
    """The mean and the standard deviation of y - <x, w*>, a row a state."""
    residual = problem.response - problem.features @ problem.optimum
    return np.column_stack([residual, np.sqrt(problem.noise_variance)])
