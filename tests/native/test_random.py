"""Streams, normal variates and alias draws, against NumPy and against their exact laws."""

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from beyond_iid.native.alias import alias_table, draw
from beyond_iid.native.generators import new_generators, next_word, sfc64, uniform
from beyond_iid.native.jit import uncached
from beyond_iid.native.normal import _WIDTHS, _leftover, fill_normal
from beyond_iid.native.vectors import Vectors, native_lanes

SEED, LANES = np.random.SeedSequence(3), native_lanes()
FALSE_ALARM = 1e-6
Z = stats.norm.isf(FALSE_ALARM / 2)


def generator(purpose, numbers=range(LANES), seed=SEED):
    return Vectors.over(new_generators(seed, purpose, np.array([numbers], np.uint64)).array[0])


def numpy_bits(words):
    bits = np.random.SFC64()
    bits.state = {**bits.state, "state": {"state": words.copy()}}
    return bits


@numba.njit
def fill_words(out, source):
    state = source[0], source[1], source[2], source[3]
    for i in range(len(out)):
        out[i], state = sfc64(state)


def test_every_lane_gives_numpys_words():
    source, out = generator(0), Vectors(10_000, lanes=LANES, dtype=np.uint64)
    fill_words(out, source)
    expected = [numpy_bits(words).random_raw(10_000) for words in source.array.T]
    np.testing.assert_array_equal(out.array.T, expected)


def test_one_lane_gives_numpys_uniforms_and_leaves_the_others_alone():
    source = generator(0)
    before = source.array.copy()
    next_uniform = uncached(lambda source: uniform(next_word(source, 2)))
    found = [next_uniform(source) for _ in range(100)]
    np.testing.assert_array_equal(found, np.random.Generator(numpy_bits(before[:, 2])).random(100))
    np.testing.assert_array_equal(np.delete(source.array, 2, axis=1), np.delete(before, 2, axis=1))


def test_seed_purpose_and_number_each_name_a_different_generator():
    seeds = np.random.SeedSequence(0), np.random.SeedSequence(1), np.random.SeedSequence(0, spawn_key=(1,))
    words = np.array(
        [generator(purpose, range(64), seed).array[:3] for seed in seeds for purpose in range(8)]
    )
    assert len(np.unique(words)) == words.size


def test_neighbouring_streams_are_independent_from_their_first_word():
    a, b, _, counter = generator(0, range(2**16)).array
    top = ((a + b + counter) >> 60).astype(int)
    assert stats.chisquare(np.bincount(16 * top[::2] + top[1::2], minlength=256)).pvalue > FALSE_ALARM


def normals(*counts, numbers=range(LANES)):
    """Blocks of variates, one after the other from the same generators."""
    generators = generator(0, numbers), generator(1, numbers)
    for count in counts:
        out = Vectors(count, lanes=len(numbers))
        fill_normal(out, *generators)
        yield out.array


def test_variates_depend_on_neither_block_size_nor_lane():
    (whole,) = normals(20_000)
    np.testing.assert_array_equal(np.vstack(list(normals(1, 0, 7, 8, 9, 31, 32, 33, 41, 19_838))), whole)
    np.testing.assert_array_equal(*normals(20_000, numbers=[3, 2, 1, 0]), whole[:, 3::-1])
    np.testing.assert_array_equal(*normals(20_000, numbers=[2]), whole[:, 2:3])


def test_normal_moments_distribution_and_correlations():
    (z,) = normals(2**21 // LANES)
    for power in range(1, 7):
        mean, square = stats.norm.moment(power), stats.norm.moment(2 * power)
        assert abs((z**power).mean() - mean) < Z * np.sqrt((square - mean**2) / z.size)
    assert stats.kstest(z.ravel(), "norm").pvalue > FALSE_ALARM
    for products in z[1:] * z[:-1], z[:, 1:] * z[:, :-1]:
        assert abs(products.mean()) < Z / np.sqrt(products.size)


def test_both_tails_have_their_mass():
    edges, counts, blocks, size = np.array([-np.inf, -5, -4.5, -4, -3.5, -3]), 0, 2048, 2**16
    edges = np.append(edges, -edges[::-1])
    for z in normals(*[size // LANES] * blocks):
        counts += np.histogram(z[np.abs(z) > 3], edges)[0]
    counts[5] = blocks * size - counts.sum()
    assert stats.chisquare(counts, blocks * size * np.diff(stats.norm.cdf(edges))).pvalue > FALSE_ALARM


def test_the_leftovers_are_the_bell_less_its_layers():
    """They are 0.07% of all variates, too few for a fault in them to show among the rest."""
    spare, leftover = generator(1), uncached(_leftover)
    found = np.array([leftover(spare, 0) for _ in range(100_000)])
    x, widths = np.linspace(0, 7, 10_001), _WIDTHS[~np.isnan(_WIDTHS)]
    left = 2 * stats.norm.cdf(x) - 1 - np.minimum(x[:, None] / widths, 1).sum(axis=1) / len(_WIDTHS)
    assert np.diff(left).min() > -1e-15  # no layer reaches past the bell
    assert stats.kstest(np.abs(found), lambda at: np.interp(at, x, left / left[-1])).pvalue > FALSE_ALARM
    assert stats.binomtest(int((found < 0).sum()), len(found)).pvalue > FALSE_ALARM


def law_of(table):
    """The exact share of all words that select each outcome."""
    mask = np.uint64(len(table) - 1)
    kept = table & ~mask
    given_away = np.bincount((table & mask).astype(int), np.where(kept, -kept / 2.0**64, 1), len(table))
    return (kept / 2.0**64 + given_away) / len(table)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([0, 1, 1 / 3]) | st.floats(1e-12, 1e3), min_size=1, max_size=70).filter(any))
def test_an_alias_table_holds_its_law(weights):
    weights = np.array(weights, float)
    law = law_of(alias_table(weights))
    np.testing.assert_allclose(law[: len(weights)], weights / weights.sum(), rtol=1e-9, atol=1e-18)
    assert not law[len(weights) :].any() and not law[: len(weights)][weights == 0].any()


def test_draws_follow_the_table():
    weights = np.array([0.5, 0, 0.01, 0.29, 0.2])
    tables, words = alias_table(weights)[None], np.random.SFC64(0).random_raw(50_000)
    extremes = np.array([*range(8), *(2**64 - 1 - n for n in range(8))], np.uint64)
    counts = np.bincount([draw(tables, 0, word) for word in np.append(words, extremes)])
    assert len(counts) == 5 and counts[1] == 0
    possible = weights > 0
    assert stats.chisquare(counts[possible], counts.sum() * weights[possible]).pvalue > FALSE_ALARM


@pytest.mark.parametrize("direction", [0.0, 1.0])
def test_a_last_bit_does_not_rearrange_a_table(direction):
    weights = np.full(6, 1 / 6)
    nudged = np.append(np.nextafter(weights[:2], direction), weights[2:])
    np.testing.assert_array_equal(alias_table(nudged), alias_table(weights))
