from collections.abc import Iterator
from copy import copy
from functools import cache

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from beyond_iid.estimates import estimate
from beyond_iid.results import Parts
from beyond_iid.sketch import SimHash, SketchClassifier
from beyond_iid.sketch.theory.forgetting import logistic_loss, movement_bound
from beyond_iid.studies import Batch, Rows, Task
from beyond_iid.studies.riddle.forgetting_bound.exact import CLASSES, TWIN_RULES, least_squares, twins
from beyond_iid.studies.riddle.forgetting_bound.settings import Settings
from beyond_iid.studies.riddle.samples import digits, tracts

# G for the logistic loss. With one label the output only moves towards it, so the first slope is the largest.
GRADIENTS = {"one": 0.5, "both": 1.0}
RULES = ("plain", "auto")
WATCHED = slice(None, None, 5)  # the original images at which the update's effect is measured
MEASURES = ["loss_rise", "change", "change_bound", "unchanged", "certified", "certified_by_paper"]


def tasks(settings: Settings) -> Iterator[Task]:
    yield Task(least_squares)
    for classes in CLASSES:
        yield from (Task(twins, classes=classes, rule=rule) for rule in TWIN_RULES)
    for labels in GRADIENTS:
        for rate in sorted(settings.rates):
            yield Task(from_zero, labels=labels, rate=rate, replicates=settings.rate_replicates)
    for cells in sorted(settings.cell_counts):
        yield Task(updates, cells=cells, replicates=settings.replicates)


def from_zero(settings: Settings, batch: Batch, labels: str, rate: float) -> Rows:
    """f at each query, over the bound. The sign is such that moving towards the label False is positive."""
    X, price, queries = tracts()
    y = price > np.median(price) if labels == "both" else np.zeros(len(X), bool)
    cells, step = settings.rate_cells, rate / len(X)
    kernel = SimHash().collision_probability(queries, X, cells)
    bound = movement_bound(kernel, settings.epochs, step, GRADIENTS[labels])
    models = (_plain_sketch(settings, cells, step, batch.random_state(r)) for r in batch.replicates)
    return {
        "replicate": np.repeat(batch.replicates, len(queries)),
        "tract": np.tile(np.arange(len(queries)), len(batch.replicates)),
        "examples": len(X),
        "ratio": np.concatenate([-model.fit(X, y).decision_function(queries) / bound for model in models]),
    }


def updates(settings: Settings, batch: Batch, cells: int) -> Rows:
    """What plain SGD, and our update, do to each watched image."""
    X, odd, original = _projected_digits(settings.components)
    watched, labels, step = X[original][WATCHED], odd[original][WATCHED], cells**0.5
    kernel = SimHash().collision_probability(watched, X[~original], cells)
    bound = movement_bound(kernel, settings.epochs, step, GRADIENTS["both"])
    frames = []
    for replicate in batch.replicates:
        model = _plain_sketch(settings, cells, step, batch.random_state(replicate))
        before = model.fit(X[original], odd[original]).decision_function(watched)
        for rule in RULES:
            updated = copy(model).set_params(update_rule=rule).update(X[~original], odd[~original])
            effects = _effects(updated, watched, labels, before)
            frames.append(effects.assign(replicate=replicate, rule=rule, bound=bound))
    return pd.concat(frames)


def aggregate(parts: Parts, settings: Settings) -> Parts:
    ratios = estimate(parts["from_zero"], "ratio", by=["labels", "rate", "examples", "tract"])
    runs = parts["updates"].eval("change = abs(move)").eval("certified_by_paper = lead > bound")
    return {part: parts[part] for part in ("twins", "least_squares")} | {
        "ratios": ratios,
        "typical_ratio": _typical_ratio(parts["from_zero"]),
        "means": _means(runs),
        "faults": _faults(runs),
    }


def _plain_sketch(settings: Settings, cells: int, step: float, seed: int) -> SketchClassifier:
    """The sketch of the theorems: Gaussian SimHash on the input as it is, and SGD at a constant step."""
    training = {"step": step, "epochs": settings.epochs, "decay": False}
    return SketchClassifier(settings.n_rows, cells, SimHash(), scaling="none", random_state=seed).set_params(
        **training
    )


@cache
def _projected_digits(components: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    pixels, odd, original = digits()
    first = pixels[original]
    directions = eigh(-(first.T @ first), subset_by_index=(0, components - 1))[1]
    signs = np.sign(directions[np.abs(directions).argmax(axis=0), np.arange(components)])  # LAPACK's are free
    return pixels @ (directions * signs), odd, original


def _effects(model: SketchClassifier, X: np.ndarray, labels: np.ndarray, before: np.ndarray) -> pd.DataFrame:
    after = model.decision_function(X)
    effects = {
        "image": np.arange(len(X)),
        "lead": np.abs(before),
        "move": after - before,
        "loss_rise": logistic_loss(after, labels) - logistic_loss(before, labels),
        "change_bound": model.change_bound(X),
        "unchanged": (after > 0) == (before > 0),
        "certified": model.certify(X),
    }
    return pd.DataFrame(effects)


def _typical_ratio(runs: pd.DataFrame) -> pd.DataFrame:
    """|E f| over the bound, averaged over queries. The sign of E f is taken from all the replicates."""
    keys = ["labels", "rate"]
    sign = np.sign(runs.groupby([*keys, "tract"]).ratio.transform("mean"))
    by_sketch = runs.assign(ratio=sign * runs.ratio).groupby([*keys, "replicate"]).ratio.mean()
    return estimate(by_sketch.reset_index(), "ratio", by=keys)


def _means(runs: pd.DataFrame) -> pd.DataFrame:
    """Each measure's estimate over replicates. Images share a sketch, so they are averaged first."""
    keys = ["rule", "cells", "replicate"]
    by_sketch = runs.groupby(keys)[MEASURES].mean().reset_index().melt(keys, var_name="measure")
    bounds = runs.groupby("cells").bound.mean().reset_index()
    return estimate(by_sketch, "value", by=["measure", "rule", "cells"]).merge(bounds)


def _faults(runs: pd.DataFrame) -> pd.DataFrame:
    faults = {
        "outputs": len(runs),
        "beyond_bound": (runs.change > runs.change_bound).sum(),
        "certified": runs.certified.sum(),
        "certified_wrongly": (runs.certified & ~runs.unchanged).sum(),
    }
    return pd.DataFrame([faults])
