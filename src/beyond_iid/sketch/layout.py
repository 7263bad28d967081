"""What the first examples decide: the input map, the hash's scale, the number of cells, the step's size."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse

from beyond_iid.sketch.coder import Coder
from beyond_iid.sketch.geometry import distances
from beyond_iid.sketch.hasher import Hasher
from beyond_iid.sketch.hashes import AxisHash, Family, L2Hash, SimHash, WindowHash
from beyond_iid.sketch.inputs import InputMap, dense, fit_input_map, ordinary
from beyond_iid.sketch.learner import TrainingData
from beyond_iid.sketch.parameters import Parameters, is_auto
from beyond_iid.sketch.patches import PatchHash, for_square_images
from beyond_iid.sketch.penalty import PROBES
from beyond_iid.sketch.triangle import size_of

REGRESSOR_CELLS = 256
_SAMPLE = 10_000  # examples from which everything here is estimated
_SPARSE_SAMPLE = 2**24  # entries in the sample of sparse input, which is made dense
_PROBES = 256  # examples whose nearest neighbour is found, and bits drawn to compare the two
_NEIGHBOURS_COLLIDE = 1 / 20
_NARROW_REACH = 2.0
_FEWEST_BITS, _MOST_BITS = 8, 16
_MOST_PAIRED = 8192  # cells in all that "auto" gives to counts of pairs, whose solve is cubic in them


def lay_out(
    parameters: Parameters, data: TrainingData, most_cells: int, seed: int
) -> tuple[InputMap, Family, Hasher, float]:
    """Settle each parameter that was left to the data. The number is a `CellLearner`'s disagreement."""
    rng = np.random.default_rng(seed)
    X, targets = sample_of(parameters, data, rng)
    input_map = fit_input_map(X, *_scaling_and_components(parameters), seed)
    mapped, n_cells, disagreement = input_map(X), parameters.n_cells, 0.0
    narrow = not np.ptp(targets)
    if is_auto(n_cells) or (is_auto(parameters.step) and parameters.is_classifier):
        probes, nearest = _neighbours(mapped)
        disagreement = float(np.mean(targets[probes] != targets[nearest]))
    if is_auto(n_cells):
        one_bit = family_for(parameters.hash, mapped, 2, narrow).draw(mapped.shape[1], _PROBES, 2, seed)
        bits = _bits_for(float(np.mean(one_bit(mapped[probes]) == one_bit(mapped[nearest]))))
        n_cells = 2 ** min(bits, most_cells.bit_length())
    family = family_for(parameters.hash, mapped, n_cells, narrow)
    hasher = family.draw(mapped.shape[1], parameters.rows, n_cells, rng)
    return input_map, family, hasher, disagreement


def lay_out_pairs(
    parameters: Parameters, data: TrainingData, n_cells: int, seed: int
) -> tuple[Family | PatchHash, Coder]:
    """The same for counts of pairs. Later data may be unlike the first, so "auto" takes less from it."""
    rng = np.random.default_rng(seed)
    X, targets = sample_of(parameters, data, rng)
    scaling, components = _scaling_and_components(parameters)
    family: Family | PatchHash
    if parameters.family is PatchHash:
        family = for_square_images(X.shape[1]) if isinstance(parameters.hash, str) else parameters.hash
        root = scaling in ("auto", "root")
        input_map = replace(fit_input_map(X, "none" if root else scaling, None, seed), root=root)
    else:
        input_map = fit_input_map(X, scaling, None if is_auto(components) else components, seed)
        narrow = not np.ptp(targets) and input_map.n_outputs <= 16
        family = family_for(parameters.hash, input_map(X), n_cells, narrow)
    return family, Coder(input_map, family.draw(input_map.n_outputs, parameters.rows, n_cells, rng))


