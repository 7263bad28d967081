from collections.abc import Iterator

import numpy as np

from beyond_iid.markov import DataDrop, FiniteProblem, exact_risk, signed_axes_chain, simulate_risk
from beyond_iid.markov.finite.paths import sample_paths
from beyond_iid.markov.theory.asymptotics import least_squares_limit
from beyond_iid.markov.tuning import prescribed_spacing
from beyond_iid.results import Parts
from beyond_iid.studies import Batch, Rows, Task
from beyond_iid.studies.markov.agnostic_lower_bound import proof_tasks
from beyond_iid.studies.markov.agnostic_lower_bound.settings import Settings
from beyond_iid.studies.markov.overlay import overlay

PATHS_AT_ONCE = 64


def tasks(settings: Settings) -> Iterator[Task]:
    for leaving in settings.leavings:
        yield Task(exact, leaving=leaving)
        yield Task(least_squares, leaving=leaving, replicates=settings.replicates, batch_size=PATHS_AT_ONCE)
        yield Task(dropped, leaving=leaving, replicates=settings.replicates)
    yield from proof_tasks.tasks(settings)


def exact(settings: Settings, batch: Batch, leaving: float) -> Rows:
    problem = _problem(settings, leaving)
    return {
        "tilt": proof_tasks.largest_tilt(settings.dimension, leaving, settings.samples),
        "mixing_time": problem.mixing_time,
        "least_squares": least_squares_limit(problem) / settings.samples,
        "dropped": exact_risk(problem, _data_drop(settings, problem), settings.samples),
    }


def least_squares(settings: Settings, batch: Batch, leaving: float) -> Rows:
    """Each coordinate of the estimate is the mean sign of the visits to its axis, or 0 without any."""
    problem = _problem(settings, leaving)
    paths = sample_paths(problem, settings.samples, batch.replicates, batch.seed)
    visits = np.array(
        [[np.count_nonzero(path == s) for s in range(2 * settings.dimension)] for path in paths]
    )
    plus, minus = np.split(visits, 2, axis=1)
    errors = (plus - minus) / np.maximum(plus + minus, 1) - problem.optimum
    return {"risk": (errors**2 * problem.covariance.diagonal()).sum(axis=1)}


def dropped(settings: Settings, batch: Batch, leaving: float) -> Rows:
    problem = _problem(settings, leaving)
    algorithm = _data_drop(settings, problem)
    return {"risk": simulate_risk(problem, algorithm, settings.samples, batch.replicates, batch.seed)}


def aggregate(parts: Parts, settings: Settings) -> Parts:
    simulated = ("least_squares", "dropped")
    return parts | {name: overlay(parts[name], parts["exact"], ["leaving"]) for name in simulated}


def _problem(settings: Settings, leaving: float) -> FiniteProblem:
    bits = [1 - axis % 2 for axis in range(settings.dimension)]
    return signed_axes_chain(
        bits, leaving, proof_tasks.largest_tilt(settings.dimension, leaving, settings.samples)
    )


def _data_drop(settings: Settings, problem: FiniteProblem) -> DataDrop:
    return DataDrop(settings.step, prescribed_spacing(problem, settings.samples, settings.exponent))
