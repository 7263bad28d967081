"""The matrix ΦᵀΦ of counts of pairs of cells: how it is counted, and how a system in it is solved.

Φ has a row for each example and a column for each of the D = L·R cells. ΦᵀΦ is symmetric, so only its lower
triangle is kept, row after row: entry (i, j), with j ≤ i, is at i(i + 1)/2 + j.

Each way of counting adds to a triangle in place, or with `sign` −1 subtracts. It returns the least sum that
it met, before that is cast to the triangle's type, so that a count below zero is noticed.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import lapack

from beyond_iid.native.jit import kernel
from beyond_iid.native.vectors import Vectors, count_bits, zero

_LANES, _WORDS = 64, 128  # a tile has this many cells by this many words, and fits the first-level cache
_MOST_FOR_BITS = 32  # cells a row; the work on bits grows as their square, and that on histograms does not
_EXACT = 2**24  # float32 holds every whole number up to this
_PANEL, _BATCH = 512, 4096  # cells and examples in one dense product


def size_of(cells: int) -> int:
    """Entries in the triangle of so many cells."""
    return cells * (cells + 1) // 2


def count_codes(
    triangle: np.ndarray, codes: np.ndarray, n_cells: int, weights: np.ndarray | None, sign: int = 1
) -> float:
    """Count examples that fall in one cell of each row. `codes` has shape (examples, rows)."""
    least = 0.0
    if weights is not None or n_cells > _MOST_FOR_BITS:
        signed = sign * (np.ones(len(codes)) if weights is None else weights)
        return _by_histograms(triangle, np.ascontiguousarray(codes.T), signed, np.zeros((n_cells, n_cells)))
    cells, total = codes.shape[1] * n_cells, Vectors(1, lanes=_LANES, dtype=np.uint32)
    for first in range(0, len(codes), 32 * _WORDS):
        batch = np.ascontiguousarray(codes[first : first + 32 * _WORDS].T)
        bits = np.zeros((cells + -cells % _LANES, -(-batch.shape[1] // 32)), np.uint32)
        _set_bits(batch, n_cells, bits)
        tiles = Vectors(len(bits) // _LANES, bits.shape[1], lanes=_LANES, dtype=np.uint32)
        tiles.array[:] = bits.reshape(-1, _LANES, bits.shape[1]).transpose(0, 2, 1)
        least = min(least, _by_bits(triangle, bits[:cells], tiles, sign, total, total.array[0]))
    return least


def count_weights(
    triangle: np.ndarray, pooled: np.ndarray, weights: np.ndarray | None, sign: int = 1
) -> float:
    """Count examples that have a whole weight in every cell. `pooled` is Φ itself."""
    least, most = 0.0, _EXACT // max(1, int(pooled.max())) ** 2
    kind, size = (np.float32, min(most, _BATCH)) if weights is None and most >= 256 else (np.float64, _BATCH)
    for first in range(0, len(pooled), size):
        batch: np.ndarray = pooled[first : first + size].astype(kind)
        for top in range(0, batch.shape[1], _PANEL):
            panel = batch[:, top : top + _PANEL]
            if weights is not None:
                panel = panel * weights[first : first + size, None]
            least = min(least, _add_panel(triangle, top, panel.T @ batch[:, : top + _PANEL], sign))
    return least


def factorise(triangle: np.ndarray, cells: int, ridge: float) -> Callable[[np.ndarray], np.ndarray]:
    """(ΦᵀΦ + ridge·I)⁻¹ as a function, by Cholesky's method in LAPACK's rectangular full packed form.

    That form runs at the speed of a full square in half of its memory.
    """
    half = cells // 2
    folded = np.empty((cells - half, 2 * half + 1))
    for i in range(cells):
        row = folded[i - half, : i + 1] if i >= half else folded[: i + 1, half + 1 + i]
        row[:] = triangle[size_of(i) : size_of(i + 1)]
        row[i] += ridge
    factor, failed = lapack.dpftrf(cells, folded.ravel(), overwrite_a=1)
    if failed:
        raise np.linalg.LinAlgError("the counts are not positive definite")
    return lambda right: lapack.dpftrs(cells, factor, right)[0]


@kernel
def _set_bits(codes: np.ndarray, n_cells: int, bits: np.ndarray) -> None:
    """Bit k of a cell says whether example k fell in it."""
    for row in range(len(codes)):
        for k in range(codes.shape[1]):
            bits[row * n_cells + codes[row, k], k >> 5] |= np.uint32(1 << (k & 31))


@kernel
def _by_bits(
    triangle: np.ndarray, bits: np.ndarray, tiles: Any, sign: int, total: Any, flat: np.ndarray
) -> int:
    """A pair's count is the number of bits that its cells share. A vector holds one word of 64 cells."""
    least: Any = 0
    for tile in range(len(tiles)):
        words, first = tiles[tile], tile * _LANES
        for i in range(first, len(bits)):
            shared = zero(total)
            for word in range(bits.shape[1]):
                shared += count_bits(words[word] & bits[i, word])
            total[0] = shared
            place = np.uint64(i * (i + 1) // 2 + first)
            for lane in range(np.uint64(min(_LANES, i + 1 - first))):
                count = triangle[place + lane] + sign * np.int64(flat[lane])
                triangle[place + lane], least = count, min(least, np.int64(count))
    return least


@kernel
def _by_histograms(triangle: np.ndarray, codes: np.ndarray, weights: np.ndarray, both: np.ndarray) -> float:
    """One histogram of R × R for each pair of rows."""
    least, n_cells = 0.0, len(both)
    for row in range(len(codes)):
        for other in range(row + 1):
            for k in range(len(weights)):
                both[codes[row, k], codes[other, k]] += weights[k]
            for cell in range(n_cells):
                i = row * n_cells + cell
                place = i * (i + 1) // 2 + other * n_cells
                for j in range(n_cells if other < row else cell + 1):
                    count = triangle[place + j] + both[cell, j]
                    triangle[place + j], both[cell, j], least = count, 0.0, min(least, count)
    return least


@kernel
def _add_panel(triangle: np.ndarray, top: int, panel: np.ndarray, sign: int) -> float:
    least = 0.0
    for i in range(top, top + len(panel)):
        place = np.uint64(i * (i + 1) // 2)
        for j in range(np.uint64(i + 1)):
            count = triangle[place + j] + sign * np.float64(panel[i - top, j])
            triangle[place + j] = count
            if count < least:
                least = count
    return least
