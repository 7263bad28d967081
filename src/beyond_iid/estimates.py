"""Means over replicates, with their uncertainty."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

CONFIDENCE = 0.95


def estimate(replicates: pd.DataFrame, value: str, by: Sequence[str] = ()) -> pd.DataFrame:
    """Summarise column `value` within each group: the columns of `by`, then those of `summarise`."""
    if not by:
        return pd.DataFrame([summarise(replicates[value])])
    groups = replicates.groupby(list(by), sort=False, dropna=False)[value]
    return pd.DataFrame([dict(zip(by, key, strict=True)) | summarise(values) for key, values in groups])


def summarise(values: ArrayLike) -> dict[str, float]:
    """The mean of independent values, with Student's 95% interval from `low` to `high`.

    A value that is not finite counts as `diverged`, and one is enough to make the mean infinite.
    """
    sample = np.asarray(values, dtype=float).ravel()
    if sample.size == 0:
        raise ValueError("there are no values to summarise")
    diverged = int(np.count_nonzero(~np.isfinite(sample)))
    mean, deviation, skewness = (np.inf, np.nan, np.nan) if diverged else _moments(sample)
    standard_error = deviation / np.sqrt(sample.size)
    margin = stdtrit(sample.size - 1, (1 + CONFIDENCE) / 2) * standard_error
    return {
        "mean": mean,
        "standard_error": standard_error,
        "low": mean - margin,
        "high": mean + margin,
        "deviation": deviation,
        "skewness": skewness,
        "replicates": sample.size,
        "diverged": diverged,
    }


def _moments(sample: np.ndarray) -> tuple[float, float, float]:
    """Mean, standard deviation and skewness, scaled first so that no square overflows or underflows."""
    if sample.min() == sample.max():
        return float(sample[0]), (0.0 if sample.size > 1 else np.nan), 0.0
    unit = np.ldexp(1.0, np.frexp(np.abs(sample).max())[1] - 1)
    scaled = sample / unit
    mean, deviation = scaled.mean(), scaled.std(ddof=1)
    return float(unit * mean), float(unit * deviation), float(np.mean(((scaled - mean) / deviation) ** 3))
