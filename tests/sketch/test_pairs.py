"""Counts of pairs: their definition, and that any history gives the model of one fit."""

from copy import deepcopy

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits

from beyond_iid.sketch import PatchHash, SketchClassifier, SketchRegressor, corrections, pairs, triangle

X, DIGIT = (part[:400] for part in load_digits(return_X_y=True))
MODELS = [
    SketchClassifier(12, 16, solver="pairs"),
    SketchClassifier(3, 64, "l2", solver="pairs"),
    SketchClassifier(18, 8, "patches"),
    SketchRegressor(12, 16, solver="pairs"),
]
every_model = pytest.mark.parametrize("model", MODELS, ids=["simhash", "l2", "patches", "regressor"])


def outputs(model):
    return getattr(model, "decision_function", model.predict)(X)


def one_hot(codes, n_cells):
    return (codes[:, :, None] == np.arange(n_cells)).reshape(len(codes), -1).astype(float)


def assert_same(model, wanted, exact):
    np.testing.assert_allclose(outputs(model), outputs(wanted), atol=1e-8)
    np.testing.assert_array_equal(model.counters(), wanted.counters())
    np.testing.assert_array_equal(getattr(model, "classes_", 0), getattr(wanted, "classes_", 0))
    assert model.n_samples_seen_ == wanted.n_samples_seen_
    if exact and all(isinstance(side._fitted.pairs, np.ndarray) for side in (model, wanted)):
        assert model._fitted.pairs.dtype.kind == "u"
        np.testing.assert_array_equal(model._fitted.pairs, wanted._fitted.pairs)


@pytest.mark.parametrize(("count", "rows", "n_cells"), [(1, 1, 2), (4200, 9, 16), (70, 25, 3), (300, 3, 64)])
@pytest.mark.parametrize("weighted", [False, True])
def test_counting_gives_the_dense_product(count, rows, n_cells, weighted):
    rng = np.random.default_rng(0)
    codes = rng.integers(n_cells, size=(count, rows), dtype=np.uint8)
    weights = rng.integers(1, 9, count) / 4 if weighted else None
    ones = one_hot(codes, n_cells)
    wanted = (ones.T * (weights if weighted else 1) @ ones)[np.tril_indices(rows * n_cells)]
    counts = np.zeros(len(wanted), float if weighted else np.uint16)
    assert triangle.count_codes(counts, codes, n_cells, weights) == 0
    np.testing.assert_array_equal(counts, wanted)
    assert triangle.count_codes(counts, codes, n_cells, weights, -1) == 0
    assert not counts.any()
    assert triangle.count_codes(counts, codes, n_cells, weights, -1) < 0


@pytest.mark.parametrize("largest", [41, 255, 3000])
def test_products_of_whole_weights_are_exact(largest):
    pooled = np.random.default_rng(0).integers(largest - 9, largest, (600, 530))
    counts = np.zeros(triangle.size_of(530))
    triangle.count_weights(counts, pooled, None)
    np.testing.assert_array_equal(counts, (pooled.T @ pooled.astype(float))[np.tril_indices(530)])


@pytest.mark.parametrize("count", [40, 400], ids=["listed", "counted"])
@pytest.mark.parametrize("shape", [(12, 16), (9, 15, "l2")], ids=["even", "odd"])
def test_the_model_is_weighted_ridge_regression_on_the_cells(count, shape):
    weights, y = np.random.default_rng(0).uniform(0.1, 3, count), DIGIT[:count] + 1e3
    model = SketchRegressor(*shape, solver="pairs", penalty=0.3).fit(X[:count], y, weights)
    ones, mean = one_hot(model.codes(X), shape[1]), np.average(y, weights=weights)
    weighted = ones[:count].T * weights
    system = weighted @ ones[:count] + 0.3 * shape[0] * np.eye(len(weighted))
    np.testing.assert_allclose(model.predict(X), mean + ones @ np.linalg.solve(system, weighted @ (y - mean)))
    ridge = clone(model).set_params(solver="ridge").fit(X[:count], y, weights)
    np.testing.assert_allclose(ridge.predict(X), model.predict(X), atol=1e-4)


