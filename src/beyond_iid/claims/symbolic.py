"""Identities and signs for all values of the parameters, by sympy, and their tie to the library's floats.

A statement is called false only with a point at which it fails. One that is neither proved nor shown false
raises `Inconclusive`.
"""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
import sympy
from numpy.typing import ArrayLike

from beyond_iid.claims.check import Inconclusive
from beyond_iid.claims.exact import ROUNDING

_LARGEST_DENOMINATOR = 10**6
_TRIAL_VALUES = [sympy.Rational(text) for text in ("1", "1/7", "7", "1/100", "100", "1/1000000", "1000000")]


def identical(left: Any, right: Any) -> bool:
    """Whether two expressions, matrices or lists of them are equal wherever both are defined.

    Examples
    --------
    >>> import sympy
    >>> from beyond_iid.claims.symbolic import identical
    >>> x = sympy.Symbol("x")
    >>> identical((1 - x**2) / (1 - x), 1 + x), identical((1 - x**2) / (1 - x), 1 - x)
    (True, False)
    """
    lefts, rights = _entries(left), _entries(right)
    if not lefts or len(lefts) != len(rights):
        raise ValueError(f"the two sides have {len(lefts)} and {len(rights)} entries")
    return all(_is_zero(_exact(one) - _exact(other)) for one, other in zip(lefts, rights, strict=True))


def nonnegative(expression: Any, ranges: Mapping[sympy.Symbol, tuple[Any, Any]]) -> bool:
    """Whether a rational function is at least 0 wherever each symbol lies strictly between its limits.

    A lower limit is finite, and either limit may depend on earlier symbols. The region is mapped onto
    positive variables, where a polynomial whose coefficients share a sign has that sign.

    Examples
    --------
    >>> import sympy
    >>> from beyond_iid.claims.symbolic import nonnegative
    >>> x = sympy.Symbol("x")
    >>> nonnegative(x - x**2, {x: (0, 1)}), nonnegative(x - x**2, {x: (0, 2)})
    (True, False)
    """
    variables, images = _onto_positive(ranges)
    mapped = sympy.factor(_exact(expression).xreplace(images))
    if mapped.free_symbols - set(variables) or not mapped.is_rational_function(*variables):
        raise ValueError(f"{expression} is not a rational function of {', '.join(map(str, ranges))}")
    if _sign(mapped, variables) in (0, 1):
        return True
    for point in product(_TRIAL_VALUES, repeat=len(variables)):
        if mapped.xreplace(dict(zip(variables, point, strict=True))).is_negative:
            return False
    raise Inconclusive(f"the sign of {expression} was not settled")


def rational(values: ArrayLike) -> Any:
    """Floats as the simple fractions that they round: a sympy number for a number, and otherwise a matrix.

    Examples
    --------
    >>> from beyond_iid.claims.symbolic import rational
    >>> rational([0.1, 1 / 3]).T
    Matrix([[1/10, 1/3]])
    """
    array = np.asarray(values, dtype=float)
    if array.ndim:
        return sympy.Matrix(array).applyfunc(rational)
    simple = Fraction(float(array)).limit_denominator(_LARGEST_DENOMINATOR)
    if abs(float(simple) - array) > 1e-14 * abs(array):
        raise Inconclusive(f"the library's {float(array)!r} is no simple fraction")
    return sympy.Rational(simple.numerator, simple.denominator)


def as_built(formula: Any, build: Callable[..., ArrayLike], at: Mapping[sympy.Symbol, Sequence[Any]]) -> Any:
    """Return `formula`, having checked that `build(*values)` equals it at each combination of the values.

    A proof that starts from the result is then about the problem that the library builds, and turns
    inconclusive if a bug changes that problem.
    """
    if not all(len(values) for values in at.values()):
        raise ValueError("each symbol needs at least one value")
    entries = _entries(formula)
    for values in product(*at.values()):
        point = {symbol: sympy.sympify(value) for symbol, value in zip(at, values, strict=True)}
        stated = np.array([float(entry.xreplace(point)) for entry in entries])
        built = np.asarray(build(*values), dtype=float).ravel()
        rounding = 1e-14 * np.abs(stated).max()
        if built.shape != stated.shape or not np.allclose(built, stated, rtol=ROUNDING, atol=rounding):
            where = ", ".join(f"{symbol} = {value}" for symbol, value in zip(at, values, strict=True))
            raise Inconclusive(f"the library does not build what the proof starts from, at {where}")
    return formula


def _entries(side: Any) -> list[Any]:
    if isinstance(side, sympy.MatrixBase | list | tuple):
        return [entry for part in side for entry in _entries(part)]
    return [sympy.sympify(side)]


def _exact(expression: Any) -> Any:
    expression = sympy.sympify(expression)
    if expression.has(sympy.Float):
        raise ValueError(f"{expression} holds a float; write it as a sympy.Rational")
    return expression


def _is_zero(difference: Any) -> bool:
    if sympy.expand(sympy.numer(sympy.together(difference))) == 0:
        return True
    if _has_witness(difference):
        return False
    if sympy.simplify(difference) == 0:
        return True
    raise Inconclusive("an identity was neither proved nor shown false")


def _has_witness(difference: Any) -> bool:
    """Whether the difference is clearly not zero at one of a few points that its symbols allow."""
    symbols = sorted(difference.free_symbols, key=str)
    for first in range(3):
        primes = [sympy.Integer(sympy.prime(first + index + 2)) for index in range(len(symbols))]
        point = {
            symbol: (-1 if symbol.is_nonpositive else 1) * (prime if symbol.is_integer else 2 / prime)
            for symbol, prime in zip(symbols, primes, strict=True)
        }
        value = difference.subs(point).doit()
        size = abs(value if value.is_Rational else value.evalf(40, chop=True))
        if size.is_Number and size.is_finite and size != 0:
            return True
    return False


def _onto_positive(ranges: Mapping[sympy.Symbol, tuple[Any, Any]]) -> tuple[list[Any], dict[Any, Any]]:
    """A positive variable for each symbol, and each symbol in terms of those."""
    variables = [sympy.Dummy(positive=True) for _ in ranges]
    images: dict[Any, Any] = {}
    for variable, (symbol, limits) in zip(variables, ranges.items(), strict=True):
        low, high = (_exact(limit).xreplace(images) for limit in limits)
        if not low.is_finite and not low.free_symbols:
            raise ValueError(f"the lower limit of {symbol} must be finite")
        images[symbol] = low + variable if high == sympy.oo else (low + high * variable) / (1 + variable)
    return variables, images


def _sign(factored: Any, variables: list[Any]) -> int | None:
    """The sign that a product of powers of polynomials keeps on positive variables, if that is evident."""
    sign = 1
    for factor in sympy.Mul.make_args(factored):
        base, power = (factor, 1) if factor.is_number else factor.as_base_exp()
        if power % 2:
            signs = {int(sympy.sign(c)) for c in sympy.Poly(base, *variables).coeffs()}
            if len(signs) > 1:
                return None
            sign *= signs.pop()
    return sign
