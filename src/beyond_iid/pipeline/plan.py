"""A run's plan: its checked config, each study's shards, and the files behind each job and target."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from beyond_iid.pipeline.config import parse_config
from beyond_iid.pipeline.prose import describe
from beyond_iid.pipeline.recorded import committed_summary
from beyond_iid.pipeline.typeset import check_formulas
from beyond_iid.studies.catalogue import Study, papers, studies
from beyond_iid.studies.project import project, project_root
from beyond_iid.studies.settings import Data, Preparation, StudySettings

_FORMS = {"figure": ("png", "pdf", "data.csv"), "table": ("csv", "md", "tex")}
MOST_SHARDS = 2000  # of one study; Snakemake takes minutes to plan more for all of them


@dataclass(frozen=True)
class Collection:
    """The files that gather the studies of one target."""

    ledger: str
    verified: str
    prose: str
    gallery: str
    report: str


COLLECTIONS = {
    "default": Collection(
        "figures/claims.csv",
        "results/verified",
        "figures/prose.json",
        "figures/README.md",
        "figures/report.pdf",
    ),
    "full": Collection(
        "figures/claims_full.csv",
        "results/verified_full",
        "results/prose_full.json",
        "figures/full.md",
        "figures/report_full.pdf",
    ),
}


@dataclass(frozen=True)
class Shard:
    """One job's share of a study: a named row, or every `count`th batch from `index` on."""

    settings: StudySettings
    row: str = ""
    index: int = 0
    count: int = 1


