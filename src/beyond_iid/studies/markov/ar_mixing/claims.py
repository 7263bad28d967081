import numpy as np
import pandas as pd
from scipy.special import ndtri

from beyond_iid.claims import Check, Finding, Verdict, all_of, at_most, claim, corrected, equal, within
from beyond_iid.results import Parts


@claim("Section E.1", expect=Verdict.CORRECTED)
def covariance_keeps_the_norm_near_one(summary: Parts) -> Finding:
    """X has covariance I/√d, as the loss is defined, and a squared norm close to 1, as Lemma 17 says."""
    row = summary["scalings"].iloc[0]
    what = f"P(‖X‖² outside [1/2, 3/2]) at d = {row.dimension:.0f}"
    return corrected(
        at_most(what, row.printed, 0.01), at_most(what, row.repaired, 0.01), "The covariance is I/d."
    )


@claim("Lemma 17", expect=Verdict.HOLDS)
def squared_norm_concentrates(summary: Parts) -> Check:
    """With probability 1 − β, ‖X‖² is within c·ln(1/β)/√d of 1. One c, below 3, serves every d and β."""
    return at_most("smallest c", summary["tails"].norm, 3)


@claim("Lemma 18", expect=Verdict.HOLDS)
def inner_product_concentrates(summary: Parts) -> Check:
    """With probability 1 − β, |X·G| is at most c·ln(1/β)/√d. One c, below 3, serves every d and β."""
    return at_most("smallest c", summary["tails"].inner_product, 3)


@claim("Lemma 19", expect=Verdict.HOLDS)
def mixing_time_has_the_stated_order(summary: Parts) -> Check:
    """From a start of norm 1, the mixing time τ is of order ln(d)/ε²."""
    return _order(summary["times"])


@claim("Lemma 19", expect=Verdict.CORRECTED)
def mixing_time_covers_every_start(summary: Parts) -> Finding:
    """The chain is within 1/4 of stationarity after a time of order ln(d)/ε², whatever its start."""
    times = summary["times"]
    printed = at_most(
        "distance after 10τ steps from a start of norm (1 − ε²)^(−5τ)", times.far_start_distance, 0.25
    )
    return corrected(
        printed, _order(times), "Bound the norm of the start: over all of ℝᵈ the time is infinite."
    )


@claim("Lemma 19", expect=Verdict.CORRECTED)
def threshold_of_the_proof_suffices(summary: Parts) -> Finding:
    """In the proof: the chain has mixed once (1 − ε²)ᵗ ≤ c/√d. Tried with c = 1/4."""
    thresholds = summary["thresholds"]
    largest = thresholds.loc[thresholds.dimension.idxmax()]
    printed = at_most(f"total variation at d = {largest.dimension:.0f}", largest.printed_distance, 0.25)
    repaired = all_of(
        at_most("total variation", thresholds.repaired_distance, 0.25),
        at_most("KL divergence", thresholds.repaired_divergence, 0.25),
    )
    correction = (
        "The threshold is c/d. The KL divergence is −(d/2)·ln(1 − (1 − ε²)ᵗ), whose logarithm is no constant."
    )
    return corrected(printed, repaired, correction)


@claim("Lemma 19", expect=Verdict.HOLDS)
def exact_threshold_has_a_limit(summary: Parts) -> Check:
    """Ours: the distance is 1/4 when d·(1 − ε²)ᵗ is (2Φ⁻¹(5/8))², up to a term of order 1/d."""
    largest = summary["thresholds"].loc[summary["thresholds"].dimension.idxmax()]
    scaled, limit = largest.dimension * largest.threshold, (2 * ndtri(5 / 8)) ** 2
    return equal(
        f"d·(1 − ε²)ᵗ at d = {largest.dimension:.0f}", scaled, limit, atol=1 / largest.dimension + 1e-6
    )


def _order(times: pd.DataFrame) -> Check:
    """ln(2d) stands for ln d so that d = 1 counts, and a time is a whole number of steps, so at least 1."""
    scale = np.maximum(np.log(2 * times.dimension) / -np.log1p(-(times.epsilon**2)), 1)
    return within("τ·|ln(1 − ε²)|/ln(2d)", times.mixing_time / scale, 0.5, 3)
