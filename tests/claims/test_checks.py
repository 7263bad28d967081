"""Checks pass and fail when they should, and verdicts follow from them."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from beyond_iid import claims
from beyond_iid.claims import Evidence, Verdict, statistical
from beyond_iid.estimates import estimate, summarise
from beyond_iid.pipeline.findings import result

TRUE, FALSE = claims.at_most("x", 1, 2), claims.at_most("x", 3, 2)
BLIND = FALSE.unless(True, "it is blind")


def declared(test, statement="It is so.", expect=Verdict.HOLDS, **options):
    test.__doc__ = statement
    return claims.claim("Theorem 0", expect=expect, **options)(test)


def estimates(*samples):
    return pd.DataFrame(map(summarise, samples))


def test_rounding_error_passes_and_a_real_gap_fails():
    assert claims.equal("x", 0.1 + 0.2, 0.3).passed
    assert claims.at_most("x", 0.1 + 0.2, 0.3).passed
    assert claims.at_least("x", 0.3, 0.1 + 0.2).passed
    assert not claims.equal("x", 1e-30, 2e-30).passed
    assert not claims.at_most("x", 2e-30, 1e-30).passed
    assert not claims.at_least("x", 1e-30, 2e-30).passed


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_value_that_is_not_finite_fails(bad):
    assert not claims.equal("x", [1, bad], 1).passed
    assert not claims.at_most("x", [1, bad], 2).passed
    assert not claims.within("x", [1, bad], 0, 2).passed
    assert not claims.agrees("x", estimates([0.9, 1.1, bad]), 1).passed
    assert not claims.mean_at_most("x", estimates([0.9, 1.1, bad]), 5).passed


@pytest.mark.parametrize(
    ("check", "measured", "compared_with"),
    [
        (claims.at_most("x", 0.0015625 + 1e-15, 0.0015625 - 1e-15), "x: 0.0015625", "≤ 0.0015625"),
        (claims.at_most("x", 1.00002, 1.00001), "x: 1.00002", "≤ 1.00001"),
        (claims.at_least("x", -1e-13, 0, atol=1e-12), "x: -1e-13", "≥ 0 to within 1e-12"),
        (claims.equal("x", 0.500001, 0.5), "x: 0.500001", "= 0.5"),
        (claims.equal("x", 0.504, 0.5, rtol=0.01), "x: 0.504", "= 0.5 to within 0.005"),
        (claims.within("x", 2.00001, 1, 2), "x: 2.00001", "[1, 2]"),
        (claims.counterexample("x", Fraction(99_999, 10**5), "<", 1), "x: 0.99999", "< 1"),
        (
            claims.agrees("x", pd.DataFrame({"mean": [1.00001], "standard_error": 1e-7}), 1),
            "x: 1.00001 ± 1e-07",
            "≈ 1",
        ),
    ],
)
def test_the_digits_shown_bear_out_the_verdict(check, measured, compared_with):
    assert (check.measured, check.compared_with) == (measured, compared_with)


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ([3, 1, 3], "point 1; point 3"),
        (pd.Series([3, 1, 3], index=[4, 5, 9]), "row 4; row 9"),
        (pd.Series({"news": 3, "digits": 1}), "news"),
        (pd.Series({("a", 0.5): 1, ("b", 0.25): 3}).rename_axis(["chain", "step"]), "b, step = 0.25"),
        ([3] * 10, "; ".join(f"point {n}" for n in range(1, 9)) + "; and 2 more"),
    ],
)
def test_a_failure_names_its_points(values, named):
    finding = declared(lambda: claims.all_of(TRUE, claims.at_most("x", values, 2))).evaluate({}, None)
    assert finding.note == f"No correction is known. “x” fails at {named}."


def test_a_mean_that_fails_is_named_by_its_group():
    runs = pd.DataFrame({"step": [0.1] * 9 + [0.2] * 9, "risk": np.r_[0.9:1.1:9j, 4.9:5.1:9j]})
    assert (
        claims.agrees("risk", estimate(runs, "risk", ["step"]), 1).failures == "“risk” fails at step = 0.2."
    )


def test_a_note_is_shown_only_with_the_verdict_that_it_explains():
    missed = declared(lambda x: claims.reproduces(x), "Ours: so.", Verdict.MISSED, note="It is too hard.")
    assert [missed.evaluate(check, None).note for check in (FALSE, TRUE)] == ["It is too hard.", ""]


def test_a_check_on_nothing_is_an_error():
    with pytest.raises(ValueError, match="no points"):
        claims.at_most("x", [], 1)


def test_the_ledger_shows_the_tightest_or_the_worst_point():
    tight, broken = (
        claims.at_most("x", [1, 9, 50], [2, 10, 100]),
        claims.at_least("x", [1, 9, 50], [2, 10, 9]),
    )
    assert (tight.measured, tight.compared_with, tight.evidence) == ("x: 9 (closest of 3)", "≤ 10", "grid")
    assert (broken.measured, broken.compared_with, broken.evidence) == (
        "x: 1 (fails at 2 of 3)",
        "≥ 2",
        "exact",
    )


def test_a_mean_is_judged_by_its_standard_error():
    table = pd.DataFrame({"mean": [0.0], "standard_error": [2.0]})
    limit = 2 * stats.norm.isf(statistical.FALSE_ALARM / 2)
    assert claims.agrees("x", table, 0.99 * limit).passed
    assert not claims.agrees("x", table, 1.01 * limit).passed
    assert claims.mean_at_most("x", table, 100).passed
    assert not claims.mean_at_most("x", table, -1.01 * limit).passed
    assert not claims.mean_at_least("x", table, 1.01 * limit).passed


def test_skewed_samples_keep_to_the_false_alarm_rate(monkeypatch):
    """A squared normal is the law of a one-dimensional risk, where Student's test alone fails too often."""
    rate, runs = 0.01, 4000
    monkeypatch.setattr(statistical, "FALSE_ALARM", rate)
    table = estimates(*np.random.default_rng(0).normal(size=(runs, 100)) ** 2)
    allowed = stats.binom.isf(1e-4, runs, rate)

    def alarms(table):
        return sum(not claims.agrees("x", table[run : run + 1], 1).passed for run in range(runs))

    assert alarms(table) <= allowed < alarms(table.drop(columns="skewness"))


