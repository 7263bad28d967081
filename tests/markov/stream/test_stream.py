"""StreamRegressor and the pass beneath it, against a plain NumPy definition of each algorithm."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from definition import plain_iterates
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from beyond_iid.markov import (
    SGD,
    DataDrop,
    Extrapolated,
    LeastSquares,
    MiniBatch,
    Parallel,
    Replay,
    ReverseReplay,
    StreamRegressor,
)
from beyond_iid.markov.engine.passes import tail_averages

ALGORITHMS = [
    SGD(0.05),
    DataDrop(0.05, 3),
    Parallel(0.05, 4),
    Replay(0.05, 5, gap=2),
    ReverseReplay(0.05, 5, gap=2),
    MiniBatch(0.05, 6),
]
every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS, ids=repr)


def decaying(t):
    return 0.02 / t**0.5


def rows(count):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(count, 3))
    return features, features @ [1, -2, 0.5] + 3 + rng.normal(scale=0.1, size=count)


@every_algorithm
@pytest.mark.parametrize("count", [7, 100, 1001])
def test_the_estimate_is_the_mean_of_the_plain_iterates_in_its_window(algorithm, count):
    features, response = rows(count)
    model = StreamRegressor(algorithm, random_state=5).fit(features, response)
    rng = np.random.default_rng(np.random.RandomState(5).randint(2**31 - 1))
    iterates = plain_iterates(algorithm, np.c_[features, np.ones(count)], response, np.zeros(4), rng)
    expected = iterates[model.window_].mean(axis=0)
    np.testing.assert_allclose([*model.coef_, model.intercept_], expected, rtol=1e-12)


@pytest.mark.parametrize("width", [1, 7, 8, 9, 40])
@pytest.mark.parametrize(
    "algorithm",
    [SGD(0.01), SGD(decaying), Replay(decaying, 3), ReverseReplay(0.01, 3), Parallel(decaying, 2)],
)
def test_rows_of_any_width_take_the_plain_steps(algorithm, width):
    features = np.random.default_rng(0).normal(size=(96, width))
    response, model = features.sum(axis=1), StreamRegressor(algorithm, random_state=5)
    for chunk in np.split(np.arange(96), [1, 2, 9, 50]):
        model.partial_fit(features[chunk], response[chunk])
    rng = np.random.default_rng(np.random.RandomState(5).randint(2**31 - 1))
    iterates = plain_iterates(algorithm, np.c_[features, np.ones(96)], response, np.zeros(width + 1), rng)
    np.testing.assert_allclose([*model.coef_, model.intercept_], iterates[model.window_].mean(0), atol=1e-14)
    assert model.coef_.tolist() == model.fit(features, response).coef_.tolist()


@pytest.mark.parametrize("algorithm", [SGD(0.01), Parallel(0.01, 7), LeastSquares()], ids=repr)
def test_any_kind_of_table_gives_the_bits_of_plain_floats(algorithm):
    features, response = (np.round(2 * part) for part in rows(200))
    expected = StreamRegressor(algorithm).fit(features, response).coef_.tolist()
    kinds = [np.float32, np.int8, np.asfortranarray, pd.DataFrame, np.ndarray.tolist]
    for kind in *kinds, lambda x: x.astype(">f8"), lambda x: x.repeat(2, axis=0)[::2]:
        model = StreamRegressor(algorithm).partial_fit(kind(features[:99]), response[:99].astype(int))
        assert model.partial_fit(kind(features[99:]), response[99:]).coef_.tolist() == expected


@pytest.mark.parametrize("algorithm", [Replay(0.01, 3), LeastSquares()], ids=repr)
def test_copies_and_pickles_go_their_own_ways(algorithm):
    features, response = rows(300)
    model = StreamRegressor(algorithm).fit(features[:100], response[:100])
    others = [copy(model), pickle.loads(pickle.dumps(model))]
    model.partial_fit(features[100:], response[100:])
    for other in others:
        other.partial_fit(features[100:], -response[100:])
    assert others[0].coef_.tolist() == others[1].coef_.tolist() != model.coef_.tolist()
    assert model.coef_.tolist() == StreamRegressor(algorithm).fit(features, response).coef_.tolist()


@pytest.mark.parametrize("algorithm", [SGD(0.01), Extrapolated(SGD(0.01)), LeastSquares()], ids=repr)
@pytest.mark.parametrize(("part", "value"), [(0, np.nan), (0, np.inf), (1, np.nan), (1, -np.inf)])
def test_a_bad_number_far_into_a_call_leaves_the_model_as_it_was(algorithm, part, value):
    model, spoilt = StreamRegressor(algorithm).fit(*rows(100)), rows(70_000)
    before, spoilt[part][-9] = pickle.dumps(model), value
    with pytest.raises(ValueError, match=f"Input {'Xy'[part]} contains"):
        model.partial_fit(*spoilt)
    assert pickle.dumps(model) == before


@every_algorithm
def test_a_pass_of_known_length_uses_the_papers_window_at_every_step(algorithm):
    features, response = rows(333)
    found = tail_averages(algorithm, [0.01, 50, 0.1], features, response, np.random.default_rng(1))
    for step, estimate in zip([0.01, 0.1], found[::2], strict=True):
        rng = np.random.default_rng(1)
        iterates = plain_iterates(replace(algorithm, step=step), features, response, np.zeros(3), rng)
        window = algorithm.window(algorithm.rounds(333))
        np.testing.assert_allclose(estimate, iterates[window].mean(axis=0), rtol=1e-12)
    assert np.isposinf(found[1]).all()


@every_algorithm
def test_a_sweep_multiplies_a_schedule(algorithm):
    (features, response), scheduled = rows(333), replace(algorithm, step=decaying)
    found = tail_averages(scheduled, [1e6, 1, 3], features, response, np.random.default_rng(1))
    iterates = plain_iterates(scheduled, features, response, np.zeros(3), np.random.default_rng(1))
    np.testing.assert_allclose(
        found[1], iterates[algorithm.window(algorithm.rounds(333))].mean(0), rtol=1e-12
    )
    assert np.isposinf(found[0]).all()


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.sampled_from(ALGORITHMS), st.sets(st.integers(1, 499), max_size=12))
def test_chunks_of_any_size_give_the_bits_of_one_fit(algorithm, cuts):
    features, response = rows(500)
    whole, pieces = StreamRegressor(algorithm).fit(features, response), StreamRegressor(algorithm)
    for chunk in np.split(np.arange(500), sorted(cuts)):
        pieces = pickle.loads(pickle.dumps(pieces.partial_fit(features[chunk], response[chunk])))
    assert (pieces.coef_.tolist(), pieces.intercept_) == (whole.coef_.tolist(), whole.intercept_)


@every_algorithm
def test_a_long_stream_needs_no_more_memory_and_matches_one_fit(algorithm):
    features, response = rows(200_000)
    model = StreamRegressor(algorithm).partial_fit(features[:1000], response[:1000])
    early = len(pickle.dumps(model))
    model.partial_fit(features[1000:], response[1000:])
    assert len(pickle.dumps(model)) < early + 400  # room for one more sum and an unfinished round
    np.testing.assert_array_equal(model.coef_, StreamRegressor(algorithm).fit(features, response).coef_)
    np.testing.assert_allclose([*model.coef_, model.intercept_], [1, -2, 0.5, 3], atol=0.005)


def test_the_window_is_as_documented_after_every_row():
    model = StreamRegressor(SGD(0.01))
    for count, (x, y) in enumerate(zip(*rows(1152), strict=True), start=1):
        window = model.partial_fit([x], [y]).window_
        assert 4 * count / 9 - 1 <= window.start <= count // 2 and window.stop == count
        assert len(model._stream.sums) <= 10
        if count < 34 or count in (1024, 1152):
            assert window == SGD(0.01).window(count)


def test_rows_of_an_unfinished_round_are_copied_and_wait():
    features, response = rows(10)
    expected = StreamRegressor(MiniBatch(0.1, 10), fit_intercept=False).fit(features, response)
    model = StreamRegressor(MiniBatch(0.1, 10), fit_intercept=False).partial_fit(features[:9], response[:9])
    with pytest.raises(NotFittedError, match="needs 10 rows; got n_samples=9"):
        model.predict(features)
    features[:9] = response[:9] = 0
    model.partial_fit(features[9:], response[9:])
    assert (model.coef_.tolist(), model.intercept_) == (expected.coef_.tolist(), 0)


@every_algorithm
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model, x, y: model.partial_fit(100 * x, y), "diverged within the first"),
        (lambda model, x, y: model.fit(100 * x[:, :2], y), "diverged"),
        (lambda model, x, y: model.partial_fit(x[:, :2], y), "2 features"),
        (lambda model, x, y: model.partial_fit(x, y * np.nan), "NaN"),
        (lambda model, x, y: model.partial_fit(x, y[1:]), "inconsistent"),
    ],
)
def test_a_failed_call_leaves_the_model_as_it_was(algorithm, call, message):
    features, response = rows(101)
    model = StreamRegressor(algorithm).fit(features, response)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        call(model, features, response)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("algorithm", [MiniBatch(0.1, 50), LeastSquares()], ids=repr)
@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_feature_that_is_not_finite_is_named_even_in_an_unfinished_round(algorithm, value, cause):
    features, response = rows(60)
    model = StreamRegressor(algorithm).fit(features, response)
    features[3, 1] = value
    for call in lambda: model.partial_fit(features[:9], response[:9]), lambda: model.predict(features):
        with pytest.raises(ValueError, match=f"X contains {cause}"):
            call()
    assert model.n_samples_seen_ == 60


def test_bad_parameters_are_named():
    features, response = rows(20)
    with pytest.raises(ValueError, match="algorithm must be"):
        StreamRegressor(SGD).fit(features, response)
    with pytest.raises(ValueError, match="needs 21 rows"):
        StreamRegressor(DataDrop(0.1, 21)).fit(features, response)
    with pytest.raises(ValueError, match="GB of memory"):
        StreamRegressor(Parallel(0.1, 10**14)).fit(features, response)
    model = StreamRegressor(SGD(0.1)).fit(features, response).set_params(algorithm=SGD(0.2))
    with pytest.raises(ValueError, match="mid-stream"):
        model.partial_fit(features, response)


def test_data_frames_pipelines_and_searches():
    features, response = rows(600)
    frame = pd.DataFrame(1000 * features + 50, columns=["a", "b", "c"])
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), StreamRegressor(SGD(1)))
    grid = {"streamregressor__algorithm": [SGD(1e-6), Replay(0.05, 10)]}
    best = GridSearchCV(pipeline, grid, cv=TimeSeriesSplit(2)).fit(frame, response).best_estimator_
    assert best.score(frame, response) > 0.99
    with pytest.raises(ValueError, match="feature names"):
        best[-1].partial_fit(frame[["b", "a", "c"]], response)


@pytest.mark.parametrize("algorithm", [SGD(0.02), Replay(0.02, 2)], ids=repr)
def test_scikit_learns_checks_pass_unless_their_data_is_too_large_for_the_step(algorithm):
    def failures(step):
        results = check_estimator(StreamRegressor(replace(algorithm, step=step)), on_fail=None, on_skip=None)
        return {check["check_name"]: check["exception"] for check in results if check["status"] == "failed"}

    usual, tiny = failures(algorithm.step), failures(1e-5)
    assert all("diverged" in str(error) for error in usual.values()), usual
    assert tiny.keys() == {"check_regressors_train"} and not usual.keys() & tiny.keys()


@pytest.mark.parametrize("algorithm", [a for a in ALGORITHMS if not isinstance(a, Replay)], ids=repr)
def test_a_known_length_gives_the_papers_window(algorithm):
    features, response = rows(1001)
    model = StreamRegressor(algorithm, fit_intercept=False, length=1001)
    for chunk in np.array_split(np.arange(1001), 7):
        model.partial_fit(features[chunk], response[chunk])
    assert model.window_ == algorithm.window(algorithm.rounds(1001))
    expected = tail_averages(algorithm, [algorithm.step], features, response, None)[0]
    np.testing.assert_allclose(model.coef_, expected, rtol=1e-12)
    with pytest.raises(ValueError, match="length must be"):
        StreamRegressor(algorithm, length=0.5).fit(features, response)


class HeavyBall(SGD):
    memory_vectors = 1

    def update(self, w, memory, x, residual, step):
        for j in range(len(w)):
            memory[0, j] = 0.5 * memory[0, j] + residual * x[j]
            w[j] += step * memory[0, j]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [30, 99, -999, 1e9, 1e200])
@pytest.mark.parametrize(
    "algorithm",
    [*ALGORITHMS, SGD(0.01), SGD(lambda t: 0.3 / t**0.5), Extrapolated(SGD(0.02)), HeavyBall(0.01)],
    ids=lambda algorithm: type(algorithm).__name__,
)
def test_one_wild_value_moves_no_weight_by_the_noises_size(algorithm, value):
    features, response = rows(1000)
    clean = StreamRegressor(algorithm).fit(features, response).coef_
    for row in range(7 * isinstance(algorithm, HeavyBall), 990, 50):
        spoilt = features.copy()
        spoilt[row, 0] = value
        model = StreamRegressor(algorithm).fit(spoilt, response)
        assert np.abs(model.coef_ - clean).max() < 0.1
        assert model.n_wild_rows_ == 1 or (row, value) == (0, 30)  # a first row must be wilder
        assert spoilt[row, 0] == value


@pytest.mark.parametrize("value", [22, 40])
def test_one_wild_value_is_seen_among_many_features(value):
    features = np.random.default_rng(0).normal(size=(2000, 100))
    response, features[1500, 0] = features.sum(axis=1), value
    model = StreamRegressor(SGD(0.005)).fit(features, response)
    assert model.n_wild_rows_ == 1 and np.abs(model.coef_ - 1).max() < 0.1


def test_a_wild_row_hides_no_later_one_and_chunks_change_nothing():
    features, response = rows(1000)
    features[[20, 600, 601, 602], 0] = 1e9, 99, 99, 99
    whole, pieces = StreamRegressor(SGD(0.01)).fit(features, response), StreamRegressor(SGD(0.01))
    for chunk in np.split(np.arange(1000), [1, 20, 21, 601]):
        pieces.partial_fit(features[chunk], response[chunk])
    assert pieces.coef_.tolist() == whole.coef_.tolist() and pieces.n_wild_rows_ == 4
    np.testing.assert_allclose(whole.coef_, [1, -2, 0.5], atol=0.1)


def test_long_rows_that_keep_coming_are_learnt():
    features, response = rows(30_000)
    rare = 50.0 * (np.arange(30_000) % 500 == 250)
    model = StreamRegressor(SGD(0.02)).fit(np.c_[features, rare], response + 2 * rare)
    np.testing.assert_allclose(model.coef_, [1, -2, 0.5, 2], atol=0.01)


@pytest.mark.parametrize("algorithm", [SGD(0.01), LeastSquares()], ids=repr)
def test_threads_that_share_a_model_lose_no_row(algorithm):
    model, chunk = StreamRegressor(algorithm), rows(5000)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: model.partial_fit(*chunk).predict(chunk[0]), range(40)))
    alone = StreamRegressor(algorithm).fit(np.tile(chunk[0], (40, 1)), np.tile(chunk[1], 40))
    assert model.n_samples_seen_ == 200_000 and model.coef_.tolist() == alone.coef_.tolist()


def test_a_search_reaches_the_algorithms_parameters():
    grid = {"algorithm__step": [1e-6, 0.05], "algorithm__buffer": [4]}
    search = GridSearchCV(StreamRegressor(Replay(1, 9)), grid, cv=TimeSeriesSplit(2)).fit(*rows(600))
    assert search.best_estimator_.algorithm == Replay(0.05, 4)
    model = StreamRegressor(SGD(1)).set_params(algorithm=Extrapolated(SGD(1)), algorithm__step=0.1)
    assert model.algorithm == Extrapolated(SGD(0.1)) and model.get_params()["algorithm__step"] == 0.1
    for change, cause in (
        ({"algorithm__stride": 1}, "no parameter 'stride'"),
        ({"algorithm__step": 0}, "step"),
    ):
        with pytest.raises(ValueError, match=cause):
            model.set_params(**change)


@pytest.mark.parametrize("algorithm", [MiniBatch(0.1, 10), LeastSquares()], ids=repr)
@pytest.mark.parametrize("count", [0, 5, 50])
def test_a_notebook_can_show_a_model_at_any_stage(algorithm, count):
    model = StreamRegressor(algorithm)
    if count:
        model.partial_fit(*rows(count))
    assert all(hasattr(model, name) for name in dir(model)) and "StreamRegressor" in model._repr_html_()
    assert hasattr(model, "coef_") == (count >= algorithm.round_length)


def test_a_steady_blow_up_is_warned_of_before_it_counts_as_divergence():
    with pytest.warns(RuntimeWarning, match="blown up"):
        StreamRegressor(SGD(2.1), fit_intercept=False).fit(np.ones((60, 1)), np.ones(60)).partial_fit(
            [[1]], [1]
        )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("step", [1e-6, 0.1, lambda t: 1e-5 / t, lambda t: 0.3 / t**0.5])
def test_slow_runs_pure_noise_and_harmless_long_rows_get_no_warning(step):
    features, response = rows(2000)
    features[100] *= 5
    for target in response, response + 1000 * (step == 1e-6), np.random.default_rng(1).normal(size=2000):
        StreamRegressor(SGD(step)).fit(features, target)
