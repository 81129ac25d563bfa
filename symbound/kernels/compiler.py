"""What the routines of one model share: its parameters, and the functions that it inverts."""

import math

import sympy as sp

from symbound.families.region import Region, between, inside
from symbound.kernels.program import Node, Routine, variable, within
from symbound.kernels.search import Search
from symbound.kernels.task import TIGHT, Task
from symbound.kernels.translation import Translator
from symbound.symbolic.ranges import Range

SPREAD = 50  # a positive free parameter is also tried at this value and at its reciprocal


class Compiler:
    """Free parameters are inputs of every routine. They take the `trial` values at a probe, and
    the values in `trials` while formulas are judged."""

    def __init__(self, region: Region) -> None:
        self.region = region
        self.trial = {name: float(value) for name, value in region.points[0].items()}
        self.trials = [tuple(self.trial.values())]
        for name, extent in region.parameters:
            if not any(r.low.free_symbols | r.high.free_symbols for _, r in region.parameters):
                steps = (sp.Rational(1, SPREAD), sp.Integer(SPREAD))
                values = (float(inside(extent.low, extent.high, step)) for step in steps)
                self.trials += [tuple((self.trial | {name: value}).values()) for value in values]
        self.parameters = {
            name: variable(f"p_{name}" if _is_plain(name.name) else f"p{index}")
            for index, name in enumerate(self.trial)
        }
        self._inner: dict[tuple, Routine] = {}

    def routine(self, task: Task) -> Routine:
        return Search(self, task).routine

    def inner(self, function: sp.Lambda, low: sp.Expr, high: sp.Expr) -> Routine:
        """The routine of the function in an `Inverse` or a `Part`."""
        if (key := (function, low, high)) not in self._inner:
            t = sp.Dummy("x", real=True)
            task = Task("inner", ((function(t),),), t, between(low, high), tolerance=TIGHT)
            self._inner[key] = self.routine(task)
        return self._inner[key]

    def inputs(self, *names: str) -> tuple[Node, ...]:
        return (*map(variable, names), *self.parameters.values())

    def number(self, expression: sp.Expr) -> float:
        """The value of an expression in the parameters, at the trial values."""
        return float(expression.xreplace(self.region.points[0]))

    def ends(self, extent: Range) -> tuple[float, float]:
        return self.number(extent.low), self.number(extent.high)

    def translator(self, *symbols: sp.Symbol) -> Translator:
        inputs = {symbol: variable(symbol.name) for symbol in symbols}
        return Translator(inputs | self.parameters, self.inner)

    def inside(self, x: Node, extent: Range) -> Node:
        if extent.low.free_symbols | extent.high.free_symbols:
            a, b = map(self.translator(), (extent.low, extent.high))
            return (x >= a if extent.low_closed else x > a) & (
                x <= b if extent.high_closed else x < b
            )
        low, high = extent.floats()
        if math.isfinite(low) and not extent.low_closed:
            low = math.nextafter(low, math.inf)
        if math.isfinite(high) and not extent.high_closed:
            high = math.nextafter(high, -math.inf)
        return within(x, low, high)


def _is_plain(name: str) -> bool:
    return name.isascii() and name.isidentifier()
