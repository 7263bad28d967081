"""Episodes, off-policy moves, first states, periods and traces: every route against plain NumPy."""

import math
from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from beyond_iid.markov import (
    SGD,
    TDC,
    Algorithm,
    DataDrop,
    Extrapolated,
    FiniteProblem,
    LeastSquares,
    MiniBatch,
    Move,
    Parallel,
    Replay,
    RewardProcess,
    StreamRegressor,
    exact_error,
    exact_risk,
    simulate_risk,
    simulate_weights,
    stable_step,
    tune,
    two_point_chain,
)
from beyond_iid.markov.theory.asymptotics import least_squares_limit

THREE = [[0.7, 0.3, 0], [0, 0.6, 0.4], [0.5, 0.1, 0.4]], [[1, 0], [0.6, 0.8], [-0.3, 1]], [1, -1, 2], 0.8
UNIFORM, BAIRDS_START = np.full((3, 3), 1 / 3), [1, 1, 1, 1, 1, 1, 10, 1]
RING = FiniteProblem(
    (np.roll(np.eye(6), 1, 1) + np.roll(np.eye(6), -1, 1)) / 2, np.linspace(0.5, 1, 6), range(6)
)


def boyan():
    transition, reward = np.zeros((2, 13, 13))
    for state in range(2, 13):
        transition[state, [state - 1, state - 2]], reward[state] = 0.5, -3
    transition[1, 0], transition[0, 12], reward[1] = 1, 1, -2
    hats = (1 - np.abs(np.arange(13)[:, None] - [12, 8, 4, 0]) / 4).clip(min=0)
    return RewardProcess(transition, hats, reward, np.arange(13) > 0, initial=np.eye(13)[12])


def baird():
    features = np.column_stack([np.diag([2, 2, 2, 2, 2, 2, 1]), [1, 1, 1, 1, 1, 1, 2]])
    return RewardProcess(np.eye(7)[[6] * 7], features, np.zeros(7), 0.99, behaviour=np.full((7, 7), 1 / 7))


@pytest.mark.parametrize(
    ("problem", "step", "samples", "optimum", "risk"),
    [
        (boyan(), 0.1, 1000, [-24, -16, -8, 0], 0.1480883004),
        (RING, 0.1, 1000, [3.66197183], 0.0659247632),
        (RewardProcess(*THREE), 0.05, 500, [0.64828754, 1.23807699], 0.1847256798),
        (RewardProcess(*THREE, behaviour=UNIFORM), 0.05, 500, [0.60180226, 2.01493478], 0.2743418687),
        (RewardProcess(*THREE, trace=0.9), 0.05, 500, [1.2136381, 2.51273447], 0.6949897571),
    ],
)
def test_values_from_a_separate_implementation(problem, step, samples, optimum, risk):
    np.testing.assert_allclose(problem.optimum, optimum, rtol=0, atol=5e-9)
    if not problem.trace:
        assert exact_risk(problem, SGD(step), samples, average=False) == pytest.approx(risk, abs=5e-11)
    assert is_near(simulate_risk(problem, SGD(step), samples, 2000, seed=0, average=False), risk)


def is_near(draws, expected):
    """Within five standard errors: about one false alarm in a million comparisons."""
    return (np.abs(draws.mean(axis=0) - expected) <= 5 * draws.std(axis=0) / len(draws) ** 0.5 + 1e-12).all()


class Normalised(SGD):
    """Not linear in the direction, so it shows where the ratio goes."""

    def update(self, w, memory, x, residual, step):
        w += step * (residual * x / (1 + (x * x).sum()) - 0.1 * w)


class Uneven(Algorithm):
    round_length, copies = 4, 2

    def order(self, rng):
        return [1, 3]


def root(t):
    return 0.3 / np.sqrt(t)


