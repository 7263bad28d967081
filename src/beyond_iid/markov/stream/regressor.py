"""The algorithms as a scikit-learn regressor, for rows that arrive in time order."""

import threading
import warnings
from copy import deepcopy
from dataclasses import fields, is_dataclass, replace
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state, check_X_y
from sklearn.utils.validation import check_is_fitted, validate_data

from beyond_iid._support.arguments import boolean, whole_number
from beyond_iid._support.plain_rows import are_plain
from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.extensions import Extrapolated, Method
from beyond_iid.markov.stream.batches import Batches
from beyond_iid.markov.stream.dependence import error_bars
from beyond_iid.markov.stream.iterates import Iterates, shallow_copy

_INNER = "algorithm__"
_LOCKS: WeakKeyDictionary[Any, threading.Lock] = WeakKeyDictionary()  # apart, so that a model can be pickled


class StreamRegressor(RegressorMixin, BaseEstimator):
    """Linear regression in one pass over rows in time order, by an algorithm for Markovian data.

    From w = 0, `algorithm` takes the steps ``w <- w - step * x * (<x, w> - y)``, and the estimate is the
    mean of the later iterates (Nagaraj, Wu, Bresler, Jain and Netrapalli, NeurIPS 2020). `partial_fit`
    in chunks of any size gives exactly the weights of one `fit`. The model holds its weights, a few dozen
    sums and the rows of one unfinished round, however long the stream is.

    Scale the features: a step below 2/|x|² is stable. A lone row that is far longer than the others, and too
    long for the step, is weighted down. A step too long for the usual rows raises `ValueError` once the run
    diverges, and gets a `RuntimeWarning` before that. A call that fails leaves the model as it was. Threads
    that share a model take turns.

    Parameters
    ----------
    algorithm : Algorithm, Extrapolated or LeastSquares
        Such as ``SGD(step=0.01)``, or one of your own that keeps the usual `window`. `LeastSquares` holds
        a bounded number of rows, and sums of products. It needs no scaling, and has `conf_int`.
        `set_params` and searches reach an algorithm's parameters by names such as ``algorithm__step``.
    fit_intercept : bool
        Learn an intercept, as the weight of one more feature that is always 1.
    random_state : int, RandomState or None
        Seeds the draws of an algorithm whose order is random, such as `Replay`.
    length : int, optional
        How many rows the stream will have, if that is known. After that many, the average is over exactly
        the later half of the rounds, as in `beyond-iid compare`. Otherwise it may start a little earlier.

    Examples
    --------
    >>> import numpy as np
    >>> from beyond_iid.markov import Parallel, StreamRegressor
    >>> X = np.random.default_rng(0).normal(size=(4000, 2))
    >>> y = X @ [2, -1] + 5
    >>> model = StreamRegressor(Parallel(step=0.1, instances=4))
    >>> model = model.partial_fit(X[:999], y[:999]).partial_fit(X[999:], y[999:])
    >>> model.coef_.round(3), round(model.intercept_, 3)
    (array([ 2., -1.]), 5.0)
    """

    _stream: Iterates | Batches
    _began_with: tuple[Method, bool]  # the algorithm, and whether it has an intercept

    def __init__(
        self,
        algorithm: Method,
        *,
        fit_intercept: bool = True,
        random_state: Any = 0,
        length: int | None = None,
    ) -> None:
        self.algorithm = algorithm
        self.fit_intercept = fit_intercept
        self.random_state = random_state
        self.length = length

    @property
    def coef_(self) -> np.ndarray:
        """The weight of each feature. Where columns are dependent, see `determined_`."""
        return self._estimate()[0]

    @property
    def intercept_(self) -> float:
        """The constant term, which is 0 without `fit_intercept`."""
        return self._estimate()[1]

    @property
    def determined_(self) -> np.ndarray:
        """For `LeastSquares`: whether the rows fix each of `coef_`, or other values would fit as well."""
        if not isinstance(stream := self._stream, Batches):
            raise AttributeError("determined_ needs the algorithm LeastSquares()")
        total = stream.total()
        return total.fit().determines(total.basis)[: self.n_features_in_]

    @property
    def window_(self) -> range:
        """The n for which the iterate after n rounds is part of the average, once a round is complete."""
        stream = self._ready(NotFittedError)
        return stream.window() if isinstance(stream, Iterates) else range(stream.rows, stream.rows + 1)

    @property
    def n_samples_seen_(self) -> int:
        """All rows so far, with those of an unfinished round."""
        return self._stream.rows

    @property
    def n_wild_rows_(self) -> int:
        """How many rows of the finished rounds were weighted down."""
        return self._stream.watch.tally.wild_rows if isinstance(self._stream, Iterates) else 0

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters and, if `deep`, those of the algorithm."""
        inner = _parameters(self.algorithm) if deep else {}
        return dict(super().get_params(deep=False), **{_INNER + name: inner[name] for name in inner})

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Algorithms are frozen, so a change to one puts a new one in its place."""
        inner = {name.removeprefix(_INNER): params.pop(name) for name in [*params] if name.startswith(_INNER)}
        if inner:
            params["algorithm"] = _changed(params.get("algorithm", self.algorithm), inner)
        super().set_params(**params)
        return self

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Start again, and learn from these rows. `partial_fit` can carry on from here."""
        with _LOCKS.setdefault(self, threading.Lock()):
            draft = self._started(X, y)
            draft._ready(ValueError)
            self.__dict__ = draft.__dict__
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from the next rows of the stream."""
        with _LOCKS.setdefault(self, threading.Lock()):
            if not hasattr(self, "_stream"):
                self.__dict__ = self._started(X, y).__dict__
            elif (self.algorithm, self.fit_intercept) != self._began_with:
                raise ValueError("algorithm and fit_intercept cannot change in mid-stream; fit starts again")
            else:
                self._learn(*self._validated(X, y, reset=False))
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The responses that the current estimate predicts."""
        slopes, intercept = self._estimate()
        if type(X) is np.ndarray and are_plain(self, X) and slopes.all():
            with np.errstate(all="ignore"):
                predicted = X @ slopes
                predicted += intercept
            if np.isfinite(predicted).all():  # and so is X
                return predicted
        return validate_data(self, X, dtype=np.float64, reset=False) @ slopes + intercept

    def conf_int(self, level: float = 0.95) -> np.ndarray:
        """Confidence intervals for the `coef_` of `LeastSquares`, which allow for dependence between rows.

        They come from at most 128 batches of consecutive rows, and need a stationary stream that
        mixes some hundred times. A `RuntimeWarning` says when the batches show that it is too short for that.

        Parameters
        ----------
        level : float
            The chance that an interval holds its coefficient.

        Returns
        -------
        numpy.ndarray of shape (features, 2)
            Lower and upper ends. They are infinite where the rows do not determine a coefficient.

        Examples
        --------
        >>> import numpy as np
        >>> from beyond_iid.markov import LeastSquares, StreamRegressor
        >>> x, noise = np.random.default_rng(0).normal(size=(2, 1000)).repeat(10, axis=1)  # each ten times
        >>> StreamRegressor(LeastSquares()).fit(x[:, None], 2 * x + noise).conf_int().round(2)
        array([[1.99, 2.14]])
        """
        check_is_fitted(self)
        if not isinstance(stream := self._stream, Batches):
            raise ValueError(f"conf_int needs the algorithm LeastSquares(); got {self._began_with[0]!r}")
        weights = stream.weights()
        bars = error_bars(stream, stream.total(), np.eye(self.n_features_in_, len(weights)))
        margin = bars.margin(level)
        if bars.too_short.any():
            names = getattr(self, "feature_names_in_", np.arange(len(margin)))[bars.too_short].tolist()
            warnings.warn(
                f"a stream of {stream.rows} rows is too short for its dependence: the intervals of the "
                f"features {names} may be too narrow",
                RuntimeWarning,
                stacklevel=2,
            )
        return weights[: len(margin), None] + np.outer(margin, [-1, 1])

    def __copy__(self) -> Self:
        return deepcopy(self)  # two models must not fill one table

    def _started(self, X: ArrayLike, y: ArrayLike) -> Self:
        """A model like this one that has seen these rows alone."""
        definition, intercept = Definition(self.algorithm), boolean("fit_intercept", self.fit_intercept)
        length = 0 if self.length is None else whole_number("length", self.length)
        draft = shallow_copy(self)
        X, y = draft._validated(X, y, reset=True)
        seed = check_random_state(self.random_state).randint(2**31 - 1) if definition.is_random else 0
        row = draft.n_features_in_, intercept
        draft._stream = Batches(*row) if definition.solves else Iterates(definition, *row, seed, length)
        draft._began_with = self.algorithm, intercept
        draft._learn(X, y)
        return draft

    def _validated(self, X: Any, y: Any, reset: bool) -> Any:
        """Plain arrays pass as they are. The stream sees whether they are finite as it copies them."""
        arrays = type(X) is type(y) is np.ndarray and y.shape == X.shape[:1] and y.dtype.kind in "iuf"
        if arrays and are_plain(self, X, reset=reset):
            return X, y
        return validate_data(self, X, y, dtype=np.float64, y_numeric=True, reset=reset)

    def _learn(self, X: np.ndarray, y: np.ndarray) -> None:
        """A copy of the stream learns, and takes its place unless it fails."""
        try:
            (stream := shallow_copy(self._stream)).add(X, y)
        except ValueError:
            check_X_y(X, y, dtype=np.float64)  # which names a number that is not finite
            raise
        self._stream = stream

    def _ready(self, error: type[Exception]) -> Iterates | Batches:
        """The stream, if it has completed a round."""
        if not hasattr(self, "_stream"):
            check_is_fitted(self)
        stream, algorithm = self._stream, self._began_with[0]
        if stream.rows < (length := algorithm.round_length):
            raise error(f"one round of {algorithm!r} needs {length} rows; got n_samples={stream.rows}")
        return stream

    def _estimate(self) -> tuple[np.ndarray, float]:
        weights = self._ready(NotFittedError).weights().copy()  # that error is an AttributeError too
        return (weights[:-1], float(weights[-1])) if self._began_with[1] else (weights, 0.0)


def _parameters(algorithm: Any) -> dict[str, Any]:
    """Its fields by name. An extrapolation has those of the algorithm that it runs too."""
    if isinstance(algorithm, type) or not is_dataclass(algorithm):
        return {}
    own = {field.name: getattr(algorithm, field.name) for field in fields(algorithm) if field.init}
    return _parameters(own.pop("algorithm")) | own if isinstance(algorithm, Extrapolated) else own


def _changed(algorithm: Any, changes: dict[str, Any]) -> Any:
    """The algorithm with other values for some of its `_parameters`."""
    known = _parameters(algorithm)
    if unknown := changes.keys() - known.keys():
        raise ValueError(f"{algorithm!r} has no parameter {min(unknown)!r}; it has {list(known)}")
    changes = {name: value for name, value in changes.items() if value is not known[name]}
    if isinstance(algorithm, Extrapolated) and (inner := changes.keys() & _parameters(algorithm.algorithm)):
        changes["algorithm"] = _changed(algorithm.algorithm, {name: changes.pop(name) for name in inner})
    return replace(algorithm, **changes) if changes else algorithm
