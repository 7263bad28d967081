"""The simulator in vector lanes, at the edges of what it takes."""

from dataclasses import dataclass

import numpy as np
import pytest

from beyond_iid.markov import (
    SGD,
    GaussianAR,
    LeastSquares,
    MiniBatch,
    RewardProcess,
    simulate_risk,
    simulate_weights,
)
from beyond_iid.markov.engine.normal_equations import solved


def test_a_problem_need_not_be_hashable():
    class Compared(GaussianAR):
        def __eq__(self, other):
            return vars(self) == vars(other)

    own, plain = (simulate_risk(kind(3, 0.5, 1), LeastSquares(), 50, 3, 0) for kind in (Compared, GaussianAR))
    np.testing.assert_array_equal(own, plain)


def test_a_singular_system_does_not_spoil_its_neighbours():
    matrices = np.array([[[1.0, 1], [-1, -1]], [[2, 0], [1, 1]]])
    found, clear = solved(matrices, np.array([[1.0, 1], [2, 3]]), 0.0, symmetric=False)
    assert clear.tolist() == [False, True]
    np.testing.assert_allclose(found[1], [1, 2])


def test_a_repeated_feature_changes_no_fitted_value():
    features = np.array([[1, 0.5], [-1, 2]])
    fitted = []
    for rows in features, features[:, [0, 1, 1]]:
        problem = RewardProcess([[0.7, 0.3], [0.4, 0.6]], rows, [0, 1], 0.9, noise_variance=1)
        fitted.append(simulate_weights(problem, LeastSquares(), [50, 700], 3, 0) @ rows.T)
    np.testing.assert_allclose(*fitted, rtol=1e-8)


@dataclass(frozen=True)
class Remembering(SGD):
    memory_vectors = 400_000  # more than a thread's stack holds

    def update(self, w, memory, x, residual, step):
        for j in range(len(w)):
            w[j] += step * residual * x[j]
            memory[-1, j] = w[j]


def test_an_update_may_have_a_large_memory():
    problem = GaussianAR(3, 0.5, 1)
    own, plain = (simulate_weights(problem, kind(0.1), 100, 1, 0) for kind in (Remembering, SGD))
    np.testing.assert_allclose(own, plain)


def test_a_schedule_for_a_huge_batch_is_refused():
    with pytest.raises(ValueError, match="memory"):
        simulate_risk(GaussianAR(3, 0.5), MiniBatch(lambda t: 1 / t, 10**12), 10**12, 1, 0)
