"""The rule for `Inverse`, the function that has to be inverted numerically.

Close to a limit c of f, the equation f(t) = x is solved as f(t) - c = x - c, with both sides in
stable form. Where f(t) - c is a power of t times a factor near 1, t is written through x and
the numerical root enters only that factor, so that nothing is lost if t itself overflows.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
import sympy as sp

from symbound.errors import InputError
from symbound.families.ends import end_value
from symbound.families.region import Region, between
from symbound.kernels import runtime
from symbound.kernels.algebra import ROUNDS, Form, single
from symbound.kernels.balls import Unstable
from symbound.kernels.chain import Part
from symbound.kernels.printing import load
from symbound.kernels.rewriting import Rewriter
from symbound.symbolic.inverse import Inverse

if TYPE_CHECKING:
    from symbound.kernels.compiler import Compiler


def limits(function: sp.Lambda, low: sp.Expr, high: sp.Expr, region: Region) -> list[sp.Expr]:
    """0, and the finite limits of a function at its ends and at 0."""
    places = [(between(low, high), False), (between(low, high), True)]
    if low.is_extended_negative and high.is_extended_positive:
        places.append((between(low, sp.S.Zero), True))
    found = [sp.S.Zero]
    for extent, at_high in places:
        with suppress(InputError):
            limit = end_value(function.expr, *function.variables, extent, at_high, region)
            if limit.is_Rational or extent.high == high:
                found.append(limit)
    return [limit for limit in found if limit not in (sp.oo, -sp.oo)]


class InvertingRewriter(Rewriter):
    def __init__(
        self,
        compiler: Compiler,
        probe: Mapping[sp.Symbol, float],
        eager: bool = False,
        rounds: int = ROUNDS,
    ) -> None:
        super().__init__(probe, compiler.trial, eager, rounds)
        self._compiler = compiler

    def other(self, e: sp.Expr) -> Form:
        if isinstance(e, Part):
            return self._part(*e.args)
        if not isinstance(e, Inverse):
            raise Unstable
        function, low, high, x = e.args
        gaps = {c: self.stable(x - c) for c in limits(function, low, high, self._compiler.region)}
        limit = min(gaps, key=lambda c: abs(gaps[c].value) * (1 if c == 0 else 2))
        (t,), f = function.variables, function.expr - limit
        root, origin = self._root(sp.Lambda(t, f), low, high, gaps[limit]), sp.S.Zero
        for end in (low, high):  # a root close to an end is found as its distance from there
            if abs(float(root.value) - self._compiler.number(end)) < root.size / 8:
                origin, f = end, f.xreplace({t: end + t})
                root = self._root(sp.Lambda(t, f), low - end, high - end, gaps[limit])
                break
        if root.size > 2:
            self._spell_out(root, f, t, gaps[limit])
        return self.add(self.form(origin), root)

    def _part(self, function: sp.Lambda, low: sp.Expr, high: sp.Expr, x: sp.Expr) -> Form:
        compiler, argument = self._compiler, self.stable(x)
        routine = compiler.inner(function, low, high)
        value, *_ = runtime._evaluate(
            load(routine), float(argument.value), *compiler.trial.values()
        )
        return self.atom("call", (routine, argument), float(value) or 5e-324)

    def _root(self, function: sp.Lambda, low: sp.Expr, high: sp.Expr, x: Form) -> Form:
        compiler = self._compiler
        routine = compiler.inner(function, low, high)
        ends, trial = map(compiler.number, (low, high)), compiler.trial.values()
        (value,) = runtime._invert(load(routine), *ends, float(x.value), *map(np.float64, trial))
        if not (1e-307 < abs(value) < 1e307 and 1e-307 < x.size < 1e307):
            raise Unstable
        return self.atom("invert", (routine, low, high, x), float(value))

    def _spell_out(self, root: Form, f: sp.Expr, t: sp.Symbol, x: Form) -> None:
        """Write a large root through x, if f is a power of it times a factor near 1."""
        ((atom, _),), name = root.monomial, sp.Dummy(real=True)
        self.known[name] = root
        value = self.stable(f.xreplace({t: name}))
        leading = self.leading(value)
        if [a for a, _ in leading.varying] == [atom] and abs((value / leading).size - 1) < 0.25:
            exponent = leading.varying[0][1]
            atom.explicit = self.power(x * single(atom, exponent) / value, 1 / Fraction(exponent))
