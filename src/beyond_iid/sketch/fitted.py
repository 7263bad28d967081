"""Reading, inspecting and saving a fitted sketch."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from beyond_iid._support.threads import in_blocks
from beyond_iid.sketch import storage
from beyond_iid.sketch.backlog import Backlog
from beyond_iid.sketch.examples import places_of, validated
from beyond_iid.sketch.learner import AdditiveLearner, BaseLearner, PreviousModel, among
from beyond_iid.sketch.parameters import SharedParameters
from beyond_iid.sketch.stepping import CellLearner


class FittedSketch(SharedParameters, BaseEstimator):
    """A learner, and the model before its last change. Nothing here changes them.

    Neither is ever altered. A change is made to a draft, which then takes the model's place in one step, and
    a reader works on a snapshot. So a failure loses nothing, and no thread sees half of an update. Only a
    snapshot is sure to hold a learner, where the model itself may hold a `Backlog`.
    """

    _learner: BaseLearner
    _previous_model: PreviousModel | None = None  # for the certificate of an additive learner
    _second_learner: BaseLearner | None = None  # where a file of format 2 held both cells and counts

    def change_bound(self, X: ArrayLike) -> np.ndarray:
        """For each example, a bound on how far the last change to the model moved its output.

        With three classes or more, it bounds the change in the difference of any two scores, where a new
        class counts from zero, and the log odds f of two classes from −f and f. It is zero after `fit`.

        For SGD and ridge it is (1/L) Σ_l |ΔS[l, h_l(x)]|. For the other solvers it is the change itself, or
        infinite if the model before was not kept.

        Parameters
        ----------
        X : array of shape (examples, features)
            The examples.
        """
        model = self._snapshot()
        return model._read(X, model._change)

    def codes(self, X: ArrayLike) -> np.ndarray:
        """The cell h_l(x) of each example in each row, with shape (examples, rows).

        Parameters
        ----------
        X : array of shape (examples, features)
            The examples.
        """
        model = self._snapshot()
        return model._fitted.codes(validated(model, X), effective_n_jobs(model.n_jobs))

    def counters(self, rows: ArrayLike | None = None) -> np.ndarray:
        """How many examples have fallen in each cell of these rows (all by default), as rows × cells.

        With patches an example counts in each cell by its weight there, and the sum is rounded down.

        Parameters
        ----------
        rows : int or array of int, optional
            The rows to show, numbered from zero.
        """
        learner = self._fitted
        everything = np.arange(learner.hasher.n_rows)
        try:
            chosen = everything if rows is None else everything[np.ravel(rows)]
        except IndexError:
            raise ValueError(f"rows must be whole numbers below {len(everything)}; got {rows!r}") from None
        return learner.counters(chosen)

    @property
    def solver_(self) -> str:
        """The solver in use."""
        return self._fitted.solver

    @property
    def hash_(self) -> Any:
        """The hash family, with the parameters that were given or chosen."""
        return self._fitted.family

    @property
    def n_cells_(self) -> int:
        """R, as given or as chosen. For the local solver, that of the deepest row."""
        return int(self._fitted.hasher.n_cells)

    @property
    def step_(self) -> float | None:
        """The last step of SGD, as given or as chosen; None for the local and pairs solvers."""
        return getattr(self._fitted, "step", None)

    @property
    def penalty_(self) -> float | None:
        """The penalty, as given or as chosen; None for SGD. Counts of pairs are solved to choose it."""
        return self._fitted.chosen_penalty

    @property
    def n_samples_seen_(self) -> int:
        """The examples that the model has learned, and not forgotten."""
        return self._fitted.examples

    @property
    def n_parameters_(self) -> int:
        """Learned numbers."""
        return self._fitted.n_parameters

    @property
    def table_bytes_(self) -> int:
        """Memory of the cells or counts, and of what the certificate keeps."""
        model = self._snapshot()
        learner, previous, second = model._fitted, model._previous_model, model._second_learner
        kept = 0 if previous is None or previous.source is None else learner.bytes_beside(previous.source)
        return learner.nbytes + kept + (0 if second is None else second.nbytes)

    @property
    def model_bytes_(self) -> int:
        """`table_bytes_`, and the memory of the hash functions and the input map."""
        parts = *vars(self._fitted.hasher).values(), *vars(self._fitted.input_map).values()
        return int(self.table_bytes_ + sum(part.nbytes for part in parts if isinstance(part, np.ndarray)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to one file, atomically and without pickle.

        The local solver's file holds nearly every example that was learned and not forgotten. What the
        certificate needs is left out if it would show a forgotten one.

        Parameters
        ----------
        path : str or path
            The file to write, in a folder that exists.
        """
        check_is_fitted(self)
        storage.save(self._without_forgotten(), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str], solver: str | None = None) -> Self:
        """Read a model that `save` wrote. It predicts and updates exactly as the original would.

        Parameters
        ----------
        path : str or path
            The file to read.
        solver : {"sgd", "pairs"}, optional
            Which to predict from, of a file that holds both cells and counts. By default, as it last did.
        """
        return storage.load(cls, path, solver)

    def __getstate__(self) -> dict[str, Any]:
        return BaseEstimator.__getstate__(self._without_forgotten())

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_learner")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @property
    def _fitted(self) -> BaseLearner:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._snapshot()._learner

    @property
    def _classes(self) -> np.ndarray | None:
        return getattr(self, "classes_", None)

    def _snapshot(self) -> Self:
        copy = object.__new__(type(self))
        copy.__dict__ = state = self.__dict__.copy()
        if isinstance(backlog := state.get("_learner"), Backlog):
            model = backlog.learned()
            copy._learner, copy._previous_model = model._learner, model._previous_model
        return copy

    def _without_forgotten(self) -> Self:
        model = self._snapshot()
        if isinstance(learner := getattr(model, "_learner", None), AdditiveLearner):
            model._learner, previous = learner.erased(), model._previous_model
            source = previous and previous.source
            lingers = isinstance(source, AdditiveLearner) and source.erased() is not source
            if previous and (previous.holds_forgotten or lingers or model._learner is not learner):
                model._previous_model = PreviousModel(None, model._classes)
        return model

    @contextmanager
    def _draft(self) -> Iterator[Self]:
        draft = self._snapshot()
        yield draft
        self.__dict__ = draft.__dict__

    def _read(self, X: Any, reader: Callable[[Any], np.ndarray]) -> np.ndarray:
        """`reader` on these examples, a block at a time so that memory stays bounded."""
        learner, threads = self._fitted, effective_n_jobs(self.n_jobs)
        examples = validated(self, X)
        if not learner.examples:
            raise ValueError("the model holds no examples; teach it with update or merge")
        count, parts = examples.shape[0], {}

        def work(block: slice) -> None:
            parts[block.start] = reader(examples if block.stop - block.start == count else examples[block])

        in_blocks(work, count, learner.prepare_to_read(examples, threads), threads)
        return np.concatenate([parts[first] for first in sorted(parts)])

    def _scores(self, X: Any) -> np.ndarray:
        model = self._snapshot()
        return model._read(X, lambda block: model._scores_of(model._learner, model._classes, block))

    def _scores_of(self, source: Any, classes: Any, X: Any) -> np.ndarray:
        """The scores of this model's learner, or of the one before, which had these classes."""
        return source.scores(X)

    def _change(self, X: Any) -> np.ndarray:
        if isinstance(self._learner, CellLearner):
            return self._learner.change_bound(X)
        previous, classes = self._previous_model, self._classes
        if previous is None or previous.source is None:
            return np.full(X.shape[0], 0.0 if previous is None else np.inf)
        now = self._scores_of(self._learner, classes, X)
        then = self._scores_of(previous.source, previous.classes, X)
        if classes is not None and previous.classes is not None:
            then = among(then, places_of(previous.classes, classes), len(classes))
        change = np.abs(now - then)[:, 0] if now.shape[1] == 1 else np.ptp(now - then, axis=1)
        return change + np.where(change > 0, 8 * np.spacing((np.abs(now) + np.abs(then)).max(axis=1)), 0)
