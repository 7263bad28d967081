"""The sketch as a learner: as the appendix describes it, and in the forms that we ship."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from beyond_iid.baselines.learner import Examples, SharesFirstFit, accuracy
from beyond_iid.sketch import SimHash, SketchClassifier


@dataclass
class SketchLearner(SharesFirstFit):
    """A `SketchClassifier`, whose updates take the step of the first fit times `update_scale`.

    That trades old accuracy against new. Given `scales`, an update instead bisects them for the best of the
    worse validation accuracy, old or new, as a network's short update chooses its length.
    """

    model: SketchClassifier
    update_scale: float = 1.0
    scales: Sequence[float] = ()

    def learn(self, train: Examples, validation: Examples) -> None:
        if not hasattr(self.model, "classes_"):
            first = self.model.get_params(deep=False)
            later = {name: first.pop(name) for name in ("caution", "update_rule")}
            fitted = self._shared(lambda: self.model.update(train.X, train.y), train, repr(first))
            self.model = fitted.set_params(**later)
            self._step, self._validated = self.model.step_, validation
        elif self.scales:
            self.model = self._balanced(train, validation)
            self._validated += validation
        else:
            self._update(self.model, train, self.update_scale)

    def _update(self, model: SketchClassifier, train: Examples, scale: float) -> SketchClassifier:
        if self._step and scale != 1:
            model.set_params(step=scale * self._step)
        return model.update(train.X, train.y)

    def _balanced(self, train: Examples, validation: Examples) -> SketchClassifier:
        scales, tried = sorted(self.scales), []
        while scales:
            middle = len(scales) // 2
            model = self._update(copy.deepcopy(self.model), train, scales[middle])
            old, new = (accuracy(model.predict(part.X), part.y) for part in (self._validated, validation))
            tried.append((min(old, new), model))
            scales = scales[:middle] if old < new else scales[middle + 1 :]
        return max(tried, key=lambda pair: pair[0])[1]

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model.predict(X)

    @property
    def nbytes(self) -> int:
        return self.model.model_bytes_


def appendix_sketch(
    n_classes: int, seed: int, *, rows: int, cells: int, step: float, epochs: int, **update: Any
) -> SketchLearner:
    """SimHash on centred input, and plain SGD at a step that is constant within a phase."""
    model = SketchClassifier(
        rows,
        cells,
        SimHash(structured=True),
        scaling="centre",
        n_components=None,
        step=step,
        epochs=epochs,
        decay=False,
        update_rule="plain",
        random_state=seed,
    )
    return SketchLearner(model, **update)


def sgd_sketch(
    n_classes: int, seed: int, *, rows: int, cells: int, components: int, rule: str, **update: Any
) -> SketchLearner:
    """SimHash on principal components, and an update that the counters steer, at a `caution` and a scale."""
    scale = update.pop("update_scale", 1.0)
    model = SketchClassifier(rows, cells, solver="sgd", n_components=components, random_state=seed)
    return SketchLearner(model.set_params(update_rule=rule, **update), scale)


def library_sketch(n_classes: int, seed: int, **parameters: Any) -> SketchLearner:
    """`SketchClassifier` as it comes, but for these parameters."""
    return SketchLearner(SketchClassifier(random_state=seed, **parameters))
