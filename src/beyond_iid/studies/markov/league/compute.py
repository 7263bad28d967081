"""Each method's risk on a grid of steps and sizes, and the best of that grid for each length."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from beyond_iid.estimates import estimate
from beyond_iid.markov.algorithms import SGD, Replay, ReverseReplay
from beyond_iid.markov.autoregressive.problem import GaussianAR
from beyond_iid.markov.autoregressive.vector import VectorAR
from beyond_iid.markov.engine.least_squares import Factor
from beyond_iid.markov.engine.passes import tail_averages
from beyond_iid.markov.exact.risk import exact_risk
from beyond_iid.markov.extensions import LeastSquares
from beyond_iid.markov.finite.chains import axes_chain, signed_axes_chain, two_point_chain
from beyond_iid.markov.finite.paths import sample_paths
from beyond_iid.markov.finite.problem import FiniteProblem
from beyond_iid.markov.search import blown_up, lowest
from beyond_iid.markov.theory.asymptotics import least_squares_limit
from beyond_iid.results import Parts
from beyond_iid.studies import Batch, Rows, Task
from beyond_iid.studies.markov.league import entries
from beyond_iid.studies.markov.league.entries import BUILDERS, CHAINS, DECAYING, FINITE, SIZED
from beyond_iid.studies.markov.league.settings import Settings

BUFFERED = Replay.label, ReverseReplay.label  # they have no exact risk on any chain
CHOICE = ["chain", "method", "samples", "size", "step", "edge", "wide_size", "lowest", "highest"]
LONGEST_STEP = 4  # over A's largest eigenvalue: twice the step at which gradient descent diverges
LONGEST_FIRST_STEP = 16  # the same for a decaying step, which may begin unstable


class _Course(NamedTuple):
    """A problem, where every method starts on it, and the limit of T times the risk of least squares."""

    problem: Any
    start: np.ndarray
    limit: float


def tasks(settings: Settings) -> Iterator[Task]:
    for chain in CHAINS:
        yield Task(simulated, chain=chain, replicates=settings.replicates)
    for chain in FINITE:
        for method in BUILDERS:
            if method not in BUFFERED:
                yield Task(exact, chain=chain, method=method)


def exact(settings: Settings, batch: Batch, chain: str, method: str) -> Rows:
    """The whole grid. `ratio` is the risk over the limiting risk of least squares."""
    course, curves = _course(settings, chain), []
    for size in settings.sizes if method in SIZED else [1]:
        if lengths := settings.lengths(size, short=method == DECAYING):
            for step in _steps(settings, course, method, lengths[-1] / size):
                risks = exact_risk(course.problem, BUILDERS[method](step, size), lengths, course.start)
                curves += [
                    (size, step, n, n * float(r) / course.limit) for n, r in zip(lengths, risks, strict=True)
                ]
    return pd.DataFrame(curves, columns=["size", "step", "samples", "ratio"])


def simulated(settings: Settings, batch: Batch, chain: str) -> Rows:
    """Settings are chosen on the even generators and measured on the odd ones. All methods share a stream."""
    course = _course(settings, chain)
    methods = [SGD.label, *BUFFERED] if chain in FINITE else list(BUILDERS)
    trials = [_Trial(course, settings, batch.generator(2 * n)) for n in range(settings.trials)]
    chosen = _choices(_tried(settings, course, methods, trials).assign(chain=chain))
    fits = pd.DataFrame({"method": LeastSquares.label, "samples": settings.lengths(short=True), "edge": ""})
    # At size 1 a method is plain SGD, which is run once for all of them.
    methods_run = chosen.method.mask(chosen.method.isin(SIZED) & (chosen["size"] == 1), SGD.label)
    runs, ratios = list(zip(methods_run, chosen["size"], chosen.samples, chosen.step, strict=True)), []
    for number in batch.replicates:
        stream = _Trial(course, settings, batch.generator(2 * number + 1))
        found = {run: stream.ratios(*run[:3], [run[3]])[0] for run in set(runs)}
        ratios += [found[run] for run in runs]
        ratios += stream.fitted_ratios(fits.samples.tolist())
    one_run = pd.concat([chosen, fits.assign(chain=chain)])
    numbers = np.repeat(batch.replicates, len(one_run))
    return pd.concat([one_run] * len(batch.replicates)).assign(replicate=numbers, ratio=ratios)


def aggregate(parts: Parts, settings: Settings) -> Parts:
    """`best` has a row for each chain, method and length. `checked` is SGD where it is also simulated.

    `duels` has the share of the fresh streams on which a method has less risk than SGD.
    """
    grid, runs = parts["exact"], parts["simulated"]
    point, stream = ["chain", "method", "samples", "size", "step"], ["chain", "samples", "replicate"]
    plain = runs[runs.method == SGD.label].merge(grid.rename(columns={"ratio": "known"}), "left", point)
    runs = runs.merge(plain[[*stream, "ratio", "known"]], on=stream, suffixes=("", "_of_sgd"))
    duels = (
        runs.assign(wins=runs.ratio < runs.ratio_of_sgd).groupby(point[:3], as_index=False)[["wins"]].mean()
    )
    # Where SGD's mean is known, its luck on a stream is taken out of replay's risk: a control variate.
    luck = (runs.ratio_of_sgd - runs.known).where(runs.method.isin(BUFFERED)).fillna(0)
    measured = estimate(runs.assign(ratio=runs.ratio - luck), "ratio", CHOICE).assign(exact=False)
    twice = measured.chain.isin(FINITE) & (measured.method == SGD.label)
    computed = _choices(grid.assign(safe=True)).rename(columns={"ratio": "mean"})
    others = _or_size_one(measured[~twice], computed[computed.method == SGD.label])
    best = pd.concat([computed.assign(exact=True, replicates=0, diverged=0), others], ignore_index=True)
    return {"grid": grid, "best": best, "checked": measured[twice].merge(grid, on=point), "duels": duels}


def _or_size_one(measured: pd.DataFrame, plain: pd.DataFrame) -> pd.DataFrame:
    """A buffer of 1 is plain SGD, whose best risk on a finite chain is known. It stands where it is lower.

    A few trials may choose a poor setting. Taking the lesser risk favours replay, by about a standard error.
    """
    known = measured[["chain", "samples"]].merge(plain, "left").set_axis(measured.index)
    lower = measured.method.isin(BUFFERED) & (known["mean"] < measured["mean"])
    known = known.assign(low=known["mean"], high=known["mean"], standard_error=0.0, deviation=0.0)
    columns = ["size", "step", "edge", "mean", "low", "high", "standard_error", "deviation"]
    return measured.assign(**{column: measured[column].mask(lower, known[column]) for column in columns})


def _course(settings: Settings, chain: str) -> _Course:
    d, problem = settings.dimension, _problem(settings, chain)
    if chain in FINITE:
        limit = least_squares_limit(problem)
    else:  # a residual is independent of the past, so the limit is d times its variance
        limit = d * (problem.noise_variance if chain == entries.AR else problem.noise_covariance[0, 0])
    start = problem.optimum + math.sqrt(settings.start_risk / problem.covariance.sum())
    return _Course(problem, start, limit)


def _problem(settings: Settings, chain: str) -> Any:
    d, leaving, persistence = settings.dimension, settings.leaving, settings.persistence
    match chain:
        case entries.SIGNED_AXES:
            return signed_axes_chain([1, 1], leaving, tilt=leaving / 2)
        case entries.TWO_POINT:
            return two_point_chain(leaving)
        case entries.AXES:
            return axes_chain(4, settings.axes_leaving)
        case entries.AR:
            return GaussianAR(d, settings.epsilon, settings.noise_variance)
    # Each coordinate keeps three parts of itself and takes one of the next, round a ring.
    ring = 0.75 * np.eye(d) + 0.25 * np.roll(np.eye(d), 1, axis=1)
    return VectorAR(persistence * ring, noise_covariance=(1 - persistence**2) / d)


def _steps(settings: Settings, course: _Course, method: str, rounds: float) -> np.ndarray:
    """Powers of two and steps between, from one too short to forget the start to one that diverges."""
    curvature = np.linalg.eigvalsh(course.problem.covariance)[-1]
    low, high = (
        (0.25 / math.sqrt(rounds), LONGEST_FIRST_STEP) if method == DECAYING else (2 / rounds, LONGEST_STEP)
    )
    first, last = (round(settings.steps_per_doubling * math.log2(end / curvature)) for end in (low, high))
    return 2.0 ** (np.arange(first, last + 1) / settings.steps_per_doubling)


def _samples(problem: Any, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Features and responses. A finite chain's are looked up, as its `path` is compiled for each shape."""
    if isinstance(problem, FiniteProblem):
        states = sample_paths(problem, count, 1, int(rng.integers(2**63)))[0].astype(np.intp)
        noise = np.sqrt(problem.noise_variance).take(states) * rng.standard_normal(count)
        return [problem.features.take(states, axis=0), problem.response.take(states) + noise]
    path, blocks = problem.path(rng), []
    while count > 0:
        blocks.append(next(path))
        count -= len(blocks[-1][0])
    return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]


