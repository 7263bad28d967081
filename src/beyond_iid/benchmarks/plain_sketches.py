"""The sketches' `partial_fit` as plain numba loops, which hash by BLAS and write in place.

Each takes its input map and hash functions from a model of ours, and checks no argument. SGD notes the values
that it overwrites, which is the least from which a certificate could be made or a failed call undone.
"""

from typing import Any

import numba
import numpy as np
from scipy.linalg import hadamard

_BUCKETS, _MOST_LISTED = 2**13, 256

_loop: Any = numba.njit(fastmath=True)


class PlainHash:
    """A hasher's signs from one matrix product, or from none if each bit reads one feature."""

    def __init__(self, hasher: Any, depths: np.ndarray) -> None:
        used, matrix = np.arange(hasher.thresholds.shape[1]) < depths[:, None], np.eye(hasher.n_features)
        for signs in hasher.rotation:
            matrix = hadamard(len(signs))[:, : len(matrix)] @ (signs[: len(matrix), None] * matrix)
        matrix = np.einsum("bt,btf->bf", hasher.weights[used], matrix[hasher.columns[used]]).astype("f4")
        self.matrix = matrix if hasher.weights[..., 1:].any() else None
        places = matrix.argmax(axis=1) if self.matrix is None else np.arange(len(matrix))
        self.bits = places, hasher.thresholds[used], np.nonzero(used)[0], len(depths)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return _pack(features.T.copy() if self.matrix is None else self.matrix @ features.T, *self.bits)


class PlainSGD:
    """A table of every cell, which goes on from a model of ours."""

    def __init__(self, model: Any) -> None:
        self.start = start = model._fitted
        rows, store = np.arange(start.hasher.n_rows), start.whole_store()
        self.hash = PlainHash(start.hasher, np.full(len(rows), start.hasher.thresholds.shape[1]))
        self.table, self.counts = (store.dense(a, rows, model.n_cells_) for a in (store.values, store.counts))
        self.examples, self.squares = start.examples, store.squares

    def partial_fit(self, X: np.ndarray, y: np.ndarray) -> None:
        start, codes = self.start, self.hash(self.start.input_map(X))
        growth, self.overwritten = _visit(self.counts, self.table, codes)
        self.examples, self.squares = self.examples + len(y), self.squares + growth
        rarity = self.examples / start.examples * (start.store.squares / self.squares) ** 0.5
        step = start.step * (rarity if start.classes else 1)
        _descend(self.table, codes.T.copy(), (y - start.intercept) / start.unit, step)

    def scores(self, X: np.ndarray) -> np.ndarray:
        cells = self.table[np.arange(len(self.table)), self.hash(self.start.input_map(X)).T]
        return cells.mean(axis=1) * self.start.unit + self.start.intercept


def plain_local(start: Any, hash: PlainHash, batches: list[Any], count: int) -> tuple[Any, ...]:
    """Each row's cells list their examples in chained buckets, or keep sums if they will be busy.

    Return the busy rows, their sums, and each word's totals if the input is text.
    """
    depths, k, classes = start.cells.depths, start.input_map.n_outputs, len(start.tallies)
    busy, first = _MOST_LISTED * 2**depths <= count, 0
    sums = np.zeros((busy.sum(), 2 ** depths[busy].max(initial=0), k + classes, k + 1))
    lists = np.zeros((len(depths), _BUCKETS), "i4"), np.empty((count, len(depths), 2), "i4")
    kept, words = np.ones((count, k + 1)), np.zeros((batches[0][0].shape[1], classes))
    for X, y in batches:
        kept[first : first + len(y), :k] = features = start.input_map(X)
        first = _add_to_cells(hash(features), y, kept, first, busy, sums, lists)
        if start.words:
            _add_words(X.indptr, X.indices, y, words)
    return np.flatnonzero(busy), sums, words


@_loop
def _pack(projected: Any, places: Any, thresholds: Any, rows: Any, n_rows: int) -> np.ndarray:
    codes = np.zeros((n_rows, projected.shape[1]), np.uint32)
    for bit in range(len(places)):
        row, place, threshold = rows[bit], places[bit], thresholds[bit]
        for i in range(codes.shape[1]):
            codes[row, i] = 2 * codes[row, i] + (projected[place, i] > threshold)
    return codes


@_loop
def _visit(counts: np.ndarray, table: np.ndarray, codes: np.ndarray) -> tuple[int, np.ndarray]:
    """Count the examples. Return the growth of Σ count², and the values of their cells."""
    growth, values = 0, np.empty((*codes.shape, table.shape[2]), np.float32)
    for row in range(len(codes)):
        for i, code in enumerate(codes[row]):
            growth += 2 * counts[row, code] + 1
            counts[row, code] += 1
            for k in range(table.shape[2]):
                values[row, i, k] = table[row, code, k]
    return growth, values


@_loop
def _descend(table: np.ndarray, codes: np.ndarray, targets: np.ndarray, step: float) -> None:
    rows, _, outputs = table.shape
    f = np.empty(outputs, np.float32)
    for i in range(len(codes)):
        for k in range(outputs):
            total = np.float32(0)
            for row in range(rows):
                total += table[row, codes[i, row], k]
            f[k] = total / rows if outputs == 1 else np.exp(total / rows)
        mass = f.sum()
        for k in range(outputs):
            move = np.float32(step * (targets[i] - f[k] if outputs == 1 else (targets[i] == k) - f[k] / mass))
            for row in range(rows):
                table[row, codes[i, row], k] += move


@_loop
def _add_to_cells(codes: Any, y: Any, kept: Any, first: int, busy: Any, sums: Any, lists: Any) -> int:
    (heads, links), k, summed = lists, kept.shape[1] - 1, 0
    for row in range(len(codes)):
        for i in range(len(y)):
            code, at = codes[row, i], first + i
            if not busy[row]:
                links[at, row, 0], links[at, row, 1] = code, heads[row, code % _BUCKETS]
                heads[row, code % _BUCKETS] = at + 1
                continue
            for a in range(k + 1):  # a row of the scatter matrix, and last the sum of the class
                line, factor = a if a < k else k + y[i], kept[at, a]
                for b in range(k + 1):
                    sums[summed, code, line, b] += factor * kept[at, b]
        summed += busy[row]
    return first + len(y)


@_loop
def _add_words(starts: np.ndarray, words: np.ndarray, y: np.ndarray, totals: np.ndarray) -> None:
    for i in range(len(y)):
        share = (starts[i + 1] - starts[i]) ** -0.5
        for word in words[starts[i] : starts[i + 1]]:
            totals[word, y[i]] += share
