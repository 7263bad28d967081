"""The expected error of a linear method on a finite chain, without sampling. See docs/exact-risk.md."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from beyond_iid.markov.algorithms import SGD, DataDrop, Parallel
from beyond_iid.markov.engine.plan import SampleCounts
from beyond_iid.markov.exact.request import Request
from beyond_iid.markov.extensions import Method
from beyond_iid.markov.finite.problem import FiniteProblem

_DOUBT = 1.003  # of a guess, so that a tie goes to one instance


@dataclass(frozen=True)
class ErrorParts:
    """What `exact_error` finds. For a curve, each attribute has a first axis with an entry for each length.

    `mean` is E ŵ, `bias` is the excess risk of that mean, and `risk` = `bias` + `variance`.
    """

    risk: Any
    mean: np.ndarray
    bias: Any
    _spreads: Callable[[bool], Any] = field(repr=False, compare=False)

    @cached_property
    def variance(self) -> Any:
        """E[(ŵ − E ŵ)ᵀ A (ŵ − E ŵ)]. It is found when first read, and refused if it would be inaccurate."""
        return self._spreads(False)

    @cached_property
    def covariance(self) -> np.ndarray:
        """E[(ŵ − E ŵ)(ŵ − E ŵ)ᵀ], which is d × d. It too is found when first read."""
        return np.asarray(self._spreads(True))


def exact_risk(
    problem: FiniteProblem,
    algorithm: Method,
    samples: SampleCounts,
    start: ArrayLike = 0.0,
    *,
    average: bool = True,
) -> Any:
    """E[(ŵ − w*)ᵀ A (ŵ − w*)] after `samples` samples: the mean of what `simulate_risk` draws.

    With a constant step, the time grows only with the logarithm of `samples`.

    Parameters
    ----------
    problem : FiniteProblem or RewardProcess
        A finite chain, dense or sparse, with no trace.
    algorithm : Algorithm or Extrapolated
        Any whose update is linear, and which reads samples at most once, in time order.
    samples : int or sequence of int
        T, which is rounded down to whole rounds. An increasing sequence gives a whole curve. `math.inf`
        gives the limit, for a constant step.
    start : array_like
        The first iterate. One number fills every coordinate.
    average : bool
        Whether ŵ is the mean over the algorithm's window, or else its last iterate.

    Returns
    -------
    float or numpy.ndarray
        The expected excess risk, or `inf` if the method diverges so far that it overflows.

    Raises
    ------
    ValueError
        If the method is not of that kind, the work is past the limit, or the relative error may exceed 1e-6.

    Examples
    --------
    >>> from beyond_iid.markov import SGD, exact_risk, two_point_chain
    >>> exact_risk(two_point_chain(leaving=0.1), SGD(step=0.5), samples=[10**3, 10**9]).round(4)
    array([0.0303, 0.025 ])
    """
    request = Request(problem, algorithm, samples, start, average)
    return request.shaped(request.result().risks)


def exact_error(
    problem: FiniteProblem,
    algorithm: Method,
    samples: SampleCounts,
    start: ArrayLike = 0.0,
    *,
    average: bool = True,
) -> ErrorParts:
    """The exact risk, its split into bias and variance, and the estimate's mean and covariance.

    Parameters
    ----------
    problem, algorithm, samples, start, average
        As for `exact_risk`.

    Returns
    -------
    ErrorParts
        `risk`; `mean`, which is E ŵ; `bias`, the excess risk of that mean; `variance`, the rest of it; and
        ŵ's `covariance`. Whatever overflows is `inf`, and once the risk does, the mean may be too.

    Examples
    --------
    >>> from beyond_iid.markov import SGD, exact_error, two_point_chain
    >>> error = exact_error(two_point_chain(leaving=0.1), SGD(step=0.5), samples=1000)
    >>> error.mean.round(4), round(error.bias, 4), round(error.variance, 4)
    (array([0.]), 0.025, 0.0053)
    """
    request = Request(problem, algorithm, samples, start, average)
    found = request.result()
    with np.errstate(all="ignore"):
        bias = np.fmin(problem.risk_of_errors(found.means), found.risks)  # it can pass the risk by rounding
    mean = problem.optimum + found.means
    mean[~np.isfinite(mean).all(axis=1)] = np.inf
    spreads = partial(request.spreads, found, bias)
    return ErrorParts(request.shaped(found.risks), request.shaped(mean), request.shaped(bias), spreads)


def rough_risk(problem: FiniteProblem, algorithm: Method, samples: int, start: ArrayLike) -> float:
    """`exact_risk` with less work, for ranking settings: to about 1e-4, and 1e-2 between many copies."""
    return float(Request(problem, algorithm, samples, start, True, rough=True).result().risks[0])


class _OneInstance(DataDrop):
    """The last of Parallel SGD's instances, by itself."""

    averages_last_iterate = False


def guessed_risks(problem: FiniteProblem, samples: int, start: ArrayLike) -> Callable[[Method], float]:
    """A guess at Parallel SGD's `rough_risk` that needs no covariances between its K instances.

    Their mean has the bias of one. To first order in the step it moves as SGD does at 1/K of the step, and so
    has that variance. The next order adds a share between 0 and about step·pull/2, where the pull is the
    trace of the mean update's matrix; the guess takes the middle. It is then held between the variances of
    independent and of identical instances, which show when they begin to diverge.
    """
    x, moves = problem.features, problem.moves
    pulls = (x[moves.origins] * (x[moves.origins] - moves.discounts[:, None] * x[moves.targets])).sum(axis=1)
    pull = abs(problem.stationary[moves.origins] * moves.chances * moves.ratios @ pulls)

    @cache
    @np.errstate(all="ignore")
    def bias_and_variance(method: Method) -> tuple[float, float]:
        (risk,), _, means = Request(problem, method, samples, start, True, rough=True).result()
        bias = np.fmin(problem.risk_of_errors(means)[0], risk) if risk < np.inf else 0.0
        return bias, risk - bias

    def guess(method: Any) -> float:
        if type(method) is not Parallel or callable(step := method.step) or method.instances == 1:
            return rough_risk(problem, method, samples, start)
        bias, own = bias_and_variance(_OneInstance(step, method.instances))
        if not (_DOUBT - 1) * bias < own < np.inf:  # then the variance changes nothing
            return bias + own
        shared = 2 ** (round(16 * np.log2(step / method.instances)) / 16)  # rounded, so that it recurs
        variance = bias_and_variance(SGD(shared))[1] * (1 + step * pull / 4)
        return float(_DOUBT * (bias + np.clip(variance, own / method.instances, own)))

    return guess
