"""Keep a real-data summary for committing, with the numbers that the same code gives in miniature.

The committed file is no output of any rule, since Snakemake deletes those: before their job, and on request.
"""

import sys
from pathlib import Path
from typing import Any

from beyond_iid.pipeline.config import parse_config, read_config
from beyond_iid.pipeline.job import Job, run_step
from beyond_iid.pipeline.miniature import SEED, run_miniature
from beyond_iid.pipeline.recorded import committed_summary, record_of, summary_path
from beyond_iid.pipeline.tracing import lines_run
from beyond_iid.results import MINIATURE, read_result, write_result
from beyond_iid.studies.catalogue import Study


def record(job: Job) -> None:
    """Replace the committed summary, if this run is the one that it records or the config says `record`."""
    file = summary_path(job.study)
    if not job.spec["replace"] and (other := _differences(job.study, read_result(job.inputs[0])[1])):
        print(f"{file} is left alone: this run differs in its {other}. To replace it, set record=true.")
    else:
        _write(job, file)
    job.also.append(file)
    job.outputs[0].touch()


def _differences(study: Study, made: dict[str, Any]) -> str:
    """In what a summary's provenance is not that of the committed one or, if there is none, of the config."""
    try:
        recorded = read_result(committed_summary(study))[1]
    except (FileNotFoundError, ValueError):
        config = parse_config(read_config())
        recorded = {"settings": config.of(study).stored(), "seed": config.seed, "scale": config.scale}
        recorded["data"] = record_of(study).get("data") or made["data"]
    keys = "settings", "seed", "scale", "data"
    return " and ".join(key for key in keys if made[key] != recorded.get(key))


def _write(job: Job, file: Path) -> None:
    """Write both to one file. It refuses a summary by other code, so neither can be renewed alone."""
    summary, provenance = read_result(job.inputs[0])
    study, small = job.study, job.spec["miniature"]
    if provenance["code"] != study.fingerprint():
        raise ValueError(f"other code computed {job.inputs[0]}; delete {job.inputs[0].parent} and run again")
    ran = set(provenance.pop("lines", []))
    if small != provenance["settings"]:  # otherwise this was a trial run, and no larger than its miniature
        try:
            with lines_run(study) as seen:
                numbers = run_miniature(study, study.settings(small), SEED)
        except ValueError as error:
            print(f"{study.name} has no miniature, so any edit will outdate it: {error}", file=sys.stderr)
        else:
            summary |= {MINIATURE + part: frame for part, frame in numbers.items()}
            provenance["miniature"] = {"settings": small, "seed": SEED, "unseen": sorted(ran - seen)}
            for line in sorted(ran - seen):
                print(f"the miniature of {study.name} does not run {line}", file=sys.stderr)
    file.parent.mkdir(parents=True, exist_ok=True)
    write_result(file, summary, provenance)


if __name__ == "__main__":
    run_step(record)
