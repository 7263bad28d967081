"""How new examples change a sketch. The old sketch is never written to, so a failure loses nothing.

With Co old and Cu new examples in a cell, the new data's *share* of it is Cu/(Co + Cu). The rules:

    plain   SGD goes on from the old sketch. This forgets.
    share   The same, with each cell's step multiplied by share².
    merge   A sketch Su learns the new data from zero, and S ← So + share·(Su − So).
    auto    Training goes on from the old sketch, with each cell's step multiplied by share^(1.5·caution).
            Of the lead that the old sketch gives a wrong class, the fraction `caution` is forgiven. An
            exact solver fits the residuals.

Why forgive. Where old and new classes meet, only the new examples are there to push. If they had to
overturn the whole of the old sketch's vote, they would drive the boundary into the old examples.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from beyond_iid.native.jit import kernel
from beyond_iid.sketch import ridge
from beyond_iid.sketch.cells import CellStore, Growth
from beyond_iid.sketch.learner import among, width_of
from beyond_iid.sketch.sgd import CROSS_ENTROPY, descend, read

_FEWEST_STEPS = 1000  # in one call of the kernel, if there are epochs enough
_FEWEST_TO_TUNE = 50  # examples from which an update may choose the ridge penalty that `fit` did not


@dataclass
class Update:
    """Examples, and how a sketch is to be trained on them."""

    slots: np.ndarray
    targets: np.ndarray
    outputs: int
    loss: int
    step: Any  # a number, or in a single pass one for each example
    epochs: int = 1
    decay: bool = False
    rng: np.random.Generator | None = None  # shuffles each epoch; without it examples keep their order
    exact: bool = False  # whether a zero sketch is filled by ridge regression
    penalty: float | None = None
    stops_early: bool = True  # whether conjugate gradients may, as they do unless the user gave the penalty
    weights: np.ndarray | None = None
    base: np.ndarray | None = None  # fixed scores of each example, to which the sketch adds

    def from_zero(self, store: CellStore) -> None:
        if self.exact:
            settings = self.penalty, None, self.weights, self.stops_early
            self.penalty = ridge.solve(store, self.slots, self.targets, *settings)
        else:
            self.go_on(store)

    def go_on(
        self, store: CellStore, rates: np.ndarray | None = None, offsets: np.ndarray | None = None
    ) -> None:
        count = len(self.slots)
        if self.base is not None:
            offsets = self.base if offsets is None else self.base + offsets
        at_once = max(1, _FEWEST_STEPS // count)
        for first in range(0, self.epochs, at_once):
            epochs = np.arange(first, min(first + at_once, self.epochs))
            order = np.concatenate([self._order() for _ in epochs])
            progress = np.add.outer(epochs, np.arange(count) / count).ravel() / self.epochs
            steps = self.step * (1 - self.decay * progress)
            if self.rng is None and self.weights is not None:
                steps = steps * self.weights[order]
            descend(store, self.slots, self.targets, self.outputs, self.loss, order, steps, rates, offsets)

    def correct(self, store: CellStore, rates: np.ndarray, forgiven: float) -> None:
        scores = read(store, store.values, self.slots)[:, : self.outputs]
        if self.base is not None:
            scores += self.base
        if self.exact:
            penalty = self.penalty or (None if len(scores) >= _FEWEST_TO_TUNE else 1.0)
            residuals = self.targets - scores[:, 0]
            ridge.solve(store, self.slots, residuals, penalty, rates, self.weights, self.stops_early)
        elif self.loss == CROSS_ENTROPY:
            self.go_on(store, rates, -forgiven * self._wrong_leads(scores))
        else:
            self.go_on(store, rates)

    def _order(self) -> np.ndarray:
        """An epoch's examples. A heavy one comes more often, as a longer step might diverge."""
        count, rng = len(self.slots), self.rng
        if rng is None or self.weights is None:
            return np.arange(count) if rng is None else rng.permutation(count)
        ends = np.cumsum(self.weights)
        marks = (rng.random() + np.arange(count)) * (ends[-1] / count)
        return rng.permutation(np.minimum(np.searchsorted(ends, marks), count - 1))

    def _wrong_leads(self, scores: np.ndarray) -> np.ndarray:
        """The part of each example's scores that puts a wrong class ahead of its own."""
        if self.outputs == 1:
            return np.where((scores > 0) == (self.targets[:, None] == 1), 0.0, scores)
        own = np.take_along_axis(scores, self.targets[:, None].astype(int), axis=1)
        return np.maximum(scores - own, 0)


