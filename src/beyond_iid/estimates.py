"""Means over replicates, with their uncertainty."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

CONFIDENCE = 0.95


def estimate(replicates: pd.DataFrame, value: str, by: Sequence[str] = ()) -> pd.DataFrame:
    """Summarise column `value` within each group: the columns of `by`, then those of `summarise`."""
    if not by:
        return pd.DataFrame([summarise(replicates[value])])
    groups = replicates.groupby(list(by), sort=False, dropna=False).ngroup().to_numpy()
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    values, firsts = replicates[value].to_numpy(float)[order], np.cumsum(sizes) - sizes
    found: dict[str, Any] = {name: replicates[name].array[order[firsts]].tolist() for name in by}
    for size in np.unique(sizes):  # groups of one size are summarised together
        for name, column in _summaries(values[firsts[sizes == size, None] + np.arange(size)]).items():
            found.setdefault(name, np.empty(len(sizes), column.dtype))[sizes == size] = column
    return pd.DataFrame(found)


def summarise(values: ArrayLike) -> dict[str, float]:
    """The mean of independent values, with Student's 95% interval from `low` to `high`.

    A value that is not finite counts as `diverged`, and one is enough to make the mean infinite.
    """
    sample = np.asarray(values, dtype=float).ravel()
    if sample.size == 0:
        raise ValueError("there are no values to summarise")
    return {name: column.item() for name, column in _summaries(sample[None]).items()}


def _summaries(samples: np.ndarray) -> dict[str, np.ndarray]:
    """Of each row, which is scaled first so that no square overflows or underflows."""
    size, diverged = samples.shape[1], np.count_nonzero(~np.isfinite(samples), axis=1)
    unit = np.ldexp(1.0, np.frexp(np.abs(samples).max(axis=1))[1] - 1)
    with np.errstate(all="ignore"):
        scaled, varies = samples / unit[:, None], samples.min(axis=1) < samples.max(axis=1)
        mean = np.where(varies, scaled.mean(axis=1), scaled[:, 0])
        gaps = scaled - mean[:, None]
        deviation = np.sqrt(np.sum(gaps * gaps, axis=1) / (size - 1))
        scores = gaps / deviation[:, None]
        skewness = np.where(varies, np.mean(scores * scores * scores, axis=1), 0.0)
        mean, deviation, skewness = np.where(
            diverged, [[np.inf], [np.nan], [np.nan]], [unit * mean, unit * deviation, skewness]
        )
    standard_error = deviation / np.sqrt(size)
    margin = stdtrit(size - 1, (1 + CONFIDENCE) / 2) * standard_error
    return {
        "mean": mean,
        "standard_error": standard_error,
        "low": mean - margin,
        "high": mean + margin,
        "deviation": deviation,
        "skewness": skewness,
        "replicates": np.full(len(samples), size),
        "diverged": diverged,
    }
