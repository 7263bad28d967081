from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from beyond_iid.compare.profile import profile
from beyond_iid.compare.recording import Recording
from beyond_iid.compare.sweep import entries_for, risks, summarised
from beyond_iid.datasets import Series, beijing_pm25, bike_sharing, etth1
from beyond_iid.markov.search import lowest
from beyond_iid.results import Parts
from beyond_iid.studies import Batch, Rows, Task
from beyond_iid.studies.markov.real_streams.settings import (
    ALL_ROWS,
    COLUMNS,
    HELD_OUT,
    INPUTS,
    LAGS_ALONE,
    Settings,
)

_READERS = {reader.__name__: reader for reader in (etth1, bike_sharing, beijing_pm25)}
_CASE = ["series", "inputs", "split"]


def tasks(settings: Settings) -> Iterator[Task]:
    for values in product(settings.series, INPUTS, (ALL_ROWS, HELD_OUT)):
        case: dict[str, Any] = dict(zip(_CASE, values, strict=True))
        yield Task(described, **case)
        yield Task(fixed_runs, **case)
        yield Task(random_runs, **case, replicates=settings.replicates)


def described(settings: Settings, batch: Batch, **case: str) -> Rows:
    data, recording = _load(case["series"], batch.data_folder), _recording(settings, batch, **case)
    found, later = profile(recording), recording.held_out
    return {
        "extent": str(data.extent),
        "shortfall": data.shortfall,
        "rows": found.rows,
        "features": len(found.feature_times),
        "residual_time": found.residual_time,
        "feature_time": max(found.feature_times),
        "least_risk": found.least_risk,
        "drift": found.drift,
        "held_out_deviation": later.deviation if later else np.nan,
    } | {
        f"{name}_rmse": later.error(later.references[name]) if later else np.nan
        for name in ("least_squares", "last_value", "mean")
    }


def fixed_runs(settings: Settings, batch: Batch, **case: str) -> Rows:
    return _runs(settings, batch, _recording(settings, batch, **case), replicate=0, random=False)


def random_runs(settings: Settings, batch: Batch, **case: str) -> Rows:
    recording = _recording(settings, batch, **case)
    return pd.concat(
        _runs(settings, batch, recording, replicate, random=True).assign(replicate=replicate)
        for replicate in batch.replicates
    )


def aggregate(parts: Parts, settings: Settings) -> Parts:
    """Every best setting is that of least excess risk on the fitted rows: held-out rows choose nothing."""
    grid = summarised(pd.concat([parts["random_runs"], parts["fixed_runs"]]), by=_CASE)
    best = lowest(grid, [*_CASE, "algorithm"])
    deviation = best.merge(parts["described"], on=_CASE, how="left").held_out_deviation
    return {
        "described": parts["described"],
        "grid": grid[grid.split == ALL_ROWS].reset_index(drop=True),
        "best": best.assign(rmse=deviation * np.sqrt(best.held_out)),
        "common": lowest(grid[grid.step == settings.common_step], [*_CASE, "algorithm"]),
    }


def _runs(
    settings: Settings, batch: Batch, recording: Recording, replicate: int, random: bool
) -> pd.DataFrame:
    """Each method draws from the start of the replicate's stream, so a new size leaves the others alone."""
    entries = (entry for entry in entries_for(recording.rows, settings.sizes) if entry.is_random == random)
    runs = risks(recording, ((entry, batch.generator(replicate)) for entry in entries), settings.steps)
    return runs if recording.held_out else runs.assign(held_out=np.nan)


def _recording(settings: Settings, batch: Batch, series: str, inputs: str, split: str) -> Recording:
    """A lag counts the file's rows, those without a reading too, as in `beyond-iid compare`."""
    data = _load(series, batch.data_folder)
    target = pd.Series(data.target, index=data.positions)
    lags = [target.reindex(target.index - lag).to_numpy() for lag in settings.lags if inputs != COLUMNS]
    features = np.column_stack(lags if inputs == LAGS_ALONE else [data.features, *lags])
    kept, holdout = ~np.isnan(features).any(axis=1), settings.holdout if split == HELD_OUT else None
    return Recording(features[kept], target[kept], holdout, previous=target.shift()[kept])


@cache
def _load(series: str, data_folder: Path | None) -> Series:
    return _READERS[series](data_folder)
