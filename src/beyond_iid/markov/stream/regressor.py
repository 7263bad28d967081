"""The algorithms as a scikit-learn regressor, for rows that arrive in time order.

The paper averages the iterates of rounds N/2 to N. When N is not known in advance, that means keeping
half of all iterates. Here the window starts at N/2 rounded down to four significant binary digits, so
ten running sums are enough. It is the paper's window for N < 34 and wherever N/2 needs no more digits,
such as N = 1024 or 1152, and it never starts before 4N/9, give or take a round. A model that
is told the stream's `length` has one more start, which is the paper's.
"""

import threading
import warnings
from dataclasses import fields, is_dataclass, replace
from functools import reduce
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import assert_all_finite, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from beyond_iid._support.arguments import boolean, whole_number
from beyond_iid._support.plain_rows import are_plain
from beyond_iid.markov.algorithms import Algorithm
from beyond_iid.markov.engine.definition import Definition, overrides
from beyond_iid.markov.engine.passes import Pass, shallow_copy
from beyond_iid.markov.extensions import Extrapolated, Method
from beyond_iid.markov.stream.dependence import BatchFactors
from beyond_iid.markov.stream.watch import Watch

_SIGNIFICANT_BITS = 4
_BLOCK_FLOATS = 2**16  # that are copied at a time, few enough to stay in cache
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
        a triangular factor of the rows instead, needs no scaling, and has `conf_int`. `set_params` and
        searches reach an algorithm's parameters by names such as ``algorithm__step``.
    fit_intercept : bool
        Learn an intercept, as the weight of one more feature that is always 1.
    random_state : int, RandomState or None
        Seeds the draws of an algorithm whose order is random, such as `Replay`.
    length : int, optional
        How many rows the stream will have, if that is known. After that many, the average is over exactly
        the later half of the rounds, as in `beyond-iid compare`. Otherwise it may start a little earlier.

    Attributes
    ----------
    window_ : range
        The n for which the iterate after n rounds is part of the average. Like `coef_` and `intercept_`, it
        exists once the first round is complete.
    n_samples_seen_ : int
        All rows so far, with those of an unfinished round.
    n_wild_rows_ : int
        How many of them were weighted down.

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

    _stream: "_Stream | _SolvedStream"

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
        if not isinstance(stream := self._stream, _SolvedStream):
            raise AttributeError("determined_ needs the algorithm LeastSquares()")
        total = stream.batches.total()
        return total.fit().determines(total.basis)[: self.n_features_in_]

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
        return self._change(X, y, afresh=True)

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from the next rows of the stream."""
        return self._change(X, y, afresh=False)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The responses that the current estimate predicts."""
        slopes, intercept = self._estimate()
        if type(X) is np.ndarray and are_plain(self, X) and slopes.all():
            with np.errstate(all="ignore"):
                predicted = X @ slopes + intercept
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
        if not isinstance(stream := self._stream, _SolvedStream):
            raise ValueError(
                f"conf_int needs the algorithm LeastSquares(); this model has {stream.algorithm!r}"
            )
        weights = stream.weights()
        slopes = np.eye(len(weights) - stream.intercept, len(weights))
        bars = stream.batches.error_bars(stream.batches.total(), slopes)
        margin = bars.margin(level)
        if bars.too_short.any():
            names = getattr(self, "feature_names_in_", np.arange(len(margin)))[bars.too_short].tolist()
            warnings.warn(
                f"a stream of {stream.samples} rows is too short for its dependence: the intervals of the "
                f"features {names} may be too narrow",
                RuntimeWarning,
                stacklevel=2,
            )
        return weights[: len(margin), None] + np.outer(margin, [-1, 1])

    def _change(self, X: ArrayLike, y: ArrayLike, afresh: bool) -> Self:
        """One thread at a time teaches a shallow copy, which becomes the model unless it fails."""
        with _LOCKS.setdefault(self, threading.Lock()):
            draft = shallow_copy(self)
            draft._learn(X, y, restart=afresh or not hasattr(draft, "_stream"))
            if afresh:
                draft._require_a_round(ValueError)
            self.__dict__ = vars(draft)
        return self

    def _learn(self, X: Any, y: Any, restart: bool) -> None:
        self._check_parameters(restart)
        if type(X) is not np.ndarray or not are_plain(self, X, y, restart, kinds="iuf"):
            X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, reset=restart)
        stream = self._new_stream() if restart else shallow_copy(self._stream)
        try:
            stream.extend(X, y)
        except ValueError:
            assert_all_finite(X, input_name="X")  # the likelier cause, which plain rows were not checked for
            raise
        self._stream, self.n_samples_seen_ = stream, stream.samples
        self.n_wild_rows_ = stream.watch.wild_rows if isinstance(stream, _Stream) else 0
        if stream.rounds:
            self.window_ = stream.window()
            if isinstance(stream, _Stream) and stream.has_blown_up():
                warnings.warn(
                    f"the weights of {self.algorithm!r} seem to have blown up: on the rows so far they "
                    f"predict far worse than a constant. {stream.watch.advice()}",
                    RuntimeWarning,
                    stacklevel=4,
                )

    def _estimate(self) -> tuple[np.ndarray, float]:
        if not hasattr(self, "_stream"):
            check_is_fitted(self)
        self._require_a_round(NotFittedError)  # which is an AttributeError too
        weights = self._stream.weights()
        return (weights[:-1], float(weights[-1])) if self._stream.intercept else (weights, 0.0)

    def _new_stream(self) -> "_Stream | _SolvedStream":
        if (definition := Definition(self.algorithm)).solves:
            return _SolvedStream(self.algorithm, self.n_features_in_, bool(self.fit_intercept))
        if overrides(definition.stepper, Algorithm, "window"):
            raise ValueError(
                f"StreamRegressor cannot follow the window that {definition.name} defines: "
                "it does not know how long the stream will be, and keeps sums for the usual window alone"
            )
        seed = check_random_state(self.random_state).randint(2**31 - 1) if definition.is_random else 0
        return _Stream(definition, self.n_features_in_, bool(self.fit_intercept), seed, self.length)

    def _check_parameters(self, restart: bool) -> None:
        if not isinstance(self.algorithm, Method):
            raise ValueError(f"algorithm must be one such as SGD(step=0.01); got {self.algorithm!r}")
        boolean("fit_intercept", self.fit_intercept)
        if self.length is not None:
            whole_number("length", self.length)
        wanted = (self.algorithm, self.fit_intercept)
        if not restart and wanted != (self._stream.algorithm, self._stream.intercept):
            raise ValueError("algorithm and fit_intercept cannot change in mid-stream; fit starts again")

    def _require_a_round(self, error: type[Exception]) -> None:
        algorithm, seen = self._stream.algorithm, self.n_samples_seen_
        if not self._stream.rounds:
            raise error(
                f"one round of {algorithm!r} needs {algorithm.round_length} rows; got n_samples={seen}"
            )


