"""An algorithm's own `update` as a matrix, by a run that also proves it affine.

The update runs in Python, with a form c₀ + Σ cᵢ·inputᵢ in place of each entry of the iterate and the memory,
and of the residual. Forms can be added, and scaled by what does not depend on the inputs. Anything else, such
as a comparison or a product of two, is refused. So a run that ends holds for all inputs.

One run serves many *cases*, which are pairs of a step and a sample. Where the update branches on something
that differs between them, each group of cases is run again by itself.
"""

from collections.abc import Callable
from functools import partial
from numbers import Number
from types import ModuleType
from typing import Any

import numpy as np

from beyond_iid._support.arguments import require_memory
from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.engine.frozen import frozen, is_from_library, is_from_random, own_function
from beyond_iid.markov.engine.updates import move_arguments, update_and_parameters

_ALLOCATORS = np.empty, np.full, np.ones, np.zeros


class _NotLinear(BaseException):
    """Its argument says what the update does. No `except Exception` of the update's own can hide it."""


class _CasesDiffer(BaseException):
    """Its argument has, for each case, a value on which the update branches."""


class _Form(np.lib.mixins.NDArrayOperatorsMixin):
    """`terms` has a column a case. Its rows are c₀ and then, if the value depends on the inputs, each cᵢ."""

    def __init__(self, terms: np.ndarray) -> None:
        self.terms = terms

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, out: Any = (None,)) -> Any:
        boxed = [np.asarray(operand, dtype=object) for operand in operands]
        result = getattr(np.frompyfunc(partial(_operate, ufunc), len(boxed), 1), method)(*boxed)
        if not isinstance(out[0], np.ndarray):
            return result
        out[0][...] = result
        return out[0]

    def __getattr__(self, name: str) -> Callable[..., Any]:
        """`np.sqrt` of an array of objects calls each one's `sqrt`, and so on."""
        if not isinstance(ufunc := vars(np).get(name), np.ufunc):
            raise AttributeError(name)
        return partial(ufunc, self)

    def __bool__(self) -> bool:
        return bool(float(self))

    def __int__(self) -> int:
        return int(float(self))

    def __float__(self) -> float:
        if len(self.terms) > 1:
            raise _NotLinear("it needs the value of one of them")
        if len(np.unique(self.terms)) > 1:
            raise _CasesDiffer(self.terms[0])
        return float(self.terms[0, 0])


def affine_parts(definition: Definition, samples: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, ...]:
    """The update as (iterate, memory) ↦ kept·(iterate, memory) + gained·residual + added.

    A row of `samples` is an x, and then a packed `Move` if the update takes one. Each of the three results is
    indexed first by the step and then by the sample.
    """
    dimension = (samples.shape[1] - 3) // 3 if definition.takes_move else samples.shape[1]
    shape, size = (1 + definition.memory_vectors, dimension), (1 + definition.memory_vectors) * dimension
    floats = len(steps) * len(samples) * (size + 1) ** 2
    require_memory(f"{definition.name}.update as matrices", 32.0 * floats)
    cases = np.column_stack([steps.repeat(len(samples)), np.tile(samples, (len(steps), 1))])
    found = np.zeros((len(cases), size, size + 2))
    try:
        update = partial(*frozen(update_and_parameters(definition), _for_forms))
        groups = [np.arange(len(cases))]
        while groups:
            groups += _run(update, shape, cases, groups.pop(), found)
    except (_NotLinear, Exception) as error:
        verdict = "is not" if isinstance(error, _NotLinear) else "cannot be shown to be"
        raise ValueError(
            f"{definition.name}.update {verdict} linear in the iterate, the memory and the residual "
            f"({error}), so it has no exact risk here; use simulate_risk"
        ) from error
    found = found.reshape(len(steps), len(samples), *found.shape[1:])
    return found[..., 1:-1], found[..., -1], found[..., 0]


def _run(
    update: Callable[..., None], shape: tuple[int, int], cases: np.ndarray, group: np.ndarray, out: np.ndarray
) -> list[np.ndarray]:
    """Write the forms that the update leaves to `out[group]`, or return smaller groups to run instead."""
    inputs = np.array([_Form(terms[:, None]) for terms in np.eye(out.shape[2])[1:]])
    given = np.array([_Form(values[None]) for values in cases[group].T])
    for case in [given, cases[group[0]].copy()][: 1 + (len(group) == 1)]:  # LAPACK takes plain numbers only
        state, case.flags.writeable = inputs[:-1].reshape(shape).copy(), False
        x, rest = np.split(case[1:], [shape[1]])
        move = move_arguments(rest[None] if len(rest) else None, 0)
        try:
            with np.errstate(all="ignore"):
                update(state[0], state[1:], x, inputs[-1], case[0], *move)
        except _CasesDiffer as differ:
            labels = np.unique(differ.args[0], return_inverse=True)[1]
            return np.split(group[np.argsort(labels)], np.bincount(labels).cumsum()[:-1])
        except (TypeError, ValueError):
            if case is not given:
                raise
        else:
            for entry, terms in enumerate(map(_terms, state.ravel())):
                out[group, entry, : len(terms)] = terms.T
            return []
    return list(group[:, None])


def _terms(value: Any) -> np.ndarray:
    return value.terms if isinstance(value, _Form) else np.array([[value]])


def _operate(ufunc: np.ufunc, *operands: Any) -> _Form:
    terms = [_terms(operand) for operand in operands]
    varies, rows = [len(each) > 1 for each in terms], max(map(len, terms))
    if ufunc in (np.add, np.subtract, np.negative, np.positive, np.conjugate):
        return _Form(ufunc(*(np.vstack([t, np.zeros((rows - len(t), t.shape[1]))]) for t in terms)))
    if rows == 1 or (ufunc is np.multiply and not all(varies)) or (ufunc is np.divide and not varies[1]):
        return _Form(ufunc(*terms))
    raise _NotLinear(f"it applies numpy.{ufunc.__name__} to them")


class _Library:
    """A library's module, as an update sees it while it runs on forms."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return frozen(getattr(self._module, name), _for_forms)


def _for_forms(original: Any, copy: Any) -> Any:
    """What stands for something that the update reads. Whatever could keep a state of its own is refused."""
    if is_from_random(original):
        raise _NotLinear("it draws random numbers")
    if own_function(original):
        copy.__globals__.setdefault("float", _as_float)
    elif isinstance(original, ModuleType):
        return _Library(original) if is_from_library(original) else copy
    elif original is np.float64:
        return _as_float
    elif any(original is allocator for allocator in _ALLOCATORS):
        return lambda *arguments, **options: _able_to_hold_forms(original(*arguments, **options))
    elif not (
        is_from_library(original) or isinstance(original, Number | np.generic | np.ndarray | tuple | None)
    ):
        raise TypeError(f"it reads {original!r}")
    return copy


def _able_to_hold_forms(array: np.ndarray) -> np.ndarray:
    return array.astype(object) if array.dtype == float else array


def _as_float(value: Any) -> Any:
    return value * 1.0


_as_float.dtype = np.dtype(float)  # type: ignore[attr-defined]  # so that it still serves as a dtype
