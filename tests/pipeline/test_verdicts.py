"""Which verdicts are enforced, and how the ledger is summed up."""

import json
from pathlib import Path

import pytest
from checkout import ROOT, text_of
from in_process import spec_of

from beyond_iid import claims
from beyond_iid.claims import Verdict
from beyond_iid.pipeline import findings, recheck, recorded
from beyond_iid.pipeline.config import read_config, tiny_config
from beyond_iid.pipeline.job import Job
from beyond_iid.pipeline.prose import Prose, Section, write_prose
from beyond_iid.pipeline.steps import judge
from beyond_iid.pipeline.steps.gallery import gallery
from beyond_iid.pipeline.steps.ledger import verify
from beyond_iid.pipeline.steps.report import report
from beyond_iid.studies.catalogue import studies

STUDY = studies()["sgd_bias"]
TRUE, FALSE = claims.at_most("x", 1, 4), claims.at_most("x", 5, 4)
FIXED = claims.corrected(FALSE, TRUE, "Halve it.")


def declared(name, outcome, expect, statement="It is so.", **options):
    def test():
        return outcome

    test.__name__, test.__doc__ = name, statement
    return claims.claim("Lemma 0", expect=expect, **options)(test)


EXAMPLES = [
    declared("slip", FIXED, Verdict.CORRECTED, severity="typo", place="Line one", printed="x ≤ 4"),
    declared("false", FALSE, Verdict.REFUTED, severity="statement", place="Line two", printed="y ≤ 4"),
    declared("bound", TRUE, Verdict.HOLDS, severity="proof"),
    declared("rebuilt", TRUE, Verdict.HOLDS, origin="inferred"),
    declared("aim", claims.reproduces(FALSE), Verdict.MISSED, "Ours: it is so."),
    declared("own_error", FALSE, Verdict.REFUTED, "Ours: it is so."),
    declared("surprise", FALSE, Verdict.HOLDS),
]


@pytest.fixture
def write_ledger(tmp_path, monkeypatch):
    monkeypatch.setattr(judge, "claims_of", lambda module: EXAMPLES)

    def write(enforced=""):
        rows = [row | {"enforced": enforced} for row in judge.ledger_rows(STUDY, {}, None)]
        (tmp_path / "claims.csv").write_text(judge.as_csv(rows), encoding="utf-8")
        return tmp_path / "claims.csv"

    return write


def test_a_spreadsheet_finds_no_formula_in_the_ledger_and_the_documents_no_apostrophe():
    text = judge.as_csv([{"compared_with": "= 0.25", "note": "'Tis so.", "slack": 2}])
    assert ",'= 0.25," in text
    (row,) = findings.parse_ledger(text)
    assert (row["compared_with"], row["note"], row["slack"]) == ("= 0.25", "'Tis so.", "2")
    assert judge.as_csv([]) == ",".join(findings.COLUMNS) + "\n"


def test_only_a_failure_has_a_severity(write_ledger):
    rows = findings.read_ledger(write_ledger())
    assert [row["severity"] for row in rows] == ["typo", "statement", "", "", "", "statement", "statement"]
    assert [row["slack"] for row in rows][:5] == ["4", "0.8", "4", "4", ""]


def test_the_tally_keeps_ours_apart_and_counts_only_expected_errata(write_ledger):
    assert list(findings.tally(findings.read_ledger(write_ledger()))) == [
        "The papers' claims: 2 refuted, 1 corrected, 1 holds",
        "Inferred from the papers: 1 holds",
        "Our own claims: 1 missed, 1 refuted",
        "Errata by severity: 1 statement, 1 typo",
    ]


def test_the_documents_give_the_sources_once_and_the_gravest_erratum_first(write_ledger, tmp_path):
    sections = {
        STUDY.name: Section(STUDY.name, "markov", "A title", "A caption", "Words", part="replication")
    }
    papers = {"markov": Section("markov", "markov", "A paper", "Its citation", "")}
    inputs = [write_ledger(), tmp_path / "prose.json"]
    write_prose(inputs[1], Prose(sections, papers))
    gallery(Job(spec_of("gallery"), inputs, [tmp_path / "README.md"]))
    page = (tmp_path / "README.md").read_text(encoding="utf-8")
    assert page.count("neither main text") == 1 and "| refuted | 2 | 0 | 1 |" in page
    assert page.index("| Line two | y ≤ 4 |") < page.index("| Line one | x ≤ 4 | Halve it. |")
    report(Job(spec_of("report"), inputs, [tmp_path / "report.pdf"]))
    article = text_of(tmp_path / "report.pdf")
    assert article.index("Line two") < article.index("Line one") < article.index("Appendix: the ledger")


