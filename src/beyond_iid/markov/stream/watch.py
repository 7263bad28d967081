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

from typing import Any

import numpy as np

from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.engine.passes import dot, read_only, shallow_copy
from beyond_iid.native.borrowing import borrowed
from beyond_iid.native.jit import kernel

_BUCKETS = 32
_TRIMMED = 4  # the largest buckets, which a few wild rows may fill
_WORST_RATIO = 2  # of the errors to the response's spread: R² = −3
_STABLE_BELOW = 2  # step·|x|²
_WILD, _WILD_VALUE = 20, 17**2  # |x|² and one feature's square, each over its usual size
_MEMORY = 256  # the rows over which that size is averaged


class Watch:
    """Sums of the rows (x, y, 1) in each bucket and with each sign, and their lengths."""

    def __init__(self, definition: Definition, dimension: int) -> None:
        self.definition, self.sums = definition, np.zeros((2 * _BUCKETS, dimension + 2))
        self.rows = self.wild_rows = self.longest_row = 0
        self.longest_square = self.usual_square = self.highest_gain = 0.0
        self._used = definition.pattern.kept if definition.pattern else definition.round_length
        self._sharing = self._used if definition.batched else 1
        self._multiple = max(run.multiple for run in definition.runs) / self._sharing

    def fork(self) -> "Watch":
        """A watch that goes on from here, and leaves this one as it is."""
        other = shallow_copy(self)
        other.sums = self.sums.copy()
        return other

    def taken(self, features: np.ndarray, response: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Take in the next rows. Return them with the wild ones damped, and a 1 for any intercept."""
        steps = self._steps(len(response))
        if not self.rows:  # no row is usual yet, and a user's update may suit rows of any length
            self.usual_square = _STABLE_BELOW / steps[0] if self.definition.is_plain else np.inf
        x, y = np.empty((len(response), self.sums.shape[1] - 2)), np.empty(len(response))
        row, square, gain, self.usual_square, self.wild_rows = _take(
            read_only(features),
            read_only(response),
            steps,
            x,
            y,
            self.sums,
            self.rows,
            self.usual_square,
            self.wild_rows,
        )
        if not square < np.inf and not np.isfinite(features).all():
            raise ValueError("Input X contains NaN or infinity")
        if square > self.longest_square:
            self.longest_row, self.longest_square = self.rows + row, square
        self.rows, self.highest_gain = self.rows + len(y), max(self.highest_gain, gain * self._sharing)
        return x, y

    @property
    def is_stable(self) -> bool:
        """Whether no step so far could have been unstable."""
        return self.definition.is_plain and self.highest_gain <= _STABLE_BELOW

    def has_blown_up(self, weights: np.ndarray) -> bool:
        """Whether these weights predict far worse than a constant."""
        with np.errstate(all="ignore"):
            columns = self.sums[:, :-2] @ weights, self.sums[:, -2], self.sums[:, -1]
            plus, minus = np.array(columns).T.reshape(2, _BUCKETS, 3)
            (predicted, response, signs), (reached, mean, _) = (
                (plus - minus).T,
                (plus + minus).sum(axis=0) / self.rows,
            )
            # A run that is still on its way from 0 to the mean response is slow, and has not blown up.
            reached = min(max(reached, min(mean, 0)), max(mean, 0))
            spread = response - mean * signs
            errors = predicted - reached * signs - spread
            if np.abs(spread).max() <= 1e-9 * np.abs(response).max():  # the response is constant
                spread = response
            errors, spread = np.hypot.accumulate(np.sort(np.abs([errors, spread])), axis=1)
        return not all(errors[last] <= _WORST_RATIO * spread[last] for last in (-1, -1 - _TRIMMED))

    def _steps(self, count: int) -> np.ndarray:
        """The longest step of each of the next rows, to within a round; or one step for all."""
        if (definition := self.definition).step is not None:
            return np.array([self._multiple * definition.step])
        numbers = np.arange(self.rows, self.rows + count)
        if (rows := definition.round_length * self._sharing * definition.copies) > 1:
            numbers = numbers * self._used // rows
        return self._multiple * definition.steps_at(numbers + 1)

    def advice(self) -> str:
        """The likeliest cause of trouble, and its cure."""
        return (
            f"The longest row is row {self.longest_row} (from 0), with |x|^2 = {self.longest_square:.3g}. "
            "Check that row, scale the features, or take a smaller step: "
            "one below 2/|x|^2 for every row x is stable"
        )


@kernel
def _take(
    features: np.ndarray,
    response: np.ndarray,
    steps: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    sums: np.ndarray,
    first: int,
    usual: float,
    wild: int,
) -> Any:
    """The longest row and its |x|², the highest gain, the new usual |x|², and the count of wild rows."""
    features, dimension = borrowed(features), x.shape[1]
    longest, largest, highest, ratio = 0, 0.0, 0.0, min(_WILD, 2 + _WILD_VALUE / dimension)
    for t in range(len(response)):
        square = dot(features[t], features[t]) + (dimension - features.shape[1])
        if not square <= largest:
            longest, largest = t, square if square < np.inf else np.inf
        step, scale = steps[t if len(steps) > 1 else 0], 1.0
        gain = step * square
        highest = gain if gain > highest else highest
        if gain > _STABLE_BELOW and square > ratio * usual:
            wild, square = wild + 1, max(ratio * usual, _STABLE_BELOW / step)
            scale = np.sqrt(min(wild, gain)) / gain
        share = 1 / _MEMORY if first + t >= _MEMORY else 1 / (first + t + 1)
        usual = (1 - share) * usual + share * square if first + t else square
        bits = np.uint64(first + t + 1)  # the row's number decides, so the sizes of chunks do not matter
        for _ in range(3):
            bits *= np.uint64(0x9E3779B97F4A7C15)
            bits ^= bits >> np.uint64(32)
        bucket = borrowed(sums)[bits % np.uint64(_BUCKETS) + (bits >> np.uint64(63)) * np.uint64(_BUCKETS)]
        for j in range(features.shape[1]):
            x[t, j] = value = scale * features[t, j]
            bucket[j] += value
        if dimension > features.shape[1]:
            x[t, -1] = scale
            bucket[-3] += scale
        y[t] = scale * response[t]
        bucket[-2] += y[t]
        bucket[-1] += 1
    return longest, largest, highest, usual, wild
