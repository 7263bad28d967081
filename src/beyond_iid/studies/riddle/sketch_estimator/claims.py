import pandas as pd

from beyond_iid.claims import (
    Check,
    Evidence,
    Finding,
    Verdict,
    agrees,
    at_least,
    at_most,
    claim,
    corrected,
    rate_at_most,
)
from beyond_iid.results import Parts
from beyond_iid.studies.riddle.sketch_estimator.settings import Settings

ABSOLUTE = "The bound needs |α| in place of α."


@claim("Theorem A.1", expect=Verdict.HOLDS)
def a_row_is_unbiased(summary: Parts) -> Check:
    """E S[h(q)] = Σ α K(x, q), for signed weights and three hash families. K is the collision probability of
    a whole row, not of one bit."""
    return agrees("error of the mean", summary["bias"], 0)


@claim("Theorem A.1", expect=Verdict.HOLDS)
def the_variance_with_positive_weights(summary: Parts) -> Check:
    """With positive weights, var S[h(q)] ≤ (Σ α √K(x, q))²."""
    return _variance_is_bounded(summary["exact"].query("weighting == 'prices'"), "printed")


@claim("Theorem A.1", expect=Verdict.CORRECTED)
def the_variance_of_an_opposite_pair(summary: Parts) -> Finding:
    """The variance bound holds for q = (1, 0), x = (0, ±1), α = ±1 and one bit of SimHash."""
    pair = summary["opposite_pair"]
    return corrected(_variance_is_bounded(pair, "printed"), _variance_is_bounded(pair, "repaired"), ABSOLUTE)


@claim("Theorem A.1", expect=Verdict.CORRECTED)
def the_variance_with_trained_weights(summary: Parts) -> Finding:
    """The variance bound holds for the weights of kernel ridge regression on Boston housing."""
    exact = summary["exact"].query("weighting == 'ridge'")
    return corrected(
        _variance_is_bounded(exact, "printed"), _variance_is_bounded(exact, "repaired"), ABSOLUTE
    )


@claim("Theorem A.1", expect=Verdict.HOLDS)
def simulation_matches_the_exact_variance(summary: Parts) -> Check:
    """Ours: the squared error of the mean of L rows is 1/L of a row's exact variance."""
    errors = summary["squared_error"].query("estimator == 'average'")
    return agrees("squared error over variance", errors, 1 / errors.rows)


@claim("Lemma A.2", expect=Verdict.HOLDS)
def the_constant_serves_every_distribution(summary: Parts) -> Check:
    """The median of 8 log(1/δ) means is within 6σ √(log(1/δ)/L) of the truth with probability 1 − δ, by
    Chebyshev's inequality and the exact binomial tail. Logarithms are natural, and groups are rounded up."""
    return at_most("bound on failure", summary["guarantee"].worst, summary["guarantee"].failure)


@claim("Lemma A.2", expect=Verdict.HOLDS)
def the_radius_covers_the_rows_of_a_sketch(summary: Parts, settings: Settings) -> Check:
    """With σ a row's exact standard deviation, that radius is missed with probability at most δ."""
    return _rarely_missed(summary["misses"], "deviation", settings)


@claim("Theorem A.3", expect=Verdict.HOLDS)
def the_radius_with_positive_weights(summary: Parts, settings: Settings) -> Check:
    """With positive weights, the median of means is within 6 Σ α √K(x, q) · √(log(1/δ)/L) of the density
    with probability 1 − δ."""
    return _rarely_missed(summary["misses"].query("weighting == 'prices'"), "printed", settings)


@claim("Theorem A.3", expect=Verdict.CORRECTED)
def the_radius_with_trained_weights(summary: Parts, settings: Settings) -> Finding:
    """That radius, even taken in absolute value, holds for the weights of kernel ridge regression."""
    misses = summary["misses"].query("weighting == 'ridge'")
    printed, repaired = (_rarely_missed(misses, sigma, settings) for sigma in ("printed", "repaired"))
    return corrected(printed, repaired, ABSOLUTE)


@claim("Theorem A.3", expect=Verdict.HOLDS)
def the_plain_mean_errs_less(summary: Parts) -> Check:
    """Ours: with prices as weights, the plain mean of the rows, which the model uses and the theorem does not
    cover, has a smaller squared error than the median of means at every L."""
    errors = summary["squared_error"].query("weighting == 'prices'")
    means = errors.pivot(index="rows", columns="estimator", values="mean")
    return at_least("ratio of squared errors", means.middle / means.average, 1, evidence=Evidence.MONTE_CARLO)


def _variance_is_bounded(exact: pd.DataFrame, bound: str) -> Check:
    return at_most("variance", exact.deviation**2, exact[bound] ** 2)


def _rarely_missed(misses: pd.DataFrame, sigma: str, settings: Settings) -> Check:
    counts = misses[misses.sigma == sigma]
    return rate_at_most("rate of misses", counts.events, counts.trials, settings.failure)