P, X = np.array([[0.7, 0.3], [0.4, 0.6]]), np.array([[1, 0.3], [-0.4, 0.8]])
R, G, B = np.array([[1, -2], [0.5, 3]]), np.array([[0.9, 0], [1, 0.5]]), np.array([[0.5, 0.5], [0.8, 0.2]])
SMALL = {
    "by move": RewardProcess(P, X, R, G, [0.5, 0.1]),
    "off-policy": RewardProcess([[0, 1], [0.4, 0.6]], X, R[0], G[1], 0.2, behaviour=B, initial=[0.9, 0.1]),
    "first state": RewardProcess(P, X, R[0], 0.8, 0.2, initial=[0, 1]),
    "periodic": FiniteProblem([[0, 1], [1, 0]], X, R[0], 0.3, initial=[0.8, 0.2]),
    "dependent": RewardProcess(P, [[1, 2], [-0.25, -0.5]], R, 0.7, 0.2, behaviour=B),
}
CONSTANT = [SGD(0.3), DataDrop(0.3, 2), Parallel(0.3, 2), MiniBatch(0.5, 2), Uneven(0.3), Normalised(0.3)]
CONSTANT += [TDC(0.2, 0.3), Extrapolated(TDC(0.05, 0.1)), Extrapolated(SGD(0.05), order=3)]
SCHEDULED = [DataDrop(root, 2), TDC(root, 0.2)]


def at(values, a, b):
    return np.asarray(values)[(a, b)[: np.ndim(values)]]


