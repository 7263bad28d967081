"""What `simulate_risk` promises whatever the kernel: refusals, divergence, memory and repeatability."""

import os
import signal
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from llvmlite import binding
from scipy import stats

from beyond_iid.markov import (
    SGD,
    DataDrop,
    FiniteProblem,
    GaussianAR,
    MiniBatch,
    Parallel,
    Replay,
    ReverseReplay,
    RewardProcess,
    VectorAR,
    axes_chain,
    exact_risk,
    simulate_risk,
    simulate_weights,
)
from beyond_iid.markov.engine import batches
from beyond_iid.markov.finite.paths import sample_paths
from beyond_iid.native.vectors import native_lanes

AR, STICKY, QUICK = GaussianAR(5, 0.3, 1.0), axes_chain(3, 0.02), axes_chain(3, 0.5)
DENSE = FiniteProblem(QUICK.transition, [[1, 0], [0.6, 0.8], [-0.3, 0.5]], [1, -0.5, 0.25], 0.5)
WIDE = FiniteProblem(QUICK.transition, np.cos(np.arange(57).reshape(3, 19) ** 2) / 4, [1, -0.5, 0.25], 0.5)
KERNELS = {
    "ar": (AR, lambda step: SGD(step)),
    "ar-reduced": (GaussianAR(12, 0.3, 1.0), lambda step: DataDrop(step, 2)),
    "ar-rounds": (AR, lambda step: MiniBatch(step, 3)),
    "ar-replay": (AR, lambda step: Replay(step, 10, gap=2)),
    "stays": (STICKY, lambda step: SGD(step)),
    "axes": (axes_chain(7, 0.02), lambda step: Parallel(step, 4)),
    "moves": (RewardProcess(QUICK.transition, np.eye(3), [1, 0, 2], 0.5, 1, trace=0.5), SGD),
    "vector": (
        VectorAR(np.cos(np.arange(81).reshape(9, 9) ** 2) / 4, 0.05 * np.eye(9) + 0.02),
        lambda step: Replay(step, 4),
    ),
    "wide": (WIDE, lambda step: Replay(step, 6)),
    "wide-moves": (RewardProcess(WIDE.transition, WIDE.features, [1, 0, 2], 0.5, 1, trace=0.5), SGD),
    "dense": (DENSE, lambda step: SGD(step)),
    "dense-rounds": (DENSE, lambda step: ReverseReplay(step, 5, gap=1)),
}
every_kernel = pytest.mark.parametrize(("problem", "algorithm"), KERNELS.values(), ids=KERNELS)


@pytest.mark.parametrize(
    ("cause", "build"),
    [
        *[("step", lambda bad=bad: SGD(bad)) for bad in (0, -1, np.nan, np.inf, "0.1", True, None)],
        *[("spacing", lambda bad=bad: DataDrop(0.1, bad)) for bad in (0, 1.5, 2**63)],
        ("instances", lambda: Parallel(0.1, -2)),
        ("buffer", lambda: Replay(0.1, 0)),
        ("gap", lambda: Replay(0.1, 5, gap=-1)),
        ("gap", lambda: ReverseReplay(0.1, 5, gap=0.5)),
        ("batch", lambda: MiniBatch(0.1, 0)),
        *[("epsilon", lambda bad=bad: GaussianAR(3, bad)) for bad in (0, -0.1, 1.01, np.nan)],
        ("dimension", lambda: GaussianAR(0, 0.5)),
        ("noise_variance", lambda: GaussianAR(3, 0.5, -1)),
        *[("optimum", lambda bad=bad: GaussianAR(2, 0.5, 0, bad)) for bad in ([1], [1, np.inf], [[1], 2])],
    ],
)
def test_a_bad_algorithm_or_problem_is_refused_by_name(cause, build):
    with pytest.raises(ValueError, match=cause):
        build()