@every_model
@pytest.mark.parametrize("seed", range(6))
def test_any_order_split_and_merge_gives_one_model_and_forget_undoes_update(model, seed):
    rng = np.random.default_rng(seed)
    blank, count = clone(model).fit(X[:30], DIGIT[:30]).empty_copy(), [50, 150, 400][seed % 3]
    weights = np.ones(count) if seed < 3 else rng.choice([0.3, 1, 2, 17], count)

    def taught(*parts):
        copy = blank.empty_copy()
        for part in parts:
            copy.update(X[part], DIGIT[part], weights[part])
        return copy

    order = np.argsort(rng.permutation(10)[DIGIT[:count]])  # class by class
    parts = np.split(order, np.sort(rng.choice(np.arange(1, count), 4, replace=False)))
    whole = taught(np.arange(count))
    assert_same(taught(*parts), whole, seed < 3)
    merged = taught(parts[3]).merge(taught(parts[0], parts[4]).merge(blank)).merge(taught(*parts[1:3]))
    assert_same(merged, whole, seed < 3)
    for kept in range(4, 0, -1):
        gone = rng.permutation(parts[kept])
        assert_same(whole.forget(X[gone], DIGIT[gone], weights[gone]), taught(*parts[:kept]), seed < 3)
    whole.forget(X[parts[0]], DIGIT[parts[0]], weights[parts[0]])
    with pytest.raises(ValueError, match="holds no examples"):
        whole.predict(X)
    assert_same(whole.merge(merged), merged, seed < 3)


def test_counts_outgrow_sixteen_bits():
    half = SketchClassifier(2, 2, solver="pairs").fit(np.zeros((40_000, 1)), np.zeros(40_000))
    assert half._fitted.pairs.dtype == np.uint16
    assert half.merge(half)._fitted.pairs.max() == 80_000


@pytest.mark.parametrize("penalty", ["auto", 0.3])
@pytest.mark.parametrize("count", [40, 300], ids=["listed", "counted"])
@every_model
def test_a_small_change_corrects_the_factor_and_agrees_with_a_fresh_one(monkeypatch, model, count, penalty):
    monkeypatch.setattr(corrections, "_FEWEST_UNKNOWNS", 1)
    model = clone(model).set_params(penalty=penalty).fit(X[:count], DIGIT[:count])
    model.predict(X)
    chosen = model.penalty_
    for start in 300, 303:
        model.update(X[start : start + 3], DIGIT[start : start + 3] + 5, [1, 0.5, 2.5])
    if count == 300:
        model.forget(X[:2], DIGIT[:2])
    fresh = deepcopy(model)
    wanted = outputs(fresh)
    if fresh.penalty_ == chosen:  # another penalty needs its own factor
        monkeypatch.delattr(pairs._Counted, "factorise")
        monkeypatch.delattr(pairs._Listed, "factorise")
    np.testing.assert_allclose(outputs(model), wanted, atol=1e-9)
    assert model.penalty_ == fresh.penalty_


def test_nothing_is_solved_until_a_prediction_needs_it(monkeypatch):
    calls = []
    monkeypatch.setattr(
        triangle, "factorise", lambda *args, real=triangle.factorise: calls.append(1) or real(*args)
    )
    model = clone(MODELS[0]).fit(X[:200], DIGIT[:200]).update(X[200:], DIGIT[200:]).forget(X[:9], DIGIT[:9])
    assert not calls
    assert np.isinf(model.change_bound(X)).all()
    assert not model.certify(X).any()
    model.predict(X)
    assert len(calls) == 1 + (model.penalty_ != 0.05)


@every_model
@pytest.mark.parametrize("count", [40, 300], ids=["listed", "counted"])
def test_forgetting_more_than_was_learned_changes_nothing(model, count):
    model = clone(model).fit(X[:count], DIGIT[:count])
    before = outputs(model)
    twice = np.tile(np.arange(count), 2)
    for lesson in (X[twice], DIGIT[twice]), (X[-count:], DIGIT[-count:]), (X[:3], DIGIT[:3], [0.5, 1, 1]):
        with pytest.raises(ValueError, match="more than was learned"):
            model.forget(*lesson)
    np.testing.assert_array_equal(outputs(model), before)


