"""Drawn hash functions, and the kernels that apply them.

Every family comes down to projections of the form Σ_t weight[t]·x[column[t]] − threshold. A row's code
is the signs of its projections, read as a binary number, or for L2-LSH a scramble of their floors.

The kernels take `LANES` examples at a time, one in each vector lane. No sum mixes lanes, so an
example's codes do not depend on the others in its batch.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from beyond_iid._support.arguments import require_memory
from beyond_iid._support.threads import in_blocks
from beyond_iid.native.jit import inline, kernel
from beyond_iid.native.vectors import Vectors, above, zero

LANES = 64
TAPS = 8  # a projection is stored with a multiple of this many terms
MOST_CELLS = 2**30
_BLOCK = 4 * LANES
_LARGEST = 1e30  # inputs are clipped here, so that no float32 sum overflows


@dataclass(frozen=True, eq=False)
class Hasher:
    """L hash functions. Call it on examples to get their codes, each in `range(n_cells)`."""

    n_features: int
    n_cells: int
    columns: np.ndarray  # rows × projections × terms
    weights: np.ndarray  # the same shape
    thresholds: np.ndarray  # rows × projections
    # The signs D of each round HD of a Hadamard rotation, applied first. None by default.
    rotation: np.ndarray = field(default_factory=lambda: np.empty((0, 0), np.float32))
    # A seed for each row's scramble of floors. Without them the code is made of signs.
    salts: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))

    @property
    def n_rows(self) -> int:
        return len(self.thresholds)

    @property
    def nbytes(self) -> int:
        arrays = self.columns, self.weights, self.thresholds, self.rotation, self.salts
        return sum(array.nbytes for array in arrays)

    def __call__(self, X: np.ndarray, threads: int = 1, depths: np.ndarray | None = None) -> np.ndarray:
        """Codes, of shape (examples, rows). In memory each row's codes lie together.

        With `depths`, only so many of each row's first signs are found, and its other bits are zero.
        """
        X = np.asarray(X)
        if X.ndim != 2 or X.shape[1] != self.n_features:
            raise ValueError(f"X must have shape (examples, {self.n_features}); got {X.shape}")
        kind = np.min_scalar_type(self.n_cells - 1)
        require_memory(f"hashing {len(X)} examples", len(X) * self.n_rows * kind.itemsize)
        codes = np.empty((self.n_rows, len(X)), kind)
        bits = np.full(self.n_rows, self.thresholds.shape[1]) if depths is None else depths

        def work(block: slice) -> None:
            codes[:, block] = self._codes(X[block], bits)

        in_blocks(work, len(X), _BLOCK, threads)
        return codes.T

    def _codes(self, X: np.ndarray, depths: np.ndarray) -> np.ndarray:
        if not (largest := np.abs(X).max()) < np.inf:
            raise ValueError("X contains NaN or infinity")
        limit = np.float32(_LARGEST)
        X, batches = X if largest <= limit else np.clip(X, -limit, limit), -(-len(X) // LANES)
        codes = Vectors(self.n_rows, batches, lanes=LANES, dtype=np.uint32)
        block = Vectors(max(self.n_features, self.rotation.shape[1]), lanes=LANES, dtype=np.float32)
        projections = self.columns, self.weights, self.thresholds, self._terms
        for batch in range(batches):
            columns = X[batch * LANES : (batch + 1) * LANES].T
            block.array[: len(columns), : columns.shape[1]], block.array[len(columns) :] = columns, 0
            if len(self.rotation):
                _rotate(block, self.rotation)
            if len(self.salts):
                spare = Vectors(1, lanes=LANES, dtype=np.float32), np.empty(columns.shape[1], np.uint64)
                _floor_codes(block, projections, self.salts, self.n_cells, codes, batch, spare)
            else:
                _sign_codes(block, projections, depths, codes, batch)
        return codes.array.reshape(self.n_rows, -1)[:, : len(X)]

    @cached_property
    def _terms(self) -> int:
        """How many terms of a projection come before its padding."""
        terms = self.weights.shape[2]
        while terms and not self.weights[:, :, terms - 1].any():
            terms -= 1
        return terms


def padded(columns: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Columns and weights in the kernels' types, with terms of weight zero up to a multiple of `TAPS`."""
    shape = (*weights.shape[:2], (terms := weights.shape[2]) + -terms % TAPS)
    all_columns, all_weights = np.zeros(shape, np.uint32), np.zeros(shape, np.float32)
    all_columns[..., :terms], all_weights[..., :terms] = columns, weights
    return all_columns, all_weights


@kernel
def _rotate(block: Any, signs: np.ndarray) -> None:
    """Rounds of x ← H·D·x, with H the unscaled Hadamard matrix. The size is a power of four."""
    size = len(block)
    for round_ in range(len(signs)):
        for column in range(size):
            block[column] *= signs[round_, column]
        stride = 1
        while stride < size:
            for group in range(0, size, 4 * stride):
                for i in range(group, group + stride):
                    j, k, m = i + stride, i + 2 * stride, i + 3 * stride
                    a, b = block[i] + block[j], block[i] - block[j]
                    c, d = block[k] + block[m], block[k] - block[m]
                    block[i], block[j], block[k], block[m] = a + c, b + d, a - c, b - d
            stride *= 4


@inline
def _project(block: Any, projections: Any, row: int, which: int) -> Any:
    (columns, weights, _, terms), total = projections, zero(block)
    for term in range(terms):
        total += weights[row, which, term] * block[columns[row, which, term]]
    return total


@kernel
def _sign_codes(block: Any, projections: Any, depths: np.ndarray, codes: Any, batch: int) -> None:
    thresholds = projections[2]
    for row in range(len(codes)):
        code = zero(codes)
        for bit in range(depths[row]):
            code = 2 * code + above(_project(block, projections, row, bit), thresholds[row, bit])
        codes[row][batch] = code << thresholds.shape[1] - depths[row]


@kernel
def _floor_codes(
    block: Any, projections: Any, salts: np.ndarray, n_cells: int, codes: Any, batch: int, spare: Any
) -> None:
    thresholds, (total, state) = projections[2], spare
    for row in range(len(codes)):
        for lane in range(len(state)):
            state[lane] = salts[row]
        for which in range(thresholds.shape[1]):
            total[0], shift = _project(block, projections, row, which), thresholds[row, which]
            for lane in range(len(state)):
                floor = np.floor(np.float64(total[0, lane]) - shift)
                floor = (floor if floor < 1e18 else 1e18) if floor > -1e18 else -1e18
                state[lane] = _scramble(state[lane] + np.uint64(np.int64(floor)))
        for lane in range(len(state)):
            codes[row][batch, lane] = ((state[lane] >> np.uint64(32)) * np.uint64(n_cells)) >> np.uint64(32)


@inline
def _scramble(word: np.uint64) -> np.uint64:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))
