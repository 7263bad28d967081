"""The retention studies' settings, verdicts, tables and recorded times."""

import copy
import json

import numpy as np
import pandas as pd
import pytest
import yaml
from checkout import ROOT
from snakemake.utils import update_config

from beyond_iid.claims import Verdict, claims_of
from beyond_iid.studies import Batch
from beyond_iid.studies.riddle.retention import claims
from beyond_iid.studies.riddle.retention.settings import Settings
from beyond_iid.studies.riddle.retention_sample import compute, record, table, timings
from beyond_iid.studies.riddle.retention_sample.settings import Settings as SampleSettings
from beyond_iid.studies.riddle.updating.rows import KEPT

FOLDER = ROOT / "config"
CONFIG = yaml.safe_load((FOLDER / "config.yaml").read_bytes())
SETTINGS = Settings.model_validate(CONFIG["retention"])
SAMPLE = SampleSettings.model_validate(CONFIG["retention_sample"])
TYPICAL = {
    "update": 70.0,
    "retrain": 98.5,
    "appendix": 80.0,
    "sketch": 98.4,
    "defaults": 98.4,
    "short": 91.0,
    "ridge": 98.3,
    "replay": 90.0,
}


def verdicts(extent="whole", tests=1000, update=98.0, **changes) -> dict[str, Verdict]:
    """The verdicts on a made-up MNIST row and its variation."""
    rows = [
        {"scenario": scenario, "method": method, "original": original}
        | {"update": update if method in ("sketch", "defaults") else 98.0}
        for scenario in ("main", "variation")
        for method, original in (TYPICAL | changes).items()
    ]
    summary = {"scores": pd.DataFrame(rows).assign(row="mnist", extent=extent, fewest_tests=tests)}
    findings = {claim.name: claim.evaluate(summary, SETTINGS) for claim in claims_of(claims)}
    return {name: finding.verdict for name, finding in findings.items() if finding}


def flipped(**changes) -> set[str]:
    return {name for name, verdict in verdicts(**changes).items() if verdict != verdicts()[name]}


def test_a_row_alone_does_not_depend_on_the_others():
    other = Settings.model_validate(CONFIG["retention"] | {"news20": None})
    assert list(other.rows()) == ["mnist", "cifar10", "tiny_imagenet"]
    assert other.rows()["cifar10"] == SETTINGS.rows()["cifar10"]
    assert SETTINGS.rows()["cifar10"].inputs() == ["results/embeddings/cifar10.json"]
    assert SETTINGS.rows()["mnist"].inputs() == []


def test_bad_settings_are_refused():
    with pytest.raises(ValueError, match="at least one of mnist"):
        Settings.model_validate(CONFIG["retention"] | dict.fromkeys(SETTINGS.datasets()))
    with pytest.raises(ValueError, match="power of two"):
        Settings.model_validate(
            CONFIG["retention"] | {"mnist": CONFIG["retention"]["mnist"] | {"cells": 100}}
        )


def test_only_whole_data_meets_the_printed_figures():
    assert sum("printed" in name for name in verdicts()) == 4
    assert not any("printed" in name for name in verdicts("reduced") | verdicts("stand-in"))


def test_a_few_test_examples_settle_no_fine_point():
    assert list(verdicts("reduced", tests=50)) == [
        "our_sketch_is_within_five_points",
        "the_default_sketch_is_within_five_points",
    ]


def test_a_sketch_that_skips_the_update_fails():
    assert flipped(update=50.0) == {
        "our_sketch_is_within_five_points",
        "the_default_sketch_is_within_five_points",
        "the_default_sketch_matches_ridge",
    }


def test_a_sketch_that_forgets_fails_every_claim_about_it():
    holding = {name for name, verdict in verdicts().items() if verdict == Verdict.HOLDS}
    assert flipped(sketch=75.0) == {name for name in holding if name.startswith("our_sketch")}
    assert flipped(defaults=75.0) == {name for name in holding if name.startswith("the_default")}