def test_a_wrong_label_cannot_be_forgotten():
    model = clone(MODELS[0]).fit(X, DIGIT)
    for labels in (DIGIT[:20] + 1) % 10, DIGIT[:20] + 10:
        with pytest.raises(ValueError, match="more than was learned"):
            model.forget(X[:20], labels)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (clone(MODELS[0]).set_params(random_state=1), "different hashes"),
        (clone(MODELS[0]).set_params(scaling="none"), "different hashes"),
        (MODELS[2], "different hashes"),
        (MODELS[3], "cannot merge a SketchRegressor"),
        (SketchClassifier(12, epochs=1), 'solver="local" or "pairs"'),
        (SketchClassifier(12), "cannot merge solver='local'"),
    ],
)
def test_only_models_with_the_same_hashes_merge(other, message):
    model = clone(MODELS[0]).fit(X, DIGIT)
    before = dict(vars(model))
    with pytest.raises(ValueError, match=message):
        model.merge(clone(other).fit(X, DIGIT))
    assert all(value is before[name] for name, value in vars(model).items())


@pytest.mark.parametrize(
    ("parameters", "features", "message"),
    [
        ({"solver": "pairs", "n_cells": 1024}, 64, "counting the pairs.*max_memory"),
        ({"solver": "pairs", "n_cells": 2**16, "max_memory": 1e18}, 64, "GB of memory"),
        ({"hash": "patches"}, 63, "square images"),
        ({"hash": "patches"}, 4, "square images"),
        ({"hash": PatchHash((8, 9))}, 64, "have 72 features"),
        ({"hash": "patches", "solver": "sgd"}, 64, 'need solver="pairs"'),
        ({"hash": "patches", "n_components": 3}, 64, "cannot follow a projection"),
    ],
)
def test_a_refused_fit_leaves_the_old_model(parameters, features, message):
    model = clone(MODELS[0]).fit(X, DIGIT)
    before = outputs(model)
    with pytest.raises(ValueError, match=message):
        model.set_params(**{"n_rows": 500, "n_cells": "auto"} | parameters).fit(X[:, :features], DIGIT)
    np.testing.assert_array_equal(outputs(model), before)


def test_the_regressor_takes_fewer_cells_than_its_default_if_their_pairs_would_not_fit():
    model = SketchRegressor(solver="pairs").fit(X[:50], DIGIT[:50]).update(X[50:99], DIGIT[50:99])
    assert model.n_cells_ == 16


@pytest.mark.parametrize("shape", [(9, 12), (7, 7, 3)])
def test_patches_match_their_definition(shape):
    images = np.random.default_rng(0).normal(size=(5, *shape[:2], (*shape, 1)[2]))
    pooler = PatchHash(shape, size=4, grid=2).draw(np.prod(shape), 7, 8, seed=0)
    padded = np.pad(images, [(0, 0), (1, 2), (1, 2), (0, 0)], mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (4, 4), axis=(1, 2))
    responses = np.einsum("nyxcij,kbcij->nkyxb", windows, pooler.filters)
    codes = (1e-3 * np.abs(images).max(axis=(1, 2, 3)) < responses.T).T @ [4, 2, 1]
    counts = [
        [np.bincount(bank[a:b, c:d].ravel(), minlength=8) for bank in image for a, b, c, d in pooler.blocks]
        for image in codes
    ]
    wanted = np.rint(4 * np.sqrt(counts))[:, :7].reshape(5, -1)
    np.testing.assert_array_equal(pooler(images.reshape(5, -1)), wanted)


@pytest.mark.parametrize("colours", [1, 3])
def test_patches_learn_images_and_take_nothing_from_the_first_batch(colours):
    images = np.repeat(X, colours, axis=1)
    first, later = DIGIT[:300] == 1, DIGIT[:300] != 1
    whole = SketchClassifier(96, hash="patches").fit(images[:300], DIGIT[:300])
    parts = clone(whole).fit(images[:300][first], DIGIT[:300][first])
    parts.update(images[:300][later], DIGIT[:300][later])
    np.testing.assert_allclose(parts.decision_function(images), whole.decision_function(images), atol=1e-8)
    assert whole.score(images[300:], DIGIT[300:]) > 0.9
