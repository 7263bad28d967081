"""How new examples change a table. The old table is never written to, so a failure loses nothing.

With Co old and Cu new examples in a cell, the new data's *share* of it is Cu/(Co + Cu). The rules:

    plain   SGD goes on from the old table. This forgets.
    share   The same, with each cell's step multiplied by share².
    merge   A table Su learns the new data from zero, and S ← So + share·(Su − So).
    auto    Merge, then SGD with steps multiplied by a high power of the share.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from beyond_iid.sketch import ridge
from beyond_iid.sketch.sgd import descend
from beyond_iid.sketch.table import Growth, Table

RULES = ("auto", "merge", "share", "plain")
_POLISH = 4


@dataclass
class Lesson:
    """Examples, and how a table is to be trained on them."""

    slots: np.ndarray
    targets: np.ndarray
    outputs: int
    loss: int
    step: float
    epochs: int
    decay: bool
    rng: np.random.Generator | None  # shuffles each epoch; without it examples keep their order
    exact: bool = False  # whether a zero table is filled by ridge regression
    penalty: float | None = None

    def from_zero(self, table: Table) -> None:
        if self.exact:
            self.penalty = ridge.solve(table, self.slots, self.targets, self.penalty)
        else:
            self.go_on(table)

    def go_on(self, table: Table, rates: np.ndarray | None = None) -> None:
        count = len(self.slots)
        for epoch in range(self.epochs):
            order = np.arange(count) if self.rng is None else self.rng.permutation(count)
            progress = (epoch + np.arange(count) / count) / self.epochs
            steps = self.step * (1 - self.decay * progress)
            descend(table, self.slots, self.targets, self.outputs, self.loss, order, steps, rates)


@dataclass(frozen=True, eq=False)
class Past:
    """The old table, read in the new one's columns: old column `source[k]` times `factor[k]` is column k."""

    table: Table
    source: np.ndarray
    factor: np.ndarray

    def values(self, cells: np.ndarray) -> np.ndarray:
        values = self.table.values.take(cells, axis=0)
        same = np.array_equal(self.source, np.arange(len(self.source))) and (self.factor == 1).all()
        return values[:, : len(self.source)] if same else values[:, self.source] * self.factor


def learn(rule: str, past: Past, growth: Growth, lesson: Lesson) -> None:
    """Fill the grown table from the old one and the new examples, and record each cell's drift."""
    table, values = growth.table, growth.table.values[:, : lesson.outputs]
    share = growth.arrivals.astype(np.float32) / np.maximum(table.counts, 1).astype(np.float32)
    if rule in ("auto", "merge"):
        lesson.from_zero(table)
    for cells in _chunks(table):
        old = past.values(growth.origin[cells])
        values[cells] = old + share[cells, None] * (values[cells] - old) if rule in ("auto", "merge") else old
    if rule != "merge":
        lesson.go_on(table, {"plain": None, "share": share**2, "auto": share**_POLISH}[rule])
    _record_drift(past, growth, lesson.outputs)


def _record_drift(past: Past, growth: Growth, outputs: int) -> None:
    table = growth.table
    for cells in _chunks(table):
        change = table.values[cells, :outputs].astype(float) - past.values(growth.origin[cells])
        table.drift[cells] = _reach(change)
    # A cell that lost its place is now read as the blank, which must answer for its change.
    lost = np.ones(len(past.table.codes), bool)
    lost[growth.origin] = False
    for cells in _chunks(past.table):
        gone = cells.start + np.flatnonzero(lost[cells])
        blanks = table.starts[np.searchsorted(past.table.starts, gone, side="right") - 1]
        np.maximum.at(table.drift, blanks, _reach(past.values(gone).astype(float)))


def _reach(change: np.ndarray) -> np.ndarray:
    """The size of a change to one output, or the most that it moves a difference of two; rounded up."""
    reach = np.abs(change[:, 0]) if change.shape[1] == 1 else np.ptp(change, axis=1)
    return (reach * (1 + 1e-6)).astype(np.float32)


def _chunks(table: Table) -> Iterator[slice]:
    size = max(1, 2**17 // table.values.shape[1])
    return (slice(first, first + size) for first in range(0, len(table.codes), size))
