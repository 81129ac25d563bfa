"""Enclosures of SymPy expressions on Arb: the output contains the true value."""

import contextlib
import functools
import math
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from types import MappingProxyType
from typing import Any

import sympy as sp
from flint import arb, arb_series, ctx

from symbound.errors import InputError
from symbound.proofs import intervals, taylor
from symbound.proofs.forms import one_fraction, vanishing_order
from symbound.proofs.intervals import LINE, Interval, increasing, round_down, round_up, to_arb
from symbound.proofs.roots import enclose_root
from symbound.proofs.taylor import Undefined, precision, require

__all__ = ["Curve", "Interval", "enclose", "enclose_point", "round_down", "round_up"]

MAX_BITS = 1 << 14  # added to the working precision before enclose_point gives up
_MAX_POLE = 12  # the highest order of a removable singularity


def enclose(expression: sp.Expr, box: Mapping[sp.Symbol, Interval]) -> Interval:
    """The values on a box; the whole line unless the expression is provably defined on it."""
    try:
        with precision(max(ctx.prec, 64)):
            return _compile(expression, tuple(box)).interval(*box.values())
    except Undefined:
        return LINE


def enclose_point(expression: sp.Expr, point: Mapping[sp.Symbol, Any], bits: int = 53) -> arb:
    """The value at exact floats or rationals, to a relative accuracy of `bits`; NaN if it has none.

    At a removable singularity it is the limit. A zero that Arb cannot compute exactly comes back as
    a tiny ball round zero.
    """
    value, extra = arb.nan(), 32
    while extra <= MAX_BITS and not _is_accurate(value, bits):
        with precision(bits + extra):
            value = _at_point(expression, point, bits, rewrite=extra > 32)
            if value.is_nan() and extra > 32:
                value = _limit(expression, point)
        extra *= 4 if extra < MAX_BITS // 2 else 2
    return value if value.is_finite() else arb.nan()


def _is_accurate(value: arb, bits: int) -> bool:
    return value.is_finite() and value.rel_accuracy_bits() >= bits


def _at_point(expression: sp.Expr, point: Mapping[sp.Symbol, Any], bits: int, rewrite: bool) -> arb:
    """The narrowest value from the expression as it stands and, if need be, its other forms."""
    found = []
    for side in (0, 1, -1) if rewrite else (0,):
        program = _compile(one_fraction(expression, side) if side else expression, tuple(point))
        with contextlib.suppress(Undefined):
            found.append(program.interval(*map(Interval.of, point.values())).ball())
            if _is_accurate(found[-1], bits):
                return found[-1]
    return min(filter(arb.is_finite, found), key=arb.rad, default=arb.nan())


def _limit(expression: sp.Expr, point: Mapping[sp.Symbol, Any]) -> arb:
    exact = {name: sp.Rational(value) for name, value in point.items()}
    for name, value in exact.items():
        others = {other: at for other, at in exact.items() if other != name}
        try:
            program = _across(expression.xreplace(others), name, value)
            return taylor.coefficients(program.series(to_arb(value), 1), 1)[0]
        except Undefined:
            continue
    return arb.nan()


@dataclass(frozen=True)
class _Operation:
    interval: Callable[..., Interval]
    series: Callable[..., arb_series]


@dataclass(frozen=True)
class Program:
    """An expression as a list of operations, each on the inputs or on earlier results."""

    steps: tuple[tuple[_Operation, tuple[int, ...]], ...]
    result: int
    anchor: sp.Rational | None = None  # a removable singularity, which every ball is made to hold
    lost: int = 0  # the terms of a series that dividing it out uses up

    def interval(self, *inputs: Interval) -> Interval:
        values = list(inputs)
        for operation, places in self.steps:
            values.append(operation.interval(*[values[place] for place in places]))
        return values[self.result]

    def series(self, ball: arb, terms: int) -> arb_series:
        """The Taylor series, on a ball, of a program with one input."""
        if self.anchor is not None:
            ball = ball.union(to_arb(self.anchor))
        values = [taylor.variable(ball, terms + self.lost)]
        for operation, places in self.steps:
            values.append(operation.series(*[values[place] for place in places or (0,)]))
        return values[self.result]


