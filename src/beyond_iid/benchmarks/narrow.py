"""The kernels beside plain numba, both compiled for AVX2 only. numba fixes its target for a whole process."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from llvmlite import binding

from beyond_iid.benchmarks.case import PLAIN_NUMBA
from beyond_iid.benchmarks.catalogue import CASES
from beyond_iid.benchmarks.timing import measure

Narrow = dict[str, tuple[float, bool]]
"""By title: our speed over that of plain numba, and whether the results agree."""


def measure_narrow(names: Sequence[str], rounds: int) -> Narrow:
    """Time these cases in a new process; nothing, if this processor cannot run AVX2."""
    if not names or not binding.get_host_cpu_features().get("avx2"):
        return {}
    environment = os.environ | {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}
    command = [sys.executable, "-m", __name__, str(rounds), *names]
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def _measure_here(name: str, rounds: int) -> tuple[str, tuple[float, bool]]:
    case = CASES[name](False)
    measured = measure(replace(case, peers={PLAIN_NUMBA: case.peers[PLAIN_NUMBA]}, limits=()), rounds)
    ratio = float(np.median(measured.ratios(PLAIN_NUMBA)))
    return case.title, (ratio, measured.agreements[PLAIN_NUMBA].holds)


if __name__ == "__main__":
    print(json.dumps(dict(_measure_here(name, int(sys.argv[1])) for name in sys.argv[2:])))
