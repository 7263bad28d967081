"""The page of benchmarks, a section at a time."""

import os
import platform
import re
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from statistics import geometric_mean

from llvmlite.binding import get_host_cpu_name

from beyond_iid.benchmarks.case import Case, Timing
from beyond_iid.benchmarks.pipeline import CORES

_INTRODUCTION = """\
# Benchmarks

Each figure is a peer's CPU time over ours, so above 1 we are faster. Both sides run on one thread, once
untimed and then in turns, and the figure is the median over the rounds. Our times include every check of
the arguments. [speed.md](speed.md#running-the-benchmarks) says how to rewrite this page.
"""
_SIMULATIONS = """\
`simulate_risk` beside [a plain numba loop](../src/beyond_iid/benchmarks/plain.py) for the same problem and
algorithm. A cell has the least and the greatest of six cases: 4, 16 or 48 features (and 10, 100 or 1,000
states), each with one replicate of 400,000 samples and with 200 of 2,000. Mean risks must agree to five
standard errors. Either side's tables of the chain are made before the clock starts.
"""
_CALLS = """\
The least and the greatest over small and large inputs; the command lists each. A sketch's peers in
scikit-learn are other models. The peers of `compare` and `read_table` do only the core of their work.
"""
_WORST = 5
_BRIEF = 1e-3  # seconds, below which a call is mostly the checks of its arguments


def page(sections: dict[str, str], old: str = "") -> str:
    """The `old` page, with these sections in place of those that have their titles."""
    kept = dict(re.findall(r"^## ([^\n]*)\n\n(.*?)\n*(?=^## |\Z)", old, re.M | re.S))
    return _INTRODUCTION + "".join(f"\n## {title}\n\n{text}\n" for title, text in (kept | sections).items())


def simulation_section(timings: Sequence[Timing]) -> dict[str, str]:
    spans = _spans(timings, lambda case: (case.call.partition(", ")[2], case.problem))
    algorithms, problems = (list(dict.fromkeys(names)) for names in zip(*spans, strict=True))
    grid = ([name, *(spans.get((name, problem), "") for problem in problems)] for name in algorithms)
    parts = _SIMULATIONS.strip(), _table(["", *problems], grid), f"{summary(timings)} The worst are:"
    slow = [timing for timing in timings if timing.seconds > _BRIEF]
    return {"Simulations": "\n\n".join([*parts, worst_first(slow, _WORST), _machine()])}


def calls_section(timings: Sequence[Timing]) -> dict[str, str]:
    spans = _spans(timings, lambda case: (case.call.partition(", ")[0], case.peer))
    table = _table(["Call", "Peer", "Peer over ours"], ([*key, span] for key, span in spans.items()))
    return {"Other calls": "\n\n".join([_CALLS.strip(), table, _machine()])}


def pipeline_section(seconds: dict[str, float]) -> dict[str, str]:
    table = _table(["Run", "Seconds"], ([title, f"{value:.3g}"] for title, value in seconds.items()))
    method = f"By the wall clock, with `--cores {CORES}`. A short run is the median of three."
    return {"The pipeline": f"{table}\n\n{method} {_machine()}"}


def summary(timings: Sequence[Timing]) -> str:
    """The geometric mean of the gains, and how the calls that take over a millisecond fare."""
    text = f"Over {len(timings)} cases the geometric mean is {geometric_mean(t.gain for t in timings):.1f}."
    if gains := [timing.gain for timing in timings if timing.seconds > _BRIEF]:
        mean, slower = geometric_mean(gains), sum(gain < 1 for gain in gains)
        text += f" Over the {len(gains)} in which ours takes over a millisecond it is {mean:.1f},"
        text += f" and ours is the slower side in {slower}."
    return text


def worst_first(timings: Sequence[Timing], count: int | None = None) -> str:
    """A table of the cases, or of the `count` with the least gains."""
    rows = (
        [case.name, f"{1000 * seconds:,.1f}", case.peer + " (DISAGREES)" * (not agrees), _short(gain)]
        for case, seconds, gain, agrees in sorted(timings, key=lambda timing: timing.gain)[:count]
    )
    return _table(["Case", "Ours, ms", "Peer", "Peer over ours"], rows)


def _spans(timings: Sequence[Timing], key: Callable[[Case], tuple[str, str]]) -> dict[tuple[str, str], str]:
    """The least and the greatest gain in each group of cases."""
    gains: dict[tuple[str, str], list[float]] = {}
    for timing in timings:
        gains.setdefault(key(timing.case), []).append(timing.gain)
    return {group: "–".join(dict.fromkeys(map(_short, (min(own), max(own))))) for group, own in gains.items()}


def _short(gain: float) -> str:
    return f"{gain:.0f}" if gain >= 10 else f"{gain:#.2g}".rstrip(".")


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _machine() -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "scikit-learn"))
    return (
        f"{platform.system()} on {os.cpu_count()} cores of {get_host_cpu_name()}; "
        f"Python {platform.python_version()}, {libraries}."
    )
