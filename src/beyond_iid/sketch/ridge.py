"""The least-squares sketch: solved exactly in the dual, or for a large batch by conjugate gradients.

The sketch that minimises Σ_i (f(x_i) − y_i)² + penalty·‖S‖²/L is S[l, c] = Σ_i α_i·1[h_l(x_i) = c], with
α = (K + penalty·I)⁻¹y and K_ij the share of rows in which examples i and j collide. With a rate for each
cell, its penalty is divided by the rate, and its collisions and its value are multiplied by it.
"""

import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.exceptions import ConvergenceWarning

from beyond_iid.native.jit import kernel
from beyond_iid.native.vectors import CACHE_LINE, Vectors, count_equal, zero
from beyond_iid.sketch.cells import CellStore
from beyond_iid.sketch.sgd import read

PENALTIES = np.logspace(-4, 2, 25)
_UNITS, _LANES = 1024, 32
_TOGETHER = 8  # examples that stay in the first-level cache while they meet all the others
_MOST_DIRECT = 2000  # examples; the direct solve is cubic in them
_TUNED_ON, _TOLERANCE = 1000, 1e-4
# A penalty chosen on a sample is small for the whole batch, and stopping early then predicts better.
_EARLY_STOP, _MOST_PASSES = 100, 5000


def solve(
    store: CellStore,
    slots: np.ndarray,
    targets: np.ndarray,
    penalty: float | None,
    rates: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    stops_early: bool = True,
) -> float:
    """Add the ridge sketch to `store`, and return the penalty: if None, that of least leave-one-out error."""
    # Rates are rounded to whole units, whose sums are exact in any order. A blank cell has none.
    rounded = _UNITS if rates is None else np.rint(_UNITS * rates)
    units = np.full(len(store.codes), rounded, np.int32)
    units[store.starts[:-1]] = 0
    system = _System(store, slots, targets, np.ones(len(slots)) if weights is None else weights, units)
    if len(slots) <= _MOST_DIRECT:
        penalty, values = system.direct(penalty)
    else:
        if penalty is None:  # it is a ratio of noise to signal, which a sample shows
            some = np.random.default_rng(0).choice(len(slots), _TUNED_ON, replace=False)
            penalty = _System(store, slots[some], targets[some], system.weights[some], units).direct(None)[0]
        values = system.iterated(penalty, stops_early)
    store.values[:, 0] += values
    return penalty


class _System(NamedTuple):
    store: CellStore
    slots: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    units: np.ndarray  # of each cell's rate

    def in_cells(self, values: np.ndarray) -> np.ndarray:
        """For each cell, the sum of its examples' values."""
        _add_to_cells(values, self.store.starts, self.slots, sums := np.zeros(len(self.units)))
        return sums

    def iterated(self, penalty: float, stops_early: bool) -> np.ndarray:
        """The cells, from the normal equations. Scaled by their diagonal, they take few passes."""
        rates, weights = self.units / _UNITS, self.weights
        squares = 1 / (rates * self.in_cells(weights) / self.store.n_rows + penalty)
        scale = np.sqrt(rates * squares)

        def product(scaled: np.ndarray) -> np.ndarray:
            outputs = read(self.store, (scale * scaled).astype(np.float32)[:, None], self.slots)[:, 0]
            return scale * self.in_cells(weights * outputs) + penalty * squares * scaled

        matrix = LinearOperator((len(rates), len(rates)), product, dtype=float)
        right = scale * self.in_cells(weights * self.targets)
        most = _EARLY_STOP if stops_early else _MOST_PASSES
        scaled, unfinished = cg(matrix, right, rtol=_TOLERANCE, maxiter=most)
        if unfinished and not stops_early:
            message = f"ridge regression at penalty={penalty:g} has not converged in {most} passes; raise it"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return scale * scaled

    def direct(self, penalty: float | None) -> tuple[float, np.ndarray]:
        """The penalty and the cells."""
        store, slots, targets, weights, units = self
        if slots.all() and np.count_nonzero(units != _UNITS) == store.n_rows:
            shared = _UNITS * collisions(slots)
        else:
            _weigh_collisions(slots, units[slots + store.starts[:-1]], shared := np.empty((len(slots),) * 2))
        penalties = PENALTIES if penalty is None else np.array([penalty])
        roots = np.sqrt(weights)  # an example's weight scales its row of the problem by its root
        if (weights != 1).any():
            shared *= np.outer(roots, roots)
        shared /= _UNITS * store.n_rows
        duals, diagonals = _solutions(shared, roots * targets, penalties)
        # The residual of example i, had it been left out, is α_i / (K + penalty·I)⁻¹_ii.
        best = np.argmin(np.square(duals / diagonals).mean(axis=1).astype(np.float32))
        return float(penalties[best]), self.in_cells(roots * duals[best]) * (units / _UNITS)


