"""A stream's rows, reduced for least squares: all of them together, and each batch of consecutive rows.

Rows wait for a whole *piece*, whose ends depend on their numbers alone, so chunks change no digit. A piece
goes into sums of products where those are safe, as they cost a fraction of what a triangular factor does, and
into a factor otherwise. Rounding moves a sum by about ε of the two columns' lengths. So the sums are safe if
the features' stay positive definite when each square loses 1e-4 of itself, and all do when each loses 1e-10.
Then the weights keep about eleven digits and the residuals' square five, whatever rows come later. Further
rows only add to the sums, so one such check holds until some square has grown fourfold.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.linalg import lapack

from beyond_iid._support.arguments import require_memory
from beyond_iid.markov.engine.least_squares import Factor
from beyond_iid.markov.engine.passes import read_only, shallow_copy
from beyond_iid.native.jit import kernel

_MOST, _MOST_IF_WIDE, _WIDE = (
    128,
    32,
    256,
)  # a batch holds d² numbers, so past so many weights there are fewer
_FIRST_FLOATS, _MOST_FLOATS = 2**11, 2**15  # in a piece, which stays in the processor's cache
_MARGIN, _RESPONSE_MARGIN, _GROWTH = 1e-4, 1e-10, 4
_LARGEST, _LEAST_SQUARE = 1e150, 1e-200  # within which products neither overflow nor lose digits


class _Part(NamedTuple):
    """Some rows: a factor of those that needed one, and the others' sums of products."""

    factor: Factor
    sums: Any = 0.0
    summed: int = 0

    def joined(self, other: Self) -> "_Part":
        return _Part(self.factor.joined(other.factor), self.sums + other.sums, self.summed + other.summed)


