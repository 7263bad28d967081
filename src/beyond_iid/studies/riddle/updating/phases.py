"""Learning in phases: deal the data out, teach a method each phase in turn, then score it on all of them.

A *kind* is a data set's own label, such as the digit 7 or "truck". A *class* is what is predicted, such
as "odd" or "vehicle". The first phase is the original data, and each later one is an update, which
adds new kinds to the same few classes.

A method trains on the phase at hand and on what it chose to keep, which counts as its memory. Settings, and
the length of a short update, are chosen on old validation examples as well as new. A real update would lack
the old ones, so the untuned methods are scored too.
"""

import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from beyond_iid.baselines.learner import Examples, PhasedLearner, SharesFirstFit, accuracy
from beyond_iid.studies.riddle.protocol import Build, Choice, Row, Trained

Definition = Sequence[Mapping[str, Sequence[Hashable]]]  # for each phase, the kinds that join each class


@dataclass(frozen=True)
class Phase:
    """What arrives at one time. Labels number the classes from zero."""

    train: Examples
    validation: Examples
    test: Examples


def hold_out(examples: Examples, every: int) -> tuple[Examples, Examples]:
    """The examples less every nth of each label, and those held out. No seed enters."""
    held = np.zeros(len(examples), bool)
    for label in np.unique(examples.y):
        held[np.flatnonzero(examples.y == label)[::every]] = True
    return examples[~held], examples[held]


def in_phases(train: Examples, test: Examples, definition: Definition, validate_every: int) -> list[Phase]:
    """Deal examples labelled by kind to the phases of `definition`. Kinds that it omits are left out."""
    classes = list(dict.fromkeys(name for arrivals in definition for name in arrivals))
    parts = (*hold_out(train, validate_every), test)
    phases = []
    for number, arrivals in enumerate(definition):
        labels = {kind: classes.index(name) for name, kinds in arrivals.items() for kind in kinds}
        relabelled = [_relabel(part, labels) for part in parts]
        if not all(relabelled):
            raise ValueError(f"phase {number} has too few examples to train, validate and test on")
        phases.append(Phase(*relabelled))
    return phases


def _relabel(examples: Examples, labels: Mapping[Hashable, int]) -> Examples:
    y = np.array([labels.get(kind, -1) for kind in examples.y.tolist()], dtype=np.int64)
    return Examples(examples.X, y)[y >= 0]


@dataclass(frozen=True)
class Retention:
    """The original data and one or more updates, as a `Benchmark`. `seed` gives each replicate's seed."""

    phases: Sequence[Phase]
    seed: Callable[[int], int]
    first_fits: dict[Hashable, Any] | None = None  # for learners to share, where no time is recorded

    def train(self, build: Build, choice: Choice, replicate: int) -> Trained:
        """The update's time ends with one prediction, for which some methods must first solve."""
        first, *later = self.phases
        learner = build(
            1 + max(int(phase.train.y.max()) for phase in self.phases), self.seed(replicate), **choice
        )
        if isinstance(fitted_first := getattr(learner, "inputs", learner), SharesFirstFit):
            fitted_first.first_fits = self.first_fits
        started = time.process_time()
        learner.learn(first.train, first.validation)
        fitted = time.process_time()
        for phase in later:
            learner.learn(phase.train, phase.validation)
        learner.predict(first.train.X[:1])
        seconds = {"fit_seconds": fitted - started, "update_seconds": time.process_time() - fitted}
        return Trained(learner, choice, seconds)

    def validate(self, model: PhasedLearner) -> float:
        """The worse of the accuracies on the original data and on the update."""
        return min(_accuracies(model, [phase.validation for phase in self.phases]))

    def test(self, trained: Trained) -> Row:
        started = time.process_time()
        original, update = _accuracies(trained.model, [phase.test for phase in self.phases])
        return {
            "original": original,
            "update": update,
            **trained.seconds,
            "predict_seconds": time.process_time() - started,
            "megabytes": trained.model.nbytes / 1e6,
            "cut_short": getattr(trained.model, "cut_short", False),
        }


def _accuracies(learner: PhasedLearner, parts: Sequence[Examples]) -> tuple[float, float]:
    """That of the first part, and the mean over the others."""
    first, *later = (accuracy(learner.predict(part.X), part.y) for part in parts)
    return first, float(np.mean(later))


def with_plain_update(runs: pd.DataFrame) -> pd.DataFrame:
    """`runs`, and the untuned runs of the method "short" again as the method "update": plain fine-tuning."""
    plain = runs.query("method == 'short' and stage == 'untuned'").assign(method="update", stage="tuned")
    return pd.concat([plain, runs], ignore_index=True)
