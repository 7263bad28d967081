"""The network of the retention studies. It starts and learns as scikit-learn's `MLPClassifier` does.

That class cannot be stopped after a single step, or go on at another rate.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy.special import expit, softmax

from beyond_iid.baselines.adam import Adam
from beyond_iid.baselines.learner import Examples


class Perceptron:
    """Layers of these `widths`, from the features to the classes, with ReLU between them."""

    def __init__(self, widths: Sequence[int], seed: int, precision: str) -> None:
        rng, outputs = np.random.RandomState(seed), 1 if widths[-1] == 2 else widths[-1]
        self.weights, self.biases = [], []
        for shape in pairwise([*widths[:-1], outputs]):
            bound = np.sqrt(6 / sum(shape))  # Glorot and Bengio's
            self.weights.append(rng.uniform(-bound, bound, shape).astype(precision))
            self.biases.append(rng.uniform(-bound, bound, shape[1]).astype(precision))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(self.predict_proba(X).argmax(axis=1))

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        chances = self._layers(X, self.weights)[-1]
        return np.hstack([1 - chances, chances]) if chances.shape[1] == 1 else chances

    def descend(self, train: Examples, rate: float, stages: Iterable[Iterable[np.ndarray]]) -> Iterator[None]:
        """Lower the cross-entropy by Adam, in place, and pause after each stage. A stage is batches of rows.

        A feature that is always zero has no gradient, so its weights are left out of the work.
        """
        used, adam, classes = train.X.any(axis=0), Adam(rate), np.arange(len(self.biases[-1]))
        X, weights = train.X.compress(used, axis=1), [self.weights[0][used], *self.weights[1:]]
        targets = train.y[:, None] == (classes if len(classes) > 1 else 1)
        for batches in stages:
            for rows in batches:
                *inputs, chances = self._layers(X[rows], weights)
                errors = [chances - targets[rows]]
                for layer, matrix in zip(inputs[:0:-1], weights[:0:-1], strict=True):
                    errors.insert(0, np.dot(errors[0], matrix.T) * (layer > 0))
                sums = [*(x.T @ e for x, e in zip(inputs, errors, strict=True)), *(e.sum(0) for e in errors)]
                adam.step([*weights, *self.biases], sums, len(rows))
            self.weights[0][used] = weights[0]
            yield

    def _layers(self, X: np.ndarray, weights: list[np.ndarray]) -> list[np.ndarray]:
        """The input of each layer, and then the probabilities."""
        layers = [X]
        for matrix, bias in zip(weights[:-1], self.biases, strict=False):
            layers.append(np.maximum(layers[-1] @ matrix + bias, 0))
        scores = layers[-1] @ weights[-1] + self.biases[-1]
        return [*layers, expit(scores) if scores.shape[1] == 1 else softmax(scores, axis=1)]
