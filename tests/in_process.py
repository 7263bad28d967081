"""A study run without Snakemake, at the tiny config, for tests that patch what it calls."""

from collections import defaultdict

import pandas as pd
import yaml
from checkout import ROOT

from beyond_iid.claims import claims_of
from beyond_iid.studies.catalogue import studies


def tiny_block(name):
    default, tiny = (
        yaml.safe_load((ROOT / "config" / file).read_bytes()) for file in ("config.yaml", "tiny.yaml")
    )
    return default[name] | tiny.get(name, {})


def run_study(name, **changes):
    """The study's summary and its settings."""
    study, rows = studies()[name], defaultdict(list)
    settings = study.module("settings").Settings.model_validate(tiny_block(name) | changes)
    for task in study.module("compute").tasks(settings):
        rows[task.part] += [task.run(settings, batch) for batch in task.batches(name, 0, 1, None)]
    parts = {part: pd.concat(frames, ignore_index=True) for part, frames in rows.items()}
    return study.module("compute").aggregate(parts, settings), settings


def flipped_claims(name, **changes):
    """The names of the claims whose verdict is not the one that they expect."""
    results = run_study(name, **changes)
    findings = [(claim, claim.evaluate(*results)) for claim in claims_of(studies()[name].module("claims"))]
    return {claim.name for claim, finding in findings if finding and finding.verdict != claim.expected}
