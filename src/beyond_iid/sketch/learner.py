"""What each solver offers to the estimators. A learner is never altered: each change returns a new one."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np

from beyond_iid.sketch.inputs import block_size
from beyond_iid.sketch.parameters import Parameters

NOT_LEARNED = (
    "cannot forget more than was learned: some of these examples, labels or weights are not in the model"
)


class TrainingData(NamedTuple):
    """The examples of one call. A target is a value, or the number of a class."""

    X: Any
    targets: np.ndarray
    weights: np.ndarray
    single_pass: bool = False  # whether the call was `partial_fit`
    calls: np.ndarray | None = None  # the size of each, if these are the examples of several

    def take(self, rows: np.ndarray | slice) -> "TrainingData":
        return TrainingData(self.X[rows], self.targets[rows], self.weights[rows], self.single_pass)


class BaseLearner(ABC):
    """An input map, hash functions, and what their cells have learned."""

    input_map: Any
    hasher: Any
    family: Any
    penalty: float | None

    @classmethod
    @abstractmethod
    def start(cls, parameters: Parameters, data: TrainingData, classes: int | None, seed: int) -> Self:
        """Fix all that gives a cell its meaning from the first data, and learn that data."""

    @abstractmethod
    def learned(self, parameters: Parameters, data: TrainingData) -> Self:
        """The learner with these examples too."""

    @abstractmethod
    def sure_room(self, parameters: Parameters) -> int:
        """How many more examples of familiar targets and weight 1 it learns without fail, however split."""

    @abstractmethod
    def with_classes(self, places: np.ndarray, classes: int) -> Self:
        """The same among so many classes, where class k becomes `places[k]`, or at −1 is dropped."""

    @abstractmethod
    def scores(self, X: Any) -> np.ndarray:
        """A column for each of three classes or more. Otherwise one: the log odds, or the value."""

    @abstractmethod
    def codes(self, X: Any, threads: int) -> np.ndarray:
        """The cell of each example in each row."""

    @abstractmethod
    def counters(self, rows: np.ndarray) -> np.ndarray:
        """The examples in each cell of these rows."""

    @property
    @abstractmethod
    def solver(self) -> str: ...

    @property
    @abstractmethod
    def examples(self) -> int:
        """How many it holds."""

    @property
    @abstractmethod
    def n_parameters(self) -> int: ...

    @property
    @abstractmethod
    def nbytes(self) -> int:
        """Memory, without the input map and the hash functions."""

    @property
    def chosen_penalty(self) -> float | None:
        return self.penalty

    def bytes_beside(self, previous: Any) -> int:
        """The memory of the model before, less any that this learner shares."""
        return int(previous.nbytes)

    def prepare_to_read(self, X: Any, threads: int) -> int:
        """Do what threads should not each do. Return how many of these examples to read at a time."""
        return block_size(X)


class AdditiveLearner(BaseLearner):
    """One that holds sums over examples, so that order does not matter, models add and examples subtract."""

    members: Any  # the examples of each class; None for a regression

    @abstractmethod
    def merged(self, parameters: Parameters, other: Self) -> Self:
        """The learner with the other's examples too. They have the same classes."""

    @abstractmethod
    def forgotten(self, parameters: Parameters, data: TrainingData) -> Self:
        """The learner without these examples."""

    @abstractmethod
    def emptied(self) -> Self:
        """The same input map and hash functions, with no examples and no classes."""

    @abstractmethod
    def before_change(self) -> tuple[Self, Any]:
        """The learner to change, and what can give its present scores afterwards: None if that is dear."""

    def require_same_hashes(self, other: Self) -> None:
        for mine, theirs in (self.input_map, other.input_map), (self.hasher, other.hasher):
            pairs = ((getattr(mine, part.name), getattr(theirs, part.name)) for part in fields(mine))
            if type(mine) is not type(theirs) or not all(np.array_equal(*pair) for pair in pairs):
                raise ValueError(
                    "cannot merge models with different hashes or input maps; "
                    "start one from the other's empty_copy(), and teach it with update"
                )

    def fix_map(self) -> None:
        """Let no later example change the input map. This alone alters a learner, and none of its answers."""

    def erased(self) -> Self:
        """The same scores, from arrays in which forgotten examples have been cancelled."""
        return self


@dataclass(frozen=True, eq=False)
class PreviousModel:
    """What gave a model's scores before its last change, if it was kept, and its classes then."""

    source: Any
    classes: np.ndarray | None
    holds_forgotten: bool = False


def width_of(classes: int | None) -> int:
    """Values in a cell. One or two classes share one, the log odds."""
    return classes if classes is not None and classes > 2 else 1


def as_scores(outputs: np.ndarray) -> np.ndarray:
    """From a column for each class to the form of `BaseLearner.scores`."""
    return outputs if outputs.shape[1] > 2 else outputs[:, -1:] - outputs[:, :1]


def among(scores: np.ndarray, places: np.ndarray, classes: int) -> np.ndarray:
    """Scores among so many classes, where class k has become `places[k]`, or at −1 was dropped.

    The log odds f of two classes become −f and f. A new class has zero, so each leads it as it led the other.
    """
    if np.array_equal(places, np.arange(classes)):
        return scores
    each = np.hstack([-scores, scores])[:, : len(places)] if len(places) <= 2 else scores
    moved = np.zeros((len(scores), classes))
    moved[:, places[places >= 0]] = each[:, places >= 0]
    return as_scores(moved)
