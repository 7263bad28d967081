from collections.abc import Iterator
from functools import cache

import pandas as pd

from beyond_iid.baselines.learner import Examples
from beyond_iid.datasets.bundled import mnist_sample
from beyond_iid.results import Parts
from beyond_iid.sketch.inputs import fit_input_map
from beyond_iid.studies import Batch, Rows, Task
from beyond_iid.studies.riddle.protocol import Grid
from beyond_iid.studies.riddle.retention_sample.settings import Settings
from beyond_iid.studies.riddle.updating.definitions import PARITY
from beyond_iid.studies.riddle.updating.methods import compare, grids, summarise
from beyond_iid.studies.riddle.updating.phases import Phase, Retention, hold_out, in_phases

# In single precision the order in which a processor adds changes what a network learns.
PRECISION = "float64"
_NETWORKS = "short", "retrain", "replay"  # as in Table 5, they update the same first networks


def tasks(settings: Settings) -> Iterator[Task]:
    for method in dict.fromkeys(map(_group, offered(settings))):
        yield Task(scores, method=method, replicates=settings.replicates)
    for cells in sorted(settings.plotted_cells):
        yield Task(growth, cells=cells, replicates=settings.replicates)


def scores(settings: Settings, batch: Batch, method: str, timed: bool = False) -> pd.DataFrame:
    """The runs of one method, or of all the networks. See `timings` for their times."""
    benchmark = _benchmark(settings, batch, None if timed else {})
    own = {name: grid for name, grid in offered(settings).items() if _group(name) == method}
    runs = compare(benchmark, own, batch.replicates)
    return runs if timed else _untimed(runs)


def growth(settings: Settings, batch: Batch, cells: int) -> Rows:
    """Our SGD sketch at one R. The plain rule ignores the counters, and nothing else differs."""
    phases = _projected(settings.test_every, settings.validate_every, settings.sizes.components[0])
    benchmark = Retention(phases, batch.random_state, {})
    grid: Grid = {"rows": [settings.sizes.rows], "cells": [cells], "components": [None], "scaling": ["none"]}
    runs = [
        compare(benchmark, {"sketch": {**grid, "rule": [rule]}}, batch.replicates).assign(rule=rule)
        for rule in ("plain", "auto")
    ]
    return _untimed(pd.concat(runs))


def aggregate(parts: Parts, settings: Settings) -> Parts:
    compared = summarise(parts["scores"].assign(row="mnist", scenario="main"), ["row", "scenario", "method"])
    return compared | {"growth": summarise(parts["growth"], ["rule", "cells"])["scores"]}


def offered(settings: Settings) -> dict[str, Grid]:
    """The methods of Table 5 but the pairs sketch, whose solution takes as long on a sample as on it all."""
    every = grids(settings.methods, settings.sizes, PRECISION)
    return {method: grid for method, grid in every.items() if method != "pairs"}


def _group(method: str) -> str:
    return "networks" if method in _NETWORKS else method


def _benchmark(settings: Settings, batch: Batch, first_fits: dict | None) -> Retention:
    return Retention(_phases(settings.test_every, settings.validate_every), batch.random_state, first_fits)


def _untimed(runs: pd.DataFrame) -> pd.DataFrame:
    """Times are left out, so that every run gives the same bytes."""
    return runs.loc[:, ~runs.columns.str.endswith("seconds")]


@cache
def _projected(test_every: int, validate_every: int, components: int) -> list[Phase]:
    """The phases under the sketch's own input map, which no seed and no R changes."""
    phases = _phases(test_every, validate_every)
    project = fit_input_map(phases[0].train.X, "auto", components, 0)
    return [Phase(*(Examples(project(part.X), part.y) for part in vars(one).values())) for one in phases]


@cache
def _phases(test_every: int, validate_every: int) -> list[Phase]:
    pixels, digit = mnist_sample()
    return in_phases(*hold_out(Examples(pixels, digit.astype(str)), test_every), PARITY, validate_every)
