from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from beyond_iid.estimates import summarise
from beyond_iid.sketch import AxisHash, L2Hash, SimHash, WindowHash
from beyond_iid.sketch.hasher import MOST_CELLS
from beyond_iid.sketch.hashes import Family
from beyond_iid.sketch.theory.spectrum import TAIL, line_spectrum, mixture_spectrum, space_spectrum
from beyond_iid.studies import Batch, Rows, Task
from beyond_iid.studies.riddle.lsh_kernel.settings import Settings

L2 = L2Hash(width=1.0)
FAMILIES: dict[str, tuple[Family, int]] = {
    "l2": (L2, MOST_CELLS),  # so many cells that different floors all but never share one
    "simhash": (SimHash(), 32),
    "offset": (SimHash(offset=1.0), 32),
}
COUNTED: dict[str, Family] = {
    "simhash": SimHash(),
    "offset": SimHash(offset=4.0),
    "structured": SimHash(offset=4.0, structured=True),
    "l2": L2Hash(width=6.0, projections=2),
    "axis": AxisHash(-1.0, 2.0),
    "window": WindowHash((4, 4), size=2),
}
COUNTED_ROWS, COUNTED_CELLS = 20_000, 8
SHIFT = 25.0
TEST_SIDE = 54  # 53 intervals, a prime, so that the test points fall between those of a grid


def tasks(settings: Settings) -> Iterator[Task]:
    yield from map(Task, (kernel, transforms, rays))
    for family in COUNTED:
        yield Task(families, family=family)
    for dimension in settings.dimensions:
        yield Task(spectrum, dimension=dimension)
        for shift in (0.0, SHIFT):
            yield Task(collisions, dimension=dimension, shift=shift)
    for family in FAMILIES:
        for side in sorted(settings.grid_sides):
            yield Task(approximation, family=family, side=side)


def kernel(settings: Settings, batch: Batch) -> Rows:
    distances = np.geomspace(0.01, 100, 81)
    return {"distance": distances, "closed_form": L2.kernel(distances)}


def families(settings: Settings, batch: Batch, family: str) -> Rows:
    """Collisions of a random image of 4 × 4 pixels with others, from nearly the same to nearly opposite."""
    rng, turns = batch.generator(), np.array([0.0, 0.2, 0.6, 1.2, 2.2])
    first, second = rng.standard_normal((2, 16))
    images = 0.5 + np.outer(np.cos(turns), first) + np.outer(np.sin(turns), second)
    codes = COUNTED[family].draw(16, COUNTED_ROWS, COUNTED_CELLS, rng)(images)
    kernel = COUNTED[family].collision_probability(images[:1], images[1:], COUNTED_CELLS)[0]
    same = codes[1:] == codes[0]
    return pd.DataFrame(map(summarise, same)).assign(events=same.sum(axis=1), kernel=kernel)


def collisions(settings: Settings, batch: Batch, dimension: int, shift: float) -> Rows:
    """Collisions between a point `shift` from the origin and others around it, in random directions."""
    rng, distances = batch.generator(), np.sort(settings.distances)
    directions = rng.standard_normal((1 + len(distances), dimension))
    steps = np.append(shift, distances)[:, None] * directions / np.linalg.norm(directions, axis=1)[:, None]
    points = np.vstack([steps[0], steps[0] + steps[1:]])
    codes = L2.draw(dimension, settings.n_rows, MOST_CELLS, rng)(points)
    same = codes[1:] == codes[0]
    intervals = [summarise(hits) for hits in same]
    rates = {key: [interval[key] for interval in intervals] for key in ("mean", "low", "high")}
    return {"distance": distances, "events": same.sum(axis=1), "closed_form": L2.kernel(distances)} | rates


def spectrum(settings: Settings, batch: Batch, dimension: int) -> Rows:
    frequencies = _frequencies(5 * settings.frequencies)
    return {"frequency": frequencies, "density": [mixture_spectrum(w, dimension) for w in frequencies]}


def transforms(settings: Settings, batch: Batch) -> Rows:
    """The closed form's numerical transform in one dimension and in three, beside the mixture."""
    frequencies = _frequencies(settings.frequencies)
    numerical = {1: partial(line_spectrum, _profile), 3: partial(space_spectrum, _profile, tail=TAIL)}
    return {
        "dimension": np.repeat(list(numerical), len(frequencies)),
        "frequency": np.tile(frequencies, len(numerical)),
        "numerical": [transform(w) for transform in numerical.values() for w in frequencies],
        "mixture": [mixture_spectrum(w, dimension) for dimension in numerical for w in frequencies],
    }


def approximation(settings: Settings, batch: Batch, family: str, side: int) -> Rows:
    """The largest error on the square of a sum of kernels that interpolates the target on a grid."""
    fitted, test = _interpolant(family, _grid(side)), _grid(TEST_SIDE)
    return {"points": side**2, "error": np.abs(fitted(test) - _target(test)).max()}


def rays(settings: Settings, batch: Batch) -> Rows:
    """Whether SimHash ever separates x from 2x, and the error that follows if it does not."""
    inner = _grid(TEST_SIDE) / 2
    hasher = SimHash().draw(2, 200, FAMILIES["simhash"][1], batch.generator())
    gap = np.abs(_target(2 * inner) - _target(inner)).max()
    return {"separated": np.count_nonzero(hasher(inner) != hasher(2 * inner)), "least_error": gap / 2}


def _profile(distance: float) -> float:
    return float(L2.kernel(distance))


def _frequencies(count: int) -> np.ndarray:
    return np.geomspace(0.05, 30, count)


def _grid(side: int) -> np.ndarray:
    ticks = np.linspace(-1, 1, side)
    return np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)


def _target(points: np.ndarray) -> np.ndarray:
    return np.sin(3 * points[:, 0]) * np.cos(2 * points[:, 1])


def _interpolant(name: str, centres: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Least squares, since under SimHash the centres on one ray have the same kernel."""
    family, cells = FAMILIES[name]
    gram = family.collision_probability(centres, centres, cells)
    weights = np.linalg.pinv(gram, rtol=1e-10, hermitian=True) @ _target(centres)
    return lambda points: family.collision_probability(points, centres, cells) @ weights
