"""The learning, merging and forgetting that the classifier and the regressor share."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from beyond_iid.sketch.backlog import Backlog
from beyond_iid.sketch.counting import PairLearner
from beyond_iid.sketch.examples import validated, weighed
from beyond_iid.sketch.fitted import FittedSketch
from beyond_iid.sketch.layout import cells_for_pairs
from beyond_iid.sketch.learner import AdditiveLearner, BaseLearner, PreviousModel, TrainingData
from beyond_iid.sketch.local import LocalLearner
from beyond_iid.sketch.parameters import NAMES, Parameters, is_auto
from beyond_iid.sketch.stepping import CellLearner

NO_BALANCE = 'class_weight="balanced" needs the total of each class, which solver="sgd" does not keep'
_LEARNERS: dict[str, type[BaseLearner]] = {"local": LocalLearner, "sgd": CellLearner, "pairs": PairLearner}
_FITTED = ("_learner", "_previous_model", "_second_learner")


class SketchEstimator(FittedSketch, ABC):
    """The calls that change a sketch. The first fit chooses its learner, from the parameters alone."""

    n_features_in_: int
    classes_: np.ndarray  # a classifier's

    _is_classifier: bool

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Forget everything, fix the input map and the hash functions, and learn from these examples.

        Parameters
        ----------
        X : array of shape (examples, features)
            The examples.
        y : array of shape (examples,)
            Their labels or targets.
        sample_weight : array of shape (examples,), optional
            How much each example counts. A whole weight is that many copies of it.
        """
        with self._draft() as draft:
            for name in [name for name in vars(draft) if name.endswith("_") or name in _FITTED]:
                delattr(draft, name)
            draft._learn(X, y, sample_weight)
        return self

    def update(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn new examples, without the old ones. On an unfitted model this is `fit`.

        The local and pairs solvers give the model of one fit to everything. SGD follows `update_rule`.

        Parameters
        ----------
        X : array of shape (examples, features)
            The examples.
        y : array of shape (examples,)
            Their labels or targets.
        sample_weight : array of shape (examples,), optional
            How much each example counts. A whole weight is that many copies of it.
        """
        return self._learn(X, y, sample_weight)

    def empty_copy(self) -> Self:
        """A model with this one's input map and hash functions, and no examples. SGD and ridge have none.

        Teach it with `update`, since `fit` would draw them anew. It can then be merged with this model, or
        with another of its empty copies. If this model's input map was provisional, it is now fixed.
        """
        copy = self._snapshot()
        copy._additive("empty_copy").fix_map()
        copy._learner = copy._additive("empty_copy").emptied()
        copy._previous_model = copy._second_learner = None
        copy._drop_empty_classes(None)
        return copy

    def merge(self, other: Self) -> Self:
        """Learn all that another model has learned, exactly. It needs the local or the pairs solver.

        Parameters
        ----------
        other : model of the same class
            It must have the same solver, input map and hash functions: see `empty_copy`. It is not changed.
        """
        if not isinstance(other, SketchEstimator) or other._is_classifier != self._is_classifier:
            raise ValueError(f"cannot merge a {type(other).__name__} into a {type(self).__name__}")
        other = other._snapshot()
        with self._draft() as draft:
            if type(draft._additive("merge")) is not type(other._additive("merge")):
                raise ValueError(f"cannot merge solver={other.solver_!r} into solver={draft.solver_!r}")
            if list(getattr(draft, "feature_names_in_", ())) != list(getattr(other, "feature_names_in_", ())):
                raise ValueError("cannot merge models whose features have different names")
            if draft.n_features_in_ != other.n_features_in_:
                raise ValueError("cannot merge models with different numbers of features")
            parameters, draft._second_learner = draft._checked_parameters(), None
            draft._begin_change()
            draft._share_classes(other)
            merged = draft._additive("merge").merged(parameters, other._additive("merge"))
            draft._finish_change(parameters, merged)
        return self

    def forget(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Remove learned examples, exactly. It needs the local or the pairs solver.

        A class that is left empty goes too. The examples may linger in memory, but `save` and pickle leave
        them out. The input map stays, and its centre is the mean of the first examples. One of those can be
        worked out from it and the others, so to erase one of the first, fit again.

        Parameters
        ----------
        X : array of shape (examples, features)
            The examples, as they were learned.
        y : array of shape (examples,)
            Their labels or targets.
        sample_weight : array of shape (examples,), optional
            The weights with which they were learned.
        """
        with self._draft() as draft:
            members = draft._additive("forget").members
            parameters, draft._second_learner = draft._checked_parameters(), None
            draft._begin_change()
            examples, given, weights = weighed(sample_weight, *validated(draft, X, y))
            data = TrainingData(examples, draft._known_targets(given), weights)
            draft._learner = draft._additive("forget").forgotten(parameters, data)
            draft._drop_empty_classes(members)
            if draft._previous_model:
                draft._previous_model = replace(draft._previous_model, holds_forgotten=True)
            draft._finish_change(parameters, draft._learner)
        return self

    @abstractmethod
    def _known_targets(self, y: np.ndarray) -> np.ndarray:
        """Targets as a learner takes them. No label may be new."""

    @abstractmethod
    def _familiar(self) -> Callable[[np.ndarray], bool]:
        """A quick test that targets hold no new label, and no value so large that it could be refused."""

    def _take_targets(self, y: np.ndarray, classes: Any) -> np.ndarray:
        """The same, once a classifier has taken on any new label of `y` or `classes`."""
        return self._known_targets(y)

    def _share_classes(self, other: Self) -> None:
        """Give both models the classes of either. A regressor has none."""

    def _drop_empty_classes(self, members: np.ndarray | None) -> None:
        """Drop each class that had so many members, and has none left. A regressor has none."""

    def _first_parameters(self, parameters: Parameters, data: TrainingData, seed: int) -> Parameters:
        """The parameters of the first fit, where a subclass chooses one from the data."""
        return parameters

    def _learn(
        self, X: Any, y: Any, sample_weight: Any, single_pass: bool = False, classes: Any = None
    ) -> Self:
        if not self.__sklearn_is_fitted__():
            with self._draft() as draft:
                draft._start(X, y, sample_weight, single_pass, classes)
            return self
        X, y = validated(self, X, y)
        may_wait = single_pass and sample_weight is None and self._second_learner is None
        if may_wait and isinstance(backlog := self._learner, Backlog) and backlog.takes(self, X, y, classes):
            return self
        with self._draft() as draft:
            parameters = draft._checked_parameters()
            if may_wait and (fresh := Backlog(draft._snapshot(), parameters)).takes(self, X, y, classes):
                draft.__dict__.update(_learner=fresh, _previous_model=None)
            else:
                draft._add(parameters, TrainingData(*weighed(sample_weight, X, y), single_pass), classes)
        return self

    def _start(self, X: Any, y: Any, sample_weight: Any, single_pass: bool, classes: Any) -> None:
        parameters = self._parameters()
        X, y, weights = weighed(sample_weight, *validated(self, X, y, reset=True))
        data = TrainingData(X, self._take_targets(y, classes), weights, single_pass)
        _check_honoured(parameters, parameters.learner)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        parameters = self._first_parameters(parameters, data, seed)
        count = None if self._classes is None else len(self._classes)
        self._learner = _LEARNERS[parameters.learner].start(parameters, data, count, seed)

    def _add(self, parameters: Parameters, data: TrainingData, classes: Any = None) -> None:
        """Teach a fitted draft these examples, whose targets are still as the user gave them."""
        self._begin_change()
        data = data._replace(targets=self._take_targets(data.targets, classes))
        learner, second = self._learner, self._second_learner
        if second is None:
            learner = learner.learned(parameters, data)
        elif learner.solver == "pairs":
            learner, self._second_learner = _both_learned(learner, second, parameters, data)
        else:
            self._second_learner, learner = _both_learned(second, learner, parameters, data)
        self._finish_change(parameters, learner)

    def _parameters(self) -> Parameters:
        given = {name: value for name, value in vars(self).items() if name in NAMES}
        return Parameters(self._is_classifier, **given)

    def _additive(self, method: str) -> AdditiveLearner:
        if not isinstance(learner := self._fitted, AdditiveLearner):
            solvers = '"local" or "pairs"' if self._is_classifier else '"pairs"'
            raise ValueError(f"{method} needs a model that was fitted with solver={solvers}")
        return learner

    def _checked_parameters(self) -> Parameters:
        """The parameters, checked against the fitted model."""
        parameters, learner = self._parameters(), self._learner
        _check_unchanged(parameters, learner)
        _check_honoured(parameters, learner.solver)
        return parameters

    def _begin_change(self) -> None:
        """Keep what the certificate will need of the model."""
        self._previous_model = None
        if isinstance(learner := self._learner, AdditiveLearner) and learner.examples:
            self._learner, source = learner.before_change()
            self._previous_model = PreviousModel(source, self._classes)

    def _finish_change(self, parameters: Parameters, learner: BaseLearner) -> None:
        """The model before is given up if both would not fit in `max_memory`."""
        self._learner = learner
        if self._previous_model is not None and self.table_bytes_ > parameters.max_memory:
            self._previous_model = PreviousModel(None, self._previous_model.classes)


def _both_learned(
    counts: BaseLearner, cells: BaseLearner, parameters: Parameters, data: TrainingData
) -> tuple[BaseLearner, BaseLearner]:
    """The two learners of a format 2 file. Counts cannot shrink, so the cells get the memory left."""
    counts = counts.learned(parameters, data)
    if (left := parameters.max_memory - counts.nbytes) <= 0:
        raise ValueError(
            f"this model's counts of pairs take all of max_memory ({counts.nbytes} bytes); raise it"
        )
    return counts, cells.learned(replace(parameters, max_memory=left), data)


def _check_honoured(parameters: Parameters, solver: str) -> None:
    selected = is_auto(parameters.solver) and parameters.beyond_local
    cause = f"; {parameters.beyond_local} selects it" if selected else ""
    if parameters.half_life is not None and solver != "local":
        raise ValueError(f'half_life needs solver="local", but the model has solver="{solver}"{cause}')
    if parameters.class_weight == "balanced" and solver == "sgd":
        raise ValueError(NO_BALANCE + cause)


def _check_unchanged(parameters: Parameters, learner: BaseLearner) -> None:
    """Refuse a new size, hash or solver on a fitted model, whose cells would lose their meaning."""
    paired, hash = learner.solver == "pairs", parameters.hash
    named = isinstance(hash, str) and (is_auto(hash) or parameters.family is type(learner.family))
    n_cells = cells_for_pairs(parameters) if paired else parameters.n_cells
    for name, same in {
        "n_rows": is_auto(parameters.n_rows) or parameters.n_rows == learner.hasher.n_rows,
        "n_cells": is_auto(parameters.n_cells) or n_cells == learner.hasher.n_cells,
        "hash": named or hash == learner.family,
        "solver": parameters.solver in ("auto", learner.solver)
        or (parameters.learner == "sgd" and not paired),
    }.items():
        if not same:
            raise ValueError(f"{name} has changed since the first fit; call fit to start afresh")
    if learner.solver == "local" and parameters.learner == "sgd":
        setting = parameters.beyond_local or 'solver="sgd"'
        warnings.warn(
            f"{setting} has no effect on a model that was fitted with the local solver. For SGD, call fit; "
            "to let new labels replace old ones, set half_life",
            stacklevel=5,
        )
