"""SGD with a replicate in each vector lane: the parts that the tuned kernels of both kinds of problem share.

Kernels iterate on the error e = w - w*. With `target` = y - <x, w*>, a step is
``e <- e - step * x * (<x, e> - target)``.
"""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from beyond_iid.markov.engine.batches import Floats
from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.engine.plan import RunPlan
from beyond_iid.native.generators import next_word, uniform
from beyond_iid.native.jit import inline, kernel
from beyond_iid.native.vectors import Vectors, lanes, native_lanes, zero

BLOCK = 256  # vectors of noise made at a time, few enough to stay in the first-level cache
TINY = 1e-270  # adding it and taking it away again rounds a subnormal number to zero
_NEGLIGIBLE = 1e-290


class Purpose(IntEnum):
    """Each use of randomness has its own generator, so none shifts when another draws more or less."""

    NORMAL = 0
    SPARE = 1
    PATH = 2
    REPLAY = 3
    NOISE = 4
    NOISE_SPARE = 5


class Round(NamedTuple):
    """An algorithm's round as plain numbers. `stride` and `gap` count samples that are jumped over."""

    step: float
    steps: int
    instances: int
    stride: int
    gap: int
    at_random: bool
    backwards: bool

    @property
    def in_time_order(self) -> bool:
        """Whether each sample is used as it arrives, with no gap between rounds."""
        return not (self.gap or self.at_random or self.backwards)


def round_of(definition: Definition) -> Round | None:
    """How the tuned kernels see an algorithm, or None if none of them can take it.

    They take constant steps of plain SGD in a round with a `Pattern`, on one iterate or on one for each
    sample in time order.
    """
    if definition.pattern is None or not definition.is_constant_sgd or definition.batched:
        return None
    gap, steps, reading = definition.pattern
    if definition.copies > 1 and (definition.copies != steps or reading != "forwards"):
        return None
    strides = steps == 1 and reading == "forwards"
    return Round(
        step=definition.step,
        steps=steps,
        instances=definition.copies,
        stride=gap + 1 if strides else 1,
        gap=0 if strides else gap,
        at_random=reading == "with replacement",
        backwards=reading == "backwards",
    )


def lanes_for(plan: RunPlan) -> int:
    """How many replicates run side by side. Three are quicker alone if steps are cheap. No result changes."""
    most_alone = 3 if plan.definition.is_constant_sgd or plan.definition.is_random else 2
    return native_lanes() if len(plan.replicates) > most_alone else 1


class LaneIterates:
    """`errors[group][instance][j]` for a batch of replicates, and their running sum `totals[group][j]`."""

    def __init__(self, start: Floats, instances: int, groups: int, width: int) -> None:
        self.errors = Vectors(groups, instances, len(start), lanes=width)
        self.totals = Vectors(groups, len(start), lanes=width)
        self.errors.array[:] = start[:, None]

    def collect(self) -> tuple[Floats, Floats]:
        """The running sum, which restarts, and the iterate, as means over the instances."""
        flush_to_zero(self.errors.array)
        errors, instances = self.errors.array, self.errors.array.shape[1]
        # NumPy adds in turn, but in pairs along a last axis, as this one is with one feature in one lane.
        in_turn = errors.sum(axis=1) if errors[0, 0].size > 1 else errors.cumsum(axis=1)[:, -1]
        total, iterate = (summed / instances for summed in (self.totals.array, in_turn))
        self.totals.array[:] = 0
        return total, iterate


def flush_to_zero(errors: Floats) -> None:
    """Without noise an error shrinks until it is subnormal, and some processors then run 100 times slower."""
    errors[np.abs(errors) < _NEGLIGIBLE] = 0


def squared_lengths(root: Floats, vectors: Floats) -> Floats:
    """‖root @ v‖² for an upper triangle and each v of a stack. BLAS would round by the stack's shape."""
    rows, lengths = vectors.reshape(-1, vectors.shape[-1]), np.empty(vectors.shape[:-1])
    paired = np.zeros((len(root) + len(root) % 2, rows.shape[1]))
    paired[: len(root)] = root
    _squared_lengths(paired, rows, Vectors(rows.shape[1], lanes=8), lengths.ravel())
    return lengths


@kernel
def _squared_lengths(root: Floats, rows: Floats, v: Any, lengths: Floats) -> None:
    for first in range(0, len(rows), lanes(v)):
        count, total = min(lanes(v), len(rows) - first), zero(v)
        for lane in range(count):
            for j in range(len(v)):
                v[j, lane] = rows[first + lane, j]
        for i in range(0, len(root), 2):
            entry = below = zero(v)
            for j in range(np.uint64(i), np.uint64(len(v))):
                entry, below = entry + root[i, j] * v[j], below + root[i + 1, j] * v[j]
            total += entry * entry + below * below
        for lane in range(count):
            lengths[first + lane] = total[lane]


@inline
def slot_of_step(round_: Round, i: int, generator: Any, lane: int) -> int:
    """Which of a round's stored samples its i-th step reads."""
    if round_.at_random:
        return int(uniform(next_word(generator, lane)) * round_.steps)
    return round_.steps - 1 - i if round_.backwards else i
