"""The algorithms in plain NumPy, to hold the kernels against."""

import numpy as np


def plain_iterates(algorithm, features, responses, start, rng):
    """The iterate before the first round and after each one."""
    copies = np.tile(start, (algorithm.copies, 1))
    iterates, updates = [start], np.zeros(algorithm.copies)

    def step(copy):
        updates[copy] += 1
        return algorithm.step(updates[copy]) if callable(algorithm.step) else algorithm.step

    for n in range(algorithm.rounds(len(features))):
        used = n * algorithm.round_length + np.asarray(algorithm.order(rng), dtype=int)
        if algorithm.batched:
            residuals = features[used] @ copies[0] - responses[used]
            copies[0] -= step(0) * residuals @ features[used] / max(len(used), 1)
        else:
            for turn, t in enumerate(used):
                w = copies[turn % len(copies)]
                w -= step(turn % len(copies)) * features[t] * (features[t] @ w - responses[t])
        iterates.append(copies.mean(axis=0))
    return np.array(iterates)
