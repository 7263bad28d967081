"""Error bars for least squares that allow for dependent rows, from batches of consecutive rows.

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
from typing import Any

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
    cosines: int

    def margin(self, level: float) -> np.ndarray:
        """Half the width of the intervals."""
        if positive("level", level) >= 1:
            raise ValueError(f"level must be below 1, such as 0.95; got {level!r}")
        return stdtrit(self.degrees_of_freedom, (1 + level) / 2) * self.standard_error


def error_bars(
    batches: Batches, total: Factor, contrasts: np.ndarray, offsets: ArrayLike = 0.0, most_cosines: int = 16
) -> ErrorBars:
    """Those of `contrasts @ total.weights(offsets)`, where `total` is the factor of all the batches' rows."""
    cosines = min(_COSINES[batches.most], most_cosines)
    fit, contrasts, waves = total.fit(offsets), contrasts @ total.basis, _waves(batches, cosines)
    determined, unit_error = fit.determines(contrasts), lengths((contrasts @ fit.whitener).T)
    # From here on the features are whitened, and each contrast is in units of its `unit_error`.
    levers = (contrasts @ fit.whitener).T / np.where(unit_error > 0, unit_error, 1)
    influences, shares = np.zeros((2, count := waves.shape[1], len(contrasts)))
    residual_sums, at = np.zeros(count), slice(0)
    absorbed, to_residual = np.zeros((len(waves), *levers.shape)), np.append(-fit.solution, 1)
    for rows in batches.stacks(total.origin):
        white, residual = rows[..., :-1] @ fit.whitener, rows @ to_residual
        pulls, at = white @ levers, slice(at.stop, at.stop + len(rows))
        influences[at], shares[at] = np.einsum("br,brj->bj", residual, pulls), np.sum(pulls**2, axis=1)
        residual_sums[at] = total.intercept * np.sum(residual * rows[..., 0], axis=1)
        absorbed += np.tensordot(waves[:, at], white.swapaxes(1, 2) @ pulls, 1)
    # The projections' covariance for independent noise of variance 1, less what the fit absorbs of it.
    expected = (waves * shares.T[:, None]) @ waves.T - np.einsum("kij,lij->jkl", absorbed, absorbed)
    trace = np.trace(expected, axis1=1, axis2=2)
    rounding = np.hypot.reduce(total.rounding(offsets) * to_residual)
    with np.errstate(all="ignore"):
        error = lengths(waves @ influences) / np.sqrt(trace)
        freedom = trace**2 / np.sum(expected**2, axis=(1, 2))
    known = determined & (trace > _UNSEEN) & (batches.rows > fit.rank)
    # A slow residual counts against every coefficient: quicker terms can hide it in the influences.
    times = np.maximum(autocorrelation_time(influences.T), autocorrelation_time(residual_sums))
    return ErrorBars(
        standard_error=np.where(known, unit_error * np.fmax(error, rounding), np.inf),
        degrees_of_freedom=np.where(known, freedom, 1.0),
        too_short=known
        & (error > rounding)
        & (times > max(count / (_SPANS_A_COSINE * cosines), _CHANCE_TIME)),
        unit_error=np.where(determined, unit_error, np.inf),
        rank=fit.rank,
        cosines=cosines,
    )


def _waves(batches: Batches, cosines: int) -> np.ndarray:
    """A row a cosine, with its value at the middle of each batch."""
    edges = np.append(np.arange(0, batches.rows, batches.length), batches.rows) / batches.rows
    numbers = np.arange(1, min(cosines, max(batches.rows - 1, 1)) + 1)
    return np.sqrt(2) * np.cos(np.pi * np.outer(numbers, (edges[:-1] + edges[1:]) / 2))


def autocorrelation(series: np.ndarray) -> np.ndarray:
    """ρ(k) for each lag k from 0, along the last axis. A constant series counts as uncorrelated."""
    low, high, length = series.min(-1, keepdims=True), series.max(-1, keepdims=True), series.shape[-1]
    series = np.ldexp(series, -np.frexp(np.maximum(high, -low))[1])  # so that no square overflows or vanishes
    padded = fft.next_fast_len(2 * length, real=True)
    spectrum = fft.rfft(series - series.mean(-1, keepdims=True), padded)
    covariance = fft.irfft(spectrum.real**2 + spectrum.imag**2, padded)[..., :length]
    covariance = np.where(low < high, covariance, np.eye(1, length)[0])
    return np.asarray(covariance / covariance[..., :1])


def autocorrelation_time(series: np.ndarray) -> Any:
    """τ = 1 + 2 Σ ρ(k), the rows that are worth one independent row, and at least 1.

    A table of series gives a list. The estimate is Geyer's (1992) initial monotone sequence.
    The sum stops where ρ(2k) + ρ(2k + 1) first fails to be positive, and its terms may not rise. So a
    cycle counts up to its first zero, and not each time that it comes round.

    >>> import numpy as np
    >>> from beyond_iid.markov.stream.dependence import autocorrelation_time
    >>> round(autocorrelation_time(np.random.default_rng(0).normal(size=50_000).repeat(10)))
    10
    """
    rho = autocorrelation(series)
    pairs = rho[..., :-1:2] + rho[..., 1::2]
    return np.maximum(2 * np.minimum.accumulate(pairs, -1).clip(min=0).sum(-1) - 1, 1).tolist()
