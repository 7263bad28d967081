"""Simulating a finite chain, a replicate in each lane: a block of states, a block of noise, then the steps.

Data drop walks the chain P^K and a gap is one draw from P^gap, so skipped samples are never made.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from beyond_iid.markov.batches import Advance, Floats, Simulator
from beyond_iid.markov.finite import FiniteProblem
from beyond_iid.markov.lane_steps import (
    BLOCK,
    LaneIterates,
    Purpose,
    Schedule,
    descend,
    schedule_of,
    slot_of_step,
)
from beyond_iid.markov.paths import Walk, fill_path, not_begun, state_type, walk_of
from beyond_iid.markov.plan import Plan
from beyond_iid.markov.transitions import transition_power
from beyond_iid.native.jit import inline, kernel
from beyond_iid.native.normal import fill_normal
from beyond_iid.native.streams import new_streams
from beyond_iid.native.vectors import Vectors, gather, lanes


def finite_simulator(problem: FiniteProblem, plan: Plan, lanes: int) -> Simulator:
    """The O(1) kernel where every state's features lie on an axis and it applies; else the general one."""
    schedule = schedule_of(plan.algorithm)
    on_axes = (np.count_nonzero(problem.features, axis=1) <= 1).all() and schedule.steps == schedule.instances
    build = _axis_simulator if on_axes and not schedule.gap else _general_simulator
    transition = transition_power(problem.transition, schedule.stride)
    return build(
        problem, plan, schedule, walk_of(transition, problem.stationary, stays=not schedule.gap), lanes
    )


def _targets(problem: FiniteProblem) -> Floats:
    """The mean and the standard deviation of y - <x, w*> in each state."""
    residual = problem.response - problem.features @ problem.optimum
    return np.column_stack([residual, np.sqrt(problem.noise_variance)])


def _source(plan: Plan, walk: Walk, numbers: NDArray[np.uint64], size: int) -> tuple[Any, ...]:
    """What `_draw_block` needs: room for `size` samples, and the chains' positions and streams."""
    groups, lanes = numbers.shape
    streams = (new_streams(plan.seed, use, numbers) for use in (Purpose.PATH, Purpose.NORMAL, Purpose.SPARE))
    path, noise = np.zeros((lanes, size), state_type(walk)), Vectors(size, lanes=lanes)
    return path, noise, not_begun(walk, groups, lanes), *streams


@inline
def _draw_block(source: Any, walk: Walk, noisy: bool, group: int, count: int) -> None:
    path, noise, positions, moves, normal, spare = source
    fill_path(path, count, walk, positions[group], moves[group])
    if noisy:
        fill_normal(noise[:count], normal[group], spare[group])


def _axis_simulator(
    problem: FiniteProblem, plan: Plan, schedule: Schedule, walk: Walk, lanes: int
) -> Simulator:
    axes = np.abs(problem.features).argmax(axis=1).astype(np.uint32)
    x = problem.features.sum(axis=1, keepdims=True)
    with np.errstate(over="ignore", invalid="ignore"):
        changes = schedule.step * x * np.hstack([_targets(problem), x])
    noisy = bool(problem.noise_variance.any())

    def begin(numbers: NDArray[np.uint64]) -> Advance:
        iterates = LaneIterates(plan.start - problem.optimum, schedule.instances, *numbers.shape)
        source = _source(plan, walk, numbers, BLOCK)

        def advance(rounds: int) -> tuple[Floats, Floats]:
            _axis_rounds(rounds, iterates.errors, iterates.totals, source, walk, noisy, axes, changes)
            moments, iterate = iterates.collect()
            return rounds * iterate - moments, iterate

        return advance

    state = 2 * (schedule.instances + 2) * problem.dimension
    return Simulator(begin, lanes, work=4 * schedule.steps, state=state, scratch=2 * lanes * BLOCK)


