"""The simulator in vector lanes, at the edges of what it takes."""

from dataclasses import dataclass

import numpy as np
import pytest

from beyond_iid.markov import (
    SGD,
    TDC,
    FiniteProblem,
    GaussianAR,
    LeastSquares,
    MiniBatch,
    Parallel,
    Replay,
    ReverseReplay,
    RewardProcess,
    simulate_risk,
    simulate_weights,
)
from beyond_iid.markov.engine import fits
from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.engine.lanes import squared_lengths
from beyond_iid.markov.engine.normal_equations import shortest, solved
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


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("d", [1, 5, 8, 23])
def test_solutions_are_numpy_s(d, symmetric):
    rng, scales = np.random.default_rng(d), np.geomspace(1e-6, 1e6, d)
    x, z = rng.normal(size=(2, 6, 3 * d, d))
    matrices, expected = (
        (x * scales).mT @ ((x if symmetric else z) * scales),
        rng.normal(size=(6, d)) / scales,
    )
    right = (matrices @ expected[..., None])[..., 0]
    found, clear = solved(np.triu(matrices) if symmetric else matrices, right, 0.0, symmetric)
    assert clear.all()
    np.testing.assert_allclose(found * scales, expected * scales, atol=1e-9)


def test_the_shortest_solution_is_trusted_only_at_the_rank_that_was_promised():
    rng = np.random.default_rng(0)
    matrices = rng.normal(size=(2, 13, 6)) @ rng.normal(size=(2, 6, 13))
    right = matrices @ rng.normal(size=13)
    found, clear = shortest(matrices, right, [6, 7])
    assert clear.tolist() == [True, False]
    np.testing.assert_allclose(found[0], np.linalg.lstsq(matrices[0], right[0])[0], atol=1e-12)


def wandering(features, trace=0.5):
    rng, states = np.random.default_rng(0), len(features)
    moves = 0.8 * np.eye(states) + 0.2 * rng.dirichlet(np.ones(states), states)
    return RewardProcess(moves, features, rng.normal(size=states), 0.9, noise_variance=1, trace=trace)


ROWS = np.random.default_rng(1).normal(size=(90, 70)) / 8
TWINS = np.vstack([ROWS[:8, :8], ROWS[:8, :8] + 1e-9 * ROWS[8:16, :8]])


@pytest.mark.parametrize(
    ("problem", "is_delicate"),
    [
        (GaussianAR(6, 0.5, 1, optimum=1), False),
        (GaussianAR(30, 0.5, 1, optimum=1), False),
        (wandering(ROWS[:, :30]), False),
        (wandering(np.eye(12)), False),
        (wandering(ROWS[:, :30] * np.geomspace(1, 1e7, 30)), None),
        (wandering(TWINS), True),
    ],
)
def test_least_squares_on_too_few_samples_is_the_careful_fit(problem, is_delicate, monkeypatch):
    """Twin states differ so little that their sums of products look singular. They are not."""
    arguments, remade, careful = (problem, LeastSquares(), [1, 5, 20, 40], 10, 0), [], fits.Replicate
    monkeypatch.setattr(fits, "Replicate", lambda *given: remade.append(given) or careful(*given))
    quick = simulate_weights(*arguments)
    assert is_delicate in (None, bool(remade))
    monkeypatch.setattr("beyond_iid.markov.engine.in_lanes.is_well_posed", lambda _: False)
    np.testing.assert_allclose(quick, simulate_weights(*arguments), rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (4, 11)])
def test_squared_lengths_are_numpy_s(shape):
    rng = np.random.default_rng(0)
    root, vectors = np.triu(rng.normal(size=shape)), rng.normal(size=(7, 3, shape[1]))
    np.testing.assert_allclose(squared_lengths(root, vectors), ((vectors @ root.T) ** 2).sum(axis=-1))


@pytest.mark.parametrize("samples", [120, 700])
@pytest.mark.parametrize("algorithm", [ReverseReplay(0.2, 3), Replay(0.2, 17), TDC(0.2, 0.1)], ids=repr)
def test_one_replicate_has_the_bits_that_it_has_in_company(algorithm, samples):
    for d in 37, 70:
        alone, among = (simulate_risk(wandering(ROWS[:, :d]), algorithm, samples, n, 0) for n in (1, 9))
        assert alone[0] == among[0]


