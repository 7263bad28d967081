"""Classes in a user's own file: every route gives a plain NumPy loop's answer, or refuses them by name."""

import json
import pickle
from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np
import pandas as pd
import pytest
from definition import plain_iterates

from beyond_iid.cli import main
from beyond_iid.markov import (
    SGD,
    Algorithm,
    DataDrop,
    Extrapolated,
    FiniteProblem,
    GaussianAR,
    MiniBatch,
    Parallel,
    Replay,
    ReverseReplay,
    RewardProcess,
    StreamRegressor,
    exact_risk,
    simulate_risk,
    simulate_weights,
)
from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.engine.frozen import may_draw
from beyond_iid.markov.engine.passes import tail_averages


@dataclass(frozen=True)
class Rounds(Algorithm):
    buffer: int

    @property
    def round_length(self):
        return self.buffer


class Reshuffle(Rounds):
    def order(self, rng):
        return rng.permutation(self.buffer)


class Last(Rounds):
    def order(self, rng):
        return [self.buffer - 1]


class LaterHalf(Rounds):
    def order(self, rng):
        return np.arange(self.buffer // 2, self.buffer)


class Twice(Rounds):
    def order(self, rng):
        return np.tile(np.arange(self.buffer), 2)


class CoinFlips(Rounds):
    def order(self, rng):
        return np.flatnonzero(rng.random(self.buffer) < 0.4)


class First(DataDrop):
    def order(self, rng):
        return np.array([0])


class ShuffledParallel(Parallel):
    def order(self, rng):
        return rng.permutation(self.instances)


class TwoCopies(Twice):
    copies = 2


class BatchedReplay(Replay):
    batched = True


class BatchedCoins(CoinFlips):
    batched = True


class WholeRun(SGD):
    def window(self, rounds):
        return range(rounds + 1)


class Wandering(SGD):
    def window(self, rounds):
        return range(rounds // 2, rounds) if rounds % 2 else range(1, 3)


@dataclass(frozen=True)
class HeavyBall(SGD):
    momentum: float = 0.5
    memory_vectors = 1

    def update(self, w, memory, x, residual, step):
        memory[0] = self.momentum * memory[0] + residual * x
        w += step * memory[0]


ORDERS = [Reshuffle(0.2, 5), Last(0.2, 4), LaterHalf(0.2, 5), Twice(0.2, 3), CoinFlips(0.2, 3), First(0.2, 3)]
ORDERS += [ShuffledParallel(0.2, 3), TwoCopies(0.2, 3), BatchedReplay(0.5, 4, 1), BatchedCoins(0.5, 3)]
IN_TIME_ORDER = Last, LaterHalf, First
WINDOWS = [WholeRun(0.2), Wandering(0.2)]
BUILT_IN = [SGD(0.2), DataDrop(0.2, 3), Parallel(0.2, 3), Replay(0.2, 4, 2), ReverseReplay(0.2, 4, 1)]
BUILT_IN += [MiniBatch(0.5, 4)]
MOVES = np.array([[0, 0.7, 0.3], [0.2, 0, 0.8], [1, 0, 0]])
CHAIN = FiniteProblem(0.7 * np.eye(3) + 0.3 * MOVES, [[1, 0], [0.6, 0.8], [-0.3, 0.5]], [1, -0.5, 2], 0.25)
STICKY = FiniteProblem(0.96 * np.eye(3) + 0.04 * MOVES, [[1, 0], [0, -0.8], [0.5, 0]], [1, -0.5, 2], 0.25)
PROBLEMS = [CHAIN, STICKY, GaussianAR(3, 0.4, 0.5, optimum=[1, 0, -1]), GaussianAR(12, 0.4, 0.5)]


class Untuned:
    """A problem by the protocol alone, so that the general simulator runs it."""

    def __init__(self, problem):
        self.optimum, self.excess_risk, self.path = problem.optimum, problem.excess_risk, problem.path


def first_samples(problem, rng, samples):
    blocks, path = [], problem.path(rng)
    while sum(len(response) for _, response in blocks) < samples:
        blocks.append(next(path))
    return [np.concatenate(part)[:samples] for part in zip(*blocks, strict=True)]


def rows(samples=600):
    return first_samples(CHAIN, np.random.default_rng(5), samples)


def estimate(algorithm, features, response, rng, start=(0.0, 0.0)):
    iterates = plain_iterates(algorithm, features, response, np.array(start), rng)
    return iterates[algorithm.window(len(iterates) - 1)].mean(axis=0)


def agree(first, second):
    """Means within five standard errors: about one false alarm in a million comparisons."""
    # Pooled, since a small sample that misses the long tail has too low a variance of its own.
    error = np.sqrt(np.concatenate([first, second]).var(axis=0) * (1 / len(first) + 1 / len(second)))
    return (np.abs(first.mean(axis=0) - second.mean(axis=0)) < 5 * error).all()


@pytest.mark.parametrize("algorithm", ORDERS + WINDOWS + BUILT_IN, ids=repr)
def test_the_general_simulator_is_the_plain_loop(algorithm):
    counts = [30, 61, 62, 500]
    found = simulate_weights(Untuned(CHAIN), algorithm, counts, range(3, 4), seed=7, start=[1, -1])[0]
    for samples, weights in zip(counts, found, strict=True):
        for_path, for_order = map(np.random.default_rng, np.random.SeedSequence(7, spawn_key=(3,)).spawn(2))
        expected = estimate(algorithm, *first_samples(CHAIN, for_path, samples), for_order, start=[1.0, -1.0])
        np.testing.assert_allclose(weights, expected, rtol=1e-11)


@pytest.mark.parametrize("problem", PROBLEMS, ids=["dense", "sticky", "ar", "reduced"])
@pytest.mark.parametrize(
    "algorithm", [*BUILT_IN, *WINDOWS, Last(0.2, 4), LaterHalf(0.2, 5), BatchedReplay(0.5, 4, 1)], ids=repr
)
def test_tuned_kernels_agree_with_the_general_simulator(problem, algorithm):
    tuned = simulate_risk(problem, algorithm, [41, 90], 4000, seed=0, start=1)
    assert agree(tuned, simulate_risk(Untuned(problem), algorithm, [41, 90], 200, seed=1, start=1))


class Clipped(SGD):
    """It branches, so it cannot run on vectors."""

    def update(self, w, memory, x, residual, step):
        w += step * min(residual, 0.3) * x


class Shaken(SGD):
    def update(self, w, memory, x, residual, step):
        w[0] += np.random.normal()  # noqa: NPY002


def test_replicates_do_not_share_the_draws_of_an_update():
    ends = simulate_weights(CHAIN, Shaken(0.1), 10, 16, seed=0)[:, 0]
    assert len(set(ends)) == 16


def test_a_draw_is_seen_under_any_name():
    normal, module = np.random.normal, np.random

    def helper():
        return np.random.rand()  # noqa: NPY002

    assert all(map(may_draw, [lambda: normal(), lambda: module.rand(), lambda: helper()]))
    assert not may_draw(HeavyBall.update)


def decaying(t):
    return 0.3 / t**0.5


@pytest.mark.parametrize("dimension", [5, 19])
@pytest.mark.parametrize(
    "algorithm",
    [
        *(each for each in ORDERS if not Definition(each).is_random),
        *(kind(decaying, 3) for kind in (DataDrop, Parallel, MiniBatch, ReverseReplay)),
        Extrapolated(SGD(decaying), order=3),
        HeavyBall(0.1),
        Extrapolated(HeavyBall(decaying)),
        Clipped(0.1),
    ],
    ids=lambda algorithm: repr(algorithm).replace(repr(decaying), "decaying"),
)
def test_lanes_follow_any_definition_on_a_path_that_is_certain(algorithm, dimension):
    """A cycle with no noise. The counts pass several blocks, and one replicate alone has the same bits."""
    cycle, rng = np.roll(np.eye(7), 1, axis=1), np.random.default_rng(0)
    by_state, first = (
        (rng.normal(size=(7, dimension)) / (2 * dimension**0.5), rng.normal(size=7)),
        np.eye(7)[2],
    )
    problems = [FiniteProblem(cycle, *by_state, initial=first)]
    if Definition(algorithm).is_plain:
        problems.append(RewardProcess(cycle, *by_state, 0.5, initial=first, trace=0.5))
    for problem in problems:
        run = partial(simulate_weights, algorithm=algorithm, samples=[30, 61, 1500], seed=0, start=1)
        in_lanes = run(problem, replicates=9)[8:]
        np.testing.assert_array_equal(in_lanes, run(problem, replicates=range(8, 9)))
        np.testing.assert_allclose(in_lanes, run(Untuned(problem), replicates=1), rtol=1e-9, atol=1e-12)


def test_a_path_may_use_its_arrays_again():
    class Recycling(Untuned):
        def __init__(self, problem):
            super().__init__(problem)
            self.path, self.block = self.recycled, (np.empty((3, 2)), np.empty(3))

        def recycled(self, rng):
            features, response = first_samples(CHAIN, rng, 90)
            for row in zip(features.reshape(-1, 3, 2), response.reshape(-1, 3), strict=True):
                self.block[0][:], self.block[1][:] = row
                yield self.block

    for algorithm in SGD(0.1), Reshuffle(0.1, 7):
        found = [simulate_weights(kind(CHAIN), algorithm, [22, 60], 3, 0) for kind in (Recycling, Untuned)]
        np.testing.assert_allclose(*found, rtol=1e-12)


def test_a_new_order_on_a_built_in_problem_is_not_mistaken_for_a_known_one():
    for algorithm in Reshuffle(0.2, 5), ShuffledParallel(0.2, 3):
        for problem in PROBLEMS:
            risks = [
                simulate_risk(each, algorithm, 100, 3, 0, start=1) for each in (problem, Untuned(problem))
            ]
            np.testing.assert_array_equal(*risks)


def test_data_drops_order_gives_data_drops_numbers():
    mine, known = Last(0.2, 4), DataDrop(0.2, 4)
    assert exact_risk(CHAIN, mine, 10**6) == exact_risk(CHAIN, known, 10**6)
    for problem in PROBLEMS:
        np.testing.assert_array_equal(*(simulate_risk(problem, each, 100, 3, 0) for each in (mine, known)))


@pytest.mark.parametrize("algorithm", [*WINDOWS, LaterHalf(0.2, 5), First(0.2, 3)], ids=repr)
def test_exact_risk_follows_a_window_and_an_order(algorithm):
    risks = simulate_risk(CHAIN, algorithm, 40, 1000 if type(algorithm) is First else 20_000, seed=0, start=1)
    assert abs(exact_risk(CHAIN, algorithm, 40, start=1) - risks.mean()) < 5 * risks.std() / len(risks) ** 0.5


@pytest.mark.parametrize("algorithm", [each for each in ORDERS if type(each) not in IN_TIME_ORDER], ids=repr)
def test_exact_risk_refuses_the_rest_by_name(algorithm):
    with pytest.raises(ValueError, match=f"exact_risk needs .*{type(algorithm).__name__}"):
        exact_risk(CHAIN, algorithm, 100)


@pytest.mark.parametrize("algorithm", ORDERS + WINDOWS, ids=repr)
def test_a_sweep_is_the_plain_loop(algorithm):
    found = tail_averages(algorithm, [0.01, algorithm.step], *rows(), np.random.default_rng(1))
    np.testing.assert_allclose(found[1], estimate(algorithm, *rows(), np.random.default_rng(1)), rtol=1e-11)


@pytest.mark.parametrize("algorithm", ORDERS, ids=repr)
def test_the_regressor_is_the_plain_loop_in_any_chunks(algorithm):
    features, response = rows(128 * algorithm.round_length)
    model = StreamRegressor(algorithm, fit_intercept=False, random_state=3)
    for chunk in np.array_split(np.arange(len(response)), 7):
        model.partial_fit(features[chunk], response[chunk])
    rng = np.random.default_rng(np.random.RandomState(3).randint(2**31 - 1))
    np.testing.assert_allclose(model.coef_, estimate(algorithm, features, response, rng), rtol=1e-11)


def test_the_regressor_refuses_a_window_by_name():
    with pytest.raises(ValueError, match="window that WholeRun defines"):
        StreamRegressor(WholeRun(0.1)).fit(*rows())


def test_an_update_with_memory_is_followed():
    def heavy_ball(features, response):
        w, velocity, iterates = np.zeros(2), np.zeros(2), []
        for x, y in zip(features, response, strict=True):
            iterates.append(w)
            velocity = 0.7 * velocity + (y - x @ w) * x
            w = w + 0.1 * velocity
        return np.mean(iterates[len(response) // 2 :], axis=0)

    algorithm, data = HeavyBall(0.1, momentum=0.7), rows(512)
    model = pickle.loads(pickle.dumps(StreamRegressor(algorithm, fit_intercept=False).fit(*data)))
    swept = tail_averages(algorithm, [50, 0.1], *data, np.random.default_rng(0))
    np.testing.assert_allclose([model.coef_, swept[1]], [heavy_ball(*data)] * 2, rtol=1e-11)
    assert np.isposinf(swept[0]).all()
    path = first_samples(CHAIN, np.random.default_rng(np.random.SeedSequence(0, spawn_key=(0, 0))), 512)
    np.testing.assert_allclose(
        simulate_weights(Untuned(CHAIN), algorithm, 512, 1, 0)[0], heavy_ball(*path), rtol=1e-11
    )


def test_general_results_depend_on_the_seed_and_the_replicate_alone():
    whole = simulate_risk(CHAIN, Reshuffle(0.2, 5), 300, 40, seed=2)
    assert (simulate_risk(CHAIN, Reshuffle(0.2, 5), 300, range(7, 40), seed=2, threads=2) == whole[7:]).all()
    assert np.isposinf(simulate_risk(CHAIN, Reshuffle(50, 5), 3000, 2, seed=0)).all()


def test_a_subclass_of_a_problem_is_followed_or_refused():
    class Flipped(FiniteProblem):
        def path(self, rng):
            return ((features, -response) for features, response in super().path(rng))

    flipped = Flipped(CHAIN.transition, CHAIN.features, CHAIN.response, CHAIN.noise_variance)
    found = [simulate_weights(problem, SGD(0.2), 100, 2, seed=0) for problem in (flipped, Untuned(CHAIN))]
    np.testing.assert_allclose(found[0], -found[1])
    with pytest.raises(ValueError, match="that Flipped defines"):
        exact_risk(flipped, SGD(0.2), 100)


CALLS = count()


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"order": lambda self, rng: [4]}, "order must give .* from 0 to 3; got 4"),
        ({"order": lambda self, rng: [-1]}, "order must give .* got -1"),
        ({"order": lambda self, rng: [0.5]}, "order must give a list of whole numbers"),
        ({"order": lambda self, rng: 2}, "order must give a list"),
        ({"order": lambda self, rng: [9 * int(rng.random() < 0.02)]}, "order must give .* got 9"),
        ({"order": lambda self, rng: [next(CALLS) % 2]}, "order must depend on its parameters and on rng"),
        ({"order": lambda self, rng: self.size}, "order fails with AttributeError"),
        ({"window": lambda self, n: range(n + 2)}, "window"),
        ({"window": lambda self, n: range(0, n, 2)}, "window"),
        ({"window": lambda self, n: range(0)}, "window"),
        ({"round_length": 0}, "round_length"),
        ({"rounds": lambda self, samples: 1}, "overrides rounds"),
        ({"batched": True, "copies": 2}, "is batched and has 2 copies"),
        ({"update": lambda self, w, memory, x, residual, step: json.dumps(w)}, "update"),
        ({"update": lambda self, w, memory, x, residual, step: memory[0].fill(0)}, "update reads past"),
    ],
)
def test_a_faulty_definition_is_refused_by_name(members, cause):
    with pytest.raises(ValueError, match=f"Faulty.{cause}"):
        simulate_risk(CHAIN, type("Faulty", (Reshuffle,), members)(0.1, 4), 4000, 1, seed=0)


