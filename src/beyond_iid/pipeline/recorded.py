"""The settings and data on which the expected verdicts were recorded. Only there does a change fail a run.

config/recorded.json holds, for each study with claims, a hash of its settings under the default and the tiny
config, and the checksums of the real data that it read. The hashes, and not the config files, are the record,
so that to edit a config is to explore too. A study that it does not list is held to its block of the configs.

    python -m beyond_iid.pipeline.recorded    # record the present configs, and the data of figures/summaries
"""

import hashlib
import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from beyond_iid._support.files import write_text
from beyond_iid.pipeline.config import read_config, tiny_config
from beyond_iid.studies.catalogue import Study, studies
from beyond_iid.studies.project import project_root
from beyond_iid.studies.settings import StudySettings

FORMAT = 1


def record_of(study: Study) -> dict[str, Any]:
    """A study's entry, or else the one that the configs give it; empty if they lack its block."""
    if entry := _stored().get(study.name):
        return entry
    return {"settings": hashes} if (hashes := _hashes(study)) else {}


def recorded_as(study: Study, settings: StudySettings) -> dict[str, Any]:
    """`config`: the recorded config that has these settings, or "". `data`: what it read, if that counts."""
    record = record_of(study)
    hashes = record.get("settings", {})
    config = next((name for name, known in hashes.items() if known == _hash(settings)), "")
    # A study whose whole config lies elsewhere is held to whatever settings it is given.
    return {"config": config if record else "default", "data": record.get("data")}


def enforced_config(recorded: dict[str, Any], data: dict[str, str]) -> str:
    """The name of the config whose verdicts a result must have, given the checksums of its data; or ""."""
    return recorded["config"] if recorded["data"] in (None, data) else ""


def summary_path(study: Study, figures: Path = Path("figures")) -> Path:
    """Where a real-data study's summary is recorded."""
    return figures / "summaries" / f"{study.source.name}.parquet"


def committed_summary(study: Study) -> Path:
    """A real-data study's recorded summary: this folder's, or else the project's."""
    own = summary_path(study)
    return own if own.is_file() else project_root() / own


def record(study: Study) -> dict[str, Any]:
    """The entry that the present configs and the committed summaries give a study."""
    from beyond_iid.results import read_provenance  # here, so that a run is planned without pandas

    if study.target != "full":
        return {"settings": _hashes(study)}
    summary = committed_summary(study)
    if not summary.is_file():
        return {"settings": {}}
    data = read_provenance(summary).get("data", {})
    return {"settings": {"default": _hashes(study)["default"]}, "data": data}


@cache
def _configs() -> dict[str, dict[str, Any]]:
    return {"default": read_config(), "tiny": tiny_config()}


def _hashes(study: Study) -> dict[str, str]:
    hashes = {}
    for name, config in _configs().items():
        with suppress(KeyError, ValueError):
            hashes[name] = _hash(study.settings(config[study.source.name]))
    return hashes


def _hash(settings: StudySettings) -> str:
    return hashlib.sha256(json.dumps(settings.stored(), sort_keys=True).encode()).hexdigest()[:12]


def _file() -> Path:
    return project_root() / "config" / "recorded.json"


@cache
def _stored() -> dict[str, Any]:
    if not _file().is_file():
        return {}
    try:
        content = json.loads(_file().read_bytes())
        if content["format"] == FORMAT:
            return content["studies"]
    except (ValueError, KeyError, TypeError):
        pass
    raise ValueError(f"{_file()} is damaged or too new; python -m {__name__} writes it again")


if __name__ == "__main__":
    entries = {name: record(study) for name, study in studies().items() if study.has("claims")}
    write_text(_file(), json.dumps({"format": FORMAT, "studies": entries}, indent=1) + "\n")