class Batches:
    """When the batches run out, neighbours merge and their length doubles. Short ones keep their rows.

    Attributes are replaced, never changed, so a shallow copy is safe.
    """

    def __init__(self, features: int, intercept: bool = False) -> None:
        self.most, self.intercept = _MOST if features + intercept <= _WIDE else _MOST_IF_WIDE, intercept
        self._nothing = Factor.empty(features, intercept)
        self._total = _Part(self._nothing)
        self._width = width = intercept + features + 1
        self._shortest = _power_of_two(max(2 * width, _FIRST_FLOATS // width))
        self._longest = max(self._shortest, _power_of_two(_MOST_FLOATS // width))
        require_memory(f"least squares in dimension {features}", self.most * 8.0 * width * self._shortest)
        self.rows, self._room, self._reduced = 0, self._shortest, 0
        self._parts: tuple[_Part, ...] = ()  # of the pieces, and once batches are as long, of the batches
        self._early: tuple[np.ndarray, ...] = ()  # the pieces' rows, until then
        self._waiting: tuple[np.ndarray, ...] = ()
        self._origin, self._safe_squares = np.zeros((2, width))

    @property
    def length(self) -> int:
        """The rows in a batch."""
        return _power_of_two(-(-self.rows // self.most))

    def add(self, features: np.ndarray, response: np.ndarray) -> None:
        """Take in the next rows."""
        first = 0
        while first < len(response):
            rows = slice(first, first + self._room)
            x, y = read_only(features[rows]), read_only(response[rows])
            if not _fill(table := np.empty((len(y), self._width)), x, y):
                raise ValueError("the squares of these rows overflow; scale them")
            self._waiting += (table,)
            first, self.rows, self._room = first + len(table), self.rows + len(table), self._room - len(table)
            if not self._room:
                self._end_piece()
            if self._early and self.rows > self.most * self._shortest // 2:
                self._early = ()

    def total(self) -> Factor:
        """The factor of all the rows."""
        ended = self._ended()
        if not (part := ended._total).summed:
            return part.factor
        root = lapack.dpotrf(part.sums.T, lower=1)[0].T
        return Factor(root, ended._origin, part.summed, self.intercept).joined(part.factor)

    def factors(self) -> list[Factor]:
        """That of each batch. They are not triangular."""
        if self.length >= self._shortest:
            ended = self._ended()
            return [ended._factor_of(part) for part in ended._parts]
        table, zero = np.concatenate(self._early + self._waiting), np.zeros(self._width)
        batches = np.split(table, range(self.length, self.rows, self.length))
        return [Factor(rows, zero, len(rows), self.intercept) for rows in batches]

    def _ended(self) -> Self:
        """A copy in which no row waits."""
        other = shallow_copy(self)
        if other._waiting:
            other._end_piece()
        return other

    def _end_piece(self) -> None:
        table = np.concatenate(self._waiting) if len(self._waiting) > 1 else self._waiting[0]
        part, parts, length = self._reduce(table), self._parts, max(self.length, self._shortest)
        if self._reduced % length == 0 and len(parts) == self.most:
            parts = tuple(map(_Part.joined, parts[::2], parts[1::2]))
        self._parts = (*parts[:-1], parts[-1].joined(part)) if self._reduced % length else (*parts, part)
        self._early = (*self._early, table) if self.length < self._shortest else ()
        self._waiting, self._reduced = (), self.rows
        self._room = min(max(_power_of_two(self.rows // self.most + 1), self._shortest), self._longest)

    def _reduce(self, table: np.ndarray) -> _Part:
        """These rows as a part, which is also added to the total."""
        if self.intercept and not self._total.summed:
            self._origin = np.append(0, (table[:, 0] @ table)[1:] / len(table))
        centred = table - self._origin
        with np.errstate(all="ignore"):
            part = _Part(self._nothing, centred.T @ centred, len(table))
        total = self._total.joined(part)
        if not ((squares := total.sums.diagonal()) < self._safe_squares).all():
            if _are_safe(total.sums):
                self._safe_squares = _GROWTH * squares
            else:
                part = _Part(Factor.of(table[:, self.intercept : -1], table[:, -1], self.intercept))
                total = self._total.joined(part)
        self._total = total
        return part

    def _factor_of(self, part: _Part) -> Factor:
        if not part.summed:
            return part.factor
        sizes = np.sqrt(part.sums.diagonal().clip(_LEAST_SQUARE * _RESPONSE_MARGIN**2))
        root, order, rank, _ = lapack.dpstrf(part.sums / sizes / sizes[:, None])
        rows = np.vstack([np.triu(root)[:rank, np.argsort(order)] * sizes, part.factor.about(self._origin)])
        return Factor(rows, self._origin, part.summed + part.factor.count, self.intercept)


def _are_safe(sums: np.ndarray) -> bool:
    def withstands(matrix: np.ndarray, margin: float) -> bool:
        np.fill_diagonal(lowered := matrix.copy(), matrix.diagonal() * (1 - margin))
        return not lapack.dpotrf(lowered.T, lower=1, clean=0, overwrite_a=1)[1]

    in_range = sums.diagonal().min() > _LEAST_SQUARE and sums.diagonal().max() < 1 / _LEAST_SQUARE
    return bool(in_range and withstands(sums[:-1, :-1], _MARGIN) and withstands(sums, _RESPONSE_MARGIN))


def _power_of_two(least: int) -> int:
    return 1 << max(least - 1, 0).bit_length()


@kernel
def _fill(table: np.ndarray, features: np.ndarray, response: np.ndarray) -> bool:
    """Copy the rows as (1, x, y) or (x, y). Return whether all are within `_LARGEST`."""
    sound, start = True, np.uint64(table.shape[1] - features.shape[1] - 1)
    for t in range(len(table)):
        table[t, 0], table[t, -1] = 1.0, response[t]
        sound &= abs(response[t]) <= _LARGEST
        for j in range(np.uint64(features.shape[1])):
            table[t, start + j] = value = features[t, j]
            sound &= abs(value) <= _LARGEST
    return sound
