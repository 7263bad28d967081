"""The table's kernels against a dense table in plain NumPy."""

import numpy as np
import pytest
from scipy.special import expit, softmax

from beyond_iid.sketch import SketchClassifier, SketchRegressor, ridge
from beyond_iid.sketch.cells import empty_store, grow, new_layer
from beyond_iid.sketch.sgd import CROSS_ENTROPY, SQUARED, descend, read

ROWS, CELLS, COUNT = 9, 12, 60
ROW = np.arange(ROWS)


def filled(outputs, most=CELLS):
    rng = np.random.default_rng(outputs)
    codes = rng.integers(CELLS, size=(COUNT, ROWS), dtype=np.uint8)
    return rng, codes, grow(empty_store(ROWS, outputs), codes, outputs, most).store


def residual(f, target, loss):
    if len(f) > 1:
        return (np.arange(len(f)) == target) - softmax(f)
    return target - (f if loss == SQUARED else expit(f))


@pytest.mark.parametrize("steered", [False, True])
@pytest.mark.parametrize(("outputs", "loss"), [(1, SQUARED), *((n, CROSS_ENTROPY) for n in (1, 3, 10, 37))])
def test_an_epoch_is_per_example_sgd(outputs, loss, steered):
    rng, codes, store = filled(outputs, most=8)  # some cells are not kept, and must stay zero
    targets = rng.integers(max(outputs, 2), size=COUNT).astype(float)
    order, steps = rng.permutation(COUNT), rng.random(COUNT)
    rates = rng.random(len(store.codes), np.float32) if steered else np.ones(len(store.codes))
    offsets = steered * rng.normal(size=(COUNT, outputs))
    steering = (rates, offsets) if steered else ()
    descend(store, store.slots(codes), targets, outputs, loss, order, steps, *steering)

    dense, dense_rates = np.zeros((ROWS, CELLS, outputs)), store.dense(rates, ROW, CELLS)
    for i, step in zip(order, steps, strict=True):
        f = dense[ROW, codes[i]].mean(axis=0) + offsets[i]
        dense[ROW, codes[i]] += step * dense_rates[ROW, codes[i], None] * residual(f, targets[i], loss)
    np.testing.assert_allclose(store.dense(store.values, ROW, CELLS)[..., :outputs], dense, atol=1e-5)
    scores = read(store, store.values, store.slots(codes))[:, :outputs]
    np.testing.assert_allclose(scores, dense[ROW, codes].mean(axis=1), atol=1e-5)


@pytest.mark.parametrize("top", [20, 2**30])  # a direct map, and a binary search
def test_slots_lead_to_the_code_or_to_the_blank(top):
    rng = np.random.default_rng(0)
    seen = rng.integers(top, size=(15, ROWS), dtype=np.uint32)
    asked = np.vstack([seen, rng.integers(top, size=(15, ROWS), dtype=np.uint32)])
    store = grow(empty_store(ROWS, 1), seen, 1, 100).store
    expected = np.where((asked[:, None] == seen).any(axis=1), asked.astype(int), -1)
    np.testing.assert_array_equal(store.codes[store.starts[:-1] + store.slots(asked)], expected)


def test_a_full_row_keeps_its_busiest_cells():
    codes = np.repeat(np.uint8([7, 3, 5, 1]), [4, 1, 3, 2])[:, None]
    store = grow(empty_store(1, 1), codes, 1, most=2).store
    assert (store.codes[1:].tolist(), store.counts[1:].tolist()) == ([5, 7], [3, 4])


def test_a_full_counter_stays_full():
    codes = np.uint8([[0], [0], [0], [1]])
    old = grow(empty_store(1, 1), codes, 1, 2).store
    old.counts[1] = 2**32 - 2
    for store in grow(old, codes, 1, 2).store, new_layer(old, codes, 1).store.joined():
        assert store.counts.tolist() == [0, 2**32 - 1, 2]


@pytest.mark.parametrize("steered", [False, True])
def test_the_ridge_table_solves_the_primal_problem(steered):
    rng, codes, store = filled(1)
    y = rng.normal(size=COUNT)
    rates = rng.integers(1, 9, len(store.codes)) / 8 if steered else np.ones(len(store.codes))
    ridge.solve(store, store.slots(codes), y, 0.3, rates if steered else None)
    design = np.eye(len(store.codes))[store.starts[:-1] + store.slots(codes)].mean(axis=1)
    expected = np.linalg.solve(design.T @ design + np.diag(0.3 / ROWS / rates), design.T @ y)
    np.testing.assert_allclose(store.values[:, 0], expected, atol=1e-5)


