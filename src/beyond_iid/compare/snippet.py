"""A few lines of Python that fit what `compare` recommends, and the figures that they will print.

They are the table's figures, except that a random method makes one run where the table has a mean, and that
`StreamRegressor` damps wild rows. A user's class with its own `window` is left out, and scikit-learn's scaler
cannot take values beyond about 1e150.
"""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from beyond_iid.compare.advice import chosen
from beyond_iid.compare.comparison import Comparison
from beyond_iid.compare.recording import Recording
from beyond_iid.compare.sweep import method_of
from beyond_iid.datasets.user_tables.choices import Choices
from beyond_iid.markov.algorithms import Algorithm
from beyond_iid.markov.engine.definition import Definition, overrides
from beyond_iid.markov.extensions import LeastSquares, Method
from beyond_iid.markov.stream.watch import Watch

_CODE = """\
{runpy}from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from beyond_iid.datasets import read_table
from beyond_iid.markov import {names}

X, y = read_table({reading}){source}
{split}for method in [{methods}]:
    scaled = make_pipeline(StandardScaler(), StreamRegressor(method, length=len({y})))
    model = TransformedTargetRegressor(scaled, transformer=StandardScaler()).fit({X}, {y})
    print(f"{{model.score({scored}):z.4f}}")  # {what}: {figures}"""


@dataclass(frozen=True)
class Snippet:
    """`code` prints each of `scores`, to four decimals: the R² of least squares, then a gradient method's."""

    code: str
    scores: list[float]


def snippet(
    comparison: Comparison, path: str | os.PathLike[str], choices: Choices, places: Mapping[type, str]
) -> Snippet:
    """`places` has the FILE.py:CLASS of each class of the user's."""
    recording, later = comparison.recording, comparison.recording.held_out
    names, calls = {LeastSquares.__name__, "StreamRegressor"}, [repr(LeastSquares())]
    scores = [1 - (later.references["least_squares"] if later else recording.least_risk)]
    row = chosen(comparison.best, recording.least_risk)
    method = method_of(row, comparison.kinds)
    risk = row.held_out if later else recording.least_risk + row["mean"]
    if np.isfinite(risk := _risk_in_regressor(recording, method, risk)):
        scores.append(1 - risk)
        if type(method) in places:
            file, _, name = places[type(method)].rpartition(":")
            calls.append(f"run_path({file!r})[{name!r}].sized({row.step}, {row['size']})")
        else:
            names |= {type(method).__name__, Definition(method).name}
            calls.append(repr(method))
    reading = [
        repr(os.fspath(path)),
        repr(choices.target),
        *(f"{k}={v!r}" for k, v in choices.given().items()),
    ]
    kept = "of the periods that" if recording.panel else "that"
    code = _CODE.format(
        runpy="from runpy import run_path\n" * calls[-1].startswith("run_path"),
        names=", ".join(sorted(names)),
        reading=", ".join(reading),
        source="  # standard input, or put a file's name" * (os.fspath(path) == "-"),
        split=f"n = {recording.rows}  # the rows {kept} are not held out\n" if later else "",
        methods=", ".join(calls),
        X="X[:n]" if later else "X",
        y="y[:n]" if later else "y",
        scored="X[n:], y[n:]" if later else "X, y",
        what="held-out R^2" if later else "R^2",
        figures=", then ".join(f"{score:z.4f}" for score in scores)
        + " (one run of a random order)" * (len(scores) > 1 and Definition(method).is_random),
    )
    return Snippet(code, scores)


def _risk_in_regressor(recording: Recording, method: Method, swept: float) -> float:
    """The sweep's risk, unless the order is drawn or a row is damped; infinite if the run cannot be done."""
    definition = Definition(method)
    if overrides(definition.stepper, Algorithm, "window"):
        return np.inf
    watch = Watch(definition, len(recording.optimum))
    watch.taken(recording.features, recording.response)
    if not (definition.is_random or watch.tally.wild_rows):
        return swept
    from beyond_iid.markov.stream.regressor import StreamRegressor  # scikit-learn takes a second to load

    model = StreamRegressor(method, fit_intercept=False, length=recording.rows)
    try:
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            weights = model.fit(recording.features, recording.response).coef_
    except (ValueError, RuntimeWarning):
        return np.inf
    later = recording.held_out
    return float(later.risk(weights) if later else recording.least_risk + recording.excess_risk(weights))
