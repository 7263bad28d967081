"""The states that the tuned kernels visit, for studies that look at the chain itself."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from beyond_iid._support.arguments import require_memory, whole_number
from beyond_iid.markov.engine.lanes import Purpose
from beyond_iid.markov.engine.plan import Seed, in_lanes, replicate_numbers, seed_sequence
from beyond_iid.markov.finite.problem import FiniteProblem
from beyond_iid.markov.finite.walks import fill_paths, not_begun, state_type, walk_of
from beyond_iid.native.generators import new_generators
from beyond_iid.native.vectors import native_lanes


def sample_paths(
    problem: FiniteProblem, samples: int, replicates: int | range, seed: Seed
) -> NDArray[np.unsignedinteger[Any]]:
    """Paths, a row a replicate: the states that SGD reads in `simulate_risk` with this seed.

    >>> from beyond_iid.markov import FiniteProblem
    >>> from beyond_iid.markov.finite.paths import sample_paths
    >>> sample_paths(FiniteProblem([[0.9, 0.1], [0.1, 0.9]], [1, 2], [0, 0]), 1000, 3, seed=0).shape
    (3, 1000)
    """
    samples, replicates = whole_number("samples", samples), replicate_numbers(replicates)
    walk = walk_of(problem.behaviour, problem.stationary, first=problem.initial)
    width = 1 if len(walk.stay_scale) or len(replicates) == 1 else native_lanes()
    size = (len(replicates) + width) * (samples * state_type(walk)().itemsize + 200.0)
    require_memory(f"{len(replicates)} paths of {samples} samples", size)
    numbers = in_lanes(replicates, width)
    paths = np.empty((*numbers.shape, samples), state_type(walk))
    generators = new_generators(seed_sequence(seed), Purpose.PATH, numbers)
    fill_paths(paths, walk, not_begun(len(problem.features), *numbers.shape), generators)
    return paths.reshape(-1, samples)[: len(replicates)]
