"""Least squares from a triangular factor of the rows, which never squares their condition number.

The table [X y] is reduced, a block of rows at a time, to a triangle R with ‖R·v‖ = ‖[X y]·v‖ for every v.
With an intercept, the columns are kept about their running means, so neither an offset nor one wild row
costs digits.

One rule decides the rank. A column is known only up to its *rounding*: 2ε of its length, for the numbers as
they were stored, and (8 + √rows + √columns·(1 + block/3))·ε of its length about its mean, for the arithmetic
here. The last term is for rows that repeat, as a sticky chain's do, whose errors add up over a block. With
each column in units of its rounding, a direction is *free* if its singular value is at most 1. No unit and
no order of the columns changes that. The rows do not determine a coefficient that moves along a free
direction.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import blas, lapack

from beyond_iid._support.arguments import require_memory

_EPSILON = float(np.finfo(float).eps)
_BLOCK_FLOATS, _SHORTEST_BLOCK = 2**15, 256  # a block stays in the processor's cache
_HARMLESS = 1e-9  # a change in the fitted values, beside their length about the origin
_MOST_FREE_SHARE = 1e-4  # of a contrast that counts as determined
_SAFE, _LEAST_SQUARE = 1e-4, 1e-200  # the least eigenvalue of scaled sums; a square that keeps its digits


class Fit:
    """The least-squares solution of `design @ v = response`, whose columns are known up to `rounding`.

    Attributes
    ----------
    solution : numpy.ndarray
        The v that is shortest in units of the rounding.
    whitener : numpy.ndarray
        `design @ whitener` has orthonormal columns, as many as the `rank`.
    free : numpy.ndarray
        A column for each free direction.
    """

    def __init__(self, design: np.ndarray, response: np.ndarray, rounding: np.ndarray) -> None:
        self._used = used = rounding > 0  # a column of zeros has no scale, so it is kept apart from the rest
        self.design, self.rounding = design, np.where(used, rounding, _EPSILON)
        scaled, units = design / self.rounding, self.rounding[:, None]
        if (inverse := _inverse_if_clearly_full_rank(scaled)) is not None:
            solution, self.whitener, self.free = blas.dtrsv(scaled, response), inverse / units, inverse[:, :0]
        else:
            left, values, right = np.linalg.svd(scaled[:, used])
            if not used.all():  # the axes of the columns of zeros are the last free directions
                axes = np.eye(len(used))
                right = np.vstack([right @ axes[used], axes[~used]])
            rank = np.count_nonzero(values > 1)
            inverse = right[:rank].T / values[:rank]
            solution = inverse @ (response @ left[:, :rank])
            self.whitener, self.free = inverse / units, right[rank:].T / units
        self.solution, self.rank = solution / self.rounding, inverse.shape[1]

    def determines(self, contrasts: np.ndarray) -> np.ndarray:
        """For each row c, whether ⟨c, v⟩ is the same for every best fit, as far as rounding can show."""
        moved, blur = lengths((contrasts @ self.free).T), lengths((contrasts @ self.whitener).T)
        return moved <= np.minimum(blur, _MOST_FREE_SHARE * lengths((contrasts / self.rounding).T))

    def shortest(self, solution: np.ndarray, basis: np.ndarray, shift: ArrayLike = 0.0) -> np.ndarray:
        """The shortest weights `basis @ v + shift`, over the v that differ from `solution` by a free move.

        A free direction is itself rounded. So a move so long that it would change the fit is not made.
        """
        weights = basis @ solution + shift
        if not (self.rank and self.free.size):
            return weights
        among_used = self.free[:, : self._used.sum() - self.rank]
        free = np.where(self.determines(basis)[:, None], 0, basis @ among_used)
        move = free @ np.linalg.lstsq(free, weights)[0]
        step, offset = np.linalg.solve(basis, np.transpose(np.broadcast_arrays(move, shift))).T
        harm = blas.dnrm2(np.append(self.design @ step, self.rounding * step))
        allowed = _HARMLESS * blas.dnrm2(self.design @ solution) + 4 * blas.dnrm2(self.rounding * offset)
        return weights - move if harm <= allowed else weights


@dataclass(frozen=True)
class Factor:
    """Stands for `count` rows (x, y), or (1, x, y) with an intercept, each less `origin`.

    `rows` has their sums of squares and products. It is a triangle once `count` is past its width.

    >>> import numpy as np
    >>> from beyond_iid.markov.engine.least_squares import Factor
    >>> x = 1e9 + np.arange(5.0)[:, None]
    >>> Factor.empty(1, intercept=True).extended(x, 2 * x[:, 0] - 2e9).weights()[0].round(9)
    np.float64(2.0)
    """

    rows: np.ndarray
    origin: np.ndarray
    count: int
    intercept: bool

    @classmethod
    def empty(cls, features: int, intercept: bool = False) -> Self:
        """That of no rows."""
        width = intercept + features + 1
        require_memory(f"least squares in dimension {features}", 8 * 8.0 * width**2)
        return cls(np.empty((0, width)), np.zeros(width), 0, intercept)

    @classmethod
    def of(cls, features: np.ndarray, response: np.ndarray, intercept: bool = False) -> Self:
        """That of these rows."""
        return cls.empty(features.shape[1], intercept).extended(features, response)

    @property
    def block_length(self) -> int:
        """How many rows are reduced at a time."""
        return max(_SHORTEST_BLOCK, _BLOCK_FLOATS // len(self.origin))

    def extended(self, features: np.ndarray, response: np.ndarray) -> Self:
        """The factor with these rows too."""
        factor, length, zero = self, self.block_length, np.zeros_like(self.origin)
        for first in range(0, len(response), length):
            block = slice(first, first + length)
            table = np.empty((len(response[block]), len(zero)), order="F")
            table[:, 0], table[:, self.intercept : -1], table[:, -1] = 1, features[block], response[block]
            factor = factor.joined(Factor(table, zero, len(table), self.intercept))
        return factor

    def joined(self, other: "Factor") -> Self:
        """The factor of the rows of both."""
        if not other.count:
            return self
        count, origin, width = self.count + other.count, self.origin, len(self.origin)
        if self.intercept:
            origin = (self._sums() + other._sums()) / count
            origin[0] = 0
        top, below = self.about(origin), other.about(origin)
        if self.count <= width:
            top, below = np.zeros((width, width), order="F"), np.concatenate([top, below])
        if count > width:
            below = lapack.dtpqrt(0, min(max(width // 16, 8), 32, width), top, below)[0]
        return replace(self, rows=below, origin=origin, count=count)

    def about(self, origin: np.ndarray) -> np.ndarray:
        """`rows` as they would be with another origin."""
        if not (self.intercept and self.count):
            return self.rows
        return np.asarray(blas.dger(1.0, self.rows[:, 0], self.origin - origin, a=self.rows))

    def rounding(self, offsets: ArrayLike = 0.0) -> np.ndarray:
        """That of each column. `offsets` were taken from the features after they had been stored."""
        spread, origin = lengths(self.rows), self.origin.copy()
        origin[self.intercept : -1] += offsets
        stored = np.hypot(spread, np.sqrt(self.count) * origin)
        in_block = np.sqrt(len(origin)) * (1 + min(self.count, self.block_length) / 3)
        return _EPSILON * (2 * stored + (8 + np.sqrt(self.count) + in_block) * spread)

    def fit(self, offsets: ArrayLike = 0.0) -> Fit:
        """The fit about the origin, whose solution `basis` turns into weights."""
        used = self.rows[: len(self.origin) - 1] if self.count > len(self.origin) else self.rows
        return Fit(used[:, :-1], used[:, -1], self.rounding(offsets)[:-1])

    def weights(self, offsets: ArrayLike = 0.0) -> np.ndarray:
        """The shortest least-squares weights, with the intercept last if there is one."""
        if 0 < self.count < len(self.origin) - 1:  # the shortest fit through every row is a sum of the rows
            x, y = (rows := self.about(0 * self.origin))[:, :-1], rows[:, -1]
            if (shares := safe_solution(blas.dsyrk(1.0, x), y)) is not None:
                return np.roll(shares @ x, -self.intercept)
        fit, shift = self.fit(offsets), np.zeros(len(self.basis))
        shift[-1] = self.origin[-1]
        return fit.shortest(fit.solution, self.basis, shift)

    def instrumented_weights(self) -> np.ndarray:
        """For features (x, z) and no intercept: the shortest w with Σ x (y − ⟨z, w⟩) = 0, as in LSTD."""
        half, rounding = len(self.origin) // 2, self.rounding()
        x, rest = self.rows[:half, :half], self.rows[:half, half:]
        if self.count <= len(self.origin):
            x, rest = self.rows[:, :half], self.rows[:, half:]
        projected = (x @ Fit(x, rest[:, -1], rounding[:half]).whitener).T @ rest
        fit = Fit(projected[:, :-1], projected[:, -1], rounding[half:-1])
        return fit.shortest(fit.solution, np.eye(half))

    @cached_property
    def basis(self) -> np.ndarray:
        """From a solution about the origin to weights, but for the response's own origin."""
        basis = np.eye(len(self.origin) - 1, k=int(self.intercept))
        if self.intercept:
            basis[-1] = 1, *-self.origin[1:-1]
        return basis

    def _sums(self) -> np.ndarray:
        return np.asarray(self.count * self.origin + self.rows[:, 0] @ self.rows)


