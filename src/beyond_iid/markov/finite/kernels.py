"""Simulating a finite chain: the choice of a kernel, and a regression's samples for any algorithm.

Data drop walks the chain P^K and a gap is one draw from P^gap, so skipped samples are never made.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beyond_iid.markov.engine.batches import Floats, run
from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.engine.in_lanes import is_short, lane_simulation, stride_of
from beyond_iid.markov.engine.lanes import lanes_for, round_of, squared_lengths
from beyond_iid.markov.engine.layout import Layout, Samples, new_samples, of_unit
from beyond_iid.markov.engine.plan import RunPlan
from beyond_iid.markov.engine.sources import STRETCH, SampleSource, Span
from beyond_iid.markov.finite.axes import axis_simulator
from beyond_iid.markov.finite.moves import move_source
from beyond_iid.markov.finite.stays import stay_simulator
from beyond_iid.markov.finite.tables import Tables, in_entries, row_of
from beyond_iid.markov.finite.tallies import tally_simulator
from beyond_iid.markov.finite.walks import new_chains
from beyond_iid.native.alias import draw
from beyond_iid.native.generators import next_word
from beyond_iid.native.jit import kernel
from beyond_iid.native.vectors import Vectors, call_at, lanes, viewed

_AXIS_STEP = 2  # a step of the kernel for axes costs as much as this many coordinates of a move


def finite_simulation(tables: Tables, plan: RunPlan) -> Floats | None:
    """The plan's results from the quickest kernel that applies, if any. They all read the same samples."""
    problem, definition, round_, simulator = tables.problem, plan.definition, round_of(plan.definition), None
    risks = partial(squared_lengths, problem.covariance_root)
    if definition.takes_move or not (tables.by_state and problem.is_regression):
        source = move_source(tables, not definition.is_plain, definition.takes_move)
        return lane_simulation(problem, source, plan, risks)
    if definition.solves:
        simulator = tally_simulator(tables, plan)
    elif round_ is not None and round_.steps == round_.instances and not round_.gap:
        walk = tables.walk(round_.stride, stays=True)
        axes_are_quicker = tables.on_axes and walk.moves * problem.dimension > _AXIS_STEP
        if (
            len(walk.stay_scale)
            and round_.steps == 1
            and not (axes_are_quicker or is_short(plan, round_.stride - 1))
        ):
            simulator = stay_simulator(tables, plan, walk, lanes_for(plan))
        elif tables.on_axes:
            simulator = axis_simulator(tables, plan, round_, walk, lanes_for(plan))
    if simulator is None:
        return lane_simulation(problem, _source(tables, definition), plan, risks)
    return run(plan, simulator, problem.optimum, risks)


def _source(tables: Tables, definition: Definition) -> SampleSource:
    stride, states = stride_of(definition), tables.at_optimum if definition.is_plain else tables.at_zero
    gap = definition.pattern.gap if definition.pattern and stride == 1 else 0
    walk = tables.walk(stride, stays=not gap)
    crossing = tables.walk(gap, stays=False).tables if gap else walk.tables[:0]

    def begin(seed: np.random.SeedSequence, numbers: NDArray[np.uint64], layout: Layout, size: int) -> Any:
        table = in_entries(states, layout)
        chains = new_chains(seed, numbers, max(size, STRETCH), len(states), tables.noisy).sampled_by(walk)
        if layout.unit == 1:
            samples = Samples(table, layout.numbers(size, dtype=np.uint64), layout.numbers(size))
        else:
            rows = Vectors(size, states.shape[1], lanes=layout.lanes)
            samples = new_samples(layout, size, vectors=0)._replace(rows=rows)
        return (chains, walk, crossing, table, tables.padded), samples

    return SampleSource(
        begin,
        _make,
        work=4,
        skipped=gap + stride - 1,
        by_round=gap > 0,
        shares_rows=True,
        gives_responses=not definition.is_plain,
    )


@kernel
def _make(begun: Any, samples: Samples, group: int, unit: int, span: Span) -> None:
    """The next samples of one unit of a group. The first unit draws them for all."""
    (chains, walk, crossing, table, padded), (rows, at, targets) = begun, samples
    first, count, stretch = span
    if not (unit or first):
        position = chains.positions[group]
        for lane in range(lanes(position) if len(crossing) else 0):
            position[0, lane] = draw(crossing, position[0, lane], next_word(chains.moves[group], lane))
        call_at(chains.sampler, chains, walk, group, stretch)
    for t in range(count):
        row = viewed(row_of(chains.path, unit, first + t, table, rows[t], targets), targets)
        targets[t] = row[padded] + row[padded + 1] * of_unit(chains.noise, first + t, unit, targets)
        if lanes(targets) == 1:
            at[t] = chains.path[np.uint64(unit), np.uint64(first + t)]
