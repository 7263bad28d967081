"""The tuned kernel of a sweep: plain SGD's update on recorded rows, with a step size in each vector lane."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from beyond_iid._support.arguments import require_memory
from beyond_iid.markov.engine.definition import Definition
from beyond_iid.native.jit import inline, kernel
from beyond_iid.native.vectors import Vectors, absolute, lane_sum, lanes, native_lanes, rarely_negative, zero

# A run has diverged once it predicts this many times the largest response that it has met.
DIVERGENCE_FACTOR = 1e4


def sums_in_lanes(
    definition: Definition, steps: np.ndarray, rows: Any, blocks: Iterable[Any], window: range
) -> np.ndarray:
    """For each step, the sum of the iterates in the window from a start at zero; NaN if the run diverges."""
    width, dimension, order = native_lanes(), rows[0].shape[1], np.argsort(steps)  # the longest halt together
    groups, largest = -(-len(steps) // width), 0.0
    require_memory(repr(definition.algorithm), 8.0 * (2 + definition.copies) * groups * width * dimension)
    own = Vectors(groups, lanes=width)
    own.array.flat[: len(steps)] = steps[order]
    state = Vectors(1 + definition.copies + definition.batched, groups, dimension, lanes=width)
    for block in blocks:
        largest = _rounds(rows, block, (definition.batched, window[0], window[-1]), own, state, largest)
    sound = own.array[:, None] * np.isfinite(state.array).all(axis=(0, 2))[:, None] > 0
    return np.where(sound, state.array[0], np.nan).swapaxes(1, 2).reshape(-1, dimension)[np.argsort(order)]


@kernel
def _rounds(rows: Any, block: Any, rule: Any, steps: Any, state: Any, largest: float) -> float:
    """`state` has the total, the copies, and the iterate that a batch moves. A diverged run's step is 0."""
    (features, response), (start, repeats, length, uses, ends, scheduled) = rows, block
    batched, first_counted, last_counted = rule
    total, weights, number = state[0], state[1 : len(state) - batched], start // length
    for repeat in range(repeats):
        first = 0
        for end in ends:
            share, k = 1 / max(end - first, 1) if batched else 1.0, 0
            for use in range(np.uint64(first), np.uint64(end)):
                row = np.uint64(start + repeat * length + uses[use])
                largest = max(largest, abs(response[row]))
                factor = share * scheduled[np.uint64(repeat * len(uses)) + use] if len(scheduled) else share
                for g in range(len(steps)):
                    if not lane_sum(steps[g]):
                        continue
                    w, moved = weights[k][g], state[1 + k + batched][g]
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
                        _halt(room, steps[g : g + 1], w, moved)
                    pull = factor * steps[g] * (response[row] - prediction)
                    for j in range(len(w)):
                        moved[j] += pull * features[row, j]
                k = k + 1 if k + 1 < len(weights) else 0
            first, number = end, number + 1
            for g in range(len(steps)):
                for j in range(len(total[g]) * batched):
                    state[1][g][j] = state[2][g][j]
                if first_counted <= number <= last_counted and lane_sum(steps[g]):
                    for k in range(len(weights)):
                        for j in range(len(total[g])):
                            total[g][j] += 1 / len(weights) * weights[k][g][j]
    return largest


@inline
def _halt(room: Any, step: Any, weights: Any, moved: Any) -> None:
    for lane in range(lanes(weights)):
        if room[lane] < 0:
            step[0, lane] = 0.0
            for j in range(len(weights)):
                weights[j, lane] = moved[j, lane] = 0.0
