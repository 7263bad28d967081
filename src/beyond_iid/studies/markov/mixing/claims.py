import numpy as np
import pandas as pd

from beyond_iid.claims import (
    Check,
    Finding,
    Verdict,
    all_of,
    at_least,
    at_most,
    claim,
    corrected,
    equal,
    rate_agrees,
)
from beyond_iid.results import Parts

ZERO = 1e-14  # a distance is a sum of differences between probabilities, each rounded at 1e-16
RARE_STATE_CONSTANT = 1.5  # τκε approaches this at τ = 3 as κ grows and δ rises to 1/2


@claim("Section A.1", expect=Verdict.CORRECTED)
def the_rate_of_mixing(summary: Parts) -> Finding:
    """The distance from the stationary law after K steps is at most exp(−K/τ)."""
    rows = summary["distances"].query("t >= mixing_time")
    return corrected(
        at_most("d(K)", rows.distance, np.exp(-rows.t / rows.mixing_time)),
        at_most("d(K)", rows.distance, 0.5 ** (rows.t // rows.mixing_time)),
        "The bound is 2^(−⌊K/τ⌋). Two states that switch at the rate 1/4 have τ = 1 and d(K) = 2^(−K−1).",
    )


@claim("Lemma 1", expect=Verdict.HOLDS)
def a_maximal_coupling_exists(summary: Parts) -> Check:
    """Any two laws have a coupling whose draws differ with probability equal to their distance."""
    pairs = summary["maximal"]
    return all_of(
        equal("P(X ≠ Y)", pairs.differ, pairs.distance, atol=ZERO),
        equal("marginal", [pairs["rows"], pairs["columns"]], [pairs["first"], pairs["second"]], atol=ZERO),
        at_least("least joint probability", pairs.least, 0),
    )


@claim("Lemma 2", expect=Verdict.HOLDS)
def the_future_is_nearly_independent(summary: Parts) -> Check:
    """A state and the stretch that starts r steps later are within d(r) of independent."""
    return at_most("distance", summary["future"].distance, summary["future"].bound, atol=ZERO)


@claim("Lemma 3", expect=Verdict.HOLDS)
def spaced_samples_are_nearly_independent(summary: Parts) -> Check:
    """n + 1 samples taken K steps apart are within n·d(K) of independent ones, and a coupling of the two
    fails no more often than that. Equations 7 and 8 are the steps to n = 1 and n = 2."""
    rows = pd.concat([summary["spaced"], summary["coupling"]])
    return all_of(
        at_most("distance", rows.distance, rows.bound, atol=ZERO),
        at_most("failure of the coupling", rows.parted, rows.bound, atol=ZERO),
    )


@claim("Lemma 3", expect=Verdict.HOLDS)
def the_simulated_coupling(summary: Parts) -> Check:
    """Ours: coupled runs part as often as the exact probability says."""
    rows = summary["simulated"]
    return rate_agrees("rate", (rows["mean"] * rows.replicates).round(), rows.replicates, rows.parted)


@claim("Proposition 1", expect=Verdict.HOLDS)
def the_rare_state_chain_mixes(summary: Parts) -> Check:
    """The chain of equation 9 has τ ≤ C/(κε). Its distance is exactly (1 − 1/κ)(1 − κε)^t."""
    rows = summary["rare_state"]
    rate = rows.condition * rows.entering
    return all_of(
        at_most("least C", rows.mixing_time * rate, RARE_STATE_CONSTANT),
        equal("d(τ)", rows.distance, (1 - 1 / rows.condition) * (1 - rate) ** rows.mixing_time, atol=ZERO),
    )


@claim("Proposition 2", expect=Verdict.HOLDS)
def the_signed_axes_chains_mix(summary: Parts) -> Check:
    """The chains of equation 14 have τ ≤ C₀/ε, because any two rows are within 1 − ε/2 of each other.

    That gives τ ≤ 2 ln(4)/ε + 1, and ε is at most 1/2.
    """
    rows = summary["signed_axes"]
    return all_of(
        at_most("least C₀", rows.mixing_time * rows.leaving, 2 * np.log(4) + 1 / 2),
        at_most("distance between rows", rows.diameter, 1 - rows.leaving / 2),
    )


@claim("Equation 18", expect=Verdict.HOLDS)
def their_stationary_law(summary: Parts) -> Check:
    """A tilted state has probability ε/(2dε + (2d − |I|)δ), and any other has ε + δ in the numerator."""
    rows = summary["signed_axes"]
    total = 2 * rows.dimension * rows.leaving + (2 * rows.dimension - rows.ones) * rows.tilt
    numerators = np.array([rows.leaving + rows.tilt * (rows.ones == 0), rows.leaving + rows.tilt])
    return equal("probability", [rows["first"], rows["last"]], numerators / np.array(total))
