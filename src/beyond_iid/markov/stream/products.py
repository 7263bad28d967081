"""The kernels of streamed least squares: rows are checked as they are copied to a table, and then summed."""

from typing import Any

import numpy as np

from beyond_iid.native.jit import kernel
from beyond_iid.native.vectors import Vectors, eight_at, in_eights, lane_sum, prefetch, zero

SPARE_ROWS = 4  # of a table, since `fill` copies eight numbers at a time
AHEAD = 256  # how many numbers further on a kernel starts to fetch a user's rows
_DEPTH = 128  # rows whose products are summed at a time


def fill(table: np.ndarray, first: int, features: np.ndarray, response: np.ndarray) -> bool:
    """Copy the rows as (1, x, y) or (x, y), from row `first` on. Return whether their squares are finite."""
    return _fill(table.reshape(-1, copy=False), table.shape[1], first, features, response)


@kernel
def _fill(flat: np.ndarray, width: int, first: int, features: np.ndarray, response: np.ndarray) -> bool:
    squares, rest, count = zero(in_eights(flat)), 0.0, features.shape[1]
    for t in range(len(response)):
        row = flat[np.uint64((first + t) * width) :]
        row[0] = 1.0
        for j in range((count + 7) >> 3):
            prefetch(features, t * count + 8 * j + AHEAD)
            in_eights(row[np.uint64(width - count - 1) :])[j] = x = eight_at(features[t], 8 * j)
            squares += x * x
        row[np.uint64(width - 1)] = response[t]
        rest += response[t] ** 2
    return bool(lane_sum(squares) + rest < np.inf)


def sums_of_products(table: np.ndarray, origin: np.ndarray, length: int) -> np.ndarray:
    """Those of every `length` rows less `origin`, in tiles of 8 by 8. Those below the diagonal stay 0."""
    tiles = -(-len(origin) // 8)
    sums = np.zeros((-(-len(table) // length), 8 * tiles, 8 * tiles))
    _add_products(sums, table, origin, length, Vectors(tiles, min(length, _DEPTH), lanes=8))
    return sums


@kernel
def _add_products(sums: np.ndarray, table: np.ndarray, origin: np.ndarray, length: int, columns: Any) -> None:
    for first in range(0, len(table), len(columns[0])):
        rows, out = table[first : first + len(columns[0])], in_eights(sums)[first // length]
        for j in range(len(columns)):
            centre = eight_at(origin, 8 * j)
            for t in range(len(rows)):
                columns[j][t] = eight_at(rows[t], 8 * j) - centre
            for i in range(j + 1):
                a = b = c = d = e = f = g = h = zero(columns[j])
                for t in range(len(rows)):
                    x, z = columns[i], columns[j][t]
                    a, b, c, d = a + x[t, 0] * z, b + x[t, 1] * z, c + x[t, 2] * z, d + x[t, 3] * z
                    e, f, g, h = e + x[t, 4] * z, f + x[t, 5] * z, g + x[t, 6] * z, h + x[t, 7] * z
                for k, row in enumerate((a, b, c, d, e, f, g, h)):
                    out[8 * i + k][j] += row
