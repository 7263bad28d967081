"""Every route of the exact engine, on every kind of method, against paths enumerated in plain NumPy."""

import gc
import weakref
from dataclasses import dataclass
from itertools import product

import numpy as np
import pytest
from scipy import sparse

from beyond_iid.markov import (
    SGD,
    Algorithm,
    DataDrop,
    Extrapolated,
    FiniteProblem,
    LeastSquares,
    MiniBatch,
    Parallel,
    RewardProcess,
    axes_chain,
    exact_error,
    exact_risk,
    simulate_weights,
    stable_step,
    two_point_chain,
)
from beyond_iid.markov.exact import implicit, krylov, krylov_costs, quadrature, routes, squaring
from beyond_iid.markov.exact.risk import rough_risk


@dataclass(frozen=True)
class HeavyBall(SGD):
    momentum: float = 0.6
    memory_vectors = 1

    def update(self, w, memory, x, residual, step):
        for j in range(len(w)):
            memory[0, j] = self.momentum * memory[0, j] + residual * x[j]
            w[j] += step * memory[0, j]


class ImplicitWithDecay(MiniBatch):
    """Affine in the iterate, but linear in neither the step nor the features."""

    def update(self, w, memory, x, residual, step):
        for j in range(len(w)):
            w[j] += step * (residual * x[j] / (1 + step * x[0] ** 2) - 0.1 * w[j] + 0.05)


class Uneven(Algorithm):
    round_length, copies = 3, 2

    def order(self, rng):
        return [0, 2]


class ThreeOfSix(Algorithm):
    round_length, copies = 6, 2

    def order(self, rng):
        return [1, 2, 4]


def root(t):
    return 0.5 / np.sqrt(t)


TRANSITION, FEATURES = [[0.6, 0.3, 0.1], [0.2, 0.5, 0.3], [0.1, 0.2, 0.7]], [[1, 0], [0.5, 0.5], [0, 1]]
THREE = FiniteProblem(TRANSITION, FEATURES, [0, 1, 4], 0.25)
REWARDS = RewardProcess(TRANSITION, FEATURES, [0, 1, 4], 0.9, 0.25)
SMALL = [[0.7, 0.3], [0.4, 0.6]], [[1, 0.3], [-0.4, 0.8]], [1, -2]
FLAT = [[0.7, 0.3], [0.4, 0.6]], [[1, 2], [-0.25, -0.5]], [1, -2]  # dependent features
CONSTANT = [SGD(0.3), DataDrop(0.3, 2), Parallel(0.3, 2), Parallel(0.3, 3), MiniBatch(0.5, 2), Uneven(0.3)]
CONSTANT += [Extrapolated(SGD(0.1)), Extrapolated(MiniBatch(0.2, 3)), Extrapolated(Parallel(0.1, 2))]
CONSTANT += [HeavyBall(0.2), ImplicitWithDecay(0.4, 2), Extrapolated(HeavyBall(0.05), order=3)]
SCHEDULED = [SGD(root), DataDrop(root, 2), Parallel(root, 2), MiniBatch(root, 3), Uneven(root)]
SCHEDULED += [Extrapolated(SGD(root)), HeavyBall(root), ImplicitWithDecay(root, 2), ThreeOfSix(root)]


