"""Simulated least squares from sums of products, which cost a third of a triangular factor.

They square the condition number, so a fit that is not clearly well posed is left to `least_squares`. The
response is the residual at w*, so a solution is the error w − w*, and is accurate beside its own size.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beyond_iid.markov.engine.batches import Floats
from beyond_iid.markov.engine.layout import Samples
from beyond_iid.native.jit import kernel
from beyond_iid.native.vectors import lanes, plain, viewed

_WELL_POSED = 1e7  # a condition number, with every feature at one scale, that leaves eight digits
_SIZES = 1e-100, 1e100  # of second moments, within which no product vanishes or overflows
_NUDGE = 2.0**-50  # on the diagonal, so that LAPACK seldom meets a pivot of exactly zero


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
    return has_safe_scales(moments) and bool(solved(moments[None], moments[:1], 0.0, symmetric=True)[1][0])


def solved(
    matrices: Floats, right: Floats, unseen: ArrayLike, symmetric: bool
) -> tuple[Floats, NDArray[np.bool_]]:
    """The solution of each system of a stack, and whether it can be trusted.

    A coordinate whose row and column are zero gets its value in `unseen`. A symmetric matrix is read from
    its upper half. The condition number is judged by how far the inverse stretches two fixed vectors.
    """
    d = right.shape[1]
    if symmetric:
        matrices = np.where(np.tri(d, dtype=bool), matrices.swapaxes(1, 2), matrices)
    sizes = np.abs(matrices.diagonal(axis1=1, axis2=2))
    empty = sizes == 0
    if empty.any():
        empty &= ~(matrices.any(axis=1) | matrices.any(axis=2))
    scales = 1 / np.sqrt(sizes + empty)
    scaled = matrices * scales[:, :, None] * scales[:, None]
    scaled[:, range(d), range(d)] += _NUDGE + empty
    sides = np.empty((len(right), d, 3))
    sides[..., 0], sides[..., 1:] = right * scales, np.cos(np.arange(1, 2 * d + 1) ** 2).reshape(d, 2)
    found = _solutions(scaled, sides)
    condition = np.abs(found[..., 1:]).max(axis=(1, 2)) * np.abs(scaled).max(axis=(1, 2))
    return np.where(empty, unseen, found[..., 0] * scales), condition < _WELL_POSED


def _solutions(matrices: Floats, sides: Floats) -> Floats:
    """NaN for a singular system, where NumPy would refuse the whole stack."""
    try:
        return np.asarray(np.linalg.solve(matrices, sides))
    except np.linalg.LinAlgError:
        return np.array([*map(_solutions, matrices, sides)]) if matrices.ndim > 2 else sides * np.nan


def interpolated(features: Floats, response: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """As `solved`, the shortest weights that fit every row exactly. They are a sum of the rows."""
    shares, clear = solved(features @ features.swapaxes(1, 2), response, 0.0, symmetric=False)
    return (shares[:, None] @ features)[:, 0], clear