class Plan:
    """A checked config, and everything that follows from it. Studies are given by name."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self.config = parse_config(config)
        self.studies = studies()
        self.papers = papers()
        real = self.names("compute", "full")
        folder = self.config.summaries
        # The real-data studies that are shown from a recorded summary, and those whose summary is recorded.
        self.shown = {name: Path(folder, f"{name}.parquet").expanduser() for name in real} if folder else {}
        self.recorded = [] if folder else real
        self._settings = {name: self.config.of(self.studies[name]) for name in self.names("compute")}
        self._settings |= {
            name: _recorded_settings(self.studies[name], self.shown[name]) for name in self.shown
        }
        self._shards = {name: self._split(name) for name in self.studies}
        self.preparations = self._preparations()

    def names(self, module: str | None = None, target: str | None = None) -> list[str]:
        """The studies that have `module` and belong to `target`, where these are given."""
        return [
            name
            for name, study in self.studies.items()
            if (module is None or study.has(module)) and target in (None, study.target)
        ]

    def collections(self) -> list[str]:
        """The targets that gather studies: "default", and "full" if a study reads real data."""
        return [target for target in COLLECTIONS if target == "default" or self.names(target=target)]

    def settings(self, name: str, row: str | None = None) -> StudySettings:
        settings = self._settings[self.studies[name].source.name]
        return settings.rows()[row] if row else settings

    def _preparations(self) -> dict[str, tuple[Study, Preparation]]:
        """What each study prepares, by the path of its file within results/."""
        found: dict[str, tuple[Study, Preparation]] = {}
        for name in self.names("prepare"):
            for file, preparation in self.settings(name).preparations().items():
                key = file.removeprefix("results/")
                if key == file or key in found:
                    raise ValueError(f"{name} prepares {file}, which should be a file of its own in results/")
                found[key] = self.studies[name], preparation
        return found

    @cached_property
    def downloads(self) -> dict[str, list[Data]]:
        """The real data that each job reads, by the path of the job's output within results/."""
        wanted = {key: list(preparation.data) for key, (_, preparation) in self.preparations.items()}
        for name in self.names("compute"):
            for file, shard in zip(self.shard_files(name), self.shards(name).values(), strict=True):
                wanted[file.removeprefix("results/")] = shard.settings.data()
        return {key: data for key, data in wanted.items() if data}

    def fetched(self, key: str) -> list[str]:
        """The temporary file that a job waits for, if it reads real data.

        Each has its own. So its data is looked for just before it runs, and a download reruns no other job.
        """
        return [f"results/fetched/{key}.ready"] if key in self.downloads else []

    def shards(self, name: str) -> dict[str, Shard]:
        return self._shards[name]

    def shard(self, name: str, key: str) -> Shard:
        if key not in (shards := self.shards(name)):
            raise ValueError(f"{name} has no row or shard '{key}'; it has {', '.join(list(shards)[:20])}")
        return shards[key]

    def _split(self, name: str) -> dict[str, Shard]:
        settings, scale = self.settings(name), self.config.scale
        if (count := settings.shards * scale) > MOST_SHARDS:
            raise ValueError(
                f"scale={scale} with {name}.shards={settings.shards} is {scale:,} times the work of scale=1, "
                f"in {count:,} jobs for that study alone. The most is {MOST_SHARDS:,} jobs a study"
            )
        rows = {row: Shard(own, row=row) for row, own in settings.rows().items()}
        return rows or {f"{i + 1}-of-{count}": Shard(settings, index=i, count=count) for i in range(count)}

    def shard_inputs(self, name: str, key: str) -> list[str]:
        files: Any = self.shard(name, key).settings.inputs()
        return [_as_input(file) for file in ([files] if isinstance(files, str | Path) else files)]

    def shard_files(self, name: str) -> list[str]:
        return [f"results/{self.studies[name].source.name}/shards/{key}.parquet" for key in self.shards(name)]

    def summary_file(self, name: str) -> str:
        source = self.studies[name].source.name
        return _as_input(self.shown.get(source, f"results/{source}/summary.parquet"))

    def drawn_files(self, name: str) -> list[str]:
        """A study's summary, then the one that its figure also reads, if there is one."""
        return [self.summary_file(one) for one in (name, self.studies[name].also_reads) if one]

    def result_files(self, name: str) -> list[str]:
        """A study's summary, with the shards behind it unless it is shown from a recorded one."""
        shards = [] if self.studies[name].source.name in self.shown else self.shard_files(name)
        return [*shards, self.summary_file(name)]

    def claim_files(self, target: str) -> list[str]:
        return [f"results/{name}/claims.csv" for name in self.names("claims", target)]

    def exhibit_files(self, name: str) -> list[str]:
        """A study's figure and table, in their usual forms, and its caption."""
        forms = [form for module in _FORMS if self.studies[name].has(module) for form in _FORMS[module]]
        return [f"figures/{name}.{form}" for form in [*forms, "caption.md"]]

    def targets(self) -> dict[str, list[str]]:
        """The files behind each named target.

        Each asks for its results too: Snakemake does not rebuild a missing file that nothing asks for.
        """
        results = {name: self.result_files(name) for name in self.studies}
        targets = {name: [*results[name], *self.exhibit_files(name)] for name in self.studies}
        for name, study in self.studies.items():
            targets[name] += results.get(study.also_reads, [])
            if study.source.name in self.recorded:
                targets[name].append(f"results/{study.source.name}/recorded")
        for name in self.names("table"):
            targets[name].append(f"results/{name}/table.json")
        for target in self.collections():
            files, whole = COLLECTIONS[target], target == "default"
            checked = [*self.claim_files(target), files.ledger, files.verified]
            targets["claims" if whole else "claims_full"] = (
                _join(results, self.names("claims", target)) + checked
            )
            documents = [files.prose, files.gallery, files.report]
            targets["all" if whole else "full"] = (
                _join(targets, self.names(target=target)) + checked + documents
            )
        # Only now, so that in a whole run a changed verdict does not hold up the ledger.
        for name, study in self.studies.items():
            judged = sorted({one.name for one in (study, study.source) if one.has("claims")})
            targets[name] += [
                f"results/{one}/{file}" for one in judged for file in ("claims.csv", "verified")
            ]
        for name in self.names("compute"):
            for row in self.settings(name).rows():
                targets[f"{name}_row_{row}"] = [f"results/{name}/rows/{row}.md"]
        return targets

    def minutes(self, name: str, key: str) -> int:
        """A shard's time limit. A row stays one job at any scale, so its limit grows with its work."""
        return self.studies[name].minutes * (self.config.scale if self.shards(name)[key].row else 1)

    def check_prose(self) -> None:
        """Refuse a formula or a caption that could not be set, before any time is spent."""
        for name in self.studies:
            self.describe(name)
        for file in [*project_root().glob("article.md"), *project().studies_folder.rglob("*.md")]:
            if file.stem in ("article", "paper", "section"):
                check_formulas(file)

    def require_free_names(self, taken: Iterable[str]) -> None:
        """A study's name is that of its target and of its files, so nothing else may have it."""
        files = [Path(file).stem for files in COLLECTIONS.values() for file in vars(files).values()]
        for name in set(self.studies) & {*taken, *files, "all"}:
            raise ValueError(
                f"{self.studies[name].folder}: a rule or a file has the name {name}; choose another"
            )

    def refuse(self, target: str, known: list[str]) -> NoReturn:
        """Raise for a target that does not exist, listing those that do."""
        files = [file for files in self.targets().values() for file in files if file.startswith("figures/")]
        nearest = get_close_matches(target, known + files, n=1, cutoff=0)[0]
        raise ValueError(
            f"unknown target '{target}'; the nearest is '{nearest}'.\n"
            f"The known targets are the files of figures/, such as STUDY.panel-1.png for one panel, "
            f"and: {', '.join(sorted(known))}"
        )

    def told(self, target: str) -> dict[str, str | None]:
        """The summary of each study in a target's prose. The article has the recorded real-data ones too.

        One that should have been recorded and has not is None.
        """
        files: dict[str, str | None] = {}
        for name, study in self.studies.items():
            if study.target == target or (target == "default" and self.shown):
                files[name] = self.summary_file(name)
            elif target == "default":
                recorded = committed_summary(study)
                files[name] = _as_input(recorded) if recorded.is_file() else None
        return files

    def prose_inputs(self, target: str) -> list[str]:
        return list(dict.fromkeys(filter(None, self.told(target).values())))

    def describe(self, name: str) -> dict[str, Any]:
        return describe(self.studies[name], self.settings(name))


def _as_input(file: str | Path) -> str:
    """A file of the user's, as a rule's input. Snakemake would take braces in its path for a wildcard, and
    has no escape for them, so such a file is reached through a link."""
    path = Path(file).absolute()
    if "{" not in str(file) or not path.exists():
        return str(file)
    link = Path(".snakemake", f"link-{hashlib.sha256(bytes(path)).hexdigest()[:16]}")
    with suppress(FileExistsError):
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(path)
    return str(link)


def _recorded_settings(study: Study, file: Path) -> StudySettings:
    from beyond_iid.results import read_result  # here, so that other runs start without pandas

    if not file.is_file():
        raise ValueError(f"summaries: {file} is missing. Leave the key unset to compute {study.name}")
    return study.settings(read_result(file)[1].get("settings"))


def _join(files: Mapping[str, list[str]], names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(file for name in names for file in files[name]))
