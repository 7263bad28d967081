"""Reading the cells, and per-example SGD on them.

For an example x with output f(x) = (1/L) Σ_l S[l, h_l(x)], each of its L cells moves by

    S[l, h_l(x)] ← S[l, h_l(x)] − step · rate[l, h_l(x)] · ∂loss/∂f.

The rate is 1 in plain SGD. The loss is ½(f − y)² for regression, and otherwise the cross-entropy of a
sigmoid (one output) or a softmax.

A cell is one vector, or for more than 16 outputs several. One sweep over the rows moves the cells of an
example and adds up those of the next, so the processor stores while it waits for memory. It also asks
early for the cells of the example after.
"""

from typing import Any

import numpy as np

from beyond_iid.native.jit import address_of, kernel
from beyond_iid.native.vectors import Vectors, call_at, lanes, prefetch, zero
from beyond_iid.sketch.cells import LINE, CellStore

SQUARED, CROSS_ENTROPY = 0, 1
_CACHED = 2**17  # values that stay in the second-level cache


def read(store: CellStore, stored: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """For each example, the mean over rows of `stored` (cells × columns) at its cells, in float64."""
    means = np.zeros((len(slots), stored.shape[1]))
    sum_over_rows(stored, store.starts, slots, means)
    return means / store.n_rows


def descend(
    store: CellStore,
    slots: np.ndarray,
    targets: np.ndarray,
    outputs: int,
    loss: int,
    order: np.ndarray,
    steps: np.ndarray,
    rates: np.ndarray | None = None,
    offsets: np.ndarray | None = None,
) -> None:
    """One pass, in place, over the examples `order`, each with its own entry of `steps`.

    `rates` has an entry for each cell. `offsets` (examples × outputs) is added to f before the loss sees it.
    """
    rates = np.empty(0, np.float32) if rates is None else rates
    offsets = np.empty((len(slots), 0)) if offsets is None else offsets
    width = min(store.values.shape[1], LINE)
    cells, lines = Vectors.over(store.values.reshape(-1, width)), store.values.shape[1] // width
    total, move = (Vectors(lines, lanes=width, dtype=np.float32, fixed=lines == 1) for _ in range(2))
    problem = total.array.reshape(-1), move.array.reshape(-1)[:outputs], store.n_rows, loss, targets, offsets
    starts, next_move = store.starts[:-1].astype(np.uint64), address_of(_next_move, problem, 0, 0.0)
    _descend(cells, starts, slots.reshape(-1), order, steps, rates, (total, move), next_move, problem)


@kernel
def sum_over_rows(stored: np.ndarray, starts: np.ndarray, slots: np.ndarray, sums: np.ndarray) -> None:
    """Add each example's cells to its row of `sums`, which starts at zero."""
    for i in range(len(slots)):
        if stored.shape[1] == 1:
            total = 0.0
            for row in range(slots.shape[1]):
                total += stored[np.uint64(starts[row] + slots[i, row]), 0]
            sums[i, 0] = total
            continue
        for row in range(slots.shape[1]):
            cell = np.uint64(starts[row] + slots[i, row])
            for k in range(stored.shape[1]):
                sums[i, k] += stored[cell, k]


@kernel
def _descend(
    cells: Any,
    starts: np.ndarray,
    slots: np.ndarray,
    order: np.ndarray,
    steps: np.ndarray,
    rates: Any,
    scratch: Any,
    next_move: int,
    problem: Any,
) -> None:
    """It is compiled for each width of cell, and so calls `_next_move`, which is not, by its address."""
    total, move = scratch
    rows, lines, end = np.uint64(len(starts)), np.uint64(len(total)), len(order) - 1
    is_large = len(cells) * lanes(cells) > _CACHED
    last = this = np.uint64(order[0]) * rows
    for t in range(len(order) + 1):
        # The first sweep moves cells by zero, and the last one's sum is not used.
        following = np.uint64(order[t + 1 if t < end else end]) * rows
        for line in range(lines):
            shift, summed = move[line], zero(total)
            for row in range(rows):
                start = starts[row]
                if is_large:
                    prefetch(cells, (start + slots[following + row]) * lines + line)
                    if len(rates):
                        prefetch(rates, start + slots[following + row])
                if slots[last + row]:
                    moved = start + slots[last + row]
                    cells[moved * lines + line] += shift * rates[moved] if len(rates) else shift
                summed += cells[(start + slots[this + row]) * lines + line]
            total[line] = summed
        last, this = this, following
        if t < len(order):
            call_at(next_move, problem, np.int64(order[t]), np.float64(steps[t]))


@kernel
def _next_move(problem: Any, example: int, step: float) -> None:
    """From the sum of an example's cells, the move of each: −step · ∂loss/∂f."""
    total, move, rows, loss, targets, offsets = problem
    target = targets[example]
    for k in range(offsets.shape[1]):
        total[k] += rows * offsets[example, k]
    if len(move) == 1:
        f = np.float64(total[0]) / rows
        move[0] = step * (target - (f if loss == SQUARED else 1 / (1 + np.exp(40.0 if f < -40 else -f))))
        return
    top, mass = total[0], 0.0
    for k in range(len(move)):
        top = total[k] if total[k] > top else top
    for k in range(len(move)):
        gap = np.float64(total[k] - top) / rows
        move[k] = np.exp(-40.0 if gap < -40 else gap)  # no subnormal numbers
        mass += move[k]
    for k in range(len(move)):
        move[k] = step * ((k == target) - move[k] / mass)
