"""The algorithms as the studies of the autoregressive chain set them up, under their names in figures."""

import math

from beyond_iid.markov.algorithms import SGD, Algorithm, DataDrop, MiniBatch, Parallel, Replay, ReverseReplay


def contenders(dimension: int, epsilon: float, step: float, mini_batch_step: float) -> dict[str, Algorithm]:
    """Rounds last the chain's correlation time 1/ε², and data drop waits for its mixing time."""
    buffer = replay_buffer(dimension, epsilon)
    return {
        "SGD": SGD(step),
        "Data drop": DataDrop(step, max(1, int(math.log(dimension) / epsilon**2))),
        "Parallel SGD": Parallel(step, round(epsilon**-2)),
        "Mini-batch": MiniBatch(mini_batch_step, round(epsilon**-2)),
        "Reverse replay": ReverseReplay(step, buffer),
        "Replay": Replay(step, buffer),
    }


def replay_buffer(dimension: int, epsilon: float) -> int:
    """The authors' 1/ε², but at most d/ε: a buffer spans about εB directions, and there are only d."""
    return round(min(epsilon**-2, dimension / epsilon))


def lemma_21_gap(dimension: float, epsilon: float, buffer: int) -> int:
    """The least gap u that Lemma 21 allows."""
    return math.floor(2 / epsilon**2 * math.log(300_000 * math.pi * dimension * buffer / epsilon)) + 1
