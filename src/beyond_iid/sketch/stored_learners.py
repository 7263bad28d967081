"""Each kind of learner as plain arrays, and facts for a file's header; and back again.

The kernels do not check their indices, so everything that they will index is checked on loading.
"""

import math
from collections.abc import Callable
from dataclasses import fields
from decimal import Decimal
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from beyond_iid.sketch.cells import BLANK, CellStore, zero_store
from beyond_iid.sketch.coder import Coder
from beyond_iid.sketch.counting import PairLearner
from beyond_iid.sketch.discriminants import BITS, PLACE, PLACE_BITS
from beyond_iid.sketch.features import MOST_FEATURES, FeatureMap
from beyond_iid.sketch.hasher import MOST_CELLS, TAPS, Hasher
from beyond_iid.sketch.inputs import InputMap
from beyond_iid.sketch.learner import TrainingData, width_of
from beyond_iid.sketch.local import LocalLearner
from beyond_iid.sketch.pairs import Hashed, Solution, Tuning
from beyond_iid.sketch.parameters import HASHES
from beyond_iid.sketch.patches import Pooler
from beyond_iid.sketch.penalty import PROBES
from beyond_iid.sketch.segments import MOST_SEGMENTS, LocalCells, Segment
from beyond_iid.sketch.stepping import CellLearner
from beyond_iid.sketch.triangle import size_of
from beyond_iid.sketch.words import WordTotals

CHANGES_NO_RESULT = True

_CELL_NUMBERS = ("disagreement", "seed", "examples", "step", "by_ridge", "penalty", "unit", "intercept")
_LOCAL_NUMBERS = ("seed", "unit", "penalty", "tabular", "faded", "mapped_from")
_SPARSE = ("data", "indices", "indptr")
_SHRINK = 0.25  # of a solved table to which cells add, so that a few of them can outvote it
_ARRAYS = {  # name: type, dimensions
    "centre": (np.float64, 1),
    "scale": (np.float64, 1),
    "components": (np.float64, 2),
    "columns": (np.uint32, 3),
    "weights": (np.float32, 3),
    "thresholds": (np.float32, 2),
    "rotation": (np.float32, 2),
    "salts": (np.uint64, 1),
    "starts": (np.int64, 1),
    "codes": (np.int32, 1),
    "counts": (np.uint32, 1),
    "drift": (np.float32, 1),
    "values": (np.float32, 2),
    "filters": (np.float32, 5),
    "blocks": (np.int64, 2),
    "sums": (np.float64, 2),
    "probes": (np.float64, 2),
    "visits": (np.int64, 1),
    "members": (np.int64, 1),
    "table": (np.float64, 2),
    "targets": (np.float64, 1),
    "shares": (np.float64, 1),
    "constant": (np.bool_, 1),
    "chosen": (np.int64, 1),
    "tallies": (np.float64, 2),
}

Reader = Callable[[str], np.ndarray]
Facts = dict[str, Any]


def put_learner(learner: Any, prefix: str, arrays: dict[str, Any]) -> Facts:
    """Add the arrays of a learner, or of a `Solution`, to `arrays`. Return what the header says of it."""
    if learner is None:
        return {"kind": "lost"}
    coder = learner.coder if isinstance(learner, Solution) else learner
    parts = vars(coder.input_map) | vars(coder.hasher)
    facts, own = _WRITERS[type(learner)](learner)
    own |= {name: array for name, array in parts.items() if name in _ARRAYS}
    arrays |= {prefix + name: array for name, array in own.items() if array is not None}
    if isinstance(learner, CellLearner) and learner.base:
        facts["base"] = put_learner(learner.base[0], f"{prefix}base_", arrays) | {"places": learner.base[1]}
    hashing = {"prefix": prefix, "n_cells": coder.hasher.n_cells, "root": coder.input_map.root}
    if isinstance(coder.hasher, Pooler):
        hashing |= {"image": parts["shape"], "n_rows": parts["n_rows"]}
    return facts | {"prefix": prefix, "coder": hashing, "hash": getattr(learner, "family", None)}


