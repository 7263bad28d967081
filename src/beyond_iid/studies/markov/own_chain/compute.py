from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from beyond_iid.markov import SGD, DataDrop, Extrapolated, Parallel, simulate_risk
from beyond_iid.markov.exact.limits import squared_scale
from beyond_iid.markov.extensions import Method
from beyond_iid.markov.theory.asymptotics import least_squares_limit
from beyond_iid.markov.tuning import prescribed_spacing
from beyond_iid.results import Parts
from beyond_iid.studies import Batch, Rows, Task
from beyond_iid.studies.markov.overlay import log_counts, overlay
from beyond_iid.studies.markov.own_chain.choices import Chooser, chooser
from beyond_iid.studies.markov.own_chain.settings import TUNED, Settings

METHODS = (SGD.label, DataDrop.label, Parallel.label, TUNED, Extrapolated.label)
CURVE_POINTS, SIMULATED_POINTS = 18, 4
THEOREM_EXPONENT = 5  # L in Theorem 8


def tasks(settings: Settings) -> Iterator[Task]:
    yield from (Task(chain), Task(sweep), Task(simulated_sweep, replicates=settings.replicates))
    for method in METHODS:
        yield Task(exact, method=method)
        yield Task(simulated, method=method, replicates=settings.replicates)


def chain(settings: Settings, batch: Batch) -> Rows:
    """`prescribed` is Theorem 8's spacing; it has no risk if it exceeds the samples.

    A periodic chain has neither that nor a mixing time, and a trace has no limit of least squares.
    """
    chosen, samples = chooser(settings, batch), settings.samples
    problem, mixes = chosen.problem, chosen.problem.period == 1
    prescribed = prescribed_spacing(problem, samples, THEOREM_EXPONENT) if mixes else np.nan
    dropping = DataDrop(settings.chosen_step(), int(prescribed) if prescribed <= samples else samples)
    return {
        "mixing_time": float(problem.mixing_time) if mixes else np.nan,
        "least_squares": np.nan if problem.trace else least_squares_limit(problem),
        "scale": problem.excess_risk(chosen.start) + squared_scale(problem, 0 * chosen.start),
        "prescribed": float(prescribed),
        "prescribed_risk": chosen.exact_curve(dropping, [samples])[0] if prescribed <= samples else np.nan,
    }


def exact(settings: Settings, batch: Batch, method: str) -> Rows:
    """The risk is missing where it would take too long."""
    chosen = chooser(settings, batch)
    algorithm, step, tuned_for = chosen.choice(method)
    samples = _whole_rounds(algorithm, settings.samples, CURVE_POINTS, _simulated_samples(chosen, algorithm))
    setting = {"step": step, "round_length": algorithm.round_length, "tuned_for": float(tuned_for)}
    return setting | {"samples": samples, "risk": chosen.exact_curve(algorithm, samples)}


def simulated(settings: Settings, batch: Batch, method: str) -> Rows:
    chosen = chooser(settings, batch)
    algorithm = chosen.choice(method).algorithm
    if not (samples := _simulated_samples(chosen, algorithm)):
        return {"replicate": np.empty(0, int), "samples": np.empty(0, int), "risk": np.empty(0)}
    risks = simulate_risk(chosen.problem, algorithm, samples, batch.replicates, batch.seed, chosen.start)
    return batch.curves(samples, risk=risks)


def sweep(settings: Settings, batch: Batch) -> Rows:
    samples, risks, _, _, is_exact = chooser(settings, batch).sweep
    return {"spacing": list(risks), "risk": list(risks.values()), "samples": samples, "exact": is_exact}


def simulated_sweep(settings: Settings, batch: Batch) -> Rows:
    chosen, step = chooser(settings, batch), settings.chosen_step()
    samples, spacings = chosen.sweep.samples, chosen.sweep.simulated
    risks = [
        simulate_risk(chosen.problem, DataDrop(step, k), samples, batch.replicates, batch.seed, chosen.start)
        for k in spacings
    ]
    numbers = np.tile(batch.replicates, len(spacings))
    return {
        "replicate": numbers,
        "spacing": np.repeat(spacings, len(batch.replicates)),
        "risk": np.ravel(risks),
    }


def aggregate(parts: Parts, settings: Settings) -> Parts:
    """With a discount, runs as long as the sweep's may be too long to simulate, and then it has no points."""
    curves = overlay(parts["simulated"], parts["exact"], ["method", "samples"])
    runs = parts.get("simulated_sweep", pd.DataFrame())
    points = overlay(runs, parts["sweep"], ["spacing"]) if len(runs) else curves[:0].assign(spacing=0)
    return parts | {"simulated": curves, "simulated_sweep": points}


def _simulated_samples(chosen: Chooser, algorithm: Method) -> list[int]:
    """With a discount, a spacing may be too long to simulate even once."""
    most = chosen.longest_run(algorithm)
    too_long = isinstance(algorithm, DataDrop) and algorithm.spacing > most
    return [] if too_long else _whole_rounds(algorithm, most, SIMULATED_POINTS)


def _whole_rounds(algorithm: Method, samples: int, points: int, including: Iterable[int] = ()) -> list[int]:
    """Sample counts up to `samples` that the algorithm uses up, from ten samples or one round on."""
    length = algorithm.round_length
    rounds = log_counts(-(-10 // length), max(1, samples // length), points)
    return sorted({*(length * n for n in rounds if n == 1 or length * n <= samples), *including})
