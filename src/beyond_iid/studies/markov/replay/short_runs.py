"""Runs of a few rounds, where thousands of them can be set beside a second, plain computation.

Each replicate is a mean over many runs. A run's error comes from its start (the bias), from the noise (the
variance), or from both.
"""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from beyond_iid.estimates import estimate
from beyond_iid.markov import SGD, Algorithm, DataDrop, GaussianAR, MiniBatch, Parallel, Replay, ReverseReplay
from beyond_iid.markov.autoregressive.problem import LeanAR
from beyond_iid.markov.theory.gram import chain_from
from beyond_iid.markov.theory.replay_moments import averaged_error
from beyond_iid.results import Parts
from beyond_iid.studies import Batch, Rows, Task
from beyond_iid.studies.markov.ar_algorithms import POOLS, contenders, pooled_risks
from beyond_iid.studies.markov.replay.settings import Settings

_EPSILON, _STEP, _MINI_BATCH_STEP = 0.5, 0.3, 0.8
_SOURCES = {"bias": (1.0, 0.0), "variance": (0.0, 3.0), "both": (1.0, 3.0)}  # each coordinate's start, and σ
_REPLAY_DIMENSION, _REPLAY_ROUNDS = 6, 6
_RIVAL_DIMENSION, _RIVAL_SAMPLES = 20, 40  # a dimension at which every rival runs as it does in the long runs
_ROUND_LENGTHS = {
    SGD.label: 1,
    DataDrop.label: 11,
    Parallel.label: 4,
    MiniBatch.label: 4,
    ReverseReplay.label: 4,
}


def tasks() -> Iterator[Task]:
    for buffer, gap, lean in (2, 0, False), (2, 3, True), (6, 0, True):
        yield Task(short_replays, buffer=buffer, gap=gap, lean=lean, replicates=POOLS)
    for algorithm in _ROUND_LENGTHS:
        yield Task(short_rivals, algorithm=algorithm, replicates=POOLS)


def short_replays(settings: Settings, batch: Batch, buffer: int, gap: int, lean: bool) -> Rows:
    """Replay, and its exact error given each of some other paths, with bias and variance found apart."""
    dimension, samples = _REPLAY_DIMENSION, _REPLAY_ROUNDS * (gap + buffer)
    paths = _paths(batch, samples, 24, dimension)
    buffers = np.moveaxis(paths.reshape(_REPLAY_ROUNDS, gap + buffer, *paths.shape[1:])[:, gap:], 1, -2)

    def exact(start: float, noise: float) -> np.ndarray:
        moment = np.full((dimension, dimension), start**2)
        return averaged_error(buffers, _STEP, moment, noise**2, _REPLAY_ROUNDS // 2).mean(axis=1) / dimension

    plain = {source: exact(*_SOURCES[source]) for source in ("bias", "variance")}
    plain["both"] = plain["bias"] + plain["variance"]
    return _beside(
        plain, batch, Replay(_STEP, buffer, gap), dimension, samples, LeanAR if lean else GaussianAR
    )


def short_rivals(settings: Settings, batch: Batch, algorithm: str) -> Rows:
    """A rival of replay on short runs, by its kernel and by plain NumPy that follows its description."""
    paths = _paths(batch, _RIVAL_SAMPLES, 64, _RIVAL_DIMENSION + 1, independent=1)
    samples, noise = paths[..., :-1], paths[..., -1:]
    plain = {}
    for source in "bias", "variance":
        start, sigma = _SOURCES[source]
        plain[source] = np.mean(_as_described(algorithm, samples, sigma * noise, start) ** 2, axis=(1, 2))
    method = contenders(_RIVAL_DIMENSION, _EPSILON, _STEP, _MINI_BATCH_STEP)[algorithm]
    return _beside(plain, batch, method, _RIVAL_DIMENSION, _RIVAL_SAMPLES, GaussianAR)


def aggregate(parts: Parts) -> Parts:
    """The ratio of the two computations. They share no draws, so their relative variances add."""
    ratios = {}
    for part, point in ("short_replays", ["buffer", "gap"]), ("short_rivals", ["algorithm"]):
        by = [*point, "source"]
        top, bottom = (estimate(parts[part], value, by) for value in ("simulated", "plain"))
        ratio = top["mean"] / bottom["mean"]
        error = np.hypot(top.standard_error, ratio * bottom.standard_error) / bottom["mean"]
        ratios[part] = top[[*by, "replicates"]].assign(mean=ratio, standard_error=error)
    return ratios


def _as_described(algorithm: str, samples: np.ndarray, noise: np.ndarray, start: float) -> np.ndarray:
    """The error of the tail average, for w* = 0. Time is the first axis of `samples` and of `noise`."""

    def gradient(error: np.ndarray, times: int | range) -> np.ndarray:
        x = samples[times]
        return x * (np.vecdot(x, error)[..., None] - noise[times])

    length = _ROUND_LENGTHS[algorithm]
    error = np.full((length if algorithm == Parallel.label else 1, *samples.shape[1:]), start)
    iterates = [error[0]]
    for end in range(length, len(samples) + 1, length):
        times = range(end - length, end)
        if algorithm == Parallel.label:
            error = error - _STEP * gradient(error, times)
        elif algorithm == MiniBatch.label:
            error = error - _MINI_BATCH_STEP * gradient(error, times).mean(axis=0)
        else:
            for time in reversed(times) if algorithm == ReverseReplay.label else times[-1:]:
                error = error - _STEP * gradient(error, time)
        iterates.append(error.mean(axis=0))
    averaged = iterates[:-1] if algorithm in (SGD.label, Parallel.label) else iterates[1:]
    return np.mean(averaged[len(averaged) // 2 :], axis=0)


def _paths(batch: Batch, samples: int, runs: int, width: int, independent: int = 0) -> np.ndarray:
    """Indexed [time, replicate, run, coordinate]. The last `independent` coordinates are plain normals."""
    draws = np.stack(
        [batch.generator(n).standard_normal((samples, runs, width)) for n in batch.replicates], 1
    )
    dimension = width - independent
    draws[..., :dimension] = chain_from(draws[..., :dimension], _EPSILON) / math.sqrt(dimension)
    return draws


def _beside(
    plain: dict[str, np.ndarray],
    batch: Batch,
    method: Algorithm,
    dimension: int,
    samples: int,
    chain: type[GaussianAR],
) -> Rows:
    rows = []
    for source, risks in plain.items():
        start, sigma = _SOURCES[source]
        simulated = pooled_risks(batch, chain(dimension, _EPSILON, sigma**2), method, samples, 128, start)
        columns = {"replicate": batch.replicates, "source": source, "simulated": simulated, "plain": risks}
        rows.append(pd.DataFrame(columns))
    return pd.concat(rows)
