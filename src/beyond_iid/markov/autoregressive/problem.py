"""Regression on the Gaussian autoregressive chain of the paper's section E.

    X_{t+1} = sqrt(1 - ε²) X_t + ε G_t,    G_t ~ N(0, I/d),    Y_t = <X_t, w*> + N(0, σ²)

The chain starts in its stationary law N(0, I/d), so the excess risk of w is |w - w*|² / d.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beyond_iid._support.arguments import (
    fraction,
    non_negative,
    require_memory,
    weight_vector,
    whole_number,
)
from beyond_iid.markov.engine.definition import overrides
from beyond_iid.markov.engine.plan import RunPlan


class GaussianAR:
    """Regression on the chain X' = √(1 − ε²)·X + εG, with G ~ N(0, I/d) and Y = ⟨X, w*⟩ + N(0, σ²).

    It forgets its past in about log(d)/ε² steps. See section E of Nagaraj, Wu, Bresler, Jain and Netrapalli
    (NeurIPS 2020).

    Parameters
    ----------
    dimension : int
        The number of features, d.
    epsilon : float
        ε, in (0, 1]. At 1 the samples are independent.
    noise_variance : float
        σ².
    optimum : array_like, optional
        w*, which is 0 unless given. One number fills every coordinate.

    Examples
    --------
    >>> from beyond_iid.markov import GaussianAR
    >>> GaussianAR(dimension=100, epsilon=0.6).correlation
    0.8
    """

    makes_only_drawn_samples = False

    def __init__(
        self, dimension: int, epsilon: float, noise_variance: float = 0.0, optimum: ArrayLike | None = None
    ) -> None:
        self.dimension = whole_number("dimension", dimension)
        self.epsilon = fraction("epsilon", epsilon)
        self.noise_variance = non_negative("noise_variance", noise_variance)
        self.optimum = weight_vector("optimum", 0.0 if optimum is None else optimum, self.dimension)

    @property
    def correlation(self) -> float:
        """ρ = sqrt(1 - ε²), the correlation of a coordinate with its next value."""
        return math.sqrt((1 - self.epsilon) * (1 + self.epsilon))

    @property
    def covariance(self) -> NDArray[np.float64]:
        """E[X Xᵀ] = I/d."""
        require_memory(f"the covariance in dimension {self.dimension}", 8.0 * self.dimension**2)
        return np.diag(np.full(self.dimension, 1 / self.dimension))

    def epsilon_after(self, steps: int) -> float:
        """The ε of the chain watched once in every `steps` samples: sqrt(1 - (1 - ε²)^steps)."""
        if steps == 1 or self.epsilon == 1:
            return self.epsilon
        return math.sqrt(-math.expm1(steps * math.log1p(-(self.epsilon**2))))

    def excess_risk(self, weights: ArrayLike) -> float:
        """‖w − w*‖² / d for the weights w."""
        return float(self.risk_of_errors(weight_vector("weights", weights, self.dimension) - self.optimum))

    def risk_of_errors(self, errors: np.ndarray) -> np.ndarray:
        """The excess risk of each w − w* of a stack."""
        return (errors**2).sum(axis=-1) / self.dimension

    def path(self, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, ...]]:
        """Blocks of features and responses from the stationary chain, without end."""
        from beyond_iid.markov.autoregressive.kernels import ar_source  # it loads numba

        return ar_source(self).path(self.optimum, rng)

    def tuned_simulation(self, plan: RunPlan) -> np.ndarray | None:
        """The results of `plan` from the first kernel that takes it, or None if none does."""
        from beyond_iid.markov.autoregressive.kernels import ar_source
        from beyond_iid.markov.autoregressive.reduced import reduced_simulation
        from beyond_iid.markov.autoregressive.replay import replay_simulation
        from beyond_iid.markov.engine.in_lanes import lane_simulation, stride_of

        if overrides(self, GaussianAR, "path", "excess_risk"):
            return None
        for simulation in reduced_simulation, replay_simulation:
            if (results := simulation(self, plan)) is not None:
                return results
        return lane_simulation(self, ar_source(self, stride_of(plan.definition)), plan, self.risk_of_errors)

    def __repr__(self) -> str:
        return (
            f"GaussianAR(dimension={self.dimension}, epsilon={self.epsilon}, "
            f"noise_variance={self.noise_variance})"
        )


class LeanAR(GaussianAR):
    """The same chain, on which replay makes only the samples that it draws: 63% of a buffer.

    Results have the same law as on a `GaussianAR`, from other random numbers.
    """

    makes_only_drawn_samples = True


def correlation(epsilon: float, lags: ArrayLike = 1) -> np.ndarray:
    """ρ^lag, without the rounding error of forming 1 − ε² first."""
    lags = np.asarray(lags, dtype=float)
    if fraction("epsilon", epsilon) == 1:
        return np.where(lags == 0, 1.0, 0.0)
    logs = lags * (math.log1p(-(epsilon**2)) / 2)
    return np.exp(logs, out=np.zeros_like(logs), where=~(logs < -746))[()]  # an underflow is slow to compute
