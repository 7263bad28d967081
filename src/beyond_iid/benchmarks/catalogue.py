"""Every benchmark case, by name. A builder takes `quick`, which asks for tiny sizes."""

from collections.abc import Callable

from beyond_iid.benchmarks import markov, sketch
from beyond_iid.benchmarks.case import Case

CASES: dict[str, Callable[[bool], Case]] = {**markov.CASES, **sketch.CASES}