def learner_from(facts: Facts, n_features: int, stored: Reader, beside: Any = None) -> Any:
    """What `put_learner` was given. Cells that hold no scores take those of the counts `beside` them."""
    if facts["kind"] == "lost":
        return None
    read, classes = _under(stored, facts["prefix"]), facts["classes"]
    if facts["kind"] == "local":
        return _local(facts, n_features, read)
    coder = _coder(facts["coder"], n_features, _under(stored, facts["coder"]["prefix"]))
    if facts["kind"] == "table":
        require(classes == (facts["totals"] and len(facts["totals"])), "classes")
        return _table(coder, facts["intercept"], facts["solved_at"], facts["totals"], read)
    if facts["kind"] == "counts":
        return _counts(facts, coder, classes, read)
    require(facts["kind"] == "cells", "solver")
    base = None
    if facts.get("unscored"):
        table = beside.table
        base = table._replace(values=_SHRINK * table.values), np.arange(classes)
    elif facts["base"]:
        base = learner_from(facts["base"], n_features, stored), _places(facts["base"]["places"], classes)
        require(isinstance(base[0], Solution) and len(base[1]) == base[0].values.shape[1], "base")
    hasher: Any = coder.hasher
    numbers = {name: facts[name] for name in _CELL_NUMBERS}
    store = _store(hasher, width_of(classes), read, scored=not facts.get("unscored"))
    places, family = _places(facts["places"], classes), family_from(facts["hash"])
    return CellLearner(
        coder.input_map, family, hasher, store=store, classes=classes, places=places, base=base, **numbers
    )


def family_from(stored: Facts) -> Any:
    family = HASHES[stored["family"]]
    return family(**{field.name: stored[field.name] for field in fields(family)})


def require(sound: Any, part: str) -> None:
    if not sound:
        raise ValueError(f"bad {part}")


def _put_local(learner: LocalLearner) -> tuple[Facts, Facts]:
    cells, held = learner.cells, learner.held
    facts = {"kind": "local", "classes": len(learner.tallies), "held": held is not None}
    facts |= {name: getattr(cells, name) for name in ("depths", "widths", "factors")}
    own = {"tallies": learner.tallies}
    for i, part in enumerate(cells.segments):
        own |= {f"{i}_{name}": array for name, array in part._asdict().items()}
    if held is not None:
        own |= {"targets": held.targets, "shares": held.weights}
        own |= {f"held_{part}": getattr(held.X, part) for part in _SPARSE}
    if words := learner.words:
        facts["words"] = {name: getattr(words, name) for name in ("sizes", "factors", "vocabulary", "bits")}
        own |= {
            f"words_{name}_{i}": a for name in ("keys", "totals") for i, a in enumerate(getattr(words, name))
        }
    return facts | {name: getattr(learner, name) for name in _LOCAL_NUMBERS}, own


def _put_cells(learner: CellLearner) -> tuple[Facts, Facts]:
    facts = {name: getattr(learner, name) for name in (*_CELL_NUMBERS, "classes", "places")}
    store = learner.whole_store()
    values = store.values[:, : width_of(learner.classes)]
    return facts | {"kind": "cells", "base": None}, vars(store) | {"values": values}


def _put_table(table: Solution) -> tuple[Facts, Facts]:
    facts = {"kind": "table", "intercept": table.intercept, "solved_at": table.penalty}
    classes = None if table.class_totals is None else len(table.class_totals)
    return facts | {"classes": classes, "totals": table.class_totals}, {"table": table.values}


def _put_counts(counts: PairLearner) -> tuple[Facts, Facts]:
    listed = counts.listed
    facts: Facts = {"kind": "counts", "penalty": counts.penalty, "centred": counts.centred, "listed": listed}
    facts["classes"] = None if counts.members is None else len(counts.members)
    facts["solved_at"] = counts.table.penalty if counts.solved else None
    own: Facts = {"sums": counts.sums, "visits": counts.visits, "members": counts.members}
    own["table"] = counts.table.values if facts["solved_at"] else None
    if counts.tuning is None:
        return facts, own | dict(zip(("listed", "targets", "shares"), counts.pairs, strict=True))
    facts["moments"] = list(map(str, counts.tuning.moments))
    return facts, own | {"triangle": counts.pairs, "probes": counts.tuning.probes}


_WRITERS: dict[type, Callable[[Any], tuple[Facts, Facts]]] = {
    LocalLearner: _put_local,
    CellLearner: _put_cells,
    PairLearner: _put_counts,
    Solution: _put_table,
}


def _under(stored: Reader, prefix: str) -> Reader:
    def read(name: str) -> np.ndarray:
        array = stored(prefix + name)
        require(name not in _ARRAYS or (array.dtype, array.ndim) == _ARRAYS[name], name)
        return array

    return read


def _places(stored: list[int], classes: int | None) -> np.ndarray:
    require(_within(np.array(stored, int), classes or 0), "classes")
    return np.array(stored, int)


def _within(numbers: np.ndarray, end: int) -> bool:
    return bool(((numbers >= 0) & (numbers < end)).all())


