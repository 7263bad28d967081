"""The rough risks and the guesses by which `tune` ranks settings, against exact risks."""

from itertools import product

import numpy as np
import pytest

from beyond_iid.markov import (
    SGD,
    DataDrop,
    FiniteProblem,
    Parallel,
    RewardProcess,
    exact_error,
    exact_risk,
    tune,
    tuning,
)
from beyond_iid.markov.exact import implicit, krylov_costs, squaring
from beyond_iid.markov.exact.limits import RouteResult
from beyond_iid.markov.exact.risk import guessed_risks, rough_risk
from beyond_iid.markov.finite.transitions import mean_law


def chain(shape, kind="regression", states=4, dimension=2, flat=1.0, initial=None):
    rng, stay, parity = np.random.default_rng(1), np.eye(states), np.arange(states) % 2
    jumps, alike = rng.dirichlet(np.ones(states), states), parity[:, None] == parity
    transition = {
        "restless": jumps,
        "sticky": stay + 1e-2 * jumps,
        "slow": stay + 1e-9 * jumps,
        "stuck": stay + 1e-15 * jumps,
        "blocks": jumps * (alike + 1e-9),
        "periodic": jumps * ~alike,
        "cycle": np.roll(stay, 1, axis=1) + 1e-6 * jumps,
    }[shape]
    transition = transition / transition.sum(axis=1, keepdims=True)
    features, response = rng.normal(size=(states, dimension)) / dimension**0.5, rng.normal(size=states)
    features[:, -1] = (1 - flat) * features[:, 0] + flat * features[:, -1]
    if kind == "regression":
        return FiniteProblem(transition, features, response, 0.3, initial)
    aimed = transition * rng.uniform(0.8, 1.2, transition.shape) if kind == "off-policy" else transition
    behaviour = transition if kind == "off-policy" else None
    aimed = aimed / aimed.sum(axis=1, keepdims=True)
    return RewardProcess(aimed, features, response, 0.8, 0.3, behaviour=behaviour, initial=initial)


@pytest.fixture(autouse=True)
def treat_tiny_chains_as_larger(monkeypatch):
    monkeypatch.setattr(implicit, "cost", lambda *arguments: (1.0, 1.0))
    monkeypatch.setattr(tuning, "_QUICK", 1.0)


@pytest.mark.parametrize("samples", [30, 10**4, 10**11, 10**18])
@pytest.mark.parametrize(("kind", "flat"), [("regression", 1e-4), ("td", 1), ("off-policy", 1)])
@pytest.mark.parametrize("shape", ["restless", "slow", "blocks", "periodic", "cycle"])
def test_a_rough_risk_is_near_at_every_step(shape, kind, flat, samples):
    problem = chain(shape, kind, flat=flat)
    for step, build in product(np.geomspace(1 / samples, 0.2, 3), [SGD, lambda step: Parallel(step, 3)]):
        arguments = problem, build(step), samples, 1
        assert rough_risk(*arguments) == pytest.approx(exact_risk(*arguments), rel=2e-3, abs=1e-19)


@pytest.mark.parametrize(("fade", "error"), [(3, 2e-4), (13, 2e-4), (30, 0.5), (40, 0.5)])
def test_a_start_that_has_almost_faded_is_still_seen(fade, error):
    arguments = FiniteProblem([[1.0]], [1.0], [0.0]), DataDrop(fade / 10**12, 1), 10**12, 1
    assert rough_risk(*arguments) == pytest.approx(exact_risk(*arguments), rel=error, abs=0)


@pytest.mark.parametrize("samples", [10**4, 10**18])
@pytest.mark.parametrize("shape", ["restless", "slow", "cycle"])
def test_divergence_is_not_damped_away(shape, samples):
    arguments = chain(shape), SGD(20.0), samples, 1
    assert rough_risk(*arguments) == exact_risk(*arguments) == np.inf


@pytest.mark.parametrize("shape", ["sticky", "periodic"])
@pytest.mark.parametrize("samples", [600, 3000])
def test_copies_start_from_the_initial_law(shape, samples):
    arguments = chain(shape, "td", initial=[1, 0, 0, 0]), Parallel(0.01, 3), samples, 1
    assert rough_risk(*arguments) == pytest.approx(exact_risk(*arguments), rel=1e-3)


@pytest.mark.parametrize("copies", [400, 10**4, 10**12])
def test_very_many_copies_start_from_the_initial_law(copies):
    """After one sample each, their mean is known in closed form."""
    problem, method = chain("slow", initial=[1, 0, 0, 0]), Parallel(0.1, copies)
    found = exact_error(problem, method, copies, average=False)
    law = mean_law(problem.initial, problem.transition, copies)
    np.testing.assert_allclose(found.mean, 0.1 * (law * problem.response) @ problem.features, rtol=1e-9)
    arguments = problem, method, 1000 * copies, 1
    assert rough_risk(*arguments) == pytest.approx(exact_risk(*arguments), rel=1e-2)


