"""Error bars for least squares that allow for dependent rows, from factors of batches of consecutive rows.

The error of a coefficient is the sum over rows of their *influences*, (XᵀX)⁻¹ x·residual. The naive standard
error takes these for independent. Here they are summed within batches, and the batch sums are projected on
the ν slowest cosines of the stream. When the stream is long beside its dependence, the projections are nearly
independent and each has the variance of the whole sum, so their mean square gives Student's interval.
Cosines lose less of the variance than ν plain batches would, which cut the dependence at every edge.

Fitting shrinks the residuals, the more so for a feature that is a trend or that lives in few batches. So the
mean square is divided by what it would be for independent noise of one variance, and ν is lowered to match
its spread in that case (Satterthwaite's approximation).

There are at most 128 batches and ν ≤ 16, or 32 and 8 past 256 weights. So a width is itself uncertain by
about a fifth, however long the stream. A stream is too short if its batches are clearly dependent, and span
fewer than 20 autocorrelation times (10 past 256 weights) of an influence or of the residual.

The first command measures the coverage that docs/your-data.md gives: on the chains of Theorems 2, 4 (two of
them) and 5, and on a vector autoregression. Under 1% of those runs are warned. The second needs the series of
`real_streams` and the extra `benchmarks`. On them the median coefficient's standard error is 0.96 to 1.15
times statsmodels' Newey–West estimate at the matching bandwidth, 3/32 of the rows, and single ones are 0.9 to
1.9 times. Without lags it is 3 to 9 times the naive one.

    BEYOND_IID_REPLICATES=4000 ./run pytest -s tests/markov/stream/test_intervals.py -k coverage
    BEYOND_IID_DATA=FOLDER ./run pytest -s tests/cli/test_snippet.py
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft
from scipy.special import stdtrit

from beyond_iid._support.arguments import positive
from beyond_iid.markov.engine.least_squares import Factor, lengths
from beyond_iid.markov.stream.batches import Batches

_COSINES = {128: 16, 32: 8}  # ν, by the most batches
_SPANS_A_COSINE = 1.25  # the fewest autocorrelation times that a stream must span
_CHANCE_TIME = 3  # in batches: a few independent ones can seem to have an autocorrelation time this long
_UNSEEN = 1e-9  # a mean square that the fit leaves so little of tells nothing


@dataclass(frozen=True)
class ErrorBars:
    """Standard errors of some coefficients. One that the rows do not determine has an infinite error.

    None is below what rounding may have done to its coefficient.
    `unit_error` is the naive standard error for noise of variance 1, and `rank` that of the features.
    `too_short` marks a coefficient whose influences, or the residuals, stay dependent for too long.
    """

    standard_error: np.ndarray
    degrees_of_freedom: np.ndarray
    too_short: np.ndarray
    unit_error: np.ndarray
    rank: int

    def margin(self, level: float) -> np.ndarray:
        """Half the width of the intervals."""
        if positive("level", level) >= 1:
            raise ValueError(f"level must be below 1, such as 0.95; got {level!r}")
        return stdtrit(self.degrees_of_freedom, (1 + level) / 2) * self.standard_error


class BatchFactors(Batches):
    """Batches that give error bars."""

    def __init__(self, features: int, intercept: bool = False) -> None:
        super().__init__(features, intercept)
        self.cosines = _COSINES[self.most]

    def error_bars(self, total: Factor, contrasts: np.ndarray, offsets: ArrayLike = 0.0) -> ErrorBars:
        """Those of `contrasts @ total.weights(offsets)`, where `total` is the factor of all the rows."""
        batches = self.factors()
        fit, contrasts, waves = total.fit(offsets), contrasts @ total.basis, self._waves()
        determined, unit_error = fit.determines(contrasts), lengths((contrasts @ fit.whitener).T)
        # From here on the features are whitened, and each contrast is in units of its `unit_error`.
        levers = (contrasts @ fit.whitener).T / np.where(unit_error > 0, unit_error, 1)
        influences, shares = np.zeros((2, len(batches), len(contrasts)))
        residual_sums = np.zeros(len(batches))
        absorbed, to_residual = np.zeros((len(waves), *levers.shape)), np.append(-fit.solution, 1)
        for at, batch in enumerate(batches):
            rows = batch.about(total.origin)
            white, residual = rows[:, :-1] @ fit.whitener, rows @ to_residual
            pulls = white @ levers
            influences[at], shares[at] = residual @ pulls, np.sum(pulls**2, axis=0)
            residual_sums[at] = residual @ rows[:, 0] if total.intercept else 0
            absorbed += waves[:, at, None, None] * (white.T @ pulls)
        # The projections' covariance for independent noise of variance 1, less what the fit absorbs of it.
        expected = np.einsum("kb,lb,bj->jkl", waves, waves, shares, optimize=True)
        expected -= np.einsum("kij,lij->jkl", absorbed, absorbed)
        trace, rounding = (
            np.trace(expected, axis1=1, axis2=2),
            np.hypot.reduce(total.rounding(offsets) * to_residual),
        )
        with np.errstate(all="ignore"):
            error = lengths(waves @ influences) / np.sqrt(trace)
            freedom = trace**2 / np.sum(expected**2, axis=(1, 2))
        known = determined & (trace > _UNSEEN) & (self.rows > fit.rank)
        # A slow residual counts against every coefficient: quicker terms can hide it in the influences.
        times = np.maximum([*map(autocorrelation_time, influences.T)], autocorrelation_time(residual_sums))
        longest = max(len(batches) / (_SPANS_A_COSINE * self.cosines), _CHANCE_TIME)
        return ErrorBars(
            standard_error=np.where(known, unit_error * np.fmax(error, rounding), np.inf),
            degrees_of_freedom=np.where(known, freedom, 1.0),
            too_short=known & (error > rounding) & (times > longest),
            unit_error=np.where(determined, unit_error, np.inf),
            rank=fit.rank,
        )

    def _waves(self) -> np.ndarray:
        """A row a cosine, with its value at the middle of each batch."""
        edges = np.minimum(self.length * np.arange(-(-self.rows // self.length) + 1), self.rows) / self.rows
        numbers = np.arange(1, min(self.cosines, max(self.rows - 1, 1)) + 1)
        return np.sqrt(2) * np.cos(np.pi * np.outer(numbers, (edges[:-1] + edges[1:]) / 2))


def autocorrelation(series: np.ndarray) -> np.ndarray:
    """ρ(k) for each lag k from 0. A constant series counts as uncorrelated."""
    if series.min() == series.max():
        return np.eye(1, len(series))[0]
    padded = fft.next_fast_len(2 * len(series), real=True)
    series = np.ldexp(series, -np.frexp(np.abs(series).max())[1])  # so that no square overflows or vanishes
    spectrum = fft.rfft(series - series.mean(), padded)
    covariance = fft.irfft(spectrum.real**2 + spectrum.imag**2, padded)[: len(series)]
    return covariance / covariance[0]


def autocorrelation_time(series: np.ndarray) -> float:
    """τ = 1 + 2 Σ ρ(k), the rows that are worth one independent row, and at least 1.

    The estimate is Geyer's (1992) initial monotone sequence.
    The sum stops where ρ(2k) + ρ(2k + 1) first fails to be positive, and its terms may not rise. So a
    cycle counts up to its first zero, and not each time that it comes round.

    >>> import numpy as np
    >>> from beyond_iid.markov.stream.dependence import autocorrelation_time
    >>> round(autocorrelation_time(np.random.default_rng(0).normal(size=50_000).repeat(10)))
    10
    """
    pairs = autocorrelation(series)[: len(series) // 2 * 2].reshape(-1, 2).sum(axis=1)
    return max(1.0, 2 * float(np.minimum.accumulate(pairs).clip(min=0).sum()) - 1)
