import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.linalg import circulant as circulant_matrix

from beyond_iid.estimates import estimate
from beyond_iid.markov.autoregressive.problem import correlation
from beyond_iid.markov.theory.gram import buffer_coordinates
from beyond_iid.markov.theory.spectra import (
    circulant_eigenvalues,
    count_eigenvalues,
    gram_error,
    perturbation,
)
from beyond_iid.results import Parts
from beyond_iid.studies import Batch, Rows, Task
from beyond_iid.studies.markov.ar_algorithms import POOLS
from beyond_iid.studies.markov.replay_spectrum.settings import Settings

_LARGEST_EPSILON = 0.21


def tasks(settings: Settings) -> Iterator[Task]:
    for epsilon in settings.epsilons:
        yield Task(true_size, epsilon=epsilon, buffer=round(epsilon**-7))
    yield Task(small_buffers)
    for epsilon, buffer in (0.2, 330), (0.2, 331), (0.05, 40), (0.05, 41):
        yield Task(written_out, epsilon=epsilon, buffer=buffer)
    yield Task(short_grams, replicates=POOLS)
    for power in sorted({*settings.dimension_powers, 4.0}):
        yield Task(sampled, power=power, replicates=settings.replicates)
        yield Task(sampled_spectrum, power=power)


def true_size(settings: Settings, batch: Batch, epsilon: float, buffer: int) -> Rows:
    """A row for each level: the counts above it, beside the figures that describe the whole buffer."""
    levels = np.union1d(np.geomspace(0.5, 3.9 / epsilon**2, 14), [2, 9])
    size = perturbation(epsilon, buffer)
    circulant = circulant_eigenvalues(epsilon, buffer)
    return {
        "level": levels,
        "toeplitz_count": count_eigenvalues(epsilon, buffer, levels),
        "circulant_count": [np.count_nonzero(circulant >= level) for level in levels],
        "least_odd_eigenvalue": circulant[1 : int(epsilon * buffer / (10 * math.pi)) + 1 : 2].min(),
        "squared_norm": size.squared_norm,
        "leading": size.leading,
        "most_below": size.most_below(7),
        "failure_probability": gram_error(float(buffer) ** 4, epsilon, buffer) ** 2,
    }


def small_buffers(settings: Settings, batch: Batch) -> Rows:
    """Buffers from 20π/ε, the first for which Lemma 25 asks for a whole eigenvalue, and Theorem 12's ε⁻²."""
    rows = []
    for epsilon in np.geomspace(0.005, _LARGEST_EPSILON, settings.grid_points):
        lengths = [*np.geomspace(1, 20, settings.grid_points) * 20 * math.pi / epsilon, epsilon**-2]
        for buffer in map(math.ceil, lengths):
            circulant = np.count_nonzero(circulant_eigenvalues(epsilon, buffer) >= 9)
            rows.append((epsilon, buffer, count_eigenvalues(epsilon, buffer, 2), circulant))
    return pd.DataFrame(rows, columns=["epsilon", "buffer", "toeplitz_count", "circulant_count"])


def written_out(settings: Settings, batch: Batch, epsilon: float, buffer: int) -> Rows:
    """Z, C and P as whole matrices, from Lemma 24's definitions, beside the shortcuts for the true size.

    A row for each rank. Weyl's step uses the ranks m, 2m − 1 and B + 1 − m of the three, for m up to B/2.
    """
    toeplitz, lags, half = _mean_gram(epsilon, buffer), np.arange(buffer), buffer // 2
    wrapped = circulant_matrix(np.where(2 * lags == buffer, 0, toeplitz[0, np.minimum(lags, buffer - lags)]))
    difference = toeplitz - wrapped
    corner, size = np.triu(difference[:half, -half:]), perturbation(epsilon, buffer)
    z, c, p = (np.linalg.eigvalsh(matrix)[::-1] for matrix in (toeplitz, wrapped, difference))
    ranks = np.arange(1, half + 1)
    return {
        "position": ranks,
        "eigenvalue": z[:half],
        "weyl_floor": c[2 * ranks - 2] + p[buffer - ranks],
        "count": [count_eigenvalues(epsilon, buffer, level) for level in (z[:half] + z[1 : half + 1]) / 2],
        "circulant": c[:half],
        "summed": np.sort(circulant_eigenvalues(epsilon, buffer))[::-1][:half],
        "diagonal": np.diag(corner),
        "whole_norm": np.sum(difference**2),
        "corner_norm": np.sum(corner**2),
        "squared_norm": size.squared_norm,
        "entry_variances": np.sum(1 + toeplitz**2),
        "gram_error": gram_error(1, epsilon, buffer),
        "largest": p[0],
        "leading": size.leading,
        "below": np.count_nonzero(p < -0.5),
        "most_below": size.most_below(0.5),
    }