def test_many_instances_of_one_feature_are_averaged_alike_alone_and_in_company():
    problem = FiniteProblem([[0.7, 0.3], [0.4, 0.6]], [[1], [-2]], [0, 1], noise_variance=1)
    arguments = problem, Parallel(0.03, 300), [1200, 6000, 30_000]
    among = simulate_weights(*arguments, 9, 0)
    np.testing.assert_array_equal(
        [simulate_weights(*arguments, range(n, n + 1), 0)[0] for n in range(9)], among
    )


def test_a_repeated_feature_changes_no_fitted_value():
    features = np.array([[1, 0.5], [-1, 2]])
    fitted = []
    for rows in features, features[:, [0, 1, 1]]:
        problem = RewardProcess([[0.7, 0.3], [0.4, 0.6]], rows, [0, 1], 0.9, noise_variance=1)
        fitted.append(simulate_weights(problem, LeastSquares(), [50, 700], 3, 0) @ rows.T)
    np.testing.assert_allclose(*fitted, rtol=1e-8)


TILES = np.hstack([np.eye(5)[(np.arange(12) + offset) // 4] for offset in range(3)])


@pytest.mark.parametrize("discount", [0, 0.9])
@pytest.mark.parametrize("features", [TILES, 1e20 * TILES, ROWS[:5, :30], np.c_[np.eye(6), np.ones(6)]])
def test_dependent_features_get_the_careful_fit_without_its_cost(features, discount, monkeypatch):
    chain = wandering(features)
    problem = RewardProcess(chain.transition, features, chain.reward, discount, noise_variance=1)
    arguments = problem, LeastSquares(), [2, 20, 2000]
    quick = simulate_weights(*arguments, 10, 0)
    np.testing.assert_array_equal(simulate_weights(*arguments, range(3, 4), 0), quick[3:4])
    with monkeypatch.context() as careless:
        careless.setattr("beyond_iid.markov.engine.least_squares.Factor.joined", None)
        np.testing.assert_array_equal(simulate_weights(problem, LeastSquares(), 2000, 10, 0), quick[:, -1])
    monkeypatch.setattr("beyond_iid.markov.engine.in_lanes.is_well_posed", lambda _: False)
    monkeypatch.setattr("beyond_iid.markov.finite.tables.Tables.can_sum_products", property(lambda _: False))
    careful = simulate_weights(*arguments, 10, 0)
    np.testing.assert_allclose(quick, careful, atol=1e-8 * np.abs(careful).max())


def test_a_rare_state_s_features_are_not_taken_for_dependent():
    moves = [[1 - 1e-40, 1e-40], [0.5, 0.5]]
    problem = FiniteProblem(moves, [[1, 1], [1, 0]], [2, 5], initial=[0, 1])
    np.testing.assert_allclose(simulate_weights(problem, LeastSquares(), 99, 3, 0), [[5, -3]] * 3)


def test_a_fit_is_shortest_though_a_rare_state_blurs_the_optimum():
    moves = [[0.5, 0.5, 0], [1, 0, 1e-40], [1, 0, 0]]
    problem = FiniteProblem(moves, [[1, 0, 1], [1, 0, 1], [0, 1, 1]], [1, 1, 2], initial=[0, 0, 1])
    np.testing.assert_allclose(simulate_weights(problem, LeastSquares(), 99, 1, 0), [[0, 1, 1]], atol=1e-12)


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
@pytest.mark.parametrize("d", [19, 43])
def test_an_update_takes_eight_coordinates_at_once_only_if_that_changes_nothing(d, kind):
    rng = np.random.default_rng(0)
    features, response = rng.normal(size=(7, d)) / 5, 4 * rng.normal(size=7)
    problem = FiniteProblem(np.roll(np.eye(7), 1, axis=1), features, response, initial=np.eye(7)[0])
    algorithm, w = kind(0.1), np.zeros(d)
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

    assert not is_coordinatewise(Definition(Switching(0.25)), 19)


def test_a_schedule_for_a_huge_batch_is_refused():
    with pytest.raises(ValueError, match="memory"):
        simulate_risk(GaussianAR(3, 0.5), MiniBatch(lambda t: 1 / t, 10**12), 10**12, 1, 0)