@pytest.mark.parametrize(
    ("target", "enforced", "command"),
    [
        ("default", "default", "pipeline.recheck sgd_bias --seed 3 --scale 2"),
        ("default", "tiny", "pipeline.recheck sgd_bias --configfile config/tiny.yaml --seed 3 --scale 2"),
        ("full", "default", "run sgd_bias --config seed=3 scale=2 'data_folder=my data'"),
    ],
)
def test_a_failure_says_how_to_repeat_it(write_ledger, tmp_path, target, enforced, command):
    spec = {"target": target, "keys": {"seed": 3, "scale": 2, "data_folder": "my data"}}
    with pytest.raises(ValueError, match=r"sgd_bias\.surprise \(Lemma 0\): expected 'holds'") as failure:
        verify(Job(spec, [write_ledger(enforced)], [tmp_path / "verified"]))
    assert "x: 5" in str(failure.value) and str(failure.value).endswith(command)
    assert not (tmp_path / "verified").exists()


def test_a_change_that_is_not_enforced_is_reported_and_succeeds(write_ledger, tmp_path, capsys):
    verify(Job({}, [write_ledger()], [tmp_path / "verified"]))
    assert "sgd_bias.surprise" in capsys.readouterr().out and (tmp_path / "verified").exists()


def enforced(block, data=None):
    return recorded.enforced_config(recorded.recorded_as(STUDY, STUDY.settings(block)), data or {})


def test_verdicts_are_enforced_at_the_recorded_settings_alone():
    default = read_config()[STUDY.name]
    assert enforced(default) == enforced(default | {"shards": 5}) == "default"
    assert enforced(tiny_config()[STUDY.name]) == "tiny"
    assert enforced(default | {"leavings": [1e-6]}) == ""


def test_to_edit_the_config_file_is_to_explore_unless_the_study_has_no_record(monkeypatch):
    edited = read_config()[STUDY.name] | {"leavings": [1e-6]}
    monkeypatch.setattr(recorded, "_configs", lambda: {"default": {STUDY.name: edited}})
    assert enforced(edited) == ""
    monkeypatch.setattr(recorded, "_stored", dict)
    assert enforced(edited) == "default"
    assert enforced(edited | {"leavings": [0.3]}) == ""
    monkeypatch.setattr(recorded, "_configs", dict)
    assert enforced(edited | {"leavings": [0.3]}) == "default"


def test_other_data_is_not_held_to_the_recorded_verdicts(monkeypatch):
    entry = recorded.record(STUDY) | {"data": {"set/file": "sha256:1"}}
    monkeypatch.setattr(recorded, "_stored", lambda: {STUDY.name: entry})
    assert enforced(read_config()[STUDY.name], {"set/file": "sha256:1"}) == "default"
    assert enforced(read_config()[STUDY.name], {"set/file": "sha256:2"}) == ""


def test_the_record_is_that_of_the_committed_configs_and_summaries():
    stored = json.loads((ROOT / "config/recorded.json").read_bytes())["studies"]
    outdated = [name for name, entry in stored.items() if entry != recorded.record(studies()[name])]
    assert not outdated, "run ./run python -m beyond_iid.pipeline.recorded, and commit config/recorded.json"


@pytest.mark.parametrize("text", ["", "[]", '{"format": 2, "studies": {}}'])
def test_a_damaged_record_is_one_message(tmp_path, monkeypatch, text):
    (tmp_path / "recorded.json").write_text(text)
    monkeypatch.setattr(recorded, "_file", lambda: tmp_path / "recorded.json")
    with pytest.raises(ValueError, match="damaged or too new"):
        recorded._stored.__wrapped__()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["retention"], "no default study with claims"),
        (["sgd_bias", "--seed", "-1"], "seed: should be greater"),
        (["--configfile", str(Path("no", "such.yaml"))], "such.yaml"),
    ],
)
def test_recheck_refuses_bad_input(arguments, message):
    assert message in recheck.main(arguments)
