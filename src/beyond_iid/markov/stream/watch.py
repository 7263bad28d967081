"""Keeping a stream's steps stable: damping wild rows, and noticing weights that have blown up all the same.

A step multiplies the error along its row x by 1 − g, where the *gain* g is step·|x|². A row is *wild* if g is
past 2 and |x|² is over 20 times its mean in the last few hundred rows; or over 2 + 289/d times in dimension
d, so that one value of 17 times the usual size counts however many others there are. The k-th wild row is
scaled, with its response, to a gain of min(k/g, 1). So a glitch all but drops out, while long rows that keep
coming, such as those of a rare feature, are learnt. The scale depends on the features alone, so it biases no
linear model.

A step that is too long for the usual rows is left to diverge. To see that early without keeping the rows,
each is added with a random sign to one of 32 buckets. Residuals are linear in the rows, so for any weights
the buckets' residuals have about the sum of squares that the rows' have.
"""

from typing import Any, NamedTuple

import numpy as np

from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.engine.passes import read_only
from beyond_iid.markov.stream.products import AHEAD
from beyond_iid.native.jit import inline, kernel
from beyond_iid.native.vectors import Vectors, eight_at, in_eights, lane_sum, prefetch, zero

_BUCKETS = 32
_TRIMMED = 4  # the largest buckets, which a few wild rows may fill
_WORST_RATIO = 2  # of the errors to the response's spread: R² = −3
_STABLE_BELOW = 2  # step·|x|²
_WILD, _WILD_VALUE = 20, 17**2  # |x|² and one feature's square, each over its usual size
_MEMORY = 256  # the rows over which that size is averaged
_UNROLLED = 32  # kernels are compiled for each width up to this


class Tally(NamedTuple):
    """What the rows so far have shown. The longest square is NaN once a number has been NaN."""

    rows: int
    wild_rows: int
    usual_square: float
    longest_row: int
    longest_square: float
    highest_gain: float


