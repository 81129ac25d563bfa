"""The divergence of a cumulant function, B(a, b) = d(a) - d(b) - d'(b) (a - b) >= 0.

B is a difference where that keeps its digits, and otherwise an integral of d''. Both points are
held in the chart of the domain, and come with the step h between them.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, reduce

import sympy as sp

from symbound.errors import InputError
from symbound.families import Family
from symbound.families.ends import end_value
from symbound.families.region import LINE, between
from symbound.families.symbols import m, v
from symbound.kernels.chart import Chart
from symbound.kernels.compiler import Compiler
from symbound.kernels.program import (
    Node,
    Routine,
    attempt,
    integrate,
    is_number,
    total,
    variable,
    weigh,
    where,
)
from symbound.kernels.task import TIGHT, Task
from symbound.symbolic.inverse import Inverse

_W = sp.Dummy("w", real=True)
_KEPT = 1e-3  # a difference is used if it is at least this share of its terms


def difference_or_integral(
    compiler: Compiler,
    name: str,
    names: Sequence[str],
    first: Callable[..., tuple[Node, Node]],
    integrand: Callable[..., Node],
) -> Routine:
    """A difference where it is at least _KEPT of its terms, and elsewhere an integral."""
    inputs = compiler.inputs(*names)
    args, s = inputs[: len(names)], variable("s")

    def difference() -> list[Node]:
        value, terms = first(*args)
        return [(abs(value) >= _KEPT * terms) & (terms < math.inf), value]

    inner = Routine(f"{name}_integrand", (s, *inputs), lambda: [integrand(s, *args)], 1)
    far = Routine(f"{name}_as_difference", inputs, difference, 2)
    near = Routine(f"{name}_as_integral", inputs, lambda: [integrate(inner)], 1)
    return Routine(name, inputs, lambda: attempt(far, near), 1)


class Geometry:
    """The routines of a family, in the chart of its domain."""

    def __init__(self, family: Family, compiler: Compiler) -> None:
        self.family, self.compiler = family, compiler
        self.chart = Chart(family.domain.low, family.domain.high)
        self._natural = self.chart.natural(_W)
        self._stretch = self.chart.stretch_at(self._natural)

    def _in_chart(self, name: str, *formulas: sp.Expr) -> Routine:
        formulas = tuple(formula.xreplace({v: self._natural}) for formula in formulas)
        return self.compiler.routine(Task(name, (formulas,), _W, LINE, tolerance=TIGHT))

    @cached_property
    def spread(self) -> Routine:
        """The square root of the information about w."""
        return self._in_chart("spread", sp.sqrt(self.family.variance) * self._stretch)

    def tilted(self, c: sp.Expr) -> Routine:
        """d(v) - c v less any limit, and its derivative in w; c is 0 or an end of the means."""
        return self._tilted[c]

    @cached_property
    def peaks(self) -> dict[sp.Expr, sp.Expr]:
        """For each finite end c of the means, the supremum of c v - d(v)."""
        family, found = self.family, {}
        side = family.by_mean if family.cumulant.has(Inverse) else family.by_natural
        extent = family.means if side is family.by_mean else family.domain
        for end, at_high in ((family.means.low, False), (family.means.high, True)):
            if end not in (sp.oo, -sp.oo):
                value = end * side.natural - side.cumulant
                found[end] = end_value(value, side.variable, extent, at_high, family.region)
        return found

    @cached_property
    def _tilted(self) -> dict[sp.Expr, Routine]:
        family, (low, high) = self.family, self.compiler.ends(self.family.means)
        ends = (family.means.low, family.means.high, *([sp.S.Zero] if low < 0 < high else []))
        lifts = {c: sp.S.Zero for c in ends if c not in (sp.oo, -sp.oo)}
        with suppress(InputError):  # a limit that cannot be found costs only digits far out
            lifts |= {c: peak for c, peak in self.peaks.items() if peak != sp.oo}
        return {
            c: self._in_chart(
                "cumulant", family.cumulant - c * v + lift, (family.mean - c) * self._stretch
            )
            for c, lift in lifts.items()
        }

    def _best(self, a: Node, b: Node, form: Callable[..., tuple[Node, Node]]) -> tuple[Node, Node]:
        """The value with the smallest terms, among those from each tilted cumulant function."""

        def better(one: tuple[Node, Node], other: tuple[Node, Node]) -> tuple[Node, Node]:
            wins = other[1] < one[1]
            return where(wins, other[0], one[0]), where(wins, other[1], one[1])

        return reduce(better, (form(*tilted(a), *tilted(b)) for tilted in self._tilted.values()))

    @cached_property
    def divergence(self) -> Routine:
        """B(a, b), for a = b + h."""

        def difference(a: Node, b: Node, h: Node) -> tuple[Node, Node]:
            def form(at_a: Node, slope_a: Node, at_b: Node, slope_b: Node) -> tuple[Node, Node]:
                tangent = weigh(slope_b, self.chart.advance(b, h))
                terms = total(map(abs, (at_a, at_b, tangent, a * slope_a, b * slope_b)))
                return at_a - at_b - tangent, terms

            return self._best(a, b, form)

        def integrand(s: Node, a: Node, b: Node, h: Node) -> Node:
            (spread,) = self.spread(w := b + s * h)
            return (h * spread) * (self.chart.advance(w, (1 - s) * h) * spread)

        return difference_or_integral(self.compiler, "divergence", "abh", difference, integrand)

    @cached_property
    def rise(self) -> Routine:
        """The mean at a = b + h less that at b, times dv/dw at a."""

        def difference(a: Node, b: Node, h: Node) -> tuple[Node, Node]:
            def form(_: Node, slope_a: Node, __: Node, slope_b: Node) -> tuple[Node, Node]:
                slope_b = weigh(slope_b, self.chart.stretch(b, h))
                return slope_a - slope_b, abs(slope_a) + abs(slope_b)

            return self._best(a, b, form)

        def integrand(s: Node, a: Node, b: Node, h: Node) -> Node:
            (spread,) = self.spread(w := b + s * h)
            return (h * spread) * (self.chart.stretch(w, (1 - s) * h) * spread)

        return difference_or_integral(self.compiler, "rise", "abh", difference, integrand)

    @cached_property
    def of_mean(self) -> Routine:
        """The coordinate of a mean."""
        coordinate, means = self.chart.coordinate(self.family.natural), self.family.means
        extent = between(means.low, means.high)
        return self.compiler.routine(Task("place", ((coordinate,),), m, extent, tolerance=TIGHT))

    @cached_property
    def generating(self) -> Routine:
        """log E exp(t (Y - m)) for a response with mean m, and its first two derivatives in t."""
        inputs = self.compiler.inputs("m", "t")

        def build() -> list[Node]:
            (b,), t = self.of_mean(inputs[0]), inputs[1]
            (stretch,) = self._in_chart("stretch", self._stretch)(b)
            h = self.chart.step(b, t / stretch)
            a, stretch = b + h, stretch * self.chart.stretch(b, h)
            values = [self.divergence(a, b, h)[0], self.rise(a, b, h)[0] / stretch]
            outside = is_number(t, b)
            value = where(is_number(h), values[0], where(outside, math.inf, math.nan))
            return [value, values[1], (self.spread(a)[0] / stretch) ** 2]

        return Routine("generating", inputs, build, 3)
