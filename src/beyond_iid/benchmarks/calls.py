"""The public calls other than simulations, each on a small and a large input."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numba
import numpy as np
import pandas as pd
from scipy.linalg import lapack, solve_triangular
from sklearn.linear_model import LinearRegression, SGDRegressor
from threadpoolctl import threadpool_limits

from beyond_iid.benchmarks import sketches
from beyond_iid.benchmarks.case import Case, Sides, same_mean, same_values, seconds_of
from beyond_iid.benchmarks.simulations import problem_of
from beyond_iid.compare.comparison import compare
from beyond_iid.compare.recording import Recording
from beyond_iid.datasets import read_table
from beyond_iid.markov import (
    SGD,
    Extrapolated,
    LeastSquares,
    Parallel,
    Replay,
    StreamRegressor,
    exact_risk,
    simulate_risk,
    tune,
)

_SAMPLES, _PILOT = 10_000, 200
_STATES = 2, 5, 10, 15, 20, 25, 30, 35, 40, 50, 70, 100, 150, 200, 300
_CHUNK = 100  # rows in a call of partial_fit
_STEPPERS: dict[str, tuple[Any, str]] = {
    "SGD": (SGD(0.01), "constant"),
    "Decaying step": (SGD(lambda t: 0.01 / t**0.25), "invscaling"),
    "Extrapolated": (Extrapolated(SGD(0.01)), "constant"),
    "Replay": (Replay(0.01, 50), "constant"),
}


def cases() -> Iterator[Case]:
    for states, dimension in (10, 2), (40, 5):
        problem, size = (
            partial(problem_of, "sticky chain", states, dimension),
            f"{states} states, d = {dimension}",
        )
        for method in SGD(0.05), Parallel(0.05, 50):
            sides = partial(_exact, problem, method)
            yield Case(f"`exact_risk`, {method.label}", "sticky chain", size, "our simulation to 1%", sides)
        yield Case("`tune`, SGD", "sticky chain", size, "our simulation of 20 steps", partial(_tune, problem))
    for name, dimension in product(("sticky chain", "restless chain"), (1, 2, 5)):
        size, peer = f"2 to {_STATES[-1]} states, d = {dimension}", "itself on a larger chain, at worst"
        yield Case("`exact_risk`, SGD", name, size, peer, partial(_sizes, name, dimension))
    for rows, columns in (1000, 5), (200_000, 5), (20_000, 100), (5000, 500):
        yield from _stream_cases(f"{rows:,} rows, d = {columns}", partial(_table, rows, columns))
    wide = partial(_solved, partial(_table, 300, 500), "fit", _by_lstsq, None)
    yield Case(
        "`StreamRegressor.fit`, Least squares", "table", "300 rows, d = 500", "`LinearRegression`", wide
    )
    for rows, columns in (1000, 5), (5000, 30), (20_000, 100):
        size, table = f"{rows:,} rows, d = {columns}", partial(_table, rows, columns)
        yield Case("`read_table`", "CSV", size, "`pandas.read_csv`", partial(_read, table))
        yield Case("`compare`", "table", size, "plain numba", partial(_compare, table))
    yield from sketches.cases()


def _stream_cases(size: str, table: Any) -> Iterator[Case]:
    for call in "fit", "partial_fit":
        name = f"`StreamRegressor.{call}`"
        for label in _STEPPERS:
            yield Case(
                f"{name}, {label}", "table", size, "`SGDRegressor`", partial(_stream, table, call, label)
            )
        peers = {"LAPACK's QR update": _by_factor, "unchecked sums by BLAS": _by_sums}
        for peer, solve in peers.items() if call == "partial_fit" else [("`LinearRegression`", _by_lstsq)]:
            yield Case(f"{name}, Least squares", "table", size, peer, partial(_solved, table, call, solve))
    yield Case("`StreamRegressor.predict`", "table", size, "`LinearRegression`", partial(_predicted, table))


def _table(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    features = rng.normal(size=(rows, columns)) / columns**0.5
    return features, features.sum(axis=1) + rng.normal(size=rows)


def _exact(make: Any, method: Any) -> Sides:
    """The peer takes as many replicates as a pilot run says that a standard error of 1% needs."""
    pilot = simulate_risk(problem := make(), method, _SAMPLES, _PILOT, seed=1)
    replicates = int((100 * pilot.std() / pilot.mean()) ** 2)
    simulated = partial(simulate_risk, problem, method, _SAMPLES, replicates, 0)
    return Sides(partial(exact_risk, problem, method, _SAMPLES), simulated, same_mean)


def _sizes(name: str, dimension: int) -> Sides:
    """The two chains for which the smaller takes longest beside the larger."""
    calls = [partial(exact_risk, problem_of(name, states, dimension), SGD(0.05), 10**6) for states in _STATES]
    with threadpool_limits(1):
        seconds = {call: min(seconds_of(call), seconds_of(call)) for call in calls}
    return Sides(*max(combinations(calls, 2), key=lambda pair: seconds[pair[0]] / seconds[pair[1]]))


def _tune(make: Any) -> Sides:
    """Each of the peer's steps is about half of the last, and its risk has a standard error near 3%."""
    problem, steps = make(), np.geomspace(1, 1e-5, 20)

    def by_grid() -> float:
        return float(min(steps, key=lambda step: simulate_risk(problem, SGD(step), _SAMPLES, 1000, 0).mean()))

    def no_worse(ours: Any, step: float) -> bool:
        return bool(exact_risk(problem, ours, _SAMPLES) <= 1.01 * exact_risk(problem, SGD(step), _SAMPLES))

    return Sides(partial(tune, problem, SGD, _SAMPLES), by_grid, no_worse)


