"""Any definition on any built-in problem, in vector lanes."""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beyond_iid._support.arguments import require_memory
from beyond_iid.markov.engine.batches import Advance, Floats, Simulator, run
from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.engine.fits import fit_simulator, floats_of_fit
from beyond_iid.markov.engine.frozen import may_draw
from beyond_iid.markov.engine.general import general_simulation
from beyond_iid.markov.engine.lanes import lanes_for
from beyond_iid.markov.engine.layout import Layout
from beyond_iid.markov.engine.normal_equations import filled, is_well_posed
from beyond_iid.markov.engine.plan import RunPlan
from beyond_iid.markov.engine.reading import Reading, take_rounds
from beyond_iid.markov.engine.sources import SampleSource
from beyond_iid.markov.engine.steps import Runs, collect, own_steps, plain_steps
from beyond_iid.markov.engine.updates import is_coordinatewise, with_update
from beyond_iid.native.vectors import Vectors, native_lanes

_CACHED_FLOATS = 2**17  # of a round that lanes share; a longer one goes a replicate at a time
_MOST_IN_LANES, _FEW_FOR_ONE = 64, 15  # features, as in `Layout`, with several replicates and with one
_UNROLLED = 32  # features, up to which a user's update is compiled for their number
_SHORT_RUN = 128
_FEW_MEMORIES = 8  # vectors of an update's memory, up to which they are kept on the stack
_SCHEDULED = 2**15  # steps of a schedule that are worked out at a time
_FROM_ONE = np.arange(1.0, _SCHEDULED + 1)  # adding to it is quicker than counting anew


def stride_of(definition: Definition) -> int:
    """K if the algorithm reads samples K, 2K and so on, and otherwise 1."""
    pattern = definition.pattern
    return pattern.gap + 1 if pattern and pattern.kept == 1 and pattern.reading == "forwards" else 1


def is_short(plan: RunPlan, skipped: int) -> bool:
    """Whether so few samples are made that the start of each replicate is much of its time."""
    return plan.windows[-1].stop * (plan.definition.round_length - skipped) <= _SHORT_RUN


def lane_simulation(problem: Any, source: SampleSource, plan: RunPlan, risks: Any) -> Floats | None:
    """The plan's results; None for a drawn order, a `Move` not to hand, or more copies than steps."""
    definition, pattern, optimum = plan.definition, plan.definition.pattern, problem.optimum
    layout, alone = _layouts(source, plan)

    def results(layout: Layout, order: Any = None) -> Floats:
        reading = Reading(source, plan, layout, order)
        simulator = fit_simulator(reading, problem) if definition.solves else _descent(reading, optimum)
        return run(plan, simulator, optimum, risks)

    if definition.solves:
        require_memory(f"least squares in dimension {len(optimum)}", 8.0 * floats_of_fit(len(optimum)))
        if is_well_posed(filled(problem.covariance, source.free())):
            return results(layout)
        return general_simulation(problem, plan, partial(source.blocks, optimum, plan.seed))
    if (definition.is_random and not pattern) or (definition.takes_move and source.vectors < 4):
        return None
    length, order = definition.round_length - source.skipped, None
    streams = pattern and pattern.kept == length and definition.reads_in_time_order and not source.by_round
    if not (streams and (length == 1 or definition.batched or definition.copies > 1)):
        require_memory(f"a round of {plan.algorithm!r}", 8.0 * length * (source.floats(alone) + 2))
        order = definition.uses(np.random.default_rng(0), 1)[0] - source.skipped
        layout = alone if length * source.floats(layout) > _CACHED_FLOATS else layout
    if (length if order is None else len(order)) < definition.copies:
        return None
    if definition.is_plain:
        return results(layout, order)
    with suppress(Exception):  # whatever is not about vectors is raised again below
        if not may_draw(type(definition.stepper).update):  # lanes would share each draw
            if layout.unit > 1:
                return results(layout, order)
            has_few = definition.memory_vectors <= _FEW_MEMORIES  # the check makes a symbol for each number
            if layout.is_wide and has_few and is_coordinatewise(definition, len(optimum)):
                return results(layout._replace(updates_entries=True), order)
    return results(layout if layout.unit == 1 else alone, order)


