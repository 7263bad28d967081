"""Write a study's caption, with the settings that its summary was computed from."""

import yaml

from beyond_iid._support.files import write_text
from beyond_iid.pipeline.job import Job, run_step
from beyond_iid.plotting.table import markdown_text
from beyond_iid.results import read_provenance


def caption(job: Job) -> None:
    """The settings are a block of YAML, which `--configfile` takes."""
    made = read_provenance(job.inputs[0])
    config = {"seed": made["seed"], "scale": made["scale"], job.study.source.name: made["settings"]}
    block = yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True, width=110)
    title, words = markdown_text(job.spec["title"]), markdown_text(job.spec["caption"])
    write_text(job.outputs[0], f"**{title}.** {words}\n\nMade with these settings:\n\n```yaml\n{block}```\n")


if __name__ == "__main__":
    run_step(caption)
