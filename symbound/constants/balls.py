"""Formulas evaluated as Arb balls. One contract: the ball contains the true value."""

from collections.abc import Callable, Mapping
from functools import reduce
from operator import add, mul
from types import MappingProxyType
from typing import Any

import sympy as sp
from flint import arb, ctx, fmpq

from symbound.errors import InputError, NotCertified

MAX_EXPANDED = 1000  # past this dimension a closed form keeps its sum or gamma function
_GUARD_BITS = (24, 128, 1024, 8192)
_FOLDS: Mapping[type, Callable[[arb, arb], arb]] = MappingProxyType(
    {sp.Add: add, sp.Mul: mul, sp.Max: arb.max, sp.Min: arb.min}
)
_UNARY: Mapping[type, Callable[[arb], arb]] = MappingProxyType({sp.exp: arb.exp, sp.log: arb.log})


class Special(sp.Function):
    """A named quantity that SymPy carries unexpanded: `doit` writes it out, `evalf` uses Arb.

    Its first argument is the dimension p, where it has one.
    """

    is_real = True

    @classmethod
    def eval(cls, p: sp.Expr, *others: sp.Expr) -> None:
        if p.is_Number and not (p.is_Integer and p > 0):
            raise InputError(f"p must be a positive whole number, not {p}")

    @staticmethod
    def ball(*arguments: Any) -> arb:
        """The value at the working precision. Integers and Lambdas arrive as they are."""
        raise NotImplementedError

    @classmethod
    def estimate(cls, *arguments: Any) -> arb:
        """A quick value for searches, with no guarantee."""
        return cls.ball(*arguments)

    def closed_form(self, expand: bool) -> sp.Expr:
        """The same quantity in SymPy's own functions; `expand` writes out sums and products."""
        raise NotImplementedError

    def doit(self, **hints: Any) -> sp.Expr:
        return written_out(self)

    @classmethod
    def _imp_(cls, p: int, *others: float) -> float:
        """The function that `lambdify` calls."""
        return float(cls.ball(int(p), *(arb(float(x)) for x in others)))

    def _eval_derivative(self, variable: sp.Symbol) -> sp.Expr:
        return self.doit().diff(variable)

    def _eval_evalf(self, prec: int) -> sp.Float | None:
        if self.free_symbols:
            return None
        return sp.Float(midpoint(accurate_ball(self, prec)), precision=prec)


def written_out(formula: sp.Expr, limit: int = MAX_EXPANDED) -> sp.Expr:
    """The formula with closed forms for its named quantities, expanded up to dimension `limit`."""
    if isinstance(formula, Special):
        node = formula.func(*(written_out(part, limit) for part in formula.args))
        return node.closed_form(bool(node.args[0].is_Integer and node.args[0] <= limit))
    return formula.xreplace({node: written_out(node, limit) for node in formula.atoms(Special)})


def midpoint(ball: arb) -> Any:
    """The centre of a finite ball as an mpf, without rounding."""
    from mpmath import libmp, mp

    mantissa, exponent = ball.mid().man_exp()
    return mp.make_mpf(libmp.from_man_exp(int(mantissa), int(exponent)))


def evaluate(
    formula: sp.Expr, values: Mapping[sp.Expr, arb] = MappingProxyType({}), rough: bool = False
) -> arb:
    """A ball at the working precision; `rough` gives up the guarantee for the speed of a search."""
    if formula in values:
        return values[formula]
    if formula.is_Rational or formula.is_Float:
        exact = sp.Rational(formula)
        return arb(fmpq(exact.p, exact.q))
    if formula is sp.oo:
        return arb.pos_inf()
    if isinstance(formula, Special):
        arguments = [
            int(a)
            if a.is_Integer
            else a
            if isinstance(a, sp.Lambda)
            else evaluate(a, values, rough)
            for a in formula.args
        ]
        return (formula.estimate if rough else formula.ball)(*arguments)
    if formula.func in _FOLDS:
        return reduce(_FOLDS[formula.func], (evaluate(a, values, rough) for a in formula.args))
    if formula.func in _UNARY:
        return _UNARY[formula.func](evaluate(formula.args[0], values, rough))
    if formula.is_Pow:
        return evaluate(formula.base, values, rough) ** evaluate(formula.exp, values, rough)
    from symbound.proofs.enclosures import enclose_point

    if formula.free_symbols:  # only a search leaves symbols in the formula
        centres = {s: sp.Rational(str(values[s].mid().fmpq())) for s in formula.free_symbols}
        formula = formula.xreplace(centres)
    return enclose_point(formula, {}, ctx.prec)


def accurate_ball(formula: sp.Expr, bits: int) -> arb:
    """A ball with `bits` correct bits, or one within 2**-bits of zero where the value vanishes."""
    for guard in _GUARD_BITS:
        with ctx.workprec(bits + guard):
            ball = evaluate(formula)
        if ball.is_finite() and ball.rel_accuracy_bits() >= bits:
            return ball
    if ball.is_finite() and ball.contains(0) and ball.rel_one_accuracy_bits() >= bits:
        return ball
    raise NotCertified(f"no enclosure of {formula} reached {bits} bits; ask for fewer digits")
