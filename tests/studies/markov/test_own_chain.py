import io

import numpy as np
import pytest
import yaml
from checkout import ROOT
from in_process import run_study

from beyond_iid.claims import agrees
from beyond_iid.markov import SGD, DataDrop, Extrapolated, RewardProcess, exact_risk, simulate_risk
from beyond_iid.pipeline.plan import Plan
from beyond_iid.pipeline.specs import Specs
from beyond_iid.plotting.style import house_style
from beyond_iid.studies.markov.own_chain import choices, figure, table
from beyond_iid.studies.markov.own_chain.settings import Settings

DEFAULTS = yaml.safe_load((ROOT / "config/config.yaml").read_bytes())
FAIR = {"transition": [[0.5, 0.5], [0.5, 0.5]], "features": [1, 2], "response": [1, 0]}


def plan_with(**changes):
    return Plan(DEFAULTS | {"own_chain": DEFAULTS["own_chain"] | changes})


def exhibits(**changes):
    """Run, draw and tabulate. The table's risks are returned by method."""
    summary, settings = run_study("own_chain", **changes)
    with house_style():
        figure.draw(summary, settings).savefig(io.BytesIO(), format="png", dpi=30)
    return summary, settings, table.tabulate(summary, settings).data.set_index("method")


def test_the_example_agrees_with_simulation_and_with_a_search_of_every_spacing(monkeypatch):
    monkeypatch.chdir(ROOT)
    block = yaml.safe_load((ROOT / "examples/queue/config.yaml").read_bytes())["own_chain"]
    summary, settings, rows = exhibits(**block | {"samples": 2000, "replicates": 400})
    for part in ("simulated", "simulated_sweep"):
        assert agrees("risk", summary[part], summary[part].risk).passed
    problem, step = settings.problem(), settings.chosen_step()
    risks = {k: exact_risk(problem, DataDrop(step, k), 2000) for k in range(1, 120)}
    best = rows.loc["Data drop, best spacing"]
    assert (int(best.spacing), best.risk) == min(risks.items(), key=lambda item: item[1])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("changes", "risk"),
    [
        ({"response": [0, 0]}, 0),
        ({"response": [1, 2]}, 0),
        ({"step": 50}, np.inf),
        ({"transition": [[1]], "features": [[1]], "response": 3, "samples": 10, "step": 1}, 0),
        ({"transition": [[1, 1e-30], [1e-30, 1]], "instances": None}, (0.8**2 + 0.2**2) / 2 * 2.5),
    ],
    ids=["nothing to learn", "no noise", "diverging", "one state", "never moving"],
)
def test_extreme_chains_still_give_a_figure_and_a_table(changes, risk):
    assert exhibits(**FAIR | changes)[2].risk["SGD"] == pytest.approx(risk, abs=1e-25)


def test_the_released_rows_come_first_and_no_step_of_a_grid_beats_the_tuned_ones():
    summary, settings, rows = exhibits()
    assert list(rows.columns[:2]) == ["spacing", "risk"]
    assert list(rows.index[[0, 3, 4]]) == ["SGD", "Parallel SGD", "Least squares, limit"]
    for row, kind in ("SGD, best step", SGD), ("Extrapolated SGD, best step", Extrapolated):
        risks = [exact_risk(settings.problem(), kind.sized(s, 1), 1000) for s in np.geomspace(1e-3, 0.3, 12)]
        assert 0.8 * min(risks) < rows.risk[row] <= 1.01 * min(risks)
    assert "The chain has 3 states and 2 features." in table.tabulate(summary, settings).note


@pytest.mark.parametrize("samples", [500, 10**12])
def test_a_discount_makes_it_td(samples):
    summary, _, rows = exhibits(**FAIR, discount=0.5, samples=samples, most_simulated=500, replicates=100)
    walk = RewardProcess(*FAIR.values(), discount=0.5)
    assert rows.risk["SGD"] == pytest.approx(exact_risk(walk, SGD(1 / 8), samples))
    assert summary["simulated"].samples.max() == 500
    assert agrees("risk", summary["simulated"], summary["simulated"].risk).passed


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "changes",
    [
        {"transition": [[0, 1], [1, 0]], "noise_variance": 1, "initial": [0, 1]},
        {"response": [[1, 0], [2, -1]], "discount": [[1, 0], [0.5, 1]], "initial": [1, 0]},
        {"transition": [[0, 1], [0, 1]], "behaviour": FAIR["transition"], "discount": [0.5, 0.2]},
        {"discount": 0.5, "trace": 0.5},
    ],
    ids=["periodic", "episodes", "off-policy", "trace"],
)
def test_it_takes_each_kind_of_reward_process(changes):
    summary, settings, rows = exhibits(**FAIR | changes, samples=300, most_simulated=300, replicates=100)
    given = {"discount": 0} | FAIR | changes
    walk = RewardProcess(reward=given.pop("response"), **given)
    np.testing.assert_allclose(settings.problem().optimum, walk.optimum)
    if walk.trace:
        assert rows.risk.isna().all() and np.isfinite(rows.simulated_risk["SGD, best step"])
    else:
        assert rows.risk["SGD"] == pytest.approx(exact_risk(walk, SGD(rows.step["SGD"]), 300))
        assert agrees("risk", summary["simulated"], summary["simulated"].risk).passed


@pytest.mark.parametrize("trace", [0.9, 1])
def test_the_default_step_bears_a_long_trace(trace):
    given = {"transition": [[0.9, 0.1], [0.1, 0.9]], "features": [1, -1], "discount": 0.99, "trace": trace}
    settings = Settings(**DEFAULTS["own_chain"] | given | {"response": [1, 0]})
    risks = simulate_risk(problem := settings.problem(), SGD(settings.chosen_step()), 20_000, 16, seed=0)
    assert risks.mean() < problem.excess_risk([0])


