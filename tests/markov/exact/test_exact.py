import itertools
import json
from decimal import Decimal, localcontext
from pathlib import Path

import numpy as np
import pytest

from beyond_iid.markov.algorithms import SGD, DataDrop, Parallel, Replay
from beyond_iid.markov.autoregressive.problem import GaussianAR
from beyond_iid.markov.exact import quadrature
from beyond_iid.markov.exact.risk import exact_risk
from beyond_iid.markov.finite import chains
from beyond_iid.markov.finite.problem import FiniteProblem

# Twelve digits, from a separate implementation in 80-bit arithmetic.
REFERENCE = json.loads((Path(__file__).parents[1] / "reference_values.json").read_text())
ALGORITHMS = {"SGD": SGD, "DataDrop": DataDrop, "Parallel": Parallel}


def reference_cases(*quantities):
    cases = [case for case in REFERENCE if case["quantity"] in quantities]
    return pytest.mark.parametrize("case", cases, ids=lambda case: f"{case['quantity']}-{case['chain']}")


def problem_of(case):
    return getattr(chains, case["chain"])(**case["arguments"])


def dense_problem(seed, states=3, dimension=2, leaving=1.0, noise=1.0):
    """`leaving` is one rate for all jumps, or a matrix of them."""
    rng = np.random.default_rng(seed)
    jumps = leaving * rng.uniform(0.1, 1, (states, states)) / states * (1 - np.eye(states))
    features = rng.normal(size=(states, dimension))
    features /= np.linalg.norm(features, axis=1).max()
    transition = jumps + np.diag(1 - jumps.sum(axis=1))
    return FiniteProblem(transition, features, rng.normal(size=states), noise * rng.random(states))


