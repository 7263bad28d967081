"""Simulated least squares from sums of products, which cost a third of a triangular factor.

They square the condition number, so a fit that is not clearly well posed is left to `least_squares`. The
response is the residual at w*, so a solution is the error w − w*, and is accurate beside its own size.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beyond_iid.markov.engine.batches import Floats
from beyond_iid.markov.engine.layout import WIDE, Samples, one_sum
from beyond_iid.native.jit import inline, kernel
from beyond_iid.native.vectors import Vectors, lane_sum, lanes, plain, viewed, zero

_WELL_POSED = 1e7  # a condition number, with every feature at one scale, that leaves eight digits
_SIZES = 1e-100, 1e100  # of second moments, within which no product vanishes or overflows

Solutions = tuple[Floats, NDArray[np.bool_]]  # one for each system, and whether it can be trusted


class Products(NamedTuple):
    """For each unit, the rows of Σ x zᵀ, three of scratch, and Σ x·target. Without probes, the upper half."""

    dimension: int
    probe: int  # the entry of a sample's row at which z begins
    sums: Any


@kernel
def add_products(_update: None, _parameters: None, products: Products, samples: Samples, place: Any) -> None:
    """Add those of the samples, each in its turn, so that the rounding does not depend on the blocks."""
    (rows, at, targets), sums, last = samples, products.sums[place[0]], products.dimension - 1
    right = sums[len(sums) - 1]
    for j in range(0, len(right), 2):
        k = min(j + 1, len(right) - 1)
        needed = last + 1 if products.probe else min(last + 1, (k + 1) * lanes(rows) // lanes(targets))
        for i in range(0, needed, 4):
            second, third, fourth = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            a, b, c, d = sums[i][j], sums[i + 1][j], sums[i + 2][j], sums[i + 3][j]
            e, f, g, h = sums[i][k], sums[i + 1][k], sums[i + 2][k], sums[i + 3][k]
            for t in range(len(at)):
                row = rows[at[t, 0]]
                x, y, z = viewed(row, targets), row[products.probe + j], row[products.probe + k]
                p, q, r, s = plain(x[i]), plain(x[second]), plain(x[third]), plain(x[fourth])
                a, b, c, d = a + p * y, b + q * y, c + r * y, d + s * y
                e, f, g, h = e + p * z, f + q * z, g + r * z, h + s * z
            sums[i][j], sums[i + 1][j], sums[i + 2][j], sums[i + 3][j] = a, b, c, d
            sums[i][k], sums[i + 1][k], sums[i + 2][k], sums[i + 3][k] = e, f, g, h
    for j in range(len(right)):
        total = right[j]
        for t in range(len(at)):
            total += plain(targets[t]) * rows[at[t, 0]][j]
        right[j] = total


def has_safe_scales(covariance: Floats) -> bool:
    """Whether no product of two features can vanish or overflow."""
    return bool(_SIZES[0] < covariance.diagonal().min() <= covariance.diagonal().max() < _SIZES[1])


def is_well_posed(covariance: Floats) -> bool:
    """Whether the normal equations of a long run are, on features with these second moments."""
    return _is_well_posed(covariance.tobytes(), len(covariance))


@lru_cache(maxsize=1)
def _is_well_posed(entries: bytes, dimension: int) -> bool:
    moments = np.frombuffer(entries).reshape(dimension, dimension)
    return has_safe_scales(moments) and bool(
        solved(moments[None].copy(), moments[:1], 0.0, symmetric=True)[1][0]
    )


def filled(matrices: Floats, free: Floats) -> Floats:
    """Add the mean diagonal entry along each direction that the features lack; `free` projects on those.

    The equations become regular, and their solution has no part along those directions.
    """
    if not free.size:
        return matrices
    squares = matrices[..., : len(free), : len(free)]
    sizes = np.abs(squares.diagonal(axis1=-2, axis2=-1), order="C").mean(axis=-1)
    return np.asarray(squares + sizes[..., None, None] * free)


def errors_from(sums: Floats, optimum: Floats, free: Floats, symmetric: bool) -> Solutions:
    """As `solved`, each ŵ − w* for the shortest ŵ, from sums as in `Products`."""
    errors, clear = solved(filled(sums, free), sums[:, -1, : len(optimum)], -optimum, symmetric)
    return errors - free @ optimum if free.size else errors, clear


def solved(matrices: Floats, right: Floats, unseen: ArrayLike, symmetric: bool) -> Solutions:
    """Those of a stack of systems. A matrix may have more rows and columns, which are not read.

    A coordinate whose row and column are zero gets its value in `unseen`. A symmetric matrix is read from
    its upper half. The condition number is judged by how far the inverse stretches two fixed vectors.
    """
    count, d = right.shape
    diagonals = np.abs(matrices[:, :d, :d].diagonal(axis1=1, axis2=2))
    if (empty := diagonals == 0).any() and not symmetric:
        empty &= ~(matrices[:, :d, :d].any(axis=1) | matrices[:, :d, :d].any(axis=2))
    scales, sides = 1 / np.sqrt(diagonals + empty), np.empty((count, 3, d))
    sides[:, 0], sides[:, 1:] = right * scales, np.cos(np.arange(1, 2 * d + 1) ** 2).reshape(2, d)
    room, largest = Vectors(d, -(-(d + 3) // WIDE), lanes=WIDE), np.ones(count)
    _eliminate(
        np.ascontiguousarray(matrices),
        symmetric,
        scales,
        empty,
        sides,
        room,
        room.array.reshape(d, -1),
        largest,
    )
    condition = np.abs(sides[:, 1:]).max(axis=(1, 2)) * largest
    return np.where(empty, unseen, sides[:, 0] * scales), condition < _WELL_POSED


@kernel
def _eliminate(
    matrices: Floats,
    symmetric: bool,
    scales: Floats,
    empty: Any,
    sides: Floats,
    rows: Any,
    a: Floats,
    largest: Floats,
) -> None:
    """Gaussian elimination, in `a`, which is `rows` as numbers. Solutions replace the three `sides`.

    LAPACK takes several times as long on a small system. `largest` gets the largest pivot.
    """
    d = len(a)
    for n in range(len(matrices)):
        most = 1.0
        for i in range(d):
            for j in range(np.uint64(symmetric * i // WIDE * WIDE), np.uint64(d)):
                a[i, j] = matrices[n, i, j] * scales[n, i] * scales[n, j]
            a[i, i] += empty[n, i]
            a[i, d], a[i, d + 1], a[i, d + 2] = sides[n, 0, i], sides[n, 1, i], sides[n, 2, i]
        for k in range(d):
            pivot = k
            for i in range(d if symmetric else k, d):
                if abs(a[i, k]) > abs(a[pivot, k]):
                    pivot = i
            for j in range(len(rows[k]) if pivot > k else 0):
                rows[k][j], rows[pivot][j] = rows[pivot][j], rows[k][j]
            most, inverse = max(most, abs(a[k, k])), 1 / a[k, k]
            for i in range(k + 1, d):
                multiple = (a[k, i] if symmetric else a[i, k]) * inverse
                for j in range((i if symmetric else k) // WIDE, len(rows[i])):
                    rows[i][j] -= multiple * rows[k][j]
        x, y, z = sides[n, 0], sides[n, 1], sides[n, 2]
        for i in range(d - 1, -1, -1):
            p, q, r = a[i, d], a[i, d + 1], a[i, d + 2]
            for j in range(np.uint64(i + 1), np.uint64(d)):
                p, q, r = p - a[i, j] * x[j], q - a[i, j] * y[j], r - a[i, j] * z[j]
            x[i], y[i], z[i] = p / a[i, i], q / a[i, i], r / a[i, i]
        largest[n] = most


def interpolated(features: Floats, response: Floats) -> Solutions:
    """As `solved`, the shortest weights that fit every row exactly. They are a sum of the rows."""
    shares, clear = solved(features @ features.swapaxes(1, 2), response, 0.0, symmetric=True)
    return (shares[:, None] @ features)[:, 0], clear


def shortest(matrices: Floats, right: Floats, ranks: ArrayLike) -> Solutions:
    """As `solved`, the shortest solutions of square systems that have at most `ranks` independent rows.

    One is trusted only if so many rows are clearly independent. Then no small number is taken for a zero.
    """
    (count, d), entries = right.shape, -(-right.shape[1] // WIDE)
    rows, clear = Vectors(count, d + 1, entries, lanes=WIDE), np.ones(count, bool)
    (numbers := rows.array.reshape(count, d + 1, entries * WIDE))[:, :d, :d] = matrices
    scratch = *np.empty((2, d)), np.empty(d, np.int64)
    _orthogonalise(rows, np.array(right, order="C"), np.full(count, ranks), scratch, clear)
    return numbers[:, d, :d], clear


@kernel
def _orthogonalise(systems: Any, sides: Floats, ranks: Any, scratch: Any, clear: Any) -> None:
    """Gram–Schmidt, each time on the row that has the most `left`. One more row gets the solution.

    That is built from the last pivot back, which makes up for the rows' loss of orthogonality (Björck).
    """
    squares, left, pivots = scratch
    for n in range(len(systems)):
        rows, right, w = systems[n], sides[n], systems[n][len(left)]
        for i in range(len(left)):
            left[i] = squares[i] = _inner(rows[i], rows[i])
        for k in range(ranks[n]):
            pivot, share = -1, _WELL_POSED**-2
            for i in range(len(left)):
                if left[i] > share * squares[i]:
                    pivot, share = i, left[i] / squares[i]
            if pivot < 0:
                clear[n] = False
                break
            q, pivots[k], squares[pivot], left[pivot] = rows[pivot], pivot, left[pivot], 0.0
            for i in range(len(left)):
                if left[i]:
                    row, along, total = rows[i], _inner(rows[i], q) / squares[pivot], zero(q)
                    for j in range(len(q)):
                        row[j] = entry = row[j] - along * q[j]
                        total += entry * entry
                    left[i], right[i] = lane_sum(total), right[i] - along * right[pivot]
        for k in range(ranks[n] * clear[n] - 1, -1, -1):
            q = rows[pivots[k]]
            missing = (right[pivots[k]] - _inner(q, w)) / squares[pivots[k]]
            for j in range(len(w)):
                w[j] += missing * q[j]


@inline
def _inner(x: Any, y: Any) -> Any:
    return lane_sum(one_sum(x, y, 0, len(x)))
