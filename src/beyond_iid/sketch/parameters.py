"""An estimator's parameters, checked, and the solver that follows from them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from beyond_iid._support.arguments import boolean, non_negative, one_of, positive, whole_number
from beyond_iid.sketch.hashes import FAMILIES, AxisHash, Family, SimHash
from beyond_iid.sketch.inputs import SCALINGS
from beyond_iid.sketch.patches import PatchHash

HASHES: dict[str, type[Family | PatchHash]] = {**FAMILIES, "patches": PatchHash}
RULES = ("auto", "merge", "share", "plain")
MOST_LOCAL_ROWS = 4096
_LOCAL_ROWS, _ROWS = 48, 500


def is_auto(value: Any) -> bool:
    """Whether a parameter was left to the data."""
    return isinstance(value, str) and value == "auto"


@dataclass(eq=False, repr=False, kw_only=True)
class SharedParameters:
    """Those that `SketchClassifier` and `SketchRegressor` both take, with the same defaults."""

    scaling: str = "auto"
    n_components: int | str | None = "auto"
    solver: str = "auto"
    penalty: float | str = "auto"
    step: float | str = "auto"
    epochs: int | str = "auto"
    decay: bool = True
    update_rule: str = "auto"
    caution: float | str = "auto"
    max_memory: float = 8e8
    n_jobs: int | None = None
    random_state: Any = 0


@dataclass(eq=False)
class Parameters(SharedParameters):
    """What a learner reads of its estimator. `SketchClassifier` and `SketchRegressor` describe each."""

    is_classifier: bool
    n_rows: Any
    n_cells: Any
    hash: Any
    fit_intercept: bool = False
    class_weight: Any = None
    half_life: float | None = None

    def __post_init__(self) -> None:
        for name, least in ("n_rows", 1), ("n_cells", 2), ("epochs", 1):
            if not is_auto(getattr(self, name)):
                whole_number(name, getattr(self, name), minimum=least)
        for name in "penalty", "step":
            if not is_auto(getattr(self, name)):
                positive(name, getattr(self, name))
        if not isinstance(self.hash, tuple(HASHES.values())):
            one_of("hash", self.hash, (*HASHES, "auto"))
        one_of("solver", self.solver, ("auto", "local" if self.is_classifier else "ridge", "sgd", "pairs"))
        one_of("scaling", self.scaling, SCALINGS)
        if not (self.n_components is None or is_auto(self.n_components)):
            whole_number("n_components", self.n_components)
        one_of("update_rule", self.update_rule, RULES)
        if not is_auto(self.caution) and non_negative("caution", self.caution) > 1:
            raise ValueError(f"caution must be between 0 and 1; got {self.caution!r}")
        boolean("decay", self.decay)
        positive("max_memory", self.max_memory)
        if self.n_jobs is not None and (not isinstance(self.n_jobs, int | np.integer) or self.n_jobs == 0):
            raise ValueError(f"n_jobs must be None or a whole number other than 0; got {self.n_jobs!r}")
        if self.half_life is not None:
            positive("half_life", self.half_life)
        if isinstance(self.class_weight, Mapping):
            for label, weight in self.class_weight.items():
                positive(f"class_weight[{label!r}]", weight)
        elif self.class_weight is not None:
            one_of("class_weight, if it is not a dict,", self.class_weight, ("balanced",))
        if self.family is PatchHash and self.solver not in ("auto", "pairs"):
            raise ValueError(f'patches need solver="pairs"; got {self.solver!r}')
        if self.solver == "local" and self.beyond_local:
            raise ValueError(f'solver="local" cannot honour {self.beyond_local}; leave it at its default')

    @property
    def family(self) -> type[Family | PatchHash]:
        if not isinstance(self.hash, str):
            return type(self.hash)
        return SimHash if is_auto(self.hash) else HASHES[self.hash]

    @cached_property
    def beyond_local(self) -> str | None:
        """A setting that the local solver does not have, if any was given."""
        names = "n_cells", "step", "epochs", "update_rule", "caution"
        given = {name: not is_auto(getattr(self, name)) for name in names} | {
            "decay": not self.decay,
            "hash": not (isinstance(self.hash, str) and self.family in (SimHash, AxisHash)),
            "n_rows": not is_auto(self.n_rows) and self.n_rows > MOST_LOCAL_ROWS,
        }
        return next((f"{name}={getattr(self, name)!r}" for name in given if given[name]), None)

    @property
    def learner(self) -> str:
        """ "local", "pairs", or "sgd" for the cells that SGD and ridge regression both fill."""
        if self.solver == "pairs" or self.family is PatchHash:
            return "pairs"
        return "local" if self.is_classifier and self.solver != "sgd" and not self.beyond_local else "sgd"

    @property
    def by_ridge(self) -> bool:
        """Whether ridge regression fills those cells, as for a regressor that has no setting of SGD."""
        steps = not (is_auto(self.step) and is_auto(self.epochs) and self.decay)
        steps = steps or self.update_rule in ("share", "plain")
        return self.solver == "ridge" or not (self.is_classifier or self.solver == "sgd" or steps)

    @property
    def rows(self) -> int:
        if is_auto(self.n_rows):
            return _LOCAL_ROWS if self.learner == "local" else _ROWS
        return int(self.n_rows)

    @cached_property
    def threads(self) -> int:
        return 1 if self.n_jobs == 1 else effective_n_jobs(self.n_jobs)


NAMES = frozenset(field.name for field in fields(Parameters))
