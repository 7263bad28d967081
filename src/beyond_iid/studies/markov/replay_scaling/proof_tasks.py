"""The tasks behind the lemmas and the proofs' steps, all at the proofs' step size."""

import math
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
import pandas as pd
from scipy.linalg import eigh
from scipy.special import chdtrc

from beyond_iid.estimates import estimate
from beyond_iid.markov.autoregressive.problem import correlation
from beyond_iid.markov.theory.gram import BufferEffect, buffer_effect, chain_from
from beyond_iid.markov.theory.replay_moments import (
    averaged_error,
    eigenvalue_bound,
    long_buffer_effect,
    mean_effect,
    peak_noise_covariance,
    replay_covariances,
)
from beyond_iid.results import Parts
from beyond_iid.studies import Batch, Rows, Task
from beyond_iid.studies.markov.ar_algorithms import lemma_21_gap
from beyond_iid.studies.markov.replay_scaling.settings import Settings

_STEP = 0.5
_EPSILON = 0.21  # the largest that the theorems allow
_BUFFER = math.ceil(_EPSILON**-2)  # the least that Theorem 12 allows
_SHORT_EPSILON, _SHORT_BUFFER = 0.1, 100
_FAST_EPSILON, _FAST_BUFFER = 0.7, 10_000  # a long buffer that is cheap, so that many can be run


def tasks(settings: Settings) -> Iterator[Task]:
    for epsilon in settings.true_size_epsilons:
        buffer = round(epsilon**-7)
        yield Task(true_size, epsilon=epsilon, buffer=buffer, replicates=settings.true_size_buffers)
    yield Task(fast_chain, epsilon=_FAST_EPSILON, buffer=_FAST_BUFFER, replicates=64)
    for dimension in 1e4, 1e8, 1e16:
        yield Task(short_buffers, dimension=dimension, replicates=settings.short_buffers)
    for dimension in 1, 2, 10:
        yield Task(noise_peaks, dimension=dimension)
    parts = coupling, given_the_start, start_distance, remainders, one_buffer, every_order
    yield from map(Task, parts)


def true_size(settings: Settings, batch: Batch, epsilon: float, buffer: int) -> Rows:
    """The effects of buffers at d = ∞, and εV. A buffer this long is its own average."""
    rows = _effects(batch, math.inf, epsilon, buffer)
    return rows.assign(variance=epsilon * BufferEffect(*rows.to_numpy().T).long_run_variance(buffer))


def fast_chain(settings: Settings, batch: Batch, epsilon: float, buffer: int) -> Rows:
    return _effects(batch, math.inf, epsilon, buffer)


def short_buffers(settings: Settings, batch: Batch, dimension: float) -> Rows:
    return _effects(batch, dimension, _SHORT_EPSILON, _SHORT_BUFFER)


def coupling(settings: Settings, batch: Batch) -> Rows:
    """Lemma 20: two buffers that share their innovations and draws, but not the sample before the gap."""
    generator, dimension, rows = batch.generator(), 50, []
    for gap, draws, _ in product((0, 50, 200, 500), (1, 5, 40), range(4)):
        path = _chain(generator, gap + _BUFFER + 1, dimension)
        times = gap + 1 + generator.integers(_BUFFER, size=draws)
        shift = np.outer(correlation(_EPSILON, times), _chain(generator, 1, dimension)[0] - path[0])
        distance = np.linalg.norm(_product(path[times]) - _product(path[times] + shift), ord=2)
        rows.append((gap, draws, distance / (draws**2 * correlation(_EPSILON, gap))))
    return pd.DataFrame(rows, columns=["gap", "draws", "constant"])


def given_the_start(settings: Settings, batch: Batch) -> Rows:
    """Lemma 21: how far the exact E[MMᵀ] moves when the sample before the gap is replaced by a fresh one."""
    generator, dimension, rows = batch.generator(), 20, []
    for gap in 0, 100, 400, lemma_21_gap(dimension, _EPSILON, _BUFFER):
        path = _chain(generator, gap + _BUFFER + 1, dimension)
        times = gap + 1 + np.arange(_BUFFER)
        shift = np.outer(correlation(_EPSILON, times), _chain(generator, 1, dimension)[0] - path[0])
        given, fresh = (
            replay_covariances(x, _STEP, np.eye(dimension))[-1] for x in (path[times], path[times] + shift)
        )
        rows.append((gap, np.linalg.norm(given - fresh, ord=2), 80 * _BUFFER**2 * correlation(_EPSILON, gap)))
    return pd.DataFrame(rows, columns=["gap", "distance", "bound"]).astype(float)


def start_distance(settings: Settings, batch: Batch) -> Rows:
    """The chance that two independent starts are further apart than the corrected radius. d‖·‖²/2 is χ²."""
    dimension, probability = np.array(list(product((10, 1000, 10**6), (0.1, 1e-2, 1e-4, 1e-8)))).T
    radius = math.sqrt(2) + np.sqrt(-4 * np.log(probability) / dimension)
    return {
        "dimension": dimension,
        "probability": probability,
        "tail": chdtrc(dimension, dimension * radius**2 / 2),
    }


def remainders(settings: Settings, batch: Batch) -> Rows:
    """Lemma 21's remainder 80B²ρᵘ at the true size, as a share of the εB/(320πd) set aside for it."""
    epsilons, shares = np.geomspace(0.01, _EPSILON, 20), []
    for epsilon in epsilons:
        buffer = round(epsilon**-7)
        dimension = float(buffer) ** 4
        memory = correlation(epsilon, lemma_21_gap(dimension, epsilon, buffer))
        shares.append(80 * buffer * memory * 320 * math.pi * dimension / epsilon)
    return {"epsilon": epsilons, "share": shares}


