"""The simulator in vector lanes, at the edges of what it takes."""

from dataclasses import dataclass

import numpy as np
import pytest

from beyond_iid.markov import (
    SGD,
    FiniteProblem,
    GaussianAR,
    LeastSquares,
    MiniBatch,
    RewardProcess,
    simulate_risk,
    simulate_weights,
)
from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.engine.normal_equations import solved
from beyond_iid.markov.engine.updates import is_coordinatewise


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


class Leaky(SGD):
    def update(self, w, memory, x, residual, step):
        for j in range(len(w)):
            w[j] += step * (residual * x[j] - w[j])


class Graded(SGD):
    def update(self, w, memory, x, residual, step):
        for j in range(len(w)):
            w[j] += step * residual * x[j] / (j + 1)


class Shrunk(SGD):
    def update(self, w, memory, x, residual, step):
        for j in range(len(w)):
            w[j] += step * residual * x[j] * (x[j] / x[j])  # which is NaN in padding


class SeldomCoupled(SGD):
    def update(self, w, memory, x, residual, step):
        for j in range(len(w)):
            w[j] += step * residual * (x[0] if abs(residual) > 3 else x[j])


@pytest.mark.parametrize("kind", [Leaky, Graded, Shrunk, SeldomCoupled])
def test_an_update_takes_eight_coordinates_at_once_only_if_that_changes_nothing(kind):
    rng = np.random.default_rng(0)
    features, response = rng.normal(size=(7, 19)) / 5, 4 * rng.normal(size=7)
    problem = FiniteProblem(np.roll(np.eye(7), 1, axis=1), features, response, initial=np.eye(7)[0])
    algorithm, w = kind(0.1), np.zeros(19)
    for state in np.arange(50) % 7:
        algorithm.update(w, None, features[state], response[state] - features[state] @ w, 0.1)
    np.testing.assert_allclose(simulate_weights(problem, algorithm, 50, 1, 0, average=False)[0], w, 1e-10)


def test_a_step_for_huge_features_does_not_hide_what_an_update_does():
    assert is_coordinatewise(Definition(Leaky(1e-19)), 19)
    assert not is_coordinatewise(Definition(Graded(1e-19)), 19)


def test_an_update_that_looks_at_its_step_is_not_taken_for_coordinatewise():
    class Switching(SGD):
        def update(self, w, memory, x, residual, step):
            for j in range(len(w)):
                w[j] += step * residual * x[0 if step == 0.25 else j]

    with pytest.raises(TypeError):
        is_coordinatewise(Definition(Switching(0.25)), 19)


def test_a_schedule_for_a_huge_batch_is_refused():
    with pytest.raises(ValueError, match="memory"):
        simulate_risk(GaussianAR(3, 0.5), MiniBatch(lambda t: 1 / t, 10**12), 10**12, 1, 0)
