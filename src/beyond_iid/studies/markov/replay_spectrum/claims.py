import numpy as np
import pandas as pd

from beyond_iid.claims import (
    Check,
    Evidence,
    Finding,
    Verdict,
    agrees,
    all_of,
    at_least,
    at_most,
    claim,
    corrected,
    equal,
    out_of_reach,
)
from beyond_iid.results import Parts
from beyond_iid.studies.markov.replay_spectrum.settings import Settings


@claim("Lemma 23", expect=Verdict.OUT_OF_REACH)
def buffer_has_many_large_eigenvalues(summary: Parts, settings: Settings) -> Finding:
    """At B = ε⁻⁷ and d ≥ B⁴, εB/(40π) eigenvalues of H are at least 1/B, with high probability."""
    counts = summary["sampled"].query("power >= 4").large_eigenvalues
    needed = np.ceil(settings.sampled_epsilon * settings.sampled_buffer / (40 * np.pi))
    check = all_of(
        at_least("simulated count", counts, needed, evidence=Evidence.MONTE_CARLO),
        at_most("P(‖E‖ > 1/B) at the true size", summary["true_size"].failure_probability, 1e-6),
    )
    instead = (
        f"Buffers of {settings.sampled_buffer} samples were simulated at d = B⁴. At the true size, Markov's "
        "inequality on the exact mean of ‖E‖² bounds the chance that Lemma 24's count fails for H."
    )
    return out_of_reach(check, instead)


@claim("Lemma 23", expect=Verdict.HOLDS)
def smaller_dimension_suffices(summary: Parts) -> Check:
    """Ours: E = M − Z has a Frobenius norm of about 1/√d. The proof's B/√d drops M's factor 1/B, so a
    dimension of order B² is enough where it asks for B⁴."""
    return agrees("simulated ‖E‖² over (1 + ‖Z‖²)/d", summary["error_ratio"], 1)


@claim("Lemma 24", expect=Verdict.HOLDS)
def toeplitz_count_at_the_true_size(summary: Parts) -> Check:
    """At B = ε⁻⁷, εB/(40π) eigenvalues of Z are at least 2/B."""
    return _at_each_size(summary["true_size"], "toeplitz_count", 40)


@claim("Lemma 25", expect=Verdict.HOLDS)
def circulant_count_at_the_true_size(summary: Parts) -> Check:
    """At B = ε⁻⁷, εB/(20π) eigenvalues of the circulant C are at least 9/B."""
    return _at_each_size(summary["true_size"], "circulant_count", 20)


@claim("Lemma 24", expect=Verdict.HOLDS)
def counts_hold_for_small_buffers(summary: Parts) -> Check:
    """Ours: the counts of Lemmas 24 and 25 do not need B = ε⁻⁷. They hold from B = 20π/ε, and at the
    B = ε⁻² for which Theorem 12 invokes them without proof."""
    grid = summary["small_buffers"]
    return all_of(
        at_least("count for Z", grid.toeplitz_count, np.ceil(_needed(grid, 40))),
        at_least("count for C", grid.circulant_count, np.ceil(_needed(grid, 20))),
    )


@claim("Lemma 25", expect=Verdict.HOLDS)
def last_term_reaches_five(summary: Parts) -> Check:
    """In the proof: the last term is at least 5 for ε < 0.21, so λⱼ ≥ 9/B for odd j ≤ εB/(10π)."""
    return all_of(
        at_least("last term", summary["last_term"].value, 5),
        at_least("least such B·λⱼ", summary["true_size"].least_odd_eigenvalue, 9),
    )


@claim("Lemma 26", expect=Verdict.HOLDS)
def perturbation_is_small(summary: Parts) -> Check:
    """At B = ε⁻⁷, the εB/(40π)-th smallest eigenvalue of P = Z − C is at least −7/B."""
    rows = summary["true_size"]
    return all_of(
        at_most("the proof's bound on B·|λ|", np.sqrt(rows.squared_norm / _needed(rows, 40)), 7),
        at_most("eigenvalues below −7/B", rows.most_below, _needed(rows, 40) - 1),
    )


@claim("Lemma 26", expect=Verdict.CORRECTED)
def equation_60_gives_the_norm(summary: Parts) -> Finding:
    """In the proof: the first line of equation 60 gives the Frobenius norm of P, for which the proof
    then finds B²‖P‖² ≤ 2(1 − ε²)/ε⁴."""
    rows = summary["true_size"]
    printed = equal("B²‖P‖² by that line", rows.printed_squared_norm, rows.squared_norm, rtol=0.01)
    repaired = equal("B²‖P‖²", rows.squared_norm, 2 * (1 - rows.epsilon**2) / rows.epsilon**4)
    correction = (
        "Read (B + 1)/2 for B + 1 in its exponents, as the definition of C requires; the slip may be one of "
        "transcription. The final bound is then attained."
    )
    return corrected(printed, repaired, correction)


def _needed(rows: pd.DataFrame, divisor: int) -> pd.Series:
    return rows.epsilon * rows.buffer / (divisor * np.pi)


def _at_each_size(rows: pd.DataFrame, column: str, divisor: int) -> Check:
    sides = zip(rows.buffer, rows[column], np.ceil(_needed(rows, divisor)), strict=True)
    return all_of(
        *(
            at_least(f"count at B = {buffer:,}", count, needed, evidence=Evidence.EXACT)
            for buffer, count, needed in sides
        )
    )