class Curve:
    """A function of one variable, with the ways to evaluate it."""

    def __init__(self, expression: sp.Expr, x: sp.Symbol) -> None:
        self.expression, self.x = expression, x
        self.plain = _compile(expression, (x,))

    @functools.cached_property
    def rewritten(self) -> list[Program]:
        forms = dict.fromkeys(one_fraction(self.expression, side) for side in (1, -1))
        return [_compile(form, (self.x,)) for form in forms]

    @functools.cached_property
    def anchored(self) -> list[Program]:
        """A program for each removable singularity at 0, 1 or the root of a linear part."""
        points, found = {sp.S.Zero, sp.S.One}, []
        for part in self.expression.atoms(sp.Add):
            shift, rest = part.as_coeff_Add()
            scale, rest = rest.as_coeff_Mul()
            if rest == self.x and (shift / scale).is_Rational:
                points.add(-shift / scale)
        for point in sorted(points):
            try:
                self.plain.interval(Interval.of(point))
            except Undefined:
                try:
                    program = _across(self.expression, self.x, point)
                    taylor.coefficients(program.series(to_arb(point), 1), 1)
                    found.append(program)
                except Undefined:
                    continue
        return found

    def near(self, ball: arb) -> Iterator[Program]:
        """The anchored programs whose singularity is within 1/4 of the ball."""
        return (p for p in self.anchored if not abs(ball - to_arb(p.anchor)) > 0.25)

    def series(self, ball: arb, terms: int) -> list[arb]:
        """Taylor coefficients on a ball, from the program that gives the narrowest value."""
        found = []
        for program in (self.plain, *self.near(ball)):
            try:
                found.append(taylor.coefficients(program.series(ball, terms), terms))
            except Undefined:
                continue
        require(bool(found))
        return min(found, key=lambda series: series[0].rad())


@functools.lru_cache(maxsize=256)
def _across(expression: sp.Expr, x: sp.Symbol, point: sp.Rational) -> Program:
    require(not expression.has(sp.nan, sp.zoo, sp.I))
    return _compile(one_fraction(expression, 1), (x,), point)


@functools.lru_cache(maxsize=1024)
def _compile(
    expression: sp.Expr, inputs: tuple[sp.Symbol, ...], anchor: sp.Rational | None = None
) -> Program:
    places = {name: place for place, name in enumerate(inputs)}
    steps: list[tuple[_Operation, tuple[int, ...]]] = []
    lost = 0

    def visit(e: sp.Expr) -> int:
        nonlocal lost
        if e not in places:
            if anchor is not None and (removal := _removal(e, inputs[0], anchor)):
                order, *parts = removal
                operation, lost = _quotient(order), lost + order
            elif e.func in _REWRITES:
                return visit(_REWRITES[e.func](*e.args))
            else:
                operation, *parts = _translate(e)
            steps.append((operation, tuple(map(visit, parts))))
            places[e] = len(inputs) + len(steps) - 1
        return places[e]

    result = visit(sp.sympify(expression, strict=True))
    return Program(tuple(steps), result, anchor, lost)


def _removal(e: sp.Expr, x: sp.Symbol, point: sp.Rational) -> tuple[int, sp.Expr, sp.Expr] | None:
    """(k, top, bottom) if e = top/bottom, and both vanish to order k > 0 at the point."""
    if not e.is_Mul:
        return None
    below = [f for f in e.args if f.is_Pow and f.exp.is_Integer and f.exp < 0]
    top = sp.Mul(*[f for f in e.args if f not in below], evaluate=False)
    bottom = sp.Mul(*[sp.Pow(f.base, -f.exp, evaluate=False) for f in below], evaluate=False)
    order = vanishing_order(bottom, x, point, _MAX_POLE)
    return (order, top, bottom) if 0 < order == vanishing_order(top, x, point, order) else None


