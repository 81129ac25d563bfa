"""`infimum` and `supremum`. A value that is reached gives one side, and a proof gives the other."""

import contextlib
import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Context

import sympy as sp
from flint import arb

from symbound.display import Displayed
from symbound.errors import InputError, TimeLimitError
from symbound.proofs import functions as fn
from symbound.proofs import numeric, samples
from symbound.proofs.algebra import Stuck, Sum, Variable, number, single
from symbound.proofs.asymptotics import limit
from symbound.proofs.claims import Claim, Reader, gaps, read_constant
from symbound.proofs.descent import lowest
from symbound.proofs.intervals import Interval
from symbound.proofs.polynomials import is_zero
from symbound.proofs.printing import show
from symbound.proofs.search import Where, prove
from symbound.proofs.signs import is_positive
from symbound.proofs.taylor import precision
from symbound.proofs.verdict import Verdict
from symbound.proofs.zeros import identify, roots, simple_between
from symbound.symbolic.parser import Source, faithful_text, parse_expression
from symbound.symbolic.syntax import read_expression
from symbound.symbolic.timelimit import time_limit

_GAPS = (
    1e-13,
    1e-8,
    1e-4,
    1e-2,
    0.5,
)  # between the two sides, relative to the value; tried in turn


@dataclass(frozen=True)
class Extremum(Displayed):
    """lower <= the infimum (or supremum) <= upper. An infinite side says only that none was proved,
    unless `exact` is infinite too."""

    name: str  # "infimum" or "supremum"
    expression: str
    where: Mapping[str, str]
    lower: float
    upper: float
    exact: sp.Expr | None = None  # the closed form, where it is proved
    at: Mapping[str, str] | None = None  # where the best value is taken or approached
    proof: Verdict | None = None  # that the expression never passes the outer side
    reason: str = ""  # why there is no such proof

    @property
    def kind(self) -> str:
        return "certified" if self.exact is None else "exact"


def infimum(expression: Source, where: Where = None, timeout: float | None = 10) -> Extremum:
    """The greatest lower bound on a box, on all of which the expression must be defined."""
    return _extremum(expression, where, timeout, 1)


def supremum(expression: Source, where: Where = None, timeout: float | None = 10) -> Extremum:
    """The least upper bound on a box, on all of which the expression must be defined."""
    return _extremum(expression, where, timeout, -1)


@dataclass(frozen=True)
class _Value:
    """A value that f takes or tends to, so that the infimum is not above it. None is -oo."""

    value: Sum | None
    at: Mapping[str, str]
    special: bool = True  # false at a point that is only near a minimum

    def enclosure(self) -> Interval:
        return Interval.of(-math.inf) if self.value is None else numeric.bounds(self.value)

    def rank(self, unit: float) -> arb:
        top = self.enclosure().high
        if self.special or not top.is_finite():
            return top
        return (top + abs(top) * 1e-14 + 1e-25 * unit).mid()