class Watch:
    """Sums of the rows in each bucket and with each sign, and a tally of their lengths.

    A row that is taken in gets a 1 for any intercept, and then zeros to fill its last vector of eight.
    """

    def __init__(self, definition: Definition, features: int, intercept: bool = False) -> None:
        self.definition, self.width = definition, -(-(features + intercept) // 8) * 8
        self.sums = np.zeros((2 * _BUCKETS, self.width + 8))  # of x, then of y and of 1
        self._used = definition.pattern.kept if definition.pattern else definition.round_length
        self._sharing = self._used if definition.batched else 1
        multiple = max(run.multiple for run in definition.runs) / self._sharing
        ratio = min(float(_WILD), 2 + _WILD_VALUE / (features + intercept))
        self._rule = intercept * np.eye(1, self.width, features)[0], multiple, ratio
        # No row is usual yet, and a user's update may suit rows of any length.
        first_step = multiple * float(definition.steps_at(np.ones(1, np.int64))[0])
        self.tally = Tally(0, 0, _STABLE_BELOW / first_step if definition.is_plain else np.inf, 0, 0.0, 0.0)

    def taken(self, features: np.ndarray, response: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Take in the next rows, and return them with the wild ones damped."""
        x = self.take(_copy, features, response, len(response), y := np.empty(len(response)))
        return x.array.reshape(-1, self.width), y

    def take(self, loop: Any, features: np.ndarray, response: np.ndarray, room: int, *more: Any) -> Vectors:
        """Run a kernel that calls `take_row` on each of the next rows. It gets `room` for so many."""
        rows = read_only(features), read_only(response), self._steps(len(response))
        out = Vectors(room, self.width // 8, lanes=8, fixed=self.width <= _UNROLLED)
        self.tally = Tally(*loop(rows, out, (self.sums, *self._rule), tuple(self.tally), *more))
        if not self.tally.longest_square < np.inf:
            require_finite(features, response)
        return out

    @property
    def is_stable(self) -> bool:
        """Whether no step so far could have been unstable."""
        return self.definition.is_plain and self.tally.highest_gain * self._sharing <= _STABLE_BELOW

    def has_blown_up(self, weights: np.ndarray) -> bool:
        """Whether these weights predict far worse than a constant."""
        with np.errstate(all="ignore"):
            columns = self.sums[:, : len(weights)] @ weights, self.sums[:, -8], self.sums[:, -7]
            plus, minus = np.array(columns).T.reshape(2, _BUCKETS, 3)
            predicted, response, signs = (plus - minus).T
            reached, mean, _ = (plus + minus).sum(axis=0) / self.tally.rows
            # A run that is still on its way from 0 to the mean response is slow, and has not blown up.
            reached = min(max(reached, min(mean, 0)), max(mean, 0))
            spread = response - mean * signs
            errors = predicted - reached * signs - spread
            if np.abs(spread).max() <= 1e-9 * np.abs(response).max():  # the response is constant
                spread = response
            errors, spread = np.hypot.accumulate(np.sort(np.abs([errors, spread])), axis=1)
        return not all(errors[last] <= _WORST_RATIO * spread[last] for last in (-1, -1 - _TRIMMED))

    def _steps(self, count: int) -> np.ndarray:
        """The step of each of the next rows, to within a round."""
        if (definition := self.definition).step is not None:
            return np.full(count, definition.step)
        numbers = np.arange(self.tally.rows + 1, self.tally.rows + count + 1)
        if (rows := definition.round_length * self._sharing * definition.copies) > self._used:
            numbers = (numbers - 1) * self._used // rows + 1
        return definition.steps_at(numbers)

    def advice(self) -> str:
        """The likeliest cause of trouble, and its cure."""
        row, square = self.tally.longest_row, self.tally.longest_square
        return (
            f"The longest row is row {row} (from 0), with |x|^2 = {square:.3g}. "
            "Check that row, scale the features, or take a smaller step: "
            "one below 2/|x|^2 for every row x is stable"
        )


def require_finite(features: np.ndarray, response: np.ndarray) -> None:
    """Refuse rows that hold NaN or infinity."""
    if not (np.isfinite(features).all() and np.isfinite(response).all()):
        raise ValueError("the rows must be finite")


@kernel
def _copy(rows: Any, x: Any, rule: Any, tally: Any, y: np.ndarray) -> Any:
    for t in range(np.uint64(len(y))):
        y[t], tally = take_row(rows, t, x[t], rule, tally, True)
    return tally


@inline
def take_row(rows: Any, t: Any, x: Any, rule: Any, tally: Any, to_bucket: bool) -> Any:
    """Put the t-th row in `x`, damped if it is wild. The result is its response, and the new tally."""
    (features, response, steps), (sums, constant, multiple, ratio) = rows, rule
    number, wild, usual, longest, largest, highest = tally
    squares, y, step = zero(x), response[t], multiple * steps[t]
    for j in range(len(x)):
        prefetch(features, np.int64(t) * features.shape[1] + 8 * j + AHEAD)
        x[j] = entry = eight_at(features[t], 8 * j) + in_eights(constant)[j]
        squares += entry * entry
    square = lane_sum(squares) + 0 * y
    if square > largest or np.isnan(square):
        longest, largest = number, square
    gain = step * square
    highest = gain if gain > highest else highest
    if gain > _STABLE_BELOW and square > ratio * usual:
        wild, square = wild + 1, max(ratio * usual, _STABLE_BELOW / step)
        scale = np.sqrt(min(wild, gain)) / gain
        y *= scale
        for j in range(len(x)):
            x[j] *= scale
    share = 1 / _MEMORY if number >= _MEMORY else 1 / (number + 1)
    usual = (1 - share) * usual + share * square if number else square
    if to_bucket:
        bits = np.uint64(number + 1)  # the row's number decides, so the sizes of chunks do not matter
        for _ in range(3):
            bits *= np.uint64(0x9E3779B97F4A7C15)
            bits ^= bits >> np.uint64(32)
        bucket = in_eights(sums)[bits % np.uint64(_BUCKETS) + (bits >> np.uint64(63)) * np.uint64(_BUCKETS)]
        for j in range(len(x)):
            bucket[j] += x[j]
        bucket[len(x), 0] += y
        bucket[len(x), 1] += 1
    return y, (number + 1, wild, usual, longest, largest, highest)
