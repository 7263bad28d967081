"""Fill every study's prose with its results.

What a study found is written for its default settings. At any others, or when a verdict is not the one
expected, those words may be false, so the study's rows of the ledger are printed in their place.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd

from beyond_iid.pipeline import findings
from beyond_iid.pipeline.findings import Row
from beyond_iid.pipeline.job import Job, run_step
from beyond_iid.pipeline.prose import Prose, Section, describe, plain_text, write_prose
from beyond_iid.pipeline.recorded import enforced_config, recorded_as
from beyond_iid.pipeline.steps.judge import as_csv, ledger_rows
from beyond_iid.pipeline.templates import Markdown, blaming, escaped, fill, passages
from beyond_iid.results import Parts, read_summary
from beyond_iid.studies.catalogue import Study, studies
from beyond_iid.studies.project import project_root

FOUND, BRIEF = "What we found", "In brief"
_OTHER_SETTINGS = (
    "This study did not run at the default settings and data, for which our findings are written."
)
_CHANGED = "A verdict of this study is not the one expected, so our findings are left out."
_NOT_RUN = "This study has no recorded summary that today's code can read. The target `full` computes one."


@dataclass(frozen=True)
class _Told:
    """A study's section and its claims; and, if its findings were printed, the names that they set."""

    section: Section
    claims: list[Row] = field(default_factory=list)
    names: dict[str, Any] | None = None


def compose(job: Job) -> None:
    """The inputs are the ledger and the summaries. A study outside that ledger is judged here."""
    ledger, summaries = findings.read_ledger(job.inputs[0]), dict(enumerate(job.inputs[1:]))

    @cache
    def tell(name: str) -> _Told:
        entry = job.spec["studies"][name]
        return _tell(studies()[name], entry, summaries.get(entry["summary"]), ledger, found_in)

    def found_in(name: str) -> dict[str, Any] | None:
        """The names that another study's findings set, or None if those are not printed."""
        return tell(name).names if studies()[name].name in job.spec["studies"] else None

    told = {name: tell(name) for name in job.spec["studies"]}
    recorded = [row for name in told if job.spec["studies"][name]["recorded"] for row in told[name].claims]
    papers = {
        name: Section(name, name, paper["title"], paper["citation"], paper["text"].strip())
        for name, paper in job.spec["papers"].items()
    }
    frame = _frame(job.spec["frame"], told, ledger + recorded, papers)
    write_prose(job.outputs[0], Prose({name: told[name].section for name in told}, papers, frame, recorded))


def _tell(
    study: Study, entry: dict[str, Any], file: Path | None, ledger: list[Row], found_in: Callable[[str], Any]
) -> _Told:
    heading: dict[str, Any] = {
        "name": study.name,
        "paper": study.paper,
        "part": study.part,
        "target": study.target,
    }
    not_run = _Told(Section(**heading, title=study.title, caption="", text=_NOT_RUN))
    if file is None:
        return not_run
    try:
        summary, made = read_summary(file)
        settings = study.settings(made["settings"])
        claims = [row for row in ledger if row["study"] == study.name]
        if entry["recorded"] and study.has("claims"):
            claims = findings.parse_ledger(as_csv(ledger_rows(study, summary, settings)))
    except (AttributeError, LookupError, OSError, ValueError) as error:
        if not entry["recorded"]:
            raise
        # An edit to a real-data study, whose summary takes hours to renew, must not stop the default run.
        print(
            f"warning: the article leaves out {study.name}, as {file} does not fit it: {error}",
            file=sys.stderr,
        )
        return not_run
    names = None
    with blaming(study.folder / "section.md"):
        sources = passages(entry["section"])
        why_not = _why_not(study, settings, made, claims) if claims or set(sources) != {""} else ""
        if unknown := set(sources) - {"", FOUND, BRIEF}:
            raise ValueError(f"its headings can be '{FOUND}' and '{BRIEF}', and not '{min(unknown)}'")
        scope = _scope(study, summary, settings, claims, entry["section"]) | {"found_in": found_in}
        text, shared = fill(sources[""], scope)
        found = brief = ""
        if not why_not:
            names = shared | (study.module("quotes").quote(summary, settings) if study.has("quotes") else {})
            found, more = fill(sources.get(FOUND, ""), scope | names)
            names |= more
            brief, _ = fill(sources.get(BRIEF, ""), scope | names)
        elif FOUND in sources:
            found = _from_the_ledger(why_not, claims)
    section = Section(
        **heading,
        **describe(study, settings),
        text=text or escaped(plain_text(study.account, settings)),
        findings=found,
        brief=brief,
        figure=study.has("figure"),
        table=study.has("table"),
    )
    return _Told(section, claims, names)


def _why_not(study: Study, settings: Any, made: dict[str, Any], claims: list[Row]) -> str:
    """Why the study's findings may be false of this run; "" if they were written for it."""
    if enforced_config(recorded_as(study.source, settings), made.get("data", {})) != "default":
        return _OTHER_SETTINGS
    return _CHANGED if any(map(findings.is_changed, claims)) else ""


def _scope(study: Study, summary: Parts, settings: Any, claims: list[Row], source: str) -> dict[str, Any]:
    """What a section.md can use."""
    by_name = {row["id"].partition(".")[2]: row for row in claims}
    scope = dict(settings) | {
        "settings": settings,
        "summary": SimpleNamespace(**summary),
        "claims": {name: row | {"slack": float(row["slack"] or "nan")} for name, row in by_name.items()},
        "result": lambda name: findings.result(by_name[name]),
    }
    if study.has("table") and "table" in source:
        scope["table"] = study.module("table").tabulate(summary, settings).data
    return scope


def _from_the_ledger(why: str, claims: list[Row]) -> str:
    """The claims about a theorem or a table, and any that changed; or all, if there are none of those."""
    main = [row for row in claims if row["reference"].startswith(("Theorem", "Table"))] or claims
    shown = [row for row in claims if row in main or findings.is_changed(row)]
    lines = [
        f"- {escaped(row['statement'])} **{row['verdict'].capitalize()}.** {escaped(findings.result(row))}"
        for row in shown
    ]
    return "\n".join([f"{why} The ledger says:\n", *lines]) if lines else why


def _frame(
    source: str, told: dict[str, _Told], claims: list[Row], papers: dict[str, Section]
) -> dict[str, str]:
    """The article's own passages. They may speak of a study's results only where it is in `found`."""
    found = {name: one.names for name, one in told.items() if one.names is not None}
    by_paper = [one.section for paper in [*papers, ""] for one in told.values() if one.section.paper == paper]
    by_paper.sort(key=lambda section: section.part != "replication")  # the papers' results before our own
    scope = {
        "found": found,
        "settled": lambda *names: all(name in found for name in names or told),
        "briefs": [Markdown(" ".join(section.brief.split())) for section in by_paper if section.brief],
        "citations": [paper.caption for paper in papers.values()],
        "claims": pd.DataFrame(claims, columns=["id", "origin", "evidence", "verdict", "severity"]),
        "errata": pd.DataFrame(findings.errata(claims), columns=["id", "severity"]),
    }
    with blaming(project_root() / "article.md"):
        return {heading: fill(text, scope)[0] for heading, text in passages(source).items() if heading}


if __name__ == "__main__":
    run_step(compose)