def test_files_of_moves_follow_the_order_of_the_transitions_states(tmp_path, monkeypatch):
    files = {
        "transition": ",a,b,c\na,0,1,0\nb,0,0,1\nc,1,0,0\n",
        "behaviour": ",c,a,b\nb,0.9,0.1,0\na,0.2,0,0.8\nc,0,0.7,0.3\n",
        "response": "from,to,reward\nc,a,-3\na,b,1.5\nb,c,2\n",
        "discount": "state,discount\nc,0\nb,1\na,0.5\n",
        "initial": "state,p\nb,1\nc,0\na,0\n",
    }
    monkeypatch.chdir(tmp_path)
    for key, text in files.items():
        (tmp_path / f"{key}.csv").write_text(text)
    found = Settings(**DEFAULTS["own_chain"] | {key: f"{key}.csv" for key in files})
    assert found.behaviour == [[0, 0.8, 0.2], [0.1, 0, 0.9], [0.7, 0.3, 0]]
    assert found.response == [[0, 1.5, 0], [0, 0, 2], [-3, 0, 0]]
    assert (found.discount, found.initial) == ([0.5, 1, 0], [0, 1, 0])


def test_what_is_too_dear_to_compute_is_simulated(monkeypatch):
    monkeypatch.setattr(choices, "affordable", lambda *arguments: False)
    summary, settings, rows = exhibits(samples=10**9, most_simulated=400, replicates=100)
    assert rows.risk.drop("Least squares, limit").isna().all()
    assert rows.tuned_for.dropna().tolist() == [400] * 3
    row = rows.loc["Data drop, best spacing"]
    risk = exact_risk(settings.problem(), DataDrop(row.step, int(row.spacing)), int(row.simulated_samples))
    assert row.simulated_risk == pytest.approx(risk, abs=5 * row.standard_error)
    assert {"Simulated", "Tuned for T"} <= set(table.tabulate(summary, settings).shown)


def test_a_job_follows_the_numbers_in_a_file_and_not_their_spelling(tmp_path, monkeypatch):
    def job(response):
        return Specs(plan_with(**FAIR | {"response": response})).simulate("own_chain", "1-of-1")

    def job_from_file(text):
        (tmp_path / "y.csv").write_text(text)
        return job("y.csv")

    monkeypatch.chdir(tmp_path)
    assert (
        job_from_file("1.5\n0\n")
        == job_from_file("1,5;0\r\n")
        == job(["1.5", "0"])
        != job_from_file("1.5\n1\n")
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"transition": [[0.5, 0.4], [0.5, 0.5]]}, r"own_chain\.transition: row 0 .* sums to 0.9"),
        ({"behaviour": [[0, 1], [1, 0]]}, "own_chain: behaviour never makes the move"),
        ({"behaviour": [[1, 1], [1, -1]]}, r"own_chain\.behaviour: .*negative"),
        ({"initial": [1, 1]}, r"own_chain\.initial: .*sum to 1"),
        ({"discount": [1, 0, 1]}, r"own_chain\.discount: .*each of the 2 states"),
        ({"discount": -0.5}, "own_chain: discount must be"),
        ({"trace": 2}, r"own_chain\.trace: "),
        ({"transition": [[1, 0], [0, 1]]}, r"own_chain: transition is reducible"),
        ({"transition": [[0.5, 0.5], [1]]}, r"own_chain\.transition: .*equal length"),
        ({"transition": [0.5, 0.5]}, r"own_chain\.transition: .*square"),
        ({"transition": "absent.csv"}, r"own_chain\.transition: absent.csv: there is no such file"),
        ({"transition": "."}, r"own_chain\.transition: \.: this is a folder"),
        ({"transition": "~absent.csv"}, r"own_chain\.transition: ~absent.csv: there is no such file"),
        ({"transition": "0.5 " * 100}, r"own_chain\.transition: .*the file cannot be read"),
        ({"transition": None}, r"own_chain\.transition: should be numbers"),
        ({"features": [1, 2, 3]}, r"own_chain\.features: .*each of the 2 states"),
        ({"features": [0, 0]}, r"own_chain\.features: the largest"),
        ({"features": [True, False]}, r"own_chain\.features: should be numbers"),
        ({"response": [1, float("nan")]}, r"own_chain\.response: .*finite"),
        ({"response": [[1, 2, 3], [3, 4, 5]]}, r"own_chain\.response: .*2 × 2 matrix"),
        ({"response": 1}, r"own_chain\.response: .*each of the 2 states"),
        ({"noise_variance": -1}, r"own_chain\.noise_variance: .*negative"),
        ({"noise_variance": [1, 1, 1]}, r"own_chain\.noise_variance: .*each of the 2 states"),
        ({"start": [1, 1]}, r"own_chain\.start: "),
        ({"discount": 1}, "own_chain: with a discount of 1 .* infinite"),
        ({"step": 0}, r"own_chain\.step: "),
        ({"instances": 11, "samples": 10}, "own_chain: instances should not exceed samples"),
    ],
)
def test_a_bad_chain_is_refused_with_its_key(changes, message):
    with pytest.raises(ValueError, match=message):
        plan_with(**FAIR | changes)


def test_a_chain_that_is_too_large_for_exact_risks_is_simulated():
    rng, states = np.random.default_rng(0), 300
    arrays = rng.dirichlet(np.ones(states), states), rng.normal(size=(states, 250)), rng.normal(size=states)
    chain = {key: array.tolist() for key, array in zip(FAIR, arrays, strict=True)}
    rows = exhibits(**chain, samples=10**9, most_simulated=200)[2]
    assert np.isnan(rows.risk["SGD"]) and np.isfinite(rows.simulated_risk["SGD, best step"])
