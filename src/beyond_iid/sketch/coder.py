"""The matrix Φ of the least-squares sketch, with a row for each example and a column for each cell."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from beyond_iid.native.jit import kernel
from beyond_iid.sketch.hasher import Hasher
from beyond_iid.sketch.inputs import InputMap, hash_rows
from beyond_iid.sketch.patches import QUARTERS, Pooler
from beyond_iid.sketch.ridge import collisions
from beyond_iid.sketch.sgd import sum_over_rows


@dataclass(frozen=True, eq=False)
class Coder:
    """From examples to their rows of Φ. A `Hasher` gives these as codes, and a `Pooler` in full."""

    input_map: InputMap
    hasher: Hasher | Pooler

    @property
    def cells(self) -> int:
        return self.hasher.n_rows * self.hasher.n_cells

    @property
    def pooled(self) -> bool:
        return isinstance(self.hasher, Pooler)

    @property
    def square(self) -> int:
        """The square of a row of Φ, within one row of the sketch; nearly so for patches."""
        return QUARTERS**2 * self.hasher.area if isinstance(self.hasher, Pooler) else 1

    def __call__(self, X: Any, threads: int = 1) -> np.ndarray:
        return np.ascontiguousarray(hash_rows(self.input_map, self.hasher, X, threads))

    def times(self, codes: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Φ·values."""
        if self.pooled:
            return codes.astype(float) @ values
        product = np.zeros((len(codes), values.shape[1]))
        sum_over_rows(values, np.arange(0, self.cells, self.hasher.n_cells), codes, product)
        return product

    def transposed_times(self, codes: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Φᵀ·columns."""
        product = np.zeros((self.cells, columns.shape[1]))
        if not self.pooled:
            _scatter(codes, self.hasher.n_cells, np.ascontiguousarray(columns), product)
        for first in range(0, len(codes) if self.pooled else 0, 512):
            product += codes[first : first + 512].T.astype(float) @ columns[first : first + 512]
        return product

    def overlaps(self, codes: np.ndarray) -> np.ndarray:
        """ΦΦᵀ."""
        if self.pooled:
            rows = codes.astype(float)
            return rows @ rows.T
        return collisions(codes)


@kernel
def _scatter(codes: np.ndarray, n_cells: int, columns: np.ndarray, product: np.ndarray) -> None:
    for i in range(len(codes)):
        for row in range(codes.shape[1]):
            cell = np.uint64(row * n_cells + codes[i, row])
            for k in range(columns.shape[1]):
                product[cell, k] += columns[i, k]