def _local(facts: Facts, n_features: int, read: Reader) -> LocalLearner:
    chosen = read("chosen")
    require(_within(chosen, n_features), "input map")
    centre, scale, components = _map_arrays(len(chosen) or n_features, read)
    input_map = FeatureMap(bool(facts["coder"]["root"]), centre, scale, read("constant"), components, chosen)
    k, classes, tallies = input_map.n_outputs, facts["classes"], read("tallies")
    require(0 < k <= MOST_FEATURES and input_map.constant.shape == centre.shape, "input map")
    hasher = _hasher(k, 2**BITS, read)
    depths, widths = np.array(facts["depths"], int), np.array(facts["widths"], int)
    require(depths.shape == widths.shape == (hasher.n_rows,), "depths")
    require(_within(depths, BITS + 1) and _within(widths - 1, k), "depths")
    factors = np.array(facts["factors"], float)
    require(factors.ndim == 1 and len(factors) <= MOST_SEGMENTS and (factors >= 0).all(), "segments")
    require(tallies.shape == (classes, 2) and (len(factors) or not tallies.any()), "tallies")
    require(0 < facts["penalty"] < math.inf and 0 < facts["unit"] < math.inf, "penalty")
    parts = (Segment(*(read(f"{i}_{name}") for name in Segment._fields)) for i in range(len(factors)))
    cells = LocalCells(
        depths, widths, tuple(_checked(part, k, len(depths), classes) for part in parts), factors
    )
    held, words = None, _words(facts["words"], classes, read) if len(chosen) else None
    if facts["held"]:
        targets, weights = read("targets"), read("shares")
        rows = csr_array(tuple(read(f"held_{part}") for part in _SPARSE), (len(targets), n_features))
        rows.check_format()
        held = TrainingData(rows, targets, weights)
        require(_within(targets, classes) and weights.shape == targets.shape, "held examples")
    numbers = {name: facts[name] for name in _LOCAL_NUMBERS}
    family = family_from(facts["hash"])
    return LocalLearner(
        input_map, hasher, family, cells=cells, tallies=tallies, words=words, held=held, **numbers
    )


def _words(facts: Facts, classes: int, read: Reader) -> WordTotals:
    factors, sizes = tuple(map(float, facts["factors"])), np.array(facts["sizes"], float)
    keys = tuple(read(f"words_keys_{i}") for i in range(len(factors)))
    totals = tuple(read(f"words_totals_{i}") for i in range(len(factors)))
    words = WordTotals(sizes, keys, totals, factors, facts["vocabulary"], facts["bits"])
    require(words.fits(classes) and words.bits in range(41), "words")
    return words


def _checked(part: Segment, k: int, rows: int, classes: int) -> Segment:
    like = Segment.listing(np.zeros((0, k), np.float32), np.zeros(0), np.zeros(0), np.zeros((0, 1), np.int64))
    for name, array, pattern in zip(Segment._fields, part, like, strict=True):
        require((array.dtype, array.shape[1:]) == (pattern.dtype, pattern.shape[1:]), name)
    require(len(part.features) == len(part.labels) == len(part.weights), "listed examples")
    require(len(part.keys) == len(part.scatters) == len(part.starts) - 1, "summed cells")
    require(part.starts[0] == 0 and part.starts[-1] == len(part.sums) == len(part.summed_labels), "starts")
    require(_within(part.labels, classes) and _within(part.summed_labels, classes), "labels")
    require(_within(part.entries & PLACE, len(part.labels)), "entries")
    require(_within(np.append(part.entries >> PLACE_BITS, part.keys), rows << BITS), "keys")
    require(all((np.diff(order) >= 0).all() for order in (part.entries, part.keys, part.starts)), "order")
    return part


def _table(coder: Coder, intercept: float, penalty: float, totals: Any, read: Reader) -> Solution:
    values = read("table")
    require(values.shape == (coder.cells, 1 if totals is None else len(totals)), "table")
    require(math.isfinite(intercept), "intercept")
    require(0 < penalty < math.inf, "penalty")
    return Solution(coder, values, intercept, penalty, None if totals is None else np.asarray(totals, float))