def plain_estimate(problem, method, path, noise, start, multiple=1):
    """One path of states, by the words of the definitions."""
    if isinstance(method, Extrapolated):
        multiples = 2 ** np.arange(method.order)
        runs = [plain_estimate(problem, method.algorithm, path, noise, start, k) for k in multiples]
        return np.polynomial.polynomial.polyfit(multiples, runs, method.order - 1)[0]
    moves, z, before = [], 0, 0
    for a, b in pairwise(path):
        ratio, discount = problem.transition[a, b] / problem.behaviour[a, b], at(problem.discount, a, b)
        z, before = ratio * (before * problem.trace * z + problem.features[a]), discount
        moves.append(
            (z, at(problem.reward, a, b), Move(*problem.features[[a, b]], discount, ratio, problem.trace))
        )
    w, memory = np.tile(start, (method.copies, 1)), np.zeros((method.copies, 1, len(start)))
    iterates = [start]
    for n in range(len(moves) // method.round_length):
        anchor, step = w[0].copy(), multiple * (method.step(n + 1) if callable(method.step) else method.step)
        for turn, t in enumerate(n * method.round_length + np.array(method.order(None))):
            (z, reward, move), own = moves[t], w[turn % method.copies]
            probe = move.features - move.discount * move.next_features
            residual = reward + noise[t] - probe @ (anchor if method.batched else own)
            if isinstance(method, TDC):
                v = memory[0, 0]
                own += step * (residual * z - move.discount * (1 - move.trace) * (z @ v) * move.next_features)
                v += (
                    multiple
                    * method.second_step
                    * (residual * z - move.ratio * (move.features @ v) * move.features)
                )
            else:
                method.update(own, None, z, residual, step / method.batch if method.batched else step)
        iterates.append(w.mean(axis=0))
    return np.mean([iterates[n] for n in method.window(len(iterates) - 1)], axis=0)


def enumerated(problem, method, samples, start):
    """The mean and the covariance. The estimate is affine in the noise, so each sample's adds its own."""
    chances, estimates, noisy = [], [], 0.0
    for path in map(np.array, product(range(len(problem.features)), repeat=samples + 1)):
        if chance := problem.initial[path[0]] * problem.behaviour[path[:-1], path[1:]].prod():
            noises = np.eye(samples + 1, samples, k=-1) * np.sqrt(problem.noise_variance[path[:-1]])
            found = np.array([plain_estimate(problem, method, path, noise, start) for noise in noises])
            noisy = noisy + chance * (found[1:] - found[0]).T @ (found[1:] - found[0])
            chances, estimates = [*chances, chance], [*estimates, found[0]]
    return np.dot(chances, estimates), noisy + np.cov(estimates, rowvar=False, ddof=0, aweights=chances)


@pytest.mark.parametrize("method", CONSTANT + SCHEDULED, ids=lambda method: method.label)
@pytest.mark.parametrize("name", SMALL)
def test_every_route_agrees_with_every_path(name, method, only, monkeypatch):
    problem, start, samples = SMALL[name], np.array([0.5, -1.0]), 4
    mean, covariance = enumerated(problem, method, samples, start)
    variance = np.trace(problem.covariance @ covariance)
    for route in ["stepping"] if method in SCHEDULED else ["squaring", "stepping", "krylov"]:
        monkeypatch.undo()
        only(route)
        found = exact_error(problem, method, samples, start)
        assert found.risk == pytest.approx(variance + problem.excess_risk(mean), rel=1e-10), route
        assert found.variance == pytest.approx(variance, rel=1e-9, abs=1e-16), route
        np.testing.assert_allclose(found.mean, mean, rtol=1e-10, err_msg=route)
        np.testing.assert_allclose(
            found.covariance, covariance, atol=1e-9 * covariance.max() + 1e-16, err_msg=route
        )


@pytest.mark.parametrize(
    "method", [SGD(0.1), MiniBatch(0.2, 3), TDC(0.05, 0.1), Extrapolated(TDC(0.02, 0.1))]
)
def test_the_simulator_with_a_trace_is_the_plain_loop(method, on_path):
    problem = RewardProcess(P, X, R, G, 0.3, behaviour=B, initial=[0, 1], trace=0.7)
    blocks = problem.path_with_moves(np.random.default_rng(np.random.SeedSequence(4, spawn_key=(0, 0))))
    _, response, _, moves = (np.concatenate(part) for part in zip(next(blocks), next(blocks), strict=True))
    path = (moves[:301, 0] < 0).astype(int)
    expected = plain_estimate(problem, method, path, response[:300] - R[path[:-1], path[1:]], np.ones(2))
    assert path[0] == 1
    np.testing.assert_allclose(simulate_weights(problem, method, 300, 1, 4, start=1)[0], expected, rtol=1e-10)


@pytest.mark.parametrize("method", [SGD(0.3), DataDrop(0.3, 2), Parallel(0.3, 2), TDC(0.2, 0.3)], ids=repr)
@pytest.mark.parametrize("name", SMALL)
def test_simulation_agrees(name, method):
    found = exact_error(SMALL[name], method, [4, 30], start=[1, -1])
    weights = simulate_weights(SMALL[name], method, [4, 30], 400, seed=0, start=[1, -1])
    assert is_near(weights, found.mean)
    assert is_near(SMALL[name].risk_of_errors(weights - SMALL[name].optimum), found.risk)


@pytest.mark.parametrize("leaving", [0.02, 0.9])
@pytest.mark.parametrize("features", [X, np.eye(2)], ids=["dense", "axes"])
def test_tuned_kernels_begin_at_the_first_law(leaving, features):
    problem = FiniteProblem(
        (1 - leaving) * np.eye(2) + leaving * np.eye(2)[::-1], features, R[0], initial=[1, 0]
    )
    for method in SGD(0.3), DataDrop(0.3, 2), Parallel(0.3, 2), Replay(0.3, 1, gap=3):
        expected = exact_error(problem, method, 4, average=False).mean
        assert is_near(simulate_weights(problem, method, 4, 4000, seed=0, average=False), expected)


@pytest.mark.parametrize("method", [LeastSquares(), TDC(0.002, 0.02), SGD(0.002)], ids=repr)
def test_methods_with_a_trace_reach_its_fixed_point(method):
    problem = RewardProcess(P, [1, 0.4], R, G, behaviour=B, trace=0.8)
    other = RewardProcess(P, [1, 0.4], R, G, behaviour=B).optimum
    assert simulate_risk(problem, method, 10**6, 2, seed=0).max() < problem.excess_risk(other) / 50


def test_a_full_trace_fits_the_true_values():
    values = np.linalg.solve(np.eye(2) - P * G, (P * R).sum(axis=1))
    expected = FiniteProblem(B, [1, 0.4], values).optimum
    np.testing.assert_allclose(RewardProcess(P, [1, 0.4], R, G, behaviour=B, trace=1).optimum, expected)


def lifted(problem, places=520, trace=0.0):
    """The same samples from a sparse chain that also walks, unseen, among some places."""
    here = np.arange(places)
    onward = [(here + 1) % places, here, *np.random.default_rng(0).integers(places, size=(2, places))]
    walk = sparse.csr_array((np.full(4 * places, 0.25), (np.tile(here, 4), np.concatenate(onward))))

    def lift(values):
        if np.ndim(values) == 2:
            return sparse.kron(values, walk > 0)
        return np.repeat(values, places) if np.ndim(values) else values

    return RewardProcess(
        sparse.kron(problem.transition, walk),
        problem.features.repeat(places, axis=0),
        *map(lift, (problem.reward, problem.discount, problem.noise_variance)),
        behaviour=None if problem.behaviour is problem.transition else sparse.kron(problem.behaviour, walk),
        initial=None if problem.starts_stationary else np.kron(problem.initial, here == 0),
        trace=trace,
    )


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("by move", SGD(0.1)),
        ("off-policy", TDC(0.1, 0.1)),
        ("first state", DataDrop(0.1, 2)),
        ("periodic", SGD(0.1)),
    ],
)
def test_a_large_sparse_chain_has_the_errors_of_the_small_one_behind_it(name, method):
    small, large = SMALL[name], lifted(SMALL[name])
    assert sparse.issparse(large.behaviour) and large.period == small.period
    found, expected = (exact_error(each, method, [30, 10**9, math.inf]) for each in (large, small))
    for part in "risk", "mean", "variance", "covariance":
        np.testing.assert_allclose(getattr(found, part), getattr(expected, part), rtol=1e-6, atol=1e-17)
    assert is_near(simulate_risk(large, method, 30, 300, seed=0), expected.risk[0])
    assert stable_step(large, SGD) == pytest.approx(stable_step(small, SGD), rel=1e-4)


