"""The appendix's model for two classes, as a plain array that is trained in batches, as a network would be.

The output is f(x) = (1/L) Σ_l S[l, h_l(x)], with a score for each class, and the loss is the cross-entropy.
From zero, the two scores of a cell stay opposite, so only the second is stored. Examples are given by their
*places*, the L cells in which they fall. Nothing here uses `beyond_iid.sketch`: it is a second reading of
the paper, and not a setting of ours.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count, islice, pairwise

import numpy as np
from scipy.special import expit

from beyond_iid.baselines.adam import Adam
from beyond_iid.baselines.learner import Examples
from beyond_iid.native.jit import kernel

_BLOCK = 4096  # examples whose projections are in memory at one time


def sparse_simhash(X: np.ndarray, rows: int, cells: int, rng: np.random.Generator) -> np.ndarray:
    """Each example's places. Cells are numbered through all rows, so that row l starts at l·`cells`.

    A cell is the signs of log₂ `cells` projections, whose entries are 1, −1 and 0 with probabilities 1/6,
    1/6 and 2/3.
    """
    bits = cells.bit_length() - 1
    entries: np.ndarray = np.array([1, -1, 0], np.float32)
    projections: np.ndarray = rng.choice(entries, (X.shape[1], bits * rows), p=[1 / 6, 1 / 6, 2 / 3])
    places = np.tile(cells * np.arange(rows, dtype=np.uint32), (len(X), 1))
    for first in range(0, len(X), _BLOCK):
        signs = X[first : first + _BLOCK] @ projections > 0
        for bit, own in enumerate(np.split(signs, bits, axis=1)):
            places[first : first + _BLOCK] += own * np.uint32(1 << bit)
    return places


@dataclass(frozen=True)
class Descent:
    """Adam at `rate`; or else SGD, which moves a cell by `rate` for each unit of an example's error."""

    adam: bool
    rate: float
    batch: int


def log_odds(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The second class's score less the first's, for each example."""
    _sum_by_example(values, places, totals := np.empty(len(places)))
    return totals * (2 / places.shape[1])


def chances(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Each example's probabilities of the two classes."""
    return expit(np.outer(log_odds(values, places), [-1, 1]))


def descend(
    values: np.ndarray, train: Examples, descent: Descent, rng: np.random.Generator, lengths: Iterable[int]
) -> Iterator[tuple[float, np.ndarray]]:
    """Train a copy of `values`. After each of `lengths` steps, yield the epochs so far and that one array."""
    values, adam = values.copy(), Adam(descent.rate)
    starts = range(0, len(train), descent.batch)
    orders = (rng.permutation(len(train)) for _ in count())
    batches = (train[order[first : first + descent.batch]] for order in orders for first in starts)
    for done, length in pairwise([0, *lengths]):
        for batch in islice(batches, length - done):
            _sum_by_cell(expit(log_odds(values, batch.X)) - batch.y, batch.X, errors := np.zeros(len(values)))
            if descent.adam:
                adam.step([values], [errors], batch.X.size)
            else:
                values -= descent.rate * errors
        yield length / len(starts), values


@kernel
def _sum_by_example(values: np.ndarray, places: np.ndarray, totals: np.ndarray) -> None:
    for example in range(len(places)):
        total = 0.0
        for place in places[example]:
            total += values[place]
        totals[example] = total


@kernel
def _sum_by_cell(errors: np.ndarray, places: np.ndarray, totals: np.ndarray) -> None:
    for example in range(len(places)):
        error = errors[example]
        for place in places[example]:
            totals[place] += error
