"""The covariances between Parallel SGD's copies: a long sum of costly, smooth terms, from few of them."""

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

Terms = Callable[[np.ndarray], np.ndarray]  # from gaps to values and errors, indexed [which, gap, window]

_FIT_TOLERANCE = 1e-12  # of the whole sum, for the sum of a fit's residuals
_ROUNDING = 2.0**-48  # of any term, beside the largest
_FITS = (17, 13), (33, 25)  # nodes and degree, in turn; the nodes to spare test the fit
_SHORTEST_FITTED = 40
_ROUGH_TOLERANCE, _UNRESOLVED, _MOST_ROUGH_NODES = 1e-2, 0.3, 12
_MOST_CANCELLED = 10  # the size of the terms of a rough sum, beside the risk that they leave


def terms_needed(modes: np.ndarray | None, copies: int, rough: bool) -> float:
    """About how many that takes: some for each doubling of K, and all for as long as they oscillate."""
    if modes is None or copies <= (2 if rough else _SHORTEST_FITTED):
        return copies - 1
    if rough:
        return min(copies - 1, _MOST_ROUGH_NODES / 2)
    lifetimes = 25 / np.maximum(1 - np.abs(modes), 25 / copies)
    return min(copies, 32 * np.log2(copies) + 8 * np.max(np.abs(np.angle(modes)) * lifetimes, initial=0))


def tapered_sum(terms: Terms, end: int, least: np.ndarray, modes: np.ndarray | None) -> np.ndarray:
    """Σ (end − g)·terms(g) over 0 < g < end. It is wanted no more exactly than if each term were `least`.

    A stretch of terms is replaced by a polynomial if one fits its Chebyshev nodes, both ends among them.
    Otherwise it is halved, and a short stretch is summed term by term. The first stretches part the gaps at
    which the chain's `modes` have died out from those at either end.
    """
    reach = end if modes is None else len(modes) + 50 / max(1 - np.abs(modes).max(initial=0), 1 / end)
    cuts = [1, int(reach), end - int(reach), end] if 3 * reach < end - _SHORTEST_FITTED else [1, end]
    known: dict[int, np.ndarray] = {}
    largest, scale = 0 * least, least * float(end) ** 2 / 2
    total, stretches = np.zeros((2, len(least))), [(range(*ends), 0) for ends in pairwise(cuts)]
    while stretches:
        nodes = [stretch.start + _offsets(len(stretch), attempt) for stretch, attempt in stretches]
        if new := sorted(set(np.concatenate(nodes).tolist()) - set(known)):
            found = terms(np.array(new))
            known |= zip(new, found.swapaxes(0, 1), strict=True)
            largest = np.maximum(largest, np.abs(found[0]).max(axis=0))
            scale = scale + (end - np.array(new)) @ np.abs(found[0])
        pending, stretches = stretches, []
        for (stretch, attempt), gaps in zip(pending, nodes, strict=True):
            values, errors = np.stack([known[gap] for gap in gaps.tolist()], axis=1)
            misfit, flat, tilted = _rule(len(stretch), attempt)
            weights = (end - stretch.start) * flat - tilted
            fitted, noise = weights @ values, np.abs(weights) @ errors
            residual = np.abs(weights) @ np.abs(misfit @ values)
            rounding = _ROUNDING * weights.sum() * largest
            if not (residual > _FIT_TOLERANCE * (scale + np.abs(fitted)) + noise + rounding).any():
                total += fitted, np.maximum(noise, residual)  # an overflow comes here too
            elif attempt + 1 < len(_FITS):
                stretches.append((stretch, attempt + 1))
            else:
                stretches += [(stretch[: len(stretch) // 2], 0), (stretch[len(stretch) // 2 :], 0)]
    return total


def rough_tapered_sum(terms: Terms, end: int, least: np.ndarray, modes: np.ndarray) -> np.ndarray:
    """The same from a few terms. Gaps are added until the rule holds for λ^g and λ^(end − g).

    To first order in the step, a term is a constant plus such powers of the chain's `modes` λ. Where the
    terms mostly cancel, higher orders may be all that is left, and the sum is refused.
    """
    rates = np.concatenate([modes, modes**2])
    rates = rates[(np.abs(1 - rates) * end > 1e-4) & (np.abs(rates) > 1e-9)]
    plain = (rates - rates**end) / (1 - rates)
    tapered = rates * (end - 1 - plain) / (1 - rates)
    near = np.unique(np.rint(np.geomspace(1, end - 1, 200)).astype(np.int64))
    gaps, size = np.union1d(near, end - near), end * (end - 1) / 2
    powers = np.vstack([rates[:, None] ** gaps, rates[:, None] ** (end - gaps)])
    sums, scales = np.append(tapered, end * plain - tapered), np.tile(np.abs(tapered) + end / 2, 2)
    rows = np.vstack([np.full(len(gaps), 10 / size), (powers.T / scales).real.T, (powers.T / scales).imag.T])
    left = wanted = np.concatenate([[10], (sums / scales).real, (sums / scales).imag])  # constants count most
    chosen: list[Any] = []
    unused = rows = rows / (norms := np.linalg.norm(rows, axis=0))
    while len(chosen) < min(_MOST_ROUGH_NODES, len(gaps)) and np.abs(left).max() > _ROUGH_TOLERANCE:
        lengths = np.linalg.norm(unused, axis=0)
        chosen.append(best := np.argmax(np.abs(left @ unused) / (lengths + 1e-2)))  # twins need huge weights
        along = unused[:, best] / lengths[best]
        left, unused = left - along * (along @ left), unused - np.outer(along, along @ unused)
    refusal = ValueError(f"the chain is too nearly periodic to rank {end} copies by a few covariances")
    if np.abs(left).max() > _UNRESOLVED:
        raise refusal
    weights = np.linalg.lstsq(rows[:, chosen], wanted)[0] / norms[chosen]
    values, errors = terms(gaps[chosen])
    total = weights @ values
    swings = np.abs(weights) @ np.abs(values - total / size)
    if len(chosen) < end - 1 and (swings > _MOST_CANCELLED * (total + least * float(end) ** 2 / 2)).any():
        raise refusal
    return np.array([total, np.abs(weights) @ errors])


def _offsets(count: int, attempt: int) -> np.ndarray:
    if count < _SHORTEST_FITTED:
        return np.arange(count)
    places = np.rint((count - 1) / 2 * (1 + chebyshev.chebpts2(_FITS[attempt][0])))
    return np.unique(places.astype(np.int64).clip(max=count - 1))


@lru_cache(1024)
def _rule(count: int, attempt: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From the values at `_offsets`: to the fit's residuals, and to its Σ f(k) and Σ k f(k), k < count."""
    offsets, half = _offsets(count, attempt), (count - 1) / 2
    if len(offsets) == count:
        return np.zeros((count, count)), np.ones(count), offsets
    degree = min(_FITS[attempt][1], len(offsets) - 4)
    basis, k = chebyshev.chebvander(offsets / half - 1, degree), np.arange(1.0, degree // 2 + 2)
    recurrence = k / 2 * np.sqrt((float(count) ** 2 - k**2) / (4 * k**2 - 1))  # of Gram's polynomials
    nodes, vectors = np.linalg.eigh(np.diag(recurrence, -1))  # Gauss's rule for a sum over the integers
    fit, weights = np.linalg.pinv(basis), count * vectors[0] ** 2
    at_nodes = chebyshev.chebvander(nodes / half, degree) @ fit
    return basis @ fit - np.eye(len(offsets)), weights @ at_nodes, weights * (half + nodes) @ at_nodes
