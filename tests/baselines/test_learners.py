import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier

from beyond_iid.baselines.early_stopping import stop_early
from beyond_iid.baselines.learner import Examples, accuracy
from beyond_iid.baselines.neighbours import NearestNeighbours
from beyond_iid.baselines.network_updates import NetworkReplay, NetworkRetrain, NetworkUpdate
from beyond_iid.baselines.perceptron import Perceptron
from beyond_iid.baselines.preprocessing import Preprocessing
from beyond_iid.baselines.running_sums import FourierRidge
from beyond_iid.studies.riddle.updating.definitions import PARITY
from beyond_iid.studies.riddle.updating.phases import hold_out, in_phases
from beyond_iid.studies.riddle.updating.sketches import appendix_sketch, library_sketch, sgd_sketch

X, DIGIT = load_digits(return_X_y=True)
DIGITS = hold_out(Examples(X.astype(np.uint8), DIGIT.astype(str)), 4)
OLD, NEW = PHASES = in_phases(*DIGITS, PARITY, 8)
NETWORK = {"hidden": [32], "rate": 1e-2, "update_rate": 1e-2, "epochs": 10, "patience": 3, "batch": 64}
LEARNERS = {
    "update": lambda: NetworkUpdate(2, 0, **NETWORK),
    "retrain": lambda: NetworkRetrain(2, 0, **NETWORK),
    "replay": lambda: NetworkReplay(2, 0, buffer=100, share=0.5, **NETWORK),
    "neighbours": lambda: NearestNeighbours(2, 0, components=20, neighbours=1),
    "ridge": lambda: FourierRidge(2, 0, components=20, features=300, gamma=0.5, penalty=0.1),
    "appendix": lambda: appendix_sketch(2, 0, rows=100, cells=8, step=10, epochs=5, update_scale=1),
    "sketch": lambda: sgd_sketch(2, 0, rows=100, cells=4096, components=20, rule="auto"),
    "defaults": lambda: library_sketch(2, 0),
}


def taught(learner, phases=PHASES):
    for phase in phases:
        learner.learn(phase.train, phase.validation)
    return learner


def accuracies(learner, part="test"):
    return [accuracy(learner.predict(getattr(own, part).X), getattr(own, part).y) for own in PHASES]


@pytest.mark.parametrize("name", LEARNERS)
def test_all_learn_the_update_and_only_the_plain_ones_forget(name):
    original, update = accuracies(taught(LEARNERS[name]()))
    assert update > 88
    assert (original < 88) == (name in ("update", "appendix"))


@pytest.mark.parametrize("name", LEARNERS)
def test_a_seed_fixes_the_result_and_updates_may_hold_one_class(name):
    phases = in_phases(*DIGITS, [PARITY[0], {"even": ["8"]}, {"odd": ["9"]}], 8)
    first, second = (taught(LEARNERS[name](), phases).predict(DIGITS[1].X) for _ in range(2))
    assert np.array_equal(first, second)
    assert first[DIGITS[1].y == "9"].mean() > 0.5


def test_an_update_runs_at_its_own_rate():
    learner = taught(NetworkUpdate(2, 0, **NETWORK | {"update_rate": 1e-9}), [OLD])
    before = learner.network.weights[0].copy()
    np.testing.assert_allclose(taught(learner, [NEW]).network.weights[0], before, atol=1e-6)


def test_training_stops_early_and_keeps_its_best_epoch():
    opposite = Examples(OLD.train.X, 1 - OLD.train.y)  # every epoch does worse on this
    patient, brief = (NetworkUpdate(2, 0, **NETWORK | {"epochs": epochs}) for epochs in (10**9, 1))
    for learner in (patient, brief):
        learner.learn(OLD.train, opposite)
    assert np.array_equal(patient.network.weights[0], brief.network.weights[0])


def test_kept_examples_count_as_memory():
    weights = 4 * (64 + 64 * 32 + 32 + 32 + 1)
    update, retrain, replay = (taught(LEARNERS[name]()).nbytes for name in ("update", "retrain", "replay"))
    assert update == weights
    assert retrain == weights + len(DIGITS[0]) * (64 + 4)
    assert replay == weights + 100 * (64 + 4 + 4)


def test_the_buffer_is_a_uniform_sample_of_all_phases():
    learner = NetworkReplay(2, 0, buffer=400, share=0.5, **NETWORK | {"epochs": 1})
    for phase, count in enumerate([3000, 1000]):
        examples = Examples(np.full((count, 1), phase), np.arange(count) % 2)
        learner.learn(examples, examples[:2])
    assert len(learner.kept) == 400
    assert learner.kept.X.mean() == pytest.approx(0.25, abs=4 * (0.25 * 0.75 / 400) ** 0.5)


