import numpy as np
import pytest

from beyond_iid.markov.exact.quadrature import rough_tapered_sum, tapered_sum

RATIOS = [0.5, 0.9999, -0.99, 0.995 * np.exp(2j * np.pi / 3)]


def without_errors(values):
    return np.array([values, 0 * values])[..., None]


def both_ends(ratio, end):
    return lambda g: without_errors(np.real(ratio**g + ratio ** (end - g)) + 2)


def plain_sum(terms, end):
    return (end - np.arange(1, end)) @ terms(np.arange(1, end))[0]


@pytest.mark.parametrize("knows_modes", [True, False])
@pytest.mark.parametrize("end", [2, 40, 41, 42, 67, 5000])
@pytest.mark.parametrize("ratio", RATIOS)
def test_matches_the_plain_sum(end, ratio, knows_modes):
    terms = both_ends(ratio, end)
    found = tapered_sum(terms, end, np.zeros(1), np.array([ratio]) if knows_modes else None)
    assert found[0] == pytest.approx(plain_sum(terms, end), rel=1e-12)


@pytest.mark.parametrize("end", [2, 3, 67, 5000])
@pytest.mark.parametrize("ratio", RATIOS)
def test_a_rough_sum_is_near(end, ratio):
    terms = both_ends(ratio, end)
    found = rough_tapered_sum(terms, end, np.ones(1), np.array([ratio + 0j]))
    assert found[0] == pytest.approx(plain_sum(terms, end), rel=1e-2)


@pytest.mark.parametrize(("modes", "most"), [(None, 2000), (np.array([0.9]), 200)])
def test_a_trillion_terms_need_few(modes, most):
    end, asked = 10**12, []

    def terms(g):
        asked.extend(g)
        return without_errors(0.9**g)

    assert tapered_sum(terms, end, np.zeros(1), modes)[0] == pytest.approx(9 * end - 90, rel=1e-12)
    assert len(asked) < most
