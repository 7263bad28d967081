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
    mean_at_least,
    mean_at_most,
    within,
)
from beyond_iid.results import Parts


@claim("Theorem 6", expect=Verdict.HOLDS)
def error_stays_above_the_bound(summary: Parts) -> Check:
    """For ε² > 1/2 and η < 0.05, SGD's mean squared error after t steps is at least 1 − tε²/d − 1/d
    times its start, and no more than its start."""
    rows = summary["simulated"].query("regime == 'proof'")
    return all_of(_above_bound(rows), mean_at_most("share left", rows, 1))


@claim("Theorem 6", expect=Verdict.HOLDS)
def bound_extends_to_slow_mixing(summary: Parts) -> Check:
    """Ours: the same bound holds for ε ≤ 0.21, where Theorem 10 applies, at every step size tried.
    Runs that diverge satisfy it."""
    return _above_bound(summary["simulated"].query("regime == 'slow'"))


@claim("Theorem 6", expect=Verdict.HOLDS)
def zeta_exceeds_what_the_proof_needs(summary: Parts) -> Check:
    """In the proof: ζ > 7η² + 2η when ε² > 1/2 and η < 0.05."""
    rows = summary["constants"]
    return at_least("ζ", rows.zeta, rows.needed)


@claim("Theorem 6", expect=Verdict.CORRECTED)
def zeta_lies_below_one(summary: Parts) -> Finding:
    """In the proof: 0 < ζ < 1 when ε² > 1/2 and η < 0.05."""
    rows = summary["constants"]
    return corrected(
        within("ζ − 1", rows.zeta - 1, -1, 0),
        at_least("min(ζ, 1/2)", np.minimum(rows.zeta, 0.5), rows.needed),
        "ζ passes 1 when ε is very close to 1. Any smaller ζ keeps the recursion valid, so cap it at 1/2.",
    )


@claim("Theorem 6", expect=Verdict.HOLDS)
def proof_does_not_reach_slow_mixing(summary: Parts) -> Check:
    """Ours: for ε ≤ 0.21 the proof's condition on ζ allows only steps below ε²/15, so it says nothing of
    SGD at a practical step on the chains where replay is analysed."""
    rows = summary["allowed_steps"]
    return at_most("largest step allowed", rows.step, rows.epsilon**2 / 15)


def _above_bound(rows: pd.DataFrame) -> Check:
    return mean_at_least("share left", rows, rows.bound)
