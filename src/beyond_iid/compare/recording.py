"""Recorded rows as a least-squares problem, whose distribution is that of the rows themselves.

Features and response are standardised, and a last feature is always 1. So a step size means the same on any
table, and a risk is a share of the response's variance. With A the mean of x xᵀ and w* the least-squares fit,
the excess risk of w is (w − w*)ᵀ A (w − w*): what it adds to the mean squared error.

Rows that are held out take no part in any of this, the scaling included.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from beyond_iid.markov.engine.least_squares import Factor
from beyond_iid.markov.stream.batches import Batches

FEWEST_ROWS = 50
FEWEST_HELD_OUT = 10
ROWS_A_WEIGHT = 2
NEGLIGIBLE_RISK = 1e-12  # smaller risks are raised to this, which keeps rounding error out of ratios


class Scaling(NamedTuple):
    """A column's mean and standard deviation, in units of 2**exponent, so that no square overflows."""

    exponent: int
    centre: float
    spread: float

    @classmethod
    def of(cls, values: np.ndarray) -> "Scaling":
        """A constant column is only centred, as scikit-learn's scaler does it."""
        if values.min() == values.max():
            return cls(0, values[0], 1.0)
        exponent = int(np.frexp(np.abs(values).max())[1])
        scaled = np.ldexp(values, -exponent)
        return cls(exponent, scaled.mean(), scaled.std())

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return (np.ldexp(values, -self.exponent) - self.centre) / self.spread

    @property
    def unit(self) -> float:
        """What 1 stands for after the scaling."""
        return float(np.ldexp(self.spread, self.exponent))


class Panel(NamedTuple):
    """Each row's unit and period, earliest first. The last features are the units' `indicators`."""

    units: np.ndarray
    periods: np.ndarray
    indicators: int = 0
    has_lags: bool = False

    def unit_by_unit(self, values: np.ndarray) -> np.ndarray:
        """One unit's values after another's, each about its unit's mean."""
        ordered = values[order := np.argsort(self.units, kind="stable")]
        ordered = ordered - ordered[np.searchsorted(units := self.units[order], units)]  # exact if constant
        return ordered - pd.Series(ordered).groupby(units).transform("mean").to_numpy()


