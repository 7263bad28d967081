import numpy as np
import pandas as pd
import pytest
from scipy import stats

from beyond_iid.estimates import estimate, summarise


@pytest.mark.parametrize("unit", [1.0, 1e-250, 1e250])
def test_the_interval_is_students_at_any_scale(unit):
    sample = np.random.default_rng(0).exponential(size=12)
    found = summarise(unit * sample)
    interval = stats.t.interval(0.95, 11, sample.mean(), stats.sem(sample))
    np.testing.assert_allclose([found["low"] / unit, found["high"] / unit], interval, rtol=1e-12)


def test_diverged_replicates_are_counted_and_never_averaged_away():
    runs = pd.DataFrame({"step": [2, 2, 2, 1, 1], "risk": [1, np.inf, np.nan, 1, 3]})
    found = estimate(runs, "risk", by=["step"])
    assert found[["step", "mean", "diverged", "replicates"]].values.tolist() == [
        [2, np.inf, 2, 3],
        [1, 2, 0, 2],
    ]
