"""`simulate_risk`, for every algorithm on every kind of problem."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np

from beyond_iid.benchmarks import plain
from beyond_iid.benchmarks.case import Case, Sides, same_mean
from beyond_iid.markov import (
    SGD,
    TDC,
    FiniteProblem,
    GaussianAR,
    LeastSquares,
    RewardProcess,
    VectorAR,
    simulate_risk,
)
from beyond_iid.markov.extensions import KINDS

_PROBLEMS = "sticky chain", "restless chain", "RewardProcess", "GaussianAR", "VectorAR"
_SIZES = (10, 4), (100, 16), (1000, 48)  # states, where there are any, and features
_RUNS = (1, 400_000), (200, 2000)  # replicates and samples
_ROUND = 50  # the spacing, the instances, the buffer or the batch


@dataclass(frozen=True)
class HeavyBall(SGD):
    """A rule that a user might write."""

    momentum: float = plain.MOMENTUM
    memory_vectors = 1

    def update(self, w: np.ndarray, memory: np.ndarray, x: np.ndarray, residual: float, step: float) -> None:
        for j in range(len(w)):
            memory[0, j] = self.momentum * memory[0, j] + residual * x[j]
            w[j] += step * memory[0, j]


def cases() -> Iterator[Case]:
    kinds: list[Any] = [*KINDS, HeavyBall, TDC, LeastSquares]
    for name, kind, (states, dimension), runs in product(_PROBLEMS, kinds, _SIZES, _RUNS):
        if kind is not TDC or name == "RewardProcess":
            size = f"{states:,} states, " * ("AR" not in name) + "d = {}, {} × {:,}".format(dimension, *runs)
            sides = partial(_sides, partial(problem_of, name, states, dimension), kind, *runs)
            yield Case(f"`simulate_risk`, {kind.label}", name, size, "plain numba", sides)


@cache
def problem_of(name: str, states: int, dimension: int) -> Any:
    """A problem with dense random moves, whose features have a length near 1."""
    rng = np.random.default_rng(0)
    if name == "GaussianAR":
        return GaussianAR(dimension, epsilon=0.3, noise_variance=1.0)
    if name == "VectorAR":
        rotation, mixing = np.linalg.qr(rng.normal(size=(2, dimension, dimension)))[0]
        return VectorAR(0.8 * rotation, mixing * rng.uniform(0.2, 0.5, dimension) @ mixing.T / dimension)
    leaving = {"sticky chain": 0.02, "restless chain": 1.0}.get(name, 0.5)
    transition = (1 - leaving) * np.eye(states) + leaving * rng.dirichlet(np.ones(states), states)
    features, response = rng.normal(size=(states, dimension)) / dimension**0.5, rng.normal(size=states)
    if name == "RewardProcess":
        return RewardProcess(transition, features, response, 0.9, noise_variance=1.0, trace=0.5)
    return FiniteProblem(transition, features, response, noise_variance=1.0)


def _sides(make: Any, kind: Any, replicates: int, samples: int) -> Sides:
    problem, step = make(), 0.05
    method = kind() if kind is LeastSquares else kind.sized(step, _ROUND)
    size = method.round_length
    chain = plain.chain_of(problem, size if kind.label == "Data drop" else 1)

    def peer() -> np.ndarray:
        errors = plain.errors(chain, kind.label, step, size, samples, replicates, problem.optimum)
        return np.asarray((errors @ problem.covariance * errors).sum(axis=1))

    ours = partial(simulate_risk, problem, method, samples, replicates, 0, problem.optimum + 1)
    return Sides(ours, peer, same_mean if replicates > 1 else None)