class Recording:
    """Rows in time order, standardised, with their least-squares fit.

    The last `holdout` of the rows, a fraction, go to `held_out`. `previous` is the response's latest value
    before each row, if that may be another than the response of the row above. `offsets` are what
    centring took from the features, which decides how many of their digits count. Of a `panel` whole periods
    are held out, and the attribute describes the other rows.
    """

    def __init__(
        self,
        features: ArrayLike,
        response: ArrayLike,
        holdout: float | None = None,
        previous: ArrayLike | None = None,
        panel: Panel | None = None,
    ) -> None:
        features, response = np.asarray(features, dtype=float), np.asarray(response, dtype=float)
        self.rows = rows = _rows_to_fit(features, response, holdout, panel)
        self.panel = panel and panel._replace(units=panel.units[:rows], periods=panel.periods[:rows])
        self.scalings = [Scaling.of(column[:rows].copy()) for column in features.T]
        self.response_scaling = scaling = Scaling.of(response[:rows])
        previous = np.append(np.nan, response[:-1]) if previous is None else np.asarray(previous, dtype=float)
        x = np.ones((len(response), features.shape[1] + 1))
        with np.errstate(over="ignore", invalid="ignore"):  # held-out rows may be of any size
            for index, column in enumerate(features.T):
                x[:, index] = self.scalings[index](column)
            y, previous = scaling(response), scaling(previous)
            if panel:  # a unit's first row has no previous value, and gets its mean
                means = pd.Series(y[:rows]).groupby(panel.units[:rows]).mean().reindex(panel.units)
                previous = np.where(np.isnan(previous), means, previous)
            previous = np.nan_to_num(previous)
            self.features, self.response, self.previous = x[:rows], y[:rows], previous[:rows]
            self.offsets = np.array([scaling.centre / scaling.spread for scaling in self.scalings])
            self.batches = self._batches(self.response)
            self.factor = self.batches.total()
            self.optimum = self.factor.weights(self.offsets)
            self.held_out = HeldOut(x[rows:], y[rows:], previous[rows:], self) if holdout else None
        self.residual = self.response - self.features @ self.optimum
        self.least_risk = max(float(np.mean(self.residual**2)), NEGLIGIBLE_RISK)
        ones, *columns, _ = self.factor.about(zero := np.zeros_like(self.factor.origin)).T
        self._errors = Factor(np.column_stack([*columns, ones, 0 * ones]), zero, rows, intercept=False)

    def excess_risk(self, weights: np.ndarray) -> np.ndarray:
        """Of each line of `weights`; infinite where one is not finite."""
        return np.maximum(_mean_squares(self._errors, weights - self.optimum), NEGLIGIBLE_RISK)

    def drift(self) -> float:
        """The excess risk of least squares on the later half, the rows over which iterates are averaged.

        Where those rows leave weights undetermined, it takes the ones nearest to the fit on all rows.
        """
        shift = self._batches(self.residual, self.rows // 2).total().weights(self.offsets)
        return float(self.excess_risk(self.optimum + shift))

    def risk_with_previous(self) -> float:
        """What `least_risk` would be with the response's previous value as one more feature."""
        news = self.previous - self.features @ self._batches(self.previous).total().weights(self.offsets)
        if (size := np.mean(news**2)) <= NEGLIGIBLE_RISK:
            return self.least_risk
        return self.least_risk - float(np.mean(news * self.residual) ** 2 / size)

    def _batches(self, values: np.ndarray, first: int = 0) -> Batches:
        """The rows from `first` on, reduced for least squares with these values as the response."""
        batches = Batches(len(self.offsets), intercept=True)
        batches.add(self.features[first:, :-1], values[first:])
        return batches


class HeldOut:
    """The later rows. A risk here is the mean squared error over their response's own variance: 1 − R².

    `references` has the risks of three plain forecasts, and `deviation` is the root of that variance in the
    response's own units.
    """

    def __init__(
        self, features: np.ndarray, response: np.ndarray, previous: np.ndarray, earlier: Recording
    ) -> None:
        self.rows, self._optimum, self._variance = len(response), earlier.optimum, response.var()
        self.deviation = float(np.sqrt(self._variance)) * earlier.response_scaling.unit
        residual = response - features @ earlier.optimum
        self._errors = Factor.of(features, residual)
        if not np.isfinite(np.sum(self._errors.rows**2) + self._variance):
            raise ValueError("the held-out rows are so much larger than the others that squares overflow")
        self.references = {
            name: float(np.mean(errors**2) / self._variance)
            for name, errors in [
                ("least_squares", residual),
                ("last_value", response - previous),
                ("mean", response),
            ]
        }

    def risk(self, weights: np.ndarray) -> np.ndarray:
        """Of each line of `weights`; infinite where one is not finite."""
        return np.asarray(_mean_squares(self._errors, weights - self._optimum) / self._variance)

    def error(self, risk: float) -> float:
        """The root mean squared error that a risk stands for, in the response's own units."""
        return self.deviation * float(np.sqrt(risk))


def _rows_to_fit(
    features: np.ndarray, response: np.ndarray, holdout: float | None, panel: Panel | None
) -> int:
    """How many rows are not held out; a `ValueError` unless both parts are fit for use."""
    if features.ndim != 2 or not features.shape[1] or response.shape != features.shape[:1]:
        raise ValueError(
            f"features and response need shapes (n, d) and (n,); got {features.shape} and {response.shape}"
        )
    rows, count = features.shape
    needed = max(FEWEST_ROWS, ROWS_A_WEIGHT * (count + 1))
    needs = f"a comparison on {count} feature{'s' * (count > 1)} needs at least {needed}"
    if rows < needed:
        raise ValueError(f"too few rows: {rows} are complete, and {needs}")
    if not (np.isfinite(features).all() and np.isfinite(response).all()):
        raise ValueError("features and response must be finite")
    if response.min() == response.max():
        raise ValueError("the response is constant")
    if holdout is None:
        return rows
    later = round(checked_holdout(holdout) * rows)
    if panel:
        ends = rows - np.searchsorted(panel.periods, np.unique(panel.periods))
        later = int(ends[np.argmin(np.abs(ends - later))])
    if later < FEWEST_HELD_OUT:
        raise ValueError(
            f"a holdout of {holdout:g} is {later} of {rows} rows, and it needs {FEWEST_HELD_OUT}"
        )
    if rows - later < needed:
        raise ValueError(f"a holdout of {holdout:g} leaves {rows - later} of {rows} rows to fit, and {needs}")
    for name, part in ("earlier", response[:-later]), ("held-out", response[-later:]):
        if part.min() == part.max():
            raise ValueError(f"with a holdout of {holdout:g}, the target is constant in the {name} rows")
    return rows - later


def checked_holdout(holdout: float) -> float:
    """The share of the rows to hold out, if it is one."""
    if not 0 < holdout < 1:
        raise ValueError(f"the holdout must be a fraction between 0 and 1, such as 0.2; got {holdout:g}")
    return holdout


def _mean_squares(factor: Factor, weights: np.ndarray) -> np.ndarray:
    """The mean squared residual of each line of `weights`; infinite where one is not finite."""
    with np.errstate(all="ignore"):
        squares = np.sum((weights @ factor.rows[:, :-1].T - factor.rows[:, -1]) ** 2, axis=-1)
    return np.where(np.isfinite(squares), squares / factor.count, np.inf)
