"""The longest stable step, from the recursion of the second moments.

With no residual and no noise, a round maps the moments by a linear L that keeps them positive semidefinite.
The risk stays bounded if L's spectral radius is below 1. For any X with X − L(X) positive definite in every
state, that holds just when X is positive definite too (Lyapunov). So a rough solution of X − L(X) = I decides
it, with no eigenvalue to find.
"""

import math
from collections.abc import Callable
from functools import cache, partial, reduce

import numpy as np
from scipy.sparse.linalg import LinearOperator, bicgstab, gmres

from beyond_iid._support.arguments import memory_limit, require_memory
from beyond_iid.markov.exact.request import supported
from beyond_iid.markov.exact.round_maps import RoundMaps
from beyond_iid.markov.exact.routes import visits
from beyond_iid.markov.exact.system import System
from beyond_iid.markov.extensions import Method, builder
from beyond_iid.markov.finite.problem import FiniteProblem

_MOST_VECTORS = 600  # that a solver keeps
_PRECISION = 1e-5  # relative, of the step
_REACH = 2.0**30  # of the search, on either side of 1/max‖x‖²
_SLACK = 1e-13  # of the spectral radius, for an update that leaves some part of its memory as it is


def stable_step(problem: FiniteProblem, kind: Callable[..., Method]) -> float:
    """The longest constant step at which the expected risk stays bounded, from any start.

    Parameters
    ----------
    problem : FiniteProblem or RewardProcess
        Any that `exact_risk` takes.
    kind : type or callable
        A class with no size, such as `SGD`, or a function of a step: ``lambda step: DataDrop(step, 10)``.

    Returns
    -------
    float
        A stable step, within a relative 1e-5 of an unstable one. It is 0 if no step is stable, and `inf` if
        all are. The search starts at 1/max‖x‖² and goes 2^30 times either way, so where the stable steps
        form several intervals, it finds the end of one.

    Examples
    --------
    >>> from beyond_iid.markov import SGD, FiniteProblem, stable_step
    >>> round(stable_step(FiniteProblem([[1.0]], features=[2.0], response=[1.0]), SGD), 4)
    0.5
    """
    build = builder(kind, may_have_size=False)[0]
    supported(problem, build(1.0, 1))
    verdict = cache(partial(_is_stable, problem, build))
    first = 1 / (float((problem.features**2).sum(axis=1).max()) or 1)
    slack = _SLACK if verdict(first, 0.0) is None else 0.0
    low, high, step = 0.0, math.inf, first
    while high > low * (1 + _PRECISION) and first / _REACH <= step <= first * _REACH:
        low, high = (step, high) if verdict(step, slack) else (low, step)
        step = high / 4 if not low else 2 * low if math.isinf(high) else math.sqrt(low * high)
    if math.isinf(high):
        return math.inf
    # At the limit itself the equations are singular, so a verdict may need a step just past it.
    if all(verdict(step, slack) is not False for step in ((high, 1.0001 * high) if low else (first / 4**8,))):
        raise ValueError(f"the stable step of {kind!r} cannot be found: the chain is too slow for its size")
    return low


def _is_stable(
    problem: FiniteProblem, build: Callable[..., Method], step: float, slack: float
) -> bool | None:
    """Whether the spectral radius is below 1 + `slack`, or None if the solver cannot tell."""
    definition = supported(problem, method := build(step, 1))
    if definition.step is None:
        raise ValueError(f"stable_step needs a constant step, not a schedule; got {method!r}")
    system = System(problem, definition, visits(definition), problem.optimum)
    floats = len(system.visits) * len(system.origins) * system.size**2
    require_memory(f"the stable step of {method!r}", 32.0 * floats)
    maps = RoundMaps(system)
    identity = maps.identity()
    operator = LinearOperator((identity.size,) * 2, lambda x: (1 + slack) * x - maps.forwards(x), dtype=float)
    vectors = int(min(_MOST_VECTORS, memory_limit() / identity.nbytes))
    solvers = partial(bicgstab, maxiter=2 * vectors), partial(gmres, restart=vectors, maxiter=3)
    with np.errstate(all="ignore"):
        for solve in solvers:  # the first is quicker, and the second surer
            if (verdict := maps.is_stable(slack, solve(operator, identity, rtol=0, atol=0.1)[0])) is not None:
                return verdict
            # Far past the limit the solvers stall, but then the moments soon outgrow any stable start.
            if not reduce(lambda moments, _: maps.forwards(moments), range(vectors), identity).max() < 1e30:
                return False
    return None
