"""`beyond-iid outdated`: which real-data tables were made by code that has since changed."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=Path("figures"), help="default: figures")


def run(arguments: argparse.Namespace) -> int:
    """Print each table's state. The exit status is 1 unless all are up to date."""
    from beyond_iid.pipeline.stamps import table_states

    states = table_states(arguments.folder)
    for path, state in states.items():
        print(f"{path}: {state}")
    return int(any(state != "up to date" for state in states.values()))
