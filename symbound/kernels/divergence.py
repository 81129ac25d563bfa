"""The rate function and the deviance, through the divergence of the cumulant function,

    B(a, b) = d(a) - d(b) - d'(b) (a - b) >= 0.

With v0 = g(eta0), v1 = g(eta) and their mixture u = (1 - mu) v0 + mu v1, the rate is
mu B(v1, u) + (1 - mu) B(v0, u), in which nothing cancels. B is a difference where that keeps its
digits, and otherwise an integral of d''. Every point is held in a chart, a coordinate w that does
not round away the distance to an end of the domain, and comes with its step h from the other point.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce

import sympy as sp

from symbound.families import Family, Formulas
from symbound.families.ends import end_value
from symbound.families.region import LINE, between
from symbound.families.symbols import eta, eta0, m, mu, v, y
from symbound.kernels.chain import spellings
from symbound.kernels.compiler import TIGHT, Compiler, Task, cost
from symbound.kernels.program import (
    Node,
    Routine,
    apply,
    attempt,
    every,
    integrate,
    node,
    total,
    variable,
    weigh,
    where,
    within,
)
from symbound.kernels.rounding import trusted
from symbound.symbolic.inverse import Inverse

_W = sp.Dummy("w", real=True)
_KEPT = 1e-3  # a difference is used if it is at least this share of its terms
_DIRECT = 9e-11  # the literal formula is used where its error bound is this share of it


@dataclass(frozen=True)
class Chart:
    """w = log(v - low) - log(high - v), less the term of an infinite end; on the line, w = v."""

    low: sp.Expr
    high: sp.Expr

    @property
    def sides(self) -> list[int]:
        return [side for side, end in ((1, self.low), (-1, self.high)) if end != -side * sp.oo]

    def coordinate(self, natural: sp.Expr) -> sp.Expr:
        ends = {1: self.low, -1: self.high}
        logarithms = [side * sp.log(side * (natural - ends[side])) for side in self.sides]
        return sp.Add(*logarithms) if logarithms else natural

    def natural(self, w: sp.Expr) -> sp.Expr:
        if len(self.sides) == 2:
            return self.low + (self.high - self.low) / (1 + sp.exp(-w))
        return (
            self.low + sp.exp(w)
            if self.sides == [1]
            else self.high - sp.exp(-w)
            if self.sides
            else w
        )

    def stretch_at(self, natural: sp.Expr) -> sp.Expr:
        """dv/dw."""
        if len(self.sides) == 2:
            return (natural - self.low) * (self.high - natural) / (self.high - self.low)
        return (
            natural - self.low
            if self.sides == [1]
            else self.high - natural
            if self.sides
            else sp.S.One
        )

    def _moves(self, w: Node, h: Node) -> dict[int, Node]:
        """How the logarithm of the distance to each end changes from w to w + h."""
        if len(self.sides) < 2:
            return {side: side * h for side in self.sides}
        share = {side: 1 / (1 + apply("exp", -side * w)) for side in self.sides}
        return {side: -_blend(-side * h, share[-side], share[side]) for side in self.sides}

    def stretch(self, w: Node, h: Node) -> Node:
        """dv/dw at w + h over that at w."""
        return apply("exp", total(self._moves(w, h).values())) if self.sides else node(1)

    def advance(self, w: Node, h: Node) -> Node:
        """The change of v from w to w + h, over dv/dw at w."""
        if len(self.sides) < 2:
            return self.sides[0] * apply("expm1", self.sides[0] * h) if self.sides else h
        growth = apply("exp", apply("max", *self._moves(w, h).values()))
        return -apply("sign", h) * apply("expm1", -abs(h)) * growth

    def mixture(self, w: Node, h: Node, share: Node, rest: Node) -> Node:
        """The step from w to where v has gone `share` = 1 - `rest` of its way to w + h."""
        moves = self._moves(w, h).items()
        return total(s * _blend(move, share, rest) for s, move in moves) if moves else share * h

    def step(self, w: Node, advance: Node) -> Node:
        """The inverse of `advance`; NaN past an end."""
        both = len(self.sides) == 2
        shares = {s: 1 / (1 + apply("exp", s * w)) if both else node(1) for s in self.sides}
        steps = [s * apply("log1p", s * advance * share) for s, share in shares.items()]
        return total(steps) if steps else advance


def _blend(h: Node, share: Node, rest: Node) -> Node:
    """log(rest + share exp(h)), where share + rest = 1."""
    change, top = share * apply("expm1", h), apply("max", h, 0)
    far = top + apply("log", rest * apply("exp", -top) + share * apply("exp", h - top))
    return where((change > -0.5) & (h < 700), apply("log1p", change), far)


def _either(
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

    @cached_property
    def _tilted(self) -> list[Routine]:
        """d(v) - c v and its derivative in w, for each finite end c of the means, or for 0."""
        family, means = self.family, self.family.means
        ends = [c for c in (means.low, means.high) if c not in (sp.oo, -sp.oo)]
        if self.compiler.number(means.low) < 0 < self.compiler.number(means.high):
            ends.append(sp.S.Zero)
        return [
            self._in_chart("cumulant", family.cumulant - c * v, (family.mean - c) * self._stretch)
            for c in ends
        ]

    def _best(self, a: Node, b: Node, form: Callable[..., tuple[Node, Node]]) -> tuple[Node, Node]:
        """The value with the smallest terms, among those from each tilted cumulant function."""

        def better(one: tuple[Node, Node], other: tuple[Node, Node]) -> tuple[Node, Node]:
            wins = other[1] < one[1]
            return where(wins, other[0], one[0]), where(wins, other[1], one[1])

        return reduce(better, (form(*tilted(a), *tilted(b)) for tilted in self._tilted))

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

        return _either(self.compiler, "divergence", "abh", difference, integrand)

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

        return _either(self.compiler, "rise", "abh", difference, integrand)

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
            outside = apply("eq", t, t) & apply("eq", b, b)
            value = where(apply("eq", h, h), values[0], where(outside, math.inf, math.nan))
            return [value, values[1], (self.spread(a)[0] / stretch) ** 2]

        return Routine("generating", inputs, build, 3)


class Rates:
    """The routines of a model that compare two values of eta, or one with a response."""

    def __init__(self, formulas: Formulas, compiler: Compiler) -> None:
        self.formulas, self.compiler = formulas, compiler
        self.geometry = Geometry(formulas.family, compiler)
        self.chart = self.geometry.chart

    def in_eta(self, name: str, ways: sp.Expr | Iterable[tuple[sp.Expr, ...]]) -> Routine:
        """The routine of one formula, or of several in several spellings."""
        formulas = ((ways,),) if isinstance(ways, sp.Expr) else tuple(ways)
        task = Task(name, formulas, eta, self.formulas.valid, tolerance=TIGHT)
        return self.compiler.routine(task)

    @cached_property
    def _place(self) -> Routine:
        return self.in_eta("coordinate", self.chart.coordinate(self.formulas.natural))

    @cached_property
    def _speed(self) -> Routine:
        """g' over dv/dw, which is dw/deta."""
        return self._over_stretch("slope")

    @cached_property
    def _bend(self) -> Routine:
        """g'' over dv/dw."""
        return self._over_stretch("bend")

    def _over_stretch(self, name: str) -> Routine:
        stretch = self.chart.stretch_at(self.formulas.natural)
        return self.in_eta(name, [(f / stretch,) for (f,) in spellings(self.formulas, name)])

    @cached_property
    def _step(self) -> Routine:
        """w1 - w0, where these are the coordinates of eta and eta0."""
        valid, translate = self.formulas.valid, self.compiler.translator()
        ends = [translate(end) for end in (valid.low, valid.high) if end not in (0, sp.oo, -sp.oo)]

        def difference(x: Node, x0: Node, w1: Node, w0: Node) -> tuple[Node, Node]:
            reach = -reduce(partial(apply, "max"), [-abs(x - end) for end in [node(0), *ends]])
            return w1 - w0, abs(w1) + abs(w0) + abs((w1 - w0) * (reach / (x - x0)))

        def integrand(s: Node, x: Node, x0: Node, w1: Node, w0: Node) -> Node:
            step = s * (x - x0)
            (speed,) = self._speed(t := x0 + step)
            if ends:  # near a pole, undo the rounding of t
                lost = step - (t - x0)
                neighbour = t + apply("sign", lost) * abs(t) * (0.75 * 2**-52)
                speed += weigh(lost, (self._speed(neighbour)[0] - speed) / (neighbour - t))
            return (x - x0) * speed

        return _either(self.compiler, "step", ("eta", "eta0", "w1", "w0"), difference, integrand)

    def _ends(self, x: Node, x0: Node) -> tuple[Node, Node, Node]:
        (w1,), (w0,) = self._place(x), self._place(x0)
        return w1, w0, self._step(x, x0, w1, w0)[0]

    def rate(self, order: int) -> Routine:
        """The rate under the model, or its first or second derivative in eta."""
        name = ("rate", "rate_gradient", "rate_hessian")[order]
        inputs = self.compiler.inputs("eta", "eta0", "mu")
        careful = Routine(f"{name}_careful", inputs, lambda: [self._careful(order, *inputs[:3])], 1)

        def build() -> Sequence[Node]:
            if (self.formulas.natural + self.formulas.family.cumulant).has(Inverse):
                return careful()
            printed, translate = (
                getattr(self.formulas, name),
                self.compiler.translator(eta, eta0, mu),
            )
            literal = map(translate, [printed, *([] if order else [self._gap])])
            accurate, value = min(((trusted(f, _DIRECT), f) for f in literal), key=cost)
            if accurate.op == "true" and printed.is_polynomial() and not self.chart.sides:
                conditions = [self.compiler.inside(x, self.formulas.valid) for x in inputs[:2]]
            else:
                conditions = [within(x, *self._ordinary) for x in inputs[:2]]
                conditions += [within(inputs[2], 0, 1), accurate]
            if self.compiler.parameters:
                conditions += [self.compiler.inside(x, self.formulas.valid) for x in inputs[:2]]
            condition = every(conditions)
            return attempt(Routine(f"{name}_literal", inputs, [condition, value]), careful)

        return Routine(name, inputs, build, 1)

    @property
    def _gap(self) -> sp.Expr:
        """The rate as the gap in Jensen's inequality for d."""
        formulas = self.formulas
        mixed, mean = (
            mu * f + (1 - mu) * f.subs(eta, eta0) for f in (formulas.natural, formulas.cumulant)
        )
        return mean - formulas.family.cumulant.xreplace({v: mixed})

    @cached_property
    def _ordinary(self) -> tuple[float, float]:
        """A range of eta in which the literal formulas are far from overflow and underflow."""
        formulas = self.formulas
        literal = (formulas.natural, formulas.cumulant, formulas.information)
        return self.compiler.tame(Task("tame", (literal,), eta, formulas.valid))

    def _careful(self, order: int, x: Node, x0: Node, share: Node) -> Node:
        chart, geometry, rest = self.chart, self.geometry, 1 - share
        w1, w0, h = self._ends(x, x0)
        from_w0, from_w1 = chart.mixture(w0, h, share, rest), chart.mixture(w1, -h, rest, share)
        mixed = where(abs(from_w0) < abs(from_w1), w0 + from_w0, w1 + from_w1)
        if order == 0:
            (first,) = geometry.divergence(w1, mixed, -from_w1)
            (second,) = geometry.divergence(w0, mixed, -from_w0)
            # The likelihood is 0 at an eta that is not valid, and d is infinite outside its domain.
            beyond = where(apply("eq", h, h) & apply("eq", share, share), -math.inf, math.nan)
            value = where(
                apply("eq", mixed, mixed), weigh(share, first) + weigh(rest, second), beyond
            )
            known = apply("eq", x, x) & apply("eq", w0, w0) & (share > 0)
            valid = self.compiler.inside(x, self.formulas.valid)
            return where(valid, value, where(known, math.inf, math.nan))
        (rise,), (speed,) = geometry.rise(w1, mixed, -from_w1), self._speed(x)
        if order == 1:
            return share * speed * rise
        here = speed * geometry.spread(w1)[0]
        there = speed * geometry.spread(mixed)[0] * chart.stretch(mixed, -from_w1)
        return share * (here**2 - share * there**2 + weigh(self._bend(x)[0], rise))

    @cached_property
    def contrast(self) -> Routine:
        """v1 - v0, B(v1, v0) and d'(v1) - d'(v0): what the rate under another truth is made of."""
        inputs = self.compiler.inputs("eta", "eta0")

        def build() -> list[Node]:
            w1, w0, h = self._ends(*inputs[:2])
            stretch = self.in_eta("stretch", self.chart.stretch_at(self.formulas.natural))
            return [
                self.chart.advance(w0, h) * stretch(inputs[1])[0],
                self.geometry.divergence(w1, w0, h)[0],
                self.geometry.rise(w1, w0, h)[0] / stretch(inputs[0])[0],
            ]

        return Routine("contrast", inputs, build, 3)

    @cached_property
    def deviance(self) -> Routine:
        """2 B(g(eta), v(y)); at an end of the means, its limit."""
        inputs, formulas = self.compiler.inputs("y", "eta"), self.formulas
        response, x = inputs[:2]

        def inner() -> list[Node]:
            (a,), (b,) = self._place(x), self.geometry.of_mean(response)
            return [2 * self.geometry.divergence(a, b, a - b)[0]]

        def build() -> Sequence[Node]:
            translate = self.compiler.translator()
            at_end, value = response < response, node(math.nan)
            for end, peak in _peaks(formulas):
                gap = node(math.inf)
                if peak != sp.oo:
                    ways = spellings(formulas, "loglik")
                    (gap,) = self.in_eta("end", [(2 * (peak - f.subs(y, end)),) for (f,) in ways])(
                        x
                    )
                here = apply("eq", response, translate(end))
                at_end, value = at_end | here, where(here, gap, value)
            ends = Routine("deviance_at_ends", inputs, [at_end, value])
            (value,) = attempt(ends, Routine("deviance_inside", inputs, inner, 1))
            valid = self.compiler.inside(x, formulas.valid)
            return [where(valid, value, where(apply("eq", x, x), math.inf, math.nan))]

        return Routine("deviance", inputs, build, 1)


def _peaks(formulas: Formulas) -> list[tuple[sp.Expr, sp.Expr]]:
    """Each finite end c of the means, with the supremum of c v - d(v)."""
    family, found = formulas.family, []
    for end, at_high in ((family.means.low, False), (family.means.high, True)):
        if end not in (sp.oo, -sp.oo):
            side = family.by_mean if family.cumulant.has(Inverse) else family.by_natural
            extent = family.means if side is family.by_mean else family.domain
            peak = end * side.natural - side.cumulant
            found.append((end, end_value(peak, side.variable, extent, at_high, family.region)))
    return found
