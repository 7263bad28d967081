"""The Snakefile's end of the runner."""

import atexit
import gc
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from beyond_iid.pipeline.runner import client
from beyond_iid.studies.project import ROOT_VARIABLE, project_root

_SERVER = "beyond_iid.pipeline.runner.server"
# Libraries read these when they are imported. Snakemake gives a job with one thread the same values.
_THREADS = ("GOTO", "MKL", "NUMBA", "NUMEXPR", "OMP", "OPENBLAS")
# By default glibc returns each freed array to the system, and the next one pays again for every page.
# It is told to keep them, and to ask for large pages. Arrow is told to use it too, and not a second heap.
_MALLOC = {"mmap_threshold": 2**25, "trim_threshold": 2**28, "hugetlb": 1}
_TUNABLES = ":".join(f"glibc.malloc.{name}={value}" for name, value in _MALLOC.items())
_ALLOCATORS = {"GLIBC_TUNABLES": _TUNABLES, "ARROW_DEFAULT_MEMORY_POOL": "system"}
_COMPILER = {"NUMBA_OPT": "2"}  # level 3 takes longer, and the kernels, with their own vectors, gain nothing


def set_variables() -> None:
    """Set what the rules' commands name. A Slurm job forgets the server, which is outside its allocation."""
    os.environ.update(BEYOND_IID_PYTHON=sys.executable, BEYOND_IID_CLIENT=client.__file__)
    os.environ[ROOT_VARIABLE] = str(project_root())
    os.environ.pop(client.ADDRESS, None)


def spare_collections() -> None:
    """Stop the garbage collector from searching Snakemake's own modules, again and again and at exit."""
    gc.freeze()
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def start_server(jobs: int) -> None:
    """Start a server that ends with this process. Only on Linux: elsewhere, system libraries forbid forks."""
    if sys.platform != "linux":
        return
    address = Path(tempfile.mkdtemp(prefix="beyond-iid-"), "jobs")  # a folder that only this user can enter
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(str(address))
        except OSError:  # such as a path too long for a socket
            shutil.rmtree(address.parent)
            return
        listener.listen(socket.SOMAXCONN)
        threads = {f"{library}_NUM_THREADS": "1" for library in _THREADS}
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", _SERVER, str(listener.fileno()), str(jobs)],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env={**_ALLOCATORS, **_COMPILER, **os.environ, **threads},
        )
    os.environ[client.ADDRESS] = str(address)
    atexit.register(server.communicate)  # closes its input, and waits, so that `time` counts the jobs
