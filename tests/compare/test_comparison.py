"""The comparison's parts against their definitions, and its advice on streams whose nature is known."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.metrics import r2_score
from sklearn.preprocessing import StandardScaler

from beyond_iid.compare.advice import gradient_advice, recommendation
from beyond_iid.compare.coefficients import coefficients
from beyond_iid.compare.comparison import compare
from beyond_iid.compare.recording import Recording
from beyond_iid.compare.sweep import SHUFFLED, SIZES, Entry, entries_for, risks
from beyond_iid.markov import LeastSquares, StreamRegressor, algorithms
from beyond_iid.markov.stream.dependence import autocorrelation, autocorrelation_time

ALGORITHMS = [SHUFFLED, "SGD", "Data drop", "Parallel SGD", "Replay", "Reverse replay", "Mini-batch"]
ALGORITHMS += ["Decaying step", "Extrapolated"]


def regression(rows, seed=0):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(rows, 3))
    return features, features @ [1, -2, 0.5] + rng.normal(size=rows)


def test_autocorrelation_is_the_sum_over_pairs():
    series = np.random.default_rng(0).normal(size=41).cumsum()
    sums = np.correlate(series - series.mean(), series - series.mean(), "full")[40:]
    np.testing.assert_allclose(autocorrelation(series), sums / sums[0], atol=1e-12)


@pytest.mark.parametrize("memory", [0, 0.5, 0.95])
def test_autocorrelation_time_of_an_autoregression(memory):
    rows, exact = 400_000, (1 + memory) / (1 - memory)
    series = lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=rows))
    error = np.sqrt(4 * 5 * exact / rows)  # Madras and Sokal's, for a window of five times
    assert autocorrelation_time(series) == pytest.approx(exact, rel=4 * error)


def test_constant_and_alternating_series_count_as_independent():
    assert autocorrelation_time(np.ones(99)) == autocorrelation_time(np.resize([1.0, -1.0], 99)) == 1


def test_excess_risk_is_the_added_squared_error_even_with_collinear_features():
    features, response = regression(200)
    recording = Recording(np.column_stack([features, 2 * features[:, 0], np.ones(200)]), response)
    weights = np.random.default_rng(1).normal(size=(4, 6))
    errors = np.mean((weights @ recording.features.T - recording.response) ** 2, axis=1)
    np.testing.assert_allclose(recording.excess_risk(weights), errors - recording.least_risk)
    later = np.linalg.lstsq(recording.features[100:], recording.response[100:])[0]
    assert recording.drift() == pytest.approx(recording.excess_risk(later))


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_units_do_not_matter(unit):
    features, response = regression(200)
    scaled = Recording(unit * (features + 50), response / unit)
    np.testing.assert_allclose(scaled.optimum, Recording(features, response).optimum, atol=1e-12)


@pytest.mark.parametrize(
    ("features", "response", "message"),
    [
        (*regression(49), "too few rows: 49 .* at least 50"),
        (np.eye(60), np.arange(60), "60 features needs at least 122"),
        (np.ones((60, 1)), np.ones(60), "constant"),
        (np.full((60, 1), np.nan), np.arange(60), "finite"),
        (np.ones(60), np.arange(60), "shapes"),
    ],
)
def test_bad_rows_are_refused(features, response, message):
    with pytest.raises(ValueError, match=message):
        Recording(features, response)


@pytest.mark.parametrize("name", ["SGD", "Data drop", "Parallel SGD", "Reverse replay", "Mini-batch"])
def test_a_setting_gives_the_same_risk_in_stream_regressor(name):
    recording, method = (
        Recording(*regression(3 * 256)),
        Entry({kind.label: kind for kind in algorithms.ALGORITHMS}[name], 3),
    )
    steps = [*np.geomspace(1e-3, 0.1, 10), 50]
    found = risks(recording, [(method, np.random.default_rng(0))], steps).risk
    for step, risk in zip(steps[:-1], found, strict=False):
        model = StreamRegressor(method.algorithm(step)).fit(recording.features[:, :-1], recording.response)
        assert risk == pytest.approx(recording.excess_risk(np.append(model.coef_, model.intercept_)))
    assert found.iloc[-1] == np.inf


def test_the_number_of_passes_stops_growing_with_the_rows():
    assert len(entries_for(10**6)) == len(entries_for(10**9)) == 4 + 5 * len(SIZES)
    assert {method.name for method in entries_for(50)} == set(ALGORITHMS)


def test_independent_rows_need_nothing_but_sgd():
    comparison = compare(Recording(*regression(5000)))
    assert "LeastSquares()" in comparison.recommendation[0] and len(comparison.recommendation) == 2
    assert (
        "use SGD(step=" in comparison.recommendation[1] and "costs it little" in comparison.recommendation[1]
    )
    assert list(comparison.best.algorithm) == list(ALGORITHMS)


def test_rows_sorted_by_their_response_need_shuffling():
    features, response = regression(5000)
    order = np.argsort(response)
    comparison = compare(Recording(features[order], response[order]))
    assert (
        "SGD on shuffled rows" in comparison.recommendation[1] and "--lags 1" in comparison.recommendation[2]
    )
    assert comparison.profile.residual_time > 100


@pytest.mark.parametrize(
    ("plain", "drop", "error", "expected"),
    [
        (0.015, 0.001, 0, r"use SGD\(step=0.1\): time order costs it little"),
        (0.3, 0.2, 0, r"use SGD.* no other method .* has 30 times less, which is worth 0.29 in"),
        (0.3, 0.1, 0.04, r"use SGD.* no other method"),
        (0.3, 0.015, 0, r"use DataDrop\(step=0.1, spacing=11\).* 20 times below .* would add little"),
        (0.3, 0.1, 0, r"use DataDrop.* 3 times below .* has 10 times less"),
    ],
)
def test_advice(plain, drop, error, expected):
    rows = {"algorithm": [SHUFFLED, "SGD", "Data drop"], "size": [1, 1, 11], "mean": [0.01, plain, drop]}
    best = pd.DataFrame(rows).assign(step=0.1, deviation=0.001, standard_error=[0.0003, np.nan, error])
    assert re.search(expected, gradient_advice(best, least_risk=0.5))


def test_held_out_rows_choose_nothing_and_are_scored_by_their_own_errors():
    features, response = regression(250)
    features[:200, 2], response[200:] = 7, response[200:] + 100
    recording, earlier = Recording(features, response, holdout=0.2), Recording(features[:200], response[:200])
    comparison, later = compare(recording), recording.held_out
    expected = compare(earlier).settings
    pd.testing.assert_frame_equal(comparison.settings[expected.columns], expected)
    weights = np.random.default_rng(1).normal(size=4)
    scaled = StandardScaler().fit(features[:200]).transform(features[200:])
    predicted = response[:200].mean() + response[:200].std() * (scaled @ weights[:3] + weights[3])
    assert 1 - later.risk(weights) == pytest.approx(r2_score(response[200:], predicted))
    last = np.sqrt(np.mean(np.diff(response)[-50:] ** 2))
    assert later.error(later.references["last_value"]) == pytest.approx(last)
    assert "forecasts worse than the last value" in comparison.recommendation[-1]


@pytest.mark.parametrize(
    ("plain", "drop", "rival"), [(0.3, 0.2, None), (0.1, 0.2, "plain SGD"), (9, 8, "the last value")]
)
def test_held_out_rows_may_speak_against_the_choice(plain, drop, rival):
    rows = {
        "algorithm": [SHUFFLED, "SGD", "Data drop"],
        "mean": [0.01, 0.3, 0.02],
        "held_out": [0, plain, drop],
    }
    best = pd.DataFrame(rows).assign(size=3, step=0.1, deviation=0.0, standard_error=0.0)
    advice = recommendation(Recording(*regression(200), holdout=0.2), best)[1]
    assert "use DataDrop" in advice and re.findall("that of (.*) only", advice) == [rival] * bool(rival)


def test_the_promised_gain_of_a_lag_is_that_of_fitting_it():
    features, response = regression(200)
    response, previous = response.cumsum()[1:], response.cumsum()[:-1]
    lagged = Recording(np.c_[features[1:], previous], response, previous=previous)
    promised = Recording(features[1:], response, previous=previous).risk_with_previous()
    assert promised == pytest.approx(lagged.least_risk) == lagged.risk_with_previous()


def test_coefficients_are_in_the_tables_units_with_the_regressors_intervals():
    features, response = regression(500)
    features, response = features * [1e-3, 1, 50] + [0, -4, 1000], 3 * response + 20
    found, model = (
        coefficients(Recording(features, response)),
        StreamRegressor(LeastSquares()).fit(features, response),
    )
    np.testing.assert_allclose(found.value, [*model.coef_, model.intercept_])
    np.testing.assert_allclose(found[["low", "high"]][:-1], model.conf_int())
    x = np.c_[features, np.ones(500)]
    variance = np.sum((response - model.predict(features)) ** 2) / 496
    np.testing.assert_allclose(found.naive_standard_error**2, variance * np.linalg.inv(x.T @ x).diagonal())
    ones = StreamRegressor(LeastSquares(), fit_intercept=False).fit(x, response)
    np.testing.assert_allclose(found[["low", "high"]], ones.conf_int(), rtol=1e-6)
