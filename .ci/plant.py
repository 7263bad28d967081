"""Plant each bug of .ci/bugs in a scratch copy of the source, and require that some verdict flips.

A flip is a verdict that differs from the same claim's on the unplanted source. An exception is not a flip.
A bug of figures.toml must instead change the figure's numbers, by the comparison that CI makes of them.
A study on real data has one verdict: whether `beyond-iid outdated` passes its committed summary.
With no names, every default study that has claims must also catch some bug.
A bug also fails if its text no longer matches the source. Each takes about three CPU-seconds, and reads:

    [the_standard_error_is_divided_by_the_count]
    file = "estimates.py"                      # under src/beyond_iid
    old = "deviation / np.sqrt(sample.size)"   # must occur exactly once
    new = "deviation / sample.size"
    studies = ["sgd_bias"]                     # tried in order until one flips: the cheapest first
    config = "tiny"                            # the default; "default" has more power and costs more

One slip is known to flip no verdict: a simulated chain that lingers one sample too long in each state.
"""

import argparse
import ast
import multiprocessing
import os
import resource
import shutil
import sys
import time
import tomllib
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "src" / "beyond_iid"
CONFIGS = {"tiny": [ROOT / "config" / "tiny.yaml"], "default": []}
MOST_CPU_SECONDS = 300  # for one study under one bug, which may have made a loop endless
Case = tuple[str, str, bool]  # a study, a config, and whether to draw its figure in place of judging it

# Imported once, by the process that every trial is forked from. None of them imports the project.
LIBRARIES = [
    *("numba", "numba.np.arraymath", "numba.np.linalg", "pandas", "pyarrow.parquet", "pydantic"),
    *("scipy.integrate", "scipy.optimize", "scipy.stats", "sklearn.decomposition", "sympy"),
]


@dataclass(frozen=True)
class Bug:
    """One entry of the catalogue: `old` becomes `new` in `file`, and one of `studies` should notice."""

    name: str
    area: str
    file: str
    old: str
    new: str
    studies: list[str]
    config: str = "tiny"

    def case(self, study: str) -> Case:
        return study, self.config, self.area == "figures"

    def source(self) -> str:
        return (PACKAGE / self.file).read_text(encoding="utf-8")

    def fault(self, judged: Iterable[str]) -> str | None:
        """What is wrong with the entry itself, if anything."""
        if not (PACKAGE / self.file).is_file():
            return f"{self.file} does not exist"
        if (count := self.source().count(self.old)) != 1:
            return f"its text occurs {count} times in {self.file}, and should occur once"
        if Path(self.file).name == "claims.py":
            return "it edits the claims that should catch it"
        if self.config not in CONFIGS:
            return f"its config should be one of {', '.join(CONFIGS)}"
        if not self.studies or not set(self.studies) <= set(judged):
            return "its studies should be default studies that have claims, or studies on real data"
        return None

    def spares_the_kernels(self) -> bool:
        """Whether it lies in a function that Python runs, so that no kernel need be compiled again."""
        source = self.source()
        line = source[: source.index(self.old)].count("\n") + 1
        around = [
            node
            for node in ast.walk(ast.parse(source))
            if isinstance(node, ast.FunctionDef) and node.lineno <= line <= node.end_lineno
        ]
        decorators = {ast.unparse(name) for node in around for name in node.decorator_list}
        return bool(around) and not decorators & {"kernel", "inline"} and not self.file.startswith("native/")


@dataclass
class Trial:
    """One study's verdicts by claim, and the errors that kept it from giving others."""

    verdicts: dict[str, str] = field(default_factory=dict)
    drawn: str = ""
    errors: list[str] = field(default_factory=list)
    seconds: float = 0.0


def catalogue() -> list[Bug]:
    return [
        Bug(name, file.stem, **keys)
        for file in sorted((ROOT / ".ci" / "bugs").glob("*.toml"))
        for name, keys in tomllib.loads(file.read_text(encoding="utf-8")).items()
    ]


# In a process of its own
# -----------------------


def trial(case: Case, bug: Bug | None, reuse: bool, until_unlike: dict[str, str]) -> Trial:
    """Try a study on a scratch copy of the source, stopping at a verdict other than `until_unlike`'s."""
    with TemporaryDirectory() as folder:
        copy = Path(shutil.copytree(PACKAGE, Path(folder, "src", "beyond_iid")))
        Path(folder, "config").symlink_to(ROOT / "config")
        if bug:
            (copy / bug.file).write_text(bug.source().replace(bug.old, bug.new), encoding="utf-8")
        sys.path.insert(0, str(copy.parent))
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))
        if reuse:
            use_unplanted_kernels()
        found = Trial()
        try:
            judge(*case, copy, found, until_unlike)
        except Exception as error:
            found.errors.append(repr(error))
        found.seconds = time.process_time()
        return found