class RunningFactor:
    """The factor of rows that come in chunks. Rows wait for a whole block, so the chunks change no digit.

    Attributes are replaced, never changed, so a shallow copy is safe.
    """

    def __init__(self, features: int, intercept: bool = False) -> None:
        self._reduced, self._waiting = Factor.empty(features, intercept), np.empty((0, features + 1))

    def add(self, features: np.ndarray, response: np.ndarray) -> None:
        """Take in the next rows."""
        length = self._reduced.block_length
        room = -len(self._waiting) % length
        self._waiting = np.concatenate([self._waiting, np.column_stack([features[:room], response[:room]])])
        if len(response) >= room:
            end = len(response) - (len(response) - room) % length
            self._reduced = self.factor().extended(features[room:end], response[room:end])
            self._waiting = np.column_stack([features[end:], response[end:]])

    def factor(self) -> Factor:
        """That of all rows so far."""
        return self._reduced.extended(self._waiting[:, :-1], self._waiting[:, -1])


def lengths(matrix: np.ndarray) -> np.ndarray:
    """Of each column, with no square that could overflow or vanish."""
    return np.array([blas.dnrm2(column) if len(column) else 0.0 for column in matrix.T])


def safe_solution(sums: np.ndarray, right: np.ndarray) -> np.ndarray | None:
    """The solution from the upper half of sums of products, if that keeps about eleven digits.

    Rounding moves a sum by about ε of the two columns' lengths. So with every column scaled to a length of 1,
    the inverse, whose norm LAPACK estimates, must be small.
    """
    if not _LEAST_SQUARE < sums.diagonal().min() <= sums.diagonal().max() < 1 / _LEAST_SQUARE:
        return None
    (lower, failed), sizes = lapack.dpotrf(sums.T, lower=1, clean=0), np.sqrt(sums.diagonal())
    lower /= sizes[:, None]
    if failed or min(lower.diagonal().min() ** 2, lapack.dpocon(lower, 1, "L")[0]) < _SAFE:
        return None
    return np.asarray(lapack.dpotrs(lower, right / sizes, lower=1)[0] / sizes)


def _inverse_if_clearly_full_rank(matrix: np.ndarray) -> np.ndarray | None:
    """The inverse of a triangle, if its size shows that all singular values are above 1. It saves an SVD."""
    if matrix.shape[0] != matrix.shape[1] or np.tril(matrix, -1).any():
        return None
    inverse, failed = lapack.dtrtri(matrix)
    return None if failed or not blas.dnrm2(inverse.ravel("K")) < 1 else np.asarray(inverse)
