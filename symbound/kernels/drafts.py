"""Programs that equal the formulas of a task: as written, rewritten at a probe, or tabulated."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np
import sympy as sp
from flint import arb

from symbound.families.symbols import y
from symbound.kernels.balls import Unstable, evaluate, exact_value
from symbound.kernels.emission import Emitter, Style
from symbound.kernels.inversion import InvertingRewriter
from symbound.kernels.program import Node, every, variable, weigh, where
from symbound.kernels.rounding import ROUNDING
from symbound.kernels.series import Table, interpolate
from symbound.kernels.task import Task

if TYPE_CHECKING:
    from symbound.kernels.compiler import Compiler

_Times = Callable[[Node, Node], Node]


@dataclass(frozen=True, eq=False)
class Draft:
    outputs: tuple[Node, ...]
    identity: Node  # where the outputs equal the formulas
    parts: tuple[Node, ...]  # what has to be accurate for the outputs to be so


class Drafter:
    def __init__(self, compiler: Compiler, task: Task) -> None:
        self._compiler, self._task, self.x = compiler, task, variable(task.symbol.name)

    @cached_property
    def literal(self) -> Draft:
        outputs = tuple(map(self._compiler.translator(y, self._task.symbol), self._task.formulas))
        return Draft(outputs, every([]), outputs)

    def rewritten(
        self, rewriter: InvertingRewriter, style: Style, from_ends: bool = True, spelling: int = 0
    ) -> Draft:
        emit = Emitter(self._compiler.translator(self._task.symbol), style)
        times: _Times = weigh if style is Style.SCALED else Node.__mul__
        formulas = self._task.spellings[spelling]
        outputs, parts = self._assemble(
            formulas, lambda f: emit(rewriter.stable(f)), times, from_ends
        )
        identity = emit.conditions(rewriter.guards)
        return Draft(outputs, identity, parts if style is Style.SCALED else outputs)

    def tabulated(self, low: float, high: float) -> Draft:
        """Polynomials fitted to Arb's values, for a short range in which every formula cancels."""
        middle, radius = (high + low) / 2, 2.0 ** math.ceil(math.log2((high - low) / 2))
        doc = f"Part of {self._task.name}, fitted for {low:.6g} <= {self.x.data} <= {high:.6g}"

        def table(formula: sp.Expr) -> Node:
            def exact(x: arb) -> arb:
                return evaluate(formula, {self._task.symbol: exact_value(x)}, 70).mid()

            def reduced(z: arb) -> arb:
                return exact(x := middle + radius * z) / x**order

            order = 0  # of a zero at x = 0, which is divided out to keep the relative accuracy
            if low < 0 < high and (ratio := float(exact(arb(2**-60)) / exact(arb(2**-61)))) > 0:
                order = round(math.log2(ratio))
            found = interpolate(reduced, (low - middle) / radius, (high - middle) / radius)
            if not found or not np.isfinite(found).all():
                raise Unstable
            noise = float(ROUNDING * np.polyval(np.abs(found[::-1]), (high - middle) / radius))
            fitted = Table("TABLE", doc, tuple(found), noise)
            return Node("series", [(self.x - middle) / radius], (fitted,)) * self.x**order

        outputs, parts = self._assemble(self._task.formulas, table, Node.__mul__, True)
        return Draft(outputs, (self.x >= low) & (self.x <= high), parts)

    def _assemble(
        self,
        formulas: tuple[sp.Expr, ...],
        make: Callable[[sp.Expr], Node],
        times: _Times,
        from_ends: bool,
    ) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
        """The outputs, and the functions of x alone, each made by `make`, that make them up."""
        parts: dict[sp.Expr, Node] = {}

        def part(formula: sp.Expr, knot: sp.Expr | None) -> Node:
            if (pinned := _pin(formula, knot)) not in parts:
                parts[pinned] = make(pinned)
            return parts[pinned]

        outputs = tuple(
            self._affine(partial(part, f), times, from_ends) if f.has(y) else part(f, sp.S.Zero)
            for f in formulas
        )
        return outputs, tuple(parts.values())

    def _affine(
        self, part: Callable[[sp.Expr | None], Node], times: _Times, from_ends: bool
    ) -> Node:
        """A function of y from its values part(knot) at 0 or at ends, and its slope part(None)."""
        support, translate, response = (
            self._task.support,
            self._compiler.translator(),
            variable("y"),
        )
        assert support
        low, high, zero = support.low, support.high, sp.S.Zero

        def line(knot: sp.Expr, other: sp.Expr) -> Node:
            a, b = translate(knot), translate(other)
            if not from_ends or other in (sp.oo, -sp.oo):
                return part(knot) + times(response - a, part(None))
            return (times(b - response, part(knot)) + times(response - a, part(other))) / (b - a)

        if self._compiler.number(low) >= 0:
            return line(low, high)
        if self._compiler.number(high) <= 0:
            return line(high, low)
        if not from_ends or (low, high) == (-sp.oo, sp.oo):
            return line(zero, sp.oo)
        return where(response < 0, line(zero, low), line(zero, high))


@lru_cache(maxsize=256)
def _pin(formula: sp.Expr, knot: sp.Expr | None) -> sp.Expr:
    """An affine formula at y = knot, or its slope."""
    if knot is None:
        return _pin(formula, sp.S.One) - _pin(formula, sp.S.Zero)
    return formula.xreplace({y: knot})
