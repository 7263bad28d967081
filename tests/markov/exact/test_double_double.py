from fractions import Fraction

import numpy as np
import pytest

from beyond_iid.markov.exact.double_double import DoubleDouble

fractions = np.vectorize(Fraction, otypes=[object])


def exactly(array):
    return fractions(array.high) + fractions(array.low)


@pytest.fixture
def pair():
    high, low = np.random.default_rng(0).uniform(0.5, 1, (2, 2, 12, 12))
    return [DoubleDouble.of(high[i]) + DoubleDouble.of(1e-17 * low[i]) for i in range(2)]


def test_sums_and_products(pair):
    a, b = pair
    assert np.abs(exactly(a + b) - (exactly(a) + exactly(b))).max() < 2.0**-102
    assert np.abs(exactly(a * b) - exactly(a) * exactly(b)).max() < 2.0**-102


@pytest.mark.parametrize("slices", [1, 2])
def test_each_slice_adds_twenty_bits_to_a_matrix_product(pair, slices):
    a, b = pair
    error = exactly(a.times(b, slices)) / (exactly(a) @ exactly(b)) - 1
    assert np.abs(error).max() < 2.0 ** -(50 + 20 * slices)
