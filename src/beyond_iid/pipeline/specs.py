"""What each job is told. A method gives the name of a job's spec, which holds all that its outputs depend on
other than its input files, so that any change to that reruns the job."""

import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from beyond_iid._support.files import checksum, workflow_root
from beyond_iid.pipeline.config import tiny_config
from beyond_iid.pipeline.job import code_of, job_file
from beyond_iid.pipeline.plan import Plan
from beyond_iid.pipeline.recorded import record_of, recorded_as, summary_path
from beyond_iid.studies.project import project, project_root, written
from beyond_iid.studies.settings import Data


class Specs:
    """The specs of a plan's jobs. Studies are given by name."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._config = plan, plan.config
        self._checksum = cache(checksum)
        self.compose = cache(self._compose)  # so that it warns once
        self._verdicts = {
            name: recorded_as(plan.studies[name], plan.settings(name)) for name in plan.names("claims")
        }

    def fetch(self, wanted: Iterable[Data], fill_gaps: bool = False) -> str:
        """It has no code hash, since the job that waits for it would rerun with it."""
        distinct = {repr(data): asdict(data) for data in wanted}
        return job_file(data=[*distinct.values()], data_folder=self._config.data_folder, fill_gaps=fill_gaps)

    def prepare(self, key: str) -> str:
        study, preparation = self._plan.preparations[key]
        return job_file(
            study=study.name,
            arguments=preparation.call(seed=self._config.seed, data_folder=self._config.data_folder),
            data=self._own_data(preparation.data),
            **code_of("prepare", study.module_name("prepare")),
        )

    def simulate(self, name: str, key: str) -> str:
        study, shard = self._plan.studies[name], self._plan.shard(name, key)
        return self._of_study(
            "simulate",
            "compute",
            name,
            shard.row,
            seed=self._config.seed,
            scale=self._config.scale,
            data_folder=self._config.data_folder if study.target == "full" else None,
            data=self._own_data(shard.settings.data()),
            shard=shard.index,
            shards=shard.count,
        )

    def aggregate(self, name: str, row: str | None = None) -> str:
        """It names the specs of its shards, since a cluster's job reads the code and the config afresh."""
        shards = [Path(self.simulate(name, key)).stem for key in ([row] if row else self._plan.shards(name))]
        return self._of_study("aggregate", "compute", name, row, shards=shards)

    def record(self, name: str) -> str:
        study = self._plan.studies[name]
        miniature = study.settings(tiny_config()[name]).stored()
        return self._of_study("record", "compute", name, miniature=miniature, replace=self._config.record)

    def draw(self, name: str, panel: str | None = None) -> str:
        return self._of_study("draw", "figure", name, style=self._config.style, panel=panel)

    def tabulate(self, name: str, row: str | None = None) -> str:
        return self._of_study("tabulate", "table", name, row)

    def caption(self, name: str) -> str:
        return job_file(**code_of("caption"), study=name, **self._plan.describe(name))

    def judge(self, name: str) -> str:
        return self._of_study("judge", "claims", name, recorded=self._verdicts[name])

    def ledger(self) -> str:
        return job_file(**code_of("ledger"))

    def verify(self, target: str) -> str:
        """It needs the global keys to say how to repeat a failure."""
        keys = self._config.model_dump(
            include={"seed", "scale", "data_folder", "summaries"}, exclude_none=True
        )
        return job_file(**code_of("verify"), target=target, keys=keys)

    def _compose(self, target: str) -> str:
        """It holds the prose as written, so an edit to that runs it again."""
        entries, modules, inputs = {}, [], self._plan.prose_inputs(target)
        for name, summary in self._plan.told(target).items():
            study = self._plan.studies[name]
            if not summary:
                missing = summary_path(study)
                print(f"warning: {missing} is missing, so the article leaves out {name}", file=sys.stderr)
            entries[name] = {
                # By its place among the inputs, so that the spec is the same in every folder.
                "summary": inputs.index(summary) if summary else None,
                "recorded": study.target != target,
                "section": written(study.folder / "section.md"),
                "keys": study.model_dump(include={"paper", "title", "caption", "account", "part"}),
                "figure": study.has("figure"),
                "files": self._own_files(name),
                "written_for": record_of(study.source),
            }
            used = ["table", "quotes", "claims"] if study.target != target else ["table", "quotes"]
            modules += [study.module_name(module) for module in used if study.has(module)]
            modules.append(study.source.module_name("settings"))
        cited = {self._plan.studies[name].paper for name in entries}
        return job_file(
            **code_of("compose", *modules),
            studies=entries,
            papers={
                name: paper.model_dump() | {"text": written(project().studies_folder / name / "paper.md")}
                for name, paper in self._plan.papers.items()
                if name in cited
            },
            frame=written(project_root() / "article.md") if target == "default" else "",
        )

    def gallery(self, target: str) -> str:
        studies = os.path.relpath(project().studies_folder, project_root() / "figures")
        return job_file(
            **code_of("gallery"),
            target=target,
            targets=self._plan.collections(),
            caveat=project().caveat,
            command=project().command,
            studies=studies,
            manual=(project_root() / "docs" / "claims.md").is_file(),
        )

    def report(self, target: str) -> str:
        front = project().model_dump(include={"title", "subtitle", "authors", "caveat"})
        short = {name: paper.short for name, paper in self._plan.papers.items()}
        template = written(workflow_root() / "workflow" / "report" / "report.typ")
        return job_file(**code_of("report"), target=target, front=front, short=short, template=template)

    def _of_study(self, step: str, module: str, name: str, row: str | None = None, **more: Any) -> str:
        """The spec of a step that runs one `module` of a study, on its settings or on those of one `row`."""
        study, computes = self._plan.studies[name], module == "compute"
        modules = study.computing_modules() if computes else [study.module_name(module)]
        return job_file(
            study=name,
            row=row,
            settings=self._plan.settings(name, row).stored(),
            files={} if computes else self._own_files(name),
            # A module is handed the settings, and so can call their methods without importing them.
            **code_of(step, *modules, study.source.module_name("settings")),
            **more,
        )

    def _own_files(self, name: str) -> dict[str, str]:
        """The checksums of the CSV files in a study's folder, which its exhibits and claims may read."""
        return {
            file.name: self._checksum(file) for file in sorted(self._plan.studies[name].folder.glob("*.csv"))
        }

    def _own_data(self, wanted: Sequence[Data]) -> dict[str, str]:
        """The checksums of these data sets' files in the data folder. A download is always the same file."""
        if not (wanted and self._config.data_folder):
            return {}
        folder = Path(self._config.data_folder).expanduser()
        files = [file for data in wanted for file in project().data_module().files_of(data.name)]
        return {file: self._checksum(folder / file) for file in files if (folder / file).is_file()}