def enumerated_risk(problem, algorithm, samples, start, average=True):
    """Run the algorithm on every path. An iterate's columns are its mean and its response to each noise."""
    spacing = algorithm.round_length
    rounds, risk = samples // spacing, 0.0
    shift = isinstance(algorithm, DataDrop)
    offsets = range(spacing) if isinstance(algorithm, Parallel) else [spacing - 1]
    for path in itertools.product(range(len(problem.features)), repeat=rounds * spacing):
        averaged = []
        for offset in offsets:
            iterates = [np.outer(start * np.ones(problem.dimension), np.eye(samples + 1)[0])]
            for t in range(offset, len(path), spacing):
                x, y = problem.features[path[t]], np.zeros(samples + 1)
                y[[0, t + 1]] = problem.response[path[t]], problem.noise_variance[path[t]] ** 0.5
                iterates.append(iterates[-1] - algorithm.step * np.outer(x, x @ iterates[-1] - y))
            averaged += iterates[rounds // 2 + shift : rounds + shift] if average else iterates[-1:]
        error = np.mean(averaged, axis=0)
        error[:, 0] -= problem.optimum
        probability = problem.stationary[path[0]] * problem.transition[path[:-1], path[1:]].prod()
        risk += probability * np.trace(error.T @ problem.covariance @ error)
    return risk


def decimals(values):
    return np.vectorize(lambda value: Decimal(float(value)), otypes=[object])(values)


def solve(matrix, vector):
    rows = np.column_stack([matrix, vector])
    for k in range(len(rows)):
        rows[k] /= rows[k, k]
        rows -= np.outer(np.where(np.arange(len(rows)) == k, 0, rows[:, k]), rows[k])
    return rows[:, -1]


def after(matrix, count, state):
    """matrix ** count @ state."""
    state = matrix @ state if count % 2 else state
    return after(matrix @ matrix, count // 2, state) if count > 1 else state


def decimal_risk(problem, algorithm, samples, start):
    """The moments of z = (w, sum of w − w*, 1), as one plain matrix power in 60 digits."""
    states, d = problem.features.shape
    x, y, variance = map(decimals, (problem.features, problem.response, problem.noise_variance))
    step, spacing, size = Decimal(algorithm.step), algorithm.round_length, 2 * d + 1
    window = algorithm.window(samples // spacing)
    chain = decimals(problem.transition * (1 - np.eye(states)))
    chain += np.diag(1 - chain.sum(axis=1))
    law = solve(chain.T - np.eye(states, dtype=int) + 1, decimals(np.ones(states)))
    covariance = x.T @ (law[:, None] * x)
    optimum = solve(covariance, x.T @ (law * y))

    def update(a, summing):
        matrix = decimals(np.eye(size))
        matrix[:d, :d] -= step * np.outer(x[a], x[a])
        matrix[:d, -1] = step * y[a] * x[a]
        matrix[d:-1, :d], matrix[d:-1, -1] = summing * np.eye(d, dtype=int), -summing * optimum
        return matrix

    def one_round(gap, summing):
        there, back = (np.linalg.matrix_power(chain, steps) for steps in (gap, spacing - gap))
        blocks = np.zeros((states, size**2, states, size**2), dtype=object)
        for a, b, last in itertools.product(range(states), repeat=3):
            block = np.kron(update(a, summing), update(b, summing))
            kick = np.append(step * x[a], [0] * (d + 1))
            block[:, -1] += (gap == 0) * variance[a] * np.kron(kick, kick)
            blocks[last, :, a] += there[a, b] * back[b, last] * block
        return blocks.reshape(states * size**2, -1)

    def shared(gap):
        first = decimals(np.concatenate([start * np.ones(d), np.zeros(d), [1]]))
        state = np.kron(law, np.kron(first, first))
        for summing, count in enumerate([window.start, len(window)]):
            state = after(one_round(gap, summing), count, state)
        return (covariance * state.reshape(states, size, size).sum(axis=0)[d:-1, d:-1]).sum()

    instances = spacing if isinstance(algorithm, Parallel) else 1
    total = instances * shared(0) + 2 * sum((instances - gap) * shared(gap) for gap in range(1, instances))
    return float(total / (instances * len(window)) ** 2)


@reference_cases("stationary", "optimum", "mixing_time")
def test_reference_properties(case):
    assert getattr(problem_of(case), case["quantity"]) == pytest.approx(case["value"], rel=1e-9, abs=1e-14)


@reference_cases(*ALGORITHMS)
def test_reference_risks(case):
    algorithm = ALGORITHMS[case["quantity"]](*(case[key] for key in ("step", "spacing") if key in case))
    risk = exact_risk(problem_of(case), algorithm, case["samples"], case["start"])
    assert risk == pytest.approx(case["value"], rel=1e-9, abs=0)


@pytest.mark.parametrize("average", [True, False])
@pytest.mark.parametrize(
    ("algorithm", "samples"),
    [(SGD(0.7), 1), (SGD(0.7), 5), (DataDrop(0.9, 2), 7), (Parallel(0.6, 2), 6), (Parallel(1.3, 3), 6)],
)
@pytest.mark.parametrize("dimension", [1, 2, 4])
def test_matches_every_path(algorithm, samples, average, dimension):
    problem = dense_problem(dimension, states=3 if dimension == 2 else 2, dimension=dimension)
    start = np.linspace(1, -2, dimension)
    expected = enumerated_risk(problem, algorithm, samples, start, average)
    assert exact_risk(problem, algorithm, samples, start, average=average) == pytest.approx(expected, 1e-12)


@pytest.mark.parametrize(
    "problem",
    [
        chains.signed_axes_chain([1, 0, 0], 0.2, 0.1),
        chains.axes_chain(4, 0.3),
        FiniteProblem(
            dense_problem(0, 4).transition, [[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 0]], [1, 1, 2, 3]
        ),
        FiniteProblem([[1.0]], [[0.6, 0.8]], [1.0], 0.5),
    ],
    ids=["merged states", "repeated parts", "states alike but for their jumps", "one state"],
)
def test_splitting_changes_nothing(problem):
    expected = enumerated_risk(problem, Parallel(0.5, 2), 4, 0.5)
    assert exact_risk(problem, Parallel(0.5, 2), 4, 0.5) == pytest.approx(expected, 1e-12)


TWO_SPEEDS = np.array([[0, 1, 1e-12], [1, 0, 1e-12], [1e-12, 1e-12, 0]])


@pytest.mark.parametrize(
    ("leaving", "dimension", "algorithm", "samples"),
    [
        (1e-12, 2, SGD(0.5), 10**12),
        (1e-6, 2, DataDrop(1e-5, 1000), 10**12),
        (1.0, 2, SGD(1e-11), 10**12),
        (1e-9, 1, Parallel(1e-8, 3), 10**12),
        (TWO_SPEEDS, 1, SGD(1e-4), 10**15),
    ],
)
def test_keeps_its_digits_over_long_runs(leaving, dimension, algorithm, samples):
    problem = dense_problem(1, states=3 if dimension == 1 else 2, dimension=dimension, leaving=leaving)
    with localcontext(prec=60):
        expected = decimal_risk(problem, algorithm, samples, 1.0)
    assert exact_risk(problem, algorithm, samples, 1.0) == pytest.approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize("leaving", [1e-9, 1e-15])
def test_many_sticky_states_give_the_risk_of_their_few_classes(leaving):
    """Each state becomes ten. Their responses differ in the last digits, so that they cannot be merged."""
    few, samples = dense_problem(4, leaving=leaving), round(100 / leaving)
    shares = np.random.default_rng(0).dirichlet(np.ones(10), (30, 3)).reshape(30, 30)
    many = FiniteProblem(
        np.kron(few.transition, np.ones((10, 10))) * shares,
        few.features.repeat(10, axis=0),
        few.response.repeat(10) * (1 + 1e-15 * np.arange(30)),
        few.noise_variance.repeat(10),
    )
    assert exact_risk(many, SGD(0.5), samples) == pytest.approx(exact_risk(few, SGD(0.5), samples), rel=1e-10)


@pytest.mark.parametrize("leaving", [0.3, 0.003, 1e-7, 0.999])
def test_many_instances_match_the_sum_of_every_cross_term(leaving, monkeypatch):
    arguments = chains.two_point_chain(leaving), Parallel(0.3, 1500), 40 * 1500, 1.0
    risk = exact_risk(*arguments)
    monkeypatch.setattr(quadrature, "_SHORTEST_FITTED", 1500)
    monkeypatch.setattr(quadrature, "_rule", quadrature._rule.__wrapped__)
    assert risk == pytest.approx(exact_risk(*arguments), rel=1e-11, abs=0)


def test_one_instance_is_sgd():
    problem = dense_problem(2)
    assert exact_risk(problem, Parallel(0.3, 1), 1001) == exact_risk(problem, SGD(0.3), 1001)


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_risk_scales_with_the_square_of_the_response(scale):
    problem = dense_problem(3, leaving=1e-8)
    scaled = FiniteProblem(
        problem.transition, problem.features, scale * problem.response, scale**2 * problem.noise_variance
    )
    expected = scale**2 * exact_risk(problem, SGD(0.5), 10**11)
    assert exact_risk(scaled, SGD(0.5), 10**11) == pytest.approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize("algorithm", [SGD(9.0), DataDrop(9.0, 3), Parallel(9.0, 100), SGD(1e300)])
def test_divergence_is_infinite(algorithm):
    assert exact_risk(chains.two_point_chain(0.1), algorithm, 10**6) == np.inf


def test_an_unstable_step_at_the_optimum_without_noise_goes_nowhere():
    assert exact_risk(chains.axes_chain(3, 0.1, noise_variance=0), SGD(9.0), 10**6) == 0


def test_features_that_are_all_zero_have_no_excess_risk():
    assert exact_risk(FiniteProblem([[1.0]], [[0.0, 0.0]], [1.0]), SGD(0.1), 10, start=1.0) == 0


@pytest.mark.parametrize(
    ("problem", "algorithm", "samples", "start", "cause"),
    [
        (GaussianAR(3, 0.1), SGD(0.1), 10, 0, "needs a FiniteProblem"),
        (dense_problem(0), Replay(0.1, 5), 10, 0, "at most once, in time order; got Replay"),
        (dense_problem(0), DataDrop(0.1, 11), 10, 0, "too few samples"),
        (dense_problem(0), SGD(0.1), 10.5, 0, "samples"),
        (dense_problem(0), SGD(0.1), 10, [1, 2, 3], "start"),
        (dense_problem(0), SGD(0.1), 10, np.nan, "start"),
        (dense_problem(0, 300, 300), Parallel(0.1, 2), 10**9, 0, "too large|memory"),
        (dense_problem(0, 200, 60), Parallel(0.1, 1000), 10**9, 0, "too large"),
        (chains.two_point_chain(1 - 1e-12), Parallel(0.1, 10**10), 10**12, 0, "too large"),
    ],
)
def test_refusals_name_the_cause(problem, algorithm, samples, start, cause):
    with pytest.raises(ValueError, match=cause):
        exact_risk(problem, algorithm, samples, start)