def test_the_bias_of_very_many_copies_is_kept():
    arguments = chain("restless"), Parallel(0.1, 10**17), 10**18, 1
    assert rough_risk(*arguments) == pytest.approx(exact_risk(*arguments), rel=1e-2)


@pytest.mark.parametrize(
    ("problem", "method", "cause"),
    [
        (chain("stuck"), SGD(0.1), "too long for so slow a chain"),
        (chain("cycle", states=30, dimension=1), Parallel(0.1, 101), "too nearly periodic"),
    ],
)
def test_what_cannot_be_ranked_is_refused(problem, method, cause):
    with pytest.raises(ValueError, match=cause):
        rough_risk(problem, method, 10**18, 1)


@pytest.mark.parametrize("shape", ["restless", "sticky", "cycle"])
@pytest.mark.parametrize("copies", [1, 7, 301])
def test_a_guess_is_right_to_first_order(shape, copies):
    problem, method = chain(shape, "td"), Parallel(100 * copies / 10**9, copies)
    assert guessed_risks(problem, 10**9, 1)(method) == pytest.approx(
        exact_risk(problem, method, 10**9, 1), 1e-2
    )


@pytest.mark.parametrize(("shape", "samples"), [("sticky", 10**5), ("blocks", 10**12), ("restless", 10**18)])
def test_no_point_of_a_grid_does_better_than_the_tuned_instances(shape, samples):
    problem = chain(shape, dimension=1)
    best = tune(problem, Parallel, samples)
    counts = np.unique(np.geomspace(1, samples / 100, 6).astype(int)).tolist()
    grid = [
        Parallel(reach * count / samples, count) for count in counts for reach in np.geomspace(10, 200, 6)
    ]
    assert exact_risk(problem, best, samples) <= 1.01 * min(
        exact_risk(problem, each, samples) for each in grid
    )


def test_a_guess_sees_the_instances_diverge():
    problem, method = chain("restless"), Parallel(3.0, 30)
    assert guessed_risks(problem, 3000, 1)(method) > 1e10 > 1 > exact_risk(problem, SGD(0.1), 3000, 1)


def test_implicit_steps_take_over_from_a_krylov_space_that_fails(monkeypatch):
    def failing(by_resolvent, most, system, windows, gaps, wanted):
        attempts.append(by_resolvent)
        return RouteResult(np.ones((1, 1)), np.ones((1, 1)), np.zeros((1, 5)))

    attempts, arguments = [], (chain("sticky", states=40, dimension=5), SGD(0.01), 10**6, 1)
    expected = exact_risk(*arguments)
    monkeypatch.undo()
    monkeypatch.setattr(krylov_costs, "outcome", failing)
    assert rough_risk(*arguments) == pytest.approx(expected, rel=1e-4) and len(attempts) == 1


def test_tuning_needs_no_dearer_route_and_few_pairs(monkeypatch):
    def noting(system, windows, gaps, wanted):
        pairs.append(gaps[0] > 0)
        return outcome(system, windows, gaps, wanted)

    def only_for_few_rounds(route):
        return lambda *given: route(*given) if given[-3][0].stop <= 150 else pytest.fail("a dearer route")

    pairs, outcome = [], implicit.outcome
    monkeypatch.setattr(implicit, "outcome", noting)
    for dearer in squaring, krylov_costs:
        monkeypatch.setattr(dearer, "outcome", only_for_few_rounds(dearer.outcome))
    assert tune(chain("slow", "td", flat=1e-3), Parallel, 10**18).instances > 1
    assert 0 < sum(pairs) <= 13


def test_covariances_that_cancel_do_not_pass_for_a_low_risk():
    """On a near-cycle, the first-order sum over thousands of instances at a long step is negative."""
    transition = 0.999 * np.roll(np.eye(5), 1, axis=1) + 0.001 / 5
    problem = FiniteProblem(transition, [-0.3, 0.1, -0.3, 2.1, -0.9], [1.1, -0.9, 0.4, -0.9, -0.2], 0.01)
    with pytest.raises(ValueError, match="too nearly periodic"):
        rough_risk(problem, Parallel(0.9, 16666), 10**5, 0)
    parallel, alone = (exact_risk(problem, tune(problem, kind, 10**5), 10**5) for kind in (Parallel, SGD))
    assert parallel < 1.01 * alone