def _solutions(
    matrix: np.ndarray, targets: np.ndarray, penalties: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """α and the diagonal of (K + penalty·I)⁻¹, a row a penalty.

    One reduction K = QTQᵀ, with T tridiagonal, serves every penalty. It costs half as much as eigenvectors.
    """
    size = len(matrix)
    packed, diagonal, beside, scales, _ = lapack.dsytrd(matrix.T, lower=1, lwork=16 * size, overwrite_a=1)
    basis = lapack.dorghr(packed, scales, lwork=32 * size, overwrite_a=1)[0].T if size > 1 else np.eye(1)
    tiles, found = (Vectors(rows, -(-size // _LANES), lanes=_LANES) for rows in (size, 2 * len(penalties)))
    tiles.array.reshape(size, -1)[:, :size] = basis
    steps = np.empty((len(penalties), size, 3))
    _eliminate(diagonal, np.append(0, beside), tiles, basis @ targets, penalties, steps, found)
    solved = found.array.reshape(len(penalties), 2, -1)
    return solved[:, 0, :size], solved[:, 1, :size]


@kernel
def _eliminate(
    diagonal: Any, before: Any, basis: Any, targets: Any, penalties: Any, steps: np.ndarray, found: Any
) -> None:
    """With T + penalty·I = LDLᵀ, the inverse is Σ_k z_k z_kᵀ/D_k, with z_k row k of L⁻¹Qᵀ. `basis` is Qᵀ."""
    for p in range(len(penalties)):
        pivot, target = 1.0, 0.0
        for k in range(len(diagonal)):
            factor = before[k] / pivot
            target, rest = targets[k] - factor * target, diagonal[k] - factor * before[k]
            pivot = penalties[p] + (rest if rest > 0 else 0.0)  # only rounding makes it negative
            steps[p, k, 0], steps[p, k, 1], steps[p, k, 2] = factor, target / pivot, 1 / pivot
    for tile in range(len(basis[0])):
        for p in range(len(penalties)):
            z = weights = diagonals = zero(basis)
            for k in range(len(diagonal)):
                z = basis[k][tile] - steps[p, k, 0] * z
                weights += z * steps[p, k, 1]
                diagonals += z * z * steps[p, k, 2]
            found[2 * p][tile], found[2 * p + 1][tile] = weights, diagonals


def collisions(codes: np.ndarray) -> np.ndarray:
    """For each pair of examples, the rows in which they share a cell."""
    codes = codes.astype(np.min_scalar_type(codes.max(initial=0)))
    (count, rows), lanes = codes.shape, CACHE_LINE // codes.itemsize
    vectors = Vectors(count, -(-rows // lanes), lanes=lanes, dtype=codes.dtype)
    vectors.array.reshape(count, -1)[:, :rows] = codes
    _count_collisions(vectors, -rows % lanes, shared := np.empty((count, count)))
    return shared


@kernel
def _count_collisions(slots: Any, padding: int, shared: np.ndarray) -> None:
    for first in range(0, len(slots), _TOGETHER):
        end = first + _TOGETHER if first + _TOGETHER < len(slots) else len(slots)
        for j in range(end):
            for i in range(first, end):
                count, one, other = -padding, slots[i], slots[j]
                for line in range(len(one)):
                    count += count_equal(one[line], other[line])
                shared[i, j] = shared[j, i] = count


@kernel
def _weigh_collisions(slots: np.ndarray, units: np.ndarray, shared: np.ndarray) -> None:
    """For each pair of examples, the sum of `units` over the rows in which they share a cell."""
    for i in range(len(slots)):
        for j in range(i + 1):
            count = 0
            for row in range(slots.shape[1]):
                count += units[i, row] * (slots[i, row] == slots[j, row])
            shared[i, j] = shared[j, i] = count


@kernel
def _add_to_cells(weights: np.ndarray, starts: np.ndarray, slots: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(slots)):
        weight = weights[i]
        for row in range(slots.shape[1]):
            sums[np.uint64(starts[row] + slots[i, row])] += weight
