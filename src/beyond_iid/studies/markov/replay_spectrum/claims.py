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
    equal,
    reproduces,
    within,
)
from beyond_iid.claims.check import SIMULATED
from beyond_iid.results import Parts
from beyond_iid.studies.markov.replay_spectrum import proofs
from beyond_iid.studies.markov.replay_spectrum.settings import Settings


@claim("Lemma 23", expect=Verdict.HOLDS)
def buffer_has_many_large_eigenvalues(summary: Parts, settings: Settings) -> Check:
    """At B = ε⁻⁷ and d ≥ B⁴, εB/(40π) eigenvalues of H are at least 1/B, with high probability. At that size,
    Markov's inequality on the exact mean of ‖E‖² bounds the chance that Lemma 24's count fails for H. Shorter
    buffers are also simulated, at d = B⁴."""
    counts = summary["sampled"].query("power >= 4").large_eigenvalues
    needed = np.ceil(settings.sampled_epsilon * settings.sampled_buffer / (40 * np.pi))
    return all_of(
        _at_each_size(summary["true_size"], "toeplitz_count", 40),
        at_most("P(‖E‖ > 1/B)", summary["true_size"].failure_probability, 1e-6).without_slack(),
        at_least("simulated count", counts, needed, evidence=SIMULATED).without_slack(),
    )


@claim("Lemma 23", expect=Verdict.HOLDS)
def smaller_dimension_suffices(summary: Parts) -> Check:
    """Ours: E = M − Z has a Frobenius norm of about 1/√d, well inside the proof's bound of order B/√d. So a
    dimension of order B² is enough where the lemma asks for B⁴."""
    return all_of(
        agrees("simulated ‖E‖² over (1 + ‖Z‖²)/d", summary["error_ratio"], 1),
        agrees("the same at B = 6", summary["short_grams"], 1),
    )


@claim("Lemma 24", expect=Verdict.HOLDS)
def toeplitz_count_at_the_true_size(summary: Parts) -> Check:
    """At B = ε⁻⁷, εB/(40π) eigenvalues of Z are at least 2/B."""
    return _at_each_size(summary["true_size"], "toeplitz_count", 40)


@claim("Lemma 25", expect=Verdict.HOLDS)
def circulant_count_at_the_true_size(summary: Parts) -> Check:
    """At B = ε⁻⁷, εB/(20π) eigenvalues of the circulant C are at least 9/B."""
    return _at_each_size(summary["true_size"], "circulant_count", 20)


@claim("Lemma 24", expect=Verdict.HOLDS)
def the_counts_are_those_of_the_spectrum(summary: Parts) -> Check:
    """Ours: at B = ε⁻⁷ and at every level, each count is within 1 of Bθ/π, where θ is the frequency at which
    the chain's spectrum ε²/(2 − ε² − 2√(1 − ε²)·cos θ) falls to that level."""
    rows = summary["curves"]
    rho = np.sqrt(1 - rows.epsilon**2)
    angle = 2 * np.arcsin(np.sqrt((rows.epsilon**2 / rows.level - (1 - rho) ** 2) / (4 * rho)))
    low, high = (rows.buffer * angle / np.pi + margin for margin in (-1, 1))
    return all_of(
        within("count for Z", rows.toeplitz_count, low, high),
        within("count for C", rows.circulant_count, low, high),
    )


@claim("Lemma 24", expect=Verdict.HOLDS)
def weyls_step(summary: Parts) -> Check:
    """In the proof: by Weyl's inequality, the m-th eigenvalue of Z is at least the (2m − 1)-th of C plus the
    m-th smallest of P. Tried on whole matrices."""
    rows = summary["written_out"]
    return at_least("B·λₘ(Z)", rows.eigenvalue, rows.weyl_floor)


@claim("Lemma 24", expect=Verdict.HOLDS)
def shortcuts_match_the_whole_matrices(summary: Parts) -> Check:
    """Ours: where Z, C and P can be written out, they agree with the count by phase and with the sums
    and bounds that stand in for them at the true size."""
    rows = summary["written_out"]
    return all_of(
        equal("count by phase", rows["count"], rows.position),
        equal("B·λ(C) as a geometric sum", rows.summed, rows.circulant),
        equal("B²‖P‖²", rows.squared_norm, rows.whole_norm),
        equal("dB²·E‖E‖²", rows.gram_error**2, rows.entry_variances),
        at_most("Rayleigh quotient of B·P", rows.leading, rows.largest).without_slack(),
        at_least("most eigenvalues of P below −1/(2B)", rows.most_below, rows.below).without_slack(),
    )


