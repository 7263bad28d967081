"""Typeset the article, or its supplement on real data, from the prose, the ledger and the exhibits."""

import json
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typst

from beyond_iid._support.files import atomic
from beyond_iid.claims.verdict import MEANINGS
from beyond_iid.pipeline import findings
from beyond_iid.pipeline.findings import Row
from beyond_iid.pipeline.job import Job, run_step
from beyond_iid.pipeline.prose import Prose, Section, read_prose
from beyond_iid.pipeline.typeset import typeset

# Passages to which the template adds something of its own. If article.md lacks one, it goes before the first
# of these that is there, or else last.
_BEFORE = {
    "Errata": ("Discussion", "Conclusion", "Conclusions", "References"),
    "Results": ("Errata",),
    "Notation and algorithms": ("Method", "Results"),
}


def report(job: Job) -> None:
    """The first inputs are the ledger and the prose."""
    ledger, stored = job.inputs[:2]
    prose, target = read_prose(stored), job.spec["target"]
    files = {"main.typ": job.spec["template"].encode()}
    for name, section in prose.sections.items():
        if section.figure and section.target == target:
            files[f"{name}.pdf"] = (ledger.parent / f"{name}.pdf").read_bytes()
            files[f"{name}.heading.json"] = Path("results", name, "heading.json").read_bytes()
        if section.table and section.target == target:
            files[f"{name}.json"] = Path("results", name, "table.json").read_bytes()
    claims = findings.read_ledger(ledger) + prose.recorded_claims
    content = job.spec | _words(prose) | _ledger(claims)
    files["content.json"] = json.dumps(content, ensure_ascii=False).encode()
    with atomic(job.outputs[0]) as partial:
        partial.write_bytes(_compile(files))


def _words(prose: Prose) -> dict[str, Any]:
    """The Markdown as Typst markup. All other text reaches the template as data."""

    def marked_up(section: Section) -> dict[str, Any]:
        try:
            text, found = (typeset(part, prose.sections) for part in (section.text, section.headed_findings))
        except ValueError as error:
            raise ValueError(f"the prose of {section.name}: {error}") from error
        return asdict(section) | {"text": text, "findings": found}

    return {
        "studies": list(map(marked_up, prose.sections.values())),
        "papers": list(map(marked_up, prose.papers.values())),
        "frame": {
            heading: typeset(prose.frame.get(heading, ""), [*prose.sections, "ledger"])
            for heading in _outline(list(prose.frame))
        },
    }


def _outline(headings: list[str]) -> list[str]:
    for heading, later in _BEFORE.items():
        if heading not in headings:
            headings.insert(
                next((i for i, one in enumerate(headings) if one in later), len(headings)), heading
            )
    return headings


def _ledger(rows: list[Row]) -> dict[str, Any]:
    claims = [row | {"result": findings.result(row), "statement": findings.statement(row)} for row in rows]
    verdicts = {row["verdict"] for row in rows}
    return {
        "words": {"whose": findings.WHOSE, "changed": findings.CHANGED},
        "origins": findings.ORIGINS,
        "severities": findings.SEVERITIES,
        "verdicts": {name: meaning for name, meaning in MEANINGS.items() if name in verdicts},
        "claims": claims,
        "totals": findings.totals(claims),
        "errata": findings.errata(claims),
        "changed": [claim["id"] for claim in claims if findings.is_changed(claim)],
    }


def _compile(files: dict[str, bytes]) -> bytes:
    """Compile main.typ with a fixed date and, if they suffice, Typst's own fonts, so that bytes repeat.

    The JSON files hold all the text, with no character escaped.
    """
    text = "".join(content.decode() for name, content in files.items() if name.endswith(".json"))
    rare = _without_glyph(set(text), own_fonts=True)
    if lost := _without_glyph(rare, own_fonts=False):
        raise ValueError(f"no font on this machine has {' '.join(sorted(lost))}; install one, such as Noto")
    with TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        return typst.compile(
            Path(folder, "main.typ"), format="pdf", ignore_system_fonts=not rare, timestamp=0
        )


def _without_glyph(characters: set[str], own_fonts: bool) -> set[str]:
    """Typst drops such a character in silence, unless it is writing PDF/A, which the figures rule out."""

    def is_set(text: str) -> bool:
        try:
            typst.compile(
                f'#"{text}"'.encode(), ignore_system_fonts=own_fonts, pdf_standards="a-2b", timestamp=0
            )
        except typst.TypstError:
            return False
        return True

    doubtful = {one for one in characters if one.isprintable() and not one.isascii()}
    if not doubtful or is_set("".join(doubtful)):
        return set()
    return {one for one in doubtful if not is_set(one)}


if __name__ == "__main__":
    run_step(report)
