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
_IN_CACHE = 2**11  # vectors that are worked on at a time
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

        vectors = self.n_rows + 2 * self.n_features + self.rotation.shape[1]
        in_blocks(work, len(X), LANES * max(1, _IN_CACHE // vectors), threads)
        return codes.T

    def _codes(self, X: np.ndarray, depths: np.ndarray) -> np.ndarray:
        if not (largest := np.abs(X).max()) < np.inf:
            raise ValueError("X contains NaN or infinity")
        limit = np.float32(_LARGEST)
        X, batches = X if largest <= limit else np.clip(X, -limit, limit), -(-len(X) // LANES)
        columns = np.zeros((batches, LANES, self.n_features), np.float32)
        columns.reshape(-1, self.n_features)[: len(X)] = X
        blocks = Vectors(batches, max(self.n_features, self.rotation.shape[1]), lanes=LANES, dtype=np.float32)
        blocks.array[:, : self.n_features] = columns.swapaxes(1, 2)
        codes = Vectors(self.n_rows, batches, lanes=LANES, dtype=np.uint32)
        projections = self.columns, self.weights, self.thresholds, self._terms
        if len(self.rotation):
            _rotate(blocks, self.rotation)
        if len(self.salts):
            spare = Vectors(1, lanes=LANES, dtype=np.float32), np.empty(min(len(X), LANES), np.uint64)
            _floor_codes(blocks, projections, self.salts, self.n_cells, codes, spare)
        else:
            _sign_codes(blocks, projections, depths, codes)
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
def _rotate(blocks: Any, signs: np.ndarray) -> None:
    """Rounds of x ← H·D·x, with H the unscaled Hadamard matrix. The size is a power of four."""
    size = len(blocks[0])
    for batch in range(len(blocks)):
        block = blocks[batch]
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
def _sign_codes(blocks: Any, projections: Any, depths: np.ndarray, codes: Any) -> None:
    thresholds = projections[2]
    for batch in range(len(blocks)):
        for row in range(len(codes)):
            code = zero(codes)
            for bit in range(depths[row]):
                code = 2 * code + above(_project(blocks[batch], projections, row, bit), thresholds[row, bit])
            codes[row][batch] = code << thresholds.shape[1] - depths[row]


@kernel
def _floor_codes(blocks: Any, projections: Any, salts: Any, n_cells: int, codes: Any, spare: Any) -> None:
    thresholds, (total, state), half = projections[2], spare, np.uint64(32)
    for batch in range(len(blocks)):
        for row in range(len(codes)):
            for lane in range(len(state)):
                state[lane] = salts[row]
            for which in range(thresholds.shape[1]):
                total[0], shift = _project(blocks[batch], projections, row, which), thresholds[row, which]
                for lane in range(len(state)):
                    floor = np.floor(np.float64(total[0, lane]) - shift)
                    floor = (floor if floor < 1e18 else 1e18) if floor > -1e18 else -1e18
                    state[lane] = _scramble(state[lane] + np.uint64(np.int64(floor)))
            for lane in range(len(state)):
                codes[row][batch, lane] = ((state[lane] >> half) * np.uint64(n_cells)) >> half


@inline
def _scramble(word: np.uint64) -> np.uint64:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))
