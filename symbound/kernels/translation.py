"""SymPy expressions as programs, operation for operation."""

import math
from collections.abc import Callable, Mapping
from functools import reduce
from types import MappingProxyType
from typing import Any

import sympy as sp

from symbound.errors import InputError
from symbound.kernels.chain import Part
from symbound.kernels.operations import OPERATIONS
from symbound.kernels.program import Node, Routine, apply, every, invert, node, total, where
from symbound.symbolic.inverse import Inverse

_T = sp.Symbol("t", real=True)


def _lambert(x: sp.Expr, branch: sp.Expr = sp.S.Zero) -> sp.Expr:
    low, high = (-1, sp.oo) if branch == 0 else (-sp.oo, -1)
    return Inverse.of(_T * sp.exp(_T), _T, low, high, x)


def _extreme(sign: int) -> Callable[..., sp.Expr]:
    return lambda *xs: reduce(
        lambda a, b: sp.Piecewise((a, sign * (a - b) >= 0), (b, True), evaluate=False), xs
    )


def _hyperbolic(x: sp.Expr, sign: int) -> sp.Expr:
    return (sp.exp(x) + sign * sp.exp(-x)) / 2


# Functions that are written through others.
DEFINITIONS: Mapping[str, Callable[..., sp.Expr]] = MappingProxyType[str, Any](
    {
        "sinh": lambda x: _hyperbolic(x, -1),
        "cosh": lambda x: _hyperbolic(x, 1),
        "tanh": lambda x: (1 - sp.exp(-2 * x)) / (1 + sp.exp(-2 * x)),
        "coth": lambda x: 1 / sp.tanh(x),
        "sech": lambda x: 1 / sp.cosh(x),
        "csch": lambda x: 1 / sp.sinh(x),
        "tan": lambda x: sp.sin(x) / sp.cos(x),
        "cot": lambda x: sp.cos(x) / sp.sin(x),
        "sec": lambda x: 1 / sp.cos(x),
        "csc": lambda x: 1 / sp.sin(x),
        "asin": lambda x: 2 * sp.atan(x / (1 + sp.sqrt(1 - x**2))),
        "acos": lambda x: 2 * sp.atan(sp.sqrt((1 - x) / (1 + x))),
        "acot": lambda x: sp.atan(1 / x),
        "asec": lambda x: sp.acos(1 / x),
        "acsc": lambda x: sp.asin(1 / x),
        "asinh": lambda x: sp.log(x + sp.sqrt(x**2 + 1)),
        "acosh": lambda x: sp.log(x + sp.sqrt(x**2 - 1)),
        "atanh": lambda x: sp.log((1 + x) / (1 - x)) / 2,
        "acoth": lambda x: sp.log((x + 1) / (x - 1)) / 2,
        "asech": lambda x: sp.acosh(1 / x),
        "acsch": lambda x: sp.asinh(1 / x),
        "factorial": lambda x: sp.gamma(x + 1),
        "digamma": lambda x: sp.polygamma(0, x),
        "trigamma": lambda x: sp.polygamma(1, x),
        "Heaviside": lambda x, *_: (1 + sp.sign(x)) / 2,
        "DiracDelta": lambda *_: sp.S.Zero,
        "re": lambda x: x,
        "im": lambda x: sp.S.Zero,
        "Max": _extreme(1),
        "Min": _extreme(-1),
        "LambertW": _lambert,
    }
)


class Translator:
    """`inputs` gives a node for each symbol; `inner` the routine of a Lambda on a range."""

    def __init__(self, inputs: Mapping[sp.Symbol, Node], inner: Callable[..., Routine]) -> None:
        self._known: dict[sp.Basic, Node] = dict(inputs)
        self._inner = inner

    def __call__(self, expression: sp.Basic) -> Node:
        if expression not in self._known:
            self._known[expression] = self._translate(expression)
        return self._known[expression]

    def _translate(self, e: sp.Basic) -> Node:
        name = type(e).__name__
        if isinstance(e, sp.Expr) and not e.free_symbols and (value := e.evalf(20)).is_Number:
            return node(float(value) if float(value) or not value else math.nan)  # no silent 0
        if e.is_Add:
            return total(sorted(map(self, e.args), key=lambda term: term.op == "neg"))
        if e.is_Mul:
            below = [f for f in e.args if f.is_Pow and f.exp.is_negative and f.exp.is_number]
            factors = sorted(
                e.args, key=lambda f: -len(f.free_symbols)
            )  # NumPy then works in place
            above = [self(f) for f in factors if f not in below]
            divisors = [self(f.base) ** -float(f.exp) for f in below]
            return reduce(Node.__mul__, above, node(1)) / reduce(Node.__mul__, divisors, node(1))
        if e.is_Pow:
            base, exponent = map(self, e.args)
            return (
                apply("pow", base, exponent) if exponent.constant is None else base**exponent.data
            )
        if isinstance(e, Inverse):
            return invert(self._inner(*e.args[:3]), *map(self, e.args[1:]))
        if isinstance(e, Part):
            return self._inner(*e.args[:3])(self(e.args[3]))[0]
        if isinstance(e, sp.Piecewise):
            result = node(math.nan)
            for value, condition in reversed(e.args):
                result = where(self(condition), self(value), result)
            return result
        if name in ("besseli", "besselk"):
            order, x = map(self, e.args)
            scaled, growth = ("ive", abs(x)) if name == "besseli" else ("kve", -x)
            return apply("exp", growth) * apply(scaled, order, x)
        if name == "Abs":
            return abs(self(e.args[0]))
        if name in OPERATIONS:
            return apply(name, *map(self, e.args))
        if name in DEFINITIONS:
            return self(DEFINITIONS[name](*e.args))
        return self._condition(e)

    def _condition(self, e: sp.Basic) -> Node:
        if e is sp.true or isinstance(e, sp.And):
            return every(map(self, e.args))
        if isinstance(e, sp.Or):
            return reduce(Node.__or__, map(self, e.args))
        if isinstance(e, sp.Equality):
            return apply("eq", *map(self, e.args))
        if isinstance(e, sp.Unequality):
            return (self(e.lhs) < self(e.rhs)) | (self(e.lhs) > self(e.rhs))
        if isinstance(e, sp.Rel):
            return apply("le" if "=" in e.rel_op else "lt", self(e.lts), self(e.gts))
        raise InputError(f"there is no floating-point kernel for {type(e).__name__}, in {e}")
