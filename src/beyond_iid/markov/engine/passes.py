"""One pass of any algorithm over rows in time order, by a compiled loop that follows its definition.

The general simulator feeds it a problem's path, `StreamRegressor` a user's rows, and `compare` a recording.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from beyond_iid._support.arguments import require_memory
from beyond_iid.markov.algorithms import Algorithm
from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.engine.step_lanes import DIVERGENCE_FACTOR, rounds_in_lanes
from beyond_iid.markov.engine.updates import move_arguments, packed_moves, with_update
from beyond_iid.markov.extensions import Method
from beyond_iid.native.borrowing import borrowed
from beyond_iid.native.jit import inline, kernel
from beyond_iid.native.vectors import eight_at, lane_sum

_BLOCK = 2**16  # rows whose order of use is laid out at a time
_NO_STEPS, _ANY_SEED = np.empty(0), np.random.SeedSequence(0)


class Pass:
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
        self.definition, self.rng, self.halts = definition, rng, halts
        # An entry a run. A schedule's steps multiply these.
        self.steps = np.outer(np.asarray(scales), [run.multiple for run in definition.runs]).ravel() * (
            definition.step or 1.0
        )
        shape = len(self.steps), definition.copies, 1 + definition.memory_vectors, len(start)
        require_memory(repr(definition.algorithm), 3 * 8 * np.prod(shape, dtype=float))
        self.states = np.zeros(shape)  # each copy's iterate, then its memory
        self.states[:, :, 0] = start
        self.updates = np.zeros(definition.copies, dtype=np.int64)  # so far, if a schedule needs them
        self.largest_response = 0.0
        self._one_round = None if definition.is_random else definition.uses(rng, 1)

    @property
    def iterates(self) -> np.ndarray:
        """The mean of the copies, a row a scale."""
        return self.combined(self.states[:, :, 0].mean(axis=1))

    @property
    def diverged(self) -> np.ndarray:
        """For each scale, whether a run has diverged. One that was halted has a step of zero."""
        lost = (self.steps == 0) | ~np.isfinite(self.states[:, :, 0]).all(axis=(1, 2))
        return lost.reshape(-1, len(self.definition.runs)).any(axis=1)

    def fork(self) -> Self:
        """A pass that goes on from here, and leaves this one as it is."""
        other = shallow_copy(self)
        other.steps, other.states = self.steps.copy(), self.states.copy()
        if self.definition.is_random:  # `deepcopy` would take as long as a thousand steps
            other.rng = np.random.Generator(type(self.rng.bit_generator)(_ANY_SEED))
            other.rng.bit_generator.state = self.rng.bit_generator.state
        return other

    def new_total(self, wanted: bool = True) -> np.ndarray:
        """Zeros for `advance` to add to, a row a run. Unless `wanted`, rows are empty and cost nothing."""
        return np.zeros((len(self.steps), self.states.shape[3] * wanted))

    def combined(self, rows: np.ndarray) -> np.ndarray:
        """The weighted sum of each scale's runs, as in extrapolation. `rows` has a row a run."""
        runs = self.definition.runs
        return np.sum([run.weight * rows[number :: len(runs)] for number, run in enumerate(runs)], axis=0)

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
        `moves` are for an update that takes one. Unless given, they are what the probes imply.
        """
        definition, length = self.definition, self.definition.round_length
        tuned = definition.is_plain and definition.step is not None and probes is None
        in_lanes = tuned and self.halts and at_end and len(self.steps) > len(definition.runs)
        alike = None if in_lanes or definition.step is None else self._one_round
        rounds, features, response = len(response) // length, read_only(features), read_only(response)
        if definition.takes_move and moves is None:
            onward = 0 * features if probes is None else features - probes
            moves = packed_moves(features, onward, float(probes is not None), 1.0, 0.0)
        probes = features if probes is None else read_only(probes)
        for first in range(0, rounds, at_once := max(1, rounds if alike else _BLOCK // length)):
            uses, ends = alike or definition.uses(self.rng, min(at_once, rounds - first))
            rows = features[(start := first * length) :], response[start:], uses, ends
            if in_lanes:
                self.largest_response = rounds_in_lanes(
                    rows, definition.batched, self.steps, self.states[:, :, 0], total, self.largest_response
                )
            else:
                self.largest_response = with_update(_rounds, definition)(
                    rows,
                    (probes[start:], self._scheduled(ends), rounds if alike else 1, length),
                    None if moves is None else read_only(moves[start:]),
                    (definition.batched, at_end, DIVERGENCE_FACTOR if self.halts else np.inf),
                    (self.steps, self.states, total),
                    self.largest_response,
                )

    def _scheduled(self, ends: np.ndarray) -> np.ndarray:
        """The schedule's step for each use of a sample in these rounds; nothing for a constant step."""
        if self.definition.step is not None:
            return _NO_STEPS
        if (copies := len(self.updates)) == 1 and not self.definition.batched:
            self.updates = self.updates + ends[-1]
            return self.definition.steps_at(np.arange(self.updates[0] - ends[-1], self.updates[0]) + 1)
        counts = np.diff(ends, prepend=0)
        taken: Any  # the updates of each copy
        if self.definition.batched:
            numbers, taken = (
                np.repeat(self.updates[0] + np.cumsum(counts > 0), counts),
                np.count_nonzero(counts),
            )
        else:
            owners = (np.arange(ends[-1]) - np.repeat(ends - counts, counts)) % copies
            taken, by_owner = np.bincount(owners, minlength=copies), np.argsort(owners, kind="stable")
            numbers = np.empty_like(owners)
            numbers[by_owner] = np.arange(1, len(owners) + 1) + np.repeat(
                self.updates - np.cumsum(taken) + taken, taken
            )
        self.updates = self.updates + taken
        return self.definition.steps_at(numbers)


