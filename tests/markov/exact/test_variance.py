"""The variance where it is a tiny part of the risk, against a matrix power in 80 digits."""

import mpmath
import numpy as np
import pytest

from beyond_iid.markov import SGD, exact_error, two_point_chain


def variance_in_80_digits(step, samples, start, average):
    """On `two_point_chain(0.125)`, from the moments 1, w, w², S, Sw and S² of each state."""
    with mpmath.workdps(80):

        def one_round(summing):
            matrix, k = mpmath.zeros(12), int(summing)
            for a, b in np.ndindex(2, 2):
                x = mpmath.mpf((0.5, -1)[a])
                f, c = 1 - step * x * x, step * x / 2
                rows = [[1], [c, f], [c * c, 2 * c * f, f * f], [0, k, 0, 1], [0, k * c, k * f, c, f]]
                for i, row in enumerate([*rows, [0, 0, k, 0, 2 * k, 1]]):
                    for j, entry in enumerate(row):
                        matrix[6 * b + i, 6 * a + j] = entry * (0.875 if a == b else 0.125)
            return matrix

        first, length = (samples // 2, samples - samples // 2) if average else (samples, 1)
        begun = mpmath.matrix([0.5, start / 2, start**2 / 2, 0, 0, 0] * 2)
        found = one_round(True) ** length * (one_round(False) ** first * begun)
        return float(0.625 * (found[5] + found[11] - (found[3] + found[9]) ** 2) / length**2)


@pytest.mark.parametrize("average", [True, False])
@pytest.mark.parametrize(
    ("step", "samples", "start"),
    [(0.5, [10**3, 10**12, 10**18], 0), (1e-9, [10**3, 10**6, 10**9, 10**12], 1), (1e-4, [10**4], 1000)],
)
def test_a_small_variance_keeps_its_digits(step, samples, start, average):
    expected = [variance_in_80_digits(step, count, start, average) for count in samples]
    found = exact_error(two_point_chain(0.125), SGD(step), samples, start, average=average)
    np.testing.assert_allclose(found.variance, expected, rtol=1e-8)


def test_the_covariance_of_a_diverged_run_keeps_its_start():
    found = exact_error(problem := two_point_chain(0.125), SGD(4.0), [10, 100], start=1)
    expected = [variance_in_80_digits(4.0, count, 1, True) for count in (10, 100)]
    np.testing.assert_allclose((found.covariance * problem.covariance).ravel(), expected, rtol=1e-8)


def test_a_variance_that_rounding_could_spoil_is_refused_alone():
    found = exact_error(two_point_chain(0.125), SGD(1e-16), 10**16, start=1)
    assert found.bias == pytest.approx(found.risk) and found.risk > 0.1
    with pytest.raises(ValueError, match=r"variance of SGD.* is too small beside its bias"):
        _ = found.variance