def _fed(model: Any, call: str, features: Any, response: np.ndarray) -> Any:
    length = len(response) if call == "fit" else _CHUNK
    for first in range(0, len(response), length):
        rows = slice(first, first + length)
        getattr(model, call)(features[rows], response[rows])
    return model


def _stream(table: Any, call: str, label: str) -> Sides:
    """The peer takes a step a row too, but cannot replay or extrapolate. The windows differ by a row."""
    rows, (algorithm, rate) = table(), _STEPPERS[label]
    settings = {"learning_rate": rate, "eta0": 0.01, "average": len(rows[1]) // 2 + 1}
    peer = partial(SGDRegressor, penalty=None, max_iter=1, tol=None, shuffle=False, **settings)
    return Sides(
        lambda: _fed(StreamRegressor(algorithm, length=len(rows[1])), call, *rows).coef_,
        lambda: _fed(peer(), call, *rows).coef_,
        partial(np.allclose, atol=0.005) if type(algorithm) is SGD else None,
    )


def _solved(table: Any, call: str, solve: Any, agree: Any = same_values) -> Sides:
    """Among several exact fits the peer's has the shortest slopes, and ours counts the intercept too."""
    rows = table()
    return Sides(
        lambda: _fed(StreamRegressor(LeastSquares()), call, *rows).coef_, partial(solve, *rows), agree
    )


def _by_lstsq(features: np.ndarray, response: np.ndarray) -> np.ndarray:
    return np.asarray(LinearRegression().fit(features, response).coef_)


def _blocks(features: np.ndarray, response: np.ndarray) -> Iterator[np.ndarray]:
    for first in range(0, len(response), _CHUNK):
        yield np.column_stack(
            [features[first : first + _CHUNK], np.ones(_CHUNK), response[first : first + _CHUNK]]
        )


def _by_sums(features: np.ndarray, response: np.ndarray) -> np.ndarray:
    """The least that can be done. It checks nothing, gives no intervals, and squares the condition number."""
    sums = np.zeros((features.shape[1] + 2,) * 2)
    for block in _blocks(features, response):
        sums += block.T @ block
    return np.linalg.solve(sums[:-1, :-1], sums[:-1, -1])[:-1]


def _by_factor(features: np.ndarray, response: np.ndarray) -> np.ndarray:
    """As accurate as ours, but it too checks nothing and gives no intervals."""
    factor = np.zeros((features.shape[1] + 2,) * 2, order="F")
    for block in _blocks(features, response):
        factor = lapack.dtpqrt(0, min(len(factor), 16), factor, block, overwrite_a=1)[0]
    return np.asarray(solve_triangular(factor[:-1, :-1], factor[:-1, -1])[:-1])


def _predicted(table: Any) -> Sides:
    rows = table()
    ours, peer = (model.fit(*rows) for model in (StreamRegressor(LeastSquares()), LinearRegression()))
    return Sides(partial(ours.predict, rows[0]), partial(peer.predict, rows[0]), same_values)


def _read(table: Any) -> Sides:
    (features, response), folder = table(), TemporaryDirectory()

    def file() -> Path:
        return Path(folder.name, "table.csv")  # the folder lasts as long as this function does

    pd.DataFrame(features).rename(columns="x{:03}".format).assign(y=response).round(6).to_csv(
        file(), index=False
    )
    return Sides(
        lambda: read_table(file(), "y")[0], lambda: pd.read_csv(file()).drop(columns="y"), same_values
    )


def _compare(table: Any) -> Sides:
    """The peer makes a pass of plain SGD for each run in our table, and does nothing else."""
    features, response = table()
    settings = compare(Recording(features, response)).settings
    passes = int(settings["replicates"].sum())
    return Sides(lambda: compare(Recording(features, response)), partial(_passes, features, response, passes))


@numba.njit(fastmath=True)
def _passes(features: np.ndarray, response: np.ndarray, count: int) -> np.ndarray:
    totals = np.zeros((count, features.shape[1]))
    for total in totals:
        w = np.zeros(len(total))
        for t in range(len(response)):
            residual = response[t]
            for j in range(len(w)):
                residual -= features[t, j] * w[j]
            for j in range(len(w)):
                w[j] += 0.01 * residual * features[t, j]
                total[j] += w[j]
    return totals