def tail_averages(
    algorithm: Method, steps: ArrayLike, features: np.ndarray, response: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The algorithm's estimate from a start at zero, at each step size. A diverged one is infinite.

    `steps` take the place of a constant step, and multiply a schedule.
    """
    definition = Definition(algorithm)
    definition.step = definition.step and 1.0
    window = definition.window(algorithm.rounds(len(response)))
    run = Pass(definition, steps, np.zeros(features.shape[1]), rng)
    discarded, total = run.new_total(wanted=False), run.new_total()
    first, last = (n * definition.round_length for n in (max(window[0] - 1, 0), window[-1]))
    for rows, sums in (slice(first), discarded), (slice(first, last), total), (slice(last, None), discarded):
        run.advance(features[rows], response[rows], sums, at_end=True)
    with np.errstate(all="ignore"):
        return np.where(run.diverged[:, None], np.inf, run.combined(total) / len(window))


def shallow_copy(original: Any) -> Any:
    """`copy.copy` for a plain object, in a fraction of its time."""
    other = object.__new__(type(original))
    other.__dict__ = vars(original).copy()
    return other


def read_only(values: np.ndarray) -> np.ndarray:
    """A contiguous, read-only view of floats. With one array type, a kernel is compiled once."""
    view = np.ascontiguousarray(values, dtype=float).view()
    view.setflags(write=False)
    return view


_plain_update: Any = inline(Algorithm.update)


@kernel
def _rounds(
    update: Any,  # None for plain SGD's
    parameters: Any,
    rows: Any,
    extras: Any,
    moves: Any,  # None unless the update takes them
    rule: Any,
    runs: Any,
    largest_before: float,
) -> float:
    """The rounds that `uses` and `ends` lay out, so many times over, each a round's length further on."""
    (features, response, uses, ends), (probes, scheduled, repeats, length) = borrowed(rows), borrowed(extras)
    (batched, at_end, limit), (steps, states, total) = rule, borrowed(runs)
    copies, dimension, largest = states.shape[1], states.shape[3], largest_before
    anchor = np.empty(dimension)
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
                    row, state = np.uint64(repeat * length + uses[use]), own_states[np.uint64(copy)]
                    w, y = state[0], response[row]
                    prediction = dot(borrowed(anchor) if batched else w, probes[row])
                    largest = abs(y) if abs(y) > largest else largest
                    if abs(prediction) > limit * largest or not step:
                        steps[run] = step = 0.0
                        break
                    own = step * share * scheduled[use] if len(scheduled) else step * share
                    if update is None:
                        _plain_update(parameters, w, state[1:], features[row], y - prediction, own)
                    else:
                        move = move_arguments(borrowed(moves), row)
                        update(parameters, w, state[1:], features[row], y - prediction, own, *move)
                    copy = copy + 1 if copy + 1 < copies else 0
                if at_end:
                    _add_mean(total, states, run)
                first = end
    return largest


@inline
def dot(w: np.ndarray, x: np.ndarray) -> float:
    """⟨w, x⟩ as eight sums, since a step must wait for each addition of the longest one."""
    rest, whole = 0.0, len(w) & -8
    for j in range(np.uint64(whole), np.uint64(len(w))):
        rest += w[j] * x[j]
    if not whole:
        return rest
    sums = eight_at(w, 0) * eight_at(x, 0)
    for j in range(8, whole, 8):
        sums += eight_at(w, j) * eight_at(x, j)
    return lane_sum(sums) + rest


@inline
def _add_mean(total: np.ndarray, states: np.ndarray, run: int) -> None:
    share = 1 / states.shape[1]
    for copy in range(states.shape[1]):
        for j in range(total.shape[1]):
            total[run, j] += share * states[run, copy, 0, j]
