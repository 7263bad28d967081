"""Replay on the autoregressive chain, one replicate at a time, with its *coordinates* in the lanes.

Replicates read their buffers in different orders, so side by side they would share no loads, and their
buffers would crowd each other out of the cache. Here a stored sample is a few whole vectors. The width is
fixed, since it decides which generator feeds a coordinate.
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beyond_iid.markov.autoregressive.kernels import ARChain, draw_standard, move_of
from beyond_iid.markov.engine.batches import Advance, Floats, Simulator, Stop, run
from beyond_iid.markov.engine.lanes import BLOCK, Purpose, Round, flush_to_zero, round_of, slot_of_step
from beyond_iid.markov.engine.plan import RunPlan
from beyond_iid.native.generators import new_generators
from beyond_iid.native.jit import inline, kernel
from beyond_iid.native.normal import fill_normal
from beyond_iid.native.vectors import Vectors, lane_sum, prefetch, zero

WIDTH = 8  # coordinates in a vector, and in a cache line
FEW_COORDINATES = 4  # up to so many, replicates fill the lanes better
_STEPS_AHEAD = 3  # how early a stored sample is fetched
_LONGEST_LAG = 8  # between two samples that are made


class _Chain(NamedTuple):
    moves: Floats  # [whether the gap is behind, lag]: the share of x that is kept, and the spread
    real: Any  # 1 in a coordinate, 0 in the padding
    lean: bool


class _Buffer(NamedTuple):
    rows: Any  # the samples that were made
    blocks: Any  # the same memory, in pieces that are drawn at one time
    responses: Any  # their noise
    lags: NDArray[np.int64]  # the time from each one's predecessor
    slots: NDArray[np.int64]  # the row that each step reads
    places: NDArray[np.int64]  # the row of each time


def replay_simulation(problem: ARChain, plan: RunPlan) -> Floats | None:
    """The plan's results, for one iterate that steps on the samples of a buffer, one at a time."""
    if len((definition := plan.definition).runs) > 1 and definition.step is not None:
        return _extrapolated(problem, plan)
    round_ = round_of(definition)
    if round_ is None or round_.instances > 1 or round_.in_time_order:
        return None
    skips_samples = problem.makes_only_drawn_samples or round_.gap
    if problem.dimension <= FEW_COORDINATES and not skips_samples:
        return None
    return run(plan, _simulator(problem, plan, round_), problem.optimum, problem.risk_of_errors)


def _extrapolated(problem: ARChain, plan: RunPlan) -> Floats | None:
    """The kernel draws the same numbers at any step, so an extrapolation's runs can go one after another."""
    combined = np.zeros(())
    with np.errstate(all="ignore"):
        for own in plan.definition.runs:
            alone = replace(plan, definition=plan.definition.single(own), wants_weights=True)
            if (weights := replay_simulation(problem, alone)) is None:
                return None
            combined = combined + own.weight * weights
        combined[~np.isfinite(combined).all(axis=-1)] = np.inf
        return combined if plan.wants_weights else problem.risk_of_errors(combined - problem.optimum)


