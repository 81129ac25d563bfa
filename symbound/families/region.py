"""Where an expression's variables live, and its values and signs at points spread over there."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import sympy as sp
from flint import arb, ctx, fmpq

from symbound.errors import InputError
from symbound.symbolic.ranges import Range

Point = Mapping[sp.Symbol, sp.Expr]

BITS = 320
FINE_BITS = 2048  # very close to an end or a singular point, where much cancels
LINE = Range(-sp.oo, sp.oo)
POSITIVE = Range(0, sp.oo)
# Distances from an end. They are irregular, so that none is a singular point of a formula.
_STEPS = tuple(
    sp.Rational(*pair)
    for pair in ((43, 59), (157, 67), (11, 61), (431, 71), (3, 977), (1931, 73), (70001, 79))
)
_MODERATE = 4  # a parameter takes only the first few steps


class DependsOnParameters(InputError):
    """The form of a result changes with the value of a free parameter."""


@dataclass(frozen=True)
class SymbolicRange(Range):
    """A range with a free parameter in an end."""

    def __post_init__(self) -> None:
        pass

    def floats(self) -> tuple[float, float]:
        raise InputError(f"the range {self} has a free parameter: give it a value")


def between(
    low: sp.Expr, high: sp.Expr, low_closed: bool = False, high_closed: bool = False
) -> Range:
    """A range whose ends may hold parameters."""
    kind = SymbolicRange if low.free_symbols or high.free_symbols else Range
    return kind(low, high, low_closed and low != -sp.oo, high_closed and high != sp.oo)


@dataclass(frozen=True)
class Region:
    """An open range for each parameter, and for each variable."""

    parameters: tuple[tuple[sp.Symbol, Range], ...] = ()
    variables: tuple[tuple[sp.Symbol, Range], ...] = ()

    def over(self, variable: sp.Symbol, extent: Range) -> Region:
        """The region with one more variable."""
        return Region(self.parameters, (*self.variables, (variable, extent)))

    @property
    def assumptions(self) -> list[str]:
        return [f"The parameter {name} lies in {within}." for name, within in self.parameters]

    @cached_property
    def points(self) -> tuple[Point, ...]:
        """Points that reach both ends of every variable's range, the most ordinary first."""
        count = 2 * len(_STEPS) if self.variables else 2 * _MODERATE if self.parameters else 1
        points = []
        for index in range(count):
            point: dict[sp.Symbol, sp.Expr] = {}
            for shift, (name, extent) in enumerate((*self.parameters, *self.variables)):
                period = 2 * (_MODERATE if shift < len(self.parameters) else len(_STEPS))
                turn, from_high = divmod((index + 3 * shift) % period, 2)
                ends = extent.low.xreplace(point), extent.high.xreplace(point)
                place = inside(*ends, _STEPS[turn], bool(from_high))
                point[name] = (
                    place if place.is_Rational else sp.Rational(f"{float(value(place, {})):.12g}")
                )
            points.append(point)
        return tuple(points)

    def positive_symbols(self) -> dict[sp.Symbol, sp.Symbol]:
        """Stand-ins that tell SymPy which symbols are positive."""
        ranges = (*self.parameters, *self.variables)
        return {s: sp.Dummy(s.name, positive=True) for s, r in ranges if r.low.is_nonnegative}

    def values(self, expr: sp.Expr) -> Iterator[tuple[Point, arb]]:
        """The value at each point where it could be computed."""
        for point in self.points if expr.free_symbols else self.points[:1]:
            if (found := value(expr, point)).is_finite():
                yield point, found

    def sign(self, expr: sp.Expr) -> int:
        """1 or -1 if the expression has that sign at every point that shows one, else 0."""
        return _sign(self, expr)

    def agree(self, left: sp.Expr, right: sp.Expr) -> bool:
        """Whether two expressions are equal to many digits at the points."""
        matches = 0
        for point in self.points:
            a, b = value(left, point), value(right, point)
            if not (a - b).contains(0):
                return False
            if a.is_finite() != b.is_finite() and point in self.points[:_MODERATE]:
                return False
            matches += bool(abs(a - b) < 1e-20 * (abs(a) + 1e-30))
        return matches >= min(len(self.points), _MODERATE)

    def order(self, left: sp.Expr, right: sp.Expr) -> int:
        """The sign of left - right, for two ends of ranges."""
        if left == right:
            return 0
        if left in (sp.oo, -sp.oo) or right in (sp.oo, -sp.oo):
            return 1 if left == sp.oo or right == -sp.oo else -1
        signs = {sign_of(found) for _, found in Region(self.parameters).values(left - right)}
        if len(signs) != 1:
            raise DependsOnParameters(
                f"which of {left} and {right} is larger depends on a parameter"
            )
        return signs.pop()


@lru_cache(maxsize=4096)
def _sign(region: Region, expr: sp.Expr) -> int:
    signs = {sign_of(found) for _, found in region.values(expr)} - {0}
    return signs.pop() if len(signs) == 1 else 0


def sign_of(ball: arb) -> int:
    """1 or -1 where that is certain, else 0."""
    return (ball > 0) - (ball < 0)


def inside(low: sp.Expr, high: sp.Expr, step: sp.Expr, from_high: bool = False) -> sp.Expr:
    """A point of (low, high) that moves away from the named end as `step` grows from 0."""
    if low == -sp.oo and high == sp.oo:
        return step * sp.Rational(-9, 8) if from_high else step
    if low == -sp.oo or high == sp.oo:
        step = step * sp.Rational(5, 8) if from_high else step
        return low + step if high == sp.oo else high - step
    part = (high - low) * step / (1 + step)
    return high - part if from_high else low + part


def value(expr: sp.Expr, point: Point, bits: int = BITS) -> arb:
    """A ball around the value at a point, at a fixed precision; NaN where it is not real."""
    known: dict[sp.Expr, arb] = {}

    def visit(node: sp.Expr) -> arb:
        if node not in known:
            known[node] = compute(node)
        return known[node]

    def compute(node: sp.Expr) -> arb:
        if node.is_Rational:
            return arb(fmpq(node.p, node.q))
        if node.is_Symbol:
            return visit(point[node])
        if node.is_Add or node.is_Mul:
            result, *rest = map(visit, node.args)
            for part in rest:
                result = result + part if node.is_Add else result * part
            return result
        if node.is_Pow:
            return visit(node.base) ** (node.exp.p if node.exp.is_Integer else visit(node.exp))
        if node is sp.pi or node is sp.E:
            return arb.pi() if node is sp.pi else arb.const_e()
        name = type(node).__name__
        if name in ("besseli", "besselk"):
            return getattr(visit(node.args[1]), f"bessel_{name[-1]}")(visit(node.args[0]))
        if name in ("binomial", "factorial"):
            return visit(node.rewrite(sp.gamma))
        if name == "Abs":
            return abs(visit(node.args[0]))
        if len(node.args) == 1 and hasattr(arb, name := _ARB_NAMES.get(name, name)):
            return getattr(visit(node.args[0]), name)()
        return value_at(node, point, 100)

    with ctx.workprec(bits):
        return visit(expr)


def value_at(expr: sp.Expr, point: Point, bits: int = 20) -> arb:
    """A ball of this relative accuracy; at a removable singularity it holds the limit."""
    from symbound.proofs.enclosures import enclose_point

    rational = {name: place for name, place in point.items() if place.is_Rational}
    others = {name: place for name, place in point.items() if name not in rational}
    return enclose_point(expr.xreplace(others), rational, bits)


_ARB_NAMES = {"loggamma": "lgamma", "sign": "sgn", "Ei": "ei", "LambertW": "lambertw"}