@kernel
def _axis_rounds(
    rounds: int, errors: Any, moments: Any, source: Any, walk: Walk, noisy: bool, axes: Any, changes: Any
) -> None:
    """A step changes one coordinate, by Δ. Summed by parts, e_0 + ... + e_{n-1} = n e_n - Σ (t + 1) Δ_t."""
    path, noise = source[0], source[1]
    for group in range(len(errors)):
        instances, moment = errors[group], moments[group]
        instance, weight, steps = 0, 1.0, rounds * len(instances)
        for first in range(0, steps, len(noise)):
            count = min(len(noise), steps - first)
            _draw_block(source, walk, noisy, group, count)
            for t in range(count):
                error = instances[instance]
                for lane in range(lanes(noise)):
                    state = path[lane, t]
                    j, drift, spread, rate = (
                        axes[state],
                        changes[state, 0],
                        changes[state, 1],
                        changes[state, 2],
                    )
                    change = drift + spread * noise[t, lane] - rate * error[j, lane]
                    error[j, lane] += change
                    moment[j, lane] += weight * change
                instance += 1
                if instance == len(instances):
                    instance, weight = 0, weight + 1


def _general_simulator(
    problem: FiniteProblem, plan: Plan, schedule: Schedule, walk: Walk, lanes: int
) -> Simulator:
    dimension = problem.dimension
    gap = (
        walk_of(transition_power(problem.transition, schedule.gap), problem.stationary, False)
        if schedule.gap
        else walk
    )
    size = schedule.steps * (1 if schedule.gap else max(1, BLOCK // schedule.steps))
    model = np.ascontiguousarray(problem.features), _targets(problem), bool(problem.noise_variance.any())

    def begin(numbers: NDArray[np.uint64]) -> Advance:
        iterates = LaneIterates(plan.start - problem.optimum, schedule.instances, *numbers.shape)
        source, order = _source(plan, walk, numbers, size), new_streams(plan.seed, Purpose.REPLAY, numbers)
        offsets, targets = Vectors(size, lanes=lanes, dtype=np.uint64), Vectors(size, lanes=lanes)
        scratch = offsets, targets, Vectors(dimension, lanes=lanes), Vectors(dimension, lanes=lanes)

        def advance(rounds: int) -> tuple[Floats, Floats]:
            _general_rounds(
                schedule, rounds, iterates.errors, iterates.totals, source, (walk, gap), order, model, scratch
            )
            return iterates.collect()

        return advance

    work, state = schedule.steps * (dimension + 8), 2 * (schedule.instances + 2) * dimension
    return Simulator(begin, lanes, work, state, scratch=lanes * (4 * size + 2 * dimension))


@kernel
def _general_rounds(
    schedule: Schedule,
    rounds: int,
    errors: Any,
    totals: Any,
    source: Any,
    walks: Any,
    order: Any,
    model: Any,
    scratch: Any,
) -> None:
    """Any algorithm on any features. A block holds whole rounds."""
    (walk, gap), (features, laws, noisy), (offsets, targets, x, anchor) = walks, model, scratch
    path, noise, steps = source[0], source[1], schedule.steps
    for group in range(len(errors)):
        for done in range(0, rounds * steps, len(noise)):
            count = min(len(noise), rounds * steps - done)
            if schedule.gap:
                _draw_block(source, gap, False, group, 1)
            _draw_block(source, walk, noisy, group, count)
            for first in range(0, count, steps):
                for i in range(steps):
                    for lane in range(lanes(x)):
                        t = first + slot_of_step(schedule, i, order[group], lane)
                        state = path[lane, t]
                        offsets[first + i, lane] = np.int64(state) * len(x)
                        targets[first + i, lane] = laws[state, 0] + laws[state, 1] * noise[t, lane]
            for first in range(0, count, steps):
                for i in range(steps):
                    for j in range(len(x)):
                        x[j] = gather(features, j, offsets[first + i])
                    descend(schedule, i, errors[group], totals[group], anchor, x, targets[first + i])
