import numpy as np
import pytest
from scipy.linalg import circulant, toeplitz

from beyond_iid.markov.theory.gram import chain_from
from beyond_iid.markov.theory.spectra import (
    circulant_eigenvalues,
    count_eigenvalues,
    gram_error,
    perturbation,
)

pytestmark = pytest.mark.filterwarnings("error")
SIZES = pytest.mark.parametrize("buffer", [1, 2, 3, 60, 201])
EPSILONS = pytest.mark.parametrize("epsilon", [0.01, 0.21, 0.7, 1.0])


def dense(epsilon, buffer):
    """K and C, entry by entry."""
    lags, rho = np.arange(buffer), np.sqrt(1 - epsilon**2)
    wrapped = np.where(2 * lags == buffer, 0, rho ** np.minimum(lags, buffer - lags))
    return toeplitz(rho**lags), circulant(wrapped)


@SIZES
@EPSILONS
def test_counts_match_dense_eigenvalues(epsilon, buffer):
    eigenvalues = np.linalg.eigvalsh(dense(epsilon, buffer)[0])
    for threshold in np.geomspace(1e-5, 300, 40):
        assert count_eigenvalues(epsilon, buffer, threshold) == np.count_nonzero(eigenvalues > threshold)


@SIZES
@EPSILONS
def test_circulant_eigenvalues_match_dense_ones(epsilon, buffer):
    expected = np.linalg.eigvalsh(dense(epsilon, buffer)[1])
    np.testing.assert_allclose(np.sort(circulant_eigenvalues(epsilon, buffer)), expected, atol=1e-10)


@SIZES
@EPSILONS
def test_perturbation_bounds_its_dense_spectrum(epsilon, buffer):
    eigenvalues = np.linalg.eigvalsh(np.subtract(*dense(epsilon, buffer)))
    size = perturbation(epsilon, buffer)
    assert size.squared_norm == pytest.approx(np.sum(eigenvalues**2))
    assert size.leading <= eigenvalues[-1] + 1e-10
    for threshold in [0.003, 0.3, 7]:
        assert np.count_nonzero(eigenvalues < -threshold) <= size.most_below(threshold)


@pytest.mark.parametrize(("epsilon", "buffer"), [(0.003, 70_001), (0.21, 70_000), (1e-7, 10)])
def test_circulant_eigenvalues_are_the_transform_of_a_row(epsilon, buffer):
    near = np.exp(np.arange((buffer + 1) // 2) * np.log1p(-(epsilon**2)) / 2)
    expected = 2 * np.fft.fft(near, buffer).real - 1
    np.testing.assert_allclose(circulant_eigenvalues(epsilon, buffer), expected, rtol=1e-10, atol=1e-9)


def test_perturbation_of_a_long_buffer_has_rank_two():
    size = perturbation(0.21, 55_522)
    assert size.leading == pytest.approx(np.sqrt(1 - 0.21**2) / 0.21**2)
    assert size.most_below(1e-3) == 1


def test_gram_error_matches_sampled_buffers():
    dimension, epsilon, buffer = 6, 0.4, 9
    innovations = np.random.default_rng(0).standard_normal((buffer, 20_000, dimension))
    samples = chain_from(innovations / np.sqrt(dimension), epsilon).swapaxes(0, 1)
    squares = np.sum((samples @ samples.mT - dense(epsilon, buffer)[0]) ** 2, axis=(1, 2))
    error = squares.std() / np.sqrt(squares.size)
    assert abs(squares.mean() - gram_error(dimension, epsilon, buffer) ** 2) < 5 * error


@pytest.mark.parametrize("function", [circulant_eigenvalues, perturbation])
@pytest.mark.parametrize(
    ("arguments", "cause"), [((0, 5), "epsilon"), ((0.1, 0), "buffer"), ((0.1, 10**14), "buffer.*memory")]
)
def test_bad_arguments_are_named(function, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        function(*arguments)
