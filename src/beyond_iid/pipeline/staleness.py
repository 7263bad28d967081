"""Whether the committed real-data tables, which CI cannot afford to compute, are what a run would give now.

A table is judged by behaviour. Its summary must have the config's settings, seed and scale; the study's
miniature must give the numbers that were recorded with the summary; and the table must follow from it.

The miniature is the study at the tiny config, on made-up data. Its numbers must agree to a relative 1e-4, and
its counts and labels exactly. So moving code outdates nothing, and a table's `code_hash` only records which
code computed it. The miniature lies in the summary's own file, as the provenance key `miniature` and the
parts named `miniature/…`.

The miniature should run every line that the recorded tasks ran. Recording lists any that it does not, as
`unseen`, and an edit to one of those outdates the table.

- A change goes unseen if it moves no number of the miniature: one that acts only on large data or in
  bfloat16, or one too small to change any prediction in a study that reports only accuracies.
- A change to the made-up data, or to text that a summary holds, outdates the table.
- A run at the tiny config has no miniature, nor has a study whose data has no made-up version. Any edit to
  the code of such a summary outdates it.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from beyond_iid.pipeline.config import Config
from beyond_iid.pipeline.miniature import differences, run_miniature
from beyond_iid.pipeline.recorded import summary_path
from beyond_iid.pipeline.steps.tabulate import table_of
from beyond_iid.pipeline.tracing import edited
from beyond_iid.results import MINIATURE, read_result
from beyond_iid.studies.catalogue import Study, studies


def table_states(figures: Path, config: Config) -> Iterator[tuple[Path, str, list[str]]]:
    """Each real-data table or lone figure; if it is "up to date", "out of date" or "missing"; and why."""

    @cache
    def against_summary(source: Study) -> list[str]:
        return summary_changes(source, summary_path(source, figures), config)

    for study in (study for study in studies().values() if study.target == "full"):
        file = figures / f"{study.name}.{'csv' if study.has('table') else 'png'}"
        if not file.is_file():
            yield file, "missing", []
            continue
        reasons = against_summary(study.source)
        if not reasons and study.has("table"):
            reasons = _table_changes(study, file, config)
        yield file, "out of date" if reasons else "up to date", reasons


def summary_changes(study: Study, file: Path, config: Config) -> list[str]:
    """Why a run would not give the summary recorded in `file`. The miniature runs only if all else agrees."""
    if not file.is_file():
        return [f"{file} is missing"]
    parts, provenance = read_result(file)
    settings, miniature = config.of(study), provenance.get("miniature")
    try:
        old = study.settings(provenance["settings"])
        small = study.settings(miniature["settings"]) if miniature else old
    except ValueError:
        return [f"the keys of the config block {study.name} have changed"]
    was = {"seed": provenance["seed"], "scale": provenance["scale"], study.name: old.stored()}
    wanted = {"seed": config.seed, "scale": config.scale, study.name: settings.stored()}
    if changes := list(_changes(was, wanted)):
        return changes
    if not miniature:
        same_code = provenance["code"] == study.fingerprint()
        return [] if same_code else ["its code has changed, and it has no miniature to show how"]
    if lines := list(edited(miniature.get("unseen", []))):
        return [f"a line that the miniature does not run has changed, in {line}" for line in lines]
    recorded = {name.removeprefix(MINIATURE): parts[name] for name in parts if name.startswith(MINIATURE)}
    now = run_miniature(study, small, miniature["seed"])
    return [f"in miniature, {difference}" for difference in differences(recorded, now)]


def _changes(old: Any, new: Any, path: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changes(old.get(key), new.get(key), f"{path}.{key}" if path else key)
    elif old != new:
        yield f"{path} was {old}, and is now {new}"


def _table_changes(study: Study, table: Path, config: Config) -> list[str]:
    summary = summary_path(study, table.parent)
    if table_of(study, summary, config.of(study)).csv() == table.read_text(encoding="utf-8"):
        return []
    return [f"it does not follow from {summary}; the target full with summaries={summary.parent} mends that"]
