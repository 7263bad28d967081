"""How a replicate's coordinates lie in vectors.

With few features, each lane holds a replicate, and each *entry* of a row is one coordinate. With many, a row
is one replicate's, and each entry is eight of its coordinates. Kernels loop over entries, and serve both.
The replicates that share a row are a *unit*.

For the plain update only the features and the plan's length decide between the two, and a row of one lane has
the arithmetic of a row of eight. A user's update has the same arithmetic in both. So no result depends on a
replicate's company.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload
from numpy.typing import DTypeLike, NDArray

from beyond_iid.native.jit import HELPER, inline
from beyond_iid.native.vectors import Vectors, flat, in_eights, is_fixed, lane_sum, lanes, viewed

FEW_FEATURES = 10
_FEW_ENTRIES = 4  # up to so many, kernels are compiled for each number
WIDE = 8  # coordinates in an entry, on every processor, since it shapes the rounding


class Layout(NamedTuple):
    """That of rows of `dimension` numbers, for replicates that are drawn `lanes` at a time."""

    dimension: int
    lanes: int
    few: int = FEW_FEATURES  # the most with a replicate in each lane
    unrolls: bool = False  # whether kernels are compiled for each dimension, as they are for one lane
    updates_entries: bool = False  # whether a user's update takes a wide row by entries, and not by numbers

    @property
    def is_wide(self) -> bool:
        return self.dimension > self.few

    @property
    def unit(self) -> int:
        """How many replicates share a row."""
        return 1 if self.is_wide else self.lanes

    @property
    def entries(self) -> int:
        return -(-self.dimension // WIDE) if self.is_wide else self.dimension

    @property
    def padded(self) -> int:
        """The dimension, with the zeros that fill the last entry."""
        return self.entries * WIDE if self.is_wide else self.dimension

    @property
    def width(self) -> int:
        """The lanes of an entry."""
        return WIDE if self.is_wide else self.lanes

    @property
    def is_fixed(self) -> bool:
        """Whether kernels are compiled for its number of entries, and so keep a row in registers."""
        return self.entries <= _FEW_ENTRIES if self.is_wide else self.unrolls or self.lanes == 1

    def rows(self, *shape: int) -> Vectors:
        """Zeros, with a row for each index of `shape`."""
        return Vectors(*shape, self.entries, lanes=self.width, fixed=self.is_fixed)

    def numbers(self, *shape: int, dtype: DTypeLike = np.float64) -> Vectors:
        """Zeros, with a number for each replicate of a unit."""
        return Vectors(*shape, lanes=self.unit, dtype=dtype)

    def coordinates(self, rows: Vectors) -> NDArray[np.float64]:
        """A view of `rows` whose last two axes are the replicates of a unit, and their coordinates."""
        by_coordinate = rows.array.reshape(*rows.array.shape[:-2], -1, self.unit)
        return by_coordinate[..., : self.dimension, :].swapaxes(-1, -2)


class Samples(NamedTuple):
    """A unit's next samples. The t-th has the row `at[t]`, and the residual `targets[t]` at w*.

    A row is the direction x. Then come its probe and its `Move`, if the source has them.
    """

    rows: Any
    at: Any
    targets: Any


def new_samples(layout: Layout, count: int, vectors: int = 1) -> Samples:
    """Room for `count` samples, each with a row of so many vectors. Four have a `Move`'s numbers behind."""
    at = Vectors(count, lanes=1, dtype=np.uint64)
    at.array[:, 0] = np.arange(count)
    return Samples(
        Vectors(count, vectors * layout.entries + 3 * (vectors == 4), lanes=layout.width),
        at,
        layout.numbers(count),
    )


def totalled(entry: Any, like: Any) -> Any:
    """In a kernel, each replicate's sum of an entry's coordinates. `like` is any number of the unit's."""


@overload(totalled, jit_options=HELPER, strict=False)
def _compiled_totalled(entry: Any, like: Any) -> Any:
    alone = isinstance(like, types.Float)
    return (lambda entry, like: lane_sum(entry)) if alone else (lambda entry, like: entry)


def dot(x: Any, y: Any) -> Any:
    """In a kernel, the sum of the products of two arrays' entries, as several sums that run side by side."""


@overload(dot, jit_options=HELPER, strict=False)
def _compiled_dot(x: Any, y: Any) -> Any:
    def of_vectors(x: Any, y: Any) -> Any:
        return eight_sums(x, y, len(x) & -8) + one_sum(x, y, len(x) & -8, len(x))

    def of_numbers(x: Any, y: Any) -> Any:
        whole = len(x) & -8
        if not whole:
            return one_sum(x, y, 0, len(x))
        if whole == WIDE:  # short enough to be kept in registers, which a vector load would prevent
            return eight_sums(x, y, WIDE) + one_sum(x, y, whole, len(x))
        return lane_sum(one_sum(in_eights(x), in_eights(y), 0, whole // WIDE)) + one_sum(x, y, whole, len(x))

    return of_numbers if x.dtype == types.float64 else of_vectors


@inline
def eight_sums(x: Any, y: Any, count: int) -> Any:
    """The sum of `count` products, which rounds as it would with eight coordinates in each entry."""
    a = b = c = d = e = f = g = h = -0.0  # which the compiler need not add
    for j in range(0, count, 8):
        a, b = a + _product(x, y, j, count), b + _product(x, y, j + 1, count)
        c, d = c + _product(x, y, j + 2, count), d + _product(x, y, j + 3, count)
        e, f = e + _product(x, y, j + 4, count), f + _product(x, y, j + 5, count)
        g, h = g + _product(x, y, j + 6, count), h + _product(x, y, j + 7, count)
    return ((a + e) + (c + g)) + ((b + f) + (d + h))


@inline
def _product(x: Any, y: Any, j: int, count: int) -> Any:
    return x[j] * y[j] if j < count else -0.0


@inline
def one_sum(x: Any, y: Any, first: int, stop: int) -> Any:
    """The sum of the products from `first` to `stop`, in turn."""
    total = -0.0
    for j in range(first, stop):
        total += x[j] * y[j]
    return total


@inline
def copied(room: Any, row: Any) -> Any:
    """Copy a row to its `room_for`, or back again, and return the copy."""
    for j in range(len(flat(row)) if is_fixed(row) else 0):
        flat(room)[j] = flat(row)[j]
    return room


@inline
def of_unit(drawn: Any, t: int, unit: int, like: Any) -> Any:
    """One unit's lanes, as many as `like` has, of the t-th vector that was drawn for a whole group."""
    return viewed(drawn, like)[t * (lanes(drawn) // lanes(like)) + unit]
