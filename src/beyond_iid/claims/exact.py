"""Checks on computed values, with tolerances for rounding error alone. NaN fails every one.

The first argument, `what`, names the measured quantity in the ledger.
"""

import numpy as np
from numpy.typing import ArrayLike

from beyond_iid.claims.check import Check, Evidence, closest, coverage, number, points

# Some 1e7 units in the last place: room for long products of matrices, and far below any effect shown.
ROUNDING = 1e-9


def equal(
    what: str, values: ArrayLike, expected: ArrayLike, *, rtol: float = ROUNDING, atol: float = 0.0
) -> Check:
    """Each value is within `atol + rtol·|expected|` of the one expected."""
    values, expected = points(values, expected)
    passed = np.isclose(values, expected, rtol=rtol, atol=atol)
    with np.errstate(all="ignore"):
        at = closest(passed, np.abs(expected if passed.all() else values - expected))
    measured = f"{what}: {number(values[at])}{coverage(passed, 'largest')}"
    return Check(bool(passed.all()), measured, f"= {number(expected[at])}", Evidence.EXACT)


def at_most(
    what: str,
    values: ArrayLike,
    bound: ArrayLike,
    *,
    rtol: float = ROUNDING,
    atol: float = 0.0,
    evidence: Evidence | None = None,
) -> Check:
    """No value exceeds its bound. The evidence is a grid if none does, and otherwise an exact failure."""
    return _bounded(what, values, bound, 1, rtol, atol, evidence)


def at_least(
    what: str,
    values: ArrayLike,
    bound: ArrayLike,
    *,
    rtol: float = ROUNDING,
    atol: float = 0.0,
    evidence: Evidence | None = None,
) -> Check:
    """No value falls below its bound. See `at_most`."""
    return _bounded(what, values, bound, -1, rtol, atol, evidence)


def within(
    what: str, values: ArrayLike, low: ArrayLike, high: ArrayLike, *, evidence: Evidence = Evidence.GRID
) -> Check:
    """Each value lies between `low` and `high`."""
    values, low, high = points(values, low, high)
    passed = (low <= values) & (values <= high)
    at = closest(passed, np.maximum(low - values, values - high))
    measured = f"{what}: {number(values[at])}{coverage(passed)}"
    return Check(bool(passed.all()), measured, f"[{number(low[at])}, {number(high[at])}]", evidence)


def _bounded(
    what: str,
    values: ArrayLike,
    bound: ArrayLike,
    side: int,
    rtol: float,
    atol: float,
    evidence: Evidence | None,
) -> Check:
    values, bound = points(values, bound)
    with np.errstate(all="ignore"):
        excess = side * (values - bound)
        passed = (excess <= 0) | (np.isfinite(excess) & (excess <= atol + rtol * np.abs(bound)))
        size = np.maximum(np.abs(values), np.abs(bound))
        strain = np.where(size > atol, excess / size, np.nan) if bound.any() else excess
        at = closest(passed, strain)
    return Check(
        passed=bool(passed.all()),
        measured=f"{what}: {number(values[at])}{coverage(passed)}",
        compared_with=f"{'≤' if side > 0 else '≥'} {number(bound[at])}",
        evidence=evidence or (Evidence.GRID if passed.all() else Evidence.EXACT),
    )