def one_buffer(settings: Settings, batch: Batch) -> Rows:
    """Lemma 22: the exact E[MMᵀ] given a buffer, against the proof's matrix bound and its conclusion."""
    buffer, dimension = 100, 20
    samples = _shortened(_chain(batch.generator(), buffer, 20, dimension).swapaxes(0, 1))
    exact = replay_covariances(samples, _STEP, np.tile(np.eye(dimension), (len(samples), 1, 1)))[-1]
    eigenvalues, axes = np.linalg.eigh(samples.mT @ samples / buffer)
    whitening = axes / np.sqrt(eigenvalue_bound(_STEP * eigenvalues, buffer))[:, None, :]
    return {
        "over_bound": np.linalg.eigvalsh(whitening.mT @ exact @ whitening)[:, -1],
        "mean_eigenvalue": np.trace(exact, axis1=1, axis2=2) / dimension,
        "own_conclusion": 1 - np.count_nonzero(eigenvalues >= 1 / buffer, axis=1) / (4 * dimension),
    }


def every_order(settings: Settings, batch: Batch) -> Rows:
    """Two buffers of three samples, under each of the 729 orders of draws, beside the recursions.

    An error is linear in the start and the six noises, so it is carried as a matrix with a column for each.
    """
    size, dimension = 3, 2
    samples = _shortened(chain_from(batch.generator().standard_normal((2 * size, dimension)), 0.8))
    buffers = samples.reshape(2, size, dimension)
    orders = np.array(list(product(range(size), repeat=2 * size))) + np.repeat([0, size], size)
    errors, history, cross_terms = np.eye(dimension, dimension + 2 * size)[None], [], []
    for time, drawn in enumerate(orders.T):
        x, noise = samples[drawn, :, None], np.eye(dimension + 2 * size)[dimension + drawn, None]
        kept, kick = errors - _STEP * x @ (x.mT @ errors), _STEP * x @ noise
        cross, pool = np.mean(kept @ kick.mT, axis=0), buffers[time // size]
        cross_terms.append(eigh((cross + cross.T) / 2, _STEP * pool.T @ pool / size, eigvals_only=True)[-1])
        errors = kept + kick
        history.append(errors)
    moments, from_noise = (
        np.mean(e @ e.mT, axis=1) for e in (np.array(history), np.array(history)[..., dimension:])
    )
    first = replay_covariances(buffers[0], _STEP, np.eye(dimension), noise_variance=1.0)
    recursion = np.concatenate([first, replay_covariances(buffers[1], _STEP, first[-1], noise_variance=1.0)])
    return {
        "cross_term": cross_terms,
        "recursion_error": np.abs(recursion - moments).max(axis=(1, 2)),
        "peak": np.linalg.eigvalsh(from_noise).max(),
        "peak_by_recursion": float(peak_noise_covariance(buffers, _STEP)),
        "averaged": np.sum(((history[size - 1] + history[-1]) / 2) ** 2) / len(orders),
        "expansion": float(averaged_error(buffers, _STEP, np.eye(dimension), 1.0)),
    }


def noise_peaks(settings: Settings, batch: Batch, dimension: int) -> Rows:
    """Lemma 27: the peak of the noise covariance along 8 paths of 40 buffers."""
    paths = _shortened(_chain(batch.generator(), 40 * _BUFFER, 8, dimension))
    return {
        "peak": peak_noise_covariance(paths.reshape(40, _BUFFER, 8, dimension).swapaxes(1, 2), _STEP).max()
    }


def aggregate(parts: Parts) -> Parts:
    """The effects of buffers in units of εB, a row for each field, beside their exact means."""
    short = parts["short_buffers"].assign(epsilon=_SHORT_EPSILON, buffer=_SHORT_BUFFER)
    return {
        "true_variance": estimate(parts["true_size"], "variance", ["epsilon", "buffer"]),
        "true_effects": _beside_the_means(parts["true_size"], long_buffer_effect),
        "fast_chain": _beside_the_means(parts["fast_chain"], long_buffer_effect),
        "short_buffers": _beside_the_means(short, mean_effect, "dimension"),
    }


def _beside_the_means(
    effects: pd.DataFrame, exact: Callable[[float, float, int], BufferEffect], *by: str
) -> pd.DataFrame:
    tables = []
    for (epsilon, buffer), rows in effects.groupby(["epsilon", "buffer"], sort=False):
        unit = epsilon * buffer
        for field, mean in exact(epsilon, _STEP, buffer)._asdict().items():
            means = estimate(rows.assign(value=rows[field] / unit), "value", ["epsilon", "buffer", *by])
            tables.append(means.assign(field=field, exact=mean / unit))
    return pd.concat(tables, ignore_index=True)


def _effects(batch: Batch, dimension: float, epsilon: float, buffer: int) -> pd.DataFrame:
    generators = map(batch.generator, batch.replicates)
    return pd.DataFrame([buffer_effect(dimension, epsilon, _STEP, buffer, each) for each in generators])


def _chain(generator: np.random.Generator, *shape: int) -> np.ndarray:
    """Stationary paths, with time on the first axis and coordinates on the last."""
    return chain_from(generator.standard_normal(shape), _EPSILON) / math.sqrt(shape[-1])


def _shortened(samples: np.ndarray) -> np.ndarray:
    """Samples scaled down to the squared norm 2 that the proofs assume, where they exceed it."""
    return samples / np.maximum(np.linalg.norm(samples, axis=-1, keepdims=True) / math.sqrt(2), 1)


def _product(samples: np.ndarray) -> np.ndarray:
    matrix = np.eye(samples.shape[1])
    for x in samples:
        matrix -= _STEP * np.outer(matrix @ x, x)
    return matrix
