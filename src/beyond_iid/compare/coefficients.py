"""The least-squares coefficients in the table's own units, with honest intervals beside the naive ones."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from beyond_iid.compare.panel_errors import lag_bias, two_way_bars
from beyond_iid.compare.recording import Recording
from beyond_iid.estimates import CONFIDENCE
from beyond_iid.markov.stream.dependence import error_bars


def coefficients(recording: Recording) -> pd.DataFrame:
    """A row a feature, and the intercept last. `low` and `high` are those of `StreamRegressor.conf_int`.

    The naive figures are the textbook's, for independent noise of one variance. A coefficient that the rows
    do not determine has infinite errors. A panel's intervals are two-way, and reach past the bias from lags.
    """
    contrasts, target = np.eye(len(recording.optimum)), recording.response_scaling
    contrasts[-1, :-1] = -recording.offsets
    if panel := recording.panel:
        bars, bias = two_way_bars(recording, panel, contrasts), contrasts @ lag_bias(recording, panel)
    else:
        bars = error_bars(recording.batches, recording.factor, contrasts, recording.offsets)
        bias = np.zeros(1)
    freedom = recording.rows - bars.rank
    naive = np.sqrt(recording.residual @ recording.residual / freedom)
    naive = np.array([naive * error if np.isfinite(error) else np.inf for error in bars.unit_error])
    value = contrasts @ recording.optimum
    value[-1] += target.centre / target.spread
    margin, naive_margin = bars.margin(CONFIDENCE), naive * stdtrit(freedom, (1 + CONFIDENCE) / 2)
    standardised = pd.DataFrame(
        {
            "value": value,
            "standard_error": bars.standard_error,
            "low": value - margin - bias.clip(min=0),
            "high": value + margin - bias.clip(max=0),
            "naive_standard_error": naive,
            "naive_low": value - naive_margin,
            "naive_high": value + naive_margin,
        }
    )
    units = [*(target.unit / scaling.unit for scaling in recording.scalings), target.unit]
    return standardised.mul(units, axis=0).assign(too_short=bars.too_short)
