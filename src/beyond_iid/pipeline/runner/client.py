"""A job's command: `python -IS client.py MODULE ARGUMENTS` does what `python -m MODULE ARGUMENTS` would.

It sends the server its output streams, arguments and environment. The server answers with two lines: the
job's process id, and later its exit status. The client starts in milliseconds because it imports so little:
even the Python wrappers of `signal` and `socket` would double its time, so it takes their C modules.
"""

import _signal as signal  # type: ignore[import-not-found]
import _socket as socket
import marshal
import os
import sys

ADDRESS = "BEYOND_IID_SERVER"
_STREAMS = b"".join(descriptor.to_bytes(4, sys.byteorder) for descriptor in (1, 2))


def main(arguments: list[str]) -> int:
    """Run a job, and give its exit status as a shell would."""
    server = socket.socket(socket.AF_UNIX)
    one_thread = os.environ.get("NUMBA_NUM_THREADS") == "1"  # as the server's libraries have
    if one_thread and ADDRESS in os.environ and server.connect_ex(os.environ[ADDRESS]) == 0:
        return _delegate(server, arguments)
    os.execv(sys.executable, [sys.executable, "-P", "-m", "beyond_iid.pipeline.runner.launch", *arguments])


def _delegate(server: socket.socket, arguments: list[str]) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    job = 0
    try:
        server.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, _STREAMS)])
        server.sendall(marshal.dumps((arguments, dict(os.environ))))
        answers = open(server.fileno(), "rb", closefd=False)  # noqa: SIM115  # it lasts as the process does
        job = int(answers.readline())
        for passed_on in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
            signal.signal(passed_on, lambda number, _: _send(job, number))
        status = int(answers.readline())
    except (OSError, ValueError):
        _send(job, signal.SIGKILL)
        sys.exit("error: the process that starts this run's jobs has ended; run again")
    if status < 0:
        print(f"error: the job was ended by signal {-status} ({signal.strsignal(-status)})", file=sys.stderr)
    return status if status >= 0 else 128 - status


def _send(job: int, number: int) -> None:
    try:
        if job:
            os.kill(job, number)
    except ProcessLookupError:  # it has ended already
        return


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