@pytest.mark.parametrize("method", [SGD(0.1), DataDrop(0.1, 2), MiniBatch(0.1, 3)], ids=repr)
@pytest.mark.parametrize("initial", [None, [0.7, 0, 0.3, 0, 0, 0]])
def test_krylov_spaces_keep_the_phases_of_a_period_for_ever(method, initial, only):
    rng = np.random.default_rng(0)
    transition = np.kron(np.roll(np.eye(3), 1, 1), [[0.8, 0.2], [0.4, 0.6]])
    problem = RewardProcess(transition, rng.normal(size=(6, 2)), rng.normal(size=6), 0.5, 1, initial=initial)
    samples = [50, 10**9, 10**9 + 7, 10**17]
    expected = [exact_risk(problem, method, samples, average=each) for each in (True, False)]
    only("krylov")
    found = [exact_risk(problem, method, samples, average=each) for each in (True, False)]
    np.testing.assert_allclose(found, expected, rtol=1e-7)


def test_a_large_sparse_chain_has_the_fixed_point_of_a_trace():
    expected = RewardProcess(P, X[:, 0], R, G, behaviour=B, trace=0.9).optimum
    large = lifted(RewardProcess(P, X[:, 0], R, G, behaviour=B), trace=0.9)
    np.testing.assert_allclose(large.optimum, expected, rtol=1e-10)


def test_the_limit_of_independent_samples_is_the_known_one():
    """One feature of 1: the last iterate has the variance step/(2 − step) times that of the response."""
    problem = FiniteProblem(np.full((2, 2), 0.5), [1, 1], [0, 2], noise_variance=3)
    last, averaged = (exact_error(problem, SGD(0.5), math.inf, 9, average=each) for each in (False, True))
    np.testing.assert_allclose([last.risk, last.variance, last.covariance[0, 0]], 4 / 3, rtol=1e-10)
    assert averaged.risk < 1e-28 and averaged.variance == 0 and averaged.covariance.tolist() == [[0]]


