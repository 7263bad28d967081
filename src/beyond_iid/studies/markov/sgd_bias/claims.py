import numpy as np
import pandas as pd

from beyond_iid.claims import (
    Check,
    Finding,
    Verdict,
    agrees,
    all_of,
    at_least,
    at_most,
    claim,
    corrected,
    equal,
)
from beyond_iid.results import Parts

OPTIMUM = -1 / 5
ZERO = 1e-13  # what rounding and 1e15 samples leave of a quantity that is zero in the limit


def printed_limit(rows: pd.DataFrame) -> pd.Series:
    """Equation 30."""
    a, e = rows.step, rows.leaving
    return (a / 4 - a * e / 2 - e) / (a / 2 - a * e + 5 * e / 2) / 2


@claim("Theorem 4", expect=Verdict.HOLDS)
def sgd_settles_off_the_optimum(summary: Parts) -> Check:
    """With a constant step, SGD tends to a point other than the optimum unless the samples are independent,
    and its excess risk tends to that point's."""
    simulated, plateau = summary["simulated_limit"], summary["plateau"]
    limit_risk = plateau.covariance * (printed_limit(plateau) - OPTIMUM) ** 2
    return all_of(
        equal("risk after 1e15 samples", plateau.risk, limit_risk, atol=ZERO),
        at_least("with dependent samples", plateau.risk[plateau.leaving != 1 / 2], 1000 * ZERO),
        agrees("mean iterate", simulated, printed_limit(simulated)),
    )


@claim("Equation 24", expect=Verdict.HOLDS)
def shifted_runs_contract(summary: Parts) -> Check:
    """On every path, each step shrinks the squared gap between two runs by a factor (1 − α/4)² or more."""
    runs = summary["shifted_runs"]
    return at_most("ratio", runs.largest_ratio, (1 - runs.step / 4) ** 2)


@claim("After equation 24", expect=Verdict.CORRECTED)
def the_gap_after_t_steps(summary: Parts) -> Finding:
    """E|w(t+1) − w̃(t)|² ≤ exp(−tα/2) E|w(2) − w(1)|²."""
    runs = summary["shifted_runs"]
    first = runs[runs.t == 1]
    return corrected(
        at_most("gap at t = 1", first.gap, np.exp(-first.step / 2) * first.first_gap),
        at_most("gap", runs.gap, np.exp(-(runs.t - 1) * runs.step / 2) * runs.first_gap),
        "Only t − 1 steps have passed, so the exponent is −(t − 1)α/2.",
    )


@claim("Equations 25-26", expect=Verdict.HOLDS)
def conditional_means_converge(summary: Parts) -> Check:
    """From the start 0 and given the state, the squared gap is at most (α/2) exp(−(t − 1)α/2), and the mean
    iterate moves by at most (α/2) exp(−(t − 1)α/4)."""
    runs, means = summary["shifted_runs"], summary["approach"]
    change = means[["first_change", "second_change"]].abs().max(axis=1)
    return all_of(
        at_most("gap", runs.next_gap_given_state, runs.step / 2 * np.exp(-(runs.t - 1) * runs.step / 2)),
        at_most("move", change, means.step / 2 * np.exp(-(means.t - 1) * means.step / 4)),
    )


@claim("Equations 27-28", expect=Verdict.CORRECTED)
def the_linear_system(summary: Parts) -> Finding:
    """The conditional means solve the printed linear system, whose right side is (α/4 + λ₁, −α/2 + λ₂)."""
    means = summary["approach"]
    a, e, first, second = means.step, means.leaving, means["first"], means["second"]
    left = [
        (a / 4 + e - a * e / 4) * first - e * (1 - a / 4) * second,
        (a + e - a * e) * second - (1 - a) * e * first,
    ]
    constant, changes = np.array([a / 4, -a / 2]), np.array([means.first_change, means.second_change])
    return corrected(
        equal("left side at finite t", left, constant + changes, atol=ZERO),
        equal("left side", left, constant - changes, atol=ZERO),
        "The terms λ carry a minus sign. They vanish in the limit, so the solution stands.",
    )


@claim("Equation 29", expect=Verdict.HOLDS)
def the_conditional_limits(summary: Parts) -> Check:
    """The printed fractions are the limits of the mean iterate given the previous state."""
    limit = summary["limit"]
    a, e = limit.step, limit.leaving
    numerators = np.array([a / 2 - a * e / 4 - e / 2, -a / 4 - a * e / 4 - e / 2])
    printed = numerators / np.array(a / 2 + 5 * e / 2 - a * e)
    return equal("limit", [limit.after_first, limit.after_second], printed, atol=ZERO)


@claim("Equation 30", expect=Verdict.HOLDS)
def the_limit(summary: Parts) -> Check:
    """The mean iterate tends to (α/4 − αε/2 − ε)/(α − 2αε + 5ε), while the optimum is −1/5."""
    limit = summary["limit"]
    return all_of(
        equal("limit", limit.weight, printed_limit(limit), atol=ZERO),
        equal("optimum", limit.optimum, OPTIMUM),
    )


@claim("Algorithm 3", expect=Verdict.HOLDS)
def simulation_matches_the_exact_risk(summary: Parts) -> Check:
    """Ours: simulated SGD on this chain has the exact risk."""
    return agrees("risk", summary["simulated"], summary["simulated"].risk)
