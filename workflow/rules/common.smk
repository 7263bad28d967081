# PLAN says which files a job reads and a target means. SPECS gives each job its settings and code hash.

import os
import re
from pathlib import Path

from beyond_iid._support.files import LAUNCH_FOLDER, require_writable
from beyond_iid.pipeline import prose
from beyond_iid.pipeline.conclusion import conclude, stop
from beyond_iid.pipeline.config import config_model, overlaid, read_config
from beyond_iid.pipeline.freshness import follow_receipts
from beyond_iid.pipeline.job import step_module
from beyond_iid.pipeline.plan import COLLECTIONS, Plan
from beyond_iid.pipeline.runner import control
from beyond_iid.pipeline.site.sources import site_job
from beyond_iid.pipeline.specs import Specs
from beyond_iid.studies.project import project, project_root


def or_stop(function, *arguments):
    """Call a function that checks the user's input; its complaint ends the run with no traceback."""
    try:
        return function(*arguments)
    except (ValueError, OSError) as error:
        stop(f"error: {error}")


def step(name):
    """The command of a step. The client hands it to the run's server, or runs it where there is none."""
    return (
        'NUMBA_NUM_THREADS={threads} "$BEYOND_IID_PYTHON" -IS "$BEYOND_IID_CLIENT" '
        f"{step_module(name)} {name} "
        "{params.job:q} --input {input.data:q} --reads {input:q} --output {output:q} --log {log:q}"
    )


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def in_report(path, kind):
    """Show a study's output in `snakemake --report`, under its paper."""
    return report(
        path,
        caption="../report/caption.rst",
        category=lambda wildcards: PLAN.papers.get(PLAN.studies[wildcards.study].paper, project()).title,
        labels={"study": "{study}", "kind": kind},
    )


def caption(wildcards):
    return prose.restructured_text(PLAN.describe(wildcards.study)["caption"])


def preparation(wildcards):
    return PLAN.preparations[wildcards.prepared][1]


def checked_plan():
    """The project's config, with the user's laid over it. Another workflow may have keys of its own."""
    for folder in [
        ".snakemake",
        *([] if workflow.output_settings.dryrun else ["figures", "logs", "results"]),
    ]:
        require_writable(Path(folder))
    known = config_model().model_fields
    config.update(overlaid(read_config(), config))
    return Plan({key: value for key, value in config.items() if ALONE or key in known})


ALONE = len(workflow.included_stack) == 2  # as opposed to being a module of another workflow, or included

control.set_variables()  # one of which fixes the project, as PWD is too unreliable to choose it by
if workflow.overwrite_workdir:  # Snakemake has moved to --directory, which leaves PWD as it was
    os.environ.setdefault(LAUNCH_FOLDER, os.environ.get("PWD", ""))

control.spare_collections()
PLAN = or_stop(checked_plan)
or_stop(PLAN.check_prose)
SPECS = or_stop(Specs, PLAN)
TARGETS = PLAN.targets()


wildcard_constraints:
    study=one_of(PLAN.names()),
    shard="[^/]+",
    row="[^/]+",
