from typing import Any

import numpy as np
import pandas as pd

from beyond_iid.markov import SGD, DataDrop, Extrapolated, Parallel
from beyond_iid.plotting import Table
from beyond_iid.results import Parts, rows_at
from beyond_iid.studies.markov.own_chain.settings import TUNED, Settings

HEADINGS = {"method": "Method", "step": "Step", "spacing": "K", "risk": "Excess risk"}


def tabulate(summary: Parts, settings: Settings) -> Table:
    chain = summary["chain"].iloc[0]
    prescribed = {"spacing": chain.prescribed, "risk": chain.prescribed_risk, "step": settings.chosen_step()}
    rows = {
        SGD.label: _row(summary, SGD.label),
        "Data drop, best spacing": _row(summary, DataDrop.label),
        "Data drop, Theorem 8's spacing": prescribed,
        Parallel.label: _row(summary, Parallel.label),
        "Least squares, limit": {"risk": chain.least_squares / settings.samples},
        "SGD, best step": _row(summary, TUNED),
        "Extrapolated SGD, best step": _row(summary, Extrapolated.label),
    }
    data = pd.DataFrame([{"method": method} | row for method, row in rows.items()])
    data["spacing"] = ["" if np.isnan(k) else f"{k:.0f}" for k in data.spacing]  # text keeps every digit
    shown = data[list(HEADINGS)].rename(columns=HEADINGS)
    if (data.risk.isna() & data.simulated_risk.notna()).any():
        shown["Simulated"] = [_simulated(row) for row in data.itertuples()]
    if (data.tuned_for < settings.samples).any():
        shown["Tuned for T"] = ["" if np.isnan(samples) else f"{samples:,.0f}" for samples in data.tuned_for]
    return Table(data, shown, _note(settings, chain))


def _row(summary: Parts, method: str) -> dict[str, Any]:
    curve, points = rows_at(summary, "exact", "simulated", method=method)
    exact, simulated = curve.iloc[-1], points.iloc[-1] if len(points) else pd.Series(np.nan, points.columns)
    return {
        "spacing": exact.round_length,
        "risk": exact.risk,
        "step": exact.step,
        "tuned_for": exact.tuned_for,
        "simulated_samples": simulated.samples,
        "simulated_risk": simulated["mean"],
        "standard_error": simulated.standard_error,
    }


def _simulated(row: Any) -> str:
    if np.isnan(row.simulated_risk):
        return ""
    error = f" ± {row.standard_error:.1g}" if np.isfinite(row.standard_error) else ""
    return f"{row.simulated_risk:.3g}{error} at T = {row.simulated_samples:,.0f}"


def _note(settings: Settings, chain: pd.Series) -> str:
    counts = {"state": len(settings.features), "feature": len(settings.features[0])}
    read = " and ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
    mixing = f"The mixing time is {chain.mixing_time:,.10g}." if chain.mixing_time > 0 else "It is periodic."
    updates = " and ".join(settings.described_updates())
    as_td = f" With {updates}, SGD is TD({settings.trace:g}) and least squares is LSTD." * bool(updates)
    return (
        f"The chain has {read}. {mixing}{as_td} "
        f"Exact risks after {settings.samples:,} samples. K is the spacing, or the number of instances. "
        "A risk is missing with a trace, if K exceeds the samples, or if it would take too long to compute; "
        "a simulated mean and its standard error may then stand beside it."
    )