def short_grams(settings: Settings, batch: Batch) -> Rows:
    """‖E‖² over its exact mean for many buffers of 6 samples, in fewer dimensions than that and in more."""
    epsilon, buffer, rows = 0.7, 6, []
    mean = _mean_gram(epsilon, buffer)
    for replicate in batch.replicates:
        generator = batch.generator(replicate)
        for dimension in 4, 9:
            samples = np.array([buffer_coordinates(dimension, epsilon, buffer, generator) for _ in range(24)])
            error = np.sum((samples @ samples.mT - mean) ** 2) / len(samples)
            rows.append((replicate, dimension, error / gram_error(dimension, epsilon, buffer) ** 2))
    return pd.DataFrame(rows, columns=["replicate", "dimension", "error_ratio"])


def sampled(settings: Settings, batch: Batch, power: float) -> Rows:
    size = settings.sampled_epsilon, settings.sampled_buffer
    mean, exact = _mean_gram(*size), gram_error(_dimension(settings, power), *size) ** 2
    grams = (_gram(settings, power, batch.generator(replicate)) for replicate in batch.replicates)
    counts, errors = zip(
        *((np.count_nonzero(np.linalg.eigvalsh(gram) >= 1), np.sum((gram - mean) ** 2)) for gram in grams),
        strict=True,
    )
    return {"large_eigenvalues": counts, "error_ratio": np.array(errors) / exact}


def sampled_spectrum(settings: Settings, batch: Batch, power: float) -> Rows:
    epsilon, buffer = settings.sampled_epsilon, settings.sampled_buffer
    shown = int(epsilon * buffer)
    return {
        "dimension": _dimension(settings, power),
        "position": np.arange(1, shown + 1),
        "eigenvalue": np.linalg.eigvalsh(_gram(settings, power, batch.generator()))[::-1][:shown],
        "limit": np.linalg.eigvalsh(_mean_gram(epsilon, buffer))[::-1][:shown],
    }


def _dimension(settings: Settings, power: float) -> float:
    return float(round(settings.sampled_buffer**power))


def _gram(settings: Settings, power: float, generator: np.random.Generator) -> np.ndarray:
    dimension = _dimension(settings, power)
    samples = buffer_coordinates(dimension, settings.sampled_epsilon, settings.sampled_buffer, generator)
    return samples @ samples.T


def _mean_gram(epsilon: float, buffer: int) -> np.ndarray:
    times = np.arange(buffer)
    return correlation(epsilon, np.abs(times[:, None] - times))


def aggregate(parts: Parts, settings: Settings) -> Parts:
    """The rows of `true_size` become the curves, and one row of figures for each ε."""
    levels = parts["true_size"]
    curves = ["level", "toeplitz_count", "circulant_count"]
    counts = levels[levels.level == 2].drop(columns="level").reset_index(drop=True)
    counts["circulant_count"] = levels.circulant_count[levels.level == 9].to_numpy()
    return parts | {
        "true_size": counts,
        "curves": levels[["epsilon", "buffer", *curves]],
        "error_ratio": estimate(parts["sampled"], "error_ratio", by=["power"]),
        "short_grams": estimate(parts["short_grams"], "error_ratio", by=["dimension"]),
    }
