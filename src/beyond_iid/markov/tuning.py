"""Choosing a step and a size: what does best, and what the theorems prescribe."""

import math
from collections.abc import Callable
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from beyond_iid._support.arguments import whole_number
from beyond_iid.markov.algorithms import SGD, DataDrop, Parallel
from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.engine.plan import SampleCounts
from beyond_iid.markov.exact.limits import MOST_OPERATIONS
from beyond_iid.markov.exact.request import Request
from beyond_iid.markov.exact.risk import exact_risk, guessed_risks, rough_risk
from beyond_iid.markov.extensions import LeastSquares, Method, builder
from beyond_iid.markov.finite.problem import FiniteProblem
from beyond_iid.markov.search import COARSE, TRUE_TRIALS, Point, blown_up, descend, descend_by_guess, scan
from beyond_iid.markov.simulation import simulate_risk

_FIRST_GRID, _LATER_GRIDS = 40, 13
_USUAL_TRIALS, _MOST_SIZES = 250, 15
_PATIENCE = 5e11  # operations, some ten seconds, that exact risks may take even if simulation is quicker
_QUICK = 2.5e11  # operations of a search that is not worth hurrying
# Of a simulated sample, for each feature, counted as the exact engine counts them.
_TUNED_OPERATIONS, _GENERAL_OPERATIONS = 50, 1000
# A simulated choice is checked at a multiple of its step, on so many batches of fresh runs.
_CHECK, _QUICK_CHECK, _BATCH = (1.75, 16), (4.0, 1), 128
_LONG = 30_000  # samples, from which the quick check is tried first
_SCATTER = 100  # how far an ordinary run may lie above the mean
_RETREAT = 0.5  # in doublings of the step, after a failed check


