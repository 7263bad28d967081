"""The local solver: its definition, that any history gives one model, and what it copes with."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from scipy.sparse import csr_array, hstack
from scipy.special import softmax
from sklearn.datasets import load_digits, make_classification

from beyond_iid.sketch import SketchClassifier, discriminants, features, segments

DIGITS, DIGIT = load_digits(return_X_y=True)
TRAIN = np.arange(len(DIGIT)) % 3 > 0


def blobs(count, classes=4, width=5, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=count)
    return rng.normal(size=(count, width)) + np.random.default_rng(0).normal(size=(classes, width))[y], y


def posts(count, seed=0):
    """Word counts, where each of five topics favours its own fifth of 3,000 words."""
    rng = np.random.default_rng(seed)
    y = rng.integers(5, size=count)
    own = 5 * rng.integers(600, size=(count, 30)) + y[:, None]
    words = np.where(rng.random(own.shape) < 0.5, own, rng.integers(3000, size=own.shape))
    return csr_array(
        (np.ones(words.size), (np.repeat(np.arange(count), 30), words.ravel())), (count, 3000)
    ), y


def by_definition(model, X, y, weights, queries):
    learner = model._fitted
    features, asked = (learner.input_map(side).astype(float) for side in (X, queries))
    votes, codes = np.zeros((len(queries), len(model.classes_))), model.codes(X)
    for i, cells in enumerate(model.codes(queries)):
        for row, k in enumerate(learner.cells.widths):
            inside = codes[:, row] == cells[row]
            if not inside.any():
                continue
            Z, w = features[inside, :k], weights[inside]
            present, own = np.unique(y[inside], return_inverse=True)
            totals, n = np.bincount(own, w), w.sum()
            means = (np.eye(len(present))[own].T * w) @ Z / totals[:, None]
            scatter = ((Z - means[own]).T * w) @ (Z - means[own]) + 0.03 * np.eye(k)
            gaps = asked[i, :k] - means
            d = (n + 10) * (gaps * np.linalg.solve(scatter, gaps.T).T).sum(axis=1)
            say = n / (n + 1) ** 1.3 / (1 + d.min() / k) ** 2.5
            votes[i, present] += say * softmax(np.where(totals < 1, 2, 0.4) * np.log(totals) - 0.2 * d)
    scores = 1.8 * np.log(votes / votes.sum(axis=1, keepdims=True) + 1e-4)
    prior = 0.28 * np.log1p(np.maximum(np.bincount(y, weights), 1))
    gaps, shifts = scores.max(axis=1)[:, None] - scores, prior[scores.argmax(axis=1), None] - prior
    return softmax(-gaps - shifts * gaps / (gaps + np.abs(shifts) + 1e-300), axis=1)


@pytest.mark.parametrize(("classes", "width"), [(2, 1), (4, 5), (3, 90), (70, 20)])
@pytest.mark.parametrize("half_life", [None, 300])
def test_the_kernels_follow_the_definition(classes, width, half_life):
    X, y = blobs(900, classes, width)
    weights, model = np.random.default_rng(1).uniform(0.5, 1.5, 900), SketchClassifier(9, half_life=half_life)
    for part in np.split(np.arange(900), [600, 890, 899]):
        model.update(X[part], y[part], weights[part])
    if half_life:
        weights = weights * 0.5 ** (np.arange(900)[::-1] / half_life)
    queries = blobs(80, classes, width, seed=1)[0]
    wanted = by_definition(model, X, y, weights, queries)
    np.testing.assert_allclose(model.predict_proba(queries), wanted, rtol=1e-7)
    np.testing.assert_array_equal(model.predict_proba(queries[:1]), model.predict_proba(queries)[:1])


@pytest.mark.parametrize("data", [blobs(1500), posts(700)], ids=["dense", "text"])
@pytest.mark.parametrize("seed", range(6))
def test_any_order_split_and_merge_gives_one_model_and_forget_undoes_update(data, seed):
    """To the last bit, unless the weights are real numbers."""
    rng, (X, y) = np.random.default_rng(seed), data
    weights = rng.choice([0.3, 1, 2, 17] if seed > 3 else [1, 1, 2], len(y))
    blank = SketchClassifier(12, random_state=seed).fit(X[:60], y[:60]).empty_copy()

    def taught(*parts):
        model = blank.empty_copy()
        for part in parts:
            model.update(X[part], y[part], weights[part])
        return model

    def assert_same(model, wanted):
        assert model.classes_.tolist() == wanted.classes_.tolist()
        assert model.n_samples_seen_ == wanted.n_samples_seen_
        np.testing.assert_array_equal(model.counters([0, 4]), wanted.counters([0, 4]))
        outputs = (side.decision_function(X[:100]) for side in (model, wanted))
        np.testing.assert_allclose(*outputs, rtol=0, atol=1e-7 * (seed > 3))

    order = np.argsort(rng.permutation(5)[y], kind="stable") if seed % 2 else rng.permutation(len(y))
    parts = np.split(order, np.unique([1, 2, 3, *rng.integers(1, len(y), 8)]))
    whole = taught(np.arange(len(y)))
    assert_same(taught(*parts), whole)
    merged = taught(parts[3]).merge(taught(*parts[:3]).merge(blank)).merge(taught(*parts[4:]))
    assert_same(merged, whole)
    for kept in range(len(parts) - 1, 0, -1):
        gone = rng.permutation(parts[kept])
        whole.forget(X[gone], y[gone], weights[gone])
        if kept % 3 == 1:
            assert_same(whole, taught(*parts[:kept]))
    whole.forget(X[parts[0]], y[parts[0]], weights[parts[0]])
    assert_same(whole.merge(merged), merged)


def test_a_sliding_window_is_the_model_of_the_window_and_does_not_grow():
    X, y = blobs(6000)
    model = SketchClassifier(12).fit(X[:200], y[:200])
    for start in range(0, 5800, 20):
        model.update(X[start + 200 : start + 220], y[start + 200 : start + 220])
        model.forget(X[start : start + 20], y[start : start + 20])
    wanted = model.empty_copy().update(X[-200:], y[-200:])
    np.testing.assert_array_equal(model.decision_function(X[:50]), wanted.decision_function(X[:50]))
    assert model.table_bytes_ < 3 * wanted.table_bytes_


@pytest.mark.parametrize("count", [60, 3000])
def test_forget_refuses_what_was_not_learned_and_changes_nothing(count):
    X, y = blobs(count + 20, width=12)
    model = SketchClassifier().fit(X[:count], y[:count]).forget(X[:1], y[:1])
    before = model.decision_function(X[:20])
    unseen = [(X[i : i + 1], y[i : i + 1]) for i in (0, *range(count, count + 20))]
    for wrong in *unseen, (X[1:2], (y[1:2] + 1) % 4), (X[1:2], [9]), (X[1:2], y[1:2], [1.5]):
        with pytest.raises(ValueError, match="more than was learned"):
            model.forget(*wrong)
    np.testing.assert_array_equal(model.decision_function(X[:20]), before)


def test_listed_examples_are_forgotten_without_factorising_a_cell(monkeypatch):
    X, y = blobs(900, width=12)
    model = SketchClassifier().fit(X[:600], y[:600]).update(X[500:], y[500:])
    monkeypatch.setattr(discriminants, "could_be_learned", lambda *_: False)
    model.forget(X[450:650], y[450:650]).forget(X[500:600], y[500:600])
    with pytest.raises(ValueError, match="more than was learned"):
        model.forget(X[599:600], y[599:600])


@pytest.mark.parametrize("sparse", [False, True])
def test_the_components_lead_the_blended_covariance(sparse):
    rng = np.random.default_rng(0)
    X = rng.random((300, 90)) * (rng.random((300, 90)) < 0.1)
    centred = X - X.mean(axis=0)
    covariance, lags = centred.T @ centred / 300, np.abs(np.subtract.outer(*[np.arange(90)] * 2))
    diagonals = np.array([covariance.trace(lag) for lag in range(90)]) / 90
    variances, vectors = np.linalg.eigh(0.4 * covariance + 0.6 * diagonals[lags])
    given = (csr_array(X), X.mean(axis=0)) if sparse else (centred, np.zeros(90))
    components, variance = features._components(*given, 0.6, 64, rng)
    assert variance == pytest.approx(variances[-64:].sum())
    np.testing.assert_allclose(np.abs(components.T @ vectors[:, :-65:-1]), np.eye(64), atol=1e-7)


def test_a_batch_of_empty_posts_is_learned_and_forgotten():
    X, y = posts(200)
    model, empty = SketchClassifier(12).fit(X, y), csr_array((3, 3000))
    before = model.decision_function(X)
    assert np.isfinite(model.update(empty, y[:3]).decision_function(empty)).all()
    np.testing.assert_array_equal(model.forget(empty, y[:3]).decision_function(X), before)


def test_the_last_of_the_most_rows_is_summed_like_any_other():
    X, y = np.repeat(np.eye(2), 260, axis=0), np.arange(520) % 2
    model = SketchClassifier(4096, hash="axis").fit(X, y).update(1e3 + X[:260], y[:260])
    assert (model.counters([4094, 4095]).sum(axis=1) == 780).all()
    assert not len(model._fitted.cells.segments[-1].entries)


def test_a_small_update_leaves_the_bulk_of_the_model_uncopied():
    X, y = blobs(5100)
    model = SketchClassifier().fit(X[:5000], y[:5000])
    bulk = model._fitted.cells.segments[0]
    for i in range(5000, 5100):
        assert len(model.update(X[i : i + 1], y[i : i + 1])._fitted.cells.segments) <= segments.MOST_SEGMENTS
    assert model._fitted.cells.segments[0] is bulk


@pytest.mark.parametrize("half_life", [None, 2000])
def test_max_memory_holds_on_a_long_stream_and_the_model_stays_useful(half_life):
    model = SketchClassifier(12, max_memory=3e5, half_life=half_life)
    for seed in range(40):
        assert model.update(*blobs(700, seed=seed)).table_bytes_ <= 3e5
    test = blobs(1000, seed=99)
    assert model.score(*test) > SketchClassifier(12).fit(*blobs(5000)).score(*test) - 0.03
    assert (model.counters([0, 3]).sum(axis=1) == 28_000).all() or half_life
    assert model.merge(model.empty_copy().update(*blobs(99))).table_bytes_ <= 3e5


def test_one_stray_label_changes_almost_nothing():
    X, y = blobs(7000)
    model = SketchClassifier().fit(X[:5000], y[:5000])
    before = model.predict(X[5000:])
    for stray in X[:1], 1e12 + X[:1]:
        assert np.mean(model.update(stray, [9]).predict(X[5000:]) != before) < 0.002
    assert model.forget(np.vstack([X[:1], stray]), [9, 9]).classes_.tolist() == [0, 1, 2, 3]
    np.testing.assert_array_equal(model.predict(X[5000:]), before)


def test_a_half_life_lets_a_region_change_its_label():
    X, y = blobs(12_000)
    later, right = np.where(X[:, 0] > 0.5, (y + 1) % 4, y), {}
    region = (X[:, 0] > 0.5) & (np.arange(len(y)) >= 10_000)
    for half_life in None, 400:
        model = SketchClassifier(half_life=half_life).fit(X[:8000], y[:8000])
        right[half_life] = model.update(X[8000:10_000], later[8000:10_000]).score(X[region], later[region])
    assert right[400] > 0.6 > 0.3 > right[None]
    with pytest.raises(ValueError, match="half_life"):
        model.forget(X[:1], y[:1])


@pytest.mark.parametrize("solver", ["local", "pairs"])
def test_class_weight_is_a_factor_on_the_probabilities_and_finds_a_rare_class(solver):
    X, y = make_classification(6000, 8, weights=[0.98], flip_y=0, class_sep=0.7, random_state=0)
    model = SketchClassifier(24, solver=solver).fit(X[:3000], y[:3000])
    plain, rare = model.predict_proba(X[3000:]), X[3000:][y[3000:] == 1]
    found = model.predict(rare).mean()
    for class_weight, factors in ({1: 5}, [1, 5]), ("balanced", 1 / np.bincount(y[:3000])):
        wanted = plain * factors / (plain @ factors)[:, None]
        np.testing.assert_allclose(
            model.set_params(class_weight=class_weight).predict_proba(X[3000:]), wanted
        )
    assert model.predict(rare).mean() > found + (0.15 if solver == "local" else 0)


def test_probabilities_are_calibrated():
    X, y = blobs(9000)
    chances = SketchClassifier().fit(X[:4000], y[:4000]).predict_proba(X[4000:])
    sureness, right = chances.max(axis=1), chances.argmax(axis=1) == y[4000:]
    assert np.abs(np.bincount((10 * sureness).astype(int), sureness - right)).sum() / len(right) < 0.05


@pytest.mark.parametrize("rate", [0.02, 0.1])
def test_a_rare_label_that_is_noise_gets_its_rate(rate):
    X, y = blobs(4500, width=3)[0], np.arange(4000) < 4000 * rate
    chances = SketchClassifier().fit(X[:4000], y).predict_proba(X[4000:])
    assert chances[:, 1].mean() == pytest.approx(rate, rel=0.25)


@pytest.mark.parametrize("first", [DIGIT == 1, np.arange(len(DIGIT)) == 1], ids=["one class", "one row"])
def test_a_poor_first_batch_costs_little(first):
    model = SketchClassifier().fit(DIGITS[TRAIN & first], DIGIT[TRAIN & first])
    for part in np.array_split(np.flatnonzero(TRAIN & ~first), 30):
        model.partial_fit(DIGITS[part], DIGIT[part])
    whole = SketchClassifier().fit(DIGITS[TRAIN], DIGIT[TRAIN])
    assert model.score(DIGITS[~TRAIN], DIGIT[~TRAIN]) > whole.score(DIGITS[~TRAIN], DIGIT[~TRAIN]) - 0.015
    assert model._fitted.held is None


@pytest.mark.parametrize("unit", [1e-3, 1, 1e6])
def test_a_column_that_starts_constant_is_heard_and_drowns_no_other(unit):
    X = np.random.default_rng(0).normal(size=(4000, 4))
    X[:200, 0] = 0
    y, X = (X[:, 0] > 0) + 2 * (X[:, 1] * X[:, 2] > 0), X * [unit, 1, 1, 1]
    model = SketchClassifier().fit(X[:200], y[:200]).update(X[200:3000], y[200:3000])
    assert model.score(X[3000:], y[3000:]) > 0.85


@pytest.mark.parametrize("kind", ["normal", "positive", "mixed units", "dummies", "many dummies"])
@pytest.mark.parametrize("late", [1, 30])
def test_so_is_one_of_a_wide_table(kind, late):
    rng, width = np.random.default_rng(0), {"dummies": 300, "many dummies": 3000}.get(kind, 150)
    X = rng.normal(size=(1800, width)) * (np.geomspace(1, 1e4, width) if kind == "mixed units" else 1)
    y = X[:, 0] > 0
    if kind == "positive":
        X = np.maximum(X, 0)
    if "dummies" in kind:
        X[:, 5:] = np.arange(5, width) == rng.integers(5, width, (len(X), 1))
    X[:300, 0], X[:300, width - late + 1 :], y[:300] = 0, 0, False
    model = SketchClassifier().fit(X[:300], y[:300]).update(X[300:1500], y[300:1500])
    assert model.score(X[1500:], y[1500:]) > 0.8


@pytest.mark.parametrize("data", [blobs(900), posts(900)], ids=["dense", "text"])
@pytest.mark.parametrize("later", [0, 1, 3])
def test_a_file_or_a_pickle_does_not_hold_a_forgotten_example(tmp_path, data, later):
    X, y = data
    model = SketchClassifier(12).fit(X[:600], y[:600]).update(X[600:800], y[600:800])
    gone, kept = (model._fitted.input_map(X[[row]]).tobytes() for row in (700, 701))
    model.forget(X[[700]], y[[700]])
    for row in range(800, 800 + later):
        model.update(X[[row]], y[[row]])
    model.save(tmp_path / "model")
    for stored in (tmp_path / "model").read_bytes(), pickle.dumps(model):
        assert kept in stored
        assert gone not in stored
    loaded = SketchClassifier.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.decision_function(X[:50]), model.decision_function(X[:50]))


def test_nor_a_word_that_only_it_used(tmp_path):
    X, y = posts(300)
    X, secret = hstack([X, csr_array((300, 1))], format="csr"), csr_array(np.eye(1, 3001, 3000))
    SketchClassifier(6).fit(X, y).update(secret, [0]).forget(secret, [0]).save(tmp_path / "model")
    with np.load(tmp_path / "model") as stored:
        assert max((stored[name] >> 20).max() for name in stored if "words_keys" in name) < 3000


def test_a_small_update_of_text_leaves_the_bulk_of_the_totals_uncopied():
    X, y = posts(1020)
    model = SketchClassifier(6).fit(X[:1000], y[:1000])
    bulk = model._fitted.words.totals[0]
    for i in range(1000, 1020):
        assert len(model.update(X[[i]], y[[i]])._fitted.words.totals) < 5
    assert model._fitted.words.totals[0] is bulk


def test_text_whose_vocabulary_keeps_growing_stays_within_max_memory():
    model, rng = SketchClassifier(2, n_components=4, max_memory=3e5), np.random.default_rng(0)
    for seed in range(8):
        X, y = posts(400, seed)
        rare = csr_array(
            (np.ones(4000), (np.arange(4000) // 10, rng.integers(2**20, size=4000))), (400, 2**20)
        )
        X = hstack([X, rare], format="csr")
        assert model.update(X[:300], y[:300]).table_bytes_ <= 3e5
    assert model._fitted.words.bits < 20
    assert model.score(X[300:], y[300:]) > 0.9


def test_an_empty_copy_cannot_undo_an_update_that_ends_meanwhile(monkeypatch):
    X, y = blobs(30)
    model = SketchClassifier(6).fit(X[:20], y[:20])
    monkeypatch.setattr(type(model._fitted), "fix_map", lambda _: model.update(X[20:], y[20:]))
    model.empty_copy()
    assert model.n_samples_seen_ == 30


def test_a_model_of_a_few_rows_keeps_its_number_of_rows():
    X, y = blobs(100)
    with pytest.raises(ValueError, match="different hashes"):
        SketchClassifier(12).fit(X[:3], y[:3]).merge(SketchClassifier().fit(X, y))
    model = SketchClassifier().fit(X[:5], y[:5]).set_params(caution=0)
    with pytest.warns(UserWarning, match="no effect"):
        assert model.update(X[5:], y[5:]).codes(X[:1]).shape == (1, 48)


def test_a_model_of_a_few_rows_merges_with_any_other():
    X, y = blobs(700)
    small, large = SketchClassifier().fit(X[:3], y[:3]), SketchClassifier().fit(X[3:], y[3:])
    wanted = pickle.loads(pickle.dumps(large)).update(X[:3], y[:3]).decision_function(X)
    np.testing.assert_array_equal(
        SketchClassifier().fit(X[:3], y[:3]).merge(large).decision_function(X), wanted
    )
    np.testing.assert_array_equal(large.merge(small).decision_function(X), wanted)


def test_an_empty_copy_of_a_few_rows_can_be_merged_however_both_have_grown():
    X, y = blobs(1400)
    here = SketchClassifier(6).fit(X[:9], y[:9])
    there = here.empty_copy().update(X[700:], y[700:])
    assert here.update(X[9:700], y[9:700]).merge(there).n_samples_seen_ == 1400


def test_text_is_learned_from_all_of_its_columns_and_stays_sparse(tmp_path):
    (X, y), (queries, truth) = posts(1500), posts(500, seed=1)
    X, queries = (hstack([side, csr_array((side.shape[0], 2**20))], format="csr") for side in (X, queries))
    SketchClassifier().fit(X[y < 2], y[y < 2]).update(X[y >= 2], y[y >= 2]).save(tmp_path / "model")
    model = SketchClassifier.load(tmp_path / "model")
    assert model.score(queries, truth) > 0.95
    assert model.model_bytes_ < 1e7


def test_sparse_and_dense_input_give_one_model():
    dense, sparse = (SketchClassifier().fit(form(DIGITS), DIGIT) for form in (np.asarray, csr_array))
    np.testing.assert_array_equal(sparse.predict_proba(csr_array(DIGITS)), dense.predict_proba(DIGITS))


def test_a_model_that_joblib_maps_read_only_predicts_and_learns(tmp_path):
    X, y = blobs(400)
    model = SketchClassifier(6).fit(X[:300], y[:300])
    joblib.dump(model, tmp_path / "model")
    mapped = joblib.load(tmp_path / "model", mmap_mode="r")
    np.testing.assert_array_equal(
        *(side.update(X[300:], y[300:]).predict_proba(X) for side in (model, mapped))
    )


def test_threads_that_predict_during_updates_get_some_whole_model():
    X, y = blobs(2100)
    model = SketchClassifier(n_jobs=2).fit(X[:1000], y[:1000])
    answers = {model.decision_function(X[2000:]).tobytes()}
    with ThreadPoolExecutor(2) as pool:
        asked = []
        for start in range(1000, 2000, 50):
            asked += [pool.submit(model.decision_function, X[2000:]) for _ in range(2)]
            model.update(X[start : start + 50], y[start : start + 50] + start // 1500)
            answers.add(model.decision_function(X[2000:]).tobytes())
    assert {future.result().tobytes() for future in asked} <= answers
