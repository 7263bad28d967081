"""Merge a study's shards into its summary."""

from collections import defaultdict
from typing import Any

import pandas as pd

from beyond_iid.pipeline.job import Job, run_step
from beyond_iid.pipeline.steps.simulate import ORDER
from beyond_iid.results import Parts, read_result, write_result


def aggregate(job: Job) -> None:
    """Put the batches back in order, and let the study reduce them."""
    shards = [read_result(path) for path in job.inputs]
    parts = _merge(shards)
    compute = job.study.module("compute")
    summary = compute.aggregate(parts, job.settings) if hasattr(compute, "aggregate") else parts
    first = shards[0][1]
    provenance = {
        "study": job.study.name,
        "settings": job.spec["settings"],
        "seed": first["seed"],
        "scale": first["scale"],
        "code": "+".join(sorted({provenance["code"] for _, provenance in shards})),
    }
    write_result(job.outputs[0], summary, provenance)


def _merge(shards: list[tuple[Parts, dict[str, Any]]]) -> Parts:
    """The parts that a single job would have made. Named rows keep the order of the files."""
    rows = list(dict.fromkeys(provenance["row"] for _, provenance in shards))
    batches = [
        ((rows.index(provenance["row"]), number), part, batch.drop(columns=ORDER))
        for parts, provenance in shards
        for part, frame in parts.items()
        for number, batch in frame.groupby(ORDER)
    ]
    frames = defaultdict(list)
    for _, part, batch in sorted(batches, key=lambda entry: entry[0]):
        frames[part].append(batch)
    return {part: pd.concat(pieces, ignore_index=True) for part, pieces in frames.items()}


if __name__ == "__main__":
    run_step(aggregate)