def tune(
    problem: Any,
    kind: Callable[..., Method],
    samples: int,
    start: ArrayLike | None = None,
    *,
    replicates: int = 32,
    seed: int = 0,
) -> Method:
    """The method of one kind that has the least risk after `samples` samples, over its step and its size.

    Risks are exact where `exact_risk` can give some hundreds of them within its limit. Otherwise, or if
    an algorithm's copies make them much slower, they are simulated, every trial from the same seed. To save
    time, exact risks near the best are found to about 1e-4, and those of many copies to 1%. The search covers
    a coarse grid and then narrows to about 4% in both parameters, so it could miss a narrow dip elsewhere.
    Exact risks at a size of 1 are also scanned for dips at long steps, and followed down each steep one.
    For `Parallel` on all but tiny chains it follows a guess at the risk, and corrects that by a dozen trials.

    A few trials do not meet the rare runs that diverge. So a simulated choice is shortened until none of
    2,048 fresh runs blows up at 1.75 times its step. On a long stream, 128 runs at 4 times its step will do.

    Parameters
    ----------
    problem : Problem
        Any that `simulate_risk` takes.
    kind : type or callable
        A class such as `DataDrop`, whose size is its first other field with no default. Or a function of a
        step, or of a step and a size, such as ``lambda step: SGD(lambda t: step / t**0.5)``.
    samples : int
        The length of the stream.
    start : array_like, optional
        The first iterate. It is 0 unless that is the optimum, as in a plain `GaussianAR`, and then 1: from
        the optimum there is nothing to learn, and the shortest step wins.
    replicates, seed : int
        For the simulations, if any.

    Returns
    -------
    Algorithm, Extrapolated or LeastSquares
        The best one.

    Examples
    --------
    >>> from beyond_iid.markov import SGD, exact_risk, tune, two_point_chain
    >>> problem = two_point_chain(leaving=0.1)
    >>> best = tune(problem, SGD, samples=10**6)
    >>> print(f"{best.step:.0e} {exact_risk(problem, best, 10**6):.1e}")
    2e-05 2.1e-06
    """
    if kind is LeastSquares:
        return LeastSquares()
    samples, (build, has_size) = whole_number("samples", samples), builder(kind)
    unit = _unit_step(problem)
    start = float(not np.any(problem.optimum)) if start is None else start
    example = build(unit / 4, min(3, samples))
    # One way for all trials, since exact and simulated risks cannot be ranked together.
    simulated, usual, calls = _simulated_operations(problem, example, samples, replicates), example, 1.0
    if Definition(example).copies > 1:  # every pair of copies has its cost
        usual = build(unit / 4, _size(math.log2(samples) / 2, samples))
        calls = max(1, MOST_OPERATIONS / max(3 * simulated, _PATIENCE))  # simulation also chooses less well
    if is_guessed := _needs_a_guess(problem, usual, samples):
        usual = SGD(unit / 4)  # all but a few trials then cost what SGD's do
    elif simulated > MOST_OPERATIONS:  # a search over few copies is better than none
        usual = example
    is_exact = affordable(problem, usual, samples, _USUAL_TRIALS * calls, rough=True)
    if not is_exact and simulated > MOST_OPERATIONS:
        raise ValueError(
            f"tuning {type(example).__name__} by simulation takes about {simulated:.0e} operations, "
            f"and the limit is {MOST_OPERATIONS:.0e}; take fewer samples or replicates"
        )
    risk_of = risk_function(problem, samples, start, None if is_exact else replicates, seed, rough_risk)
    steps = np.arange(math.log2(4 * len(problem.optimum)), math.log2(0.1 / samples), -COARSE)  # over `unit`
    largest = math.log2(max(samples / 2, 1.5))
    sizes = np.arange(0, largest, max(COARSE, math.ceil(largest / _MOST_SIZES))) if has_size else [0.0]
    floor, ceiling = steps[-1] - 8 * is_exact, math.inf  # from near the optimum, barely moving may be best
    refusals: list[ValueError] = []

    def method(point: Point, multiple: float = 1.0) -> Method:
        return build(multiple * unit * 2.0 ** float(point[0]), _size(point[1], samples))

    @cache
    def tried(step: float, size: int, measure: Callable[[Any], float]) -> float:
        progress.update()
        try:
            return measure(build(unit * 2.0 ** float(step), size))
        except ValueError as error:  # a size that the class refuses, or that is past a limit
            refusals.append(error)
            return math.inf

    def risk(point: Point, measure: Callable[[Any], float] = risk_of) -> float:
        allowed = floor <= point[0] <= ceiling and point[1] >= 0 and (has_size or not point[1])
        return tried(point[0], _size(point[1], samples), measure) if allowed else math.inf

    def holds(point: Point, multiple: float, batches: int) -> bool:
        ordinary = problem.excess_risk(np.broadcast_to(start, len(problem.optimum))) + risk(point)
        # With little noise a run can blow up and still end below its start, though far above a shorter step.
        ordinary = min(ordinary, _SCATTER * risk((point[0] - 1, point[1])))
        try:
            longer = method(point, multiple)
        except ValueError:  # a class that bounds its own step
            longer = method(point)
        shares = (range(replicates + n * _BATCH, replicates + (n + 1) * _BATCH) for n in range(batches))
        runs = (simulate_risk(problem, longer, samples, share, seed, start) for share in shares)
        return not any(blown_up(risks, ordinary) for risks in runs)

    with tqdm(desc="tuning", unit=" trials", delay=5, leave=False) as progress:
        if is_exact and is_guessed:
            guess = partial(risk, measure=guessed_risks(problem, samples, start))
            if math.isfinite(guess(best := descend_by_guess(risk, guess, steps, sizes))):
                return method(best)
            refusals.clear()  # they name the guess's methods, not the caller's
        while math.isfinite(risk(best := descend(risk, steps, sizes))):
            if is_exact:
                return method(min(scan(risk, steps), best, key=risk))
            checks = [_QUICK_CHECK, _CHECK] if samples >= _LONG else [_CHECK]
            if best[0] - _RETREAT < floor or any(holds(best, *check) for check in checks):
                return method(best)
            ceiling = best[0] - _RETREAT
    raise refusals[0] if refusals else ValueError(f"{example!r} diverges at every step that was tried")


def risk_function(
    problem: Any, samples: int, start: ArrayLike, replicates: int | None, seed: int, exact: Any = exact_risk
) -> Callable[[Method], float]:
    """A method's mean risk over the same `replicates` runs at every call; with None, its `exact` risk."""
    if replicates is None:
        return lambda method: exact(problem, method, samples, start)
    return lambda method: float(simulate_risk(problem, method, samples, replicates, seed, start).mean())


