"""What outdates a real-data table and what does not, in a copy of the project with one such study."""

import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from checkout import ROOT, Checkout

from beyond_iid.datasets import stand_ins
from beyond_iid.pipeline.config import parse_config, read_config
from beyond_iid.pipeline.miniature import differences
from beyond_iid.pipeline.staleness import summary_changes
from beyond_iid.results import read_result, write_result
from beyond_iid.studies.catalogue import studies

STUDY = "studies/markov/real_streams"
SUMMARY = "figures/summaries/real_streams.parquet"
BLOCK = {"series": ["etth1"], "steps": [2e-3, 0.02], "common_step": 2e-3, "sizes": [3], "replicates": 3}
BLOCK |= {"lags": [1], "holdout": 0.2}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("staleness")
    project = Checkout(folder / "project").create()
    shutil.copytree(ROOT / "src/beyond_iid" / STUDY, project.package / STUDY)
    stand_ins.write_files(folder / "data/ett", stand_ins.etth1())
    with (project.folder / "config/config.yaml").open("a") as config:
        config.write(yaml.safe_dump({"real_streams": BLOCK}))
    (project.folder / "config/tiny.yaml").write_text("real_streams: {replicates: 2}")
    project.snakemake("real_streams", "--config", f"data_folder={folder / 'data'}")
    shutil.copytree(project.folder, folder / "spare")
    return project, folder / "spare"


@pytest.fixture
def project(built):
    project, spare = built
    yield project
    shutil.rmtree(project.folder)
    shutil.copytree(spare, project.folder)


def outdated(project, *arguments):
    """The table's state, and the reasons given."""
    run = project.python("-m", "beyond_iid", "outdated", *arguments)
    state = run.stdout.removeprefix("figures/real_streams.csv: ").strip()
    assert run.returncode == (state != "up to date"), run.stderr
    return state, run.stderr


@pytest.mark.workflow
def test_a_reworded_message_outdates_nothing(project):
    project.edit("datasets/sources.py", "is missing. Save", "was not found. Save")
    project.edit(f"{STUDY}/settings.py", "should be one of", "must be among")
    assert outdated(project) == ("up to date", "")


@pytest.mark.workflow
def test_other_arithmetic_outdates_the_table_and_cannot_renew_the_miniature_alone(project):
    project.edit(
        f"{STUDY}/compute.py", "data.target,", "1.001 * data.target + 0.01 * data.features[:, 0] ** 2,"
    )
    state, reasons = outdated(project)
    assert state == "out of date" and "in miniature, grid.mean changed" in reasons
    printed = project.snakemake(
        "results/real_streams/recorded", "--force", "--allowed-rules", "record", succeeds=False
    )
    assert "other code computed results/real_streams/summary.parquet" in printed


@pytest.mark.workflow
@pytest.mark.parametrize("trial", ["seed=1", "real_streams={replicates: 2}", "data_folder=other"])
def test_a_trial_run_replaces_the_committed_summary_only_on_request(project, trial):
    data = shutil.copytree(project.folder.parent / "data", project.folder / "other") / "ett/ETTh1.csv"
    data.write_text(data.read_text().rstrip().rpartition("\n")[0] + "\n")
    recorded = (project.folder / SUMMARY).read_bytes()
    run = (
        "results/real_streams/recorded",
        "--config",
        f"data_folder={project.folder.parent / 'data'}",
        trial,
    )
    assert "is left alone" in project.snakemake(*run)
    assert (project.folder / SUMMARY).read_bytes() == recorded
    project.snakemake(*run, "record=true")
    assert (project.folder / SUMMARY).read_bytes() != recorded


@pytest.mark.workflow
def test_a_committed_summary_outlives_delete_all_output_and_a_missing_one_is_reported(project):
    assert "Deleting figures/real_streams.csv" in project.snakemake("full", "--delete-all-output")
    (project.folder / SUMMARY).unlink()
    assert "real_streams.parquet is missing" in project.snakemake("--dry-run")


@pytest.mark.workflow
def test_another_seed_outdates_the_table(project):
    (project.folder / "mine.yaml").write_text("seed: 1")
    assert outdated(project, "--configfile", "mine.yaml") == ("out of date", "  seed was 0, and is now 1\n")


@pytest.mark.workflow
def test_a_table_is_rebuilt_from_its_recorded_summary_with_no_data(project):
    table = project.folder / "figures/real_streams.csv"
    before, recorded = table.read_text(), (project.folder / SUMMARY).read_bytes()
    assert list(read_result(project.folder / SUMMARY)[1]["data"]) == ["ett/ETTh1.csv"]
    table.write_text(before.replace("etth1", "other"))
    assert "does not follow from" in outdated(project)[1]
    project.forget("results", ".snakemake")
    # A data folder that does not exist: were anything computed, it would fail, and download nothing.
    project.snakemake("real_streams", "--config", "summaries=figures/summaries", "data_folder=none")
    assert table.read_text() == before and (project.folder / SUMMARY).read_bytes() == recorded


@pytest.mark.workflow
@pytest.mark.parametrize("by_config", [False, True])
def test_recorded_summaries_are_read_from_a_path_with_braces(project, tmp_path, by_config):
    moved = Checkout(shutil.copytree(project.folder, tmp_path / "my {x} paper"))
    shown = "figures/real_streams.csv", "--config", f"summaries={moved.folder / 'figures/summaries'}"
    printed = moved.snakemake("--directory", tmp_path / "out", *(shown if by_config else ["--dry-run"]))
    assert "is missing, so" not in printed
    (link,) = (tmp_path / "out").glob(".snakemake/link-*")
    assert link.samefile(moved.folder / SUMMARY)


def test_other_epochs_outdate_a_summary_but_other_shards_do_not(tmp_path):
    study, given, file = studies()["retention"], read_config(), tmp_path / "retention.parquet"
    settings = study.settings(given["retention"])
    write_result(
        file, {}, {"settings": settings.stored(), "seed": 0, "scale": 1, "code": study.fingerprint()}
    )
    given["retention"]["shards"] = 5
    assert summary_changes(study, file, parse_config(given)) == []
    given["retention"]["methods"]["network"]["epochs"] = 77
    change = f"retention.methods.network.epochs was {settings.methods.network.epochs}, and is now 77"
    assert summary_changes(study, file, parse_config(given)) == [change]


@pytest.mark.parametrize(
    ("change", "agrees"),
    [
        ({"score": [90.0001, np.nan, np.inf, 1e-15]}, True),
        ({"added": 1}, True),
        ({"score": [90.1, np.nan, np.inf, 0]}, False),
        ({"score": [90, 0, np.inf, 0]}, False),
        ({"score": [90, np.nan, 1e300, 0]}, False),
        ({"method": list("abce")}, False),
        ({"count": 100_001}, False),
    ],
)
def test_miniatures_may_differ_by_rounding_alone(change, agrees):
    old = pd.DataFrame({"method": list("abcd"), "count": 100_000, "score": [90, np.nan, np.inf, 0]})
    assert (list(differences({"scores": old}, {"scores": old.assign(**change)})) == []) == agrees
