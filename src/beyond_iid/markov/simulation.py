"""Monte Carlo runs of any algorithm on any problem.

A replicate's result depends on the seed and on its own number, and on nothing else: not on which other
replicates run with it, on the number of threads, or on the width of the processor's vectors. Memory does
not grow with the number of samples.

The first row that applies is used. The first four need a constant step and the plain update:

    GaussianAR, d ≥ 10, risks only   SGD, data drop               O(1) a step   autoregressive/reduced
    GaussianAR                       both replays                 O(d)          autoregressive/replay
    finite and sticky                SGD, data drop               O(1)          finite/stays
    finite, features on axes         those, and Parallel SGD      O(1)          finite/axes
    a finite regression              least squares                O(1)          finite/tallies
    a built-in problem               a fixed order, or replay's   O(d)          engine/steps
    the same                         least squares                O(d²)         engine/fits
    any problem                      any definition               O(d)          engine/general

A chain is sticky if it moves less than once in 17 steps. A move then costs O(d), so one on axes with a very
large d goes to finite/axes, and a very short run to engine/steps. On the AR chain, half or more of the time
goes to normal variates.

The last row reads the problem's `path` a replicate at a time, and calls a random `order` from Python once a
round. The others are tested against it, and all but `reduced` against a plain NumPy definition on the same
random numbers.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from beyond_iid.markov.engine.batches import Floats
from beyond_iid.markov.engine.general import Problem, general_simulation
from beyond_iid.markov.engine.plan import SampleCounts, Seed, make_plan
from beyond_iid.markov.extensions import Method


def simulate_risk(
    problem: Problem,
    algorithm: Method,
    samples: SampleCounts,
    replicates: int | range,
    seed: Seed,
    start: ArrayLike = 0.0,
    *,
    average: bool = True,
    threads: int = 1,
) -> Floats:
    """The excess risk (ŵ - w*)ᵀ A (ŵ - w*) of each replicate's estimate ŵ, with A = E xxᵀ.

    Parameters
    ----------
    problem : Problem
        A `FiniteProblem`, `RewardProcess`, `GaussianAR` or `VectorAR`, or one of your own.
    algorithm : Algorithm, Extrapolated or LeastSquares
        Such as ``SGD(step=0.1)``, or one of your own.
    samples : int or sequence of int
        The length of the stream, rounded down to whole rounds. An increasing sequence gives a whole curve
        from one run.
    replicates : int or range
        How many, or a range of their numbers, to run one share of a larger experiment.
    seed : int or numpy.random.SeedSequence
        With a replicate's number, it decides all that the replicate draws.
    start : array_like
        The first iterate. One number fills every coordinate.
    average : bool
        Whether ŵ is the mean over the algorithm's window, or else its last iterate.
    threads : int
        How many to use. The result is the same for any number.

    Returns
    -------
    numpy.ndarray
        Shape (replicates,), or (replicates, len(samples)). A replicate that overflows has risk `inf`.

    Notes
    -----
    On a `GaussianAR` of dimension 10 or more, SGD and data drop run on a reduced chain, at O(1) a step.
    Their risks have the law of those of `simulate_weights`, from other random numbers.

    Examples
    --------
    >>> from beyond_iid.markov import SGD, GaussianAR, simulate_risk
    >>> problem = GaussianAR(dimension=10, epsilon=0.3, noise_variance=1.0)
    >>> risk = simulate_risk(problem, SGD(step=0.2), [1_000, 100_000], replicates=20, seed=0)
    >>> risk.shape, bool(risk[:, 1].mean() < risk[:, 0].mean() / 10)
    ((20, 2), True)
    """
    return _simulate(problem, algorithm, samples, replicates, seed, start, average, threads, False)


def simulate_weights(
    problem: Problem,
    algorithm: Method,
    samples: SampleCounts,
    replicates: int | range,
    seed: Seed,
    start: ArrayLike = 0.0,
    *,
    average: bool = True,
    threads: int = 1,
) -> Floats:
    """Each replicate's estimate ŵ itself.

    Parameters
    ----------
    problem, algorithm, samples, replicates, seed, start, average, threads
        As for `simulate_risk`.

    Returns
    -------
    numpy.ndarray
        The shape of `simulate_risk`'s result, with one more axis for the coordinates of ŵ.

    Examples
    --------
    >>> from beyond_iid.markov import SGD, GaussianAR, simulate_weights
    >>> problem = GaussianAR(dimension=2, epsilon=0.5, optimum=[3, -1])
    >>> simulate_weights(problem, SGD(step=0.2), 10_000, replicates=1, seed=0).round(6)
    array([[ 3., -1.]])
    """
    return _simulate(problem, algorithm, samples, replicates, seed, start, average, threads, True)


def _simulate(problem: Problem, *request: Any) -> Floats:
    if isinstance(problem, type) or not all(hasattr(problem, n) for n in ("optimum", "excess_risk", "path")):
        raise ValueError(
            "problem must be a FiniteProblem or a GaussianAR, or have an optimum, an excess_risk and a path; "
            f"got {type(problem).__name__}"
        )
    if len(shape := np.shape(problem.optimum)) != 1 or not shape[0]:
        raise ValueError(f"{type(problem).__name__}.optimum must be a vector; got shape {shape}")
    plan = make_plan(shape[0], *request)
    tuned = problem.tuned_simulation(plan) if hasattr(problem, "tuned_simulation") else None
    results = general_simulation(problem, plan) if tuned is None else tuned
    return results if plan.is_curve else results[:, 0]
