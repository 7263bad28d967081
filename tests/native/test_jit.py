"""The kernel cache, seen from separate processes."""

import os
import shutil
import subprocess
import sys

import pytest
from checkout import ROOT

CALLEE = "from beyond_iid.native.jit import inline\n@inline\ndef inner(): return {}\n"
CALLER = """from beyond_iid.callee import inner
from beyond_iid.native.jit import kernel
@kernel
def outer(): return inner()
"""
PROGRAM = "from beyond_iid.caller import outer; print(outer(), len(outer.stats.cache_misses))"


@pytest.fixture
def package(tmp_path):
    package = shutil.copytree(ROOT / "src/beyond_iid", tmp_path / "beyond_iid")
    (package / "callee.py").write_text(CALLEE.format(1))
    (package / "caller.py").write_text(CALLER)
    return package


def values_and_compilations(package, processes=1, cache="cache"):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(package.parent / cache)}
    command = [sys.executable, "-c", PROGRAM]
    running = [
        subprocess.Popen(command, cwd=package.parent, env=environment, stdout=subprocess.PIPE)
        for _ in range(processes)
    ]
    return sorted(tuple(map(int, process.communicate()[0].split())) for process in running)


def test_jobs_on_a_cold_cache_compile_once_and_see_an_edit_to_a_callee(package):
    assert values_and_compilations(package, processes=3) == [(1, 0), (1, 0), (1, 1)]
    (package / "callee.py").write_text(CALLEE.format(22))
    assert values_and_compilations(package) == [(22, 1)]
    assert not list(package.rglob("*.nbi"))


def test_kernels_run_where_no_cache_can_be_written(package):
    (package.parent / "a file").touch()
    assert values_and_compilations(package, cache="a file") == [(1, 1)]
