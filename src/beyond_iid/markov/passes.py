"""One pass of an algorithm over recorded rows, at several step sizes at once, starting from zero."""

import numpy as np
from numpy.typing import ArrayLike

from beyond_iid.arguments import require_memory
from beyond_iid.markov.algorithms import Algorithm, MiniBatch, Parallel, Replay
from beyond_iid.native.jit import inline, kernel

# A run has diverged once it predicts this many times the largest response that it has met.
DIVERGENCE_FACTOR = 1e4

_BLOCK = 2**16  # rows whose order of use is laid out at a time


class Pass:
    """The state of `algorithm` between rounds. `steps` take the place of its own step."""

    def __init__(
        self, algorithm: Algorithm, steps: ArrayLike, dimension: int, rng: np.random.Generator
    ) -> None:
        self.algorithm = algorithm
        self.steps = np.array(steps, dtype=float)
        self.rng = rng
        copies = algorithm.instances if isinstance(algorithm, Parallel) else 1
        require_memory(repr(algorithm), 8 * copies * len(self.steps) * dimension)
        self.weights = np.zeros((copies, len(self.steps), dimension))
        self.diverged = np.zeros(len(self.steps), dtype=bool)
        self.largest_response = 0.0

    def advance(self, features: np.ndarray, response: np.ndarray, total: np.ndarray) -> None:
        """Run the whole rounds in these rows, adding to `total` the iterate that each one contributes.

        That is the iterate which ends the round, or which starts it if the window omits the last one.
        """
        length = self.algorithm.round_length
        rounds, at_once = len(response) // length, max(1, _BLOCK // length)
        for first in range(0, rounds, at_once):
            starts = length * np.arange(first, min(first + at_once, rounds))
            self._follow(features, response, starts[:, None] + self._orders(len(starts)), total)

    def _follow(
        self, features: np.ndarray, response: np.ndarray, rows: np.ndarray, total: np.ndarray
    ) -> None:
        """Run a round for each line of `rows`, on the row numbers in that line."""
        self.largest_response = _run_rounds(
            _read_only(features),
            _read_only(response),
            np.ascontiguousarray(rows),
            self.steps,
            isinstance(self.algorithm, MiniBatch),
            self.algorithm.window(1).start == 1,
            self.weights,
            total,
            self.diverged,
            self.largest_response,
        )
        self.diverged |= ~np.isfinite(self.weights).all(axis=(0, 2))

    def _orders(self, rounds: int) -> np.ndarray:
        """`Algorithm.order` for many rounds; a single line where it is the same in each."""
        if isinstance(self.algorithm, Replay):
            buffer = self.algorithm.buffer
            return self.algorithm.gap + self.rng.integers(buffer, size=(rounds, buffer))
        return self.algorithm.order(self.rng)


def tail_averages(
    algorithm: Algorithm,
    steps: ArrayLike,
    features: np.ndarray,
    response: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """The estimate at each step size, over the algorithm's own window. A diverged one is infinite."""
    rounds = algorithm.rounds(len(response))
    half = rounds // 2 * algorithm.round_length
    run = Pass(algorithm, steps, features.shape[1], rng)
    discarded, total = np.zeros((2, *run.weights.shape[1:]))
    run.advance(features[:half], response[:half], discarded)
    run.advance(features[half:], response[half:], total)
    return np.where(run.diverged[:, None], np.inf, total / len(algorithm.window(rounds)))


def _read_only(values: np.ndarray) -> np.ndarray:
    """One array type for the kernel, so that it is compiled once."""
    view = np.ascontiguousarray(values, dtype=float).view()
    view.flags.writeable = False
    return view


@kernel
def _run_rounds(
    features: np.ndarray,
    response: np.ndarray,
    rows: np.ndarray,
    steps: np.ndarray,
    one_step_a_round: bool,
    adds_at_end: bool,
    weights: np.ndarray,
    total: np.ndarray,
    diverged: np.ndarray,
    largest: float,
) -> float:
    copies, lanes, dimension = weights.shape
    uses = rows.shape[1]
    moved = weights.copy() if one_step_a_round else weights  # a mini-batch reads the round's first weights
    share = 1 / uses if one_step_a_round else 1.0
    for n in range(len(rows)):
        if not adds_at_end:
            _add_mean(total, weights)
        for use in range(uses):
            row, k = rows[n, use], use if copies > 1 else 0
            largest = max(largest, abs(response[row]))
            for s in range(lanes):
                if diverged[s]:
                    continue
                prediction = 0.0
                for j in range(dimension):
                    prediction += weights[k, s, j] * features[row, j]
                diverged[s] = not abs(prediction) <= DIVERGENCE_FACTOR * largest
                pull = share * steps[s] * (response[row] - prediction)
                for j in range(dimension):
                    moved[k, s, j] += pull * features[row, j]
        if one_step_a_round:
            for s in range(lanes):
                for j in range(dimension):
                    weights[0, s, j] = moved[0, s, j]
        if adds_at_end:
            _add_mean(total, weights)
    return largest


@inline
def _add_mean(total: np.ndarray, weights: np.ndarray) -> None:
    copies, lanes, dimension = weights.shape
    share = 1 / copies
    for k in range(copies):
        for s in range(lanes):
            for j in range(dimension):
                total[s, j] += share * weights[k, s, j]