def _simulator(problem: ARChain, plan: RunPlan, round_: Round) -> Simulator:
    dimension, sigma, stop = problem.dimension, math.sqrt(problem.noise_variance), Stop()
    size, lines = round_.steps, -(-dimension // WIDTH)
    block = min(size, max(1, BLOCK // lines))

    def begin(numbers: NDArray[np.uint64]) -> Advance:
        numbers = np.uint64(WIDTH) * numbers + np.arange(WIDTH, dtype=np.uint64)
        generators = tuple(
            new_generators(plan.seed, use, numbers) for use in (Purpose.NORMAL, Purpose.SPARE, Purpose.REPLAY)
        )
        chain = _chain(problem, round_)
        stored = Vectors(-(-size // block), block * lines, lanes=WIDTH)
        rows = Vectors.over(stored.array.reshape(-1, lines, WIDTH))
        responses = Vectors(-(-size // WIDTH), lanes=WIDTH)
        buffer = _Buffer(rows, stored, responses, *np.ones((3, size), np.int64))
        samples, errors, totals = (Vectors(len(numbers), lines, lanes=WIDTH) for _ in range(3))
        draw_standard(samples, generators[0], generators[1])
        samples.array *= chain.real.array / math.sqrt(dimension)
        total, error = (rows.array.reshape(len(numbers), -1)[:, :dimension] for rows in (totals, errors))
        error[:] = plan.start - problem.optimum

        def advance(rounds: int) -> tuple[Floats, Floats]:
            total[:] = 0
            _replay_rounds(
                round_, chain, sigma, rounds, (samples, errors, totals), generators, buffer, stop.flag
            )
            flush_to_zero(error)
            return total, error

        return advance

    row = WIDTH * lines
    state = 3 * row + 16 * WIDTH  # with a generator for each lane
    return Simulator(begin, 1, size * (row + 16), state, scratch=(size + 2) * (row + 4), stop=stop)


def _chain(problem: ARChain, round_: Round) -> _Chain:
    """The chain's moves over each lag. A buffer's first sample crosses the gap in the same move."""
    lags = range(1, _LONGEST_LAG + 1)
    moves = [[(1, 0), *(move_of(problem, gap + lag) for lag in lags)] for gap in (round_.gap, 0)]
    real = Vectors(-(-problem.dimension // WIDTH), lanes=WIDTH)
    real.array.flat[: problem.dimension] = 1
    return _Chain(np.array(moves), real, problem.makes_only_drawn_samples and round_.at_random)


@kernel
def _replay_rounds(
    round_: Round,
    chain: _Chain,
    sigma: float,
    rounds: int,
    state: Any,
    generators: Any,
    buffer: _Buffer,
    stop: Any,
) -> None:
    (samples, errors, totals), (normal, spare, order), slots = state, generators, buffer.slots
    for replicate in range(len(samples)):
        error, total = errors[replicate], totals[replicate]
        for _ in range(rounds):
            for i in range(len(slots)):
                slots[i] = slot_of_step(round_, i, order[replicate], 0)
            made = _keep_drawn(slots, buffer.places, buffer.lags) if chain.lean else len(slots)
            _store_chain(buffer, made, samples[replicate], chain, normal[replicate], spare[replicate], stop)
            fill_normal(buffer.responses[: -(-made // WIDTH)], normal[replicate], spare[replicate])
            for j in range(len(error)):
                total[j] += error[j]
            _steps(error, buffer.rows, buffer.responses, slots, round_.step, sigma, stop)


@inline
def _keep_drawn(slots: Any, places: Any, lags: Any) -> int:
    """Point `slots` at a shorter buffer, of the samples that are drawn and the last; return its length."""
    for t in range(len(places)):
        places[t] = t == len(places) - 1
    for i in range(len(slots)):
        places[np.uint64(slots[i])] = 1
    made, lag = 0, 1
    for t in range(len(places)):
        wanted = places[t] | (lag == _LONGEST_LAG)
        places[t], lags[np.uint64(made)] = made, lag
        made, lag = made + wanted, 1 + lag * (1 - wanted)
    for i in range(len(slots)):
        slots[i] = places[np.uint64(slots[i])]
    return made


@inline
def _store_chain(
    buffer: _Buffer, count: int, x: Any, chain: _Chain, normal: Any, spare: Any, stop: Any
) -> None:
    """Fill the first `count` rows with the chain's next samples, from `x` on."""
    last, size, real = x, len(buffer.blocks[0]) // len(x), chain.real
    for block in range((count + size - 1) // size):
        if stop[0]:
            return
        first, end = block * size, min(count, (block + 1) * size)
        fill_normal(buffer.blocks[block][: (end - first) * len(x)], normal, spare)
        for t in range(first, end):
            row, behind, lag = buffer.rows[t], np.uint64(t > 0), np.uint64(buffer.lags[t])
            keep, spread = chain.moves[behind, lag, 0], chain.moves[behind, lag, 1]
            for j in range(len(x)):
                row[j] = keep * last[j] + spread * real[j] * row[j]
            last = row
    for j in range(len(x)):
        x[j] = last[j]


@inline
def _steps(error: Any, rows: Any, responses: Any, slots: Any, step: float, sigma: float, stop: Any) -> None:
    """A step on each of `slots`. A pass applies the update of two steps ago, so need not wait for the last.

    The last one changes this step's prediction by its pull times the overlap of the two samples.
    """
    earlier_pull, pull, earlier, last = 0.0, 0.0, rows[0], rows[0]
    for i in range(len(slots)):
        if stop[0]:
            return
        slot, upcoming = slots[i], rows[slots[np.uint64(min(i + _STEPS_AHEAD, len(slots) - 1))]]
        x, prediction, overlap = rows[slot], zero(error), zero(error)
        for j in range(len(error)):
            prefetch(upcoming, j)
            error[j] = e = error[j] - earlier_pull * earlier[j]
            prediction += x[j] * e
            overlap += x[j] * last[j]
        residual = lane_sum(prediction) - sigma * responses[0, slot] - lane_sum(overlap) * pull
        earlier_pull, pull, earlier, last = pull, step * residual, last, x
    for j in range(len(error)):
        error[j] = error[j] - earlier_pull * earlier[j] - pull * last[j]
