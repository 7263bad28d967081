"""Evaluate a study's claims on its summary."""

import ast
from collections import Counter
from typing import Any

import pandas as pd

from beyond_iid._support.files import write_text
from beyond_iid._support.fingerprint import source
from beyond_iid.claims import Claim, Finding, Verdict, claims_of
from beyond_iid.pipeline.findings import COLUMNS
from beyond_iid.pipeline.job import Job, run_step
from beyond_iid.pipeline.recorded import enforced_config
from beyond_iid.plotting.table import csv_text
from beyond_iid.results import Parts, read_summary
from beyond_iid.studies.catalogue import Study


def judge(job: Job) -> None:
    """Write the study's rows of the ledger, whatever their verdicts."""
    summary, provenance = read_summary(job.inputs[0])
    enforced = enforced_config(job.spec["recorded"], provenance.get("data", {}))
    rows = [row | {"enforced": enforced} for row in ledger_rows(job.study, summary, job.settings)]
    write_text(job.outputs[0], as_csv(rows))


def as_csv(rows: list[dict[str, Any]]) -> str:
    """Rows as the ledger's file holds them."""
    frame = pd.DataFrame(rows, columns=COLUMNS).astype({"slack": float, "false_alarm": float})
    return csv_text(frame, "%.3g")


def ledger_rows(study: Study, summary: Parts, settings: Any) -> list[dict[str, Any]]:
    """A row for each of the study's claims that applies to this summary."""
    rows, file = [], study.folder / "claims.py"
    functions = [node for node in ast.parse(source(file)).body if isinstance(node, ast.FunctionDef)]
    for name, count in Counter(node.name for node in functions if node.decorator_list).items():
        if count > 1:  # the later one would silently take the other's place
            raise ValueError(f"{file} has two claims named {name}")
    for claim in claims_of(study.module("claims")):
        try:
            finding = claim.evaluate(summary, settings)
        except ValueError as error:
            raise ValueError(f"the claim {study.name}.{claim.name} cannot be checked: {error}") from error
        if finding is not None:
            rows.append(_row(study, claim, finding))
    return rows


def _row(study: Study, claim: Claim, finding: Finding) -> dict[str, Any]:
    fails = finding.verdict in (Verdict.CORRECTED, Verdict.REFUTED)
    return {
        "id": f"{study.name}.{claim.name}",
        "paper": study.paper,
        "reference": claim.reference,
        "statement": claim.statement,
        "evidence": str(finding.check.evidence) if finding.check.measured else "",
        "measured": finding.check.measured,
        "compared_with": finding.check.compared_with,
        "verdict": str(finding.verdict),
        "expected": str(claim.expected),
        "note": finding.note,
        "study": study.name,
        "false_alarm": finding.check.false_alarm,
        "origin": claim.origin,
        "severity": (claim.severity or "statement") if fails else "",
        "slack": finding.check.slack,
        "place": claim.place,
        "printed": claim.printed,
    }


if __name__ == "__main__":
    run_step(judge)
