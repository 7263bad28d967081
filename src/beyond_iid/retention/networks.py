"""Three ways to keep a neural network current: update it, retrain it, or replay some old examples.

As in section A.2 of the appendix, training uses Adam and early stopping, with no regularisation.
"""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier

from beyond_iid.retention.phases import Examples


class NetworkUpdate:
    """Goes on training with the new examples alone, at `update_rate`."""

    def __init__(
        self,
        n_classes: int,
        seed: int,
        *,
        hidden: Sequence[int],
        rate: float,
        update_rate: float,
        epochs: int,
        patience: int,
        batch: int,
    ) -> None:
        self.classes = np.arange(n_classes)
        self.update_rate, self.epochs, self.patience, self.batch = update_rate, epochs, patience, batch
        self.rng = np.random.default_rng(seed)
        self.untrained = MLPClassifier(tuple(hidden), alpha=0.0, learning_rate_init=rate)
        self.network = self.untrained

    def learn(self, train: Examples, validation: Examples) -> None:
        self._train(self.network, train, validation)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.network.predict(X)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (*self.network.coefs_, *self.network.intercepts_))

    def _train(self, start: MLPClassifier, train: Examples, validation: Examples) -> None:
        """Train a copy of `start`, and keep it as it was at the epoch of least validation loss."""
        network = copy.deepcopy(start).set_params(
            batch_size=min(self.batch, len(train)),
            # An integer here would give every epoch the same order.
            random_state=np.random.RandomState(self.rng.integers(2**31)),
        )
        if start is not self.untrained:
            network.set_params(learning_rate_init=self.update_rate)
            del network._optimizer  # scikit-learn reads the rate only when it makes a new one
        losses: list[float] = []
        while len(losses) < self.epochs and (not losses or len(losses) - np.argmin(losses) <= self.patience):
            network.partial_fit(train.X, train.y, classes=self.classes)
            losses.append(_loss(network, validation))
            if np.argmin(losses) == len(losses) - 1:
                self.network = copy.deepcopy(network)


class NetworkRetrain(NetworkUpdate):
    """Keeps every example, and starts afresh on all of them at each update."""

    kept: tuple[Examples, Examples] | None = None

    def learn(self, train: Examples, validation: Examples) -> None:
        self.kept = (self.kept[0] + train, self.kept[1] + validation) if self.kept else (train, validation)
        self._train(self.untrained, *self.kept)

    @property
    def nbytes(self) -> int:
        return super().nbytes + sum(part.nbytes for part in self.kept or ())


class NetworkReplay(NetworkUpdate):
    """Keeps a uniform sample of `buffer` past examples, repeated to make up `share` of each update."""

    def __init__(self, n_classes: int, seed: int, *, buffer: int, share: float, **training: Any) -> None:
        super().__init__(n_classes, seed, **training)
        self.buffer, self.share = buffer, share
        self.kept: Examples | None = None
        self.tickets = np.empty(0)

    def learn(self, train: Examples, validation: Examples) -> None:
        if self.kept is None:
            self._train(self.network, train, validation)
        else:
            count = max(len(self.kept), round(len(train) * self.share / (1 - self.share)))
            self._train(self.network, train + self.kept[np.arange(count) % len(self.kept)], validation)
        self._remember(train)

    @property
    def nbytes(self) -> int:
        return super().nbytes + (self.kept.nbytes + self.tickets.nbytes if self.kept else 0)

    def _remember(self, train: Examples) -> None:
        """Every example draws a ticket and the lowest stay, so all that were seen have the same chance."""
        tickets = np.concatenate([self.tickets, self.rng.random(len(train))])
        lowest = np.argsort(tickets)[: self.buffer]
        self.kept, self.tickets = (self.kept + train if self.kept else train)[lowest], tickets[lowest]


def _loss(network: MLPClassifier, examples: Examples) -> float:
    chance = network.predict_proba(examples.X)[np.arange(len(examples)), examples.y]
    return -float(np.log(np.maximum(chance, 1e-30), dtype=float).mean())