@dataclass(frozen=True, eq=False)
class PreviousCells:
    """The old sketch, read in the new one's columns: old column `source[k]` times `factor[k]` is column k."""

    store: CellStore
    source: np.ndarray
    factor: np.ndarray

    @classmethod
    def of(cls, store: CellStore, places: np.ndarray, classes: int | None) -> Self:
        """The old sketch among so many classes, where its own now stand at `places`."""
        numbers = among(1.0 + np.arange(width_of(len(places)))[None], places, classes or 0)[0]
        return cls(store, np.maximum(np.abs(numbers) - 1, 0).astype(int), np.sign(numbers, dtype=np.float32))


def learn(rule: str, caution: float, previous: PreviousCells, growth: Growth, update: Update) -> None:
    """Fill the grown sketch from the old one and the new examples."""
    store = growth.store
    share: Any = rule != "plain" and np.divide(growth.arrivals, np.maximum(store.counts, 1), dtype=np.float32)
    if rule == "merge":
        update.from_zero(store)
    _carry_over(previous, growth, share if rule == "merge" else None)
    if rule == "auto":
        # In float64, so that the rounded rates are the same on every processor.
        rates = np.power(share, 1.5 * caution, dtype=float, out=share, casting="same_kind")
        update.correct(store, rates, forgiven=caution)
    elif rule != "merge":
        update.go_on(store, np.square(share) if rule == "share" else None)


def _carry_over(previous: PreviousCells, growth: Growth, share: np.ndarray | None) -> None:
    """Copy the old values into the grown sketch, but for a `share` of each cell that stays as it is."""
    stored, outputs = previous.store.values, len(previous.source)
    copied = share is None and previous.source.tolist() == [*range(outputs)] and previous.factor.min() == 1
    for cells in _chunks(growth.store):
        if copied:
            stored.take(growth.origin[cells], 0, growth.store.values[cells], "clip")  # "raise" uses a buffer
            continue
        old = stored.take(growth.origin[cells], axis=0)[:, previous.source] * previous.factor
        new = growth.store.values[cells, :outputs]
        new[:] = old if share is None else old + share[cells, None] * (new - old)


def record_drift(previous: PreviousCells, growth: Growth) -> None:
    store, old = growth.store, previous.store
    # Reading adds L cells in float64, before and after. One changed cell answers for all that rounding.
    rounding = 4 * store.n_rows * (store.n_rows + 2) * np.finfo(float).eps * max(store.largest, old.largest)
    sides = store.values, old.values, previous.source, previous.factor
    for chunk in _chunks(store):
        cells = chunk.start + (growth.arrivals[chunk] > 0).nonzero()[0]
        _raise_drift(sides, cells, growth.origin.take(cells), rounding, store.drift)
    if growth.full:  # a cell that lost its place is now read as the blank, which must answer for its change
        lost = np.delete(np.arange(len(old.codes), dtype=np.int32), growth.origin)
        blanks = store.starts[np.searchsorted(old.starts, lost, side="right") - 1]
        _raise_drift(sides, blanks, lost, rounding, store.drift)


def _chunks(store: CellStore) -> Iterator[slice]:
    size = max(1, 2**18 // store.values.shape[1])
    return (slice(first, first + size) for first in range(0, len(store.codes), size))


@kernel
def _raise_drift(sides: Any, cells: np.ndarray, origins: np.ndarray, rounding: float, drift: Any) -> None:
    """To the size of a change to one output, or the most that it moves a difference of two; rounded up."""
    new, old, source, factor = sides
    for i in range(len(cells)):
        cell, origin, low, high = np.uint64(cells[i]), np.uint64(origins[i]), np.inf, -np.inf
        for k in range(len(source)):
            change = np.float64(new[cell, k]) - old[origin, np.uint64(source[k])] * factor[k]
            low, high = change if change < low else low, change if change > high else high
        reach = abs(high) if len(source) == 1 else high - low
        reach = (reach + rounding * ((low != 0) | (high != 0))) * (1 + 1e-6)
        drift[cell] = reach if reach > drift[cell] else drift[cell]