def _layouts(source: SampleSource, plan: RunPlan) -> tuple[Layout, Layout]:
    """The quickest for the plan's replicates, and for one. A user's update gains the most from lanes."""
    layout, alone = (source.layout(len(plan.start), lanes) for lanes in (lanes_for(plan), 1))
    most = _MOST_IN_LANES // (1 + plan.definition.is_random)  # lanes that choose their own rows copy them
    if not plan.definition.is_plain:
        layout = layout._replace(unrolls=layout.dimension <= _UNROLLED)
        if not source.draws_wide_alone:
            layout, alone = layout._replace(few=most), alone._replace(few=_FEW_FOR_ONE)
    elif (
        layout.is_wide
        and is_short(plan, source.skipped)
        and not (source.draws_wide_alone or plan.definition.solves)
    ):
        layout = alone = Layout(layout.dimension, native_lanes(), most)  # even for one replicate
    if layout.lanes == 1 or (
        alone.is_wide and (source.draws_wide_alone or len(plan.replicates) < layout.lanes)
    ):
        return alone, alone
    return layout, alone


def _descent(reading: Reading, optimum: Floats) -> Simulator:
    source, plan, layout, uses = reading.source, reading.plan, reading.layout, reading.uses
    definition, d = plan.definition, len(optimum)
    weights, multiples = np.array(definition.runs).T
    shares, probe = weights / definition.copies, layout.entries * (source.vectors > 1)
    factors = multiples * (definition.step or 1.0) / (uses if definition.batched else 1)
    take = with_update(take_rounds, definition)
    learn = plain_steps if definition.is_plain else own_steps
    first_summed, is_simple = plan.first_summed, not definition.batched and definition.copies == 1
    known_axes = 0  # of the memory, which only a user's update reads
    seen, lanes = (layout.entries, layout.width) if layout.updates_entries else (d, layout.unit)
    if layout.is_fixed and (layout.updates_entries or not (layout.is_wide or definition.is_plain)):
        known_axes = 2 if definition.memory_vectors <= _FEW_MEMORIES else 1
    at_once = 2**62 if definition.step else max(1, _SCHEDULED // uses)
    start, best = layout.rows(), layout.rows()
    layout.coordinates(start)[:] = plan.start - optimum if definition.is_plain else plan.start
    layout.coordinates(best)[:] = optimum
    shift = 0.0 if definition.is_plain else -best.array  # from an iterate to its error
    best = Vectors.over(best.array[: 0 if source.gives_responses else None])

    def begin(numbers: NDArray[np.uint64]) -> Advance:
        shape = numbers.size // layout.unit, len(weights), definition.copies
        iterates, sums = layout.rows(*shape), layout.rows(*shape[:2], 1 + definition.batched)
        iterates.array[:], found, summing = start.array, layout.rows(2, shape[0]), np.zeros(1, bool)
        runs = Runs(
            uses=uses,
            batched=definition.batched,
            joins_rounds=uses == 1 or (reading.has_short_rounds and is_simple),
            probe=probe,
            factors=factors,
            iterates=iterates,
            sums=sums,
            summing=summing,
            memory=Vectors(*shape, definition.memory_vectors, seen, lanes=lanes, fixed=known_axes),
            optimum=best,
            moves=definition.takes_move or None,
            is_simple=(is_simple and not definition.is_plain) or None,
        )
        batch, done = reading.batch(numbers, learn, runs), 0

        def advance(rounds: int) -> tuple[Floats, Floats]:
            nonlocal done
            summing[0] = done >= first_summed
            for first in range(0, rounds, at_once):
                count = min(at_once, rounds - first)
                take(batch, count * uses, _scheduled(definition, uses, done + first, count))
            found.array[0], found.array[1], done = rounds * shift, shift, done + rounds
            collect(iterates, sums, shares, found)
            return tuple(layout.coordinates(found).mT)

        return advance

    work = reading.length * source.work + uses * len(weights) * (d + 4)
    state = (len(weights) * (definition.copies * (1 + definition.memory_vectors) + 2) + 2) * layout.padded
    scratch = reading.scratch + (0 if definition.step else 6 * uses)  # with a round of the schedule
    return Simulator(begin, layout.lanes, work, state, scratch, reading.stop)


def _scheduled(definition: Definition, uses: int, done: int, rounds: int) -> Floats:
    """The schedule's step for each use of a sample in the next rounds; nothing for a constant step."""
    if definition.step is not None:
        return np.empty(0)
    if definition.batched or uses == definition.copies:
        steps = definition.steps_at(done + _FROM_ONE[:rounds])
        return np.repeat(steps, uses) if uses > 1 else steps
    turn, copy = np.divmod(np.arange(uses), definition.copies)
    before = np.arange(done, done + rounds)[:, None]
    return definition.steps_at(before * np.bincount(copy)[copy] + turn + 1).ravel()
