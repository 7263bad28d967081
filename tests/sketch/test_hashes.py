"""Hash kernels against their definitions, and collision rates against the stated probabilities."""

import numpy as np
import pytest
from scipy.linalg import hadamard
from scipy.stats import binom

from beyond_iid.sketch import AxisHash, L2Hash, SimHash, WindowHash

SIGN_FAMILIES = [SimHash(), SimHash(0.7), SimHash(0.7, structured=True), AxisHash(), WindowHash((3, 3, 2), 2)]
EXAMPLES = np.random.default_rng(0).random((70, 18), np.float32)  # more than one batch of lanes


def projections(hasher, X):
    X = X.astype(float)
    for signs in hasher.rotation:
        X = (np.pad(X, [(0, 0), (0, len(signs) - X.shape[1])]) * signs) @ hadamard(len(signs))
    return (X[:, hasher.columns] * hasher.weights).sum(axis=3) - hasher.thresholds


def assert_rates_match(family, X, Y, n_cells, rows):
    hasher = family.draw(X.shape[1], rows, n_cells, seed=1)
    hits = (hasher(X)[:, None] == hasher(Y)[None]).sum(axis=2)
    low, high = binom.interval(1 - 1e-6 / hits.size, rows, family.collision_probability(X, Y, n_cells))
    assert ((low <= hits) & (hits <= high)).all()


@pytest.mark.parametrize("family", SIGN_FAMILIES, ids=repr)
@pytest.mark.parametrize("bits", [1, 9, 30])
def test_a_code_is_the_signs_of_the_projections(family, bits):
    hasher = family.draw(18, 7, 2**bits, seed=0)
    exact = projections(hasher, EXAMPLES)
    clear = (np.abs(exact) > 1e-5).all(axis=2)  # float32 may give a smaller projection either sign
    assert clear.mean() > 0.95
    np.testing.assert_array_equal(hasher(EXAMPLES)[clear], ((exact > 0) @ 2 ** np.arange(bits)[::-1])[clear])


def test_l2_codes_agree_exactly_where_the_floors_do():
    hasher = L2Hash(3.0, projections=2).draw(18, 5, 10**9, seed=0)
    floors, codes = np.floor(projections(hasher, EXAMPLES)), hasher(EXAMPLES)
    np.testing.assert_array_equal(codes[:, None] == codes, (floors[:, None] == floors).all(axis=3))


@pytest.mark.parametrize("family", [*SIGN_FAMILIES[:2], *SIGN_FAMILIES[3:], L2Hash(2.0, 2)], ids=repr)
def test_collisions_happen_as_often_as_stated(family):
    assert_rates_match(family, EXAMPLES[:4], EXAMPLES[3:8], n_cells=8, rows=20_000)


def test_l2_takes_any_number_of_cells():
    assert_rates_match(L2Hash(0.5), EXAMPLES[:4], EXAMPLES[3:8], n_cells=7, rows=20_000)


def test_the_structured_hash_collides_like_simhash_even_on_spikes_and_flat_input():
    rng = np.random.default_rng(0)
    X = np.vstack([np.eye(784)[:2], np.ones(784), np.eye(784)[:3].sum(axis=0), rng.random((3, 784)) ** 6])
    family, draws = SimHash(structured=True), 40
    codes = [family.draw(784, 500, 16, seed)(X) for seed in range(draws)]
    rates = np.array([(own[:, None] == own).mean(axis=2) for own in codes])
    error = np.abs(rates.mean(axis=0) - family.collision_probability(X, X, 16))
    assert (error <= 6 * rates.std(axis=0) / np.sqrt(draws) + 1e-12).all()


def test_angles_do_not_depend_on_size():
    X = np.array([[1.0, 0.0], [1.0, 1.0]])
    assert SimHash().collision_probability(1e200 * X[:1], 1e-200 * X[1:], 2) == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SimHash(offset=-1), "offset"),
        (lambda: L2Hash(width=0), "width"),
        (lambda: AxisHash(1, 1), "low below high"),
        (lambda: WindowHash((4, 4), size=5), "does not fit"),
        (lambda: WindowHash((4, 4), size=2).draw(17, 1, 2, 0), "16 features"),
        (lambda: SimHash().draw(2, 1, 2, 0)(np.ones((1, 3))), "shape"),
        (lambda: SimHash().draw(2, 1, 2, 0)([[0, np.nan]]), "NaN"),
        (lambda: SimHash().collision_probability([[1]], [[1, 2]], 2), "same features"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
