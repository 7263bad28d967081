"""Three ways to keep a neural network current: update it, retrain it, or replay some old examples.

As in section A.2 of the appendix, training uses Adam and early stopping, with no regularisation.
"""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice, pairwise
from typing import Any, Literal

import numpy as np

from beyond_iid.baselines.early_stopping import stop_early
from beyond_iid.baselines.learner import Examples, SharesFirstFit, accuracy, cross_entropy, stored_bytes
from beyond_iid.baselines.perceptron import Perceptron

_PROGRESS = 1e-4  # a smaller fall in validation loss does not put off the stop
_GROWTH = 1.2  # the ratio between the lengths at which a short update may stop


@dataclass(eq=False)
class NetworkUpdate(SharesFirstFit):
    """Goes on training with the new examples alone, at `update_rate`.

    With `stop="new"`, an update ends at the epoch with the least loss on its own validation examples. With
    "all" it is a *short update*: it may end after a single step, and does so where the worse of its
    accuracies on the old and on the new validation examples is best.
    """

    n_classes: int
    seed: int
    hidden: Sequence[int]
    rate: float
    epochs: int
    patience: int
    batch: int
    update_rate: float = 0.0
    stop: Literal["new", "all"] = "new"
    precision: str = "float32"

    def __post_init__(self) -> None:
        self.rng = np.random.default_rng(self.seed)
        self.validated: Examples | None = None
        self.cut_short = False

    def learn(self, train: Examples, validation: Examples) -> None:
        if self.validated is None:
            self._fit(train, validation)
        elif self.stop == "new":
            self._until_least_loss(train, validation, self.update_rate)
        else:
            self._until_best_balance(train, self.validated, validation)
        self.validated = self.validated + validation if self.validated else validation

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.network.predict(self._scaled(X))

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.network.predict_proba(self._scaled(X))

    @property
    def nbytes(self) -> int:
        return stored_bytes(self.centre, *self.network.weights, *self.network.biases)

    def train(self, train: Examples, rate: float, lengths: Collection[int]) -> Iterator[tuple[float, Any]]:
        """Train in place, with a new optimiser. At each of `lengths` steps, yield the epochs and network."""
        order = chain.from_iterable(self.rng.permutation(len(train)) for _ in count())
        batches = (np.fromiter(order, np.intp, self.batch) for _ in count())
        stages = (islice(batches, length - done) for done, length in pairwise(chain([0], lengths)))
        pauses = self.network.descend(Examples(self._scaled(train.X), train.y), rate, stages)
        for length, _ in zip(lengths, pauses, strict=True):
            yield length / math.ceil(len(train) / self.batch), self.network

    def _fit(self, train: Examples, validation: Examples) -> None:
        """Train from scratch, which also fixes the scale of the input."""

        def fit() -> tuple[Any, ...]:
            self.centre = train.X.mean(axis=0, dtype=float).astype(self.precision)
            self.spread = float(np.square(train.X - self.centre).mean(dtype=float)) ** 0.5 or 1.0
            widths = train.X.shape[1], *self.hidden, self.n_classes
            self.network = Perceptron(widths, int(self.rng.integers(2**31)), self.precision)
            self._until_least_loss(train, validation, self.rate)
            return self.centre, self.spread, self.network, self.rng, self.cut_short

        settings = self.seed, *self.hidden, self.rate, self.epochs, self.patience, self.batch, self.precision
        self.centre, self.spread, self.network, self.rng, self.cut_short = self._shared(fit, train, settings)

    def _until_least_loss(self, train: Examples, validation: Examples, rate: float) -> None:
        epoch, X = math.ceil(len(train) / self.batch), self._scaled(validation.X)
        training = self.train(train, rate, range(epoch, epoch * self.epochs + 1, epoch))
        self._keep_best(training, lambda network: -cross_entropy(network.predict_proba(X), validation.y))

    def _until_best_balance(self, train: Examples, *validation: Examples) -> None:
        longest = math.ceil(len(train) / self.batch) * self.epochs
        lengths = np.geomspace(1, longest, 1 + math.ceil(math.log(longest, _GROWTH)))
        training = self.train(train, self.update_rate, np.unique(lengths.round().astype(int)))
        parts = [(self._scaled(part.X), part.y) for part in validation]
        self._keep_best(training, lambda network: min(accuracy(network.predict(X), y) for X, y in parts))

    def _keep_best(self, training: Iterator[tuple[float, Any]], merit: Callable[[Any], float]) -> None:
        stop = stop_early(training, merit, self.patience, _PROGRESS)
        self.network, self.cut_short = stop.model, self.cut_short or stop.cut_short

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        centred = np.subtract(X, self.centre, dtype=self.precision)
        return np.divide(centred, self.spread, out=centred)


class NetworkRetrain(NetworkUpdate):
    """Keeps every example, and starts afresh on all of them at each update."""

    kept: tuple[Examples, Examples] | None = None

    def learn(self, train: Examples, validation: Examples) -> None:
        self.kept = (self.kept[0] + train, self.kept[1] + validation) if self.kept else (train, validation)
        self._fit(*self.kept)

    @property
    def nbytes(self) -> int:
        return super().nbytes + sum(stored_bytes(part.X, part.y) for part in self.kept or ())


class NetworkReplay(NetworkUpdate):
    """Keeps a uniform sample of `buffer` past examples, repeated to make up `share` of each update."""

    def __init__(self, n_classes: int, seed: int, *, buffer: int, share: float, **training: Any) -> None:
        super().__init__(n_classes, seed, **training)
        self.buffer, self.share = buffer, share
        self.kept: Examples | None = None
        self.tickets = np.empty(0)

    def learn(self, train: Examples, validation: Examples) -> None:
        if self.kept is None:
            super().learn(train, validation)
        else:
            replayed = max(len(self.kept), round(len(train) * self.share / (1 - self.share)))
            super().learn(train + self.kept[np.arange(replayed) % len(self.kept)], validation)
        self._remember(train)

    @property
    def nbytes(self) -> int:
        return super().nbytes + (stored_bytes(self.kept.X, self.kept.y, self.tickets) if self.kept else 0)

    def _remember(self, train: Examples) -> None:
        """Every example draws a ticket and the lowest stay, so all that were seen have the same chance."""
        tickets = np.concatenate([self.tickets, self.rng.random(len(train))])
        lowest = np.argsort(tickets)[: self.buffer]
        self.kept, self.tickets = (self.kept + train if self.kept else train)[lowest], tickets[lowest]
