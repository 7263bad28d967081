"""A pass that is fed piecemeal, and the average of its later iterates.

The paper averages the iterates of rounds N/2 to N. When N is not known in advance, that means keeping
half of all iterates. Here the window starts at N/2 rounded down to four significant binary digits, so
ten running sums are enough. It is the paper's window for N < 34 and wherever N/2 needs no more digits,
such as N = 1024 or 1152, and it never starts before 4N/9, give or take a round. A model that
is told the stream's `length` has one more start, which is the paper's.
"""

import warnings
from functools import reduce
from typing import Any

import numpy as np

from beyond_iid.markov.algorithms import Algorithm
from beyond_iid.markov.engine.definition import Definition, overrides
from beyond_iid.markov.engine.passes import Pass, combined
from beyond_iid.markov.engine.step_lanes import DIVERGENCE_FACTOR
from beyond_iid.markov.stream.watch import Watch, require_finite, take_row
from beyond_iid.native.jit import kernel
from beyond_iid.native.vectors import in_eights, lane_sum, room_for, zero

_SIGNIFICANT_BITS = 4
_COPIED_FLOATS, _MOST_ROWS = 2**18, 2**15  # at a time, so that copied rows and their steps stay in cache
_ANY_SEED = np.random.SeedSequence(0)


class Iterates(Pass):
    """Those of a stream that will have `rows` rows, or 0 if that is unknown. A shallow copy can try `add`."""

    def __init__(self, definition: Definition, features: int, intercept: bool, seed: int, rows: int) -> None:
        if overrides(definition.stepper, Algorithm, "window"):
            raise ValueError(
                f"StreamRegressor cannot follow the window that {definition.name} defines: "
                "it does not know how long the stream will be, and keeps sums for the usual window alone"
            )
        self.watch, self.dimension = Watch(definition, features, intercept), features + intercept
        start = np.zeros(self.watch.width if definition.is_plain else self.dimension)
        super().__init__(definition, [1.0], start, np.random.default_rng(seed))
        self._block, self._overlapped = min(_COPIED_FLOATS // self.watch.width, _MOST_ROWS), None
        if definition.is_plain and self.is_serial and definition.pattern and not definition.pattern.gap:
            self._block, self._overlapped = min(4 * self._block, _MOST_ROWS), definition.pattern
            self.steps = np.array([run.multiple for run in definition.runs])  # of the watch's steps
            self.states = np.zeros((len(self.steps), 1, 4, len(start)))
        self.halfway = rows // definition.round_length // 2  # the window's start at that length
        self.rows = self.rounds = 0
        self.waiting: tuple[tuple[np.ndarray, ...], ...] = ()
        self.sums: dict[int, np.ndarray] = {}  # of the iterates from each possible start to the next
        self._weights: np.ndarray | None = None

    def add(self, features: np.ndarray, response: np.ndarray) -> None:
        """Learn from the next rows. Those of an unfinished round wait."""
        length, self.rows = self.definition.round_length, self.rows + len(response)
        first, last = (len(response) - self.rows) % length, max(len(response) - self.rows % length, 0)
        if last:
            self._own_the_arrays()
            if waiting := self.waiting:
                head, self.waiting = (features[:first], response[:first]), ()
                self._run_rounds(*map(np.concatenate, zip(*waiting, head, strict=True)))
            self._run_rounds(features[first:last], response[first:last])
        if last < len(response):
            self.waiting += ((features[last:].astype(float), response[last:].astype(float)),)
            require_finite(*self.waiting[-1])
        if last and not self.watch.is_stable and self.watch.has_blown_up(self.weights()):
            warnings.warn(
                f"the weights of {self.definition.algorithm!r} seem to have blown up: on the rows so far "
                f"they predict far worse than a constant. {self.watch.advice()}",
                RuntimeWarning,
                stacklevel=4 + (self.rows == len(response)),  # the first rows come through one more call
            )

    def weights(self) -> np.ndarray:
        """The mean of the iterates in the window."""
        if self._weights is None:
            total = combined(self.definition, reduce(np.add, self.sums.values()))
            self._weights = total[0, : self.dimension] / len(self.window())
        return self._weights

    def window(self) -> range:
        """The n for which the iterate after n rounds is averaged."""
        stop = self.rounds + self.definition.stepper.averages_last_iterate
        return range(stop - (self.rounds - self._start(self.rounds // 2)), stop)

    def _own_the_arrays(self) -> None:
        self.steps, self.states, self.watch = self.steps.copy(), self.states.copy(), shallow_copy(self.watch)
        self.watch.sums = self.watch.sums.copy()
        if self.definition.is_random:  # `deepcopy` would take as long as a thousand steps
            state, self.rng = self.rng.bit_generator.state, np.random.default_rng(_ANY_SEED)
            self.rng.bit_generator.state = state

    def _start(self, rounds: int) -> int:
        """The last possible start of the window that is not after this many rounds."""
        return max(rounds - rounds % _spacing(rounds), self.halfway if self.halfway <= rounds else 0)

    def _next_start(self, rounds: int) -> int:
        usual = rounds - rounds % _spacing(rounds) + _spacing(rounds)
        return min(usual, self.halfway) if rounds < self.halfway else usual

    def _run_rounds(self, features: np.ndarray, response: np.ndarray) -> None:
        definition, length, first = self.definition, self.definition.round_length, 0
        first_kept = self._start(self.rows // length // 2)
        self.sums, self._weights = {at: own for at, own in self.sums.items() if at >= first_kept}, None
        at_end, last = bool(definition.stepper.averages_last_iterate), self.rounds + len(response) // length
        while self.rounds < last:
            start, stop = self._start(self.rounds), max(self._next_start(self.rounds), first_kept)
            rounds = min(stop - self.rounds, last - self.rounds, self._block // length + 1)
            x, y = features[first : first + rounds * length], response[first : first + rounds * length]
            total = self.sums[start].copy() if start in self.sums else self.new_total(start >= first_kept)
            if self._overlapped:
                orders = self._overlapped.orders(self.rng, rounds)
                runs = self.steps, self.states, total, np.empty(length)
                self.watch.take(_overlapping_rounds, x, y, length + 3, orders, at_end, runs)
            else:
                self.advance(*self.watch.taken(x, y), total, at_end)
            if start >= first_kept:
                self.sums[start] = total
            first, self.rounds = first + len(y), self.rounds + rounds
            if not (all(self.steps.tolist()) and np.isfinite(self.states).all()) and self.diverged.any():
                raise ValueError(
                    f"{definition.algorithm!r} diverged within the first {self.rounds * length} "
                    f"rows; the model is as it was before this call. {self.watch.advice()}"
                )


def shallow_copy(original: Any) -> Any:
    """`copy.copy` for a plain object, in a fraction of its time."""
    other = object.__new__(type(original))
    other.__dict__ = vars(original).copy()
    return other


def _spacing(rounds: int) -> int:
    """How far apart the possible starts of the window are, near this many rounds."""
    return 1 << max(0, rounds.bit_length() - _SIGNIFICANT_BITS)


@kernel
def _overlapping_rounds(
    rows: Any, room: Any, rule: Any, before: Any, orders: np.ndarray, at_end: bool, runs: Any
) -> Any:
    """The watch's pass with plain steps in it, of which none waits for the whole of the one before.

    A prediction is made at the iterate before last. The last step then changes it by its pull times the
    overlap of the two rows. A run's state is the iterate, the one before it, the last row, and then that
    row's pull and the largest response.
    """
    (multiples, states, totals, responses), length, steps = runs, orders.shape[1], rows[2]
    w, last, total = room_for(room[length]), room_for(room[length + 1]), room_for(room[length + 2])
    tally = before
    for run in range(len(multiples)):
        state, sums, tally = in_eights(states)[run][0], in_eights(totals)[run], before
        pull, largest, multiple = state[3][0, 0], state[3][0, 1], multiples[run]
        for j in range(len(w)):
            w[j], last[j], total[j] = state[1][j], state[2][j], sums[j] if len(sums) else zero(w)
        number = use = 0
        for t in range(np.uint64(len(steps))):
            for k in range(np.uint64(0 if use else length)):
                responses[k], tally = take_row(rows, t + k, room[k], rule, tally, run == 0)
            row = np.uint64(orders[np.uint64(number), np.uint64(use)])
            x, y, earlier, overlap = room[row], responses[row], -zero(w), -zero(w)
            for j in range(len(w)):
                earlier, overlap = earlier + w[j] * x[j], overlap + last[j] * x[j]
                w[j], last[j] = w[j] + pull * last[j], x[j]
            if len(sums) and not use and (t or not at_end):
                for j in range(len(w)):
                    total[j] += w[j]
            prediction, largest = lane_sum(earlier) + pull * lane_sum(overlap), max(largest, abs(y))
            if abs(prediction) > DIVERGENCE_FACTOR * largest:
                multiples[run] = 0
            pull, use = multiple * steps[t] * (y - prediction), use + 1
            if use == length:
                number, use = number + (len(orders) > 1), 0
        state[3][0, 0], state[3][0, 1] = pull, largest
        for j in range(len(w)):
            state[0][j], state[1][j], state[2][j] = w[j] + pull * last[j], w[j], last[j]
            if len(sums):
                sums[j] = total[j] + state[0][j] if at_end else total[j]
    return tally
