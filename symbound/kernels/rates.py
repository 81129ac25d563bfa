"""The rate function and the deviance, from the divergence B of the cumulant function.

With v0 = g(eta0), v1 = g(eta) and their mixture u = (1 - mu) v0 + mu v1, the rate is
mu B(v1, u) + (1 - mu) B(v0, u), in which nothing cancels. The literal formula is tried first, and
is kept wherever its running error bound allows.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial, reduce

import numpy as np
import sympy as sp

from symbound.families import Formulas
from symbound.families.symbols import eta, eta0, mu, v, y
from symbound.kernels.chain import spellings
from symbound.kernels.compiler import Compiler
from symbound.kernels.divergence import Geometry, difference_or_integral
from symbound.kernels.operations import cost
from symbound.kernels.printing import load
from symbound.kernels.program import (
    Node,
    Routine,
    apply,
    attempt,
    every,
    is_number,
    node,
    weigh,
    where,
    within,
)
from symbound.kernels.rounding import trusted
from symbound.kernels.runtime import _evaluate
from symbound.kernels.search import Search
from symbound.kernels.task import TIGHT, Task
from symbound.symbolic.inverse import Inverse

_LARGE = 2.0**800
_DIRECT = 9e-11  # the literal formula is used where its error bound is this share of it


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
        return self._change_along(lambda t: self._speed(t)[0])

    def _change_along(self, slope: Callable[[Node], Node]) -> Routine:
        """w1 - w0, where these are the values at eta and eta0 of a function with this slope."""
        valid, translate = self.formulas.valid, self.compiler.translator()
        ends = [translate(end) for end in (valid.low, valid.high) if end not in (0, sp.oo, -sp.oo)]

        def difference(x: Node, x0: Node, w1: Node, w0: Node) -> tuple[Node, Node]:
            reach = -reduce(partial(apply, "max"), [-abs(x - end) for end in [node(0), *ends]])
            return w1 - w0, abs(w1) + abs(w0) + abs((w1 - w0) * (reach / (x - x0)))

        def integrand(s: Node, x: Node, x0: Node, w1: Node, w0: Node) -> Node:
            step = s * (x - x0)
            speed = slope(t := x0 + step)
            if ends:  # near a pole, undo the rounding of t
                lost = step - (t - x0)
                neighbour = t + apply("sign", lost) * abs(t) * (0.75 * 2**-52)
                speed += weigh(lost, (slope(neighbour) - speed) / (neighbour - t))
            return (x - x0) * speed

        return difference_or_integral(
            self.compiler, "step", ("eta", "eta0", "w1", "w0"), difference, integrand
        )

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
            signed = [mu, 1 - mu, *((eta, eta0) if self.formulas.valid.low.is_nonnegative else ())]
            positive = list(map(translate, signed))
            accurate, value = min(((trusted(f, _DIRECT, positive), f) for f in literal), key=cost)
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
        return Search(self.compiler, Task("tame", (literal,), eta, formulas.valid)).tame()

    def _mix(self, w1: Node, w0: Node, h: Node, share: Node) -> tuple[Node, Node, Node]:
        """The coordinate of the mixture, and the steps to it from w1 and from w0."""
        from_w1 = self.chart.mixture(w1, -h, 1 - share, share)
        from_w0 = self.chart.mixture(w0, h, share, 1 - share)
        return where(abs(from_w0) < abs(from_w1), w0 + from_w0, w1 + from_w1), from_w1, from_w0

    def _between(self, w1: Node, w0: Node, h: Node, share: Node) -> Node:
        """The rate from two coordinates; -inf if their mixture is outside the domain of d."""
        mixed, from_w1, from_w0 = self._mix(w1, w0, h, share)
        (first,) = self.geometry.divergence(w1, mixed, -from_w1)
        (second,) = self.geometry.divergence(w0, mixed, -from_w0)
        beyond = where(is_number(h, share), -math.inf, math.nan)
        return where(is_number(mixed), weigh(share, first) + weigh(1 - share, second), beyond)

    def _overflowing_sides(self) -> dict[int, sp.Expr]:
        """The signs with which g overflows while the mean tends to a finite end, and those ends."""
        means, trial = self.formulas.family.means, self.compiler.trial.values()
        (found,) = _evaluate(load(self._place), np.array([-705.0, 705.0]), *trial)
        ends = {-1: means.low, 1: means.high}
        return {s: c for s, c in ends.items() if s * math.inf in found and c != s * sp.oo}

    def _scaled_down(self, sides: dict[int, sp.Expr], x: Node, x0: Node, share: Node) -> Node:
        """The rate where g overflows. Far out, d(v) - c v changes by the same amount whenever v is
        multiplied by the same factor, so both values of g are scaled into range."""
        formulas, natural = self.formulas, self.formulas.natural
        size = self.in_eta("magnitude", sp.log(1 + natural**2) / 2)
        slopes = [(f * natural / (1 + natural**2),) for (f,) in spellings(formulas, "slope")]
        growth = self.in_eta("growth", slopes)
        (h,) = self._change_along(lambda t: growth(t)[0])(x, x0, size(x)[0], size(x0)[0])
        large, small = where(h > 0, x, x0), where(h > 0, x0, x)
        signs = [where(self._place(t)[0] < 0, -1, 1) for t in (large, small)]
        a, b = signs[0] * _LARGE, signs[1] * _LARGE * apply("exp", -abs(h))
        step = where(a * b > 0, a * apply("expm1", -abs(h)), b - a)
        weight = where(h > 0, 1 - share, share)  # of the smaller
        value = where(h > 0, self._between(a, b, -step, share), self._between(b, a, step, share))
        shift = node(math.inf)
        for side, end in sides.items():
            ways = spellings(formulas, "loglik")
            tilted = self.in_eta("tilted", [(-f.subs(y, end),) for (f,) in ways])
            scaled = self.geometry.tilted(end)
            found = (tilted(small)[0] - tilted(large)[0]) - (scaled(b)[0] - scaled(a)[0])
            shift = where(side * a > 0, found, shift)
        return value + where(signs[0] * b > _LARGE**0.25, 0, weight * shift)

    def _careful(self, order: int, x: Node, x0: Node, share: Node) -> Node:
        chart, geometry = self.chart, self.geometry
        w1, w0, h = self._ends(x, x0)
        if order == 0:
            value = self._between(w1, w0, h, share)
            if not chart.sides and (sides := self._overflowing_sides()):
                inputs = self.compiler.inputs("eta", "eta0", "mu")
                within_range = Routine(
                    "rate_in_range", inputs, [abs(w1) + abs(w0) < math.inf, value]
                )
                beyond = Routine(
                    "rate_scaled", inputs, lambda: [self._scaled_down(sides, x, x0, share)], 1
                )
                (value,) = attempt(within_range, beyond)
            known = is_number(x, w0) & (
                share > 0
            )  # the likelihood is 0 at an eta that is not valid
            valid = self.compiler.inside(x, self.formulas.valid)
            return where(valid, value, where(known, math.inf, math.nan))
        mixed, from_w1, _ = self._mix(w1, w0, h, share)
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
            for end, peak in self.geometry.peaks.items():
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
            return [where(valid, value, where(is_number(x), math.inf, math.nan))]

        return Routine("deviance", inputs, build, 1)
