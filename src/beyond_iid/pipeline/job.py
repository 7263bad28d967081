"""What a rule hands to its step, and the command line that carries it.

A rule's params hold the name of a small JSON file, the spec, with the step's settings and code hash. The
name is a hash of the contents, so a receipt can cite it, and settings of any size (a user's transition
matrix, say) stay off the command line.
"""

import argparse
import hashlib
import json
import resource
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from pathlib import Path
from typing import Any

from beyond_iid._support.files import discard_partial, write_text
from beyond_iid._support.fingerprint import dependencies, fingerprint, libraries
from beyond_iid.pipeline.receipts import content, receipt_file, write_receipt
from beyond_iid.pipeline.used_files import authors_files, modules_since, note_opened, passes_through
from beyond_iid.studies.catalogue import Study, located, studies

_FOLDER = Path(".snakemake", "beyond-iid")
_SHARED_MODULES = {"simulate": "compute", "aggregate": "compute", "verify": "ledger"}
# The libraries whose version can change an output, by the name under which they are imported.
_SAME_NAME = "matplotlib numba numpy pandas pyarrow scipy seaborn sympy torch transformers typst"
_COMPUTING = {name: name for name in _SAME_NAME.split()}
_COMPUTING |= {"flint": "python-flint", "PIL": "pillow", "sklearn": "scikit-learn"}
_SPECS: dict[str, str] = {}  # the text of each spec that this process has named


@dataclass(frozen=True)
class Job:
    """One run of a step. `also` is for files that it follows other than its inputs and outputs."""

    spec: dict[str, Any]
    inputs: list[Path]
    outputs: list[Path]
    name: str = ""
    also: list[Path] = field(default_factory=list)

    @property
    def study(self) -> Study:
        return studies()[self.spec["study"]]

    @property
    def settings(self) -> Any:
        return self.study.settings(self.spec["settings"])


def step_module(step: str) -> str:
    """The module that holds a step."""
    return f"beyond_iid.pipeline.steps.{_SHARED_MODULES.get(step, step)}"


def code_of(step: str, *modules: str) -> dict[str, Any]:
    """The keys of a spec that say what the job must run: the step's code, `modules`, and their libraries."""
    reached = dependencies(step_module(step), *modules)
    counted = {name for module in reached for name in _counted_libraries(module)}
    versions = {name: _version(name) for name in sorted(counted)}
    return {"modules": modules, "code": _fingerprint(step, *modules), "versions": versions}


def _fingerprint(step: str, *modules: str) -> str:
    """A claim's docstring is its statement in the ledger; elsewhere a docstring changes nothing."""
    return fingerprint(step_module(step), *modules, docstrings=step in ("judge", "compose"))


@cache
def _counted_libraries(module: str) -> set[str]:
    """Within beyond_iid, those that are known to compute. Of an author's own module, any that it imports."""
    imported = {name.partition(".")[0] for name in libraries(module)} - sys.stdlib_module_names
    return imported & set(_COMPUTING) if module.startswith("beyond_iid") else imported


@cache
def _version(library: str) -> str | None:
    with suppress(PackageNotFoundError):
        return version(_COMPUTING.get(library, library))
    return next(map(version, packages_distributions().get(library, [])), None)


def job_file(**spec: Any) -> str:
    """The name of a spec's file. Nothing is written until `store_spec`, so planning changes nothing."""
    text = json.dumps(spec, indent=1)
    name = str(_FOLDER / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.json")
    _SPECS[name] = text
    return name


def is_spec(name: object) -> bool:
    """Whether `job_file` gave this name. Another workflow's rule may have a param `job` too."""
    return isinstance(name, str) and name in _SPECS


def store_spec(name: str) -> None:
    _FOLDER.mkdir(parents=True, exist_ok=True)
    write_text(name, _SPECS[name])


def run_step(*steps: Callable[[Job], None]) -> None:
    """Run one of `steps`, by name, as a program, and leave its receipt. Its cost or traceback is logged."""
    by_name = {step.__name__: step for step in steps}
    parser = argparse.ArgumentParser()
    parser.add_argument("step", choices=by_name)
    parser.add_argument("spec", type=Path)
    parser.add_argument("--input", type=Path, nargs="*", default=[], help="what the step is handed")
    parser.add_argument("--reads", type=Path, nargs="*", default=[], help="all that its outputs depend on")
    parser.add_argument("--output", type=Path, nargs="*", required=True)
    parser.add_argument("--log", type=Path, required=True)
    arguments = parser.parse_args()
    started, last_loaded = time.time(), next(reversed(sys.modules))
    own: set[str] = set()
    try:
        job = Job(
            json.loads(arguments.spec.read_bytes()), arguments.input, arguments.output, arguments.spec.stem
        )
        _check_code(arguments.step, job.spec)
        receipts = [receipt_file(first) for first in job.outputs[:1]]  # none, for a job with no output
        for old in receipts:
            old.unlink(missing_ok=True)
        discard_partial(*job.outputs, *receipts, arguments.log)
        read = list(map(content, arguments.reads))
        hashed = dependencies(*job.spec.get("modules", []))
        own = {module for module in hashed if module.partition(".")[0] != "beyond_iid"}
        opened = note_opened(own)
        by_name[arguments.step](job)
        write_text(arguments.log, _cost(time.time() - started))
        if receipts:
            used = modules_since(last_loaded, hashed) | {file for file in opened if not opened[file]}
            unforeseen = authors_files(used - {file.absolute() for file in arguments.reads}, started)
            write_receipt(arguments.spec, read, job.outputs, job.also + unforeseen)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        with suppress(OSError):  # a full disk, say, which the message names
            write_text(arguments.log, traceback.format_exc())
        explained = isinstance(error, ValueError | OSError | ImportError)
        is_own = passes_through(own, traceback.walk_tb(error.__traceback__))
        sys.exit(f"error: {error if explained and not is_own else located(error)}")


def _check_code(step: str, spec: dict[str, Any]) -> None:
    if "code" in spec and spec["code"] != _fingerprint(step, *spec.get("modules", [])):
        raise ValueError(f"the code of this {step} job has changed since the run began; run again")


def _cost(seconds: float) -> str:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"seconds: {seconds:.1f}\ncpu_seconds: {time.process_time():.1f}\npeak_mb: {peak / 1e6:.0f}\n"
