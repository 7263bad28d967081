from collections.abc import Iterator

import numpy as np

from beyond_iid.estimates import summarise
from beyond_iid.markov import SGD, exact_risk, simulate_risk, simulate_weights, two_point_chain
from beyond_iid.markov.theory.iterates import conditional_moments, limit_means
from beyond_iid.markov.theory.path_laws import all_paths, path_probabilities, sgd_on_paths
from beyond_iid.results import Parts
from beyond_iid.studies import Batch, Rows, Task
from beyond_iid.studies.markov.overlay import FOREVER, log_counts, overlay
from beyond_iid.studies.markov.sgd_bias.settings import Settings

PATH_LENGTH = 10
INTERVALS = 3000  # enough to tell 5% of misses from 10%, with four standard errors to spare


def tasks(settings: Settings) -> Iterator[Task]:
    for step in settings.steps:
        yield Task(limit, step=step)
        for leaving in settings.leavings:
            yield Task(simulated_limit, step=step, leaving=leaving, replicates=settings.replicates)
            yield Task(plateau, step=step, leaving=leaving)
            yield Task(shifted_runs, step=step, leaving=leaving)
            yield Task(short_run, step=step, leaving=leaving)
            yield Task(approach, step=step, leaving=leaving)
    for leaving in settings.risk_leavings:
        yield Task(exact, leaving=leaving)
        yield Task(simulated, leaving=leaving, replicates=settings.replicates)
    yield Task(intervals)


def limit(settings: Settings, batch: Batch, step: float) -> Rows:
    """The limit of the mean iterate. The two states are equally likely."""
    leavings = np.union1d(np.geomspace(0.01, 0.9, 40).round(4), settings.leavings)
    problems = [two_point_chain(leaving) for leaving in leavings]
    return {
        "leaving": leavings,
        "optimum": [problem.optimum[0] for problem in problems],
        "weight": [limit_means(problem, step).mean() for problem in problems],
    }


def simulated_limit(settings: Settings, batch: Batch, step: float, leaving: float) -> Rows:
    problem = two_point_chain(leaving)
    weights = simulate_weights(problem, SGD(step), settings.samples, batch.replicates, batch.seed)
    return {"weight": weights[:, 0]}


def plateau(settings: Settings, batch: Batch, step: float, leaving: float) -> Rows:
    problem = two_point_chain(leaving)
    return {"risk": exact_risk(problem, SGD(step), FOREVER), "covariance": problem.covariance[0, 0]}


def shifted_runs(settings: Settings, batch: Batch, step: float, leaving: float) -> Rows:
    """The squared gap w_(t+1) − w̃_t to a run that skips the first sample, over every path."""
    problem, paths = two_point_chain(leaving), all_paths(2, PATH_LENGTH)
    law = path_probabilities(problem, paths)
    gaps = (sgd_on_paths(problem, paths, step)[1:] - sgd_on_paths(problem, paths[:, 1:], step))[..., 0] ** 2
    weighted = gaps[1:] * law
    given_state = [(weighted * (paths.T[1:] == a)).sum(axis=1) / problem.stationary[a] for a in (0, 1)]
    return {
        "t": np.arange(1, PATH_LENGTH),
        "gap": gaps[:-1] @ law,
        "first_gap": gaps[0] @ law,
        "next_gap_given_state": np.max(given_state, axis=0),
    }


def short_run(settings: Settings, batch: Batch, step: float, leaving: float) -> Rows:
    """The risk of the paper's average, over every path and by the exact engine."""
    problem, paths = two_point_chain(leaving), all_paths(2, PATH_LENGTH)
    outputs = sgd_on_paths(problem, paths, step)[PATH_LENGTH // 2 : PATH_LENGTH].mean(axis=0)
    return {
        "enumerated": path_probabilities(problem, paths) @ problem.risk_of_errors(outputs - problem.optimum),
        "risk": exact_risk(problem, SGD(step), PATH_LENGTH),
    }


def approach(settings: Settings, batch: Batch, step: float, leaving: float) -> Rows:
    """The change of E[w_t | X_(t−1)] over the next step, for each of the two states."""
    t = np.arange(2, 31)
    means = conditional_moments(two_point_chain(leaving), step, range(1, t[-1] + 1))[0][..., 0]
    first_change, second_change = np.diff(means, axis=0).T
    return {"t": t, "first_change": first_change, "second_change": second_change}


def exact(settings: Settings, batch: Batch, leaving: float) -> Rows:
    problem = two_point_chain(leaving)
    samples = log_counts(10, settings.most_samples, 30, settings.simulated_samples)
    return {"samples": samples, "risk": [exact_risk(problem, SGD(settings.risk_step), n) for n in samples]}


def simulated(settings: Settings, batch: Batch, leaving: float) -> Rows:
    problem, samples = two_point_chain(leaving), sorted(settings.simulated_samples)
    risks = simulate_risk(problem, SGD(settings.risk_step), samples, batch.replicates, batch.seed)
    return batch.curves(samples, risk=risks)


def intervals(settings: Settings, batch: Batch) -> Rows:
    """How many intervals, each from four runs, miss the limit. A mean of 1000 iterates is close to normal."""
    problem, step = two_point_chain(0.25), 0.5
    weights = simulate_weights(problem, SGD(step), 2000, 4 * INTERVALS, batch.seed).reshape(INTERVALS, 4)
    settled = limit_means(problem, step).mean()
    misses = sum(not found["low"] <= settled <= found["high"] for found in map(summarise, weights))
    return {"misses": misses, "intervals": INTERVALS}


def aggregate(parts: Parts, settings: Settings) -> Parts:
    return parts | {
        "simulated_limit": overlay(parts["simulated_limit"], parts["limit"], ["step", "leaving"], "weight"),
        "simulated": overlay(parts["simulated"], parts["exact"], ["leaving", "samples"]),
    }
