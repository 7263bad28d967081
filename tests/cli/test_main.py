"""The `beyond-iid` command, apart from `compare`."""

import subprocess
import sys
from importlib.metadata import version

import pytest

from beyond_iid.cli import main


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--version"], version("beyond-iid")),
        (["--help"], "compare"),
        (["run", "--help"], "Snakemake option"),
    ],
)
def test_help_and_version(capsys, arguments, expected):
    with pytest.raises(SystemExit, match="0"):
        main(arguments)
    assert expected in capsys.readouterr().out


def test_outdated_fails_on_missing_tables(tmp_path, capsys):
    assert main(["outdated", str(tmp_path)]) == 1
    assert "retention.csv: missing" in capsys.readouterr().out


@pytest.mark.workflow
def test_run_hands_targets_and_options_to_snakemake_in_any_folder(tmp_path):
    command = [sys.executable, "-m", "beyond_iid", "run", "--cores", "8", "sgd_bias", "--dry-run"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert "sgd_bias: draw" in printed and "mixing:" not in printed
