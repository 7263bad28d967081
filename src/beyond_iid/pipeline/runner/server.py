"""The process that forks a run's jobs, with their libraries already imported.

It reads the project's source when it starts, so an edit during the run reaches no job. It never runs a
study's own code, so jobs share nothing but imports. When its standard input closes, the run is over.
"""

import atexit
import gc
import json
import marshal
import os
import select
import shutil
import signal
import socket
import sys
import tempfile
import traceback
import warnings
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

import beyond_iid
from beyond_iid._support.fingerprint import dependencies, libraries, source
from beyond_iid.pipeline.runner.launch import import_hashed_source, run_module
from beyond_iid.studies.catalogue import is_authors, studies
from beyond_iid.studies.project import project, project_root

# Libraries that are known to work after a fork. A job imports any other, such as torch, for itself.
_SHARED = {"matplotlib", "numba", "numpy", "pandas", "pyarrow", "scipy", "seaborn", "sklearn", "sympy"}
_FEW_JOBS = 10  # a run this short may never need what `_warm` loads


class Server:
    """Takes about `jobs` jobs from `listener`, and tells each client how its job ended."""

    def __init__(self, listener: socket.socket, jobs: int) -> None:
        self.listener, self.jobs = listener, jobs
        self.clients: dict[int, socket.socket] = {}  # by the process id of their job
        self.woken, self.waker = socket.socketpair()

    def serve(self) -> None:
        """Until the run is over. A job whose client has gone, or that outlasts the run, is killed."""
        self.waker.setblocking(False)
        signal.set_wakeup_fd(self.waker.fileno())
        signal.signal(signal.SIGCHLD, lambda *_: None)
        # These reach the whole process group, and it is for Snakemake to say when the run is over.
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        while True:
            watched: list[Any] = [0, self.woken, self.listener, *self.clients.values()]
            ready, _, _ = select.select(watched, [], [])
            for job, client in list(self.clients.items()):
                if 0 in ready or client in ready:
                    os.kill(job, signal.SIGKILL)
                    self._report(*os.waitpid(job, 0))
            if 0 in ready:
                return
            if self.woken in ready:
                self.woken.recv(4096)
                while self.clients and (ended := os.waitpid(-1, os.WNOHANG))[0]:
                    self._report(*ended)
            if self.listener in ready:
                self._start(self.listener.accept()[0])

    def _start(self, client: socket.socket) -> None:
        try:
            _, streams, _, _ = socket.recv_fds(client, 1, 2)
            with client.makefile("rb") as request:
                arguments, environment = marshal.load(request)
        except (OSError, EOFError):  # the client was killed
            client.close()
            return
        with suppress(Exception):  # the job will meet the same error, and report it
            _import_for(arguments, warm=self.jobs > _FEW_JOBS)
        gc.freeze()  # so that a job's collections do not copy the server's memory
        if (job := os.fork()) == 0:
            signal.set_wakeup_fd(-1)
            for own in (self.listener, self.woken, self.waker, client, *self.clients.values()):
                own.close()
            _be_job(arguments, environment, streams)
        for stream in streams:
            os.close(stream)
        self.clients[job] = client
        with suppress(OSError):
            client.sendall(b"%d\n" % job)

    def _report(self, job: int, status: int) -> None:
        if client := self.clients.pop(job, None):
            with client, suppress(OSError):
                client.sendall(b"%d\n" % os.waitstatus_to_exitcode(status))


def _import_for(arguments: list[str], warm: bool) -> None:
    """Import what a job will: the project's modules, other than a study's own, and their libraries."""
    step, _, spec = arguments[:3]
    studies()  # read once, for all jobs
    for module in sorted(dependencies(step, *json.loads(Path(spec).read_bytes()).get("modules", []))):
        for library in sorted(libraries(module)):
            package = library.partition(".")[0]
            if package in _SHARED:
                import_module(library)
                if warm:
                    _warm(package)
        if not is_authors(module) and not module.startswith("beyond_iid.pipeline.steps."):
            import_module(module)


@cache
def _warm(library: str) -> None:
    """Do what a library puts off until its first use, which would otherwise be in every job."""
    if library == "numba":
        import_module("numba.core.registry").cpu_target.target_context.refresh()
    elif library == "seaborn":
        import_module("beyond_iid.plotting.style").rehearse()
    elif library == "sympy":
        import_module("sympy").sympify("x + 1")
    elif library == "pyarrow":
        import_module("pyarrow").array(import_module("pandas").Series(["a"]))


def _be_job(arguments: list[str], environment: dict[str, str], streams: list[int]) -> NoReturn:
    """Become the process that the client would have been, but end without dismantling the interpreter."""
    status = 1
    try:
        for number in (signal.SIGCHLD, signal.SIGHUP, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        signal.signal(signal.SIGINT, _interrupt_once)
        for descriptor, stream in enumerate([os.open(os.devnull, os.O_RDONLY), *streams]):
            os.dup2(stream, descriptor)
            os.close(stream)
        os.environ.update(environment)
        tempfile.tempdir = None
        gc.set_threshold(50_000)  # figures and compilers make many objects, and few cycles
        gc.enable()
        run_module(arguments)
        status = 0
    except SystemExit as ending:
        if isinstance(ending.code, str):
            print(ending.code, file=sys.stderr)
        else:
            status = ending.code or 0
    except KeyboardInterrupt:
        status = 130
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(BaseException):
            atexit._run_exitfuncs()
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(status)


def _interrupt_once(*_: object) -> NoReturn:
    """Ctrl-C arrives twice, from the terminal and from the client. The second must not stop the clean-up."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt


def main(listener: socket.socket, jobs: int) -> NoReturn:
    """Serve one run, and remove the socket's folder."""
    gc.disable()  # imports make little garbage, so none is looked for
    # Python 3.12 warns of a fork beside any thread. pyarrow's allocator has one, and is made for forks.
    warnings.filterwarnings("ignore", "This process .* is multi-threaded", DeprecationWarning, "__main__")
    import_hashed_source()
    folders = Path(beyond_iid.__file__).parent, project().studies_folder
    for file in [*project_root().glob("*.py"), *(f for folder in folders for f in folder.rglob("*.py*"))]:
        if file.suffix in (".py", ".pyi"):
            with suppress(OSError):  # such as an editor's lock, which is a link to nothing
                source(file)
    try:
        Server(listener, jobs).serve()
    finally:
        shutil.rmtree(Path(listener.getsockname()).parent, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2]))
