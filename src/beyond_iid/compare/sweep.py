"""Each algorithm's excess risk on a recording, over a grid of settings. Shuffled SGD is the reference."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from beyond_iid.compare.recording import Recording
from beyond_iid.estimates import estimate
from beyond_iid.markov.algorithms import SGD
from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.engine.passes import tail_averages
from beyond_iid.markov.extensions import KINDS, Kind, Method
from beyond_iid.markov.search import sized_kinds

Kinds = Sequence[Kind]

PLAIN = SGD.label
SHUFFLED = f"Shuffled {PLAIN}"  # the reference: the same rows in random order

# Primes, so that a round does not keep meeting the same hour of the day or day of the week.
SIZES = (3, 11, 31, 101, 307, 1009, 3001, 10007)


@dataclass(frozen=True)
class Entry:
    """An algorithm's class with a size, such as its spacing or its buffer. One without a size has 1."""

    kind: Kind
    size: int = 1
    shuffled: bool = False

    @property
    def name(self) -> str:
        return SHUFFLED if self.shuffled else self.kind.label

    @property
    def is_random(self) -> bool:
        return self.shuffled or Definition(self.algorithm(1.0)).is_random

    def algorithm(self, step: float) -> Method:
        return self.kind.sized(step, self.size)


def size_names(kinds: Kinds = KINDS) -> dict[str, str]:
    """What each algorithm that has a size calls it, by the algorithm's label."""
    return {kind.label: name for kind in kinds if (name := kind.size_name())}


def method_of(setting: Any, kinds: Kinds = KINDS) -> Method:
    """What a row of settings stands for. The shuffled reference is plain SGD."""
    kind = {kind.label: kind for kind in kinds}.get(setting["algorithm"], SGD)
    return kind.sized(float(setting["step"]), int(setting["size"]))


def entries_for(rows: int, sizes: Sequence[int] = SIZES, kinds: Kinds = KINDS) -> list[Entry]:
    """The reference, and every algorithm at each size that leaves it enough rounds."""
    return [Entry(SGD, shuffled=True), *(Entry(*pair) for pair in sized_kinds(kinds, sizes, rows))]


def steps_for(rows: int) -> list[float]:
    """1, 0.5, 0.2, 0.1, ... down to 0.1/rows. Above them runs diverge, and below them none leaves its start.

    >>> from beyond_iid.compare.sweep import steps_for
    >>> steps_for(30)
    [1.0, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005]
    """
    ladder = (float(f"{digit}e-{power}") for power in range(1, 20) for digit in (10, 5, 2))
    return [step for step in ladder if step * rows >= 0.1]


def risks(
    recording: Recording, runs: Iterable[tuple[Entry, np.random.Generator]], steps: Sequence[float]
) -> pd.DataFrame:
    """The excess risk of each of these passes at each step, which is infinite where the pass diverges.

    Where rows are held out, the column `held_out` has the risk on those.
    """
    names, sizes, weights = [], [], []
    for entry, rng in runs:
        features, response = recording.features, recording.response
        if entry.shuffled:
            order = rng.permutation(recording.rows)
            features, response = features.take(order, axis=0), response[order]
        weights.append(tail_averages(entry.algorithm(1.0), steps, features, response, rng))
        names += [entry.name] * len(steps)
        sizes += [entry.size]
    found = {"algorithm": names, "size": np.repeat(sizes, len(steps)), "step": np.tile(steps, len(sizes))}
    found["risk"] = recording.excess_risk(np.concatenate(weights))
    if recording.held_out:
        found["held_out"] = recording.held_out.risk(np.concatenate(weights))
    return pd.DataFrame(found)


def summarised(runs: pd.DataFrame, by: Sequence[str] = (), kinds: Kinds = KINDS) -> pd.DataFrame:
    """A row a setting, as `estimate` gives it. A method that draws nothing has one run and no interval."""
    labels = [SHUFFLED, *(kind.label for kind in kinds)]
    ordered = runs.sort_values("algorithm", key=lambda names: names.map(labels.index), kind="stable")
    settings = estimate(ordered, "risk", by=(keys := [*by, "algorithm", "size", "step"]))
    if "held_out" in runs:
        later = ordered.groupby(keys, sort=False, dropna=False).held_out
        settings["held_out"], settings["held_out_error"] = later.mean().to_numpy(), later.sem().to_numpy()
    return settings