class _Stream:
    """A pass that is fed piecemeal. Its attributes are replaced, never changed, so a shallow copy is safe."""

    def __init__(
        self, definition: Definition, features: int, intercept: bool, seed: int, length: int | None
    ) -> None:
        self.algorithm, self.intercept = definition.algorithm, intercept
        self.run = Pass(definition, [1.0], np.zeros(features + intercept), np.random.default_rng(seed))
        self.watch = Watch(definition, features + intercept)
        self.halfway = int(length or 0) // definition.round_length // 2  # the window's start at that length
        self.samples = self.rounds = 0
        self.waiting: tuple[tuple[np.ndarray, np.ndarray], ...] = ()
        self.sums: dict[int, np.ndarray] = {}  # of the iterates from each possible start to the next
        self._weights: np.ndarray | None = None

    def extend(self, features: np.ndarray, response: np.ndarray) -> None:
        length, block = self.run.definition.round_length, max(1, _BLOCK_FLOATS // (features.shape[1] + 1))
        first_kept = self._start((self.samples + len(response)) // length // 2)
        self.run, self.watch, self._weights, first = self.run.fork(), self.watch.fork(), None, 0
        self.sums = {at: total for at, total in self.sums.items() if at >= first_kept}
        while first < len(response):  # a block ends with a round, so that few rows wait
            last = first + block + -(self.samples + block) % length
            x, y = self.watch.taken(features[first:last], response[first:last])
            first, self.samples, self.waiting = last, self.samples + len(y), (*self.waiting, (x, y))
            if self.samples // length > self.rounds:
                if len(self.waiting) > 1:
                    x, y = map(np.concatenate, zip(*self.waiting, strict=True))
                self._run_whole_rounds(x, y, first_kept)

    def weights(self) -> np.ndarray:
        if self._weights is None:
            self._weights = self.run.combined(reduce(np.add, self.sums.values()))[0] / len(self.window())
        return self._weights.copy()

    def has_blown_up(self) -> bool:
        return not self.watch.is_stable and self.watch.has_blown_up(self.weights())

    def window(self) -> range:
        stop = self.rounds + self.run.definition.stepper.averages_last_iterate
        return range(stop - (self.rounds - self._start(self.rounds // 2)), stop)

    def _start(self, rounds: int) -> int:
        """The last possible start of the window that is not after this many rounds."""
        return max(rounds - rounds % _spacing(rounds), self.halfway if self.halfway <= rounds else 0)

    def _next_start(self, rounds: int) -> int:
        usual = rounds - rounds % _spacing(rounds) + _spacing(rounds)
        return min(usual, self.halfway) if rounds < self.halfway else usual

    def _run_whole_rounds(self, x: np.ndarray, y: np.ndarray, first_kept: int) -> None:
        run, length = self.run, self.run.definition.round_length
        while len(y) >= length:
            rounds = min(len(y) // length, max(self._next_start(self.rounds), first_kept) - self.rounds)
            start, used = self._start(self.rounds), rounds * length
            total = self.sums[start].copy() if start in self.sums else run.new_total(start >= first_kept)
            run.advance(x[:used], y[:used], total, bool(run.definition.stepper.averages_last_iterate))
            if start >= first_kept:
                self.sums[start] = total
            x, y, self.rounds = x[used:], y[used:], self.rounds + rounds
        self.waiting = ((x.copy(), y.copy()),) if len(y) else ()
        if not (all(run.steps.tolist()) and np.isfinite(run.states).all()) and run.diverged.any():
            raise ValueError(
                f"{self.algorithm!r} diverged within the first {self.rounds * self.algorithm.round_length} "
                f"rows; the model is as it was before this call. {self.watch.advice()}"
            )


class _SolvedStream:
    """The same for least squares, which is solved only when its weights are asked for."""

    def __init__(self, algorithm: Method, features: int, intercept: bool) -> None:
        self.algorithm, self.intercept = algorithm, intercept
        self.batches = BatchFactors(features, intercept)
        self.samples = self.rounds = 0
        self._weights: np.ndarray | None = None

    def extend(self, features: np.ndarray, response: np.ndarray) -> None:
        self.batches, self._weights = shallow_copy(self.batches), None
        self.batches.add(features, response)
        self.samples = self.rounds = self.samples + len(response)

    def weights(self) -> np.ndarray:
        if self._weights is None:
            if not np.isfinite(weights := self.batches.total().weights()).all():
                raise ValueError("the weights for these rows overflow; scale them")
            self._weights = weights
        return self._weights

    def window(self) -> range:
        return range(self.rounds, self.rounds + 1)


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


def _spacing(rounds: int) -> int:
    """How far apart the possible starts of the window are, near this many rounds."""
    return 1 << max(0, rounds.bit_length() - _SIGNIFICANT_BITS)
