"""Least squares on columns that are ill-scaled, offset or nearly dependent, through each of its users."""

from fractions import Fraction
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from beyond_iid.compare.coefficients import coefficients
from beyond_iid.compare.recording import Recording
from beyond_iid.markov import (
    SGD,
    FiniteProblem,
    LeastSquares,
    RewardProcess,
    StreamRegressor,
    VectorAR,
    exact_risk,
    simulate_risk,
    simulate_weights,
)
from beyond_iid.markov.engine.least_squares import Factor

TABLES, EPSILON, COIN = Path(__file__).parent / "tables", np.finfo(float).eps, np.full((2, 2), 0.5)

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.filterwarnings("ignore:.*too short")]


def fitted(features, response, **options):
    return StreamRegressor(LeastSquares(), **options).fit(features, response)


def rational_fit(features, response):
    """The exact slopes and intercept, by elimination in fractions."""
    table = np.frompyfunc(Fraction, 1, 1)(np.c_[features, np.ones(len(response)), response])
    sums = table[:, :-1].T @ table
    for at in range(len(sums)):
        pivot = sums[at] / sums[at, at]
        sums -= np.outer(sums[:, at], pivot)
        sums[at] = pivot
    return sums[:, -1].astype(float)


def awkward_table(rng):
    count, width = rng.choice([12, 100, 700, 9000]), rng.integers(2, 8)
    plain = rng.normal(size=(count, width))
    columns = plain.copy()
    for at in range(1, width):
        if rng.random() < 0.5:
            own = rng.choice([0, 10 ** rng.uniform(-12, -2)])
            columns[:, at] = columns[:, :at] @ rng.normal(size=at) + own * plain[:, at]
    if rng.random() < 0.3:
        columns[0] *= 1e6
    offsets = rng.choice([0, 1], width) * 10 ** rng.uniform(0, 9, width)
    features = (columns + offsets) * 10 ** rng.uniform(-30, 30, width)
    noise = rng.choice([0, 1]) * rng.normal(size=count)
    return features, plain @ rng.normal(size=width) + noise + rng.choice([0, 100, 1e11])


@pytest.mark.parametrize("seed", [*range(150), 446])  # in the last, the shortest weights would spoil the fit
def test_any_order_and_chunks_fit_as_well_as_lstsq_on_standardised_columns(seed):
    features, response = awkward_table(rng := np.random.default_rng(seed))
    standard = np.c_[(features - features.mean(axis=0)) / features.std(axis=0), np.ones(len(response))]
    weights = np.linalg.lstsq(standard, centred := response - response.mean())[0]
    # What lstsq's own predictions would be uncertain by, were its weights put in the table's units.
    blur = 4 * EPSILON * np.abs(weights[:-1] / features.std(axis=0)) @ np.abs(features).max(axis=0)
    best, errors = np.std(centred - standard @ weights), []
    for _ in range(2):
        shuffled, model = rng.permutation(features, axis=1), StreamRegressor(LeastSquares())
        for chunk in np.split(np.arange(len(response)), np.unique(rng.integers(1, len(response), 3))):
            model.partial_fit(shuffled[chunk], response[chunk])
        np.testing.assert_array_equal(model.coef_, fitted(shuffled, response).coef_)
        errors.append(np.sqrt(np.mean((response - model.predict(shuffled)) ** 2)))
    assert max(errors) <= min(best + blur + 1e-9 + 100 * EPSILON * response.max(), response.std())


@pytest.mark.parametrize("degree", range(2, 10))
@pytest.mark.parametrize("noise", [0, 0.1])
def test_no_interval_misses_the_exact_fit_of_a_polynomial_in_the_year(degree, noise):
    years = np.linspace(2000, 2024, 120)
    features = np.vander(years, degree + 1)[:, :-1]
    response = np.sin((years - 2012) / 4) + noise * np.random.default_rng(degree).normal(size=120)
    model, exact = fitted(features, response), rational_fit(features, response)
    low, high = model.conf_int().T
    assert ((low <= exact[:-1]) & (exact[:-1] <= high)).all()
    assert np.isfinite(low).all() == (degree <= 5) and (model.determined_ == np.isfinite(low)).all()
    assert degree < 4 or model.score(features, response) > 0.97
    table = coefficients(Recording(features, response))
    assert ((table.low <= exact) & (exact <= table.high)).all()


