"""The sketch as an estimate of a weighted kernel density: one row (Theorem A.1), and many (Lemma A.2).

A row adds each weight α_i to the cell h(x_i), and answers a query q with Z = S[h(q)]. So

    E Z = Σ_i α_i K(x_i, q),        E Z² = Σ_ij α_i α_j P[h(x_i) = h(x_j) = h(q)].

The rows' answers are combined by the median of means. Logarithms are natural.
With g = 8 log(1/δ) groups of L/g values, each of variance at most σ², the median of the group means is
within 6σ √(log(1/δ)/L) of the true mean with probability 1 − δ.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from beyond_iid.sketch.geometry import same_sign


def row_estimates(codes: np.ndarray, weights: np.ndarray, query_codes: np.ndarray) -> np.ndarray:
    """Z for each query and row. Codes have shape (examples, rows), as a drawn hash returns them."""
    n_rows, n_cells = codes.shape[1], int(max(codes.max(), query_codes.max())) + 1
    starts = n_cells * np.arange(n_rows)[:, None]
    sums = np.bincount((starts + codes.T).ravel(), np.tile(weights, n_rows), n_rows * n_cells)
    return sums[starts + query_codes.T].T


def deviation_bound(kernel: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """|Σ_i α_i √K(x_i, q)|, from K as queries × examples. With one sign, it bounds Z's deviation."""
    return np.abs(np.sqrt(kernel) @ weights)


def simhash_variance(X: np.ndarray, weights: np.ndarray, queries: np.ndarray, bits: int) -> np.ndarray:
    """The exact variance of Z under SimHash, for each query. No vector may be zero.

    A hyperplane that splits three vectors separates exactly two of their three pairs. It therefore
    leaves them together with probability 1 − (θ₁₂ + θ₁₃ + θ₂₃)/2π.
    """
    apart = (1 - same_sign(X, X)) / 2
    variances = []
    for from_query in (1 - same_sign(queries, X)) / 2:
        one_bit = 1 - apart - from_query - from_query[:, None]
        together = np.ones_like(one_bit)
        for _ in range(bits):  # several times faster than a power
            together *= one_bit
        variances.append(weights @ together @ weights - (weights @ together.diagonal()) ** 2)
    return np.array(variances)


def group_count(failure: float) -> int:
    """g for the failure probability δ, rounded up."""
    return math.ceil(-8 * math.log(failure))


def median_of_means(values: np.ndarray, groups: int) -> np.ndarray:
    """The estimate along the last axis, whose length `groups` must divide."""
    if values.shape[-1] % groups:
        raise ValueError(f"{values.shape[-1]} values do not divide into {groups} equal groups")
    return np.median(values.reshape(*values.shape[:-1], groups, -1).mean(axis=-1), axis=-1)


def radius(deviation: ArrayLike, count: ArrayLike, failure: float) -> np.ndarray:
    """6σ √(log(1/δ)/L)."""
    return 6 * np.asarray(deviation) * np.sqrt(-math.log(failure) / np.asarray(count))


def worst_failure(failure: float) -> float:
    """A bound, for every distribution and every L, on the chance of a miss beyond `radius`.

    Chebyshev's inequality bounds the chance that one group misses, and half of them must.
    """
    groups = group_count(failure)
    miss = min(1.0, float(groups / radius(1, 1, failure) ** 2))
    return majority(groups, miss)


def majority(groups: int, chance: float) -> float:
    """The probability that half or more of the groups do what each does independently with this chance."""
    counts = range(math.ceil(groups / 2), groups + 1)
    return sum(math.comb(groups, k) * chance**k * (1 - chance) ** (groups - k) for k in counts)
