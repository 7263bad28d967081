"""Adam (Kingma and Ba, 2015) in one compiled pass, with their constants. It rounds as scikit-learn's does."""

from typing import Any

import numpy as np

from beyond_iid.native.jit import kernel

_KEEP, _KEEP_SQUARE, _EPSILON = 0.9, 0.999, 1e-8


class Adam:
    """Takes the shapes of its moments from the first parameters that it is given."""

    def __init__(self, rate: float) -> None:
        self.rate, self.steps = rate, 0

    def step(self, parameters: list[np.ndarray], sums: list[np.ndarray], count: int) -> None:
        """Move each array of `parameters` in place. Its gradient is its one of `sums`, over `count`."""
        if not self.steps:
            self.moments = [np.zeros((2, values.size), values.dtype) for values in parameters]
        self.steps += 1
        rate = self.rate * np.sqrt(1 - _KEEP_SQUARE**self.steps) / (1 - _KEEP**self.steps)
        constants = count, _KEEP, 1 - _KEEP, _KEEP_SQUARE, 1 - _KEEP_SQUARE, _EPSILON
        for values, total, (mean, square) in zip(parameters, sums, self.moments, strict=True):
            rounded = tuple(map(values.dtype.type, constants))
            _step(values.reshape(-1, copy=False), total.ravel(), mean, square, rate, rounded)


@kernel
def _step(
    values: np.ndarray, total: np.ndarray, mean: np.ndarray, square: np.ndarray, rate: float, constants: Any
) -> None:
    count, keep, take, keep_square, take_square, epsilon = constants
    for i in range(len(values)):
        gradient = total[i] / count
        mean[i] = m = keep * mean[i] + take * gradient
        square[i] = v = keep_square * square[i] + take_square * (gradient * gradient)
        values[i] += -rate * m / (np.sqrt(v) + epsilon)
