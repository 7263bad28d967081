"""SGD and data drop on the Gaussian AR chain in O(1) a step, whatever the dimension.

The chain's law does not change under rotation, so only the shape of three vectors matters: the sample x,
the error e = w − w* and the sum s of the errors in the averaging window. In a frame that turns with them,

    x = (n, 0, 0),    e = (a, b, 0),    s = (p, q, r),    with ‖s‖² stored in place of r.

The next innovation has three normal coordinates in that frame, and a χ² length with d − 3 degrees of
freedom outside it. Data drop is SGD on the chain watched once in K samples, which has a larger ε.

Every estimate has exactly the law that the full simulation gives it. Sums over overlapping windows are
carried side by side, each in its own frame, so only the correlation between those estimates is not exact.
"""

import math
import threading
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beyond_iid.markov.autoregressive.kernels import ARChain
from beyond_iid.markov.engine.batches import Floats, SettlingPlan, in_batches
from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.engine.lanes import lanes_for, round_of
from beyond_iid.markov.engine.plan import RunPlan
from beyond_iid.native.chi_square import CHI_SQUARE_GENERATORS, fill_chi_square
from beyond_iid.native.generators import new_generators
from beyond_iid.native.jit import inline, kernel
from beyond_iid.native.normal import fill_normal
from beyond_iid.native.vectors import Vectors, absolute, sqrt

SMALLEST_DIMENSION = 10  # below it, a step of the full simulation costs no more
_GENERATORS = 4 + CHI_SQUARE_GENERATORS  # then two for the innovations and two for the noise
_STEP_WORK = 10  # a step takes as long as this many multiplications of the other kernels
_BLOCK = 128  # steps whose variates are drawn together, and stay in the first-level cache
_GROUPS = 64  # of lanes, in one batch
_CALL_STEPS = 2**16  # between returns to Python, which bounds the wait after Ctrl-C
# Added to b at each step, so that nothing divides by zero or slows down on subnormal numbers.
_FLOOR = 1e-140
_NEGLIGIBLE = 1e-250  # a squared error that the floor alone could explain


class _Law(NamedTuple):
    correlation: float  # ρ between the samples that are used
    spread: float  # of one coordinate of εG
    freedom: float  # d − 3
    step: float
    noise: float  # σ


def reduced_simulation(problem: ARChain, plan: RunPlan) -> Floats | None:
    """The plan's risks, for one step a round in time order, and windows that only move forwards."""
    round_ = round_of(plan.definition)
    single_steps = round_ is not None and round_.steps == 1 and round_.in_time_order
    in_order = all(a.start <= b.start and a.stop <= b.stop for a, b in pairwise(plan.windows))
    if plan.wants_weights or problem.dimension < SMALLEST_DIMENSION or not (single_steps and in_order):
        return None
    return reduced_risks(problem, plan)


