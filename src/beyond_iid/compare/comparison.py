"""The whole comparison on one table: how slowly it mixes, every setting's risk, and what to use."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from beyond_iid.compare.advice import recommendation
from beyond_iid.compare.coefficients import coefficients
from beyond_iid.compare.profile import Profile, profile
from beyond_iid.compare.recording import Recording
from beyond_iid.compare.sweep import (
    SHUFFLED,
    Entry,
    Kinds,
    entries_for,
    risks,
    steps_for,
    summarised,
)
from beyond_iid.markov.algorithms import Algorithm
from beyond_iid.markov.extensions import KINDS, LeastSquares
from beyond_iid.markov.search import FEWEST_ROUNDS, lowest

SHUFFLES = 10
RANDOM_RUNS = 3  # of an algorithm whose order is drawn


@dataclass(frozen=True)
class Comparison:
    """`settings` has a row for each algorithm, size and step, and `best` has each algorithm's best."""

    recording: Recording
    profile: Profile
    coefficients: pd.DataFrame
    settings: pd.DataFrame
    best: pd.DataFrame
    recommendation: list[str]
    kinds: Kinds


def compare(
    recording: Recording,
    seed: int = 0,
    progress: Callable[[Sequence[Entry]], Iterable[Entry]] = iter,
    extra: Kinds = (),
) -> Comparison:
    """Run every method, and a user's `extra` classes, at every step. `progress` wraps the runs."""
    kinds = _with_extra(extra)
    entries = entries_for(recording.rows, kinds=kinds)
    if absent := [kind.__name__ for kind in extra if kind not in {entry.kind for entry in entries}]:
        raise ValueError(f"{recording.rows} rows hold fewer than {FEWEST_ROUNDS} rounds of {absent[0]}")
    steps, rng = steps_for(recording.rows), np.random.default_rng(seed)
    runs = [entry for entry in entries for _ in range(_runs_of(entry))]
    settings = summarised(risks(recording, ((run, rng) for run in progress(runs)), steps), kinds=kinds)
    best = lowest(settings, ["algorithm"])
    advice = recommendation(recording, best, kinds)
    return Comparison(recording, profile(recording), coefficients(recording), settings, best, advice, kinds)


def _with_extra(extra: Kinds) -> Kinds:
    kinds = list(KINDS)
    for kind in extra:
        if not (isinstance(kind, type) and issubclass(kind, Algorithm)):
            raise ValueError(f"an algorithm to compare must be a subclass of Algorithm; got {kind!r}")
        if kind.label in (SHUFFLED, LeastSquares.label, *(known.label for known in kinds)):
            raise ValueError(f"{kind.__name__} needs a label of its own; {kind.label!r} is taken")
        kinds.append(kind)
    return kinds


def _runs_of(entry: Entry) -> int:
    return SHUFFLES if entry.shuffled else RANDOM_RUNS if entry.is_random else 1