@pytest.mark.parametrize("average", [True, False])
@pytest.mark.parametrize("method", CONSTANT, ids=lambda method: method.label)
@pytest.mark.parametrize(
    "problem", [SMALL["off-policy"], SMALL["dependent"], RING], ids=["off", "flat", "ring"]
)
def test_the_limit_is_where_the_curve_ends(problem, method, average):
    found = exact_error(problem, method, [10**12, math.inf], start=1, average=average)
    for part in found.risk, found.mean, found.variance, found.covariance:
        np.testing.assert_allclose(part[1], part[0], rtol=1e-7, atol=1e-9)
    alone = exact_error(problem, method, np.inf, start=1, average=average)
    np.testing.assert_allclose([alone.risk, alone.variance], [found.risk[1], found.variance[1]], atol=1e-25)


@pytest.mark.parametrize("first", np.eye(3))
def test_a_cycle_is_seen_where_two_of_its_phases_agree(first):
    episodes = RewardProcess(np.roll(np.eye(3), 1, 1), [1, 0.5, 0], [1, 2, 0], [1, 0, 0], 0.1, initial=first)
    with pytest.raises(ValueError, match="period of 3"):
        exact_risk(episodes, SGD(0.3), math.inf, average=False)


def test_an_average_has_its_limit_on_a_chain_whose_variance_falls_slowly():
    """With a feature of 1, an average tends to the mean response."""
    sticky = FiniteProblem([[1 - 1e-8, 1e-8], [1e-8, 1 - 1e-8]], [1, 1], [0, 2])
    assert exact_risk(sticky, SGD(0.1), math.inf) < 1e-18


@pytest.mark.parametrize("problem", [boyan(), RING, SMALL["off-policy"]], ids=["boyan", "ring", "off"])
def test_an_average_at_a_short_step_has_the_variance_of_least_squares(problem):
    """Polyak and Ruppert's limit, for a window of half the samples."""
    found = exact_error(problem, SGD(1e-7), 10**15)
    expected = pytest.approx(2 * least_squares_limit(problem) / 10**15, rel=1e-4, abs=0)
    assert found.variance == expected and np.trace(problem.covariance @ found.covariance) == expected


@pytest.mark.parametrize("kind", [SGD, lambda step: TDC(step, 2 * step)], ids=["TD", "TDC"])
@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_each_run_of_an_extrapolation_gains_an_order(order, kind):
    problem = RewardProcess(*THREE)
    biases = [exact_risk(problem, Extrapolated(kind(step), order), math.inf) ** 0.5 for step in (1e-3, 2e-3)]
    assert math.log2(biases[1] / biases[0]) == pytest.approx(order, abs=0.1)


def test_on_bairds_example_td_diverges_at_every_step_and_tdc_does_not():
    assert stable_step(baird(), SGD) == 0
    assert np.isposinf(exact_risk(baird(), SGD(0.01), [10**9, math.inf], BAIRDS_START)).all()
    assert np.isposinf(exact_error(baird(), SGD(1e-6), math.inf, BAIRDS_START).covariance).all()
    assert exact_risk(baird(), SGD(0.01), 10**9) == 0  # from the fixed point, where no residual moves it
    cured = exact_error(baird(), TDC(0.005, 0.05), math.inf, BAIRDS_START)
    unseen = np.linalg.svd(baird().features)[2][-1]
    assert cured.risk < 1e-20
    curve = exact_error(baird(), TDC(0.005, 0.05), [1000, 10**9], BAIRDS_START)
    np.testing.assert_allclose(curve.mean[0], exact_error(baird(), TDC(0.005, 0.05), 1000, BAIRDS_START).mean)
    np.testing.assert_allclose(cured.mean, unseen * (unseen @ BAIRDS_START), rtol=1e-9)


