"""Sampling a finite chain's states and noise for the tuned kernels, a replicate in each lane.

A chain that often moves takes one alias draw a step. A sticky one draws how long it stays, which is
geometric, and then where it goes, so that its cost is by the move and not by the step.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beyond_iid.markov.engine.batches import Floats
from beyond_iid.markov.engine.lanes import Purpose
from beyond_iid.native.alias import alias_table, draw
from beyond_iid.native.generators import fill_words, new_generators, next_word, sfc64, uniform
from beyond_iid.native.jit import address_of, inline, kernel
from beyond_iid.native.normal import fill_normal
from beyond_iid.native.vectors import Vectors, lanes, viewed

_STICKY = 1 / 17  # moves a step, below which stays are cheaper; not a round number, so as to avoid ties
_LONGEST_STAY = 2.0**62
_STROKE = 64  # states of a path that are written at once
_STRANDS = 8


class Walk(NamedTuple):
    """A chain ready to sample. After its n states comes a state n, "not begun", that leads to the first."""

    tables: NDArray[np.uint64]  # an alias table a state
    stay_scale: NDArray[np.float64]  # 1 / log(probability of staying), or empty to draw every step
    moves: float  # the mean number of moves a step


def walk_of(transition: Floats, stationary: Floats, stays: bool = True, first: Floats | None = None) -> Walk:
    """The cheaper way to sample this chain; with `stays` false, one draw a step whatever the chain."""
    moves = transition - np.diag(transition.diagonal())
    leaving = np.minimum(moves.sum(axis=1), 1)
    sticky = stays and leaving.min() > 1e-300 and leaving @ stationary < _STICKY
    rows = *(moves if sticky else transition), stationary if first is None else first
    tables = np.array([alias_table(row) for row in rows])
    with np.errstate(divide="ignore"):
        return Walk(tables, 1 / np.log1p(-leaving) if sticky else np.empty(0), float(leaving @ stationary))


@inline
def _fill_in_lanes(path: Any, count: int, tables: Any, position: Any, generator: Any) -> None:
    """Write the next `count` states of each lane's chain to `path[lane]`, with a draw for each."""
    state = generator[0], generator[1], generator[2], generator[3]
    for t in range(np.uint64(count)):
        words, state = sfc64(state)
        for lane in range(lanes(position)):
            path[lane, t] = position[0, lane] = draw(tables, position[0, lane], words[lane])
    generator[0], generator[1], generator[2], generator[3] = state


@inline
def _fill_in_strands(path: Any, words: Any, tables: Any, state: Any) -> Any:
    """One chain's states for these words, the last of which is returned.

    A step must wait for the one before it, so several stretches are walked side by side, each from a guess.
    Chains that share their words soon meet, and only the steps before that are taken again.
    """
    length = len(words) // _STRANDS
    for t in range(length):
        for strand in range(_STRANDS):
            k = np.uint64(strand * length + t)
            path[k] = draw(tables, path[k - np.uint64(1)] if t else state, words[k, 0])
    for strand in range(1, _STRANDS + 1):
        state = path[strand * length - 1]
        for t in range(strand * length, min((strand + 1) * length, len(words))):
            state = np.uint32(draw(tables, state, words[t, 0]))
            if strand < _STRANDS and state == path[np.uint64(t)]:
                break
            path[np.uint64(t)] = state
    return path[len(words) - 1]


@inline
def next_move(position: Any, last: int) -> tuple[int, int]:
    """When the next sticky chain moves, or `last` if none does before it, and in which lane."""
    earliest = last * lanes(position)
    for lane in range(lanes(position)):
        earliest = min(earliest, min(np.int64(position[1, lane]), last) * lanes(position) + lane)
    return earliest // lanes(position), earliest % lanes(position)


@inline
def _fill_by_stays(path: Any, count: int, walk: Walk, position: Any, generator: Any, lane: int) -> None:
    state, written = position[0, lane], 0
    leaves_at: Any = np.int64(position[1, lane])
    while True:
        _write_stay(path, written, min(leaves_at, count), state)
        if leaves_at >= count:
            break
        (state, length), written = next_stay(walk, state, generator, lane), leaves_at
        leaves_at += length
    position[0, lane], position[1, lane] = state, leaves_at - count


@inline
def next_stay(walk: Walk, state: Any, generator: Any, lane: int) -> tuple[Any, int]:
    """Where a sticky chain goes when it leaves `state`, and for how many steps."""
    state = draw(walk.tables, state, next_word(generator, lane))
    stay = math.log(1 - uniform(next_word(generator, lane))) * walk.stay_scale[state]
    return state, 1 + int(min(stay, _LONGEST_STAY))


@inline
def _write_stay(path: Any, first: int, stop: int, state: Any) -> None:
    """Fill `path[first:stop]` with `state`, and some entries past it that later stays overwrite.

    Whole strokes are quicker than a loop of random length, which the processor mispredicts.
    """
    for start in range(first, stop, _STROKE):
        for t in range(_STROKE):
            path[np.uint64(start + t)] = state


class Chains(NamedTuple):
    """A batch's chains: where each is, its generators, and room for a group's next states and noise."""

    positions: Any  # a state, and how many more steps it lasts
    moves: Any
    normal: Any
    spare: Any
    noisy: bool
    path: NDArray[np.uint32]  # a row a lane
    noise: Any
    sampler: int = 0  # the address of `draw_block`, for a kernel to call

    def sampled_by(self, walk: Walk) -> "Chains":
        """The same chains, with their `sampler`."""
        return self._replace(sampler=address_of(draw_block, self, walk, 0, 0))


def new_chains(
    seed: np.random.SeedSequence, numbers: NDArray[np.uint64], size: int, states: int, noisy: bool
) -> Chains:
    """Those of the replicates with these numbers, on so many states, with room for `size` samples."""
    groups, lanes = numbers.shape
    moves, normal, spare = (
        new_generators(seed, use, numbers) for use in (Purpose.PATH, Purpose.NORMAL, Purpose.SPARE)
    )
    positions = Vectors(groups, 2, lanes=lanes, dtype=np.uint64)
    positions.array[:, 0] = states  # "not begun"
    room = np.zeros((lanes, size + _STROKE), np.uint32), Vectors(size, lanes=lanes)
    return Chains(positions, moves, normal, spare, noisy, *room)


@kernel
def draw_block(chains: Chains, walk: Walk, group: int, count: int) -> None:
    """Draw a group's next `count` states, and a standard normal variate for each if there is noise."""
    position, words = chains.positions[group], viewed(chains.noise[:count], chains.moves)
    if len(walk.stay_scale):
        for lane in range(lanes(position)):
            _fill_by_stays(chains.path[lane], count, walk, position, chains.moves[group], lane)
    elif lanes(position) > 1 or count < 16 * _STRANDS:
        _fill_in_lanes(chains.path, count, walk.tables, position, chains.moves[group])
    else:
        fill_words(words, chains.moves[group])
        position[0, 0] = _fill_in_strands(chains.path[0], words, walk.tables, np.uint32(position[0, 0]))
    if chains.noisy:
        fill_normal(chains.noise[:count], chains.normal[group], chains.spare[group])
    elif lanes(position) == 1:
        for t in range(count):
            chains.noise[t] = 0.0