def reduced_risks(problem: ARChain, plan: RunPlan) -> Floats:
    """What the full simulation gives for this plan, in law. The dimension must be at least 5."""
    width = lanes_for(plan)
    size = width * min(_GROUPS, -(-len(plan.replicates) // (width * plan.threads)))

    floats = 6.0 * size * len(plan.windows)
    return in_batches(plan, partial(_risks, problem, plan), width, size, floats, _STEP_WORK)


def _risks(problem: ARChain, plan: RunPlan, numbers: NDArray[np.uint64], stopped: threading.Event) -> Floats:
    """The risks of the replicates with these numbers, a column a window."""
    groups, width = numbers.shape
    chains, sums = Vectors(groups, 3, lanes=width), Vectors(groups, len(plan.windows), 3, lanes=width)
    generators = Vectors(groups, _GENERATORS, 4, lanes=width, dtype=np.uint64)
    for purpose in range(_GENERATORS):
        generators.array[:, purpose] = new_generators(plan.seed, purpose, numbers).array
    scratch = Vectors(3, 3 * _BLOCK, lanes=width)
    law = _law(problem, plan.definition)
    chains.array[:, 1] = _distance(plan.start, problem.optimum)
    stationary = law._replace(correlation=0.0, spread=problem.dimension**-0.5, step=0.0, noise=0.0)
    _advance(chains, sums, 0, 0, 1, stationary, generators, scratch)  # draws the first sample
    lengths = np.array([len(window) for window in plan.windows], dtype=float)

    def risks(closed: int) -> Floats:
        errors = sums.array[:, :closed, 2].swapaxes(1, 2).reshape(groups * width, -1) / lengths[:closed] ** 2
        errors = np.where(np.isfinite(errors), np.where(errors < _NEGLIGIBLE, 0.0, errors), np.inf)
        return errors / problem.dimension

    for first, stop, steps in _stretches(plan.windows):
        if stopped.is_set():
            raise InterruptedError
        _advance(chains, sums, first, stop, steps, law, generators, scratch)
        if isinstance(plan, SettlingPlan) and first < stop and plan.settled(risks(stop)).any(axis=1).all():
            break
    return risks(len(lengths))


def _law(problem: ARChain, definition: Definition) -> _Law:
    epsilon = problem.epsilon_after(definition.round_length)
    return _Law(
        correlation=math.sqrt((1 - epsilon) * (1 + epsilon)),
        spread=epsilon / math.sqrt(problem.dimension),
        freedom=problem.dimension - 3.0,
        step=definition.step,
        noise=math.sqrt(problem.noise_variance),
    )


def _distance(start: Floats, optimum: Floats) -> float:
    """‖start − optimum‖. Vectors given as one number each are not expanded, as they may not fit in memory."""
    with np.errstate(over="ignore"):
        if start.strides == optimum.strides == (0,):
            return float(abs(start[0] - optimum[0]) * math.sqrt(len(start)))
        return float(np.sqrt(np.sum((start - optimum) ** 2)))


def _stretches(windows: tuple[range, ...]) -> Iterator[tuple[int, int, int]]:
    """The run in pieces (first, stop, steps), during each of which `windows[first:stop]` are open."""
    starts, stops = [window.start for window in windows], [window.stop for window in windows]
    for begin, end in pairwise(sorted({0, *starts, *stops})):
        for done in range(begin, end, _CALL_STEPS):
            yield bisect_right(stops, begin), bisect_right(starts, begin), min(_CALL_STEPS, end - done)


@kernel
def _advance(
    chains: Any, sums: Any, first: int, stop: int, steps: int, law: _Law, generators: Any, scratch: Any
) -> None:
    moves, lengths, noise = scratch[0], scratch[1], scratch[2]
    for group in range(len(chains)):
        own = generators[group]
        for done in range(0, steps, _BLOCK):
            count = min(_BLOCK, steps - done)
            fill_chi_square(lengths[:count], law.freedom, own)
            fill_normal(moves[: 3 * count], own[CHI_SQUARE_GENERATORS], own[CHI_SQUARE_GENERATORS + 1])
            if law.noise:
                fill_normal(noise[:count], own[CHI_SQUARE_GENERATORS + 2], own[CHI_SQUARE_GENERATORS + 3])
            _take_steps(chains[group], sums[group], first, stop, law, moves, lengths[:count], noise)


@inline
def _take_steps(
    chain: Any, sums: Any, first: int, stop: int, law: _Law, moves: Any, lengths: Any, noise: Any
) -> None:
    """Add e to the open sums, step on x, draw the next x = (y, u, v, …), and turn the frame towards it."""
    n, a, b = chain[0], chain[1], chain[2]
    for t in range(len(lengths)):
        stepped = a - law.step * n * (n * a - law.noise * noise[t])
        y = law.correlation * n + law.spread * moves[3 * t]
        u, v = law.spread * moves[3 * t + 1], law.spread * moves[3 * t + 2]
        outside = v * v + (law.spread * law.spread) * lengths[t]  # the plane of x and e, squared
        n = sqrt(y * y + (u * u + outside))
        inverse, across = 1.0 / n, b * y - stepped * u
        next_a = (stepped * y + b * u) * inverse
        next_b = sqrt(across * across + (stepped * stepped + b * b) * outside) * inverse + _FLOOR
        over_b = 1.0 / next_b
        for window in range(first, stop):
            total = sums[window]  # p, q and ‖s‖²
            r = sqrt(absolute(total[2] - total[0] * total[0] - total[1] * total[1]))  # adding e leaves it
            p, q = total[0] + a, total[1] + b
            total[2] += a * (total[0] + p) + b * (total[1] + q)
            total[0] = next_p = (p * y + q * u) * inverse + r * (v * inverse)
            total[1] = (p * stepped + q * b - next_p * next_a) * over_b
        a, b = next_a, next_b
    chain[0], chain[1], chain[2] = n, a, b
