"""Reading the cells, and per-example SGD on them.

For an example x with output f(x) = (1/L) Σ_l S[l, h_l(x)], each of its L cells moves by

    S[l, h_l(x)] ← S[l, h_l(x)] − step · rate[l, h_l(x)] · ∂loss/∂f.

The rate is 1 in plain SGD. The loss is ½(f − y)² for regression, and otherwise the cross-entropy of a
sigmoid (one output) or a softmax.

A cell is one vector, or for more than 16 outputs several. One sweep over the rows moves the cells of an
example and adds up those of the next, so the processor stores while it waits for memory.
"""

from typing import Any

import numpy as np

from beyond_iid.native.jit import inline, kernel
from beyond_iid.native.vectors import Vectors, prefetch, zero
from beyond_iid.sketch.cells import LINE, CellStore

SQUARED, CROSS_ENTROPY = 0, 1
_AHEAD = 48  # rows between asking for a cell and reading it


def read(store: CellStore, stored: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """For each example, the mean over rows of `stored` (cells × columns) at its cells, in float64."""
    means = np.zeros((len(slots), stored.shape[1]))
    _sum_cells(stored, store.starts, slots, means)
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
    cells = Vectors.over(store.values.reshape(len(store.values), -1, width))
    total, move = (Vectors(cells.array.shape[1], lanes=width, dtype=np.float32) for _ in range(2))
    scratch = total, move, total.array.reshape(-1), move.array.reshape(-1)[:outputs]
    starts = store.starts[:-1].astype(np.uint64)
    wide = store.values.shape[1] > LINE or None
    _descend(cells, starts, slots.reshape(-1), targets, loss, order, steps, rates, offsets, *scratch, wide)


@kernel
def _sum_cells(stored: np.ndarray, starts: np.ndarray, slots: np.ndarray, sums: np.ndarray) -> None:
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
    targets: np.ndarray,
    loss: int,
    order: np.ndarray,
    steps: np.ndarray,
    rates: Any,
    offsets: np.ndarray,
    total: Any,
    move: Any,
    flat_total: np.ndarray,
    flat_move: np.ndarray,
    wide: bool | None,  # None where a cell is one vector, so that the other sweep is not compiled
) -> None:
    rows, end = len(starts), len(order) - 1
    for t in range(len(order) + 1):
        # The first sweep moves cells by zero, and the last one's sum is not used.
        last, this, following = order[max(t - 1, 0)], order[min(t, end)], order[min(t + 1, end)]
        firsts = np.uint64(last * rows), np.uint64(this * rows), np.uint64(following * rows)
        if wide is None:
            total[0] = _sweep(cells, starts, slots, firsts, rates, move[0], zero(total))
        else:
            _sweep_wide(cells, starts, slots, firsts, rates, move, total)
        if t < len(order):
            for k in range(offsets.shape[1]):
                flat_total[k] += rows * offsets[this, k]
            _next_move(flat_total, rows, loss, targets[this], steps[t], flat_move)


@inline
def _sweep(
    cells: Any, starts: np.ndarray, slots: np.ndarray, firsts: Any, rates: Any, shift: Any, total: Any
) -> Any:
    """Add `shift` to the last example's cells, and this one's cells to `total`. A cell is one vector.

    `firsts` says where the slots of the last, this and the following example begin. Near the end of the
    rows, the cells to ask for early are the following example's.
    """
    last, this, following = firsts
    ahead = np.uint64(min(_AHEAD, len(starts)))
    turn = np.uint64(len(starts)) - ahead
    for row in range(turn):
        _ask_for(cells, rates, starts[row + ahead] + slots[this + row + ahead])
        total += _move_and_read(cells, starts[row], slots[last + row], slots[this + row], rates, shift)
    for early in range(ahead):
        _ask_for(cells, rates, starts[early] + slots[following + early])
        late = turn + early
        total += _move_and_read(cells, starts[late], slots[last + late], slots[this + late], rates, shift)
    return total


@inline
def _ask_for(cells: Any, rates: Any, cell: Any) -> None:
    prefetch(cells, cell)
    if len(rates):
        prefetch(rates, cell)


@inline
def _move_and_read(cells: Any, start: Any, moved: Any, read: Any, rates: Any, shift: Any) -> Any:
    if moved:
        cells[start + moved][0] += _scaled(shift, rates, start + moved)
    return cells[start + read][0]


@inline
def _sweep_wide(
    cells: Any, starts: np.ndarray, slots: np.ndarray, firsts: Any, rates: Any, move: Any, total: Any
) -> None:
    """The same for cells of several vectors, with the sum written to `total`."""
    last, this, _ = firsts
    for line in range(len(total)):
        total[line] = zero(total)
    for row in range(np.uint64(len(starts))):
        start, slot = starts[row], slots[last + row]
        moved, summed = cells[start + slot], cells[start + slots[this + row]]
        for line in range(len(total)):
            if slot:
                moved[line] += _scaled(move[line], rates, start + slot)
            total[line] += summed[line]


@inline
def _scaled(shift: Any, rates: Any, cell: Any) -> Any:
    return shift * rates[cell] if len(rates) else shift


@inline
def _next_move(total: np.ndarray, rows: int, loss: int, target: float, step: float, move: np.ndarray) -> None:
    """From the sum of an example's cells, the move of each: −step · ∂loss/∂f."""
    if len(move) == 1:
        f = np.float64(total[0]) / rows
        move[0] = step * (target - (f if loss == SQUARED else 1 / (1 + np.exp(min(-f, 40.0)))))
        return
    top, mass = total[0], 0.0
    for k in range(len(move)):
        top = max(top, total[k])
    for k in range(len(move)):
        move[k] = np.exp(max(np.float64(total[k] - top) / rows, -40.0))  # no subnormal numbers
        mass += move[k]
    for k in range(len(move)):
        move[k] = step * ((k == target) - move[k] / mass)
