"""A study run without Snakemake, at the tiny config, for tests that patch what it calls."""

import json

from beyond_iid.claims import claims_of
from beyond_iid.pipeline import job
from beyond_iid.pipeline.config import tiny_config
from beyond_iid.pipeline.plan import Plan
from beyond_iid.pipeline.specs import Specs
from beyond_iid.pipeline.steps.compute import summarise
from beyond_iid.studies.catalogue import studies


def tiny_block(name):
    return tiny_config()[name]


def spec_of(step):
    """What the default run tells a step that gathers its studies."""
    return json.loads(job._SPECS[getattr(Specs(Plan(tiny_config())), step)("default")])


def run_study(name, **changes):
    """The study's summary and its settings."""
    study = studies()[name].source
    settings = study.settings(tiny_block(study.name) | changes)
    return summarise(study, settings, seed=0), settings


def unexpected_verdicts(name, summary, settings):
    """The names of the claims whose verdict is not the one that they expect."""
    claims = claims_of(studies()[name].module("claims"))
    findings = [(claim, claim.evaluate(summary, settings)) for claim in claims]
    return {claim.name for claim, finding in findings if finding and finding.verdict != claim.expected}


def flipped_claims(name, **changes):
    return unexpected_verdicts(name, *run_study(name, **changes))
