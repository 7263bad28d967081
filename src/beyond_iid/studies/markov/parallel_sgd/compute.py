from collections.abc import Iterator
from itertools import product
from typing import Any

from beyond_iid.markov import (
    SGD,
    Algorithm,
    DataDrop,
    FiniteProblem,
    Parallel,
    axes_chain,
    exact_risk,
    simulate_risk,
)
from beyond_iid.markov.theory.asymptotics import axes_limit
from beyond_iid.markov.tuning import prescribed_spacing, samples_for_rounds
from beyond_iid.results import Parts
from beyond_iid.studies import Batch, Rows, Task
from beyond_iid.studies.markov.overlay import log_counts, overlay
from beyond_iid.studies.markov.parallel_sgd import proof_tasks
from beyond_iid.studies.markov.parallel_sgd.settings import Settings

METHODS = ("plain", "prescribed", "fewer")
MANY_ROUNDS = 10**12
MOST_SAMPLES = 2**62


def tasks(settings: Settings) -> Iterator[Task]:
    for method, leaving in product((*METHODS, "dropped"), settings.leavings):
        yield from _points(settings, method, leaving, 0.0, [settings.samples], [settings.samples])
    curve = log_counts(1000, settings.most_samples, 21, settings.simulated_samples)
    for method in METHODS:
        yield from _points(settings, method, settings.distant_leaving, 1.0, curve, settings.simulated_samples)
    yield from (Task(limit, leaving=leaving) for leaving in settings.leavings)
    yield from proof_tasks.tasks(settings)


def exact(settings: Settings, batch: Batch, method: str, leaving: float, start: float, samples: int) -> Rows:
    problem, algorithm, used = _run(settings, method, leaving, samples)
    return {
        "mixing_time": problem.mixing_time,
        "used": used,
        "risk": exact_risk(problem, algorithm, used, start),
    }


def simulated(
    settings: Settings, batch: Batch, method: str, leaving: float, start: float, samples: int
) -> Rows:
    problem, algorithm, used = _run(settings, method, leaving, samples)
    return {"risk": simulate_risk(problem, algorithm, used, batch.replicates, batch.seed, start)}


def limit(settings: Settings, batch: Batch, leaving: float) -> Rows:
    """T·risk/(dσ²) in a very long run, and the same for SGD on independent samples."""
    d, problem = settings.dimension, axes_chain(settings.dimension, leaving)
    rounds = max(
        2, min(MANY_ROUNDS, MOST_SAMPLES // prescribed_spacing(problem, MOST_SAMPLES, settings.exponent))
    )
    samples = samples_for_rounds(problem, rounds, settings.exponent)
    risk = exact_risk(problem, Parallel(settings.step, samples // rounds), samples)
    return {
        "rounds": rounds,
        "scaled": risk * samples / d,
        "independent": axes_limit(d, 1 - 1 / d, settings.step) / d,
    }


def aggregate(parts: Parts, settings: Settings) -> Parts:
    point = ["method", "leaving", "start", "samples"]
    return parts | {"simulated": overlay(parts["simulated"], parts["exact"], point)}


def _points(
    settings: Settings, method: str, leaving: float, start: float, curve: list[int], marked: list[int]
) -> Iterator[Task]:
    """Tasks for the sample counts that allow two rounds."""
    for samples in curve:
        if _run(settings, method, leaving, samples)[2]:
            point: dict[str, Any] = {"method": method, "leaving": leaving, "start": start, "samples": samples}
            yield Task(exact, **point)
            if samples in marked:
                yield Task(simulated, replicates=settings.replicates, **point)


def _run(
    settings: Settings, method: str, leaving: float, samples: int
) -> tuple[FiniteProblem, Algorithm, int]:
    problem = axes_chain(settings.dimension, leaving)
    prescribed = prescribed_spacing(problem, samples, settings.exponent)
    algorithm = {
        "plain": SGD(settings.step),
        "prescribed": Parallel(settings.step, prescribed),
        "fewer": Parallel(settings.step, settings.mixing_times_apart * problem.mixing_time),
        "dropped": DataDrop(settings.step, settings.mixing_times_apart * problem.mixing_time),
    }[method]
    return problem, algorithm, samples - samples % (2 * algorithm.round_length)  # as the proofs assume
