"""The tuned kernel of a sweep: plain SGD's update on recorded rows, with a step size in each vector lane."""

from typing import Any

import numpy as np

from beyond_iid.native.jit import inline, kernel
from beyond_iid.native.vectors import Vectors, absolute, lanes, native_lanes, rarely_negative, zero

# A run has diverged once it predicts this many times the largest response that it has met.
DIVERGENCE_FACTOR = 1e4


def rounds_in_lanes(
    rows: tuple[np.ndarray, ...],
    batched: bool,
    steps: np.ndarray,
    iterates: np.ndarray,
    total: np.ndarray,
    largest: float,
) -> float:
    """Advance `iterates[step, copy]` in place, adding to `total[step]` the iterate that ends each round.

    A run that diverges gets a step of zero. The result is the largest response so far.
    """
    arrays = steps[:, None, None], iterates, total[:, None]
    vectors = [_in_lanes(array) for array in arrays]
    moved = _in_lanes(iterates) if batched else vectors[1]
    largest = _rounds(rows, batched, vectors[0], vectors[1], moved, vectors[2], largest)
    groups = vectors[0].array.shape[1]
    for array, own in zip(arrays, vectors, strict=True):
        array[:] = own.array.transpose(1, 3, 0, 2).reshape(groups * native_lanes(), *array.shape[1:])[
            : len(steps)
        ]
    return largest


def _in_lanes(values: np.ndarray) -> Vectors:
    """Entries [step, copy, j] as vectors [copy, group, j], with a lane a step and zeros to fill up."""
    (steps, copies, dimension), width = values.shape, native_lanes()
    vectors = Vectors(copies, -(-steps // width), dimension, lanes=width)
    for group, first in enumerate(range(0, steps, width)):
        part = values[first : first + width].transpose(1, 2, 0)
        vectors.array[:, group, :, : part.shape[2]] = part
    return vectors


@kernel
def _rounds(
    rows: Any,
    batched: bool,
    steps: Any,
    weights: Any,
    moved: Any,  # `weights` itself, but for a mini-batch, which reads the round's first weights
    total: Any,
    largest: float,
) -> float:
    features, response, uses, ends = rows
    first = 0
    for end in ends:
        share, k = 1 / max(end - first, 1) if batched else 1.0, 0
        for use in range(first, end):
            row = np.uint64(uses[use])
            largest = max(largest, abs(response[row]))
            for g in range(len(weights[k])):
                w, target, step = weights[k][g], moved[k][g], steps[0][g]
                a = b = c = d = zero(w)  # four sums, since each addition waits for the one before
                for j in range(len(w) // 4):
                    a += w[4 * j] * features[row, 4 * j]
                    b += w[4 * j + 1] * features[row, 4 * j + 1]
                    c += w[4 * j + 2] * features[row, 4 * j + 2]
                    d += w[4 * j + 3] * features[row, 4 * j + 3]
                for j in range(len(w) & -4, len(w)):
                    a += w[j] * features[row, j]
                prediction = (a + b) + (c + d)
                room = DIVERGENCE_FACTOR * largest - absolute(prediction)
                if rarely_negative(room):
                    _halt(room, step, w, target)
                pull = share * step[0] * (response[row] - prediction)
                for j in range(len(w)):
                    target[j] += pull * features[row, j]
            k = k + 1 if k + 1 < len(weights) else 0
        if batched:
            _copy(weights[0], moved[0])
        _add_mean(total[0], weights)
        first = end
    return largest


@inline
def _halt(room: Any, step: Any, weights: Any, moved: Any) -> None:
    for lane in range(lanes(weights)):
        if room[lane] < 0:
            step[0, lane] = 0.0
            for j in range(len(weights)):
                weights[j, lane] = moved[j, lane] = 0.0


@inline
def _copy(target: Any, source: Any) -> None:
    for g in range(len(target)):
        for j in range(len(target[g])):
            target[g][j] = source[g][j]


@inline
def _add_mean(total: Any, weights: Any) -> None:
    share = 1 / len(weights)
    for k in range(len(weights)):
        for g in range(len(total)):
            for j in range(len(total[g])):
                total[g][j] += share * weights[k][g][j]