def _counts(facts: Facts, coder: Coder, classes: int | None, read: Reader) -> PairLearner:
    sums, visits, members = read("sums"), read("visits"), None if classes is None else read("members")
    require(sums.shape == (coder.cells + 1, 2 if classes is None else classes), "sums")
    require(visits.shape == sums.shape[:1] and visits.min() >= 0, "visits")
    require(members is None or (members.shape == sums.shape[1:] and members.sum() == visits[-1]), "members")
    require(facts["penalty"] is None or 0 < facts["penalty"] < math.inf, "penalty")
    pairs: np.ndarray | Hashed
    tuning = None
    if facts["listed"]:
        pairs = codes, targets, shares = Hashed(read("listed"), read("targets"), read("shares"))
        none = PairLearner.empty(coder, None).pairs[0]
        require(codes.dtype == none.dtype and codes.shape == (visits[-1], none.shape[1]), "listed examples")
        require(coder.pooled or (codes < coder.hasher.n_cells).all(), "listed examples")
        require(targets.shape == shares.shape == codes.shape[:1] and (shares > 0).all(), "listed examples")
        require(classes is None or np.isin(targets, np.arange(classes)).all(), "listed examples")
    else:
        pairs = triangle = read("triangle")
        require(triangle.dtype in (np.uint16, np.uint32, np.float64), "triangle")
        require(triangle.shape == (size_of(coder.cells),), "triangle")
        tuning = Tuning(read("probes"), tuple(map(Decimal, facts["moments"])))
        require(tuning.probes.shape == (len(sums), PROBES), "probes")
        require(len(tuning.moments) == (3 if classes is None else 0), "moments")
        # Sums of products of three floats have no digit outside this range.
        require(all(m.is_finite() and abs(m.adjusted()) < 4000 for m in tuning.moments), "moments")
    settings, family = (facts["penalty"], bool(facts["centred"])), family_from(facts["hash"])
    counts = PairLearner(coder, *settings, sums, visits, members, pairs, tuning, family=family)
    if facts["solved_at"]:
        vars(counts)["table"] = _table(
            coder, counts.intercept, facts["solved_at"], classes and sums[-1], read
        )
    return counts


def _map_arrays(n_features: int, read: Reader) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    centre, scale, components = read("centre"), read("scale"), read("components")
    require(len(centre) == len(scale) == len(components) == n_features and (scale > 0).all(), "input map")
    return centre, scale, components


def _coder(facts: Facts, n_features: int, read: Reader) -> Coder:
    input_map = InputMap(bool(facts["root"]), *_map_arrays(n_features, read))
    if "image" in facts:
        return Coder(input_map, _pooler(input_map.n_outputs, facts, read))
    return Coder(input_map, _hasher(input_map.n_outputs, facts["n_cells"], read))


def _pooler(n_features: int, facts: Facts, read: Reader) -> Pooler:
    (height, width, channels), n_rows = facts["image"], facts["n_rows"]
    filters, blocks = read("filters"), read("blocks")
    sizes = height, width, channels, n_rows
    require(all(isinstance(size, int) and size > 0 for size in sizes), "image")
    require(height * width * channels == n_features, "image")
    require(filters.size and filters.shape[2:4] == (channels, filters.shape[4]), "filters")
    require(2 ** filters.shape[1] == facts["n_cells"] <= MOST_CELLS, "filters")
    top, bottom, left, right = blocks.T
    inside = (
        (top >= 0) & (top < bottom) & (bottom <= height) & (left >= 0) & (left < right) & (right <= width)
    )
    require(inside.all() and n_rows <= len(filters) * len(blocks), "blocks")
    return Pooler((height, width, channels), n_rows, filters, blocks)


def _hasher(n_features: int, n_cells: int, read: Reader) -> Hasher:
    columns, weights, thresholds, rotation, salts = (read(field.name) for field in fields(Hasher)[2:])
    size = rotation.shape[1] if len(rotation) else n_features
    require(columns.shape == weights.shape and weights.shape[:2] == thresholds.shape, "hash functions")
    require(columns.shape[2] % TAPS == 0 and columns.max() < size and size >= n_features, "columns")
    require(len(rotation) == 0 or size == 4 ** (size.bit_length() // 2), "rotation")
    require(isinstance(n_cells, int) and 2 <= n_cells <= MOST_CELLS, "n_cells")
    require(len(salts) == len(columns) if len(salts) else n_cells == 2 ** columns.shape[1], "n_cells")
    return Hasher(n_features, n_cells, columns, weights, thresholds, rotation, salts)


def _store(hasher: Any, outputs: int, read: Reader, scored: bool) -> CellStore:
    starts, codes, counts, drift, values = map(read, ("starts", "codes", "counts", "drift", "values"))
    require(isinstance(hasher, Hasher), "hash functions")
    require(len(starts) == hasher.n_rows + 1 and starts[-1] == len(codes) and starts[0] == 0, "starts")
    blanks = np.flatnonzero(codes == BLANK)
    require(np.array_equal(blanks, starts[:-1]) and codes.max() < hasher.n_cells, "codes")
    require(((codes[1:] > codes[:-1]) | (codes[1:] == BLANK)).all(), "codes")
    require(counts.shape == drift.shape == codes.shape, "counts")
    require(values.shape == (len(codes), outputs if scored else 1), "values")
    store = zero_store(starts, codes, counts, outputs)
    store.values[:, :outputs], store.drift[:] = values, drift
    return store
