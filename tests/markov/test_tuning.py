import os
from dataclasses import dataclass, replace

import numpy as np
import pytest

from beyond_iid.markov import (
    SGD,
    DataDrop,
    Extrapolated,
    GaussianAR,
    LeastSquares,
    MiniBatch,
    Parallel,
    Replay,
    ReverseReplay,
    RewardProcess,
    axes_chain,
    exact_risk,
    simulate_risk,
    tune,
    two_point_chain,
)


@pytest.mark.parametrize("kind", [SGD, DataDrop, MiniBatch, Extrapolated])
@pytest.mark.parametrize("problem", [two_point_chain(0.05), axes_chain(2, 0.1)], ids=repr)
def test_no_point_of_a_grid_does_better(problem, kind):
    best = tune(problem, kind, 3000, start=1)
    sizes = [1, 2, 3, 5, 10, 20, 50, 100, 300] if kind.size_name() else [1]
    grid = [kind.sized(step, size) for step in np.geomspace(1e-3, 2, 24) for size in sizes]
    assert type(best) is kind
    # The search stops within 4% of the best step, where the risk is flat to second order.
    assert exact_risk(problem, best, 3000, 1) <= 1.01 * min(
        exact_risk(problem, each, 3000, 1) for each in grid
    )


def test_a_function_gives_the_family():
    problem = two_point_chain(0.1)
    best = tune(problem, lambda size_of_step: DataDrop(size_of_step, 7), 1000, start=1)
    assert best.spacing == 7
    risks = [exact_risk(problem, DataDrop(best.step * k, 7), 1000, 1) for k in (1, 0.8, 1.25)]
    assert np.argmin(risks) == 0


def test_simulated_trials_share_their_seed(monkeypatch):
    def noting(problem, method, samples, replicates, seed, start):
        seeds.append(seed)
        return simulate_risk(problem, method, samples, replicates, seed, start)

    problem, seeds = GaussianAR(10, 0.1, noise_variance=1e-4), []
    monkeypatch.setattr("beyond_iid.markov.tuning.simulate_risk", noting)
    best = tune(problem, Replay, 2000, start=1, replicates=8, seed=5)
    assert len(seeds) > 10 and set(seeds) == {5} and best.buffer > 1
    fresh = [simulate_risk(problem, each, 2000, 100, seed=1, start=1).mean() for each in (best, SGD(0.01))]
    assert fresh[0] < fresh[1] / 2


def holds_on_fresh_runs(problem, kind, samples):
    best = tune(problem, kind, samples, start=1)
    inner = best.algorithm if kind is Extrapolated else best
    half = replace(inner, step=inner.step / 2)
    risk, at_half = (
        simulate_risk(problem, each, samples, 4000, seed=1, start=1).mean()
        for each in (best, Extrapolated(half) if kind is Extrapolated else half)
    )
    print(f"\n{best!r}: {risk:.2g}, which is {risk / at_half:.2g} of the risk at half the step")
    return np.isfinite(risk) and risk <= 3 * at_half


@pytest.mark.parametrize("kind", [SGD, Replay])
def test_a_step_at_which_rare_runs_diverge_is_not_chosen(kind):
    assert holds_on_fresh_runs(GaussianAR(2, 0.1, noise_variance=0.01), kind, 1000)


@pytest.mark.parametrize("case", range(int(os.environ.get("BEYOND_IID_PROBLEMS", 7))))
def test_a_simulated_choice_holds_on_fresh_runs(case):
    kinds, rng = (
        [SGD, Replay, ReverseReplay, MiniBatch, Parallel, DataDrop, Extrapolated],
        np.random.default_rng([7, case]),
    )
    problem = GaussianAR(rng.integers(1, 7), 10 ** rng.uniform(-1.5, -0.5), 10 ** rng.uniform(-4, -1))
    assert holds_on_fresh_runs(problem, kinds[case % 7], rng.integers(200, 2000))


@pytest.mark.parametrize("noise", [0, 1])
def test_from_the_optimum_a_short_step_wins(noise):
    problem = GaussianAR(1, 0.05, noise)
    assert simulate_risk(problem, tune(problem, SGD, 200, start=0), 200, 100, seed=1).mean() <= 1e-3 * noise


@pytest.mark.parametrize(("optimum", "start"), [(0, 1), (2, 0)])
def test_the_default_start_leaves_something_to_learn(optimum, start):
    problem = GaussianAR(2, 0.3, 0.01, optimum)
    assert tune(problem, SGD, 200) == tune(problem, SGD, 200, start)


def test_sizes_that_a_class_refuses_are_passed_over():
    @dataclass(frozen=True)
    class Sparse(DataDrop):
        def __post_init__(self):
            self._require_count("spacing", minimum=3)

    assert tune(two_point_chain(0.1), Sparse, 1000, start=1).spacing >= 3


def test_least_squares_has_nothing_to_tune():
    assert tune(two_point_chain(0.1), LeastSquares, 100) == LeastSquares()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((two_point_chain(0.1), SGD(0.1), 100), "kind must be a class"),
        ((two_point_chain(0.1), SGD, 0), "samples"),
        ((two_point_chain(0.1), SGD, 100, [1, 2]), "start"),
        (("chain", SGD, 100), "problem must be"),
        ((GaussianAR(10, 0.1), Replay, 10**10), "by simulation takes about"),
    ],
)
def test_bad_requests_are_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        tune(*arguments)


@pytest.mark.parametrize("seed", [20, 30, 42, 54, 67, 76])
def test_the_deepest_dip_of_a_short_run_is_found(seed):
    """On a cycle with no noise, the risk has several dips in the step, some sharp or very short."""
    rng, samples = np.random.default_rng(seed), [5, 20, 50][seed % 3]
    features = rng.normal(size=(3, 1 + seed % 2))
    problem = RewardProcess(np.roll(np.eye(3), 1, axis=1), features, rng.normal(size=3), 0.9)
    steps = np.geomspace(0.01, 30, 120) / np.trace(problem.covariance)
    least = min(exact_risk(problem, SGD(step), samples) for step in steps)
    assert exact_risk(problem, tune(problem, SGD, samples), samples) <= 1.02 * least
