"""Error bars for least squares on a panel, whose rows depend on others of their unit and of their period.

The variance has two parts, as with two-way clustering. One takes the panel for a single stream that goes
period by period, as `stream.dependence` does, with a cosine for every three periods. That allows for common
shocks, and for dependence that is short beside the panel. The other is what clustering by unit finds beyond
those cosines. Their degrees of freedom are joined by Satterthwaite's rule. A unit's own intercept rests on
its periods alone, so it needs many of them.

With an intercept for each unit, the target's lags bias the fit by about 1/periods, however many units there
are. An intercept for each half of a unit's rows doubles that bias, which gives an estimate of it: the
half-panel jackknife. This measures the coverage that docs/your-data.md gives:

    BEYOND_IID_REPLICATES=400 ./run pytest -s tests/compare/test_panel.py -k coverage
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from beyond_iid.compare.recording import Panel, Recording
from beyond_iid.markov.engine.least_squares import Factor
from beyond_iid.markov.stream.dependence import ErrorBars, autocorrelation_time, error_bars

_FEWEST_PERIODS = 8
_FEWEST_SPANS = 20  # autocorrelation times of the residual, for the intercepts


def two_way_bars(recording: Recording, panel: Panel, contrasts: np.ndarray) -> ErrorBars:
    """Those of `contrasts @ recording.optimum`."""
    periods, total = len(np.unique(panel.periods)), recording.factor
    bars = error_bars(recording.batches, total, contrasts, recording.offsets, max(2, periods // 3))
    whitener = total.basis @ total.fit(recording.offsets).whitener
    pulls = recording.features @ (whitener @ (contrasts @ whitener).T)
    rows = np.arange(recording.rows)
    members = csr_array((np.ones(len(rows)), (pd.factorize(panel.units)[0], rows)))
    evidence, influences = members @ pulls**2, np.multiply(pulls, recording.residual[:, None], out=pulls)
    numbers = np.arange(1, bars.cosines + 1)
    waves = (np.sqrt(2) * np.cos(np.pi * number * (rows + 0.5) / len(rows)) for number in numbers)
    seen = np.mean([np.sum((members * wave @ influences) ** 2, axis=0) for wave in waves], axis=0)
    with np.errstate(all="ignore"):
        shares = evidence / evidence.sum(axis=0)
        # Fitting shrinks a unit's sum by about its share of the evidence.
        by_unit = np.sum((members @ influences) ** 2 / (1 - shares).clip(0.1), axis=0)
        units_freedom = np.fmax(1 / np.sum(shares**2, axis=0) - 1, 1)
        by_period = bars.standard_error**2
        beyond = np.fmax(by_unit - np.minimum(seen, by_period), 0)
        variance = by_period + beyond
        freedom = variance**2 / (by_period**2 / bars.degrees_of_freedom + beyond**2 / units_freedom)
    too_short = np.isfinite(variance) & (bars.too_short | (periods < _FEWEST_PERIODS))
    spans = periods / autocorrelation_time(panel.unit_by_unit(recording.residual))
    too_short[-panel.indicators - 1 :] |= bool(panel.indicators) and spans < _FEWEST_SPANS
    return replace(
        bars, standard_error=np.sqrt(variance), degrees_of_freedom=np.fmax(freedom, 1), too_short=too_short
    )


def lag_bias(recording: Recording, panel: Panel) -> np.ndarray:
    """How far the weights are estimated to lie from those that endless periods would give."""
    if not (panel.indicators and panel.has_lags):
        return np.zeros_like(recording.optimum)
    slopes, indicators = np.split(recording.features[:, :-1], [-panel.indicators], axis=1)
    table = pd.DataFrame(np.column_stack([slopes, recording.residual]))
    later = pd.Series(np.arange(recording.rows)).groupby(panel.units).rank(pct=True) > 0.5
    within = (table - table.groupby([panel.units, later]).transform("mean")).to_numpy()
    bias = np.linalg.lstsq(within[:, :-1], within[:, -1], rcond=1e-9)[0]
    return np.append(bias, Factor.of(indicators, -slopes @ bias, intercept=True).weights())
