from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np

from beyond_iid.estimates import estimate
from beyond_iid.markov import SGD, GaussianAR, simulate_risk
from beyond_iid.markov.theory.ar_moments import exact_moments, unit_norm_move
from beyond_iid.results import Parts
from beyond_iid.studies import Batch, Rows, Task
from beyond_iid.studies.markov.ar_algorithms import POOLS, pooled_risks
from beyond_iid.studies.markov.ar_sgd_lower_bound.settings import Settings

_ELAPSED = np.linspace(0.1, 1, 10)  # tε²/d; the bound is void from 1 on
_SHORT_LENGTHS = [1, 2, 4, 16]
# d and η. The first runs in full, the others on the reduced chain. A larger η would let rare long samples
# decide the mean.
_SHORT_RUNS = (4, 0.1), (10, 0.3), (1000, 1.0)


def tasks(settings: Settings) -> Iterator[Task]:
    grids = {
        "proof": product(settings.dimensions, settings.proof_epsilons, settings.proof_steps),
        "slow": product(settings.dimensions, settings.slow_epsilons, settings.slow_steps),
    }
    for regime, grid in grids.items():
        for dimension, epsilon, step in grid:
            point: dict[str, Any] = {"dimension": dimension, "epsilon": epsilon, "step": step}
            yield Task(simulated, regime=regime, replicates=settings.replicates, **point)
    for (dimension, step), epsilon in product(_SHORT_RUNS, (0.2, 0.8)):
        yield Task(short_runs, dimension=dimension, epsilon=epsilon, step=step, replicates=POOLS)
    for dimension, epsilon, step in product((2, 10, 1000), (0.71, 0.9, 1.0), (0.001, 0.049)):
        yield Task(moments, dimension=dimension, epsilon=epsilon, step=step)


def simulated(
    settings: Settings, batch: Batch, regime: str, dimension: int, epsilon: float, step: float
) -> Rows:
    """The start (1, …, 1) has risk 1, so a risk is also the share of the squared error that is left."""
    samples = sorted({max(1, round(elapsed * dimension / epsilon**2)) for elapsed in _ELAPSED})
    problem = GaussianAR(dimension, epsilon)
    risks = simulate_risk(problem, SGD(step), samples, batch.replicates, batch.seed, 1.0, average=False)
    return batch.curves(samples, risk=risks)


def short_runs(settings: Settings, batch: Batch, dimension: int, epsilon: float, step: float) -> Rows:
    problem = GaussianAR(dimension, epsilon)
    risks = pooled_risks(batch, problem, SGD(step), _SHORT_LENGTHS, 256, 1.0, average=False)
    return batch.curves(_SHORT_LENGTHS, risk=risks)


def moments(settings: Settings, batch: Batch, dimension: int, epsilon: float, step: float) -> Rows:
    """The exact E α² and E γ², before and after each of the first steps."""
    alpha, gamma = _exact(dimension, epsilon, step, steps=8)
    return {
        "alpha_squared": alpha[:-1],
        "gamma_squared": gamma[:-1],
        "next_alpha_squared": alpha[1:],
        "next_gamma_squared": gamma[1:],
    }


def _exact(dimension: int, epsilon: float, step: float, steps: int) -> tuple[np.ndarray, ...]:
    return exact_moments(int(dimension), Fraction(str(epsilon)), Fraction(str(step)), steps)


def _at_norm_one(dimension: int, epsilon: float, step: float, samples: int) -> float:
    with np.errstate(over="ignore", invalid="ignore"):  # a step above 2 diverges
        moved = np.linalg.matrix_power(unit_norm_move(dimension, epsilon, step), samples)
        return moved[1] @ [1 / dimension, 1]


def aggregate(parts: Parts, settings: Settings) -> Parts:
    point = ["dimension", "epsilon", "step"]
    errors = estimate(parts["simulated"], "risk", by=["regime", *point, "samples"])
    errors["elapsed"] = errors.samples * errors.epsilon**2 / errors.dimension
    errors["bound"] = 1 - errors.elapsed - 1 / errors.dimension
    errors["at_norm_one"] = [
        _at_norm_one(*row) for row in errors[[*point, "samples"]].itertuples(index=False)
    ]
    short = estimate(
        parts["short_runs"].assign(removed=1 - parts["short_runs"].risk), "removed", [*point, "samples"]
    )
    for (dimension, epsilon, step), rows in short.groupby(point):
        short.loc[rows.index, "exact"] = (
            1 - _exact(dimension, epsilon, step, _SHORT_LENGTHS[-1])[1][rows.samples]
        )
    slow = parts["simulated"].query("regime == 'slow'")
    capped = estimate(slow.assign(risk=slow.risk.clip(upper=1)), "risk", [*point, "samples"])
    return parts | {"simulated": errors, "capped": capped, "short_runs": short}
