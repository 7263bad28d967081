"""`conf_int`: its definition, its coverage, and its warning.

BEYOND_IID_REPLICATES=4000 makes the coverage test the measurement in docs/your-data.md; -s prints it.
"""

import os
import pickle
from copy import copy

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter
from sklearn.exceptions import NotFittedError

from beyond_iid.markov import (
    SGD,
    LeastSquares,
    StreamRegressor,
    VectorAR,
    axes_chain,
    signed_axes_chain,
    two_point_chain,
)
from beyond_iid.markov.engine.least_squares import Factor
from beyond_iid.markov.stream.batches import Batches
from beyond_iid.markov.stream.dependence import error_bars

pytestmark = pytest.mark.filterwarnings("error")

REPLICATES = int(os.environ.get("BEYOND_IID_REPLICATES", 50))
PROBLEMS = {
    "Theorem 4, leaving 0.1": two_point_chain(0.1),
    "Theorem 4, leaving 0.01": two_point_chain(0.01),
    "Theorem 2": signed_axes_chain([0, 1, 0], 0.05, 0.02),
    "Theorem 5": axes_chain(4, 0.05),
    "vector autoregression": VectorAR([[0.9, 0.05, 0], [0, 0.8, 0.1], [0.1, 0, 0.7]], 1.0),
}


def rows(count, memory=0.5):
    series = lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=(count, 4)), axis=0)
    return series[:, :3], series @ [1, -2, 0.5, 1] + 3


def fitted(features, response, **options):
    return StreamRegressor(LeastSquares(), **options).fit(features, response)


def run_of(problem, count, rng):
    blocks, path = [], problem.path(rng)
    while sum(len(block[1]) for block in blocks) < count:
        blocks.append(next(path))
    return [np.concatenate(part)[:count] for part in zip(*blocks, strict=True)]


@pytest.mark.parametrize(("count", "length"), [(128, 1), (129, 2), (1001, 8), (32_769, 512), (70_001, 1024)])
def test_intervals_follow_their_definition_row_by_row(count, length):
    features, response = rows(count, memory=0)
    x = np.c_[features, np.ones(count)]
    first = np.arange(count) // length * length
    middle = (first + np.minimum(first + length, count)) / 2 / count
    waves, inverse = np.cos(np.pi * np.outer(np.arange(1, 17), middle)), np.linalg.pinv(x)
    expected = []
    for lever in inverse[:3]:
        projections = waves * lever - waves * lever @ x @ inverse  # of the response, through its residuals
        covariance = projections @ projections.T
        variance = np.sum((projections @ response) ** 2) / np.trace(covariance) * (lever @ lever)
        freedom = np.trace(covariance) ** 2 / np.sum(covariance**2)
        expected.append(stats.t.interval(0.9, freedom, lever @ response, np.sqrt(variance)))
    np.testing.assert_allclose(fitted(features, response).conf_int(0.9), expected, rtol=1e-9)


@pytest.mark.parametrize("name", PROBLEMS)
def test_coverage_after_200_mixing_times(name):
    problem, errors, margins, naive, warned = PROBLEMS[name], [], [], [], []
    count, identity = 200 * getattr(problem, "mixing_time", 20), np.eye(len(problem.optimum))
    for replicate in range(REPLICATES):
        x, y = run_of(problem, count, np.random.default_rng(replicate))
        (batches := Batches(len(identity))).add(x, y)
        bars, (weights, squares, *_) = error_bars(batches, Factor.of(x, y), identity), np.linalg.lstsq(x, y)
        errors.append(abs(weights - problem.optimum))
        margins.append(bars.margin(0.95))
        naive.append(1.96 * bars.unit_error * np.sqrt(squares / count))
        warned.append(bars.too_short.any())
    covered, naively = (np.mean(np.less_equal(errors, widths), axis=0) for widths in (margins, naive))
    print(f"\n{name}: {count} rows, covered {covered}, naively {naively}, warned {np.mean(warned)}")
    allowed = max(0.02, 4 * np.sqrt(0.95 * 0.05 / REPLICATES))
    assert np.abs(covered - 0.95).max() <= allowed and np.mean(warned) < 0.1
    # Few runs cannot show an interval that covers too often, but its width can: 1.96 errors, or 2.1 by t.
    widths = np.mean(margins, axis=0) / np.sqrt(np.mean(np.square(errors), axis=0))
    assert np.abs(np.log(widths / 2.1)).max() < 0.1 + 4 / np.sqrt(2 * REPLICATES)
    assert naively.mean() < 0.75 or name in ("Theorem 5", "vector autoregression")  # their noise is fresh