def _extremum(source: Source, where: Where, timeout: float | None, sign: int) -> Extremum:
    given = source if isinstance(source, str | sp.Expr) else parse_expression(source)
    text = given if isinstance(given, str) else faithful_text(given)
    read_expression(text)
    start = time.perf_counter()

    def share(part: float) -> float | None:
        return timeout and max(part * (timeout - time.perf_counter() + start), 1e-3)

    defined = prove(f"0*({text}) <= 0", where, timeout)
    if defined.point is not None:
        at = ", ".join(f"{name} = {value}" for name, value in defined.point.items())
        raise InputError(f"the expression is not defined at {at}")
    name = "infimum" if sign > 0 else "supremum"
    result = Extremum(name, text, defined.where, -math.inf, math.inf)
    if not defined:
        return replace(result, reason=defined.reason)
    claim = Claim(f"{sign}*({text}) >= 0", tuple(defined.where.items()))
    found: list[_Value] = []
    with (
        contextlib.suppress(TimeLimitError, Stuck),
        precision(samples.BITS),
        time_limit(share(0.3), "the search"),
    ):
        for place in claim.faces():
            fixed = {n: show(value) for n, value in place.items() if not value.variables}
            found.extend(_values(claim.read(Reader(place))[0].f, fixed))

    def attempt(bound: str, part: float) -> Verdict:
        verdict = prove(f"{text} {'>=' if sign > 0 else '<='} {bound}", defined.where, share(part))
        if verdict.point is not None:
            point = {n: read_constant(value) for n, value in verdict.point.items()}
            found.append(_Value(claim.read(Reader(point))[0].f, verdict.point, special=False))
        return verdict

    def finish(best: _Value, floor: float, **fields: object) -> Extremum:
        lower, upper = (sign * end + 0.0 for end in (floor, best.enclosure().floats()[1])[::sign])
        return replace(result, lower=lower, upper=upper, at=best.at, **fields)  # type: ignore[arg-type]

    if not found:
        return replace(result, reason="no value was found within the time limit")
    # What counts as nearly zero depends on the size of the expression.
    unit = min(max(abs(float(value.enclosure().high)) for value in found), 1)

    def least() -> _Value:
        return min(found, key=lambda value: value.rank(unit))

    best = least()
    if best.value is None:
        return finish(best, -math.inf, exact=-sign * sp.oo)
    closed = show(best.value * sign)
    if best.special and _reads_back(best.value * sign) and (proof := attempt(closed, 0.5)):
        return finish(
            best, best.enclosure().floats()[0], exact=parse_expression(closed), proof=proof
        )
    for gap in _GAPS:
        for _ in range(12):  # a refutation gives a lower value, from which to try again
            best = least()
            top = best.enclosure().floats()[1]
            size = abs(top) if abs(top) > 1e-15 * unit else unit or 1
            if not math.isfinite(below := top - gap * size):
                break
            floor = Context(3 - round(math.log10(gap)), ROUND_FLOOR).create_decimal(below)
            if proof := attempt(str(floor if sign > 0 else floor.copy_negate()), 0.4):
                return finish(best, math.nextafter(float(floor), -math.inf), proof=proof)
            if proof.point is None:
                break
    return finish(least(), -math.inf, reason="no finite bound was proved")


def _values(f: Sum, at: Mapping[str, str], special: bool = True) -> Iterator[_Value]:
    """Values at the ends, at exact turning points and corners, and at numerical minima."""
    variables = sorted(f.variables)
    if not variables:
        yield _Value(f, at, special)
        return
    middle = {x: numeric.inner_point(x) for x in variables}
    yield _at(f, middle, at, special=False)
    for x in variables:
        for side in (-1, 1):
            with contextlib.suppress(Stuck):
                end, found = x.end(side), limit(f, x, side)
                there = {**at, x.name: ("-oo", "oo")[side > 0] if end is None else show(end)}
                if all(map(is_positive, found.needs)):
                    if found.growth == 1 and numeric.sign_at_point(found.value) < 0:
                        yield _Value(None, there)
                    elif found.growth == 0:
                        yield from _values(found.value, there)
        turns = [atom.argument for atom, _ in f.powers() if atom.kind in ("abs", "base")]
        with contextlib.suppress(Stuck):
            turns.append(fn.derivative(f, x))
        for c in dict.fromkeys(c for g in turns if x in g.variables for c in roots(g, x)):
            with contextlib.suppress(Stuck):
                if _inside(x, c):
                    yield from _values(fn.substitute(f, {x: c}), {**at, x.name: show(c)})
    for point in lowest(f, 2):
        with contextlib.suppress(Stuck):
            widths = {x: (abs(v) + 1e-3) * 1e-12 for x, v in point.items()}
            near = {
                x: number(simple_between(v - widths[x], v + widths[x])) for x, v in point.items()
            }
            exact = {x: next(identify(float(v)), near[x]) for x, v in point.items()}
            if all(_inside(x, c) for x, c in exact.items()):
                named = all(any(True for _ in identify(float(v))) for v in point.values())
                yield _at(f, exact, at, named)


def _reads_back(c: Sum) -> bool:
    """Whether the text of c, which may have come from formal algebra, is defined and equals it."""
    reader = Reader({y.name: single(y) for y in c.variables})
    with contextlib.suppress(Stuck, InputError):
        same = is_zero(reader.read(read_expression(show(c))) - c)
        return same and all(goal.is_evident() for goal in reader.conditions)
    return False


def _inside(x: Variable, c: Sum) -> bool:
    return _reads_back(c) and all(map(is_positive, gaps(x, c)))


def _at(f: Sum, point: Mapping[Variable, Sum], at: Mapping[str, str], special: bool) -> _Value:
    names = {x.name: show(c) for x, c in point.items()}
    return _Value(fn.substitute(f, point), {**at, **names}, special)