def test_a_short_update_stops_where_the_worse_validation_accuracy_is_best():
    short, path = (NetworkUpdate(2, 0, **NETWORK | {"epochs": 1, "batch": 128}, stop="all") for _ in range(2))
    steps = taught(path, [OLD]).train(NEW.train, NETWORK["update_rate"], range(1, 6))  # five make an epoch
    balances = [min(accuracies(path, "validation")) for _ in steps]
    assert min(accuracies(taught(short), "validation")) == max(balances) > balances[0]


def test_a_short_update_forgets_less_than_a_plain_one():
    plain, short = (taught(NetworkUpdate(2, 0, **NETWORK, stop=stop)) for stop in ("new", "all"))
    assert accuracies(short)[0] > accuracies(plain)[0] + 10


@pytest.mark.parametrize(
    ("merits", "patience", "best", "cut_short"),
    [
        ([1, 3, 2, 2, 9], 2, 2, False),
        ([1, 3, 2, 2, 9], 3, 5, True),
        ([3, 2, 1], 9, 1, False),
        ([1, 2, 2], 9, 2, True),
    ],
)
def test_early_stopping_keeps_the_best_and_says_when_more_might_help(merits, patience, best, cut_short):
    model = {}
    training = (
        (epoch, model.update(epoch=epoch, merit=merit) or model) for epoch, merit in enumerate(merits, 1)
    )
    stop = stop_early(training, lambda model: model["merit"], patience)
    assert (stop.epochs, stop.model["epoch"], stop.cut_short) == (best, best, cut_short)


def test_training_with_no_finite_score_is_an_error():
    with pytest.raises(ValueError, match="diverged"):
        stop_early([(1, np.nan)], float, 3)


def test_the_first_examples_alone_fix_the_components():
    inputs = Preprocessing(root=True, components=64, precision="float64")
    inputs.fit_once(OLD.train.X)
    inputs.fit_once(NEW.train.X)
    roots = np.sqrt(OLD.train.X / 255)
    roots -= roots.mean(axis=0)
    projected = inputs(OLD.train.X)
    expected = roots @ roots.T / roots.var(axis=0, ddof=1).sum()
    np.testing.assert_allclose(projected @ projected.T, expected, atol=1e-12)


def test_one_neighbour_is_the_nearest_example_of_any_phase():
    learner, both = taught(LEARNERS["neighbours"]()), OLD.train + NEW.train
    distances = np.square(learner.inputs(NEW.test.X)[:, None] - learner.inputs(both.X)).sum(axis=2)
    assert np.array_equal(learner.predict(NEW.test.X), both.y[distances.argmin(axis=1)])


def test_only_the_updates_take_the_scaled_step():
    settings = {"rows": 20, "cells": 256, "components": 20, "rule": "auto"}
    learner = taught(sgd_sketch(2, 0, **settings, update_scale=0.5), [OLD])
    first = learner.model.step_
    assert first == taught(sgd_sketch(2, 0, **settings), [OLD]).model.step_
    assert taught(learner, [NEW, NEW]).model.step_ == first / 2


def test_bisection_finds_the_best_balance_of_all_the_scales():
    scales, settings = (
        [1, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001],
        {"rows": 100, "cells": 8, "step": 1, "epochs": 5},
    )
    each = [
        min(accuracies(taught(appendix_sketch(2, 0, **settings, update_scale=s)), "validation"))
        for s in scales
    ]
    assert (
        min(accuracies(taught(appendix_sketch(2, 0, **settings, scales=scales)), "validation"))
        == max(each)
        > each[0]
    )


@pytest.mark.parametrize(
    ("precision", "classes"), [("float32", 2), ("float32", 10), ("float64", 2), ("float64", 10)]
)
@pytest.mark.parametrize("blank", [0, 5])
def test_the_perceptron_learns_scikit_learns_weights(precision, classes, blank):
    """Bit for bit, unless blank features are left out, which changes the order of a sum."""
    train = Examples(np.pad(X[:1000] - 4.5, [(0, 0), (blank, 0)]).astype(precision), DIGIT[:1000] % classes)
    theirs = MLPClassifier((8, 5), alpha=0, batch_size=100, shuffle=False, random_state=0)
    ours = Perceptron([train.X.shape[1], 8, 5, classes], 0, precision)
    for _ in ours.descend(train, theirs.learning_rate_init, [np.arange(1000).reshape(10, 100)] * 3):
        theirs.partial_fit(train.X, train.y, classes=range(classes))
    rounding = 30 * train.X.shape[1] * np.finfo(precision).eps * bool(blank)  # 30 steps
    for expected, found in zip(theirs.coefs_ + theirs.intercepts_, ours.weights + ours.biases, strict=True):
        np.testing.assert_allclose(found, expected, rtol=0, atol=rounding)
    np.testing.assert_allclose(ours.predict_proba(train.X), theirs.predict_proba(train.X), 0, rounding)