def plain_estimate(method, x, y, onward, start, multiple=1):
    """One path, by the words of the definitions. `onward` is discount times the next features."""
    if isinstance(method, Extrapolated):
        weights = {2: [2, -1], 3: [8 / 3, -2, 1 / 3]}[method.order]
        return np.dot(
            weights,
            [plain_estimate(method.algorithm, x, y, onward, start, 2**k) for k in range(method.order)],
        )
    w, memory = (
        np.tile(start, (method.copies, 1)),
        np.zeros((method.copies, method.memory_vectors, len(start))),
    )
    iterates, updates = [w.mean(axis=0)], np.zeros(method.copies)
    for n in range(len(y) // method.round_length):
        anchor, used = w[0].copy(), n * method.round_length + np.array(method.order(None))
        for turn, t in enumerate(used):
            copy = turn % method.copies
            updates[copy] += not (method.batched and turn)
            step = multiple * (method.step(updates[copy]) if callable(method.step) else method.step)
            residual = y[t] - (x[t] - onward[t]) @ (anchor if method.batched else w[copy])
            method.update(w[copy], memory[copy], x[t], residual, step / len(used) if method.batched else step)
        iterates.append(w.mean(axis=0))
    return np.mean([iterates[n] for n in method.window(len(iterates) - 1)], axis=0)


def enumerated(problem, method, samples, start):
    """The estimate is affine in the noise, so each sample's noise adds the risk of its own effect."""
    total, mean = 0.0, 0.0
    for path in map(np.array, product(range(len(problem.features)), repeat=samples + 1)):
        chance = problem.stationary[path[0]] * problem.transition[path[:-1], path[1:]].prod()
        x, onward = problem.features[path[:-1]], problem.discount * problem.features[path[1:]]
        noises = np.eye(samples + 1, samples, k=-1) * np.sqrt(problem.noise_variance[path[:-1]])
        quiet, *noisy = (
            plain_estimate(method, x, problem.response[path[:-1]] + n, onward, start) for n in noises
        )
        errors = np.array([quiet - problem.optimum, *(each - quiet for each in noisy)])
        total += chance * np.sum((errors @ problem.features.T) ** 2 @ problem.stationary)
        mean += chance * quiet
    return total, mean


@pytest.mark.parametrize("method", CONSTANT + SCHEDULED)
@pytest.mark.parametrize(
    "problem",
    [FiniteProblem(*FLAT, [0.5, 0.1]), RewardProcess(*SMALL, 0.8, [0.5, 0.1])],
    ids=["flat", "rewards"],
)
def test_every_route_agrees_with_every_path(problem, method, only, monkeypatch):
    start, samples = np.array([0.5, -1.0]), 4 if method.round_length == 1 else 6
    expected, mean = enumerated(problem, method, samples, start)
    for route in (
        ["stepping"] if method in SCHEDULED else [None, "squaring", "stepping", "krylov", "resolvent"]
    ):
        if route:
            monkeypatch.undo()
            only(route)
        found = exact_error(problem, method, samples, start)
        assert found.risk == pytest.approx(expected, rel=1e-10), route
        np.testing.assert_allclose(found.mean, mean, rtol=1e-10, err_msg=route)
        assert found.bias == pytest.approx(problem.excess_risk(mean), rel=1e-9)
        assert found.variance == pytest.approx(expected - problem.excess_risk(mean), abs=1e-9 * expected)


@pytest.mark.parametrize("method", CONSTANT + SCHEDULED)
@pytest.mark.parametrize("problem", [THREE, REWARDS], ids=["regression", "rewards"])
def test_simulation_agrees(problem, method):
    """Five standard errors: about one false alarm in a million comparisons."""
    found = exact_error(problem, method, [13, 60], start=[1, -1])
    weights = simulate_weights(problem, method, [13, 60], 150, seed=0, start=[1, -1])
    for values, expected in (
        (weights, found.mean),
        (problem.risk_of_errors(weights - problem.optimum), found.risk),
    ):
        assert (np.abs(values.mean(axis=0) - expected) < 5 * values.std(axis=0) / len(values) ** 0.5).all()


@pytest.mark.parametrize("method", CONSTANT + SCHEDULED)
def test_the_simulator_is_the_plain_loop(method, on_path):
    rng = np.random.default_rng(np.random.SeedSequence(4, spawn_key=(0, 0)))
    x, y, probes = (part[:50] for part in next(REWARDS.path(rng)))
    found = simulate_weights(REWARDS, method, [9, 50], 1, seed=4, start=[1, -1])[0, 1]
    np.testing.assert_allclose(
        found, plain_estimate(method, x, y, x - probes, np.array([1.0, -1.0])), rtol=1e-11
    )


@pytest.mark.parametrize(
    ("problem", "method", "expected", "mean"),
    [
        (two_point_chain(0.1), SGD(root), 2.5881212729e-03, [-0.18612199]),
        (two_point_chain(0.1), Extrapolated(SGD(0.05)), 2.5624047485e-03, [-0.19540229]),
        (THREE, SGD(root), 2.0150720887e-03, [-0.4094522, 3.73603382]),
        (THREE, Extrapolated(SGD(0.1)), 2.4692663928e-03, [-0.40793664, 3.73775491]),
        (REWARDS, SGD(0.1), 1.4945232664e00, [14.28115619, 22.35413242]),
    ],
)
def test_values_from_a_separate_implementation(problem, method, expected, mean):
    found = exact_error(problem, method, 1000)
    assert found.risk == pytest.approx(expected, rel=1e-9)
    np.testing.assert_allclose(found.mean, mean, rtol=0, atol=1e-8)
    np.testing.assert_allclose(REWARDS.optimum, [15.02832935, 23.18406279], rtol=0, atol=1e-8)


def dense_chain(states, dimension, leaving=0.2, discount=0.0, fits=False):
    rng = np.random.default_rng(states)
    transition = (1 - leaving) * np.eye(states) + leaving * rng.dirichlet(np.ones(states), states)
    features = rng.normal(size=(states, dimension)) / dimension**0.5
    response = features.sum(axis=1) if fits else rng.normal(size=states)
    return RewardProcess(transition, features, response, discount, 0.3)


@pytest.mark.parametrize(
    ("problem", "method", "start"),
    [
        (dense_chain(12, 3), SGD(0.05), 1),
        (dense_chain(12, 3), SGD(1e-5), 1),
        (dense_chain(12, 3), SGD(1e-6), 1),
        (dense_chain(12, 3, leaving=1e-5), SGD(0.2), 1),
        (dense_chain(12, 3, fits=True), SGD(0.05), 1e4),
        (dense_chain(12, 3, leaving=1e-3), DataDrop(0.05, 30), 0),
        (dense_chain(12, 3, discount=0.9), SGD(0.05), 0),
        (dense_chain(8, 2), Extrapolated(SGD(0.01)), 1),
        (dense_chain(8, 2, discount=0.5), MiniBatch(0.3, 5), 1),
        (dense_chain(8, 2), Parallel(0.1, 3), 1),
        (dense_chain(8, 2, discount=0.5), Parallel(0.1, 4), 1),
    ],
)
@pytest.mark.parametrize("route", ["krylov", "resolvent"])
def test_krylov_spaces_agree_with_squaring_on_long_runs(problem, method, start, route, only, monkeypatch):
    samples = [100, 10**4, 10**6, 10**9, 10**12, 10**16][: 5 + (method.round_length == 1)]
    only("squaring")
    expected = exact_error(problem, method, samples, start)
    monkeypatch.undo()
    only(route)
    found = exact_error(problem, method, samples, start)
    np.testing.assert_allclose(found.risk, expected.risk, rtol=1e-6)  # the stated accuracy
    np.testing.assert_allclose(found.mean, expected.mean, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize(
    ("problem", "step"),
    [
        (dense_chain(12, 1, leaving=1e-6), None),  # each update flips the error's sign
        (
            FiniteProblem(np.roll(np.eye(7), 1, 1) * (1 - 1e-7) + 1e-7 / 7, np.arange(1, 8) / 7, range(7)),
            1e-4,
        ),
    ],
)
def test_the_resolvent_is_not_trusted_with_what_oscillates(problem, step, only, monkeypatch):
    method = SGD(step or 1.9999 / np.max(problem.features**2))
    only("squaring")
    expected = exact_risk(problem, method, 10**4, 1, average=False)
    monkeypatch.undo()
    only("resolvent")
    assert exact_risk(problem, method, 10**4, 1, average=False) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("copies", [3, 4])
def test_copies_in_different_phases_of_a_period_covary_alike_by_each_route(copies, only, monkeypatch):
    dense = dense_chain(6, 2)
    moves = dense.transition * np.tile(np.roll(np.eye(3), 1, 1), (2, 2))
    problem = FiniteProblem(moves / moves.sum(axis=1, keepdims=True), dense.features, dense.response)
    only("stepping")
    expected = exact_risk(problem, Parallel(0.1, copies), 100, 1)
    monkeypatch.undo()
    only("krylov")
    assert exact_risk(problem, Parallel(0.1, copies), 100, 1) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("route", ["squaring", "stepping", "krylov", "resolvent"])
def test_a_feature_with_a_large_offset_loses_no_digits(route, only):
    problem, method = FiniteProblem(SMALL[0], [[1, 1e6], [1, 1e6 + 1]], SMALL[2], 0.3), SGD(3e-13)
    only(route)
    expected = enumerated(problem, method, 6, np.zeros(2))[0]
    assert exact_risk(problem, method, 6) == pytest.approx(expected, rel=1e-8)


def test_an_update_of_ones_own_has_a_last_iterate_under_a_schedule():
    method, constant = HeavyBall(lambda t: 0.2 + 0 * t), HeavyBall(0.2)
    found, expected = (exact_risk(THREE, each, 9, average=False) for each in (method, constant))
    assert found == pytest.approx(expected, rel=1e-10)


def test_a_krylov_space_owns_to_its_rounding(only):
    only("krylov")
    with pytest.raises(ValueError, match="cannot be found to 1e-06"):
        exact_risk(dense_chain(4, 1), SGD(1e-11), 10**12, start=1)


@pytest.mark.parametrize("leaving", [1e-6, 1e-3, 0.05, 1])
@pytest.mark.parametrize("copies", [2, 7, 300, 10**5])
def test_a_rough_risk_is_within_a_hundredth(leaving, copies):
    arguments = dense_chain(5, 2, leaving), Parallel(0.1, copies), 200 * copies, 1
    assert rough_risk(*arguments) == pytest.approx(exact_risk(*arguments), rel=1e-2)


@pytest.mark.parametrize("method", [SGD(0.2), Parallel(0.2, 70), MiniBatch(0.2, 3), SGD(root)])
@pytest.mark.parametrize("average", [True, False])
def test_a_curve_is_its_points(method, average):
    problem, samples = axes_chain(3, 0.2), [140, 141, 141, 999, 5000]
    curve = exact_error(problem, method, samples, [1, 2, 1], average=average)
    for index, count in enumerate(samples):
        point = exact_error(problem, method, count, [1, 2, 1], average=average)
        assert curve.risk[index] == pytest.approx(point.risk, rel=1e-10)
        np.testing.assert_allclose(curve.mean[index], point.mean, rtol=1e-10, atol=1e-300)


def lifted(problem, copies):
    """The same samples from a sparse chain that also walks, unseen, among `copies` places."""
    places = np.arange(copies)
    moves = [(places + 1) % copies, places, *np.random.default_rng(0).integers(copies, size=(2, copies))]
    walk = sparse.coo_array((np.full(4 * copies, 0.25), (np.tile(places, 4), np.concatenate(moves))))
    seen = [
        np.repeat(array, copies, axis=0)
        for array in (problem.features, problem.response, problem.noise_variance)
    ]
    return RewardProcess(sparse.kron(problem.transition, walk), *seen[:2], problem.discount, seen[2])


@pytest.mark.parametrize(
    ("problem", "method", "samples"),
    [(THREE, SGD(0.1), 10**9), (REWARDS, DataDrop(0.1, 3), 10**9), (THREE, DataDrop(root, 2), 200)],
)
def test_a_large_sparse_chain_has_the_risk_of_the_small_one_behind_it(problem, method, samples):
    large = lifted(problem, 400)
    assert sparse.issparse(large.transition)
    assert exact_risk(large, method, samples) == pytest.approx(exact_risk(problem, method, samples), rel=1e-7)
    risks = large.risk_of_errors(simulate_weights(large, method, 60, 200, seed=0) - large.optimum)
    assert abs(risks.mean() - exact_risk(problem, method, 60)) < 5 * risks.std() / 200**0.5


@pytest.mark.parametrize("route", ["squaring", "stepping", "krylov"])
def test_a_divergent_method_is_infinite(route, only):
    only(route)
    found = exact_error(dense_chain(12, 3), Extrapolated(SGD(4.0)), [2, 10**4], start=1)
    assert np.isfinite(found.risk[0]) and np.isposinf([found.risk[1], found.variance[1]]).all()
    assert not np.isnan([*found.bias, *found.mean.ravel()]).any()


@pytest.mark.parametrize("route", ["krylov", "resolvent"])
@pytest.mark.parametrize("discount", [0, 0.5])
@pytest.mark.parametrize("kind", [SGD, lambda step: Parallel(step, 2)])
def test_the_mean_stays_right_while_the_risk_diverges(kind, discount, route, only):
    problem, samples = dense_chain(10, 3, 1, discount), [100, 300, 1000]
    method = kind(1.15 * stable_step(problem, kind))
    expected = exact_error(problem, method, samples, 1)
    assert 1e20 < expected.risk[-1] < np.inf and expected.bias[-1] < 1e-10 * expected.risk[-1]
    only(route)
    for at, count in enumerate(samples):
        found = exact_error(problem, method, count, 1)
        np.testing.assert_allclose(found.mean, expected.mean[at], rtol=1e-7)
        assert found.risk == pytest.approx(expected.risk[at], rel=1e-6)


def test_the_resolvent_does_not_miss_a_divergence_behind_slow_modes(only):
    """Two copies of Baird's example, with other rewards, between which the chain seldom moves."""
    across = np.array([[1 - 1e-7, 1e-7], [1e-7, 1 - 1e-7]])
    features = np.tile(np.column_stack([np.diag([2, 2, 2, 2, 2, 2, 1]), [1, 1, 1, 1, 1, 1, 2]]), (2, 1))
    target, behaviour = np.kron(across, np.eye(7)[[6] * 7]), np.kron(across, np.full((7, 7), 1 / 7))
    problem = RewardProcess(target, features, np.arange(14), 0.99, behaviour=behaviour)
    only("resolvent")
    assert exact_risk(problem, SGD(0.01), 10**12) == np.inf


@pytest.mark.parametrize("leaving", [1e-3, 0.02, 1])
@pytest.mark.parametrize("step", [1e-4, 0.05])
def test_the_vectors_of_powers_are_foreseen(leaving, step, only, monkeypatch):
    def noting(function, note):
        return lambda *arguments: note(found := function(*arguments), arguments) or found

    foreseen, used = [], []
    only("krylov")
    expected = noting(krylov_costs._expected_vectors, lambda count, _: foreseen.append(count))
    judged = noting(krylov._judged, lambda _, given: used.append(max(space.size for space in given[2])))
    monkeypatch.setattr(krylov_costs, "_expected_vectors", expected)
    monkeypatch.setattr(krylov, "_judged", judged)
    exact_risk(dense_chain(90, 2, leaving), SGD(step), 10**7)
    assert 0.7 < foreseen[0] / used[-1] < 1.3


@pytest.mark.parametrize(
    ("seed", "states", "dimension", "method", "samples"),
    [
        (329, 92, 2, Extrapolated(SGD(0.01)), 10**12),  # the bias that lasts is tiny beside the moments
        (103, 26, 4, MiniBatch(1e-3, 8), 10**12),  # z holds the error twice
        (102, 150, 1, Extrapolated(SGD(1e-4)), 300),  # the start is near the optimum, but not its law
    ],
)
def test_powers_are_judged_once(seed, states, dimension, method, samples, only, monkeypatch):
    rng, judged, calls = np.random.default_rng([seed, states]), krylov._judged, []
    transition = rng.dirichlet(np.ones(states), states)
    data = rng.normal(size=(states, dimension)) / dimension**0.5, rng.normal(size=states), 1.0
    is_short, stay = samples < 1000, np.eye(states)
    problem = (
        FiniteProblem(0.9 * stay + 0.1 * transition, *data, stay[0])
        if is_short
        else FiniteProblem(transition, *data)
    )
    only("krylov")
    monkeypatch.setattr(krylov, "_judged", lambda *given: calls.append(1) or judged(*given))
    risk = exact_risk(problem, method, samples)
    assert len(calls) == 1
    monkeypatch.setattr(krylov, "_MOST_TOP_UPS", 0)
    assert exact_risk(problem, method, samples) == pytest.approx(risk, 1e-7, 0) and len(calls) == 3


def test_powers_are_not_tried_in_vain_on_a_ring(monkeypatch):
    stay, data, outcome, tries = np.eye(100), dense_chain(100, 3), krylov.outcome, []
    ring = stay / 2 + (np.roll(stay, 1, 1) + np.roll(stay, -1, 1)) / 4
    monkeypatch.setattr(krylov_costs, "outcome", lambda *given: tries.append(given[0]) or outcome(*given))
    exact_risk(FiniteProblem(ring, data.features, data.response, 1.0), SGD(1e-4), 10**5)
    assert tries == [True]


@pytest.mark.parametrize("route", ["squaring", "stepping", "krylov", "resolvent"])
@pytest.mark.parametrize(("period", "discount"), [(1, 0), (1, 0.8), (3, 0)])
def test_copies_from_an_initial_law_covary_as_when_followed_together(
    period, discount, route, only, monkeypatch
):
    data, method = dense_chain(6, 2, 0.05), Parallel(0.1, 5)
    moves = data.transition * np.tile(np.roll(np.eye(period), 1, 1), (6 // period,) * 2)
    problem = RewardProcess(
        moves / moves.sum(1)[:, None], data.features, data.response, discount, 0.3, initial=np.eye(6)[0]
    )
    only(route)
    found = exact_error(problem, method, [10, 300], 1)
    parts = found.risk, found.mean, found.variance, found.covariance
    monkeypatch.undo()
    monkeypatch.setattr(routes, "_take_turns", lambda definition: False)
    whole = exact_error(problem, method, [10, 300], 1)
    for part, expected in zip(parts, (whole.risk, whole.mean, whole.variance, whole.covariance), strict=True):
        np.testing.assert_allclose(part, expected, rtol=1e-7)


def test_a_sum_over_many_copies_from_an_initial_law_is_that_of_all_its_terms(monkeypatch):
    data, arguments = dense_chain(4, 1, 0.01), (Parallel(0.1, 400), 4000, 1)
    problem = FiniteProblem(data.transition, data.features, data.response, 0.3, np.eye(4)[0])
    found = exact_risk(problem, *arguments)
    risks = problem.risk_of_errors(simulate_weights(problem, *arguments[:2], 2000, 0, 1) - problem.optimum)
    assert abs(risks.mean() - found) < 5 * risks.std() / 2000**0.5
    monkeypatch.setattr(quadrature, "_SHORTEST_FITTED", 1000)
    quadrature._rule.cache_clear()
    assert exact_risk(problem, *arguments) == pytest.approx(found, rel=1e-10)
    quadrature._rule.cache_clear()


def test_copies_on_a_sparse_chain_start_from_the_initial_law():
    large, method, first = lifted(THREE, 400), Parallel(0.1, 4), np.eye(3)[0]
    data = large.transition, large.features, large.response, large.noise_variance, first.repeat(400) / 400
    small = FiniteProblem(THREE.transition, THREE.features, THREE.response, THREE.noise_variance, first)
    assert exact_risk(FiniteProblem(*data), method, 40) == pytest.approx(
        exact_risk(small, method, 40), rel=1e-7
    )


@pytest.mark.parametrize("initial", [None, [1, 0]])
@pytest.mark.parametrize("copies", [2, 4])
def test_copies_whose_errors_cancel_leave_the_variance_of_their_noise(copies, initial):
    """Each copy sees one state, and their mean is SGD on pure noise, of which it has a share."""
    problem, rounds = FiniteProblem([[0, 1], [1, 0]], [1, 1], [1, -1], 1.0, initial), 10**10
    expected = exact_risk(FiniteProblem([[1.0]], [1], [0], 1 / copies), Parallel(0.1, 1), rounds)
    assert exact_risk(problem, Parallel(0.1, copies), copies * rounds) == pytest.approx(expected, 1e-6, 0)


@pytest.mark.parametrize(("noise", "rounds"), [(1.0, 10**9), (1e-6, 10**6)])
def test_copies_that_each_fit_one_state_have_the_variance_of_their_noise_or_are_refused(noise, rounds):
    """Each copy is an AR(1) along its state's features. Across them it stays put, so no rounding fades."""
    x = np.random.default_rng(1).normal(size=(3, 3)) / 3**0.5
    problem = FiniteProblem(np.roll(np.eye(3), 1, 1), x, [1, -2, 3], noise)
    kept, n = 1 - 0.1 * (x**2).sum(axis=1), rounds // 2
    spreads = noise * 0.1**2 / (1 - kept) ** 2 * (1 - 2 * kept / (n * (1 - kept**2))) / n
    expected, found = (x.T * spreads) @ x / 9, exact_error(problem, Parallel(0.1, 3), 3 * rounds)
    np.testing.assert_allclose(found.covariance, expected, rtol=0, atol=1e-6 * np.trace(expected))
    assert found.variance == pytest.approx(np.trace(problem.covariance @ expected), 1e-6, 0)
    with pytest.raises(ValueError, match="too small beside its bias"):
        _ = exact_error(problem, Parallel(0.1, 3), 3 * 10**12).variance


@pytest.mark.parametrize(("leak", "apart"), [(2.0**-100, 0), (0, 1e-14)])
def test_copies_that_all_but_keep_to_one_state_are_refused_on_as_long_a_run(leak, apart):
    moves = np.kron([[leak, 1], [1, leak]], np.full((2, 2), 0.5))
    x = [[0.8, 0.3], [0.8, 0.3 + apart], [-0.2, 0.9], [apart - 0.2, 0.9]]
    with pytest.raises(ValueError, match="too small beside its bias"):
        _ = exact_error(FiniteProblem(moves, x, [1, 1, -2, -2], 1), Parallel(0.1, 2), 10**15).variance


def test_powers_that_outrun_their_budget_give_way(monkeypatch):
    problem, sizes, grow = dense_chain(30, 4, leaving=1e-4), [], krylov._Space.grow
    expected = exact_risk(problem, SGD(0.1), 10**7)
    monkeypatch.setattr(krylov_costs, "_expected_vectors", lambda *arguments: 16)
    monkeypatch.setattr(krylov._Space, "grow", lambda *given: grow(*given) or sizes.append(given[0].size))
    assert exact_risk(problem, SGD(0.1), 10**7) == expected
    assert 50 < max(sizes) < 150


@pytest.mark.parametrize("kind", [SGD, lambda step: Parallel(step, 2), lambda step: MiniBatch(step, 4)])
@pytest.mark.parametrize("problem", [dense_chain(4, 2, 1e-4), dense_chain(4, 2, discount=0.9)])
@pytest.mark.parametrize("samples", [10**13, 10**18])
def test_a_rough_risk_holds_at_steps_too_short_for_float64(problem, kind, samples, only, monkeypatch):
    methods = [kind(reach / samples) for reach in (0.1, 10, 300, 3000)]
    expected = [exact_risk(problem, method, samples, 1) for method in methods]
    only("krylov")
    monkeypatch.setattr(implicit, "applies", lambda *arguments: False)
    assert [rough_risk(problem, each, samples, 1) for each in methods] == pytest.approx(expected, 1e-2, 0)


@pytest.mark.parametrize("reach", [30, 100])
def test_a_rough_risk_does_not_overstate_the_lasting_bias(reach, monkeypatch):
    monkeypatch.setattr(implicit, "applies", lambda *arguments: False)
    chain = dense_chain(5, 2, leaving=1e-4)
    problem = FiniteProblem(chain.transition, chain.features * [1, 1e-3], chain.response)
    method = SGD(reach * problem.condition / 10**18)
    assert rough_risk(problem, method, 10**18, 0) == pytest.approx(
        exact_risk(problem, method, 10**18), 0.03, 0
    )


def test_a_period_is_not_taken_for_a_slow_mode(monkeypatch):
    chain, parity = dense_chain(16, 3), np.arange(16) % 2
    transition = chain.transition * (parity[:, None] != parity)
    problem = FiniteProblem(transition / transition.sum(axis=1)[:, None], chain.features, chain.response)
    monkeypatch.setattr(routes, "_ROUND_ERROR", 1.0)  # so that it squares
    expected = exact_risk(problem, DataDrop(0.1, 2), 10**12)
    monkeypatch.undo()
    monkeypatch.setattr(squaring, "outcome", None)
    assert exact_risk(problem, DataDrop(0.1, 2), 10**12) == pytest.approx(expected, rel=1e-6)


def test_a_problem_is_not_kept_alive():
    problem = dense_chain(3, 2, discount=0.5)
    exact_risk(problem, Parallel(0.1, 3), 10**9)
    reference, problem = weakref.ref(problem), None
    gc.collect()
    assert reference() is None


def test_an_inaccurate_answer_is_refused(only, monkeypatch):
    only("krylov")
    monkeypatch.setattr(krylov_costs, "MOST_VECTORS", 24)
    with pytest.raises(ValueError, match="cannot be found to 1e-06"):
        exact_risk(dense_chain(30, 3, leaving=0.01), SGD(0.001), 10**9, start=1)


def test_work_past_the_limit_is_refused_before_it_starts(monkeypatch):
    monkeypatch.setattr(routes.Computation, "result", None)
    for problem, method in (THREE, SGD(root)), (lifted(THREE, 800), DataDrop(0.1, 10**9)):
        with pytest.raises(ValueError, match="is too large"):
            exact_risk(problem, method, 10**12)


def test_least_squares_is_refused_by_name():
    with pytest.raises(ValueError, match=r"got LeastSquares\(\)"):
        exact_risk(THREE, LeastSquares(), 100)


def test_an_overflow_to_minus_infinity_counts_as_divergence():
    risks = exact_risk(axes_chain(4, 0.02), Extrapolated(SGD(4.0)), [64, 256], start=1)
    assert np.isfinite(risks[0]) and risks[1] == np.inf
