"""Arrays with about 30 significant digits, each held as the unevaluated sum of two float64 arrays.

Sums and products follow Dekker (1971). Matrix products follow Ozaki, Ogita, Oishi and Rump (2012): the
factors are cut into slices so short that BLAS multiplies them without any rounding.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

MOST_SLICES = 2
_SPLITTER = 2.0**27 + 1


@dataclass(frozen=True)
class DoubleDouble:
    """The array `high + low`, where `high` is the nearest float64."""

    high: np.ndarray
    low: np.ndarray

    @staticmethod
    def of(values: Any) -> "DoubleDouble":
        high = np.asarray(values, dtype=float)
        return DoubleDouble(high, np.zeros(high.shape))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.high.shape

    def __getitem__(self, index: Any) -> "DoubleDouble":
        return DoubleDouble(self.high[index], self.low[index])

    def reshape(self, *shape: int) -> "DoubleDouble":
        return DoubleDouble(self.high.reshape(shape), self.low.reshape(shape))

    def transpose(self, *axes: int) -> "DoubleDouble":
        return DoubleDouble(self.high.transpose(axes), self.low.transpose(axes))

    def __add__(self, other: "DoubleDouble") -> "DoubleDouble":
        total = _exact_sum(self.high, other.high)
        return _exact_sum(total.high, total.low + (self.low + other.low))

    def __neg__(self) -> "DoubleDouble":
        return DoubleDouble(-self.high, -self.low)

    def __mul__(self, other: "DoubleDouble") -> "DoubleDouble":
        (a, b), (c, d) = _halves(self.high), _halves(other.high)
        product = self.high * other.high
        rounding = ((a * c - product) + a * d + b * c) + b * d
        return _exact_sum(product, rounding + (self.high * other.low + self.low * other.high))

    def __matmul__(self, other: "DoubleDouble") -> "DoubleDouble":
        return self.times(other, MOST_SLICES)

    def times(self, other: "DoubleDouble", slices: int) -> "DoubleDouble":
        """The matrix product. Each slice, up to two, adds about 20 bits to float64's 53.

        The error is relative to the largest entries of a row of `self` and a column of `other`.
        """
        bits = (52 - self.high.shape[-1].bit_length()) // 2
        left, left_rest = _slices(self, -1, bits, slices)
        right, right_rest = _slices(other, -2, bits, slices)
        leading, rest = left[0] @ right[0], left[0] @ right_rest[-1] + left_rest[-1] @ other.high
        if slices == 1:
            return _exact_sum(leading, rest)
        total = _exact_sum(leading, left[0] @ right[1] + left[1] @ right[0])
        return _exact_sum(total.high, total.low + (rest + left[1] @ right_rest[0]))


def rounded(array: Any) -> np.ndarray:
    """The nearest float64 array to one of either precision."""
    return array.high if isinstance(array, DoubleDouble) else array


def _exact_sum(first: np.ndarray, second: np.ndarray) -> DoubleDouble:
    total = first + second
    taken = total - first
    return DoubleDouble(total, (first - (total - taken)) + (second - taken))


def _halves(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two arrays of 26-bit numbers that sum to `values`."""
    scaled = _SPLITTER * values
    upper = scaled - (scaled - values)
    return upper, values - upper


def _slices(
    matrix: DoubleDouble, axis: int, bits: int, count: int
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Leading slices of `bits` bits, on a grid shared along `axis`, and what is left after each."""
    exponent = np.frexp(np.abs(matrix.high).max(axis=axis, keepdims=True))[1]
    slices, remainders, remainder = [], [], matrix.high
    for index in range(1, count + 1):
        rounder = np.ldexp(1.5, exponent + 52 - index * bits)  # adding it rounds to the slice's grid
        slices.append((remainder + rounder) - rounder)
        remainder = remainder - slices[-1]
        remainders.append(remainder + matrix.low)
    return slices, remainders