def test_a_lead_over_the_network_is_judged_against_its_short_update_too():
    assert flipped(short=60.0) == {
        "our_sketch_is_far_above_the_short_update",
        "the_appendix_sketch_is_far_above_the_short_update",
    }


def test_the_record_of_times_is_for_the_default_config():
    recorded = pd.read_csv(record.PATH)
    grids = compute.offered(SAMPLE)
    assert set(recorded.method) == {"update", *grids}
    for method, chosen in zip(recorded.method, recorded.chosen, strict=True):
        offered = grids[method.replace("update", "short")]
        assert all(value in offered[name] for name, value in json.loads(chosen).items()), record.COMMAND
    assert record.with_times(recorded[["method", "chosen"]], SAMPLE).fit_seconds.notna().all()


def test_times_from_other_settings_are_not_shown():
    scores = pd.read_csv(record.PATH)[["method", "chosen"]].assign(row="mnist", scenario="main", limits="")
    scores = scores.assign(
        **{name: 1.0 for name in KEPT if name.endswith(("nal", "date", "tion", "bytes"))}
    ).drop(columns="paper_original")
    assert "time is blank" not in table.tabulate({"scores": scores}, SAMPLE).note
    other_split = table.tabulate({"scores": scores}, SAMPLE.model_copy(update={"test_every": 7}))
    assert set(other_split.shown["Fit, s"]) == {""}
    scores.loc[0, "chosen"] = "{}"
    one_changed = table.tabulate({"scores": scores}, SAMPLE)
    assert one_changed.data.update_seconds.isna().tolist() == [True] + [False] * (len(scores) - 1)
    assert record.COMMAND in one_changed.note


@pytest.mark.parametrize("text", ["", "a,b\n1,2\n", ",".join(record.COLUMNS) + "\n2,p,m,c,5,8,1,1,1\n"])
def test_a_damaged_record_says_how_to_write_it(tmp_path, text):
    (tmp_path / "times.csv").write_text(text)
    with pytest.raises(ValueError, match="write it with"):
        record.with_times(pd.DataFrame({"method": ["m"], "chosen": ["c"]}), SAMPLE, tmp_path / "times.csv")


def tiny_sample():
    block = copy.deepcopy(CONFIG["retention_sample"])
    update_config(block, yaml.safe_load((FOLDER / "tiny.yaml").read_bytes())["retention_sample"])
    return block


@pytest.mark.parametrize("method", ["networks", "appendix", "sketch"])
def test_sharing_first_fits_changes_no_score(method):
    small, batch = SampleSettings.model_validate(tiny_sample()), Batch(np.random.SeedSequence(0), range(2))
    shared, alone = (compute.scores(small, batch, method, timed) for timed in (False, True))
    pd.testing.assert_frame_equal(shared, alone[shared.columns], check_exact=True)


def test_the_timing_command_records_what_the_study_chooses(tmp_path):
    block = tiny_sample()
    small = SampleSettings.model_validate(block)
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(CONFIG | {"retention_sample": block}))
    timings.main(["--configfile", str(tmp_path / "config.yaml"), "--output", str(tmp_path / "times.csv")])
    task = next(compute.tasks(small))
    scores = task.run(small, next(task.batches("retention_sample", CONFIG["seed"], 1, None)))
    assert not any("seconds" in column for column in scores)
    assert (
        record.with_times(scores.query("stage == 'tuned' and replicate == 0"), small, tmp_path / "times.csv")
        .fit_seconds.notna()
        .all()
    )


@pytest.mark.parametrize(
    ("config", "cause"), [({"seed": 0}, "must have the keys"), (CONFIG | {"seed": None}, "seed must be")]
)
def test_the_timing_command_names_a_bad_config(tmp_path, config, cause):
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    with pytest.raises(SystemExit, match=cause):
        timings.main(["--configfile", str(tmp_path / "config.yaml")])