def judge(
    name: str, config: str, draws: bool, copy: Path, found: Trial, until_unlike: dict[str, str]
) -> None:
    from beyond_iid.claims import claims_of
    from beyond_iid.pipeline.config import parse_config, read_config
    from beyond_iid.pipeline.staleness import summary_changes
    from beyond_iid.pipeline.steps.compute import summarise
    from beyond_iid.studies.catalogue import studies

    study, values = studies()[name], read_config(*CONFIGS[config])
    if not study.folder.is_relative_to(copy):
        raise ImportError(f"the project was imported from {study.folder}, and not from its scratch copy")
    if study.target == "full":
        changes = summary_changes(
            study, ROOT / "figures" / "summaries" / f"{name}.parquet", parse_config(read_config())
        )
        found.verdicts["table"] = "out of date" if changes else "up to date"
        return
    settings = study.settings(values[study.source.name])
    summary = summarise(study.source, settings, values["seed"])
    if draws:
        from beyond_iid.plotting.drawn import drawn_csv
        from beyond_iid.plotting.style import house_style

        with house_style():
            found.drawn = drawn_csv(study.module("figure").draw(summary, settings))
        return
    for claim in claims_of(study.module("claims")):
        try:
            finding = claim.evaluate(summary, settings)
        except Exception as error:
            found.errors.append(f"{claim.name}: {error!r}")
            continue
        if finding:
            found.verdicts[claim.name] = verdict = str(finding.verdict)
            if until_unlike.get(claim.name, verdict) != verdict:
                return


def use_unplanted_kernels() -> None:
    """Look kernels up under the unplanted source's fingerprints, and save nothing there."""
    patch("beyond_iid._support.fingerprint._SOURCE_ROOT", PACKAGE.parent).start()
    patch("beyond_iid.native.cache.KernelCache.save_overload").start()


# The stage
# ---------


def apart(case: Case, bug: Bug | None = None, reuse: bool = False, **until_unlike: str) -> Trial:
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        try:
            return process.submit(trial, case, bug, reuse, until_unlike).result()
        except BrokenProcessPool:
            return Trial(errors=["the process crashed or ran out of time"])


def redrawn(study: str, before: str, after: str) -> list[str]:
    from compare_tables import changed_lines  # here, as a trial must be the first to import the project

    return changed_lines(f"{study}.data.csv", before, after)


def hunt(bug: Bug, controls: dict[Case, Trial], thorough: bool) -> tuple[str | None, float]:
    """The first study that catches the bug, if any does, and the CPU seconds that it took to find out."""
    seconds, errors = 0.0, []
    for reuse in [True, False] if bug.spares_the_kernels() else [False]:
        for study in bug.studies:
            control = controls[bug.case(study)]
            before = control.verdicts
            after = apart(bug.case(study), bug, reuse, **({} if thorough else before))
            seconds, errors = seconds + after.seconds, errors + after.errors
            flips = [
                f"\n    {study}.{claim}: {before[claim]} -> {verdict}"
                for claim, verdict in after.verdicts.items()
                if before.get(claim, verdict) != verdict
            ]
            if after.drawn:
                flips = [f"\n    {line}" for line in redrawn(study, control.drawn, after.drawn)[:1]]
            if flips:
                print(f"caught   {bug.name} ({seconds:.0f} s){''.join(flips)}", flush=True)
                return study, seconds
    why = "".join(f"\n    raised {error}" for error in dict.fromkeys(errors))
    print(f"SURVIVED {bug.name} ({seconds:.0f} s){why}", flush=True)
    return None, seconds


def stage(bugs: list[Bug], must_catch: list[str], cores: int) -> list[str]:
    """Try the bugs, and return what went wrong."""
    needed = sorted({bug.case(study) for bug in bugs for study in bug.studies})
    with ThreadPoolExecutor(cores) as threads:
        controls = dict(zip(needed, threads.map(apart, needed), strict=True))
        if broken := [f"unplanted, {key[0]} raised {e}" for key in needed for e in controls[key].errors]:
            return broken
        hunts = list(threads.map(partial(hunt, controls=controls, thorough=not must_catch), bugs))
    catchers = [study for study, _ in hunts]
    judges = {study for bug, study in zip(bugs, catchers, strict=True) if bug.area != "figures"}
    seconds = sum(seconds for _, seconds in hunts) + sum(control.seconds for control in controls.values())
    print(f"{sum(map(bool, catchers))} of {len(bugs)} bugs were caught, in {seconds:.0f} CPU seconds")
    return [
        f"{bug.name} flipped no verdict. To repeat: ./run python .ci/plant.py {bug.name}"
        for bug, study in zip(bugs, catchers, strict=True)
        if not study
    ] + [f"{study} caught no bug" for study in must_catch if study not in judges]


def main() -> list[str]:
    from beyond_iid.studies.catalogue import studies

    os.chdir(ROOT)  # the folder chooses the project
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="bugs, or areas such as riddle (default: all)")
    parser.add_argument("--match", action="store_true", help="only check that each bug fits the source")
    parser.add_argument("--cores", type=int, default=1, help="how many bugs to try at once")
    arguments, known = parser.parse_args(), catalogue()
    if unknown := set(arguments.names) - {name for bug in known for name in (bug.name, bug.area)}:
        return [f"no bug or area is named {', '.join(sorted(unknown))}"]
    bugs = [bug for bug in known if not arguments.names or {bug.name, bug.area} & set(arguments.names)]
    judged = [name for name, study in studies().items() if study.target == "default" and study.has("claims")]
    recorded = [name for name, study in studies().items() if study.target == "full"]
    faults = [f"{bug.name}: {fault}" for bug in bugs if (fault := bug.fault(judged + recorded))]
    if faults or arguments.match:
        return faults
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    multiprocessing.set_forkserver_preload(LIBRARIES)
    return stage(bugs, [] if arguments.names else judged, max(1, arguments.cores))


if __name__ == "__main__":
    sys.exit("\n".join(main()) or None)
