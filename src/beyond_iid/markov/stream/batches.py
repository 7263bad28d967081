"""A stream's rows, reduced for least squares: all of them together, and each batch of consecutive rows.

Rows wait for a whole *piece*, whose ends depend on their numbers alone, so chunks change no digit. A piece
goes into sums of products where those are safe, as they cost a fraction of what a triangular factor does, and
into a factor otherwise. The sums are safe if they have a `safe_solution`, and the residuals' square is not so
small beside its terms that fewer than five of its digits are left. Further rows only add to the sums, so one
such check holds until some square has grown fourfold.
"""

from collections.abc import Iterator
from copy import copy
from functools import reduce
from typing import Any, Self

import numpy as np
from scipy.linalg import lapack

from beyond_iid._support.arguments import require_memory
from beyond_iid.markov.engine.least_squares import Factor, safe_solution
from beyond_iid.markov.stream.products import SPARE_ROWS, fill, sums_of_products

_MOST, _MOST_IF_WIDE = 128, 32  # batches
_WIDE = 256  # weights, past which there are fewer batches, as each holds d² numbers
_BATCH_FLOATS, _PIECE_FLOATS = 2**11, 2**16  # the fewest in a batch that is reduced, and in a piece
_LEAST_RESIDUAL, _GROWTH = 1e-10, 4
_LEAST_SPREAD = 1e-9  # of a column beside its mean, above which rounding cannot have made it

_Part = tuple[Factor, Any]
"""Some rows: a factor of those that needed one, and the others' `sums_of_products`, or 0."""


