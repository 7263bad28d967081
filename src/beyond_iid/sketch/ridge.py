"""The exact least-squares table, solved in the dual.

The table that minimises Σ_i (f(x_i) − y_i)² + penalty·‖S‖²/L is S[l, c] = Σ_i α_i·1[h_l(x_i) = c], with
α = (K + penalty·I)⁻¹y and K_ij the share of rows in which examples i and j collide.
"""

import numpy as np

from beyond_iid.arguments import require_memory
from beyond_iid.native.jit import kernel
from beyond_iid.sketch.table import Table

PENALTIES = np.logspace(-4, 2, 25)


def solve(table: Table, slots: np.ndarray, targets: np.ndarray, penalty: float | None) -> float:
    """Fill a zero table. Without a penalty, take the one of least leave-one-out error. Return it."""
    require_memory(f'solver="ridge" on {len(slots)} examples', 40.0 * len(slots) ** 2)
    eigenvalues, basis = np.linalg.eigh(_collisions(slots) / table.n_rows)
    eigenvalues, spectrum = np.maximum(eigenvalues, 0), basis.T @ targets
    if penalty is None:
        inverses = 1 / (eigenvalues[:, None] + PENALTIES)
        # The residual of example i, had it been left out, is α_i / (K + penalty·I)⁻¹_ii.
        residuals = basis @ (spectrum[:, None] * inverses) / (basis**2 @ inverses)
        penalty = float(PENALTIES[np.argmin(np.square(residuals).mean(axis=0).astype(np.float32))])
    weights = basis @ (spectrum / (eigenvalues + penalty))
    for row in range(table.n_rows):
        sums = np.bincount(slots[:, row], weights)[1:]
        table.values[table.starts[row] + 1 :][: len(sums), 0] = sums
    return penalty


@kernel
def _collisions(slots: np.ndarray) -> np.ndarray:
    """For each pair of examples, the rows in which they share a stored cell."""
    shared = np.empty((len(slots), len(slots)), np.int32)
    for i in range(len(slots)):
        for j in range(i + 1):
            count = np.int32(0)
            for row in range(slots.shape[1]):
                count = np.int32(count + np.int32((slots[i, row] == slots[j, row]) & (slots[i, row] != 0)))
            shared[i, j] = shared[j, i] = count
    return shared
