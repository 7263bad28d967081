"""One pass of any algorithm over rows in time order, by a compiled loop that follows its definition.

The general simulator feeds it a problem's path, `StreamRegressor` a user's rows, and `compare` a recording.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from beyond_iid._support.arguments import require_memory
from beyond_iid.markov.algorithms import Algorithm
from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.engine.layout import dot
from beyond_iid.markov.engine.step_lanes import DIVERGENCE_FACTOR, sums_in_lanes
from beyond_iid.markov.engine.updates import move_arguments, packed_moves, with_update
from beyond_iid.markov.extensions import Method
from beyond_iid.native.jit import inline, kernel

Rounds = tuple[int, int, int, np.ndarray, np.ndarray, np.ndarray]
"""A block of rounds: their first row; how often they repeat, each time a round further on; its length;
the rows that they use, and where each round ends in that list; and a schedule's step for every use."""

_BLOCK = 2**16  # rows whose order of use is laid out at a time
_NO_STEPS = np.empty(0)


class Reader:
    """Lays out an algorithm's rounds, and keeps count of each copy's updates if a schedule needs that."""

    def __init__(self, definition: Definition, rng: np.random.Generator) -> None:
        self.definition, self.rng, self.updates = definition, rng, np.zeros(definition.copies, dtype=np.int64)
        self.is_serial = definition.copies == 1 and not definition.batched  # each use is the next update
        alike = not definition.is_random and (self.is_serial or definition.step is not None)
        self._one_round = definition.uses(rng, 1) if alike else None

    def blocks(self, rounds: int) -> Iterator[Rounds]:
        """Those of the next rounds."""
        length = self.definition.round_length
        for first in range(0, rounds, at_once := max(1, _BLOCK // length)):
            count = min(at_once, rounds - first)
            uses, ends = self._one_round or self.definition.uses(self.rng, count)
            repeats = count // len(ends)
            scheduled = self._scheduled(ends, repeats) if self.definition.step is None else _NO_STEPS
            yield first * length, repeats, length, uses, ends, scheduled

    def _scheduled(self, ends: np.ndarray, repeats: int) -> np.ndarray:
        before, copies = self.updates, len(self.updates)
        if self.is_serial:
            self.updates = before + repeats * ends[-1]
            return self.definition.steps_at(np.arange(before[0] + 1, self.updates[0] + 1))
        counts = np.diff(ends, prepend=0)
        if self.definition.batched:
            self.updates = before + np.count_nonzero(counts)
            return self.definition.steps_at(np.repeat(before[0] + np.cumsum(counts > 0), counts))
        owners = (np.arange(ends[-1]) - np.repeat(ends - counts, counts)) % copies
        taken, numbers = np.bincount(owners, minlength=copies), np.empty_like(owners)
        self.updates = before + taken
        by_owner = np.arange(1, len(owners) + 1) + np.repeat(self.updates - np.cumsum(taken), taken)
        numbers[np.argsort(owners.astype(np.min_scalar_type(copies)), kind="stable")] = by_owner
        return self.definition.steps_at(numbers)


class Pass(Reader):
    """The state of an algorithm between rounds, at each of `scales` times its own step.

    If `halts`, a run that diverges is stopped there. Otherwise it goes on until it overflows.
    """

    def __init__(
        self,
        definition: Definition,
        scales: ArrayLike,
        start: np.ndarray,
        rng: np.random.Generator,
        halts: bool = True,
    ) -> None:
        self.steps = _steps_of_runs(definition, scales) * (definition.step or 1.0)  # times any schedule's
        shape = len(self.steps), definition.copies, 1 + definition.memory_vectors, len(start)
        require_memory(repr(definition.algorithm), 3 * 8 * np.prod(shape, dtype=float))
        super().__init__(definition, rng)
        self.states = np.zeros(shape)  # each copy's iterate, then its memory
        self.states[:, :, 0] = start
        self.largest_response, self._limit = 0.0, DIVERGENCE_FACTOR if halts else np.inf

    @property
    def iterates(self) -> np.ndarray:
        """The mean of the copies, a row a scale."""
        return combined(self.definition, self.states[:, :, 0].mean(axis=1))

    @property
    def diverged(self) -> np.ndarray:
        """For each run, whether it has diverged. One that was halted has a step of zero."""
        return np.asarray((self.steps == 0) | ~np.isfinite(self.states[:, :, 0]).all(axis=(1, 2)))

    def new_total(self, wanted: bool = True) -> np.ndarray:
        """Zeros for `advance` to add to, a row a run. Unless `wanted`, rows are empty and cost nothing."""
        return np.zeros((len(self.steps), self.states.shape[3] * wanted))

    def advance(
        self,
        features: np.ndarray,
        response: np.ndarray,
        total: np.ndarray,
        at_end: bool,
        probes: np.ndarray | None = None,
        moves: np.ndarray | None = None,
    ) -> None:
        """Run the whole rounds in these rows, adding to `total` the iterate that begins or ends each.

        A residual is the response less ⟨probe, w⟩, and a row's probe is its features unless given.
        `moves` are for an update that takes one. Unless given, they are what the probes imply. Columns past
        the iterate's length are not read.
        """
        definition, features = self.definition, read_only(features)
        if definition.takes_move and moves is None:
            left = features[:, : self.states.shape[3]]
            onward = 0 * left if probes is None else left - probes
            moves = packed_moves(left, onward, float(probes is not None), 1.0, 0.0)
        rows = features, read_only(response), features if probes is None else read_only(probes)
        moves, rule = None if moves is None else read_only(moves), (definition.batched, at_end, self._limit)
        runs = self.steps, self.states, total, np.empty(self.states.shape[3])
        for block in self.blocks(len(response) // definition.round_length):
            self.largest_response = with_update(_rounds, definition)(
                rows, moves, block, rule, runs, self.largest_response
            )


def tail_averages(
    algorithm: Method, steps: ArrayLike, features: np.ndarray, response: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The algorithm's estimate from a start at zero, at each step size. A diverged one is infinite.

    `steps` take the place of a constant step, and multiply a schedule.
    """
    definition = Definition(algorithm)
    definition.step = definition.step and 1.0
    window = definition.window(rounds := algorithm.rounds(len(response)))
    if definition.is_plain:
        rows, blocks = (read_only(features), read_only(response)), Reader(definition, rng).blocks(rounds)
        total = sums_in_lanes(definition, _steps_of_runs(definition, steps), rows, blocks, window)
    else:
        run = Pass(definition, steps, np.zeros(features.shape[1]), rng)
        discarded, total = run.new_total(wanted=False), run.new_total()
        first, last = (n * definition.round_length for n in (max(window[0] - 1, 0), window[-1]))
        for part, sums in (np.s_[:first], discarded), (np.s_[first:last], total), (np.s_[last:], discarded):
            run.advance(features[part], response[part], sums, at_end=True)
        total[run.diverged] = np.nan
    with np.errstate(all="ignore"):
        return np.fmin(combined(definition, total) / len(window), np.inf)


def read_only(values: np.ndarray) -> np.ndarray:
    """A contiguous, read-only view of floats. With one array type, a kernel is compiled once."""
    view = np.ascontiguousarray(values, dtype=float).view()
    view.setflags(write=False)
    return view


def _steps_of_runs(definition: Definition, scales: ArrayLike) -> np.ndarray:
    return np.outer(np.asarray(scales), [run.multiple for run in definition.runs]).ravel()


def combined(definition: Definition, rows: np.ndarray) -> np.ndarray:
    """The weighted sum of each scale's runs, as in extrapolation. `rows` has a row a run."""
    runs = definition.runs
    return np.asarray(sum(run.weight * rows[number :: len(runs)] for number, run in enumerate(runs)))


_plain_update: Any = inline(Algorithm.update)


@kernel
def _rounds(
    update: Any,  # None for plain SGD's
    parameters: Any,
    rows: Any,
    moves: Any,  # None unless the update takes them
    block: Rounds,
    rule: Any,
    runs: Any,
    largest_before: float,
) -> float:
    (features, response, probes), (start, repeats, length, uses, ends, scheduled) = rows, block
    (batched, at_end, limit), (steps, states, total, anchor) = rule, runs
    copies, dimension, largest = states.shape[1], states.shape[3], largest_before
    for run in range(len(steps)):
        step, largest, own_states = steps[run], largest_before, states[run]
        for repeat in range(repeats):
            first = 0
            for end in ends:
                if not at_end:
                    _add_mean(total, states, run)
                share, copy = 1.0, 0
                if batched:
                    share = 1 / (end - first + (end == first))
                    for j in range(dimension):
                        anchor[j] = own_states[0, 0, j]
                for use in range(np.uint64(first), np.uint64(end)):
                    row, state = np.uint64(start + repeat * length + uses[use]), own_states[np.uint64(copy)]
                    w, x, y = state[0], features[row, :dimension], response[row]
                    prediction = dot(anchor if batched else w, probes[row])
                    largest = abs(y) if abs(y) > largest else largest
                    if abs(prediction) > limit * largest or not step:
                        steps[run] = step = 0.0
                        break
                    own = step * share
                    if len(scheduled):
                        own *= scheduled[np.uint64(repeat * len(uses)) + use]
                    if update is None:
                        _plain_update(parameters, w, state[1:], x, y - prediction, own)
                    else:
                        move = move_arguments(moves, row)
                        update(parameters, w, state[1:], x, y - prediction, own, *move)
                    copy = copy + 1 if copy + 1 < copies else 0
                if at_end:
                    _add_mean(total, states, run)
                first = end
    return largest


@inline
def _add_mean(total: np.ndarray, states: np.ndarray, run: int) -> None:
    share = 1 / states.shape[1]
    for copy in range(states.shape[1]):
        for j in range(total.shape[1]):
            total[run, j] += share * states[run, copy, 0, j]
