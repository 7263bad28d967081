"""A claim: a statement, the function that tests it, and the verdict that we expect."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from beyond_iid.claims.check import Check
from beyond_iid.claims.verdict import Finding, Verdict, judge

Test = Callable[..., Check | Finding | None]


@dataclass(frozen=True)
class Claim:
    """One row of the ledger, before its numbers are known."""

    name: str
    reference: str
    statement: str
    expected: Verdict
    test: Test

    def evaluate(self, summary: Any, settings: Any) -> Finding | None:
        """The finding, or None where the claim says that it does not apply to these results."""
        wants_settings = "settings" in inspect.signature(self.test).parameters
        outcome = self.test(summary, settings) if wants_settings else self.test(summary)
        return None if outcome is None else judge(outcome)


def claim(reference: str, *, expect: Verdict) -> Callable[[Test], Claim]:
    """Declare a claim about `reference`, the paper's own label. The docstring is its statement."""

    def declare(test: Test) -> Claim:
        if not test.__doc__:
            raise ValueError(f"the claim {test.__name__} needs a docstring that states it")
        statement = inspect.cleandoc(test.__doc__).split("\n\n")[0]
        return Claim(test.__name__, reference, " ".join(statement.split()), expect, test)

    return declare


def claims_of(module: ModuleType) -> list[Claim]:
    """The claims that a module declares, in order."""
    return [member for member in vars(module).values() if isinstance(member, Claim)]
