"""Batches of `partial_fit` that wait give the model of batches that do not, and no failure loses one."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from itertools import count

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone

from beyond_iid.sketch import SketchClassifier, SketchRegressor, backlog
from beyond_iid.sketch.backlog import Backlog

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(700, 6)), RNG.integers(4, size=700)
TEXT = csr_array(RNG.random((700, 400)) * (RNG.random((700, 400)) < 0.005))  # some rows are empty
MODELS = [
    SketchClassifier(8),
    SketchClassifier(8, solver="sgd"),
    SketchRegressor(8, hash="simhash"),
    SketchClassifier(20, solver="pairs"),
]
each_model = pytest.mark.parametrize("model", MODELS, ids=str)


def answers(model, X=X):
    outputs = getattr(model, "decision_function", model.predict)(X[:40])
    return np.hstack([outputs.ravel(), model.change_bound(X[:40]), model.step_ or 0, model.n_samples_seen_])


def waiting(model):
    """A model in which five batches wait."""
    model = clone(model).partial_fit(X[:100], Y[:100])
    for first in range(100, 110, 2):
        model.partial_fit(X[first : first + 2], Y[first : first + 2])
    assert isinstance(model._learner, Backlog)
    return model


@pytest.mark.filterwarnings("ignore:the input's centre and scale")
@pytest.mark.parametrize("first", [3, 100])
@pytest.mark.parametrize("form", ["dense", "text", "both"])
@pytest.mark.parametrize("model", [*MODELS, SketchClassifier(8, 256, max_memory=4e4)], ids=str)
def test_waiting_changes_no_answer(model, form, first):
    """Weights of one are learned at once. A class comes late, the penalty changes, and reads are rare."""
    rng, examples, y = np.random.default_rng(1), TEXT if form == "text" else X, Y + (np.arange(700) > 600)
    ends = np.append(0, first + np.cumsum([0, *rng.choice([1, 1, 2, 60], 60)]))
    late, at_once, waited = clone(model), clone(model), 0
    for start, end in zip(ends, ends[1:].clip(max=700), strict=False):
        if start >= 700:
            break
        batch = csr_array(X[start:end]) if form == "both" and rng.random() < 0.3 else examples[start:end]
        late.partial_fit(batch, y[start:end])
        at_once.partial_fit(batch, y[start:end], sample_weight=1)
        waited += isinstance(late._learner, Backlog)
        if rng.random() < 0.1:
            for side in late, at_once:
                side.set_params(penalty=0.01 * end)
        if rng.random() < 0.15 or end == 700:
            np.testing.assert_array_equal(answers(late, examples), answers(at_once, examples))
    assert waited > 5
    assert not isinstance(at_once._learner, Backlog)


@pytest.mark.parametrize("examples", [X, TEXT], ids=["dense", "text"])
def test_reading_a_stream_with_a_half_life_changes_no_answer(examples):
    read, unread = (SketchClassifier(8, half_life=3).fit(examples[:100], Y[:100]) for _ in range(2))
    for first in range(100, 700, 10):
        for model in read, unread:
            model.partial_fit(examples[first : first + 10], Y[first : first + 10])
        assert read.n_samples_seen_ == first + 10
    np.testing.assert_array_equal(unread.decision_function(examples), read.decision_function(examples))


def test_a_batch_that_a_provisional_map_cannot_hold_is_refused_at_once():
    wide, taken = np.random.default_rng(1).normal(size=(500, 200)), 10
    model = SketchClassifier(4, max_memory=7e5).partial_fit(wide[:taken], Y[:taken])
    with pytest.raises(ValueError, match="max_memory"):
        for taken in range(10, 500, 10):
            model.partial_fit(wide[taken : taken + 10], Y[taken : taken + 10])
    assert model.n_samples_seen_ == taken > 100


@each_model
@pytest.mark.parametrize("form", [np.array, csr_array])
def test_the_caller_may_reuse_its_arrays(model, form):
    models = [clone(model).partial_fit(X[:100], Y[:100]) for _ in range(2)]
    batch, labels = form(X[100:105]), Y[100:105].copy()
    wanted = answers(models[0].partial_fit(batch, labels))
    models[1].partial_fit(batch, labels)
    batch *= 3
    labels[:] = 0
    np.testing.assert_array_equal(answers(models[1]), wanted)


@pytest.mark.parametrize(
    ("model", "setting", "batch", "message"),
    [
        *((model, {}, (X[:1] * np.nan, Y[:1]), "NaN") for model in MODELS),
        *((model, {}, (X[:1, 1:], Y[:1]), "features") for model in MODELS),
        *((model, {"n_rows": 9}, (X[:1], Y[:1]), "has changed") for model in MODELS),
        *((model, {"max_memory": 400}, (X[:1], Y[:1]), "max_memory") for model in MODELS[:3]),
        (MODELS[0], {}, (X[:1], ["a"]), "string and number"),
        (MODELS[0], {}, (X[:1], Y[:1], ["a"]), "string and number"),
        (MODELS[1], {"step": 1e300}, (X[:2], Y[:2]), "diverged"),
        (MODELS[2], {"step": 50}, (X[:300], Y[:300]), "diverged"),
        (MODELS[2], {}, (X[:1], np.array([1e30])), "1e25 times"),
    ],
)
def test_a_bad_batch_is_refused_at_once_and_those_that_wait_are_kept(model, setting, batch, message):
    fed = waiting(model)
    with pytest.raises(ValueError, match=message):
        fed.set_params(**setting).partial_fit(*batch)
    np.testing.assert_array_equal(answers(fed), answers(waiting(model)))


def is_interrupted(call, lines):
    """Press Ctrl-C after so many lines of the sketches' code, if the call runs as long."""

    def trace(frame, event, _):
        nonlocal lines
        if not frame.f_globals["__name__"].startswith("beyond_iid.sketch"):
            return None
        if event == "line" and (lines := lines - 1) < 0:
            raise KeyboardInterrupt
        return trace

    usual = sys.gettrace()
    sys.settrace(trace)
    try:
        call()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(usual)
    return False


