from collections.abc import Iterator

import numpy as np
from scipy.special import gammaln

from beyond_iid.estimates import estimate
from beyond_iid.results import Parts
from beyond_iid.sketch import SimHash, SketchClassifier
from beyond_iid.studies import Batch, Rows, Task
from beyond_iid.studies.riddle.counter_shift.settings import Settings
from beyond_iid.studies.riddle.samples import digits


def tasks(settings: Settings) -> Iterator[Task]:
    yield Task(counters)
    for cells in sorted(settings.cell_counts):
        yield Task(rows, cells=cells)


def counters(settings: Settings, batch: Batch) -> Rows:
    """A model's own counters, before and after an update. Rows are alike, so any are a random choice."""
    pixels, odd, original = digits()
    model = SketchClassifier(
        settings.shown_rows,
        settings.shown_cells,
        SimHash(),
        scaling="none",
        step=1,  # training does not touch the counters
        epochs=1,
        random_state=batch.random_state(),
    )
    before = model.fit(pixels[original], odd[original]).counters()
    after = model.update(pixels[~original], odd[~original]).counters()
    row, cell = np.indices(before.shape).reshape(2, -1)
    hits = model.codes(pixels)[:, row] == cell
    counted = {
        "counted_original": hits[original].sum(axis=0),
        "counted_arrivals": hits[~original].sum(axis=0),
    }
    return {
        "row": row,
        "cell": cell,
        "original": before.ravel(),
        "arrivals": (after - before).ravel(),
    } | counted


def rows(settings: Settings, batch: Batch, cells: int) -> Rows:
    """Each row's two counters compared, and those of a random split of the images into the same sizes.

    The surprise is the random split's distance less its exact expectation.
    """
    pixels, _, original = digits()
    rng = batch.generator()
    codes = SimHash().draw(pixels.shape[1], settings.n_rows, cells, rng)(pixels).T
    distance, apart = np.transpose([_compare(row, original) for row in codes])
    control = [_compare(row, rng.permutation(original))[0] for row in codes]
    surprise = np.subtract(control, [_expected_distance(row, original) for row in codes])
    return {"distance": distance, "control": control, "surprise": surprise, "apart": apart}


def aggregate(parts: Parts, settings: Settings) -> Parts:
    measures = parts["rows"].melt("cells", var_name="measure")
    return parts | {"means": estimate(measures, "value", by=["measure", "cells"])}


def _compare(codes: np.ndarray, original: np.ndarray) -> tuple[float, float]:
    """The total variation distance, and the share of the update in cells with no original example."""
    used, cell = np.unique(codes, return_inverse=True)
    old, new = (np.bincount(cell[side], minlength=len(used)) / side.sum() for side in (original, ~original))
    return np.abs(old - new).sum() / 2, new[old == 0].sum()


def _expected_distance(codes: np.ndarray, original: np.ndarray) -> float:
    """A random split makes a cell's count hypergeometric. Its mean absolute deviation has a closed form."""
    sizes, old, new = np.unique(codes, return_counts=True)[1], original.sum(), (~original).sum()
    above = sizes * old // len(codes) + 1  # the least count above the mean
    ways = _log_choose(old, above) + _log_choose(new, sizes - above) - _log_choose(len(codes), sizes)
    deviations = 2 * above * (new - sizes + above) / len(codes) * np.exp(ways)
    return deviations.sum() * (1 / old + 1 / new) / 2


def _log_choose(total: int, chosen: np.ndarray) -> np.ndarray:
    return gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1)
