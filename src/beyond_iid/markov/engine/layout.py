"""How a replicate's coordinates lie in vectors.

With few features, each lane holds a replicate, and each *entry* of a row is one coordinate. With many, a row
is one replicate's, and each entry is eight of its coordinates. Kernels loop over entries, and serve both.
The replicates that share a row are a *unit*.

The features alone decide between the two, and a row of one lane has the arithmetic of a row of eight. So no
result depends on how many replicates run.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload
from numpy.typing import DTypeLike, NDArray

from beyond_iid.native.jit import HELPER, inline
from beyond_iid.native.vectors import Vectors, is_fixed, lane_sum, lanes

FEW_FEATURES = 10
WIDE = 8  # coordinates in an entry, on every processor, since it shapes the rounding


class Layout(NamedTuple):
    """That of rows of `dimension` numbers, for replicates that are drawn `lanes` at a time."""

    dimension: int
    lanes: int

    @property
    def is_wide(self) -> bool:
        return self.dimension > FEW_FEATURES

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

    def rows(self, *shape: int) -> Vectors:
        """Zeros, with a row for each index of `shape`. Kernels are compiled for each narrow length."""
        return Vectors(*shape, self.entries, lanes=self.width, fixed=not self.is_wide)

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


@inline
def copied(room: Any, row: Any) -> Any:
    """Copy a row to its `room_for`, or back again, and return the copy."""
    for j in range(len(row) * is_fixed(row)):
        room[j] = row[j]
    return room


@inline
def take_unit(out: Any, drawn: Any, unit: int) -> None:
    """Fill `out` with one unit's lanes of the vectors that were drawn for a whole group."""
    for t in range(len(out)):
        for lane in range(lanes(out)):
            out[t, lane] = drawn[t, unit + lane]
