"""The automatic penalty of counts of pairs: its definition, and what it must not depend on."""

import numpy as np
import pytest

from beyond_iid.sketch import SketchClassifier, SketchRegressor, penalty

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 6))
NOISY = X[:, 0] + RNG.normal(size=400)
both_forms = pytest.mark.parametrize("count", [90, 250], ids=["listed", "counted"])


def regressor(**parameters):
    return SketchRegressor(12, 16, solver="pairs", **parameters)


@pytest.fixture
def errors(monkeypatch):
    """The estimated errors of each solve."""
    seen, choose = [], penalty.best_factor
    monkeypatch.setattr(penalty, "best_factor", lambda errors: seen.append(errors) or choose(errors))
    return seen


@both_forms
@pytest.mark.parametrize("classes", [False, True])
def test_the_rule_is_generalised_cross_validation(count, classes, errors):
    weights = np.random.default_rng(1).uniform(0.5, 1.5, count)
    y = np.digitize(NOISY[:count], [-1, 1]) if classes else NOISY[:count]
    model = SketchClassifier(12, 16, solver="pairs") if classes else regressor()
    chosen = model.fit(X[:count], y, weights).penalty_
    codes, roots = model.codes(X[:count]), np.sqrt(weights)[:, None]
    kernel = roots * (codes[:, None] == codes).mean(axis=2) * roots.T
    Y = roots * (np.eye(3)[y] if classes else (y - np.average(y, weights=weights))[:, None])
    Z = roots * penalty.signs_of(np.ascontiguousarray(codes))
    wanted = []
    for tried in 0.05 * penalty.FACTORS:
        rest = tried * np.linalg.inv(kernel + tried * np.eye(count))  # I − H
        freedom = (Z * (rest @ Z)).sum() / np.square(Z).sum()
        assert freedom == pytest.approx(np.trace(rest) / count, rel=0.15)
        wanted.append(np.square(rest @ Y).sum() / np.square(Y).sum() / freedom**2)
    np.testing.assert_allclose(errors[0][:5], wanted[:5], rtol=1e-3)
    np.testing.assert_allclose(errors[0], wanted, rtol=0.03)
    assert chosen == 0.05 * penalty.FACTORS[errors[0] <= 1.03 * min(errors[0])][0]
    scores = getattr(model, "decision_function", model.predict)
    automatic = scores(X)
    model.set_params(penalty=chosen).fit(X[:count], y, weights)
    np.testing.assert_array_equal(scores(X), automatic)


def test_a_list_and_a_triangle_estimate_the_same_errors_even_after_a_wild_target(errors):
    listed = regressor().fit(X[:90], NOISY[:90])
    rest = X[90:], np.append(NOISY[90:-1], 1e8)
    counted = listed.empty_copy().update(*rest).merge(listed).forget(*rest)
    assert isinstance(counted._fitted.pairs, np.ndarray)
    assert counted.penalty_ == listed.penalty_ > 0.05
    np.testing.assert_allclose(*errors, rtol=1e-5)


@both_forms
def test_noise_raises_the_penalty_and_that_helps(count):
    automatic, least = (regressor(penalty=value).fit(X[:count], NOISY[:count]) for value in ("auto", 0.05))
    assert automatic.score(X[250:], NOISY[250:]) > least.score(X[250:], NOISY[250:]) + 0.05
    assert automatic.penalty_ > regressor().fit(X[:count], X[:count, 0]).penalty_


@both_forms
def test_the_choice_ignores_the_units_of_targets_and_follows_those_of_weights(count):
    def chosen(y, weight=1.0):
        return regressor().fit(X[:count], y[:count], weight).penalty_

    assert chosen(NOISY + 1e9) == chosen(1e200 * NOISY) == chosen(1e-200 * NOISY) == chosen(NOISY)
    assert chosen(NOISY, 1e-3) == pytest.approx(1e-3 * chosen(NOISY))


def test_copies_of_an_example_do_not_vouch_for_each_other():
    once, thrice = (regressor().fit(X[:90], NOISY[:90], copies).penalty_ for copies in (1, 3))
    assert thrice > once


@pytest.mark.parametrize(
    ("rows", "y"),
    [(np.arange(40), NOISY), (np.arange(200) % 4, NOISY), (np.arange(200), np.ones(400))],
    ids=["few", "few distinct", "constant"],
)
def test_with_nothing_to_go_on_the_least_penalty_is_kept(rows, y):
    assert regressor().fit(X[rows], y[rows]).penalty_ == 0.05


def test_a_saved_model_chooses_as_the_original(tmp_path, errors):
    model = regressor().fit(X, NOISY)
    for _ in "unsolved", "solved":
        model.save(tmp_path / "model")
        assert SketchRegressor.load(tmp_path / "model").penalty_ == model.penalty_ > 0.05
    np.testing.assert_array_equal(*errors)