def _quotient(order: int) -> _Operation:
    """If f vanishes to order k at a, each Taylor coefficient of f/(x - a)**k at x is an average,
    between a and x, of the coefficient of f that is k places later."""

    def series(top: arb_series, bottom: arb_series) -> arb_series:
        top, bottom = (arb_series(f.coeffs()[order:], prec=f.prec - order) for f in (top, bottom))
        return top * taylor.power(bottom, -1)

    return _Operation(lambda top, bottom: top * _power(bottom, -1), series)


def _translate(e: sp.Expr) -> tuple[Any, ...]:
    """The operation at the head of an expression, followed by its operands."""
    if e.is_Rational or e.is_Float or e in _CONSTANTS:
        value = _CONSTANTS.get(e) or functools.partial(to_arb, sp.Rational(e))
        return (
            _Operation(lambda: Interval.of(value()), lambda x: taylor.constant(value(), x.prec)),
        )
    if e.is_Pow and e.exp.is_Rational:
        k = int(e.exp) if e.exp.is_Integer else Fraction(e.exp.p, e.exp.q)
        return _Operation(lambda x: _power(x, k), lambda x: taylor.power(x, k)), e.base
    if e.is_Pow:
        return _OPERATIONS[sp.exp], e.exp * sp.log(e.base, evaluate=False)
    if e.func in _OPERATIONS and (len(e.args) == 1 or e.is_Add or e.is_Mul):
        return _OPERATIONS[e.func], *e.args
    if isinstance(e, sp.besseli) and e.order.is_Integer:
        pair = (functools.partial(m.besseli, abs(int(e.order))) for m in (intervals, taylor))
        return _Operation(*pair), e.argument
    if isinstance(e, sp.polygamma) and e.args[0].is_Integer and e.args[0] >= 0:
        return _from_series(functools.partial(taylor.polygamma, int(e.args[0]))), e.args[1]
    if e.func.__name__ == "Inverse":
        function, low, high, x = e.args
        return _inverse(Curve(function.expr, function.variables[0]), low, high), x
    if e.is_Symbol:
        raise InputError(f"no value or range is given for {e}")
    raise InputError(f"cannot enclose {e.func.__name__}: there is no rigorous method for it")


def _power(x: Interval, k: int | Fraction) -> Interval:
    require(k.denominator == 1 or x.low >= 0)
    require(k >= 0 or x.low > 0 or x.high < 0)
    return x**k


def _within(
    low: float, high: float, function: Callable[[Interval], Interval], closed: bool = False
) -> Callable[[Interval], Interval]:
    def checked(x: Interval) -> Interval:
        above = x.low >= low if closed else x.low > low
        require(above and (x.high <= high if closed or high == math.inf else x.high < high))
        return function(x)

    return checked


def _from_series(series: Callable[[arb_series], arb_series]) -> _Operation:
    def interval(x: Interval) -> Interval:
        return Interval.of(taylor.coefficients(series(taylor.constant(x.ball(), 1)), 1)[0])

    return _Operation(interval, series)


def _inverse(forward: Curve, low: sp.Expr, high: sp.Expr) -> _Operation:
    """The inverse of a function that is strictly monotone between `low` and `high`."""

    def interval(x: Interval) -> Interval:
        a, b = (arb(float(e)) if e.is_infinite else enclose(e, {}).ball() for e in (low, high))
        roots = [enclose_root(forward.series, a, b, y) for y in [x.low, x.high][x.low == x.high :]]
        return roots[0].hull(roots[-1])

    def series(x: arb_series) -> arb_series:
        root = interval(Interval.of(x[0])).ball()
        return taylor.inverse(root, arb_series(forward.series(root, x.prec), prec=x.prec), x)

    return _Operation(interval, series)


def _erfinv_series(x: arb_series) -> arb_series:
    root = _OPERATIONS[sp.erfinv].interval(Interval.of(x[0])).ball()
    return taylor.inverse(root, taylor.erf(taylor.variable(root, x.prec)), x)


def _ei_series(x: arb_series) -> arb_series:
    require(not x[0].contains(0))
    return x.ei()