def test_rates_use_the_exact_binomial_tails():
    most = int(stats.binom.isf(statistical.FALSE_ALARM / 2, 1000, 0.01))
    assert claims.rate_at_most("x", [most], 1000, 0.01).passed
    assert not claims.rate_at_most("x", most + 1, 1000, 0.01).passed
    assert claims.rate_at_most("x", 0, 1000, 0.5).passed
    assert not claims.rate_agrees("x", 0, 1000, 0.5).passed
    assert not claims.rate_agrees("x", 1, 1000, 0).passed


def test_checks_combine_to_the_weakest_evidence():
    both = claims.all_of(FALSE, claims.rate_agrees("y", 5, 10, 0.5))
    assert (both.passed, both.evidence, both.false_alarm) == (
        False,
        Evidence.MONTE_CARLO,
        statistical.FALSE_ALARM,
    )


@pytest.mark.parametrize(
    ("outcome", "verdict"),
    [
        (TRUE, Verdict.HOLDS),
        (FALSE, Verdict.REFUTED),
        (claims.corrected(TRUE, TRUE, "Fix it."), Verdict.HOLDS),
        (claims.corrected(FALSE, TRUE, "Fix it."), Verdict.CORRECTED),
        (claims.corrected(FALSE, FALSE, "Fix it."), Verdict.REFUTED),
        (claims.reproduces(TRUE), Verdict.HOLDS),
        (claims.reproduces(FALSE), Verdict.NOT_REPRODUCED),
        (claims.out_of_reach(TRUE, "A smaller case."), Verdict.OUT_OF_REACH),
        (claims.out_of_reach(FALSE, "A smaller case."), Verdict.NOT_REPRODUCED),
        (BLIND, Verdict.INCONCLUSIVE),
        (TRUE.unless([False, True], "it is blind"), Verdict.INCONCLUSIVE),
        (FALSE.unless(False, "it is blind"), Verdict.REFUTED),
        (claims.all_of(TRUE, BLIND), Verdict.INCONCLUSIVE),
        (claims.all_of(FALSE, BLIND), Verdict.REFUTED),
        (claims.corrected(BLIND, TRUE, "Fix it."), Verdict.INCONCLUSIVE),
        (claims.corrected(FALSE, BLIND, "Fix it."), Verdict.INCONCLUSIVE),
        (claims.reproduces(BLIND), Verdict.INCONCLUSIVE),
        (claims.out_of_reach(BLIND, "A smaller case."), Verdict.INCONCLUSIVE),
    ],
)
def test_the_verdict_follows_the_checks_and_not_the_expectation(outcome, verdict):
    @claims.claim("Theorem 0", expect=Verdict.CORRECTED)
    def example(summary):
        """Something
        is so.

        A remark for the reader of the code.
        """
        return outcome

    assert example.statement == "Something is so."
    assert example.evaluate({}, None).verdict == verdict


