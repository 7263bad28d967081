"""Three ways to keep a neural network current: update it, retrain it, or replay some old examples.

As in section A.2 of the appendix, training uses Adam and early stopping, with no regularisation.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import Any, Literal

import numpy as np
from sklearn import config_context
from sklearn.neural_network import MLPClassifier

from beyond_iid.baselines.adam import Adam
from beyond_iid.baselines.early_stopping import stop_early
from beyond_iid.baselines.learner import Examples, SharesFirstFit, accuracy, cross_entropy, stored_bytes

_PROGRESS = 1e-4  # a smaller fall in validation loss does not put off the stop
_GROWTH = 1.2  # the ratio between the lengths at which a short update may stop
_STEPS_AT_ONCE = 32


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
        self.classes, self.rng = np.arange(self.n_classes), np.random.default_rng(self.seed)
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
        return stored_bytes(self.centre, *self.network.coefs_, *self.network.intercepts_)

    def train(self, train: Examples, rate: float, lengths: Iterable[int]) -> Iterator[tuple[float, Any]]:
        """Train in place, with a new optimiser. At each of `lengths` steps, yield the epochs and network."""
        network, done, X = self.network, 0, self._scaled(train.X)
        network._optimizer = Adam(rate)
        order = chain.from_iterable(self.rng.permutation(len(train)) for _ in count())
        for length in lengths:
            while done < length:
                steps, seen = min(length - done, _STEPS_AT_ONCE), getattr(network, "t_", 0)
                some = np.fromiter(islice(order, steps * self.batch), np.intp)
                if network.partial_fit(X[some], train.y[some], classes=self.classes).t_ == seen:
                    raise KeyboardInterrupt  # scikit-learn takes Ctrl-C to end the call early, and goes on
                done += steps
            yield length / math.ceil(len(train) / self.batch), network

    def _fit(self, train: Examples, validation: Examples) -> None:
        """Train from scratch, which also fixes the scale of the input."""

        def fit() -> tuple[Any, ...]:
            self.centre = train.X.mean(axis=0, dtype=float).astype(self.precision)
            self.spread = float(np.square(train.X - self.centre).mean(dtype=float)) ** 0.5 or 1.0
            plain = {"alpha": 0.0, "batch_size": self.batch, "shuffle": False}
            self.network = MLPClassifier(self.hidden, random_state=self.rng.integers(2**31), **plain)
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
        with config_context(assume_finite=True, skip_parameter_validation=True):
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