@pytest.mark.parametrize("function", [simulate_risk, simulate_weights])
@pytest.mark.parametrize("problem", [GaussianAR(12, 0.5), STICKY], ids=["ar", "finite"])
@pytest.mark.parametrize(
    ("cause", "changes"),
    [
        ("problem", {"problem": np.eye(2)}),
        ("algorithm", {"algorithm": SGD}),
        *[("samples", {"samples": bad}) for bad in (0, 2.5, "10", [], [10, 5], [[10]], np.inf, None)],
        ("too few samples", {"algorithm": Replay(0.1, 8, gap=3)}),
        *[("replicates", {"replicates": bad}) for bad in (0, -1, 1.5, range(0), range(-1, 2), [0, 1])],
        *[("seed", {"seed": bad}) for bad in (-1, 0.5, None, np.random.default_rng(0))],
        *[("start", {"start": bad}) for bad in ([1, 2], np.nan, "a", 1j)],
        ("threads", {"threads": 0}),
        ("average", {"average": "no"}),
        ("buffer=10000000000000.*GB", {"algorithm": Replay(0.1, 10**13), "samples": 10**14}),
        ("instances=10000000000000.*GB", {"algorithm": Parallel(0.1, 10**13), "samples": 10**14}),
        ("replicates.*GB", {"replicates": 10**14}),
    ],
)
def test_a_bad_argument_is_refused_by_name(function, problem, cause, changes):
    arguments = {"problem": problem, "algorithm": SGD(0.1), "samples": 10, "replicates": 2, "seed": 0}
    with pytest.raises(ValueError, match=cause):
        function(**arguments | changes)


@every_kernel
@pytest.mark.parametrize("step", [50.0, 1e300])
@pytest.mark.filterwarnings("error")
def test_a_diverging_step_gives_inf_and_no_warning(problem, algorithm, step):
    for function in simulate_risk, simulate_weights:
        assert (function(problem, algorithm(step), 6000, 3, 0, start=1.0) == np.inf).all()


def test_a_diverged_replicate_leaves_its_neighbours_alone():
    slow = FiniteProblem([[1 - 1e-9, 1e-9], [1e-9, 1 - 1e-9]], [1, 10], [0, 0], 1.0)
    risks, states = simulate_risk(slow, SGD(0.5), 1000, 32, 0), sample_paths(slow, 1, 32, 0)[:, 0]
    assert 0 < states.sum() < 32
    np.testing.assert_array_equal(np.isfinite(risks), states == 0)


@every_kernel
def test_a_run_of_years_is_refused_with_an_estimate(problem, algorithm):
    with pytest.raises(ValueError, match=r"1e\+18 samples would take about \S+ years"):
        simulate_risk(problem, algorithm(0.1), 10**18, 2, 0)


@every_kernel
@pytest.mark.filterwarnings("error")
def test_a_run_of_hours_is_announced(problem, algorithm):
    with pytest.raises(RuntimeWarning, match=r"would take roughly \S+ (hours|days)"):
        simulate_risk(problem, algorithm(0.1), 10**12, 8, 0)


