"""A claim: a statement, whose it is, the function that tests it, and the verdict that we expect."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any, Literal, get_args

from beyond_iid.claims.check import Check, Evidence, Inconclusive
from beyond_iid.claims.verdict import Finding, Verdict, judge

Test = Callable[..., Check | Finding | None]
Origin = Literal["paper", "inferred", "ours"]
Severity = Literal["statement", "proof", "typo"]  # the gravest first

_DESCRIPTIVE = "Descriptive: the threshold was chosen after seeing the data."
_UNEXPLAINED = {  # the notes of failures that their claims say nothing about
    Verdict.REFUTED: "No correction is known.",
    Verdict.NOT_REPRODUCED: "The cause is not known, and may be our reconstruction.",
    Verdict.MISSED: "The cause is not known.",
}


@dataclass(frozen=True)
class Claim:
    """One row of the ledger, before its numbers are known.

    Parameters
    ----------
    name : str
        The name of its function.
    reference : str
        The paper's own label, such as "Theorem 4".
    statement : str
        What is claimed.
    expected : Verdict
        The verdict that we expect.
    test : callable
        From a summary, and `settings` if it names them, to a `Check`, a `Finding` or None.
    origin, severity, place, printed, descriptive, note
        As for `claim`.

    Examples
    --------
    >>> from beyond_iid.claims import Claim, Verdict, at_most
    >>> small = Claim("small", "Lemma 1", "x ≤ 1.", Verdict.HOLDS, lambda x: at_most("x", x, 1))
    >>> small.evaluate(0.5, None).verdict is small.expected
    True
    """

    name: str
    reference: str
    statement: str
    expected: Verdict
    test: Test
    origin: Origin = "paper"
    severity: Severity | None = None
    place: str = ""
    printed: str = ""
    descriptive: bool = False
    note: str = ""

    def evaluate(self, summary: Any, settings: Any) -> Finding | None:
        """The finding, or None where the claim says that it does not apply to these results.

        Parameters
        ----------
        summary : object
            The study's results.
        settings : object
            The study's settings.
        """
        outcome = self._outcome(summary, settings)
        if outcome is None:
            return None
        finding = judge(outcome)
        if self.origin == "ours" and finding.verdict == Verdict.NOT_REPRODUCED:
            finding = replace(finding, verdict=Verdict.MISSED)
        own = self.note if finding.verdict == self.expected else ""
        notes = [f"{own} {finding.note}".strip() or _UNEXPLAINED.get(finding.verdict, "")]
        if finding.verdict not in (Verdict.HOLDS, Verdict.INCONCLUSIVE):
            notes.append(finding.check.failures)
        if self.descriptive:
            notes.append(_DESCRIPTIVE)
            finding = replace(finding, check=finding.check.without_slack())
        return replace(finding, note=" ".join(filter(None, notes)))

    def _outcome(self, summary: Any, settings: Any) -> Check | Finding | None:
        parameters = inspect.signature(self.test).parameters
        arguments = (summary, settings) if "settings" in parameters else (summary,) if parameters else ()
        try:
            return self.test(*arguments)
        except Inconclusive as reason:
            return Check(False, "", "", Evidence.GRID, powerless=str(reason) or "no reason was given")


def claim(
    reference: str,
    *,
    expect: Verdict,
    origin: Origin | None = None,
    severity: Severity | None = None,
    place: str = "",
    printed: str = "",
    descriptive: bool = False,
    note: str = "",
) -> Callable[[Test], Claim]:
    """Declare a claim, as a decorator of its test. The first paragraph of the test's docstring states it.

    The test takes `(summary, settings)`, `(summary)`, or nothing if it needs no results.

    Parameters
    ----------
    reference : str
        The paper's own label, such as "Theorem 4".
    expect : Verdict
        The verdict at the recorded settings. The one that is reported is always computed.
    origin : {"paper", "inferred", "ours"}, optional
        "inferred" if we rebuilt the statement or the method, or if it holds only as we read it. By default
        a statement that starts with "Ours:" is ours, and any other is the paper's.
    severity : {"statement", "proof", "typo"}, optional
        For an erratum: a theorem or lemma changes, a step fails but the conclusion stands, or a slip.
    place, printed : str
        For an erratum: where it is, in the paper's own labels, and the formula as it is printed there.
    descriptive : bool
        Whether a threshold was chosen after seeing the data. The row then says so.
    note : str
        For the row, while it has the verdict expected: how we read the paper, or why the claim fails.

    Examples
    --------
    >>> from beyond_iid.claims import Verdict, at_most, claim
    >>> @claim("Lemma 1", expect=Verdict.HOLDS)
    ... def risk_is_small(summary):
    ...     "The risk is at most 1."
    ...     return at_most("risk", summary["risk"], 1)
    >>> risk_is_small.statement
    'The risk is at most 1.'
    """
    for name, value, kind in [("origin", origin, Origin), ("severity", severity, Severity)]:
        if value is not None and value not in get_args(kind):
            raise ValueError(f"{name} must be one of {', '.join(get_args(kind))}; got {value!r}")

    def declare(test: Test) -> Claim:
        if not test.__doc__:
            raise ValueError(f"the claim {test.__name__} needs a docstring that states it")
        statement = " ".join(inspect.cleandoc(test.__doc__).split("\n\n")[0].split())
        ours = statement.startswith("Ours:")
        if ours and origin not in (None, "ours"):
            raise ValueError(f"the claim {test.__name__} starts with 'Ours:' but has the origin {origin!r}")
        whose: Origin = origin or ("ours" if ours else "paper")
        return Claim(
            test.__name__,
            reference,
            statement,
            expect,
            test,
            whose,
            severity,
            place,
            printed,
            descriptive,
            note,
        )

    return declare


def claims_of(module: ModuleType) -> list[Claim]:
    """The claims that a module declares, in order.

    Parameters
    ----------
    module : module
        A study's `claims` module.

    Examples
    --------
    >>> from types import ModuleType
    >>> from beyond_iid.claims import Claim, Verdict, claims_of
    >>> module = ModuleType("claims")
    >>> module.small = Claim("small", "Lemma 1", "x ≤ 1.", Verdict.HOLDS, lambda summary: None)
    >>> [found.reference for found in claims_of(module)]
    ['Lemma 1']
    """
    return [member for member in vars(module).values() if isinstance(member, Claim)]
