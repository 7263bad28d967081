"""The site's results: the overview, a page for each paper and each study, the errata and the ledger."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from beyond_iid.claims.verdict import MEANINGS
from beyond_iid.pipeline import findings
from beyond_iid.pipeline.findings import Row
from beyond_iid.pipeline.prose import GALLERIES, Section, read_prose
from beyond_iid.pipeline.recorded import summary_path
from beyond_iid.pipeline.site.references import homes, kind_of, references
from beyond_iid.pipeline.site.tree import Tree, fenced, plain
from beyond_iid.studies.catalogue import papers, studies
from beyond_iid.studies.project import project

GALLERY = f"figures/{GALLERIES['default']}"  # these pages link from there, as the prose does

_LEDGERS = ("figures/claims.csv", "figures/claims_full.csv")
_PARTS = {
    "replication": "Replication",
    "additions": "Our additions",
    "supporting": "Supporting results",
    "gallery": "More results",
}
_LONG_TABLE = 15  # lines; a longer table stands after the findings
_HTML = Environment(
    loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
)
_HTML.globals.update(
    meanings=MEANINGS, severities=findings.SEVERITIES, result=findings.result, references=references
)


def cited(paper: str) -> str:
    """A reproduced paper's citation, as a link if it has an address."""
    citation, url = plain(papers()[paper].citation), papers()[paper].url
    return f"[{citation}](<{url}>)" if url else citation


