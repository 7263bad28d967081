"""What an update keeps, what it learns, and what it can prove."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits

from beyond_iid.sketch import SimHash, SketchClassifier, SketchRegressor, fitted, hasher

X, DIGIT = load_digits(return_X_y=True)
TRAIN = np.arange(len(X)) % 3 > 0


def taught(model, y, *phases):
    for phase in phases:
        model.update(X[TRAIN & phase], y[TRAIN & phase])
    return model


def score(model, y, chosen):
    return model.score(X[~TRAIN & chosen], y[~TRAIN & chosen])


@pytest.mark.parametrize("y", [DIGIT % 2, DIGIT], ids=["wider classes", "new classes"])
@pytest.mark.parametrize("first_new", [3, 5, 9])
@pytest.mark.parametrize("model", [SketchClassifier(), SketchClassifier(200, solver="sgd")], ids=str)
def test_large_and_small_updates_keep_the_old_and_learn_the_new(y, first_new, model):
    old = first_new > DIGIT
    model = taught(clone(model), y, old, ~old)
    assert min(score(model, y, old), score(model, y, ~old)) > 0.9


def test_many_tiny_updates():
    old, part = DIGIT < 8, np.arange(len(X)) % 20
    model = taught(
        SketchClassifier(100, solver="sgd"), DIGIT % 2, old, *(~old & (part == k) for k in range(20))
    )
    assert min(score(model, DIGIT % 2, old), score(model, DIGIT % 2, ~old)) > 0.9


def test_caution_trades_new_for_old_and_without_it_the_update_is_plain():
    old, y = DIGIT < 5, DIGIT % 2
    plain, rash, cautious = (
        taught(SketchClassifier(200, 32, **rule), y, old, ~old)
        for rule in ({"update_rule": "plain"}, {"caution": 0}, {"caution": 1})
    )
    np.testing.assert_array_equal(rash.decision_function(X), plain.decision_function(X))
    assert 1 - score(cautious, y, old) < (1 - score(plain, y, old)) / 2
    assert score(cautious, y, ~old) < score(plain, y, ~old)


def test_partial_fit_in_two_batches_is_one_plain_pass():
    whole, halves = (SketchClassifier(20, 64, SimHash(), scaling="none", step=3) for _ in range(2))
    whole.partial_fit(X[:200], DIGIT[:200])
    halves.partial_fit(X[:5], DIGIT[:5], classes=range(10)).partial_fit(X[5:200], DIGIT[5:200])
    np.testing.assert_array_equal(halves.decision_function(X), whole.decision_function(X))


def test_labels_may_come_one_at_a_time_and_in_any_order():
    names, digits = np.array(["zero", "one", "two", "three"] + 6 * [""])[DIGIT], [0, 2, 3, 1]
    model = taught(SketchClassifier(), names, *(digit == DIGIT for digit in digits))
    assert list(model.classes_) == ["one", "three", "two", "zero"]
    assert score(model, names, DIGIT < 4) > 0.85
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)


@pytest.mark.parametrize("solver", ["ridge", "sgd"])
def test_a_regressor_extends_its_range(solver):
    x = np.random.default_rng(0).uniform(-2, 2, (600, 2))
    y, left = np.sin(2 * x[:, 0]) + x[:, 1], x[:, 0] < 0
    model = SketchRegressor(100, solver=solver).fit(x[left], y[left]).update(x[~left], y[~left])
    assert min(model.score(x[side], y[side]) for side in (left, ~left)) > 0.95


@pytest.mark.parametrize("rule", ["auto", "merge", "share", "plain"])
def test_no_certified_prediction_ever_changes(rule):
    """Random histories, in which classes arrive and full rows drop cells."""
    certified = changed = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        memory = 8e8 if seed % 2 else 12_000
        model = SketchClassifier(8, 1024, epochs=2, update_rule=rule, max_memory=memory, random_state=seed)
        queries, before = 3 * rng.normal(size=(300, 3)), None
        for _ in range(5):
            y = rng.choice(4, rng.integers(1, 3))[rng.integers(-1, 1, rng.integers(1, 80))]
            after = model.update(rng.normal(size=(len(y), 3)) + 3 * rng.normal(size=3), y).predict(queries)
            if before is not None:
                sure = model.certify(queries)
                np.testing.assert_array_equal(after[sure], before[sure])
                certified, changed = certified + sure.sum(), changed + (after != before).sum()
            before = after
    assert min(certified, changed) > 500


@pytest.mark.parametrize("level", [0, 1e6])
def test_the_change_bound_holds_to_the_last_bit_and_is_attained(level):
    x = np.random.default_rng(0).normal(size=(400, 3))
    model = SketchRegressor(30, 4096).fit(x[:100], level + x[:100, 0])
    assert model.certify(x).all()
    before = model.predict(x)
    change = np.abs(model.update(x[100:101], [level + 5]).predict(x) - before)
    assert (change <= model.change_bound(x)).all()
    np.testing.assert_allclose(model.change_bound(x), change, rtol=1e-4, atol=1e-8)
    np.testing.assert_array_equal(model.certify(x), change == 0)


@pytest.mark.parametrize(
    ("parameters", "solver"),
    [
        ({}, "local"),
        ({"hash": "axis", "n_components": 9, "penalty": 0.1}, "local"),
        ({"caution": 0.7}, "sgd"),
        ({"n_cells": 16}, "sgd"),
        ({"decay": False}, "sgd"),
        ({"hash": SimHash()}, "sgd"),
        ({"hash": "patches"}, "pairs"),
    ],
)
def test_the_solver_follows_from_the_parameters_and_no_history_changes_it(parameters, solver):
    model = SketchClassifier(16, **parameters)
    for call, rows in (model.partial_fit, DIGIT == 0), (model.update, DIGIT > 7), (model.fit, DIGIT < 2):
        assert call(X[rows], DIGIT[rows]).solver_ == solver


@pytest.mark.parametrize(
    ("parameters", "solver"),
    [({}, "ridge"), ({"step": 0.1}, "sgd"), ({"epochs": 2}, "sgd"), ({"update_rule": "share"}, "sgd")],
)
def test_so_does_a_regressors(parameters, solver):
    x, model = np.linspace(0, 3, 2100)[:, None], SketchRegressor(8, 16, "axis", penalty=1, **parameters)
    for call, count in (model.fit, 2100), (model.update, 20), (model.partial_fit, 20), (model.update, 2100):
        assert call(x[:count], np.sin(x[:count, 0])).solver_ == solver


def test_ridge_on_a_large_batch_is_the_direct_solution(monkeypatch):
    def predictions():
        model = SketchRegressor(30, 16, "simhash", penalty=0.3).fit(
            X[:200], DIGIT[:200], 0.5 + DIGIT[:200] / 7
        )
        return model.update(X[200:400], DIGIT[200:400]).predict(X[400:500])

    direct = predictions()
    monkeypatch.setattr("beyond_iid.sketch.ridge._MOST_DIRECT", 10)
    np.testing.assert_allclose(predictions(), direct, atol=0.01)


def test_ridge_at_a_given_penalty_converges_or_says_so(monkeypatch):
    model = SketchRegressor(30, 16, "simhash", penalty=0.3)
    direct = model.fit(X[:200], DIGIT[:200]).predict(X[400:500])
    monkeypatch.setattr("beyond_iid.sketch.ridge._MOST_DIRECT", 10)
    monkeypatch.setattr("beyond_iid.sketch.ridge._EARLY_STOP", 2)
    np.testing.assert_allclose(model.fit(X[:200], DIGIT[:200]).predict(X[400:500]), direct, atol=0.01)
    monkeypatch.setattr("beyond_iid.sketch.ridge._MOST_PASSES", 2)
    with pytest.warns(UserWarning, match="has not converged in 2 passes"):
        model.fit(X[:200], DIGIT[:200])


def test_a_setting_of_sgd_after_a_local_fit_is_reported():
    model = taught(SketchClassifier(10), DIGIT, DIGIT < 5).set_params(caution=0)
    with pytest.warns(UserWarning, match="caution=0 has no effect.*half_life"):
        assert taught(model, DIGIT, DIGIT >= 5).solver_ == "local"


@pytest.mark.parametrize("solver", ["local", "pairs"])
@pytest.mark.parametrize("first", [1, 2, 5])
def test_a_model_of_sums_certifies_exactly_what_stayed(first, solver):
    phases = [first > DIGIT, first == DIGIT, first < DIGIT]
    for count in 2, 3:
        old, new = (
            taught(SketchClassifier(20 if solver == "local" else 150, solver=solver), DIGIT, *phases[:end])
            for end in (count - 1, count)
        )
        np.testing.assert_array_equal(new.certify(X), new.predict(X) == old.predict(X))
        if len(old.classes_) > 2:
            change = new.decision_function(X)[:, : len(old.classes_)] - old.decision_function(X)
            assert (np.ptp(change, axis=1) <= new.change_bound(X)).all()
        assert np.isfinite(new.change_bound(X)).all()


@pytest.mark.parametrize(("solver", "memory"), [("sgd", 3e4), ("sgd", 6e5), ("pairs", 1e5), ("local", 6e5)])
def test_a_model_keeps_to_the_memory_given(solver, memory):
    model = SketchClassifier(10, solver=solver, max_memory=memory)
    for task in range(5):
        assert taught(model, DIGIT, task == DIGIT // 2).table_bytes_ <= memory


@pytest.mark.parametrize("solver", ["auto", "sgd", "pairs"])
def test_a_reader_sees_the_old_model_until_the_update_is_whole(solver, monkeypatch):
    """Each time that the update checks its memory, the model is read as another thread might read it."""
    model = taught(SketchClassifier(20, solver=solver), DIGIT, DIGIT >= 5)
    before, seen = model.predict(X[:50]), []

    def read(_what, _size):
        with monkeypatch.context() as patched:
            patched.setattr(hasher, "require_memory", lambda *_: None)
            seen.append(model.predict(X[:50]))

    monkeypatch.setattr(hasher, "require_memory", read)
    taught(model, DIGIT, DIGIT < 5)
    assert seen
    assert (np.array(seen) == before).all()


def test_an_update_in_the_middle_of_a_prediction_does_not_reach_it(monkeypatch):
    model = taught(SketchClassifier(20), DIGIT, DIGIT >= 5)
    before = model.predict(X)

    def update_first(*arguments, in_blocks=fitted.in_blocks):
        taught(model, DIGIT, DIGIT < 5)
        in_blocks(*arguments)

    monkeypatch.setattr(fitted, "in_blocks", update_first)
    np.testing.assert_array_equal(model.predict(X), before)
    assert len(model.classes_) == 10


@pytest.mark.parametrize("most", [8e8, 2e5])
@pytest.mark.parametrize("rule", ["auto", "merge", "share", "plain"])
def test_small_updates_in_layers_give_the_model_of_one_store(rule, most, monkeypatch, tmp_path):
    answers, depths = [], []
    for large in 0, np.inf:
        monkeypatch.setattr("beyond_iid.sketch.cells._LARGE", large)
        model = SketchClassifier(8, 1024, update_rule=rule, epochs=2, max_memory=most)
        model.fit(X[DIGIT < 9][:600], DIGIT[DIGIT < 9][:600])
        for first in range(700, 1100, 5):
            model.update(X[first : first + 5], DIGIT[first : first + 5])
            depths.append(model._fitted.store.under is not None)
            assert model.table_bytes_ <= most
            answers.append(np.append(model.decision_function(X[:3]), model.change_bound(X[:30])))
        model.save(tmp_path / "model")
        answers.append(SketchClassifier.load(tmp_path / "model").counters().ravel())
    assert any(depths[:80]) and not any(depths[80:])
    for layered, whole in zip(answers[:81], answers[81:], strict=True):
        np.testing.assert_allclose(layered, whole, rtol=1e-6)


def test_a_small_update_of_sgd_leaves_a_large_store_uncopied_even_if_it_fails():
    model = SketchClassifier(solver="sgd").fit(X, DIGIT)
    bulk, before = model._fitted.store, model.partial_fit(X[:1], DIGIT[:1]).decision_function(X[:2])
    with pytest.raises(ValueError, match="diverged"):
        model.set_params(step=1e300).partial_fit(X[:2], DIGIT[2:4])
    assert model._fitted.store.under is bulk
    np.testing.assert_array_equal(model.decision_function(X[:2]), before)
    np.testing.assert_array_equal(model.decision_function(X)[:2], before)
