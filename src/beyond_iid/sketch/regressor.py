"""The sketch as a regressor."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils import check_array

from beyond_iid._support.arguments import non_negative
from beyond_iid.sketch.base import SketchEstimator
from beyond_iid.sketch.examples import in_settled_order
from beyond_iid.sketch.hashes import Family
from beyond_iid.sketch.layout import REGRESSOR_CELLS, cells_for_pairs, sample_of
from beyond_iid.sketch.learner import TrainingData
from beyond_iid.sketch.parameters import Parameters, is_auto
from beyond_iid.sketch.patches import PatchHash
from beyond_iid.sketch.stepping import LARGEST_TARGET, CellLearner

_FEWEST_TRIED, _MOST_TRIED = 50, 1000  # examples on which hashes are compared
_TRIAL_ROWS, _WIDEST_TRIED = 200, 64


@dataclass(eq=False, repr=False)
class SketchRegressor(RegressorMixin, SketchEstimator):
    """f(x) = intercept + (1/L) Σ_l S[l, h_l(x)], fitted by least squares (Liu et al., NeurIPS 2022).

    Parameters
    ----------
    n_rows, n_cells, scaling, n_components
        The rows, their cells and what is hashed, as in `SketchClassifier`.
    hash : "auto", or as in `SketchClassifier`
        "auto" is "simhash" or "axis", whichever better predicts a held-out third of the first examples. It
        is "simhash" with under 50 of them, over 64 features, or a number of components. See `hash_`.
    solver : {"auto", "sgd", "ridge", "pairs"}
        "ridge" solves for the cells by least squares. "auto" is "ridge", unless `step`, `epochs`, `decay` or
        the rule "share" or "plain" is given, which select "sgd". "pairs" solves the same problem from counts
        of pairs of cells, so that updates in any order give the model of one fit. It reads the default
        `n_cells` as "auto" if the pairs of so many would not fit in `max_memory`.
    penalty : float or "auto"
        The ridge penalty. "auto" takes the one of least leave-one-out error on the first data, and at least
        0.1 in an update. Counts of pairs choose it by generalised cross-validation on all that they hold.
    fit_intercept : bool
        Whether the intercept is the mean of the first targets, or zero. With counts of pairs it is the
        mean of all targets.
    step, epochs, decay, update_rule, caution
        How SGD and updates go, as in `SketchClassifier`.
    max_memory, n_jobs, random_state
        As in `SketchClassifier`.

    Examples
    --------
    >>> import numpy as np
    >>> from beyond_iid.sketch import SketchRegressor
    >>> x = np.linspace(-3, 3, 200)[:, None]
    >>> model = SketchRegressor().fit(x, np.sin(x[:, 0]))
    >>> model.predict([[1.0]]).round(2).tolist()
    [0.84]
    """

    _is_classifier = False

    n_rows: int = 500
    n_cells: int | str = REGRESSOR_CELLS
    hash: str | Family | PatchHash = "auto"
    _: KW_ONLY
    fit_intercept: bool = True

    def partial_fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """One pass of plain SGD, in the order given. It forgets; `update` does not.

        Where `solver_` is "pairs", this is `update`. Otherwise a batch may wait, as in `SketchClassifier`.

        Parameters
        ----------
        X : array of shape (examples, features)
            The examples.
        y : array of shape (examples,)
            Their targets.
        sample_weight : array of shape (examples,), optional
            How much each example counts. A whole weight is that many copies of it.
        """
        return self._learn(X, y, sample_weight, single_pass=True)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """f(x) for each example.

        Parameters
        ----------
        X : array of shape (examples, features)
            The examples.
        """
        return self._scores(X)[:, 0]

    def certify(self, X: ArrayLike, tolerance: float = 0.0) -> np.ndarray:
        """True where the last change to the model provably moved f(x) by `tolerance` or less.

        Parameters
        ----------
        X : array of shape (examples, features)
            The examples.
        tolerance : float
            The largest change that counts as none, in the units of the targets.
        """
        return self.change_bound(X) <= non_negative("tolerance", tolerance)

    @property
    def intercept_(self) -> float:
        """What is added to the cells' mean."""
        return float(getattr(self._fitted, "intercept"))  # noqa: B009

    def _familiar(self) -> Callable[[np.ndarray], bool]:
        largest = LARGEST_TARGET / 2 * getattr(self._learner, "unit", 0.0)  # counts of pairs have none
        return lambda y: y.dtype.kind in "iuf" and max(map(abs, y.tolist())) < largest

    def _known_targets(self, y: np.ndarray) -> np.ndarray:
        if np.can_cast(y.dtype, float):  # numbers have been checked already
            return y.astype(float)
        return check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")

    def _first_parameters(self, parameters: Parameters, data: TrainingData, seed: int) -> Parameters:
        """Small ridge sketches of the two hashes learn two thirds of a sample, and predict the rest."""
        count, width = data.X.shape
        projected = not (parameters.n_components is None or is_auto(parameters.n_components))
        if not is_auto(parameters.hash) or count < _FEWEST_TRIED or width > _WIDEST_TRIED or projected:
            return parameters
        X, y = sample_of(parameters, in_settled_order(data), np.random.default_rng(seed), _MOST_TRIED)
        sample = TrainingData(X, y / (np.abs(y).max() or 1.0), np.ones(len(y)))
        held_out, errors = np.arange(len(y)) % 3 == 0, {}
        n_cells = cells_for_pairs(parameters) if parameters.learner == "pairs" else parameters.n_cells
        trial = replace(parameters, n_rows=_TRIAL_ROWS, n_cells=n_cells, solver="ridge", max_memory=1e9)
        for name in "simhash", "axis":
            learner = CellLearner.start(replace(trial, hash=name), sample.take(~held_out), None, seed)
            errors[name] = np.square(learner.scores(X[held_out])[:, 0] - sample.targets[held_out]).sum()
        return replace(parameters, hash=min(errors, key=errors.__getitem__))
