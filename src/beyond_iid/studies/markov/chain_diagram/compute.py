from collections.abc import Iterator

import numpy as np
import pandas as pd

from beyond_iid.markov.finite.chains import paper_chains
from beyond_iid.markov.finite.paths import sample_paths
from beyond_iid.markov.theory.gram import chain_from
from beyond_iid.studies import Batch, Rows, Task
from beyond_iid.studies.markov.chain_diagram.settings import Settings


def tasks(settings: Settings) -> Iterator[Task]:
    for chain in paper_chains(settings.leaving):
        yield from (Task(part, chain=chain) for part in (states, moves, path))
    yield Task(plane)


def states(settings: Settings, batch: Batch, chain: str) -> Rows:
    problem = paper_chains(settings.leaving)[chain]
    return {
        "feature": [_name(x) for x in problem.features],
        "leaving": 1 - problem.transition.diagonal(),
        "mixing_time": problem.mixing_time,
    }


def moves(settings: Settings, batch: Batch, chain: str) -> Rows:
    """A row for each move between two different states, with its probability."""
    transition = paper_chains(settings.leaving)[chain].transition
    origin, target = np.nonzero(transition - np.diag(transition.diagonal()))
    return {"origin": origin, "target": target, "probability": transition[origin, target]}


def path(settings: Settings, batch: Batch, chain: str) -> Rows:
    problem = paper_chains(settings.leaving)[chain]
    return {"state": sample_paths(problem, settings.samples, 1, batch.seed)[0].astype(int)}


def plane(settings: Settings, batch: Batch) -> Rows:
    """A path of the AR chain in two dimensions."""
    innovations = batch.generator().standard_normal((settings.samples, 2)) / np.sqrt(2)
    return pd.DataFrame(chain_from(innovations, settings.epsilon), columns=["first", "second"])


def _name(x: np.ndarray) -> str:
    """A number, or a unit vector with its sign."""
    axis = int(np.abs(x).argmax())
    name = f"{x[0]:g}" if len(x) == 1 else "-" * int(x[axis] < 0) + "e" + "₁₂₃₄₅₆₇₈₉"[axis]
    return name.replace("-", "−")
