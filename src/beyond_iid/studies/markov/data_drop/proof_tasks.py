"""Both sides of Theorem 8, and of the steps of its proof in section D.3."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.spatial.distance import pdist

from beyond_iid.markov import DataDrop, FiniteProblem, exact_risk, two_point_chain
from beyond_iid.markov.finite.chains import paper_chains, random_chain
from beyond_iid.markov.theory import path_laws as enumeration
from beyond_iid.markov.theory.asymptotics import independent_limit
from beyond_iid.markov.tuning import samples_for_rounds
from beyond_iid.studies import Batch, Rows, Task
from beyond_iid.studies.markov.data_drop.settings import Settings
from beyond_iid.studies.markov.overlay import FOREVER, per_replicate

EXPONENT = 5
GRID_STEPS = (0.1, 0.49)
CONSTANTS = (1e-6, 1e12)  # the range in which the least one is sought
PATH_LENGTH = 5
SMALL_STEP = 1e-6


def tasks(settings: Settings) -> Iterator[Task]:
    for leaving, step in product(settings.grid_leavings, GRID_STEPS):
        yield Task(theorem, leaving=leaving, step=step)
    for leaving, spacing, rounds in product((0.25, 0.1), (5, 10, 20), (2, 6)):
        yield Task(coupled, leaving=leaving, step=0.5, spacing=spacing, rounds=rounds)
    yield from (Task(small_step, leaving=leaving) for leaving in settings.grid_leavings)
    yield Task(growth, replicates=settings.random_chains)


def theorem(settings: Settings, batch: Batch, leaving: float, step: float) -> Rows:
    grid = product(paper_chains(leaving).values(), settings.grid_rounds)
    return pd.DataFrame([_theorem_row(problem, step, rounds) for problem, rounds in grid])


def coupled(settings: Settings, batch: Batch, leaving: float, step: float, spacing: int, rounds: int) -> Rows:
    """Data drop from 0 against SGD on independent samples, over every path of both."""
    problem, paths = two_point_chain(leaving), enumeration.all_paths(2, rounds)
    chain = enumeration.path_probabilities(problem, paths, spacing)
    independent = enumeration.independent_probabilities(problem, paths)
    outputs = enumeration.sgd_on_paths(problem, paths, step)[rounds // 2 + 1 :, :, 0].mean(axis=0)
    risks = problem.covariance[0, 0] * (outputs - problem.optimum[0]) ** 2
    gaps = np.subtract.outer(outputs, outputs) ** 2
    return {
        "mixing_time": problem.mixing_time,
        "v": _largest_pull(problem),
        "enumerated": chain @ risks,
        "risk": exact_risk(problem, DataDrop(step, spacing), rounds * spacing),
        "gap": np.sum(enumeration.maximal_coupling(chain, independent) * gaps),
    }


def small_step(settings: Settings, batch: Batch, leaving: float) -> Rows:
    """Tr(A⁻¹Σ), and N times the risk of a very long run on independent samples."""
    problems = paper_chains(leaving).values()
    risks = [exact_risk(_independent(problem), DataDrop(SMALL_STEP, 1), FOREVER) for problem in problems]
    return {
        "trace": [independent_limit(problem) for problem in problems],
        "scaled": FOREVER * np.array(risks),
    }


def growth(settings: Settings, batch: Batch) -> Rows:
    """The largest ‖w_t‖² on any path, and the largest squared gap between any two paths."""

    def rows(rng: np.random.Generator) -> Rows:
        problem, step = random_chain(rng, 3, 2), rng.uniform(0.05, 1)
        start = rng.normal(size=2) * rng.random()
        iterates = enumeration.sgd_on_paths(problem, enumeration.all_paths(3, PATH_LENGTH), step, start)[1:]
        return {
            "t": np.arange(2, PATH_LENGTH + 2),
            "step": step,
            "start": start @ start,
            "v": _largest_pull(problem),
            "norm": (iterates**2).sum(axis=-1).max(axis=1),
            "gap": [pdist(at_t, "sqeuclidean").max() for at_t in iterates],
        }

    return per_replicate(batch, rows)


def _theorem_row(problem: FiniteProblem, step: float, rounds: int) -> dict[str, float]:
    """The least C with which Theorem 8 bounds the risk from the start (1, …, 1)."""
    samples, v = samples_for_rounds(problem, rounds, EXPONENT), _largest_pull(problem)
    spacing, t = samples // rounds, float(samples)
    risk = exact_risk(problem, DataDrop(step, spacing), samples, start=1.0)
    updates = t / (EXPONENT * problem.mixing_time * np.log2(t))
    distance, noise = np.sum((1 - problem.optimum) ** 2), independent_limit(problem)
    leftover = 16 * problem.dimension / t ** (EXPONENT - 2) + 16 * step**2 * v / t ** (EXPONENT - 3)

    def slack(c: float) -> float:
        bias = np.exp(-step * updates / (c * problem.condition)) * distance
        return bias + c * noise / updates + leftover - risk

    constant = CONSTANTS[0] if slack(CONSTANTS[0]) >= 0 else brentq(slack, *CONSTANTS)
    sizes = {"samples": t, "rounds": rounds, "spacing": spacing, "mixing_time": problem.mixing_time}
    independent = exact_risk(_independent(problem), DataDrop(step, 1), rounds, start=1.0)
    sides = {"risk": risk, "independent_risk": independent, "leftover": leftover, "constant": constant}
    return sizes | sides | {"exponent": EXPONENT, "v": v}


def _independent(problem: FiniteProblem) -> FiniteProblem:
    """The same problem with every sample drawn afresh from the stationary law."""
    transition = np.tile(problem.stationary, (len(problem.stationary), 1))
    return FiniteProblem(transition, problem.features, problem.response, problem.noise_variance)


def _largest_pull(problem: FiniteProblem) -> float:
    """The paper's v: the largest E‖xY‖² of any state."""
    return float(np.max((problem.features**2).sum(axis=1) * (problem.response**2 + problem.noise_variance)))
