"""How the Gaussian AR chain X' = ρX + εG, with ρ = √(1 − ε²), remembers its past."""

import math

import numpy as np
from numpy.typing import ArrayLike

from beyond_iid.arguments import positive


def checked_epsilon(epsilon: float) -> float:
    """`epsilon` as a float in (0, 1]."""
    if positive("epsilon", epsilon) > 1:
        raise ValueError(f"epsilon must lie in (0, 1]; got {epsilon!r}")
    return float(epsilon)


def correlation(epsilon: float, lags: ArrayLike = 1) -> np.ndarray:
    """ρ^lag, without the rounding error of forming 1 − ε² first."""
    lags = np.asarray(lags, dtype=float)
    if checked_epsilon(epsilon) == 1:
        return np.where(lags == 0, 1.0, 0.0)
    return np.exp(lags * (math.log1p(-(epsilon**2)) / 2))


def chain_from(innovations: np.ndarray, epsilon: float) -> np.ndarray:
    """The path X₁ = G₁, X_t = ρX_{t−1} + εG_t, with time along the first axis."""
    rho = correlation(epsilon)
    path = np.array(innovations, dtype=float)
    for time in range(1, len(path)):
        path[time] = rho * path[time - 1] + epsilon * path[time]
    return path
