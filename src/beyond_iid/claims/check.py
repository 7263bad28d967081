"""The outcome of one comparison, in the words that the ledger shows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


class Evidence(StrEnum):
    """What a check rests on, strongest first.

    Examples
    --------
    >>> from beyond_iid.claims import at_most
    >>> at_most("risk", [1, 2], 3).evidence
    <Evidence.GRID: 'grid'>
    """

    PROOF = "proof"  # true on a whole range of parameters, by symbolic, rational or interval arithmetic
    EXACT = "exact"  # an identity or a counterexample, computed without sampling
    GRID = "grid"  # an inequality at finitely many points: evidence, not proof
    MONTE_CARLO = "monte carlo"


SIMULATED = Evidence.MONTE_CARLO  # a shorter name, for the studies
_MOST_NAMED = 8  # of the points that fail


class Inconclusive(ValueError):
    """Raised where a claim cannot be checked at the given settings. The message is the reason.

    Examples
    --------
    >>> from beyond_iid.claims import Claim, Inconclusive, Verdict
    >>> def too_short():
    ...     raise Inconclusive("the run is too short")
    >>> Claim("short", "Lemma 1", "x ≤ 1.", Verdict.HOLDS, too_short).evaluate({}, None).note
    'Inconclusive: the run is too short.'
    """


@dataclass(frozen=True)
class Check:
    """Whether a comparison passed, and both of its sides at the point that came closest to failing.

    Parameters
    ----------
    passed : bool
        Whether it held at every point.
    measured, compared_with : str
        The two sides, as the ledger shows them.
    evidence : Evidence
        What it rests on.
    false_alarm : float
        The chance that sampling error alone fails it.
    slack : float or None
        For a bound: how many times it exceeds what it bounds, where it is tightest.
    powerless : str
        If the comparison shows nothing either way, the reason.
    failures : str
        If it compared several points, a sentence that names those that failed.

    Examples
    --------
    >>> from beyond_iid.claims import Check, Evidence
    >>> check = Check(2 <= 3, "risk: 2", "≤ 3", Evidence.EXACT)
    >>> check.passed, check.unless(10 < 50, "the run is too short").powerless
    (True, 'the run is too short')
    """

    passed: bool
    measured: str
    compared_with: str
    evidence: Evidence
    false_alarm: float = 0.0
    slack: float | None = None
    powerless: str = ""
    failures: str = ""

    def unless(self, condition: ArrayLike, reason: str) -> "Check":
        """This check, or an inconclusive one where it has no power.

        Parameters
        ----------
        condition : bool or array_like
            True, at any point, if the check can show nothing at these settings.
        reason : str
            Why not, as a clause.
        """
        return replace(self, passed=False, powerless=reason) if np.any(condition) else self

    def without_slack(self) -> "Check":
        """This check as a side condition, whose limit is no bound that the claim is about."""
        return replace(self, slack=None)


def all_of(*checks: Check) -> Check:
    """Pass when every check does, and fail when one with power does. Their sides are listed in order.

    Parameters
    ----------
    *checks : Check
        The parts. The whole has the weakest of their evidence, their least slack and all their false alarms.

    Examples
    --------
    >>> from beyond_iid.claims import all_of, at_most
    >>> both = all_of(at_most("bias", 1, 2), at_most("variance", 5, 4))
    >>> both.passed, both.measured
    (False, 'bias: 1; variance: 5')
    """
    failed = any(not check.passed and not check.powerless for check in checks)
    reasons = dict.fromkeys(check.powerless for check in checks if check.powerless)
    return Check(
        passed=all(check.passed for check in checks),
        measured="; ".join(check.measured for check in checks),
        compared_with="; ".join(check.compared_with for check in checks),
        evidence=max((check.evidence for check in checks), key=list(Evidence).index),
        false_alarm=sum(check.false_alarm for check in checks),
        slack=min((check.slack for check in checks if check.slack is not None), default=None),
        powerless="" if failed else ", and ".join(reasons),
        failures=" ".join(check.failures for check in checks if check.failures and not check.powerless),
    )


def points(*sides: ArrayLike) -> list[np.ndarray]:
    """The sides of a comparison as flat arrays of one length. A check on no points is inconclusive."""
    flat = [side.ravel() for side in np.broadcast_arrays(*(np.asarray(side, dtype=float) for side in sides))]
    if flat[0].size == 0:
        raise Inconclusive("a check was given no points to compare")
    return flat


def closest(passed: np.ndarray, strain: np.ndarray) -> int:
    """The index of the point to report: that with the largest `strain`, among the failures if any."""
    candidates = np.arange(passed.size) if passed.all() else np.flatnonzero(~passed)
    strains = np.where(np.isnan(strain), -np.inf, strain)[candidates]
    # Ties go to the first point, so that rounding error does not choose what the ledger shows.
    return int(candidates[np.argmax(np.isclose(strains, strains.max(), rtol=1e-7, atol=1e-9))])


def least_ratio(larger: np.ndarray, smaller: np.ndarray) -> float | None:
    """A bound's slack, over the points where both sides are positive and finite. None if there are none."""
    with np.errstate(all="ignore"):
        ratios = larger / smaller
    ratios = ratios[(larger > 0) & (smaller > 0) & np.isfinite(smaller) & np.isfinite(ratios)]
    return float(ratios.min()) if ratios.size else None


