from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from beyond_iid.datasets.bundled import boston
from beyond_iid.estimates import estimate
from beyond_iid.results import Parts
from beyond_iid.sketch.hashes import Family, SimHash
from beyond_iid.sketch.regressor import SketchRegressor
from beyond_iid.studies.riddle.sketch_size.settings import Settings, Size
from beyond_iid.studies.tasks import Batch, Rows, Task

HASHES: dict[str, str | Family] = {"simhash": SimHash(), "offset": "simhash", "l2": "l2", "axis": "axis"}
CELL_BYTES = np.dtype(np.float32).itemsize


def tasks(settings: Settings) -> Iterator[Task]:
    yield Task(splits, replicates=settings.repeats, batch_size=1)


def splits(settings: Settings, batch: Batch) -> Rows:
    """One round of cross-validation. All sketches meet the same splits, so their differences are precise.

    The splits belong to the benchmark, like any fixed test set. The seed draws only the hash functions.
    """
    X, price = boston()
    (replicate,) = batch.replicates
    fold_of = np.random.default_rng(replicate).permutation(len(X)) % settings.folds
    seeds = batch.generator(replicate).integers(2**31, size=settings.folds)
    return pd.DataFrame(
        {"replicate": replicate, "fold": fold, "family": family, **dict(size)}
        | {"error": _error(X, price, fold_of == fold, family, size, seeds[fold])}
        for fold, family, size in product(range(settings.folds), settings.families, settings.sizes)
    )


def _error(X: np.ndarray, price: np.ndarray, test: np.ndarray, family: str, size: Size, seed: int) -> float:
    model = SketchRegressor(
        size.rows, size.cells, HASHES[family], scaling="standard", solver="ridge", random_state=seed
    )
    return np.abs(model.fit(X[~test], price[~test]).predict(X[test]) - price[test]).mean()


def aggregate(parts: Parts, settings: Settings) -> Parts:
    errors = estimate(parts["splits"], "error", by=["family", "cells", "rows"])
    sizes = pd.DataFrame(map(dict, settings.sizes))
    sizes["megabytes"] = CELL_BYTES * sizes.cells * sizes.rows / 1e6
    return {"errors": errors.merge(sizes), "sizes": sizes, "growth": _growth(parts["splits"])}


def _growth(splits: pd.DataFrame) -> pd.DataFrame:
    """The change in error, split by split, between two sizes that share R or share L."""
    pairs = splits.merge(splits, on=["replicate", "fold", "family"], suffixes=("", "_after"))
    more_rows = (pairs.cells == pairs.cells_after) & (pairs.rows < pairs.rows_after)
    more_cells = (pairs.rows == pairs.rows_after) & (pairs.cells < pairs.cells_after)
    pairs = pairs.assign(change=pairs.error_after - pairs.error)[more_rows | more_cells]
    return estimate(pairs, "change", by=["family", "cells", "rows", "cells_after", "rows_after"])