class Batches:
    """When the batches run out, neighbours merge and their length doubles. Short ones keep their rows.

    `add` replaces attributes, and writes only past the rows that it has. So a shallow copy can try it.
    """

    def __init__(self, features: int, intercept: bool = False) -> None:
        self.most, self.intercept = _MOST if features + intercept <= _WIDE else _MOST_IF_WIDE, intercept
        require_memory(f"least squares in dimension {features}", 2 * self.most * 8.0 * features**2)
        self._nothing, self._width = Factor.empty(features, intercept), (width := intercept + features + 1)
        self._shortest = _power_of_two(max(2 * width, _BATCH_FLOATS // width))
        self._piece = max(self._shortest, _power_of_two(_PIECE_FLOATS // width))
        self._early = self.most * self._shortest // 2  # the rows up to which batches are short
        self.rows = self._reduced = 0
        self._total: _Part = self._nothing, 0
        self._parts: tuple[_Part, ...] = ()  # one a batch, or one for several short ones
        self._table, self._first = np.empty((0, width)), 0  # the rows from this one on, and room for more
        self._origin, self._safe_squares = np.zeros(width), np.zeros(width)
        self._next_check, self._solution = width, self._origin  # the last check's, about the origin
        self._weights: np.ndarray | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_table": self._table[: self.rows - self._first]}

    @property
    def length(self) -> int:
        """The rows in a batch."""
        return _power_of_two(-(-self.rows // self.most))

    def add(self, features: np.ndarray, response: np.ndarray) -> None:
        """Take in the next rows."""
        while len(response) > (room := self._reduced + self._piece - self.rows):
            self._copy_in(features[:room], response[:room])
            self._end_piece()
            if self.rows >= self._early:
                self._table, self._first = self._table[:0], self.rows
            features, response = features[room:], response[room:]
        self._copy_in(features, response)

    def weights(self) -> np.ndarray:
        """The fit to all the rows, which is solved only when it is asked for."""
        if self._weights is None:
            ended = self._ended()
            w, origin, (factor, sums) = ended._solution, ended._origin, ended._total
            floor = (_LEAST_SPREAD * origin) ** 2 * self.rows
            if factor.count or (sums.diagonal()[: self._width] < floor).any():
                w = ended._factor().weights()
            elif self.intercept:
                w = np.append(w[1:], origin[-1] + w[0] - origin[1:-1] @ w[1:])
            if not np.isfinite(w).all():
                raise ValueError("the weights for these rows overflow; scale them")
            self._weights = w
        return self._weights

    def total(self) -> Factor:
        """The factor of all the rows."""
        return self._ended()._factor()

    def stacks(self, origin: np.ndarray) -> Iterator[np.ndarray]:
        """A few batches at a time, in order: their rows less `origin`, or rows with the same products."""
        if self.rows <= self._early:
            for table in np.split(self._table[: self.rows], range(self._piece, self.rows, self._piece)):
                rows = np.concatenate([table - origin, np.zeros((-len(table) % self.length, self._width))])
                yield rows.reshape(-1, self.length, self._width)
            return
        (ended := copy(self))._end_piece()
        for factor, sums in ended._parts:
            rows = factor.about(origin)
            if np.ndim(sums):
                sizes = np.sqrt(sums.diagonal().clip(np.finfo(float).tiny))
                root, order, rank, _ = lapack.dpstrf(sums / sizes / sizes[:, None])
                root = (np.triu(root)[:rank, np.argsort(order)] * sizes)[:, : self._width]
                rows = np.concatenate([Factor(root, ended._origin, rank, self.intercept).about(origin), rows])
            yield rows[None]

    def _ended(self) -> Self:
        """A copy whose total has the waiting rows too, and whose last check is of all its sums."""
        ended = copy(self)
        ended._safe_squares = np.zeros(self._width)
        ended._reduce(self._piece)
        return ended

    def _factor(self) -> Factor:
        factor, sums = self._total
        if not (summed := self.rows - factor.count):
            return factor
        root = lapack.dpotrf(sums[: self._width, : self._width].T, lower=1)[0].T
        return Factor(root, self._origin, summed, self.intercept).joined(factor)

    def _copy_in(self, features: np.ndarray, response: np.ndarray) -> None:
        if len(self._table) < (filled := self.rows - self._first) + len(response) + SPARE_ROWS:
            room = (self._piece if self._first else self._early) + SPARE_ROWS
            kept, self._table = self._table[:filled], np.empty((room, self._width))
            self._table[:filled] = kept
        x, y = np.ascontiguousarray(features, float), np.ascontiguousarray(response, float)
        if not fill(self._table, filled, x, y):
            raise ValueError("the squares of these rows overflow; scale them")
        self.rows, self._weights = self.rows + len(y), None

    def _end_piece(self) -> None:
        parts, length = self._parts, max(self.length, self._shortest)
        new = self._reduce(length)
        if self._reduced % length:
            parts, new = parts[:-1], [_joined(parts[-1], *new)]
        elif len(parts) == self.most:
            parts = tuple(map(_joined, parts[::2], parts[1::2]))
        self._parts, self._reduced = (*parts, *new), self.rows

    def _reduce(self, length: int) -> list[_Part]:
        """The waiting rows in parts of this length, which the total takes in. Failed checks back off."""
        table = self._table[self._reduced - self._first : self.rows - self._first]
        if self.rows > self._next_check:
            if self.intercept and not np.ndim(self._total[1]):
                self._origin = np.append(0, (table[:, 0] @ table)[1:] / len(table))
            stack = sums_of_products(table, self._origin, length)
            with np.errstate(all="ignore"):
                sums = self._total[1] + (stack.sum(axis=0) if len(stack) > 1 else stack[0])
            if self._are_safe(sums[: self._width, : self._width]):
                self._total = self._total[0], sums
                return [(self._nothing, own) for own in stack]
            self._next_check = 2 * self.rows
        batches = np.split(table, range(length, len(table), length))
        parts = [(Factor.of(own[:, self.intercept : -1], own[:, -1], self.intercept), 0) for own in batches]
        self._total = reduce(_joined, parts, self._total)
        return parts

    def _are_safe(self, sums: np.ndarray) -> bool:
        if ((squares := sums.diagonal()) < self._safe_squares).all():
            return True
        if not 1e-200 < squares[-1] < 1e200 or (w := safe_solution(sums[:-1, :-1], sums[:-1, -1])) is None:
            return False
        if squares[-1] - w @ sums[:-1, -1] < _LEAST_RESIDUAL * (squares[-1] + w * squares[:-1] @ w):
            return False
        self._safe_squares, self._solution = _GROWTH * squares, w
        return True


def _joined(first: _Part, second: _Part) -> _Part:
    return first[0].joined(second[0]), first[1] + second[1]


def _power_of_two(least: int) -> int:
    return 1 << max(least - 1, 0).bit_length()