def coverage(passed: np.ndarray, chosen: str = "closest") -> str:
    """A note on how many points were checked, such as " (closest of 12)" or " (fails at 2 of 12)"."""
    if passed.size == 1:
        return ""
    if passed.all():
        return f" ({chosen} of {passed.size})"
    return f" (fails at {np.count_nonzero(~passed)} of {passed.size})"


def failures(what: str, passed: np.ndarray, *sides: Any) -> str:
    """A sentence that names the points that fail, if there are several points and some do.

    They go by the index of the first pandas object among `sides`, or else by their places from 1.
    """
    if passed.size == 1 or passed.all():
        return ""
    tables = [side for side in sides if hasattr(side, "iloc") and len(side) == passed.size]
    names = _point_names(tables[0]) if tables else [f"point {n + 1}" for n in range(passed.size)]
    failed = [names[at] for at in np.flatnonzero(~passed)]
    rest = f"; and {len(failed) - _MOST_NAMED} more" if len(failed) > _MOST_NAMED else ""
    return f"“{what}” fails at {'; '.join(failed[:_MOST_NAMED])}{rest}."


def _point_names(table: Any) -> list[str]:
    """A name for each row: its labels, the columns that `estimate` grouped by, or its number."""
    if table.index.name is None and table.index.dtype.kind == "i":
        columns = list(getattr(table, "columns", ["mean"]))
        if not (keys := columns[: columns.index("mean")]):
            return [f"row {label}" for label in table.index]
        table = table.set_index(keys)
    return [
        ", ".join(
            f"{key} = {number(label)}" if key and isinstance(label, Real) else str(label)
            for key, label in zip(table.index.names, labels, strict=True)
        )
        for labels in table.index.to_frame().itertuples(index=False)
    ]


def number(value: Any, digits: int = 4) -> str:
    """Whole numbers in full, others to so many digits."""
    return f"{value:.0f}" if abs(value) < 1e9 and value == round(value) else f"{value:.{digits}g}"


def faithful(relation: Callable[..., Any], holds: bool, *values: float) -> list[str]:
    """`values` to the fewest digits, from four, at which `relation` of the printed numbers is `holds`.

    They keep four if no number of digits will do, as for a value that passes only by its tolerance.
    """
    printings = [[number(value, digits) for value in values] for digits in range(4, 18)]
    return next((shown for shown in printings if relation(*map(float, shown)) == holds), printings[0])
