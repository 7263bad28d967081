"""Kernels' helpers, and their cache as separate processes see it."""

import gc
import shutil
import sys
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from checkout import ROOT
from forked import run_python

from beyond_iid.native.jit import _type_of, inline, kernel, uncached
from beyond_iid.native.vectors import Vectors

CALLEE = "from beyond_iid.native.jit import inline\n@inline\ndef inner(): return {}\n"
CALLER = """from beyond_iid.callee import inner
from beyond_iid.native.jit import kernel
@kernel
def outer(): return inner()
"""
PROGRAM = "from beyond_iid.caller import outer; print(outer(), len(outer.stats.cache_misses))"
UNUSED = shutil.ignore_patterns("markov", "sketch", "studies")


@pytest.fixture
def package(tmp_path):
    package = shutil.copytree(ROOT / "src/beyond_iid", tmp_path / "beyond_iid", ignore=UNUSED)
    (package / "callee.py").write_text(CALLEE.format(1))
    (package / "caller.py").write_text(CALLER)
    return package


def values_and_compilations(package, processes=1, cache="cache", first="", **variables):
    def run(_):
        done = run_python("-c", f"{first}\n{PROGRAM}", folder=package.parent, **variables)
        return tuple(map(int, done.stdout.split()))

    variables["NUMBA_CACHE_DIR"] = cache and package.parent / cache
    with ThreadPoolExecutor(processes) as threads:
        return sorted(threads.map(run, range(processes)))


def test_jobs_on_a_cold_cache_compile_once_and_see_an_edit_to_a_callee(package):
    assert values_and_compilations(package, processes=3) == [(1, 0), (1, 0), (1, 1)]
    (package / "callee.py").write_text(CALLEE.format(22))
    assert values_and_compilations(package) == [(22, 1)]
    assert not list(package.rglob("*.code"))


def test_kernels_run_where_no_cache_can_be_written(package):
    (package.parent / "a file").touch()
    assert values_and_compilations(package, cache="a file") == [(1, 1)]


def test_kernels_run_where_the_home_cannot_be_written(package):
    (home := package.parent / "a file").touch()
    assert values_and_compilations(package, cache="", HOME=str(home), XDG_CACHE_HOME="") == [(1, 1)]


def test_a_damaged_file_is_compiled_again_and_replaced(package):
    values_and_compilations(package)
    (file,) = (package.parent / "cache").rglob("*.code")
    whole = file.read_bytes()
    middle = len(whole) // 2
    for damaged in b"", whole[:middle], whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]:
        file.write_bytes(damaged)
        assert values_and_compilations(package) == [(1, 1)]
    assert values_and_compilations(package) == [(1, 0)]


def test_kernels_run_when_the_disk_is_full_and_leave_no_part_of_a_file(package):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert values_and_compilations(package, first=full, PYTHONDONTWRITEBYTECODE="1") == [(1, 1)]
    assert [
        file.suffix for file in (package.parent / "cache").glob("beyond_iid.*/*") if file.suffix != ".lock"
    ] == []
    assert not list((package.parent / "cache").rglob("*.partial"))


def test_kernels_run_when_the_cache_is_deleted_under_them(package):
    values_and_compilations(package)
    deleted = "import beyond_iid.caller, shutil; shutil.rmtree('cache')"
    assert values_and_compilations(package, first=deleted) == [(1, 1)]


def test_without_flock_a_lock_file_of_another_host_is_not_waited_for(package):
    values_and_compilations(package)
    (lock,) = (package.parent / "cache").rglob("outer.lock")
    lock.write_text("4242\nanother-host\n")
    no_flock = """import errno, fcntl, signal
def flock(*_): raise OSError(errno.ENOSYS, "no flock")
fcntl.flock = flock
signal.alarm(120)"""
    assert values_and_compilations(package, first=no_flock) == [(1, 0)]


def test_a_kernel_says_so_if_compiling_is_switched_off(monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", True)
    with pytest.raises(ValueError, match=r"^NUMBA_DISABLE_JIT is set.*unset it$"):
        kernel(doubled)(np.ones(2))


def doubled(values):
    return 2 * values


@inline
def first_two(values):
    return values[0] + values[1:][0]


def test_a_helper_counts_no_references_and_python_may_call_it():
    def function(values):
        return first_two(2 * values) + first_two(values)

    values, compiled = np.arange(6.0), uncached(function, makes_arrays=True)
    references = sys.getrefcount(values)
    for _ in range(3):
        assert compiled(values) == function(values) == 3
    gc.collect()  # the compiler's garbage
    assert sys.getrefcount(values) == references


def test_a_remembered_type_is_the_one_that_numba_finds():
    square, pair = np.ones((2, 2)), namedtuple("Pair", "first second")
    arrays = [square, square.T, square[0], square[:, 0], square.astype("f4"), np.broadcast_to(square, (2, 2))]
    values = [*arrays, 1, 2**63, 1.0, True, np.float32(1), None, Vectors(1, lanes=4), Vectors(1, lanes=8)]
    values += [kind((value, 0)) for value in values for kind in (tuple, pair._make)]
    assert list(map(_type_of, 2 * values)) == list(map(numba.typeof, 2 * values))