class Results:
    """A run's prose and ledgers, as pages of a `tree`."""

    def __init__(self, tree: Tree) -> None:
        self.tree, self.prose = tree, read_prose(tree.find("figures/prose.json"))
        ledgers = filter(tree.has, _LEDGERS)
        self.rows = [row for name in ledgers for row in findings.read_ledger(tree.find(name))]
        sections = self.prose.sections
        self.pages = {name: one for name, one in sections.items() if _home(one) == f"studies/{name}"}
        self.homes = homes(self.rows, self.pages)

    def write(self) -> list[str]:
        """Write the pages, and name those of the menu."""
        self._redirect()
        self.tree.page("studies/index.md", *self._overview(), beside=GALLERY)
        for name, paper in self.prose.papers.items():
            self.tree.page(f"papers/{name}.md", *self._paper(paper), beside=GALLERY)
        for name, section in self.pages.items():
            self.tree.page(f"studies/{name}.md", *self.study(section), beside=GALLERY)
        self.tree.write("errata.md", *self._errata())
        self.tree.write("ledger.md", *self._ledger())
        own = [f"studies/{name}" for name, section in self.pages.items() if not section.paper]
        return ["studies/index", *(f"papers/{name}" for name in self.prose.papers), *own, "errata", "ledger"]

    def with_origins(self, readme: str) -> str:
        """A README, with links to the code and the numbers under each study's figure that it shows."""

        def extended(image: re.Match[str]) -> str:
            section = self.prose.sections.get(image[1])
            return (
                f"{image[0]}\n\n{fenced('{container} legend', self._origin(section))}"
                if section
                else image[0]
            )

        return re.sub(r"^!\[.*\]\(figures/(\w+)\.png\)$", extended, readme, flags=re.M)

    def study(self, section: Section) -> Iterator[str]:
        """Its title names its theorems, and an entry in the index leads a search for any reference here."""
        own = [reference for (_, reference), study in self.homes.items() if study == section.name]
        theorems = [one for one in own if kind_of(one) == "Theorem" and one not in references(section.title)]
        named = f"Theorem{'s' * (len(theorems) > 1)} {', '.join(one.split()[1] for one in theorems)}"
        yield f"# {plain(section.title)}" + f" ({named})" * bool(theorems)
        yield from (fenced(f"{{index}} ! single: {reference}", "") for reference in own)
        table = self._table(section)
        is_late = bool(section.findings) and table.count("\n") > _LONG_TABLE
        yield from (section.text, *self._exhibits(section, "" if is_late else table))
        if section.findings:
            yield from ("## What we found", section.findings)
        if is_late:
            yield from ("## The whole table", table)
        yield from ("## Code and data", self._origin(section))
        if rows := [row for row in self.rows if row["study"] == section.name]:
            yield from ("## Claims", self._letters(), self._claims(rows, pages={}))

    def _redirect(self) -> None:
        """The galleries and the ledgers become pages."""
        moved = self.tree.moved
        moved |= dict.fromkeys(_LEDGERS, "ledger.md")
        places = {name: f"{_home(section)}.md" for name, section in self.prose.sections.items()}
        moved |= {f"figures/{name}.md": page for name, page in places.items()}
        places |= {name: f"papers/{name}.md" for name in self.prose.papers}
        places |= {"errata": "errata.md", "ledger": "ledger.md"}
        for gallery in GALLERIES.values():
            moved[f"figures/{gallery}"] = "studies/index.md"
            moved |= {f"figures/{gallery}#{name}": page for name, page in places.items()}

    def _overview(self) -> Iterator[str]:
        """The article's own passages. The errata and the ledger have pages of their own."""
        yield "# Overview"
        if links := " and ".join(f"[{plain(one.title)}](#{name})" for name, one in self.prose.papers.items()):
            yield f"The studies are under {links}."
        supplement = ", and [its supplement](report_full.pdf) on real data"
        yield f"In print: [the article](report.pdf){supplement * self.tree.has('figures/report_full.pdf')}."
        for section in self.prose.sections.values():
            if _home(section) == "studies/index":
                yield from self._inset(section)
        for heading, text in self.prose.frame.items():
            if heading not in ("Errata", "Ledger"):
                yield from (f"## {plain(heading)}", text)

    def _paper(self, paper: Section) -> Iterator[str]:
        sections = [section for section in self.prose.sections.values() if section.paper == paper.name]
        yield from (f"# {plain(paper.title)}", cited(paper.name), paper.text)
        for section in sections:
            if section.part == "setting":
                yield from (f"## {plain(section.title)}", *self._inset(section))
        for part, heading in _PARTS.items():
            if pages := [f"/{_home(section)}" for section in sections if section.part == part]:
                yield from (f"## {heading}", fenced("{toctree}", "\n".join([":maxdepth: 1", "", *pages])))
        links: dict[str, list[str]] = {"Theorem": []}
        for (name, reference), study in self.homes.items():
            if name == paper.name:
                links.setdefault(kind_of(reference), []).append(f"[{reference.split()[1]}](#{study})")
        if listed := [f"- {kind} {', '.join(numbers)}" for kind, numbers in links.items() if numbers]:
            yield from ("## Where each statement is checked", "\n".join(listed))

    def _inset(self, section: Section) -> Iterator[str]:
        """A study that has no page of its own."""
        yield from (section.text, *self._exhibits(section, self._table(section)), self._origin(section))

    def _table(self, section: Section) -> str:
        return self.tree.read(f"figures/{section.name}.md") if section.table else ""

    def _exhibits(self, section: Section, table: str) -> Iterator[str]:
        if section.figure:  # given a width, Sphinx links a picture to its full size
            options = f":alt: {json.dumps(section.title, ensure_ascii=False)}\n:width: 100%"
            yield fenced(f"{{image}} {self.tree.download(f'figures/{section.name}.png')}", options)
        yield from (fenced("{container} legend", plain(section.caption)), table)

    def _origin(self, section: Section) -> str:
        """The command that makes a study, and links to its code, its settings and its numbers."""
        name, study, tree = section.name, studies()[section.name], self.tree
        source, back = study.source.name, f"Back to [{plain(section.title)}](/{_home(section)}.md)."
        code = tree.listing(str(study.folder.relative_to(tree.root)), back, first=("figure.py", "table.py"))
        links = {"the code": code}
        if tree.has("config/README.md") and f"## `{source}`" in tree.read("config/README.md"):
            links["its config keys"] = f"/config/README.md#{source}"
        files = {
            "the figure's numbers": f"figures/{name}.data.csv",
            "the figure as PDF": f"figures/{name}.pdf",
            "the table as CSV": f"figures/{name}.csv",
            "the table as LaTeX": f"figures/{name}.tex",
        }
        links |= {words: tree.download(file) for words, file in files.items() if tree.has(file)}
        recorded = str(summary_path(study))
        if tree.has(summary := recorded if section.target == "full" else f"results/{source}/summary.parquet"):
            links["all its results as Parquet"] = tree.download(summary, saved_as=recorded)
        listed = ", ".join(f"[{words}]({target})" for words, target in links.items())
        return f"`{project().command} --cores 2 {name}` makes this. See {listed}."

    def _letters(self) -> str:
        kept = "Claims keep the papers' own letters. " if papers() else ""
        manual = "[The manual](/docs/claims.md#columns) explains the terms."
        return kept + manual * self.tree.has("docs/claims.md")

    def _errata(self) -> Iterator[str]:
        errata = findings.errata(self.rows)
        yield from ("# Errata", plain(project().caveat), self._letters() if errata else "None was found.")
        for severity, meaning in findings.SEVERITIES.items():
            if found := [row for row in errata if row["severity"] == severity]:
                yield from (f"## {severity.capitalize()}: {plain(meaning)}", self._claims(found))

    def _ledger(self) -> Iterator[str]:
        files = [
            f"[{Path(name).name}]({self.tree.download(name)})" for name in filter(self.tree.has, _LEDGERS)
        ]
        filters = {
            "paper": {name: paper.short for name, paper in papers().items()},
            "origin": {origin: origin for origin in findings.ORIGINS},
            "verdict": {str(verdict): str(verdict) for verdict in MEANINGS},
            "severity": {severity: f"{severity}: {words}" for severity, words in findings.SEVERITIES.items()},
        }
        kinds = sorted({kind_of(one) for row in self.rows for one in references(row["reference"])})
        yield "# The ledger"
        yield f"Every claim that we checked, from {' and '.join(files)}. {plain(findings.WHOSE)}"
        yield from (self._letters(), self._claims(self.rows, filters=filters, kinds=kinds))

    def _claims(self, rows: list[Row], **more: object) -> str:
        """Rows of the ledger as HTML. A row links to its study if that is among `pages`."""
        names = {"rows": rows, "pages": self.pages, "filters": None, "papers": papers()} | more
        return fenced("{raw} html", _HTML.get_template("claims.html").render(names))


def _home(section: Section) -> str:
    """A diagram is on its paper's page, and the picture of the findings in the overview."""
    shared = {"setting": f"papers/{section.paper}"} if section.paper else {}
    shared["overview"] = "studies/index"
    return shared.get(section.part, f"studies/{section.name}")