def cells_for_pairs(parameters: Parameters) -> int:
    """As given; or the most cells a row, up to 16, whose pairs are quick to solve and fit twice in memory."""
    too_many = (
        parameters.n_cells == REGRESSOR_CELLS
        and 4 * size_of(parameters.rows * parameters.n_cells) > parameters.max_memory
    )
    if not (is_auto(parameters.n_cells) or (too_many and not parameters.is_classifier)):
        return int(parameters.n_cells)
    for n_cells in 16, 8, 4:
        cells = parameters.rows * n_cells
        if cells <= _MOST_PAIRED and 2 * (4 * size_of(cells) + 8 * PROBES * cells) <= parameters.max_memory:
            return n_cells
    return 2


def sample_of(
    parameters: Parameters, data: TrainingData, rng: np.random.Generator, most: int = _SAMPLE
) -> tuple[Any, np.ndarray]:
    """At most so many examples and their targets, and none that is wild if scaling is "auto"."""
    X, targets = data.X, data.targets
    if issparse(X):
        most = int(np.clip(_SPARSE_SAMPLE // X.shape[1], 20, most))
    if len(targets) > most:
        sample = np.sort(rng.choice(len(targets), most, replace=False))
        X, targets = X[sample], targets[sample]
    if parameters.scaling == "auto" and not (kept := ordinary(X)).all():
        X, targets = X[kept], targets[kept]
    return X if parameters.learner == "local" else dense(X), targets  # its map can keep text sparse


def _scaling_and_components(parameters: Parameters) -> tuple[str, int | str | None]:
    kind = parameters.family
    scaling = "root" if kind is WindowHash and parameters.scaling == "auto" else parameters.scaling
    if is_auto(parameters.n_components):
        return scaling, None if kind in (AxisHash, WindowHash) or scaling == "none" else "auto"
    if parameters.n_components is None:
        return scaling, None
    if kind in (WindowHash, PatchHash):
        raise ValueError("a hash for images looks at pixels, so it cannot follow a projection (n_components)")
    return scaling, int(parameters.n_components)


def _neighbours(mapped: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some examples, and the nearest that differs from each."""
    probes = np.arange(0, len(mapped), -(-len(mapped) // _PROBES))
    apart = distances(mapped[probes], mapped, "sqeuclidean")
    return probes, np.where(apart > 0, apart, np.inf).argmin(axis=1)


def _bits_for(agreement: float) -> int:
    """As many bits as leave nearest neighbours together in one row of twenty, if each agrees this often.

    More bits forget less, but a cell that no neighbour shares teaches nothing about new examples.
    """
    bits = math.log(_NEIGHBOURS_COLLIDE) / math.log(np.clip(agreement, 0.5, 0.99))
    return int(np.clip(round(bits), _FEWEST_BITS, _MOST_BITS))


def family_for(name: str | Family, mapped: np.ndarray, n_cells: int, narrow: bool) -> Family:
    """The family called `name`, with parameters that suit these examples.

    They are `narrow` if all have one target, and the data to come is then expected further out.
    """
    if not isinstance(name, str):
        return name
    dimension = mapped.shape[1]
    radius = math.sqrt(np.square(mapped, dtype=float).sum(axis=1).mean()) or 1.0
    if name in ("auto", "simhash"):
        # In many dimensions directions tell points apart. In few, lengths must count too.
        reach = _NARROW_REACH if narrow else min(1.0, 8 / dimension)
        return SimHash(offset=radius * reach, structured=dimension > 16)
    if name == "l2":
        spread = math.sqrt(mapped.var(axis=0, dtype=float).sum()) or 1.0
        return L2Hash(width=2 * spread, projections=max(1, round(math.log2(n_cells) / 2)))
    if name == "axis":
        low, high = mapped.min(axis=0), mapped.max(axis=0)
        return AxisHash(low, high) if (high > low).any() else AxisHash(-radius, radius)
    side = math.isqrt(dimension)
    if side**2 != dimension or side < 2:
        raise ValueError(
            f'hash="window" takes square grey images, and {dimension} features are not one; '
            "pass hash=WindowHash(shape) instead"
        )
    return WindowHash((side, side), size=min(6, max(2, side // 2)))
