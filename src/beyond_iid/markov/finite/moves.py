"""The moves of any finite chain, dense or sparse: rewards, traces and ratios."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beyond_iid.markov.engine.batches import Floats
from beyond_iid.markov.engine.layout import Layout, Samples, copied, new_samples, of_unit
from beyond_iid.markov.engine.sources import STRETCH, SampleSource, Span
from beyond_iid.markov.finite.tables import MoveSearch, Tables, in_entries, row_of
from beyond_iid.markov.finite.tallies import states_seen
from beyond_iid.markov.finite.walks import Chains, Walk, new_chains
from beyond_iid.native.generators import fill_words, uniform
from beyond_iid.native.jit import inline, kernel
from beyond_iid.native.normal import fill_normal
from beyond_iid.native.vectors import Vectors, call_at, gather, lanes, plain, prefetch, room_for, viewed, zero

# Stand-ins for the sampler that is not used, so that a kernel is compiled once.
_NO_WALK = Walk(np.empty((0, 0), np.uint64), np.empty(0), 0.0)
_NO_SEARCH = MoveSearch(
    np.empty(0, "u8"), np.empty(0, "u4"), np.empty(0), np.empty(0, "u4"), np.empty((0, 3))
)


def move_path(tables: Tables, rng: np.random.Generator, with_moves: bool) -> Iterator[tuple[Floats, ...]]:
    """The problem's `path`. Its responses are the residuals at zero, so it needs no optimum."""
    return move_source(tables, True, with_moves).path(np.zeros(tables.problem.dimension), rng)


def move_source(tables: Tables, gives_responses: bool, with_moves: bool) -> SampleSource:
    """A sample's row is the direction z, the probe x − γx′ and, if asked for, its `Move`."""
    problem, rows = tables.problem, tables.at_zero if gives_responses else tables.at_optimum
    vectors = 4 if with_moves else 1 if problem.is_regression else 2
    sampler = (tables.walk(1, stays=True), _NO_SEARCH) if tables.by_state else (_NO_WALK, tables.search)

    def begin(seed: np.random.SeedSequence, numbers: NDArray[np.uint64], layout: Layout, size: int) -> Any:
        stretch, units = max(size, STRETCH), numbers.size // layout.unit
        chains = new_chains(seed, numbers, stretch, len(rows), tables.noisy)
        chains = chains.sampled_by(sampler[0]) if tables.by_state else chains
        last = np.full((*numbers.shape, 1), len(rows), np.uint32)  # each chain's state: "not begun"
        kept = last, layout.rows(units), layout.numbers(units)
        drawn = Vectors(stretch, lanes=layout.lanes, dtype=np.uint64)
        scratch = drawn, layout.numbers(0, dtype=np.uint64), Vectors(2, rows.shape[1], lanes=layout.width)
        discount = problem.discount if tables.by_state else 0.0
        law = in_entries(rows, layout), tables.padded, discount, problem.trace, vectors
        return (chains, sampler, law, kept, scratch), new_samples(layout, size, vectors)

    source = SampleSource(begin, _make, 2 * problem.dimension + 16, vectors, gives_responses=gives_responses)
    source = source._replace(free=lambda: tables.free)
    return source._replace(most_rank=partial(states_seen, tables)) if tables.by_state else source


@inline
def _draw(chains: Chains, walk: Walk, search: MoveSearch, moves: Any, group: int, count: int) -> None:
    """The states that a group's next moves enter, their noise and, with a search, the moves themselves."""
    if len(walk.tables):
        call_at(chains.sampler, chains, walk, group, count)
        return
    state = chains.positions[group]
    fill_words(moves[:count], chains.moves[group])
    for t in range(count):
        for lane in range(lanes(moves)):
            moves[t, lane] = move = _drawn_move(search, state[0, lane], uniform(moves[t, lane]))
            chains.path[lane, t] = state[0, lane] = search.ends[move]
            prefetch(search.numbers, 3 * np.int64(move))
    if chains.noisy:
        fill_normal(chains.noise[:count], chains.normal[group], chains.spare[group])


@inline
def _drawn_move(search: MoveSearch, state: Any, chance: float) -> Any:
    """The number of the move from `state` that `chance` draws."""
    first = search.firsts[state]
    count = np.int64(search.firsts[state + np.uint64(1)] - first)
    move = np.uint64(search.guide[first + np.uint64(np.int64(chance * count))])
    move += np.uint64(search.below[move] <= chance)  # often all that it takes, and with no branch
    while search.below[move] <= chance:
        move += np.uint64(1)
    return move


@kernel
def _make(begun: Any, samples: Samples, group: int, within: int, span: Span) -> None:
    """The next moves of one unit of a group. The first unit draws them for all."""
    chains, (walk, search), law, (last, directions, decays), (drawn, own_lanes, turned) = begun
    table, padded, usual_discount, trace, vectors = law
    (rows, _, targets), (first, count, stretch) = samples, span
    for begins in range(
        last[group, 0, 0] == len(table), 0 if within or first else -1, -1
    ):  # first comes one state
        _draw(chains, walk, search, drawn, group, 1 if begins else stretch)
        for lane in range(lanes(drawn) * begins):
            last[group, lane, 0] = chains.path[lane, 0]
    unit, by_move = group * (lanes(drawn) // lanes(targets)) + within, len(search.numbers) > 0
    x, decay = row_of(last[group], within, 0, table, turned[1], targets), decays[unit]
    z = copied(room_for(directions[unit]), directions[unit])
    entries, end = len(z), 4 * len(viewed(z, targets))
    for t in range(count):
        onward, row = row_of(chains.path, within, first + t, table, turned[t & 1], targets), rows[t]
        left, entered = viewed(x, targets), viewed(onward, targets)
        mean, discount, ratio = left[padded], zero(targets) + usual_discount, zero(targets) + 1.0
        noise = of_unit(chains.noise, first + t, within, targets)
        if by_move:
            at = 3 * of_unit(drawn, first + t, within, own_lanes)
            mean = gather(search.numbers, 0, at) - left[padded + 2]
            discount, ratio = gather(search.numbers, 1, at), gather(search.numbers, 2, at)
        targets[t] = mean + discount * entered[padded + 2] + left[padded + 1] * noise
        for j in range(entries):
            z[j] = row[j] = plain(ratio) * x[j] + plain(ratio * decay) * z[j]
        for j in range(entries if vectors > 1 else 0):
            row[entries + j] = x[j] - plain(discount) * onward[j]
        if vectors == 4:
            for j in range(entries):
                row[2 * entries + j], row[3 * entries + j] = x[j], onward[j]
            numbers = viewed(row, targets)
            numbers[end], numbers[end + 1], numbers[end + 2] = discount, ratio, trace
        x, decay = onward, discount * trace
    copied(directions[unit], z)
    decays[unit] = decay
    for lane in range(within, within + lanes(targets)):
        last[group, lane, 0] = chains.path[lane, first + count - 1]