@pytest.mark.parametrize("noise", [0, 1e-12, 1e-5])
def test_krylov_spaces_keep_the_mean_of_a_far_start(noise, only):
    problem = RewardProcess(*THREE[:2], np.zeros(3), 0.9, noise, behaviour=UNIFORM)
    arguments = problem, TDC(0.01, 0.05), [300, 1000, 10**4, 10**9], [3, -1]
    expected = exact_error(*arguments, average=False)
    only("krylov")
    np.testing.assert_allclose(
        exact_error(*arguments, average=False).mean, expected.mean, rtol=1e-7, atol=1e-12
    )


def random_process(seed):
    rng = np.random.default_rng(seed)
    states, dimension = rng.integers(2, 6), rng.integers(1, 4)
    transition, other = rng.dirichlet(np.ones(states), (2, states))
    features, (reward, discount) = rng.normal(size=(states, dimension)), rng.random((2, states, states))
    return RewardProcess(transition, features, reward, discount, 0.1, behaviour=(transition + other) / 2)


class Forgetful(SGD):
    """It never touches its memory, which so neither grows nor fades."""

    memory_vectors = 1


KINDS = [
    SGD,
    TDC,
    Extrapolated,
    Forgetful,
    *(lambda step, k=k: k(step, 3) for k in (DataDrop, Parallel, MiniBatch)),
]


@pytest.mark.parametrize(
    ("problem", "kind"),
    [(boyan(), SGD), (RING, SGD), (two_point_chain(1e-3), SGD), (baird(), lambda step: TDC(step, 10 * step))]
    + [(random_process(seed), KINDS[seed % len(KINDS)]) for seed in range(14)],
)
def test_the_risk_is_bounded_just_below_the_stable_step_and_not_just_above(problem, kind):
    step = stable_step(problem, kind)
    methods = (
        kind.sized(s, 1) if isinstance(kind, type) else kind(s) for s in (0.9999 * step, 1.0001 * step)
    )
    start = np.arange(problem.dimension) + 1.0
    below, above = (exact_risk(problem, method, 10**11, start, average=False) for method in methods)
    assert np.isfinite(below) and above == np.inf


def test_an_implicit_update_is_stable_at_any_step():
    class Implicit(SGD):
        def update(self, w, memory, x, residual, step):
            w += step * residual * x / (1 + step * (x * x).sum())

    assert stable_step(two_point_chain(0.1), Implicit) == math.inf


def test_tdc_on_the_rows_of_a_regression_is_sgd():
    rows = np.random.default_rng(0).normal(size=(64, 3))
    found = [StreamRegressor(each).fit(rows[:, :2], rows[:, 2]).coef_ for each in (TDC(0.05, 0.1), SGD(0.05))]
    np.testing.assert_allclose(*found, rtol=1e-12)


def test_tuning_takes_a_trace_and_an_off_policy_method():
    traced, off_policy = RewardProcess(*THREE, trace=0.9), RewardProcess(*THREE, behaviour=UNIFORM)
    for problem, kind in (traced, SGD), (off_policy, TDC):
        risks = simulate_risk(problem, tune(problem, kind, 2000), 2000, 50, seed=1)
        assert risks.mean() < problem.excess_risk(np.zeros(2)) / 20


def test_labelled_moves_are_aligned_in_rows_and_columns():
    def frame(values, rows="ab", columns="ab"):
        return pd.DataFrame(values, list("ab"), list("ab")).loc[list(rows), list(columns)]

    given = {"behaviour": frame(B, "ba", "ba"), "initial": pd.Series({"b": 1, "a": 0})}
    found = RewardProcess(frame(P), X, frame(R, "ba"), frame(G, "ab", "ba"), **given)
    expected = RewardProcess(P, X, R, G, behaviour=B, initial=[0, 1])
    assert exact_risk(found, SGD(0.1), 9) == exact_risk(expected, SGD(0.1), 9)


