"""The states that the tuned kernels visit, for studies that look at the chain itself."""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beyond_iid._support.arguments import require_memory, whole_number
from beyond_iid.markov.engine.plan import Seed, in_lanes, replicate_numbers, seed_sequence
from beyond_iid.markov.finite.problem import FiniteProblem
from beyond_iid.markov.finite.walks import draw_block, new_chains, walk_of
from beyond_iid.native.vectors import native_lanes

_BLOCK = 4096  # states of each path that are drawn at a time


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
    states, width = len(problem.features), native_lanes()
    kind = np.min_scalar_type(states - 1)
    require_memory(
        f"{len(replicates)} paths of {samples} samples", len(replicates) * (samples * kind.itemsize + 200.0)
    )
    paths, numbers = np.empty((len(replicates), samples), kind), in_lanes(replicates, width)
    chains = new_chains(seed_sequence(seed), numbers, _BLOCK, states, noisy=False)
    for group, first in product(range(len(numbers)), range(0, samples, _BLOCK)):
        rows, count = (block := paths[group * width : (group + 1) * width, first : first + _BLOCK]).shape
        draw_block(chains, walk, group, count)
        block[:] = chains.path[:rows, :count]
    return paths
