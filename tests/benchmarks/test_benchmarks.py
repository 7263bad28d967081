"""The benchmarks' bookkeeping, and that their plain loops do our work. Nothing here depends on a time."""

from unittest import mock

import numpy as np
import pytest

from beyond_iid.benchmarks import __main__ as command
from beyond_iid.benchmarks import page, simulations, sketches
from beyond_iid.benchmarks.case import Case, Sides, Timing, same_mean, same_values

MANY = {case.name: case for case in simulations.cases() if "d = 4, 200" in case.name}
LATER = {case.name: case for case in sketches.cases() if "after the first" in case.name}


@pytest.mark.parametrize(
    "words",
    ["Replay; restless", "Decaying step; RewardProcess", "Extrapolated; VectorAR", "Parallel SGD; Gauss"],
)
def test_a_plain_loop_has_our_mean_risk(words):
    (case,) = (case for name, case in MANY.items() if words in name)
    ours, peer, agree = case.sides()
    assert agree(ours(), peer())


@pytest.mark.parametrize("name", [name for name in LATER if "1,000 a call" in name and "d = 5" not in name])
def test_a_plain_loop_learns_what_a_sketch_does(name):
    ours, peer, agree = LATER[name].sides()
    learned, theirs = ours(), peer()
    assert agree(learned, theirs)
    assert not agree(learned, (theirs[0], 1.1 * theirs[1], theirs[2]) if type(theirs) is tuple else peer())


def test_results_that_differ_do_not_agree():
    first, second = np.random.default_rng(0).normal(size=(2, 1000))
    assert same_mean(first, second) and same_mean(0.0, second) and not same_mean(first, second + 0.5)
    assert same_values(first, first) and not same_values(first, first + 1e-4) and not same_values([1], [1, 1])


def toy(name, result):
    return Case(
        f"`call`, {name}", "toy", "small", "peer", lambda: Sides(lambda: 1, lambda: result, same_values)
    )


def test_the_worst_come_first_and_the_mean_is_geometric():
    timings = [Timing(toy("good", 1), 0.01, 8.0, True), Timing(toy("bad", 1), 0.01, 0.5, True)]
    table = page.worst_first(timings)
    assert table.index("bad") < table.index("good")
    assert "mean is 2.0" in page.summary(timings) and "slower side in 1" in page.summary(timings)


def test_a_section_replaces_only_itself():
    old = page.page({"First": "one", "Second": "two\n\nmore"})
    assert page.page({"First": "new"}, old) == page.page({"First": "new", "Second": "two\n\nmore"})


@pytest.fixture
def toys():
    with (
        mock.patch.object(command.simulations, "cases", lambda: [toy("right", 1), toy("wrong", 2)]),
        mock.patch.object(command.calls, "cases", list),
    ):
        yield


def test_the_command_fails_only_if_a_peer_disagrees(toys, capsys):
    assert command.main(["--cases", "RIGHT", "--rounds", "1"]) == 0
    assert command.main(["--rounds", "1"]) == 1
    assert "DISAGREES" in capsys.readouterr().out


def test_part_of_a_section_is_not_written_and_an_unknown_case_is_named(toys, tmp_path):
    with pytest.raises(ValueError, match="whole sections"):
        command.main(["--cases", "right", "--output", str(tmp_path / "page.md")])
    with pytest.raises(ValueError, match="nothing"):
        command.main(["--cases", "nothing"])