def test_the_chosen_penalty_has_the_least_leave_one_out_error():
    rng, codes, store = filled(1)
    y = codes[:, 0] - 5.5 + 2 * rng.normal(size=COUNT)
    K = (codes[:, None] == codes).mean(axis=2)

    def error(penalty, i):
        rest = np.arange(COUNT) != i
        return y[i] - K[i, rest] @ np.linalg.solve(K[rest][:, rest] + penalty * np.eye(COUNT - 1), y[rest])

    errors = [sum(error(penalty, i) ** 2 for i in range(COUNT)) for penalty in ridge.PENALTIES]
    assert ridge.solve(store, store.slots(codes), y, None) == ridge.PENALTIES[np.argmin(errors)]


@pytest.mark.parametrize(
    ("rule", "moved"), [("plain", 1), ("share", 1 / 16), ("merge", 1 / 4), ("auto", 4**-1.05)]
)
def test_each_rule_on_one_cell_with_three_old_examples_and_one_new(rule, moved):
    model = SketchRegressor(4, scaling="none", solver="sgd", step=1, epochs=1, decay=False, update_rule=rule)
    model.fit(np.ones((3, 1)), [2, 2, 2]).update([[1]], [3])
    assert model.predict([[1]]) == pytest.approx(2 + moved)


def test_part_of_a_wrong_lead_is_forgiven():
    model = SketchClassifier(4, scaling="none", step=2, epochs=1, decay=False, caution=0.4).fit([[1]], ["a"])
    assert model.decision_function([[1]]) == pytest.approx(-1)
    expected = -1 + 2 * 0.5**0.6 * (1 - expit(-1 + 0.4))
    assert model.update([[1]], ["b"]).decision_function([[1]]) == pytest.approx(expected)


@pytest.mark.parametrize("most", [5, 1000])
@pytest.mark.parametrize("n_cells", [16, 2**20])
def test_rows_grow_together_as_each_would_alone(n_cells, most, monkeypatch):
    monkeypatch.setattr("beyond_iid.sketch.cells._BLOCK", 100)
    first, second = np.random.default_rng(0).integers(n_cells, size=(2, 30, 8))
    store = grow(grow(empty_store(8, 1), first, 1, most).store, second, 1, most).store
    slots = store.slots(second)
    for row in range(8):
        own = slice(store.starts[row] + 1, store.starts[row + 1])
        alone = grow(grow(empty_store(1, 1), first[:, [row]], 1, most).store, second[:, [row]], 1, most).store
        np.testing.assert_array_equal(
            [store.codes[own], store.counts[own]], [alone.codes[1:], alone.counts[1:]]
        )
        kept = store.codes[own].tolist()
        assert slots[:, row].tolist() == [
            kept.index(code) + 1 if code in kept else 0 for code in second[:, row]
        ]
        if most == 1000:
            expected = np.unique([first[:, row], second[:, row]], return_counts=True)
            np.testing.assert_array_equal([store.codes[own], store.counts[own]], expected)


@pytest.mark.parametrize(
    ("count", "rows", "kind"), [(1, 3, np.uint8), (2, 3, np.uint8), (30, 64, np.uint8), (45, 70, np.uint16)]
)
def test_the_ridge_kernels_give_numpys_collisions_and_inverses(count, rows, kind):
    rng = np.random.default_rng(0)
    slots, targets = rng.integers(1, 4, (count, rows)).astype(kind), rng.normal(size=count)
    matrix = (slots[:, None] == slots).mean(axis=2)
    np.testing.assert_allclose(ridge.collisions(slots) / rows, matrix, rtol=1e-15)
    inverses = np.linalg.inv(matrix + ridge.PENALTIES[:, None, None] * np.eye(count))
    weights, diagonals = ridge._solutions(matrix, targets, ridge.PENALTIES)
    np.testing.assert_allclose(
        [weights, diagonals], [inverses @ targets, inverses.diagonal(0, 1, 2)], rtol=1e-9
    )