def _unit_step(problem: Any) -> float:
    """1/E‖x‖², which sets the scale of the steps."""
    if hasattr(problem, "covariance"):
        power = float(np.trace(problem.covariance))
    elif hasattr(problem, "path"):
        blocks = islice(problem.path(np.random.default_rng(0)), 8)
        power = float(np.mean([np.square(block[0]).sum(axis=1).mean() for block in blocks]))
    else:
        raise ValueError(f"problem must be one that simulate_risk takes; got {type(problem).__name__}")
    return 1 / power if power else 1.0


def affordable(
    problem: Any, method: Method, samples: SampleCounts, calls: float = _USUAL_TRIALS, rough: bool = False
) -> bool:
    """Whether `exact_risk` takes this on, and so many calls of it are within its limit together."""
    try:
        return calls * Request(problem, method, samples, 0.0, True, rough).operations <= MOST_OPERATIONS
    except ValueError:
        return False


def _needs_a_guess(problem: Any, method: Method, samples: int) -> bool:
    """Whether this is Parallel SGD, with time for a few of its rough risks but not for a search on them."""
    if type(method) is not Parallel or callable(method.step):
        return False
    is_quick = affordable(problem, method, samples, _USUAL_TRIALS * MOST_OPERATIONS / _QUICK, rough=True)
    return not is_quick and affordable(problem, method, samples, TRUE_TRIALS, rough=True)


def _simulated_operations(problem: Any, example: Method, samples: int, replicates: int) -> float:
    """Those of a whole search and its check."""
    definition = Definition(example)
    is_tuned = hasattr(problem, "tuned_simulation") and (definition.pattern or not definition.is_random)
    sample = len(problem.optimum) * (_TUNED_OPERATIONS if is_tuned else _GENERAL_OPERATIONS)
    runs = max(_USUAL_TRIALS * whole_number("replicates", replicates), _CHECK[1] * _BATCH)
    return runs * sample * float(samples)


def _size(logarithm: float, samples: int) -> int:
    """Where sizes lie thicker than numbers of rounds, one that fills an even number of rounds.

    Otherwise the risk would saw up and down with the samples left over, and the search would catch on it.
    """
    size = round(2.0**logarithm)
    rounds = 2 * max(1, round(samples / size / 2))
    return max(1, samples // rounds) if rounds < 2 * size else size


def prescribed_spacing(problem: FiniteProblem, samples: int, exponent: float) -> int:
    """K = τ ⌈L log₂ T⌉ with L = `exponent`: the spacing of Theorem 8 and the instances of Theorem 9."""
    return problem.mixing_time * max(1, math.ceil(exponent * math.log2(samples)))


def samples_for_rounds(problem: FiniteProblem, rounds: int, exponent: float) -> int:
    """The least T that is exactly `rounds` times its own prescribed spacing."""
    samples = rounds
    while (needed := rounds * prescribed_spacing(problem, samples, exponent)) != samples:
        samples = needed
    return samples


def best_spacing(
    problem: FiniteProblem, step: float, samples: int, start: ArrayLike = 0.0
) -> tuple[int, float]:
    """The spacing at which data drop has the least exact risk, and that risk.

    The search narrows a geometric grid around its best point, so it could miss a narrow dip elsewhere.
    Of the spacings that give the same number of updates it tries the largest.

    >>> from beyond_iid.markov.finite.chains import two_point_chain
    >>> from beyond_iid.markov.tuning import best_spacing
    >>> best_spacing(two_point_chain(leaving=0.1), step=0.5, samples=10**6)[0]
    20
    """
    samples = whole_number("samples", samples)

    @cache
    def risk(spacing: int) -> float:
        return exact_risk(problem, DataDrop(step, spacing), samples, start)

    tried: set[int] = set()
    grid = _grid(1, samples, _FIRST_GRID, samples)
    while not grid <= tried:
        tried |= grid
        spacings = sorted(tried)
        at = int(np.argmin([risk(spacing) for spacing in spacings]))
        around = spacings[max(at - 2, 0) : at + 3]
        grid = _grid(around[0], around[-1], _LATER_GRIDS, samples)
    return spacings[at], risk(spacings[at])


def _grid(low: int, high: int, count: int, samples: int) -> set[int]:
    return {
        samples // (samples // min(round(k), samples)) for k in np.geomspace(float(low), float(high), count)
    }
