"""The rules that turn a formula into an equal one that is stable near a probe.

Each function is reduced to atoms that suit the size of its argument there: log(a + b) becomes
log(a) + log1p(b/a) for the larger a, erfc(x) becomes exp(-x^2) erfcx(x), and so on. An atom near a
limit can be split into that limit and a remainder, which `Algebra.settle` does as long as a sum
cancels.
"""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import reduce
from types import MappingProxyType
from typing import Any

import sympy as sp
from flint import arb
from scipy import special

from symbound.kernels import series
from symbound.kernels.algebra import (
    CANCELLATION,
    ONE,
    Atom,
    Expansion,
    Form,
    Number,
    single,
    worst_loss,
)
from symbound.kernels.balls import Unstable, ball
from symbound.kernels.expansions import SMALL, Expansions
from symbound.kernels.operations import OPERATIONS
from symbound.kernels.printing import load
from symbound.kernels.program import Routine, apply
from symbound.kernels.translation import DEFINITIONS

BITS = 1100  # enough for the size of exp(-exp(700))
HALF = Fraction(1, 2)


class Rewriter(Expansions):
    """Formulas as forms, at one probe. It is used at a precision of BITS, without NumPy's warnings.

    `guards` collects the atoms whose sign a rule has relied on.
    """

    def __init__(
        self,
        probe: Mapping[sp.Symbol, float],
        parameters: Mapping[sp.Symbol, float],
        eager: bool,
        rounds: int,
    ) -> None:
        super().__init__(rounds, eager)
        self.guards: dict[Atom, None] = {}
        self.known: dict[sp.Expr, Form] = {
            name: self.atom("symbol", (name,), value, constant=name in parameters)
            for name, value in {**probe, **parameters}.items()
        }
        self.pi = self.atom("number", (math.pi,), arb.pi())

    def stable(self, expression: sp.Expr) -> Form:
        return self.settle(self.form(expression))

    def form(self, expression: sp.Expr) -> Form:
        if expression not in self.known:
            self.known[expression] = self._convert(expression)
        return self.known[expression]

    def _convert(self, e: sp.Expr) -> Form:
        name = type(e).__name__
        if e.is_Rational or e.is_Float:
            return Form(1) * Fraction(str(e))
        if e.is_NumberSymbol:
            if e in (sp.pi, sp.E):
                return self.pi if e is sp.pi else self.exp(ONE)
            return self.atom("number", (float(e),), float(e))
        if e.is_Add:
            return self.add(*map(self.form, e.args))
        if e.is_Mul:
            return reduce(Form.__mul__, map(self.form, e.args))
        if e.is_Pow:
            if e.exp.is_Rational:
                return self.power(self.form(e.base), Fraction(e.exp.p, e.exp.q))
            return self.exp(self.settle(self.form(e.exp) * self.log(self.stable(e.base))))
        if name in DEFINITIONS:
            return self.form(DEFINITIONS[name](*e.args))
        if name == "Piecewise":
            return self.form(next(value for value, case in e.args if self._holds(case)))
        if name in _RULES:
            return _RULES[name](self, *map(self.stable, e.args))
        if name in OPERATIONS:
            return self.opaque(name, *map(self.stable, e.args))
        return self.other(e)

    def other(self, e: sp.Expr) -> Form:
        raise Unstable

    def _holds(self, case: sp.Basic) -> bool:
        if case is sp.true or isinstance(case, sp.And | sp.Or):
            return (any if isinstance(case, sp.Or) else all)(map(self._holds, case.args))
        if isinstance(case, sp.Equality | sp.Unequality):
            return isinstance(case, sp.Unequality)
        return self.sign(self.stable(case.gts - case.lts)) == ONE

    def opaque(self, name: str, *args: Form) -> Form:
        """A library function of the arguments, as it is."""
        call = Routine(name, (), [apply(name, *(float(arg.value) for arg in args))])
        return self.atom(name, args, float(load(call)()[0]) or 5e-324)

    def sign(self, x: Form) -> Form:
        self.guards.update(dict.fromkeys(a for a, e in x.monomial if e % 2 and a.kind != "exp"))
        return Form(x.sign)

    def power(self, x: Form, exponent: Number) -> Form:
        if exponent.denominator == 1:
            return x ** int(exponent)
        x = self.sharpen(self.settle(x))
        if x.coefficient < 0:
            raise Unstable
        for atom, _ in x.monomial:
            if atom.kind != "exp" and not atom.constant:
                self.guards[atom] = None
            if atom.kind == "sum" and not atom.constant:
                self._allow_roots(atom)
        powers = (*self.primes(x.coefficient), *x.monomial) if x.coefficient else ()
        return Form.of(int(bool(x.coefficient)), ((atom, e * exponent) for atom, e in powers))

    def _allow_roots(self, atom: Atom) -> None:
        """A root of a + b, for b small beside a, splits as a^e (1 + expm1(e log1p(b/a)))."""
        top = self.dominant(atom)
        if atom.split is None and self._rivalry(atom) < series.LOG1P.high:
            atom.split = lambda e: (
                self.power(top, e)
                * self.add(
                    ONE, self.expm1(self.log1p(self.settle(self.add(single(atom) / top, -ONE))) * e)
                )
            )

    def expm1(self, x: Form) -> Form:
        return self.head("expm1", (x,), x.value.expm1(), series.EXPM1, x, x)

    def log1p(self, x: Form) -> Form:
        return self.head("log1p", (x, self.add(ONE, x)), x.value.log1p(), series.LOG1P, x, x)

    def exp(self, x: Form) -> Form:
        """The exponential of a sum is split term by term, unless the terms cancel."""
        if any(atom.kind == "sum" and e < 0 and not atom.constant for atom, e in x.monomial):
            limit = self.leading(x)
            terms = [limit, self.settle(self.add(x, -limit))] if limit.constant else [x]
        else:
            terms = self.expand(x)
            if x.size < 1 and sum(term.size for term in terms) > 4 * x.size:
                terms = [x]
        return reduce(Form.__mul__, map(self._exponential, terms), ONE)

    def _exponential(self, x: Form) -> Form:
        """A power of exp(-u), for a monomial u."""
        match x.monomial:
            case ((Atom(kind="log" | "log1p") as atom, 1),):
                self.sign(atom.args[-1])
                return self.power(atom.args[-1], x.coefficient * atom.sign)
        if not x.coefficient:
            return ONE
        u = Form(-1, x.monomial)
        split = (lambda e: self.add(ONE, self.expm1(u * e))) if x.size < SMALL else None
        base = self.atom("exp", (u,), u.value.exp(), split)
        if split and u.size < 2:
            self.expands(base, Expansion(ONE, series.EXP, 0, u))
        return self.power(base, -x.coefficient)

    def log(self, x: Form) -> Form:
        if x.coefficient <= 0:
            raise Unstable
        x = self.sharpen(x)
        powers = (*self.primes(x.coefficient), *x.monomial)
        result = self.add(*(self._logarithm(atom) * e for atom, e in powers))
        if abs(x.size - 1) < 0.25 and worst_loss(result) > CANCELLATION:
            return self.log1p(self.settle(self.add(x, -ONE)))
        return self.settle(result)

    def _logarithm(self, atom: Atom) -> Form:
        if atom.kind == "exp":
            return atom.args[0]
        if atom.explicit:
            return self.log(atom.explicit)
        if atom.kind == "sum" and not atom.constant:
            top = self.dominant(atom)
            if top.coefficient > 0:
                rest = self.settle(self.add(single(atom) / top, -ONE))
                return self.add(self.log(self.settle(top)), self.log1p(rest))
        x = Form(atom.args[0]) if atom.kind == "prime" else single(atom)
        if (split := atom.split) is None or atom.kind == "sum":
            return self.atom("log", (x,), atom.value.log())
        if abs(x.size - 1) < 0.25:
            return self.log1p(self.settle(self.add(split(1), -ONE)))
        through = self.through(lambda: self.log(self.settle(split(1))))
        return self.atom("log", (x,), atom.value.log(), through)

    def atan(self, x: Form) -> Form:
        if x.size > 1:
            return self.add(self.pi * self.sign(x) * HALF, -self.atan(x**-1))
        u = x * x.sign
        return self.head("atan", (u,), u.value.atan(), series.ATAN, u**2, u) * x.sign

    def sin(self, x: Form, quarters: int = 0) -> Form:
        """sin(x + quarters * pi/2). A multiple of pi/2 that is part of x is taken out exactly."""
        if x.size < 64:
            turns = round(float(x.value) / (math.pi / 2))
            rest = self.add(x, self.pi * Fraction(-turns, 2))
            mentions = [
                any(term.monomial == self.pi.monomial for term in self.expand(form))
                for form in (x, rest)
            ]
            if not mentions[1] or mentions[0] or self.leading(x).constant:
                x, quarters = self.settle(rest), quarters + turns
        u, sign = x * x.sign, -1 if quarters % 4 > 1 else 1
        if quarters % 2:
            return self.head("cos", (u,), u.value.cos(), series.COS, u**2, ONE) * sign
        return self.head("sin", (u,), u.value.sin(), series.SIN, u**2, u) * (sign * x.sign)

    def erf(self, x: Form) -> Form:
        u = x * x.sign
        if u.size < 0.3:
            factor = u * self.power(self.pi, -HALF) * 2
            return self.head("erf", (u,), u.value.erf(), series.ERF, u**2, factor) * x.sign
        if u.size < 2:
            return self.add(ONE, -self.opaque("erfc", u)) * x.sign
        factor = self.power(self.pi, -HALF) / u
        value = factor.value if u.size > 1e100 else special.erfcx(u.size)
        scaled = self.head("erfcx", (u,), value, series.ERFCX, u**-2, factor * self.sign(u))
        return self.add(ONE, -scaled * self.exp(-(u**2))) * x.sign

    def erfinv(self, x: Form) -> Form:
        if x.size < 0.5:
            return self.opaque("erfinv", x)
        return self.opaque("erfcinv", self.settle(self.add(ONE, x * -x.sign))) * x.sign

    def loggamma(self, x: Form) -> Form:
        if x.size > 0.25:
            return self.opaque("loggamma", x)
        return self.add(self.opaque("loggamma", self.add(ONE, x)), -self.log(x))

    def polygamma(self, order: Form, x: Form) -> Form:
        if x.size > 0.25 or order.monomial or not isinstance(n := order.coefficient, int):
            return self.opaque("polygamma", order, x)
        pole = (-x) ** (-n - 1) * math.factorial(n)
        return self.add(self.opaque("polygamma", order, self.add(ONE, x)), pole)

    def besseli(self, order: Form, x: Form) -> Form:
        if order.monomial or not isinstance(order.coefficient, int):
            return self.exp(x * self.sign(x)) * self.opaque("ive", order, x)
        n, u = abs(order.coefficient), x * x.sign
        if u.size < 2:
            factor = (u * HALF) ** n * Fraction(1, math.factorial(n))
            return factor * self.tail(series.bessel_near_zero(n), u**2) * x.sign**n
        if n > 1:
            before, last = (self.besseli(Form(k), x) for k in (n - 2, n - 1))
            return self.add(before, last / x * (2 - 2 * n))
        factor = self.power(u * self.pi * 2, -HALF)
        value = factor.value if u.size > 1e30 else u.value.bessel_i(ball(n), scaled=True)
        scaled = self.head("ive", (Form(n), u), value, series.bessel_far_out(n), u**-1, factor)
        return self.exp(u) * scaled * x.sign**n


_RULES: Mapping[str, Callable[..., Form]] = MappingProxyType[str, Any](
    {
        "exp": Rewriter.exp,
        "log": Rewriter.log,
        "sign": Rewriter.sign,
        "Abs": lambda self, x: x * self.sign(x),
        "atan": Rewriter.atan,
        "sin": Rewriter.sin,
        "cos": lambda self, x: self.sin(x, 1),
        "erf": Rewriter.erf,
        "erfc": lambda self, x: self.add(ONE, -self.erf(x)),
        "erfinv": Rewriter.erfinv,
        "erfcinv": lambda self, x: self.erfinv(self.settle(self.add(ONE, -x))),
        "loggamma": Rewriter.loggamma,
        "polygamma": Rewriter.polygamma,
        "besseli": Rewriter.besseli,
        "besselk": lambda self, order, x: self.exp(-x) * self.opaque("kve", order, x),
    }
)
