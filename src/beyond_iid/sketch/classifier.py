"""The sketch as a classifier."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from beyond_iid.sketch.base import NO_BALANCE, SketchEstimator
from beyond_iid.sketch.examples import places_of, refuse_mixed_labels, united_labels
from beyond_iid.sketch.hashes import Family
from beyond_iid.sketch.learner import NOT_LEARNED, as_scores
from beyond_iid.sketch.patches import PatchHash
from beyond_iid.sketch.stepping import CellLearner


@dataclass(eq=False, repr=False)
class SketchClassifier(ClassifierMixin, SketchEstimator):
    """A classifier of hashed cells, which learns new examples and classes without losing the old.

    Rows of locality-sensitive hashes, with cells that SGD trains, are the model of Liu et al., "Retaining
    Knowledge for Learning with Dynamic Definition" (NeurIPS 2022). The local and pairs solvers, the update
    rules and the patches are ours. The first six parameters are read by the first fit alone.

    Parameters
    ----------
    n_rows : int or "auto"
        L, the number of hash functions. "auto" is 48 for the local solver, and 500 for the others.
    n_cells : int or "auto"
        R, the cells in a row for SGD and pairs; a power of two, except for the "l2" hash. More cells forget
        less and generalise less. For SGD "auto" chooses from 2⁸ to 2¹⁶ by how near the first examples lie
        to each other. For pairs it is 16, or fewer if there are over 512 rows.
    hash : {"simhash", "l2", "axis", "window", "patches"} or a hash family
        A name takes its parameters from the first data. An instance of `SimHash`, `L2Hash`, `AxisHash`,
        `WindowHash` or `PatchHash` is used as it is.
    scaling : {"auto", "standard", "centre", "root", "none"}
        What is done to the input first. "root" is a signed square root, then centring.
    n_components : int, "auto" or None
        Principal components to keep before hashing; None for no projection. The local solver keeps at most
        64 features in any case. For SGD on over 64 features and at least 500 examples, "auto" keeps those
        that hold 85% of the variance, unless that takes over 256 or a fifth of the examples.
    solver : {"auto", "local", "sgd", "pairs"}
        "local" keeps a small linear discriminant in each cell. "pairs" solves least squares from counts of
        pairs of cells. With either, updates in any order give the model of one fit. "auto" is "local",
        unless `n_cells`, a parameter from `step` to `caution`, or a hash other than "simhash" and "axis" is
        given. Those select "sgd", and patches select "pairs". See `solver_`.
    class_weight : dict, "balanced" or None
        A factor on each label's probability. "balanced", which SGD lacks, is one over the class's weight in
        all that has been learned. It is applied when predicting, so it may be changed at any time.
    half_life : float or None
        For the local solver, the number of later examples that halve an example's weight.
    penalty : float or "auto"
        The ridge penalty. "auto" is 0.03 for the local solver, and for pairs is chosen by generalised
        cross-validation on all that the counts hold. See `penalty_`.
    step : float or "auto"
        How far a cell moves for each unit of the loss's gradient. "auto" is min(1, 0.1/e)/√p, where two
        examples collide at rate p, and nearest neighbours in the first data differ in label at rate e.
    epochs : int or "auto"
        Passes of SGD in `fit` and `update`. "auto" is 4 + 30,000/examples, rounded up, and at most 30.
    decay : bool
        Whether the step falls linearly to zero over those passes.
    update_rule : {"auto", "merge", "share", "plain"}
        How `update` weighs new examples against old; see `beyond_iid.sketch.learning`.
    caution : float or "auto"
        From 0 to 1, how far the "auto" rule favours old data over new. At 0 it is plain SGD. "auto" is 0.7.
    max_memory : float
        Bytes that the cells and counts may take. Beyond them, the local solver's rows get fewer cells, and
        those of SGD keep their busiest.
    n_jobs : int or None
        Threads for hashing and prediction. Results do not depend on it.
    random_state : int, RandomState or None
        Seeds the hash functions and the order of examples.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from beyond_iid.sketch import SketchClassifier
    >>> X, digit = load_digits(return_X_y=True)
    >>> old, new = digit < 5, digit >= 5
    >>> model = SketchClassifier().fit(X[old], digit[old]).update(X[new], digit[new])
    >>> model.score(X[old], digit[old]) > 0.98
    True
    """

    _is_classifier = True

    n_rows: int | str = "auto"
    n_cells: int | str = "auto"
    hash: str | Family | PatchHash = "simhash"
    _: KW_ONLY
    class_weight: Mapping[Any, float] | str | None = None
    half_life: float | None = None

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """`update`; but for SGD one plain pass in the order given, which forgets.

        New labels may arrive at any time, so `classes` is optional. A batch is checked at once, but may wait
        to be learned with later ones until the model is next read.

        Parameters
        ----------
        X : array of shape (examples, features)
            The examples.
        y : array of shape (examples,)
            Their labels.
        classes : array, optional
            Labels to know of already, besides those in y.
        sample_weight : array of shape (examples,), optional
            How much each example counts. A whole weight is that many copies of it.
        """
        return self._learn(X, y, sample_weight, single_pass=True, classes=classes)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """A score for each class; for two classes, the log odds of the second.

        Parameters
        ----------
        X : array of shape (examples, features)
            The examples.
        """
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        """The logarithm of `predict_proba`.

        Parameters
        ----------
        X : array of shape (examples, features)
            The examples.
        """
        model = self._snapshot()
        scores = model._scores(X)
        return log_softmax(np.hstack([0 * scores, scores]) if len(model.classes_) == 2 else scores, axis=1)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The probability of each class in `classes_`. Only the local solver's is calibrated.

        Parameters
        ----------
        X : array of shape (examples, features)
            The examples.
        """
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likeliest class.

        Parameters
        ----------
        X : array of shape (examples, features)
            The examples.
        """
        model = self._snapshot()
        scores = model._scores(X)
        return model.classes_[_winners(scores, len(model.classes_))]

    def certify(self, X: ArrayLike) -> np.ndarray:
        """True where the last change to the model provably left the prediction as it was.

        The local and pairs solvers compare it with that of the model before, if that was kept. For SGD the
        winning class must lead by more than `change_bound`. False proves nothing.

        Parameters
        ----------
        X : array of shape (examples, features)
            The examples.
        """
        model = self._snapshot()
        return model._read(X, model._as_before)

    def _as_before(self, X: Any) -> np.ndarray:
        learner, previous = self._learner, self._previous_model
        scores = self._scores_of(learner, self.classes_, X)
        winners = _winners(scores, len(self.classes_))
        if isinstance(learner, CellLearner):
            lead = np.abs(scores[:, 0]) if scores.shape[1] == 1 else np.diff(np.sort(scores)[:, -2:])[:, 0]
            # A third class doubles the log odds of the first two, and not their weights.
            doubled = self.class_weight is not None and len(learner.places) <= 2 < len(self.classes_)
            return (lead > learner.change_bound(X)) & np.isin(winners, learner.places) & (not doubled)
        if previous is None or previous.source is None or previous.classes is None:
            return np.full(X.shape[0], previous is None)
        before = _winners(self._scores_of(previous.source, previous.classes, X), len(previous.classes))
        return winners == places_of(previous.classes, self.classes_)[before]

    def _scores_of(self, source: Any, classes: Any, X: Any) -> np.ndarray:
        if self.class_weight is None:
            return source.scores(X)
        if isinstance(wanted := self._parameters().class_weight, Mapping):
            weights = np.array([wanted.get(label, 1.0) for label in classes.tolist()])
        elif (totals := getattr(source, "class_totals", None)) is not None:
            weights = 1 / np.where(totals > 0, totals, totals.max())
        else:
            raise ValueError(NO_BALANCE)
        return source.scores(X) + as_scores(np.log(weights)[None])

    def _familiar(self) -> Callable[[np.ndarray], bool]:
        kind, size, known = self.classes_.dtype.kind, self.classes_.itemsize, set(self.classes_.tolist())
        return lambda y: y.dtype.kind == kind and y.itemsize <= size and known.issuperset(y.ravel().tolist())

    def _take_targets(self, y: np.ndarray, classes: Any) -> np.ndarray:
        known = self._classes
        if classes is None and known is not None and self._familiar()(y):
            self._set_classes(known)
        else:
            check_classification_targets(y)
            refuse_mixed_labels(classes)
            given = [labels for labels in (known, y, classes) if labels is not None]
            self._set_classes(united_labels(*map(np.asarray, given)))
        return np.searchsorted(self.classes_, y).astype(float)

    def _known_targets(self, y: np.ndarray) -> np.ndarray:
        places = places_of(y, self.classes_)
        if places.min() < 0:
            raise ValueError(NOT_LEARNED)
        return places.astype(float)

    def _share_classes(self, other: Self) -> None:
        classes = united_labels(self.classes_, other.classes_)
        self._set_classes(classes)
        other._set_classes(classes)

    def _drop_empty_classes(self, members: np.ndarray | None) -> None:
        learner = self._additive("forget")
        if members is None:
            self.classes_ = self.classes_[:0]
        else:
            emptied = (learner.members == 0) & ((members > 0) | (learner.examples == 0))
            self._set_classes(self.classes_[~emptied])

    def _set_classes(self, classes: np.ndarray) -> None:
        if self.__sklearn_is_fitted__():
            places = places_of(self.classes_, classes)
            self._learner = self._learner.with_classes(places, len(classes))
            if self._second_learner is not None:
                self._second_learner = self._second_learner.with_classes(places, len(classes))
        self.classes_ = classes


def _winners(scores: np.ndarray, n_classes: int) -> np.ndarray:
    return (scores[:, 0] > 0).astype(int) if n_classes == 2 else scores.argmax(axis=1)
