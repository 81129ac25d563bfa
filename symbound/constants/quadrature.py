"""Formulas as complex functions, in the form that Arb's rigorous quadrature asks for."""

from collections.abc import Callable
from functools import reduce
from operator import add, mul

import sympy as sp
from flint import acb

from symbound.constants.balls import evaluate
from symbound.errors import InputError

Function = Callable[[acb, bool], acb]
_MEROMORPHIC = ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "sech", "erf", "erfc", "gamma")


def holomorphic(formula: sp.Expr, x: sp.Symbol) -> Function:
    """f(z, analytic) at the working precision; with `analytic` it is NaN on a branch cut."""
    if formula == x:
        return lambda z, analytic: z
    if not formula.has(x):
        value = acb(evaluate(formula))
        return lambda z, analytic: value
    name = formula.func.__name__
    if name not in ("Add", "Mul", "Pow", "log", "atan", "asinh", *_MEROMORPHIC):
        raise InputError(f"there is no rigorous quadrature for the function {name}")
    first, *rest = parts = [holomorphic(part, x) for part in formula.args]
    if formula.is_Add or formula.is_Mul:
        fold = add if formula.is_Add else mul
        return lambda z, analytic: reduce(fold, (part(z, analytic) for part in parts))
    if formula.is_Pow and formula.exp.is_Integer:
        power = int(formula.exp)
        return lambda z, analytic: first(z, analytic) ** power
    if formula.is_Pow:
        return lambda z, analytic: first(z, analytic).pow(rest[0](z, analytic), analytic=analytic)
    if name == "log":
        return lambda z, analytic: first(z, analytic).log(analytic=analytic)

    def applied(z: acb, analytic: bool) -> acb:
        w = first(z, analytic)
        # The cuts of atan and asinh lie on the imaginary axis, beyond ±i.
        if analytic and name in ("atan", "asinh") and w.real.contains(0) and not abs(w.imag) < 1:
            return acb("nan")
        return getattr(w, name)()

    return applied