class _Trial:
    """One path. The start's predictions are taken from its responses, so that runs can begin at 0."""

    def __init__(self, course: _Course, settings: Settings, rng: np.random.Generator) -> None:
        self._order_seed = rng.integers(2**63)
        self._course = course
        self._features, response = _samples(course.problem, settings.lengths(short=True)[-1], rng)
        self._response = response - self._features @ course.start

    def ratios(self, method: str, size: int, samples: int, steps: Any) -> np.ndarray:
        """The method's risk at each step, over the limiting risk of least squares."""
        rows = self._features[:samples], self._response[:samples]
        algorithm, for_orders = BUILDERS[method](1.0, size), np.random.default_rng(self._order_seed)
        return self._ratios(tail_averages(algorithm, steps, *rows, for_orders), samples)

    def fitted_ratios(self, lengths: list[int]) -> list[float]:
        """The same for least squares itself, after each of `lengths`."""
        factor, found = Factor.empty(len(self._course.start)), []
        for rows in map(slice, [0, *lengths], lengths):
            factor = factor.extended(self._features[rows], self._response[rows])
            found.append(self._ratios(factor.weights()[None], rows.stop)[0])
        return found

    def _ratios(self, moves: np.ndarray, samples: int) -> np.ndarray:
        problem, start, limit = self._course
        errors = start + moves - problem.optimum
        with np.errstate(all="ignore"):
            risks = ((errors @ problem.covariance) * errors).sum(axis=1)
            return np.where(np.isfinite(risks), samples * risks / limit, np.inf)


