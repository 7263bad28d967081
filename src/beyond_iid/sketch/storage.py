"""A saved model: a NumPy .npz archive of plain arrays, one of which is a JSON header. Nothing is pickled.

The header describes the estimator and up to three learners: its own, the one before its last change, and a
second that a file of format 2 held. Each learner's arrays have a prefix, and a shared one is stored once.
"""

import json
import os
import shutil
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from beyond_iid._support.arguments import require_memory
from beyond_iid._support.files import atomic
from beyond_iid.sketch.learner import PreviousModel
from beyond_iid.sketch.old_formats import as_format_3
from beyond_iid.sketch.parameters import HASHES
from beyond_iid.sketch.stored_learners import family_from, learner_from, put_learner, require

CHANGES_NO_RESULT = True
FORMAT = "beyond-iid sketch"
VERSION = 3

_ESTIMATORS = ("SketchClassifier", "SketchRegressor")
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    ArithmeticError,
    RuntimeError,
    MemoryError,
)


def save(model: Any, path: str | os.PathLike[str]) -> None:
    arrays: dict[str, Any] = {}
    facts, first = _header(model, arrays), {id(array): name for name, array in reversed(arrays.items())}
    facts["aliases"] = {name: first[id(array)] for name, array in arrays.items() if first[id(array)] != name}
    header = json.dumps(facts, default=_plain).encode()
    arrays = {name: arrays[name] for name in first.values()}
    if Path(path).is_dir():
        raise IsADirectoryError(f"cannot save to {path}: it is a folder")
    if not Path(path).parent.is_dir():
        raise FileNotFoundError(f"cannot save to {path}: the folder {Path(path).parent} does not exist")
    target = Path(os.path.realpath(path))  # a symbolic link stays, and its file is replaced
    with atomic(target) as unfinished, unfinished.open("wb") as file:
        if target.exists():
            shutil.copymode(target, unfinished)
        np.savez(file, allow_pickle=False, header=np.frombuffer(header, np.uint8), **arrays)


def load(kind: type, path: str | os.PathLike[str], solver: str | None) -> Any:
    with Path(path).open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            header = json.loads(_array(archive, "header").tobytes())
            require(header["format"] == FORMAT, "format")
            version, estimator = header["version"], header["estimator"]
        except _DAMAGE as error:
            raise ValueError(f"{path} is not a saved sketch, or is truncated") from error
        if version not in (1, 2, VERSION):
            raise ValueError(
                f"{path} has format version {version}; this release reads versions 1 to {VERSION}"
            )
        if estimator != _name(kind):
            raise ValueError(f"{path} holds a {estimator}, not a {_name(kind)}")
        require_memory(f"the model in {path}", sum(member.file_size for member in archive.infolist()))
        try:
            model = _restore(kind, header if version == VERSION else as_format_3(header), archive)
        except _DAMAGE as error:
            raise ValueError(f"{path} is a damaged sketch file: {error}") from error
    if solver not in (None, model.solver_):
        if model._second_learner is None or model._second_learner.solver != solver:
            raise ValueError(f"{path} holds no model with solver={solver!r}, but one with {model.solver_!r}")
        model._learner, model._second_learner, model.solver = model._second_learner, model._learner, solver
        model._previous_model = PreviousModel(None, model._classes) if solver == "pairs" else None
    return model


def _name(kind: type) -> str:
    return next(base.__name__ for base in kind.__mro__ if base.__name__ in _ESTIMATORS)


def _header(model: Any, arrays: dict[str, Any]) -> dict[str, Any]:
    """Add the learners' arrays to `arrays`, and return all else."""
    parameters, previous = model.get_params(deep=False), model._previous_model
    if isinstance(parameters.get("class_weight"), Mapping):  # JSON would turn its keys into text
        parameters["class_weight"] = list(parameters["class_weight"].items())
    return {
        "format": FORMAT,
        "version": VERSION,
        "estimator": _name(type(model)),
        "parameters": parameters,
        "n_features": model.n_features_in_,
        "feature_names": getattr(model, "feature_names_in_", None),
        "classes": _put_labels(model._classes),
        "learner": put_learner(model._learner, "", arrays),
        "second": model._second_learner and put_learner(model._second_learner, "second_", arrays),
        "previous": previous
        and put_learner(previous.source, "previous_", arrays) | {"labels": _put_labels(previous.classes)},
    }


def _put_labels(labels: np.ndarray | None) -> dict[str, Any] | None:
    return None if labels is None else {"labels": labels, "type": labels.dtype.str}


def _plain(value: Any) -> Any:
    """The JSON form of what JSON does not know."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, np.random.RandomState):
        return None  # its only use, the model's seed, is stored
    for name, family in HASHES.items():
        if type(value) is family:
            return {"family": name, **asdict(value)}
    raise ValueError(f"cannot save {value!r}: labels and parameters must be numbers or text")


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(f"{name}.npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        require(not member.read(1), name)  # reading to the end also checks the checksum
    require(array.size == 0 or np.isfinite([array.min(), array.max()]).all(), name)
    return np.ascontiguousarray(array)


def _restore(kind: type, header: dict[str, Any], archive: zipfile.ZipFile) -> Any:
    stored = cache(partial(_array, archive))

    def learner(facts: dict[str, Any], labels: np.ndarray | None, beside: Any = None) -> Any:
        require(
            facts["kind"] == "lost" or facts["classes"] == (labels if labels is None else len(labels)),
            "classes",
        )
        return learner_from(facts, header["n_features"], lambda name: stored(aliases.get(name, name)), beside)

    model, aliases = kind(**header["parameters"]), header["aliases"]
    if isinstance(model.hash, dict):
        model.hash = family_from(model.hash)
    if isinstance(getattr(model, "class_weight", None), list):
        model.class_weight = dict(model.class_weight)
    model.n_features_in_ = header["n_features"]
    if header["feature_names"] is not None:
        model.feature_names_in_ = np.array(header["feature_names"], dtype=object)
    if _name(kind) == "SketchClassifier":
        model.classes_ = _labels(header["classes"])
    require(header["learner"]["kind"] in ("local", "cells", "counts"), "solver")
    model._learner = learner(header["learner"], model._classes)
    require(model._classes is None or len(model._classes) or not model.n_samples_seen_, "classes")
    if header["second"]:
        model._second_learner = learner(header["second"], model._classes, model._learner)
    if previous := header["previous"]:
        classes = None if model._classes is None else _labels(previous["labels"])
        model._previous_model = PreviousModel(learner(previous, classes), classes)
    return model


def _labels(stored: dict[str, Any]) -> np.ndarray:
    labels = np.array(stored["labels"], dtype=stored["type"])
    require(np.array_equal(labels, np.unique(labels)), "classes")
    return labels