@pytest.mark.parametrize("likeness", [1, 0.03, 0.01, 1e-3, 1e-6])
@pytest.mark.parametrize("noise", [1, 1e-4, 1e-7])
def test_sums_of_products_are_used_only_where_they_match_the_factor(likeness, noise):
    """One column is another but for `likeness`. It is all zero at first, and late rows grow a hundredfold."""
    features = (rng := np.random.default_rng(0)).normal(size=(40_000, 3))
    features[:, 1] = features[:, 0] + likeness * features[:, 1]
    features[:700, 1], features[30_000:] = 0, 100 * features[30_000:]
    response = features @ [1, -2, 3] + 5 + noise * rng.normal(size=len(features))
    model, factor = fitted(features, response), Factor.of(features, response, intercept=True)
    np.testing.assert_allclose([*model.coef_, model.intercept_], factor.weights(), rtol=1e-10)
    squares = [
        np.sum((each.rows @ np.append(-each.fit().solution, 1)) ** 2)
        for each in (model._stream.total(), factor)
    ]
    assert squares[0] == pytest.approx(squares[1], rel=1e-4)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(
    ("count", "width"), [(1, 5), (30, 70), (20_000, 1), (9000, 6), (9000, 7), (9000, 41)]
)
def test_a_table_of_any_shape_has_the_weights_of_lstsq(count, width, intercept):
    features, response = np.hsplit(np.random.default_rng(0).normal(1, size=(count, width + 1)), [width])
    model = fitted(features, response[:, 0], fit_intercept=intercept)
    expected = np.linalg.lstsq(np.c_[features, np.full(count, float(intercept))], response[:, 0])[0]
    np.testing.assert_allclose([*model.coef_, model.intercept_], expected, atol=1e-12)


def test_a_quartic_in_the_year_fits_in_every_order():
    years, table = np.linspace(2000, 2024, 1000), pd.read_csv(TABLES / "quartic_in_year.csv").to_numpy()
    cases = (
        (np.vander(years, 5)[:, :-1], np.sin((years - 2012) / 4), 0.994),
        (table[:, :4], table[:, 4], 0.9975),
    )
    for features, response, least in cases:
        for order in map(list, permutations(range(4))):
            assert fitted(features[:, order], response).score(features[:, order], response) >= least


def test_a_polynomial_of_degree_ten_keeps_five_digits():
    """The range, the count and the degree are those of NIST's Filip, whose condition number is 5e9."""
    x, noise = np.linspace(-8.8, -3.1, 82), np.random.default_rng(0).normal(size=82)
    features, response = np.vander(x, 11)[:, :-1], np.tanh(2 * (x + 6)) / 10 + 0.003 * noise
    exact, model = rational_fit(features, response), fitted(features, response)
    np.testing.assert_allclose([*model.coef_, model.intercept_], exact, rtol=1e-5)
    np.testing.assert_allclose(coefficients(Recording(features, response)).value, exact, rtol=1e-5)


@pytest.mark.parametrize("at", [0, 500])
def test_a_wild_row_is_no_origin(at):
    features = np.random.default_rng(0).normal(size=(1000, 2))
    features[at] = 1e7
    np.testing.assert_allclose(fitted(features, features @ [2, -1]).coef_, [2, -1], rtol=1e-8)


@pytest.mark.parametrize("intercept", [True, False])
def test_a_long_stream_does_not_mistake_its_rounding_for_a_feature(intercept):
    dummies = np.eye(3)[np.arange(300_000) % 3] * 0.1
    features = np.c_[dummies, np.full(300_000, 0.7)]
    assert Factor.of(features, dummies[:, 0], intercept).fit().rank == 3


