"""Comparisons between methods, on every row of a table that ran both. Accuracies are means over seeds."""

import pandas as pd

from beyond_iid.claims import Finding, all_of, at_least, at_most, reproduces
from beyond_iid.claims.check import SIMULATED

PAPERS_GAP = 5.3  # points; Table 5's gaps to retraining run from 0.9 to this
CLOSE = 5  # points; our own aim
FAR = 10  # points; the paper's leads over the network update run from 11.5 to 28.9


def close_to(scores: pd.DataFrame, method: str, other: str, points: float = CLOSE) -> Finding | None:
    """`method` is at most `points` below `other`, on both test sets."""
    gaps = {data: _lead(scores, other, method, data) for data in ("original", "update")}
    if gaps["original"].empty:
        return None
    checks = (at_most(f"gap on the {data}", gap, points, evidence=SIMULATED) for data, gap in gaps.items())
    return reproduces(all_of(*checks))


def ahead(scores: pd.DataFrame, method: str, other: str) -> Finding | None:
    """`method` is at least `FAR` points above `other` on the original data."""
    lead = _lead(scores, method, other, "original")
    return None if lead.empty else reproduces(at_least("lead in points", lead, FAR, evidence=SIMULATED))


def _lead(scores: pd.DataFrame, method: str, other: str, data: str) -> pd.Series:
    pairs = scores[scores.method == method].merge(scores[scores.method == other], on=["row", "scenario"])
    return (pairs[f"{data}_x"] - pairs[f"{data}_y"]).set_axis(pairs["row"])
