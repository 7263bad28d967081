"""Reading the table, and per-example SGD on it.

For an example x with output f(x) = (1/L) Σ_l S[l, h_l(x)], each of its L cells moves by

    S[l, h_l(x)] ← S[l, h_l(x)] − step · rate[l, h_l(x)] · ∂loss/∂f.

The rate is 1 in plain SGD. The loss is ½(f − y)² for regression, and otherwise the cross-entropy of a
sigmoid (one output) or a softmax.
"""

import numpy as np

from beyond_iid.native.jit import inline, kernel
from beyond_iid.sketch.table import Table

SQUARED, CROSS_ENTROPY = 0, 1


def read(table: Table, stored: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """For each example, the mean over rows of `stored` (cells × columns) at its cells, in float64."""
    means = np.zeros((len(slots), stored.shape[1]))
    _sum_cells(stored, table.starts, slots, means)
    return means / table.n_rows


def descend(
    table: Table,
    slots: np.ndarray,
    targets: np.ndarray,
    outputs: int,
    loss: int,
    order: np.ndarray,
    steps: np.ndarray,
    rates: np.ndarray | None = None,
) -> None:
    """One pass, in place, over the examples `order`, each with its own entry of `steps`."""
    rates = np.empty(0, np.float32) if rates is None else rates
    starts = table.starts[:-1].astype(np.uint64)
    _descend(table.values, starts, slots, targets, outputs, loss, order, steps, rates)


@kernel
def _sum_cells(stored: np.ndarray, starts: np.ndarray, slots: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(slots)):
        for row in range(slots.shape[1]):
            cell = np.uint64(starts[row] + slots[i, row])
            for k in range(stored.shape[1]):
                sums[i, k] += stored[cell, k]


@inline
def _to_move(total: np.ndarray, rows: int, outputs: int, loss: int, target: float, step: float) -> None:
    """Turn the sum of an example's cells into the move of each: −step · ∂loss/∂f."""
    if outputs == 1:
        f = np.float64(total[0]) / rows
        total[0] = step * (target - (f if loss == SQUARED else 1 / (1 + np.exp(-f))))
        return
    top, mass = total[0], 0.0
    for k in range(outputs):
        top = max(top, total[k])
    for k in range(outputs):
        total[k] = np.exp(max(np.float64(total[k] - top) / rows, -40.0))  # no subnormal numbers
        mass += total[k]
    for k in range(outputs):
        total[k] = step * ((k == target) - total[k] / mass)


@kernel
def _descend(
    values: np.ndarray,
    starts: np.ndarray,
    slots: np.ndarray,
    targets: np.ndarray,
    outputs: int,
    loss: int,
    order: np.ndarray,
    steps: np.ndarray,
    rates: np.ndarray,
) -> None:
    total = np.empty(values.shape[1], np.float32)
    for t in range(len(order)):
        i = order[t]
        for k in range(len(total)):
            total[k] = 0
        for row in range(len(starts)):
            cell = starts[row] + slots[i, row]
            for k in range(len(total)):
                total[k] += values[cell, k]
        _to_move(total, len(starts), outputs, loss, targets[i], steps[t])
        for row in range(len(starts)):
            cell = starts[row] + slots[i, row]
            if slots[i, row]:
                rate = rates[cell] if len(rates) else np.float32(1)
                for k in range(len(total)):
                    values[cell, k] += rate * total[k]
