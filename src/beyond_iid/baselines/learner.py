"""What every method that learns in phases takes and offers, and how its memory is counted."""

import copy
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np


@dataclass(frozen=True, eq=False)
class Examples:
    """A row of features and a label for each example."""

    X: np.ndarray
    y: np.ndarray

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: np.ndarray | slice) -> "Examples":
        return Examples(self.X[rows], self.y[rows])

    def __add__(self, other: "Examples") -> "Examples":
        return Examples(np.concatenate([self.X, other.X]), np.concatenate([self.y, other.y]))


class PhasedLearner(Protocol):
    """A method under test."""

    def learn(self, train: Examples, validation: Examples) -> None:
        """Take in the original data, or an update."""

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The class of each row."""

    @property
    def nbytes(self) -> int:
        """All that must be kept to predict, and to take the next update."""


class SharesFirstFit:
    """A learner that takes its first fit from `first_fits`, if it is given one and another left it there.

    Settings that act only in an update are then tried without fitting again, so its times mean nothing.
    """

    first_fits: dict[Hashable, Any] | None = None

    def _shared(self, fit: Callable[[], Any], *deciding: Hashable) -> Any:
        fits = {} if self.first_fits is None else self.first_fits
        if deciding not in fits:
            fits[deciding] = fit()
        return copy.deepcopy(fits[deciding]) if fits is self.first_fits else fits[deciding]


def stored_bytes(*arrays: np.ndarray) -> int:
    """Memory at four bytes a number or fewer, so that working in double precision is not held against one."""
    return sum(array.size * min(array.itemsize, 4) for array in arrays)


def accuracy(predicted: np.ndarray, y: np.ndarray) -> float:
    """The percentage of labels that are right."""
    return 100 * float(np.mean(predicted == y))


def cross_entropy(chances: np.ndarray, y: np.ndarray) -> float:
    """The mean loss of a probability for each class. Single precision cannot tell 1 − p from 0 below 1e-7."""
    return -float(np.log(np.maximum(chances[np.arange(len(y)), y], 1e-7), dtype=float).mean())