@claim("Lemma 24", expect=Verdict.HOLDS)
def counts_hold_for_small_buffers(summary: Parts) -> Finding:
    """Ours: the counts of Lemmas 24 and 25 do not need B = ε⁻⁷. They hold from B = 20π/ε, and at B = ε⁻²."""
    grid = summary["small_buffers"]
    check = all_of(
        at_least("count for Z", grid.toeplitz_count, np.ceil(_needed(grid, 40))),
        at_least("count for C", grid.circulant_count, np.ceil(_needed(grid, 20))),
    )
    return reproduces(check)


@claim("Lemma 25", expect=Verdict.HOLDS)
def the_circulants_eigenvalues_in_closed_form() -> Check:
    """In the proof: for odd B, the geometric sum for λⱼ has the printed real part."""
    return proofs.closed_form()


@claim("Lemma 25", expect=Verdict.HOLDS)
def last_term_reaches_five() -> Check:
    """In the proof: the last term is at least 5 for ε < 0.21."""
    return proofs.last_term()


@claim("Lemma 25", expect=Verdict.HOLDS)
def odd_eigenvalues_reach_nine(summary: Parts) -> Check:
    """In the proof: λⱼ ≥ 9/B for odd j ≤ εB/(10π). Tried at B = ε⁻⁷."""
    return at_least("least such B·λⱼ", summary["true_size"].least_odd_eigenvalue, 9)


@claim("Lemma 26", expect=Verdict.HOLDS)
def perturbation_is_small(summary: Parts) -> Check:
    """At B = ε⁻⁷, the εB/(40π)-th smallest eigenvalue of P = Z − C is at least −7/B."""
    rows = summary["true_size"]
    return all_of(
        at_most("the proof's bound on B·|λ|", np.sqrt(rows.squared_norm / _needed(rows, 40)), 7),
        at_most("eigenvalues below −7/B", rows.most_below, _needed(rows, 40) - 1),
    )


@claim("Lemma 26", expect=Verdict.HOLDS)
def the_perturbation_has_two_corners(summary: Parts) -> Check:
    """In the proof: P is zero but for an upper triangular corner A and its transpose. With ρ = √(1 − ε²),
    the diagonal of B·A is ρ^(B/2) for even B, and ρ^((B+1)/2) − ρ^((B−1)/2) for odd B."""
    rows = summary["written_out"]
    rho, half = np.sqrt(1 - rows.epsilon**2), rows.buffer // 2
    return all_of(
        equal("B²‖P‖²", rows.whole_norm, 2 * rows.corner_norm),
        equal("the diagonal", rows.diagonal, rho**half * np.where(rows.buffer % 2, rho - 1, 1)),
    )


@claim(
    "Lemma 26",
    expect=Verdict.HOLDS,
    origin="inferred",
    note="The exponents in the first line of equation 60 are garbled in our copy. We take the entries of A "
    "from the definition of C, with which its second line agrees.",
)
def equation_60_gives_the_norm() -> Check:
    """In the proof: equations 60 and 61 lead to B²‖A‖² ≤ (1 − ε²)/ε⁴."""
    return proofs.frobenius_norm()


@claim("Lemma 26", expect=Verdict.HOLDS)
def the_norm_bound_is_attained(summary: Parts) -> Check:
    """Ours: at B = ε⁻⁷, B²‖P‖² equals the proof's bound 2(1 − ε²)/ε⁴, and one pair of eigenvalues carries
    all of it."""
    rows = summary["true_size"]
    bound = 2 * (1 - rows.epsilon**2) / rows.epsilon**4
    return all_of(equal("B²‖P‖²", rows.squared_norm, bound), equal("2B²λ₁²", 2 * rows.leading**2, bound))


@claim("Lemma 26", expect=Verdict.HOLDS)
def the_norm_bounds_the_eigenvalue() -> Check:
    """In the proof's last line: at B = ε⁻⁷, that norm puts the εB/(40π)-th eigenvalue of P below 7/B."""
    return proofs.last_inequality()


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