@each_model
@pytest.mark.parametrize(
    ("call", "stride"),
    [
        (lambda model: model.predict(X[:1]), 11),
        (lambda model: model.partial_fit(X[:1], Y[:1]), 1),
        (lambda model: model.partial_fit(X[:1], [7], sample_weight=2), 13),
    ],
    ids=["a read", "a batch that waits", "a batch that does not"],
)
def test_an_interruption_anywhere_leaves_the_old_model_or_the_new(model, call, stride):
    call(whole := waiting(model))
    wanted = answers(waiting(model)).tobytes(), answers(whole).tobytes()
    for lines in count(0, stride):
        fed = waiting(model)
        with np.errstate():  # the interruption may skip the exit of another
            stopped = is_interrupted(lambda: call(fed), lines)  # noqa: B023
        assert answers(fed).tobytes() in wanted[not stopped :]
        if not stopped:
            break
    assert lines > 10 * stride


@each_model
def test_a_copy_or_a_file_has_the_batches_that_wait_and_no_later_one(model, tmp_path):
    wanted, fed = answers(waiting(model)), waiting(model)
    waiting(model).save(tmp_path / "model")
    copies = copy(fed), pickle.loads(pickle.dumps(waiting(model))), type(model).load(tmp_path / "model")
    fed.partial_fit(X[:5], Y[:5])
    for other in copies:
        np.testing.assert_array_equal(answers(other), wanted)


def test_examples_that_wait_are_merged_and_forgotten():
    fed, read = waiting(MODELS[0]), copy(waiting(MODELS[0]))
    merged = read.empty_copy().merge(fed)
    np.testing.assert_array_equal(merged.decision_function(X), read.decision_function(X))
    assert waiting(MODELS[0]).forget(X[108:110], Y[108:110]).n_samples_seen_ == 108


@pytest.mark.parametrize(("limit", "most"), [("_MOST_EXAMPLES", 20), ("_MOST_ENTRIES", 120)])
def test_only_so_much_waits(monkeypatch, limit, most):
    monkeypatch.setattr(backlog, limit, most)
    model = waiting(MODELS[0])
    held = [len(model.partial_fit(X[i : i + 2], Y[i : i + 2])._learner._batches) for i in range(50)]
    assert max(held) == 10
    assert model.n_samples_seen_ == 210


@each_model
def test_threads_that_read_a_stream_get_some_whole_model(model):
    fed, read = waiting(model), waiting(model)
    whole, asked = {read._scores(X[:9]).tobytes()}, []
    with ThreadPoolExecutor(2) as pool:
        for i in range(200, 260):
            asked.append(pool.submit(fed._scores, X[:9]))
            fed.partial_fit(X[i : i + 1], Y[i : i + 1])
            whole.add(read.partial_fit(X[i : i + 1], Y[i : i + 1])._scores(X[:9]).tobytes())
    assert {future.result().tobytes() for future in asked} <= whole
    np.testing.assert_array_equal(fed._scores(X), read._scores(X))