def _sign(x: Interval) -> Interval:
    require(x.low > 0 or x.high < 0)
    return Interval.of(1 if x.low > 0 else -1)


def _sign_series(x: arb_series) -> arb_series:
    return taylor.constant(_sign(Interval.of(x[0])).low, x.prec)


def _fold(operation: Callable[[Any, Any], Any]) -> _Operation:
    def fold(*operands: Any) -> Any:
        return functools.reduce(operation, operands)

    return _Operation(fold, fold)


def _extreme(sign: int) -> Callable[..., sp.Expr]:
    def pair(a: sp.Expr, b: sp.Expr) -> sp.Expr:
        return (a + b + sign * sp.Abs(a - b, evaluate=False)) / 2

    return lambda *parts: functools.reduce(pair, parts)


_CONSTANTS = MappingProxyType({sp.pi: arb.pi, sp.E: arb.const_e, sp.EulerGamma: arb.const_euler})
_OPERATIONS: Mapping[type, _Operation] = MappingProxyType(
    {
        sp.Add: _fold(operator.add),
        sp.Mul: _fold(operator.mul),
        sp.exp: _Operation(intervals.exp, arb_series.exp),
        sp.log: _Operation(_within(0, math.inf, intervals.log), taylor.log),
        sp.Abs: _Operation(abs, taylor.absolute),
        sp.sign: _Operation(_sign, _sign_series),
        sp.sin: _Operation(intervals.sin, arb_series.sin),
        sp.cos: _Operation(intervals.cos, arb_series.cos),
        sp.atan: _Operation(intervals.atan, arb_series.atan),
        sp.asin: _Operation(_within(-1, 1, intervals.asin, closed=True), taylor.asin),
        sp.sinh: _Operation(intervals.sinh, lambda x: (x.exp() - (-x).exp()) / 2),
        sp.cosh: _Operation(intervals.cosh, lambda x: (x.exp() + (-x).exp()) / 2),
        sp.tanh: _Operation(intervals.tanh, taylor.tanh),
        sp.asinh: _Operation(intervals.asinh, taylor.asinh),
        sp.erf: _Operation(intervals.erf, taylor.erf),
        sp.erfc: _Operation(intervals.erfc, taylor.erfc),
        sp.erfinv: _Operation(_within(-1, 1, increasing(arb.erfinv)), _erfinv_series),
        sp.erfi: _Operation(increasing(arb.erfi), arb_series.erfi),
        sp.loggamma: _from_series(functools.partial(taylor.polygamma, -1)),
        sp.gamma: _from_series(arb_series.gamma),
        sp.Ei: _from_series(_ei_series),
        sp.LambertW: _from_series(arb_series.lambertw),
    }
)
_REWRITES: Mapping[type, Callable[..., sp.Expr]] = MappingProxyType(
    {
        sp.tan: lambda x: sp.sin(x) / sp.cos(x),
        sp.cot: lambda x: sp.cos(x) / sp.sin(x),
        sp.sec: lambda x: 1 / sp.cos(x),
        sp.csc: lambda x: 1 / sp.sin(x),
        sp.coth: lambda x: 1 / sp.tanh(x),
        sp.sech: lambda x: 1 / sp.cosh(x),
        sp.csch: lambda x: 1 / sp.sinh(x),
        sp.acos: lambda x: sp.pi / 2 - sp.asin(x),
        sp.acot: lambda x: sp.atan(1 / x),
        sp.atanh: lambda x: (sp.log(1 + x) - sp.log(1 - x)) / 2,
        sp.acoth: lambda x: sp.log((x + 1) / (x - 1)) / 2,
        sp.acosh: lambda x: sp.log(x + sp.sqrt(x - 1) * sp.sqrt(x + 1)),
        sp.erfcinv: lambda x: sp.erfinv(1 - x, evaluate=False),
        sp.factorial: lambda x: sp.gamma(x + 1),
        sp.Max: _extreme(1),
        sp.Min: _extreme(-1),
    }
)
