"""Time each method of `retention_sample` on one thread, and record the times that its table shows."""

import argparse
import sys
from pathlib import Path

import pandas as pd
import yaml
from threadpoolctl import threadpool_limits

from beyond_iid._support.arguments import whole_number
from beyond_iid._support.files import write_text
from beyond_iid._support.machine import processor_name
from beyond_iid.studies.riddle.retention_sample import compute, record
from beyond_iid.studies.riddle.retention_sample.settings import Settings
from beyond_iid.studies.riddle.updating.methods import summarise

STUDY = "retention_sample"


def measure(settings: Settings, seed: int) -> pd.DataFrame:
    """Median times over the study's own seeds, at the settings that the study chooses."""
    runs = []
    for task in compute.tasks(settings):
        if method := task.point.get("method"):
            (batch,) = task.batches(STUDY, seed, scale=1, data_folder=None)
            with threadpool_limits(1):
                runs.append(compute.scores(settings, batch, method, timed=True))
    times = record.keyed(summarise(pd.concat(runs), ["method"])["scores"], settings)
    return times.assign(format=record.FORMAT, processor=processor_name())[record.COLUMNS]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog=record.COMMAND, description=__doc__)
    parser.add_argument("--configfile", type=Path, default=Path("config/config.yaml"), help="a whole config")
    parser.add_argument("--output", type=Path, default=record.PATH, help="by default, in the study's folder")
    arguments = parser.parse_args(argv)
    try:
        times = measure(*_read_config(arguments.configfile))
        write_text(arguments.output, times.to_csv(index=False, float_format="%.3g", lineterminator="\n"))
    except (OSError, ValueError, yaml.YAMLError) as error:
        sys.exit(f"error: {error}")
    print(f"wrote {arguments.output}")


def _read_config(path: Path) -> tuple[Settings, int]:
    config = yaml.safe_load(path.read_bytes())
    if not isinstance(config, dict) or not {STUDY, "seed"} <= config.keys():
        raise ValueError(f"{path} must have the keys seed and {STUDY}")
    return Settings.model_validate(config[STUDY]), whole_number("seed", config["seed"], minimum=0)


if __name__ == "__main__":
    main()