def test_joined_checks_are_paired_up_again():
    both = claims.all_of(claims.at_most("risk", 1, 2), claims.at_least("gap", 4, 3))
    row = vars(both) | {"verdict": "holds"}
    assert (
        result(row)
        == "Risk came to 1, where the claim is at most 2. Gap came to 4, where the claim is at least 3."
    )
    assert result(row | {"measured": "one; two", "compared_with": "≤ 2"}) == "one; two, against ≤ 2."


def test_slack_is_the_tightest_ratio_of_a_one_sided_bound():
    table = pd.DataFrame({"mean": [1.0, 2.0], "standard_error": [0.1, 0.1]})
    upper, lower = claims.at_most("x", [1, 2, 0, -1], [30, 8, 0, 1]), claims.at_least("x", [6, 9], [2, 1])
    assert (upper.slack, lower.slack) == (4, 3)
    assert claims.mean_at_most("x", table, 10).slack == 5
    assert claims.mean_at_least("x", table, 0.5).slack == 2
    assert claims.rate_at_most("x", [0, 25], 100, 0.5).slack == 2
    assert claims.all_of(upper, lower).slack == 3
    assert claims.all_of(upper, lower.without_slack()).slack == 4
    assert claims.corrected(FALSE, upper, "Fix it.").check.slack == 4
    no_bounds = [claims.agrees("x", table, 1), claims.equal("x", 1, 1), claims.at_most("x", -1, 0)]
    assert {check.slack for check in [*no_bounds, claims.reproduces(upper).check]} == {None}


def test_replicates_that_saw_no_event_refute_nothing():
    unseen = claims.agrees("x", estimates([0, 0, 0], [0.9, 1.1, 1]), [1e-6, 1])
    assert (
        declared(lambda: unseen).evaluate({}, None).note
        == "Inconclusive: every replicate gave the same value."
    )
    assert not claims.agrees("x", estimates([0, 0, 0], np.linspace(4, 5, 50)), [1e-6, 1]).powerless
    assert claims.agrees("x", estimates([2, 2, 2]), 2).passed


def test_a_claim_with_no_points_is_inconclusive():
    finding = declared(lambda summary: claims.at_most("x", summary, 1)).evaluate([], None)
    assert finding.verdict == Verdict.INCONCLUSIVE and "no points" in finding.note


@pytest.mark.parametrize(
    ("statement", "options", "origin", "verdict"),
    [
        ("It is so.", {}, "paper", Verdict.NOT_REPRODUCED),
        ("It is so.", {"origin": "inferred"}, "inferred", Verdict.NOT_REPRODUCED),
        ("It is so.", {"origin": "ours"}, "ours", Verdict.MISSED),
        ("Ours: it is so.", {}, "ours", Verdict.MISSED),
    ],
)
def test_an_aim_of_ours_is_missed(statement, options, origin, verdict):
    example = declared(lambda: claims.reproduces(FALSE), statement, **options)
    assert (example.origin, example.evaluate({}, None).verdict) == (origin, verdict)


def test_a_fitted_threshold_is_marked_and_has_no_slack():
    finding = declared(lambda: TRUE, descriptive=True).evaluate({}, None)
    assert finding.note.startswith("Descriptive") and finding.check.slack is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"origin": "theirs"}, "origin must"),
        ({"severity": "bad"}, "severity must"),
        ({"origin": "paper"}, "Ours:"),
    ],
)
def test_a_bad_declaration_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        declared(lambda: TRUE, "Ours: it is so.", **options)