@pytest.mark.parametrize(("rows", "columns"), [(1000, 4), (256, 11), (1000, 33), (256, 100)])
def test_rows_that_repeat_have_the_rank_of_the_distinct_ones(rows, columns):
    rng = np.random.default_rng(0)
    for distinct in 1, 2, 3:
        features = rng.normal(size=(distinct, columns))[np.arange(rows) * distinct // rows]
        response = rng.normal(size=rows)
        expected = np.linalg.lstsq(features, response, rcond=1e-10)[0]
        np.testing.assert_allclose(Factor.of(features, response).weights(), expected, atol=1e-12)


def test_compare_fits_a_cubic_trend():
    table = pd.read_csv(TABLES / "cubic_trend.csv").to_numpy()
    recording = Recording(table[:, :3], table[:, 3])
    assert recording.least_risk == pytest.approx(0.0448616, rel=1e-5)
    np.testing.assert_allclose(coefficients(recording).value[:3], [109845, -54.5709, 0.00903685], rtol=1e-5)
    assert recording.excess_risk(np.zeros(4)) == pytest.approx(1 - recording.least_risk, rel=1e-8)


def test_a_problem_with_an_offset_feature_has_its_true_optimum_or_is_refused():
    problem = FiniteProblem(COIN, features := [[1, 1e8], [1, 1e8 + 1]], [0, 1])
    np.testing.assert_allclose(problem.optimum, [-1e8, 1], rtol=1e-7)
    assert problem.excess_risk([-1e8, 1]) < 1e-14
    assert problem.excess_risk([0.5, 0]) == pytest.approx(0.25, rel=1e-6)
    assert exact_risk(problem, SGD(1e-17), 1000) == pytest.approx(0.25, rel=0.01)
    assert simulate_risk(problem, LeastSquares(), 100, 3, seed=0).max() < 1e-12
    rewards = RewardProcess(COIN, features, [0, 1], discount=0.9)
    np.testing.assert_allclose(features @ rewards.optimum, [4.5, 5.5], rtol=1e-6)
    plain = RewardProcess(COIN, np.eye(2), [0, 1], discount=0.9)
    found, expected = (simulate_weights(each, LeastSquares(), 100, 1, 0)[0] for each in (rewards, plain))
    np.testing.assert_allclose(features @ found, expected, rtol=1e-5)


@pytest.mark.parametrize("pair", [(1e13, 1e13 + 1), (1e15, 1e15 + 1), (1e16, 1e16 + 2), (0.3, 0.1 + 0.2)])
def test_a_feature_that_varies_in_its_last_digits_is_refused_beside_a_constant_and_not_alone(pair):
    with pytest.raises(ValueError, match="float64 cannot determine"):
        FiniteProblem(COIN, np.c_[[1, 1], pair], [0, 1]).excess_risk([0, 0])
    assert FiniteProblem(COIN, pair, [0, 1]).optimum == pytest.approx(0.5 / pair[0])


@pytest.mark.parametrize("intercept", [True, False])
def test_a_model_says_which_coefficients_the_rows_determine(intercept):
    a, b = np.random.default_rng(0).normal(size=(2, 100))
    model = fitted(np.c_[a, b, 1.8 * a, np.ones(100)], a + b, fit_intercept=intercept)
    assert model.determined_.tolist() == [False, True, False, not intercept]


def test_a_response_of_any_scale_has_the_same_intervals_unless_its_weights_overflow():
    x, noise = np.random.default_rng(0).normal(size=(2, 500))
    plain, tiny = (fitted(x[:, None], (x + noise) * scale).conf_int() / scale for scale in (1, 1e-250))
    np.testing.assert_allclose(tiny, plain)
    with pytest.raises(ValueError, match="weights for these rows overflow"), np.errstate(all="ignore"):
        fitted(1e-200 * x[:, None], 1e140 * x).predict([[0]])


def test_least_squares_is_solved_only_when_asked(monkeypatch):
    solved, solve = [], Factor.weights
    monkeypatch.setattr(Factor, "weights", lambda factor: solved.append(factor.count) or solve(factor))
    dependent = VectorAR(np.zeros((100, 100)), np.ones((100, 100)))  # too delicate for the normal equations
    simulate_risk(dependent, LeastSquares(), [500, 2000], 1, seed=0)
    model = fitted(np.eye(3), [1, 2, 3]).partial_fit(np.eye(3), [1, 2, 3])
    assert model.score(np.eye(3), [1, 2, 3]) == pytest.approx(1) and model.coef_.shape == (3,)
    assert solved == [500, 2000, 6]


@pytest.mark.parametrize("discount", [0, 0.5])
@pytest.mark.parametrize("states", [4, 40])  # with 4, the features are dependent
def test_least_squares_in_lanes_is_that_on_the_path(states, discount, monkeypatch):
    """A cycle with no noise has one path. One replicate alone has the bits that it has beside others."""
    rng, cycle = np.random.default_rng(0), np.roll(np.eye(states), 1, axis=1)
    by_state = rng.normal(size=(states, 20)) * np.geomspace(0.1, 10, 20), rng.normal(size=states)
    problem = RewardProcess(cycle, *by_state, discount, initial=np.eye(states)[1])
    arguments = problem, LeastSquares(), [1, 3, 21, 33, 500]
    in_lanes = simulate_weights(*arguments, 9, 0)[8:]
    np.testing.assert_array_equal(in_lanes, simulate_weights(*arguments, range(8, 9), 0))
    monkeypatch.setattr(FiniteProblem, "tuned_simulation", lambda *_: None)
    np.testing.assert_allclose(in_lanes, simulate_weights(*arguments, 1, 0), rtol=1e-8, atol=1e-10)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e12, 1e30])
def test_a_column_of_zeros_leaves_the_weights_shortest_at_any_scale(scale):
    rng = np.random.default_rng(0)
    for zeroed in range(7):
        rows, response = rng.normal(size=(3, 7)) * (np.arange(7) != zeroed), rng.normal(size=3)
        weights = Factor.of(np.tile(rows * scale, (9, 1)), np.tile(response, 9)).weights()
        np.testing.assert_allclose(weights * scale, np.linalg.pinv(rows) @ response, atol=1e-12)


@pytest.mark.parametrize(("scale", "small"), [(1, 1e-15), (1e16, 1)])
def test_a_column_of_zeros_leaves_the_weights_shortest_among_unlike_scales(scale, small):
    x = scale * np.arange(1.0, 9)
    weights = Factor.of(np.c_[x, 2 * x, small * np.cos(np.arange(8)), 0 * x], x).weights()
    np.testing.assert_allclose(weights[[0, 1, 3]], [0.2, 0.4, 0])
