"""Boxes of parameters, and certified extrema and integrals over them."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Context
from typing import Any

import sympy as sp
from flint import arb

from symbound.bounds.theorems.bisection import Cell, ceiling, refinements
from symbound.errors import InputError, NotCertified
from symbound.proofs.enclosures import Interval, enclose, round_up
from symbound.proofs.extrema import supremum
from symbound.symbolic.parser import symbol
from symbound.symbolic.ranges import Range


@dataclass(frozen=True)
class Region:
    """A range for each parameter. A box is convex, as the chaining theorems require."""

    symbols: tuple[sp.Symbol, ...]
    ranges: tuple[Range, ...]

    @classmethod
    def parse(cls, source: Region | Mapping[str, Any]) -> Region:
        """Read {name: range}."""
        if isinstance(source, Region):
            return source
        if not isinstance(source, Mapping) or not source:
            raise InputError("a region is {name: range}, such as {'theta': '[0, 1]'}")
        names = tuple(symbol(str(name)) for name in source)
        return cls(names, tuple(map(Range.parse, source.values())))

    @property
    def where(self) -> dict[str, Range]:
        """The region as `prove` takes it."""
        return {name.name: span for name, span in zip(self.symbols, self.ranges, strict=True)}

    @property
    def is_bounded(self) -> bool:
        return all((span.high - span.low).is_finite for span in self.ranges)

    def __str__(self) -> str:
        return ", ".join(f"{name} in {span}" for name, span in self.where.items())

    def contains(self, point: Sequence[sp.Expr]) -> bool:
        """Whether the exact point is in the region."""
        return all(x in _interval(span) for x, span in zip(point, self.ranges, strict=True))

    def least(self, formula: sp.Expr, what: str) -> sp.Expr:
        """An exact number that is proved to be at most the formula everywhere in the region."""
        return -self.greatest(-formula, what)

    def greatest(self, formula: sp.Expr, what: str) -> sp.Expr:
        """An exact number that is proved to be at least the formula everywhere in the region."""
        if formula.is_Rational:
            return formula
        used, upper, reached = self._used_by(formula), math.inf, -math.inf
        if len(used.symbols) == 1:  # on a line the prover is usually quick, and sharp
            found = supremum(formula, used.where, timeout=2)
            if found.exact is not None and found.exact.is_Rational:
                return found.exact
            upper, reached = found.upper, found.lower
        if not upper - reached <= 1e-3 * abs(reached) < math.inf:
            upper = min(upper, used._ceiling(formula))
        if used.symbols and reached < upper == math.inf:  # bisection fails in a tail and at 0/0
            upper = supremum(formula, used.where).upper
        if not math.isfinite(upper):
            raise NotCertified(f"no finite bound on {what} was proved for {self}")
        return shortened(upper)

    def is_below(self, formula: sp.Expr, goal: float) -> bool:
        """Whether bisection alone shows the formula to be defined, and below `goal`, everywhere."""
        return self._used_by(formula)._ceiling(formula, goal) < goal

    def outside(self, box: Region | Mapping[str, Any]) -> list[Region]:
        """Regions that together hold every point of this one that is not in the box."""
        inner, parts = Region.parse(box), []
        if not set(inner.symbols) <= set(self.symbols):
            raise InputError(f"the box may only use the parameters {', '.join(self.where)}")
        for name, cut in inner.where.items():
            span = self.where[name]
            pieces = _interval(span) - _interval(cut)
            for piece in pieces.args if isinstance(pieces, sp.Union) else [pieces]:
                points = [(x, x) for x in piece] if piece.is_FiniteSet else [piece]
                parts += [Region.parse(self.where | {name: part}) for part in points]
        return parts

    def around(self, point: Sequence[sp.Expr], margins: Sequence[sp.Expr]) -> Region:
        """The closed part of the region that is within the margins of a point in it."""
        rows = zip(self.ranges, point, margins, strict=True)
        ends = [(sp.Max(r.low, x - m), sp.Min(r.high, x + m)) for r, x, m in rows]
        return replace(self, ranges=tuple(map(Range.parse, ends)))

    def enlarged(self, margins: Sequence[sp.Expr]) -> Region:
        """The region with a margin added on both sides of each range."""
        pairs = zip(self.ranges, margins, strict=True)
        return replace(self, ranges=tuple(Range.parse((r.low - m, r.high + m)) for r, m in pairs))

    def exponential_integral(
        self,
        density: sp.Expr,
        penalty: sp.Expr,
        rho: sp.Symbol,
        reach: Sequence[sp.Expr],
        within: Region,
    ) -> sp.Expr:
        """A formula in ρ > 0 that is at least ∫ density(x)·exp(−ρ·pen*(x)) dx over the region.

        pen*(x) is the least penalty among the points of `within` that are, in each coordinate,
        within `reach` of x. This is an upper Riemann sum, refined where its terms are largest.
        """
        hull, allowed = self._intervals(), within._intervals()
        if not self.is_bounded:
            raise NotCertified(f"the volume term is only computed on bounded regions, not {self}")
        margins = [enclose(m, {}).hull(enclose(-m, {})) for m in reach]

        def measure(cell: Cell) -> tuple[float, arb, float]:
            near = [_clip(c + m, a) for c, m, a in zip(cell, margins, allowed, strict=True)]
            least = enclose(penalty, dict(zip(self.symbols, near, strict=True))).floats()[0]
            height = enclose(density, dict(zip(self.symbols, cell, strict=True))).high
            mass = height.max(arb(0)) * math.prod(side.high - side.low for side in cell)
            if not (mass.is_finite() and math.isfinite(least)):
                return math.inf, mass, least
            return float(mass.log()) - least / 2 if mass > 0 else -math.inf, mass, least

        *_, cells = refinements(hull, measure)
        if not all(mass.is_finite() and math.isfinite(least) for *_, mass, least in cells):
            raise NotCertified(f"the volume term's integrand was not proved bounded for {self}")
        return _exponential_sum([cell[3:] for cell in cells], rho)

    def _used_by(self, formula: sp.Expr) -> Region:
        kept = [j for j, name in enumerate(self.symbols) if formula.has(name)]
        return Region(tuple(self.symbols[j] for j in kept), tuple(self.ranges[j] for j in kept))

    def _ceiling(self, formula: sp.Expr, goal: float | None = None) -> float:
        box = self._intervals()
        if not box:
            return enclose(formula, {}).floats()[1]
        return ceiling(formula, self.symbols, box, goal) if self.is_bounded else math.inf

    def _intervals(self) -> Cell:
        def end(value: sp.Expr) -> Interval:
            return Interval.of(float(value)) if value.is_infinite else enclose(value, {})

        return tuple(end(span.low).hull(end(span.high)) for span in self.ranges)


def shortened(value: float) -> sp.Rational:
    """The float rounded up to ten significant digits, as an exact number."""
    return sp.Rational(str(Context(10, ROUND_CEILING).create_decimal_from_float(value)))


def _exponential_sum(terms: list[tuple[arb, float]], rho: sp.Symbol) -> sp.Expr:
    """At least Σ mass·exp(−ρ·pen), in a few dozen terms: each pen drops to a rung of a ladder."""
    base = -shortened(-min(pen for _, pen in terms))
    rungs = [base + sp.Rational(j * j, 200) for j in (*range(40), 50, 70, 100, 200, 400)]
    floors = [enclose(rung, {}).floats()[1] for rung in rungs]
    totals: dict[sp.Expr, arb] = defaultdict(arb)
    for mass, pen in terms:
        totals[rungs[max(bisect_right(floors, pen) - 1, 0)]] += mass
    return sp.Add(*(shortened(round_up(m)) * sp.exp(-rho * pen) for pen, m in totals.items()))


def _clip(span: Interval, allowed: Interval) -> Interval:
    """The part of `span` in `allowed`, or the nearest point of `allowed` if there is none."""
    return Interval(*(min(max(end, allowed.low), allowed.high) for end in (span.low, span.high)))


def _interval(span: Range) -> sp.Set:
    return sp.Interval(span.low, span.high, not span.low_closed, not span.high_closed)