def _tried(settings: Settings, course: _Course, methods: list[str], trials: list[_Trial]) -> pd.DataFrame:
    """The grid of mean ratios over the trials. A step is `safe` if no trial blows up at twice that step."""
    grids = []
    for method in methods:
        for size in settings.sizes if method in SIZED else [1]:
            for samples in settings.lengths(size, short=True):
                steps = _steps(settings, course, method, samples / (1 if method in BUFFERED else size))
                ratios = np.array([trial.ratios(method, size, samples, steps) for trial in trials])
                blown = blown_up(ratios, 1 + samples * settings.start_risk / course.limit)
                safe = 2.001 * steps < steps[blown].min(initial=np.inf)
                point = {"method": method, "size": size, "samples": samples, "step": steps}
                grids.append(
                    pd.DataFrame(point | {"ratio": ratios.mean(axis=0), "safe": safe | (steps == steps[0])})
                )
    return pd.concat(grids)


def _choices(grid: pd.DataFrame) -> pd.DataFrame:
    """The best setting of each method for each length. At size 1, a method with a size is plain SGD."""
    plain, present = grid[grid.method == SGD.label], set(grid.method)
    grid = pd.concat([grid, *(plain.assign(method=method) for method in SIZED if method in present)])
    groups = grid.sort_values(["size", "step"], kind="stable").groupby(["chain", "method", "samples"])
    return pd.DataFrame([_choice(rows) for _, rows in groups])


def _choice(rows: pd.DataFrame) -> dict[str, Any]:
    """`edge` names what could not be varied past its best value. At `wide_size`, every step from `lowest` to
    `highest` is within twice the best, and no other size has a wider range."""
    safe = rows[rows.safe].drop(columns="safe")
    best = lowest(safe, ["method"], "ratio").iloc[0]
    steps = safe.step[safe["size"] == best["size"]]
    edges = {"step": best.step in (steps.min(), steps.max()), "size": 1 < best["size"] == rows["size"].max()}
    ranges = [(size, *_good_steps(own, 2 * best.ratio)) for size, own in rows.groupby("size")]
    size, low, high = max(ranges, key=lambda found: round(math.log(found[2] / found[1]), 9))
    edge = " and ".join(name for name, reached in edges.items() if reached)
    return dict(best) | {"edge": edge, "wide_size": size, "lowest": low, "highest": high}


def _good_steps(rows: pd.DataFrame, most: float) -> tuple[float, float]:
    """The ends of the unbroken run of steps about the best, with no ratio over `most`; reversed if none."""
    steps, at = rows.step.to_numpy(), int(np.argmin(rows.ratio))
    bad = np.flatnonzero(rows.ratio > most)
    if at in bad:
        return steps[-1], steps[0]
    return steps[bad[bad < at].max(initial=-1) + 1], steps[bad[bad > at].min(initial=len(steps)) - 1]