def test_a_discount_of_one_is_allowed_where_the_policy_comes_to_rest():
    problem = RewardProcess([[0.5, 0.5], [0, 1]], [1, 0], [1, 0], 1, behaviour=B)
    np.testing.assert_allclose(problem.optimum, [2])


FAIR = np.full((2, 2), 0.5)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (
            lambda: RewardProcess(P, X, R, G, behaviour=[[0, 1], [0.5, 0.5]]),
            "never makes the move from state 0 to 0",
        ),
        (lambda: RewardProcess(P, X, R, G, behaviour=np.eye(2)), "behaviour is reducible"),
        (lambda: RewardProcess(P, X, R, G, behaviour=UNIFORM), "behaviour must have transition's shape"),
        (lambda: RewardProcess(P, X, R, G, behaviour=2 * B), "row 0 of behaviour must sum to 1"),
        (lambda: RewardProcess(P, X, R, 1), "discount of 1 the value of state 0 is infinite"),
        (lambda: RewardProcess(np.eye(2), X, R, [0, 1], behaviour=B), "value of state 1 is infinite"),
        (
            lambda: RewardProcess([[0, 1], [0, 1]], [1, 2], [1, 1], 5 / 6, behaviour=FAIR),
            "fixed point does not exist",
        ),
        (lambda: RewardProcess(P, X, R, -G), "discount must be from 0 to 1"),
        (lambda: RewardProcess(P, X, R, 1.5), "discount must be from 0 to 1"),
        (lambda: RewardProcess(P, X, R, [[1, 0], [1]]), "discount must"),
        (lambda: RewardProcess(P, X, UNIFORM, G), "reward must have an entry for each"),
        (lambda: RewardProcess(P, X, R, G, trace=1.1), "trace must be from 0 to 1"),
        (lambda: RewardProcess(P, X, R, G, initial=[1, 1]), "initial must be probabilities"),
        (lambda: FiniteProblem(P, X, R[0], initial=1), "initial must have an entry for each"),
        (lambda: RING.mixing_time, "periodic, with period 2"),
        (lambda: exact_risk(RewardProcess(*THREE, trace=0.5), SGD(0.1), 9), "cannot follow a trace"),
        (lambda: exact_risk(RING, SGD(root), math.inf), "limit of a schedule"),
        (lambda: exact_risk(RING, SGD(1e-30), math.inf), "has not settled"),
        (lambda: exact_risk(two_point_chain(1e-40), SGD(0.1), math.inf), "has not settled"),
        (lambda: exact_risk(RING, SGD(0.1), [math.inf, 9]), "samples must be"),
        (lambda: exact_risk(SMALL["periodic"], SGD(0.1), math.inf, average=False), "period of 2"),
        (lambda: simulate_risk(RING, SGD(0.1), math.inf, 1, 0), "samples must be"),
        (lambda: stable_step(RING, LeastSquares), "a step and no size"),
        (lambda: stable_step(RING, DataDrop), "a step and no size"),
        (lambda: stable_step(RING, SGD(0.1)), "a step and no size"),
        (lambda: stable_step(RING, lambda step: SGD(root)), "constant step"),
        (lambda: TDC(0.1, 0), "second_step must be a positive"),
        (lambda: Extrapolated(SGD(0.1), order=0), "order must be"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_lanes_give_an_update_the_moves_of_the_path(request):
    """A cycle with no noise has one path, so the two simulators must agree."""
    cycle, rng = np.roll(np.eye(5), 1, axis=1), np.random.default_rng(0)
    by_state = rng.normal(size=(5, 3)) / 3, rng.normal(size=5), rng.uniform(size=5)
    arguments = RewardProcess(cycle, *by_state, initial=np.eye(5)[1], trace=0.6), TDC(0.1, 0.2), 500, 3, 0
    in_lanes = simulate_weights(*arguments)
    request.getfixturevalue("on_path")
    np.testing.assert_allclose(in_lanes, simulate_weights(*arguments), rtol=1e-10)
