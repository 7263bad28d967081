"""Batches of `partial_fit` that have been checked and copied, and are learned when the model is next read.

Learning has a fixed cost, that of some hundred examples, which batches that wait together pay once. They give
the model that they would have given one by one. A batch waits only if learning it cannot be refused.
"""

from operator import is_
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from beyond_iid.sketch.learner import TrainingData
from beyond_iid.sketch.parameters import NAMES, Parameters

_MOST_EXAMPLES, _MOST_ENTRIES = 2**13, 2**20


class Backlog:
    """It stands in the place of an estimator's learner. One thread may add to it while others read it."""

    def __init__(self, snapshot: Any, parameters: Parameters) -> None:
        self._parameters, self._is_familiar = parameters, snapshot._familiar()
        self._settings = tuple(map(vars(snapshot).get, NAMES))
        self._examples_left = min(snapshot._learner.sure_room(parameters), _MOST_EXAMPLES)
        self._entries_left = min(parameters.max_memory / 64, _MOST_ENTRIES)
        self._batches: list[tuple[np.ndarray, ...]] = []
        self._progress = snapshot, 0  # and how many of the batches it has learned

    def takes(self, model: Any, X: Any, y: np.ndarray, classes: Any) -> bool:
        """Add the batch, if there is room, its targets are familiar, and no parameter has been set since."""
        if not all(map(is_, map(vars(model).get, NAMES), self._settings)):
            return False
        arrays = (X,) if isinstance(X, np.ndarray) else (X.data, X.indices, X.indptr[1:] - X.indptr[:-1])
        self._examples_left -= len(y)
        self._entries_left -= arrays[0].size
        if self._examples_left < 0 or self._entries_left < 0 or not self._is_familiar(y):
            return False
        if classes is not None and not self._is_familiar(np.asarray(classes)):
            return False
        if self._batches and len(self._batches[0]) != 1 + len(arrays):  # dense rows do not join sparse ones
            return False
        self._batches.append((y.copy(), *map(np.ndarray.copy, arrays)))
        return True

    def learned(self) -> Any:
        """A snapshot that has learned every batch. The last is a change of its own, for the certificate."""
        model, done = self._progress
        waiting = self._batches[done:]
        for batches in filter(None, (waiting[:-1], waiting[-1:])):
            y, X, *sparse = map(np.concatenate, zip(*batches, strict=True)) if batches[1:] else batches[0]
            if sparse:
                starts = np.append(0, sparse[1].cumsum())
                X = csr_array((X, sparse[0], starts), (len(y), model.n_features_in_))
            sizes = np.array([len(batch[0]) for batch in batches]) if batches[1:] else None
            model = model._snapshot()
            model._add(self._parameters, TrainingData(X, y, np.ones(len(y)), True, sizes))
        if done + len(waiting) > self._progress[1]:  # another reader may have been quicker
            self._progress = model, done + len(waiting)
        return self._progress[0]