@pytest.mark.parametrize(
    ("blocks", "cause"),
    [
        ([(np.ones((5, 2)), np.ones(5))], "ended before"),
        ([(np.ones((5, 3)), np.ones(5))], r"shape \(n, 2\)"),
        ([(np.ones((0, 2)), np.ones(0))], "at least 1"),
        ([(np.full((5, 2), np.nan), np.ones(5))], "must be finite"),
        ([np.ones((5, 2))], "pairs"),
    ],
)
def test_a_faulty_path_is_refused_by_name(blocks, cause):
    problem = Untuned(CHAIN)
    problem.path = lambda rng: blocks
    with pytest.raises(ValueError, match=f"Untuned.path.*{cause}"):
        simulate_risk(problem, SGD(0.1), 100, 1, seed=0)


def test_a_round_beyond_memory_is_refused():
    with pytest.raises(ValueError, match=r"a round of First.* GB"):
        simulate_risk(CHAIN, First(0.1, 10**13), 10**14, 1, seed=0)


def test_a_word_is_no_truth_value():
    for route in exact_risk, lambda *given, average: simulate_risk(*given, 1, 0, average=average):
        with pytest.raises(ValueError, match="average must be True or False; got 'False'"):
            route(CHAIN, SGD(0.1), 100, average="False")


def test_compare_takes_a_class_from_a_file(tmp_path, capsys):
    file, plot = tmp_path / "rows.csv", tmp_path / "risks.png"
    pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=list("aby")).to_csv(
        file, index=False
    )
    command = ["compare", str(file), "--target", "y", "--json", "--algorithm"]
    assert (
        main([*command, f"{__file__}:Last", "--algorithm", f"{__file__}:Reshuffle", "--plot", str(plot)]) == 0
    )
    settings = pd.json_normalize(json.loads(capsys.readouterr().out)["settings"]).groupby("algorithm")
    assert list(settings.get_group("Last").excess_risk.fillna(0)) == list(
        settings.get_group("Data drop").excess_risk.fillna(0)
    )
    reshuffled = settings.get_group("Reshuffle")
    assert set(reshuffled["parameters.buffer"]) == {3, 11} and set(reshuffled.runs) == {3} and plot.is_file()
    for name, cause in [
        ("Gone", "defines no Gone"),
        ("Rounds", "abstract"),
        ("SGD", "taken"),
        ("np", "subclass"),
    ]:
        assert main([*command, f"{__file__}:{name}"]) == 1
        assert cause in capsys.readouterr().err
