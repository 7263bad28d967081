"""Simulated least squares from sums of products, which cost a third of a triangular factor.

They square the condition number, so a fit that is not clearly well posed is left to `least_squares`. The
response is the residual at w*, so a solution is the error w − w*, and is accurate beside its own size.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beyond_iid.markov.engine.batches import Floats
from beyond_iid.markov.engine.layout import Samples
from beyond_iid.markov.engine.least_squares import RunningFactor
from beyond_iid.native.jit import kernel
from beyond_iid.native.vectors import lanes, plain, viewed

_WELL_POSED = 1e6  # a condition number, with every feature at one scale
_SIZES = 1e-100, 1e100  # of second moments, within which no product vanishes or overflows
_NUDGE = 2.0**-50  # on the diagonal, so that LAPACK meets no pivot of exactly zero


class Products(NamedTuple):
    """For each unit, the rows of Σ x zᵀ, three of scratch, and Σ x·target. Without probes, the upper half."""

    dimension: int
    probe: int  # the entry of a sample's row at which z begins
    sums: Any


@kernel
def add_products(products: Products, unit: int, samples: Samples) -> None:
    """Add those of the samples, each in its turn, so that the rounding does not depend on the blocks."""
    (rows, at, targets), sums, last = samples, products.sums[unit], products.dimension - 1
    right = sums[len(sums) - 1]
    for i in range(0, last + 1, 4):
        second, third, fourth = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        for j in range(0 if products.probe else i * lanes(targets) // lanes(rows), len(right)):
            a, b, c, d = sums[i][j], sums[i + 1][j], sums[i + 2][j], sums[i + 3][j]
            for t in range(len(at)):
                x, z = viewed(rows[at[t, 0]], targets), rows[at[t, 0]][products.probe + j]
                a, b = a + plain(x[i]) * z, b + plain(x[second]) * z
                c, d = c + plain(x[third]) * z, d + plain(x[fourth]) * z
            sums[i][j], sums[i + 1][j], sums[i + 2][j], sums[i + 3][j] = a, b, c, d
    for j in range(len(right)):
        total = right[j]
        for t in range(len(at)):
            total += plain(targets[t]) * rows[at[t, 0]][j]
        right[j] = total


def has_safe_scales(covariance: Floats) -> bool:
    """Whether no product of two features can vanish or overflow."""
    return bool(_SIZES[0] < covariance.diagonal().min() <= covariance.diagonal().max() < _SIZES[1])


def suits(covariance: Floats) -> bool:
    """Whether the normal equations of a long run on these features are well posed."""
    return has_safe_scales(covariance) and bool(solved(covariance[None], covariance[:1], 0.0, True)[1][0])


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
    found = np.linalg.solve(scaled, sides)
    condition = np.abs(found[..., 1:]).max(axis=(1, 2)) * np.abs(scaled).max(axis=(1, 2))
    return np.where(empty, unseen, found[..., 0] * scales), condition < _WELL_POSED


def careful_fit(blocks: Iterator[tuple[Floats, ...]], count: int) -> Floats:
    """The shortest least-squares weights for the first `count` samples of a path."""
    factor = None
    while count:
        features, response, *probes = (part[:count] for part in next(blocks))
        if factor is None and len(response) == count < features.shape[1] and not probes:
            # The shortest fit through every sample is a sum of their features.
            (shares,), (clear,) = solved((features @ features.T)[None], response[None], 0.0, symmetric=False)
            if clear:
                return np.asarray(shares @ features)
        factor = factor or RunningFactor(features.shape[1] * (1 + len(probes)))
        factor.add(np.hstack([features, *probes]), response)
        count -= len(response)
    assert factor is not None
    return factor.factor().instrumented_weights() if probes else factor.factor().weights()