def test_chunks_units_and_offsets_change_nothing_and_memory_is_bounded():
    features, response = rows(2**17)
    model, sizes = StreamRegressor(LeastSquares()), []
    for chunk in np.split(np.arange(2**17), [1, 2, 127, 333, 1024, 2**15, 70_001]):
        model.partial_fit(features[chunk] * [1e-9, 1, 1e3] + [0, 0, 1e9], response[chunk])
        sizes.append(len(pickle.dumps(model)))
    assert max(sizes) < 1.1 * 2**15 * 5 * 8  # the first rows
    assert len(pickle.dumps(copy(model).partial_fit(features[:1], response[:1]))) < 128 * 600  # then batches
    expected = fitted(features, response).conf_int()
    np.testing.assert_allclose(model.conf_int() * [[1e-9], [1], [1e3]], expected, rtol=1e-7)


def test_a_stream_too_short_for_its_dependence_is_warned_of_by_name():
    _, response = rows(3000, memory=0.999)
    with pytest.warns(RuntimeWarning, match=r"3000 rows is too short .* \['slow'\]"):
        fitted(pd.DataFrame({"slow": np.ones(3000)}), response, fit_intercept=False).conf_int()


def test_a_few_independent_rows_are_not_warned_of():
    assert np.isfinite(fitted(*rows(15, memory=0)).conf_int()).all()


def test_a_slow_residual_is_warned_of_though_the_features_are_quick():
    features, response = rows(3000, memory=0)
    with pytest.warns(RuntimeWarning, match=r"features \[0, 1, 2\]"):
        fitted(features, response + np.sin(np.arange(3000) / 300)).conf_int()


def test_coefficients_that_the_rows_do_not_determine_are_unbounded():
    features, response = rows(1000)
    found = fitted(np.c_[features, 2 * features[:, 0], np.full(1000, 7)], response).conf_int()
    assert found[[0, 3, 4]].tolist() == [[-np.inf, np.inf]] * 3
    np.testing.assert_allclose(found[1:3], fitted(features, response).conf_int()[1:3])
    assert np.isinf(fitted(features[:4], response[:4]).conf_int()).all()


def test_a_feature_seen_in_one_row_is_not_called_certain():
    features, response = rows(1000, memory=0)
    ((low, high),) = fitted(np.c_[features, np.arange(1000) == 500], response).conf_int()[3:]
    assert high - low > 2  # its error is one row's noise, of variance 1


def test_an_exact_fit_has_no_width_and_no_warning():
    features, _ = rows(1000, memory=0.999)
    np.testing.assert_allclose(fitted(features, features @ [1, 2, 3]).conf_int().T, [[1, 2, 3]] * 2)


def test_many_features_take_fewer_batches():
    features = np.random.default_rng(0).normal(size=(1000, 260))
    model = fitted(features[:, 1:], features[:, 0])
    assert model._stream.length == 32  # of 1,000 rows
    low, high = model.conf_int().T
    assert 0.9 < np.mean((low < 0) & (high > 0)) < 0.99


def test_bad_calls_are_named():
    with pytest.raises(NotFittedError):
        StreamRegressor(LeastSquares()).conf_int()
    with pytest.raises(ValueError, match=r"needs the algorithm LeastSquares\(\)"):
        StreamRegressor(SGD(0.01)).fit(*rows(100)).conf_int()
    for level in 0, 1, 95, "0.95":
        with pytest.raises(ValueError, match="level must"):
            fitted(*rows(100)).conf_int(level)