@pytest.mark.filterwarnings("ignore:.*would take")
def test_ctrl_c_ends_a_round_that_would_last_for_days():
    simulate_risk(AR, MiniBatch(0.1, 2), 4, 1, 0)  # compiled first
    threads = threading.active_count()
    timer = threading.Timer(0.2, signal.pthread_kill, [threading.main_thread().ident, signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        simulate_risk(AR, MiniBatch(0.1, 10**13), 2 * 10**13, 1, 0)
    timer.join()
    assert threading.active_count() == threads


@pytest.mark.parametrize("name", ["ar-rounds", "ar-replay", "dense-rounds"])
def test_a_kernel_that_is_asked_to_stop_takes_no_step(name, monkeypatch):
    def flagged(stop):
        threading.Event.__init__(stop)
        stop.flag = np.ones(1, bool)

    monkeypatch.setattr(batches.Stop, "__init__", flagged)
    problem, algorithm = KERNELS[name]
    np.testing.assert_allclose(simulate_weights(problem, algorithm(0.2), 100, 2, 0, 1.0, average=False), 1)


@every_kernel
def test_a_run_in_the_background_gives_the_same_result(problem, algorithm, monkeypatch):
    usual = simulate_risk(problem, algorithm(0.2), 700, 11, 4)
    monkeypatch.setattr(batches, "_CALL_WORK", 1)
    np.testing.assert_array_equal(simulate_risk(problem, algorithm(0.2), 700, 11, 4), usual)


def peak_memory(*arguments):
    tracemalloc.start()
    try:
        simulate_risk(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@every_kernel
def test_memory_does_not_grow_with_samples(problem, algorithm):
    _, short, long = (peak_memory(problem, algorithm(0.1), samples, 2, 0) for samples in (100, 1e3, 2e6))
    assert long < short + 20_000  # a hundredth of a byte a sample


@every_kernel
@pytest.mark.parametrize("function", [simulate_risk, simulate_weights])
def test_results_do_not_depend_on_threads_shards_or_batches(function, problem, algorithm, monkeypatch):
    def run(replicates, threads=1):
        return function(problem, algorithm(0.2), [50, 700], replicates, 4, start=1.0, threads=threads)

    whole = run(37)
    assert len(np.unique(whole, axis=0)) == 37
    np.testing.assert_array_equal(run(37, threads=3), whole)
    np.testing.assert_array_equal(
        np.concatenate([run(range(n, min(n + 5, 37))) for n in range(0, 37, 5)]), whole
    )
    np.testing.assert_array_equal(run(range(36, 0, -7)), whole[36:0:-7])
    monkeypatch.setattr(batches, "_BATCH_FLOATS", 1)
    np.testing.assert_array_equal(run(37), whole)


@pytest.mark.parametrize("name", [name for name in KERNELS if name != "ar-replay"])  # it has one width
def test_results_do_not_depend_on_the_lane_width(name, monkeypatch):
    (problem, algorithm), found = KERNELS[name], []
    simulate = simulate_risk if name == "ar-reduced" else simulate_weights  # that kernel has no weights
    for lanes in 1, 4, 8:
        monkeypatch.setattr("beyond_iid.markov.engine.lanes.native_lanes", lambda lanes=lanes: lanes)
        found.append(simulate(problem, algorithm(0.2), 700, 11, 4, start=1.0))
    np.testing.assert_array_equal(found[:2], found[1:])


@every_kernel
def test_a_curve_holds_the_runs_of_each_length(problem, algorithm):
    counts = [24, 24, 100, 150, 3000]
    separate = [simulate_risk(problem, algorithm(0.2), count, 3, 0, start=1.0) for count in counts]
    curve = simulate_risk(problem, algorithm(0.2), np.array(counts), 3, 0, start=1.0)
    np.testing.assert_allclose(curve.T, separate, rtol=1e-8)


@pytest.mark.parametrize("algorithm", [SGD(0.3), DataDrop(0.3, 2), Parallel(0.3, 4)], ids=repr)
@pytest.mark.parametrize("transition", [STICKY.transition, QUICK.transition], ids=["sticky", "quick"])
def test_the_mean_risk_is_the_exact_one(transition, algorithm):
    problem = FiniteProblem(transition, DENSE.features, DENSE.response, [0.25, 1, 0])
    risks = simulate_risk(problem, algorithm, 400, 20_000, 0, start=1.0)
    assert abs(risks.mean() - exact_risk(problem, algorithm, 400, start=1.0)) < 5 * stats.sem(risks)


@pytest.mark.parametrize("leaving", [0.003, 0.05, 0.9])
def test_paths_start_stationary_and_follow_the_matrix(leaving):
    moves = np.array([[0, 0.7, 0.3], [0.2, 0, 0.8], [1, 0, 0]])
    problem = FiniteProblem((1 - leaving) * np.eye(3) + leaving * moves, np.eye(3), np.zeros(3))
    paths = sample_paths(problem, 700, 4000, 0)
    assert stats.chisquare(np.bincount(paths[:, 0]), 4000 * problem.stationary).pvalue > 1e-6
    counts = np.bincount((3 * paths[:, :-1] + paths[:, 1:]).ravel(), minlength=9).reshape(3, 3)
    expected, possible = counts.sum(axis=1, keepdims=True) * problem.transition, problem.transition > 0
    assert not counts[~possible].any()
    assert stats.chisquare(counts[possible], expected[possible], ddof=2).pvalue > 1e-6


def test_a_path_holds_more_states_than_a_byte_does():
    assert np.unique(sample_paths(axes_chain(300, 0.05), 200_000, 1, 0)).tolist() == list(range(300))


def digest():
    runs = [
        simulate_risk(problem, algorithm(0.2), 3000, 9, 0, 1.0) for problem, algorithm in KERNELS.values()
    ]
    return np.concatenate(runs).tobytes().hex()


@pytest.mark.parametrize("processor", ["haswell", "generic"])
def test_a_processor_with_narrower_vectors_gives_the_same_bits(processor):
    if processor == "haswell" and not binding.get_host_cpu_features().get("avx2"):
        pytest.skip("this processor cannot run AVX2")
    environment = os.environ | {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": ""}
    other = subprocess.run([sys.executable, __file__], env=environment, capture_output=True, text=True)
    assert other.stdout.split() == ["4", digest()], other.stderr


if __name__ == "__main__":
    print(native_lanes(), digest())
