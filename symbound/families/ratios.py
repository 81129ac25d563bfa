"""Look for the least value of a ratio. This only suggests: the prover confirms what it finds."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import sympy as sp
from sympy.printing.str import StrPrinter

from symbound.families.deciding import Decision, decide_positive
from symbound.families.region import Region, between, inside, value, value_at
from symbound.families.validity import Piece
from symbound.symbolic.inverse import Inverse
from symbound.symbolic.ranges import Range

DIGITS = 4  # of a constant that has no simple exact value
_TAIL = tuple(sp.Integer(10**k) for k in (2, 3, 4, 6, 9, 12, 24))
_BODY = tuple(sp.Rational(f"{0.98 * 1.5**k:.2g}") for k in range(-9, 11))
_INFINITE = (sp.oo, -sp.oo)
_STEPS = (*(1 / step for step in _TAIL[::-1]), *_BODY, *_TAIL)


@dataclass(frozen=True)
class Least:
    """The least value seen and its place; `fading` names an end towards which it tends to 0."""

    value: float
    place: sp.Expr
    fading: int = 0  # -1 for the low end, 1 for the high end


def least(ratio: sp.Expr, x: sp.Symbol, extent: Range) -> list[Least]:
    """Search a grid that reaches far towards both ends, and narrow in on its best point.

    The answer is that point; or one for each end at which the ratio fades; or none at all.
    """
    low, high = extent.low, extent.high

    def at(place: sp.Expr) -> float:
        ball = (
            value_at(ratio, {x: place}, 40) if ratio.has(Inverse) else value(ratio, {x: place}, 768)
        )
        accurate = ball.is_finite() and ball.rel_accuracy_bits() >= 40
        return min(float(ball), 1e300) if accurate else math.nan

    steps, rounds = (_STEPS[4:-5:3], 6) if ratio.has(Inverse) else (_STEPS, 24)  # inverses are slow
    if (low, high) == (-sp.oo, sp.oo):
        places = [*(-step for step in steps[::-1]), *steps]
    else:
        places = [inside(low, high, step) for step in steps][:: -1 if low == -sp.oo else 1]
    seen = [(found, place) for place in places if not math.isnan(found := at(place))]
    if len(seen) < 4:
        return []
    fading = []
    for side, closed in ((-1, extent.low_closed), (1, extent.high_closed)):
        outward = seen[::side]
        third, second, last = (found for found, _ in outward[-3:])
        if not closed and last <= 0.8 * second <= 0.64 * third:
            small = (pair for pair in outward[len(seen) // 2 :] if pair[0] < 1e-6)
            fading.append(Least(*next(small, outward[-1]), side))
    if fading:
        return fading
    seen += [
        (at(end), end) for end in (low, high) if end not in _INFINITE and not math.isnan(at(end))
    ]
    seen.sort(key=lambda pair: float(pair[1]))
    best = min(range(len(seen)), key=lambda k: seen[k][0])
    if best in (0, len(seen) - 1):
        return [Least(*seen[best])]
    return [_narrow(at, seen[best - 1][1], seen[best], seen[best + 1][1], rounds)]


def _narrow(
    at: Callable[[sp.Expr], float],
    low: sp.Expr,
    best: tuple[float, sp.Expr],
    high: sp.Expr,
    rounds: int,
) -> Least:
    for _ in range(rounds):
        far = low if best[1] - low > high - best[1] else high
        place = sp.Rational(float(best[1] + (far - best[1]) * 0.382))
        if not low < place < high:
            break
        if (found := at(place)) < best[0]:
            low, high = (low, best[1]) if far == low else (best[1], high)
            best = found, place
        else:
            low, high = (place, high) if far == low else (low, place)
    return Least(*best)


def simple(number: float) -> sp.Rational | None:
    """The fraction with a small denominator that the number seems to be."""
    fraction = Fraction(number).limit_denominator(2000)
    return sp.Rational(fraction) if abs(fraction - number) <= 1e-10 * number else None


def rounded(number: float, up: bool) -> sp.Rational:
    """A positive number to `DIGITS` digits, a little beyond it on the named side."""
    unit = sp.Integer(10) ** (math.floor(math.log10(number)) + 1 - DIGITS)
    count = number / float(unit)
    return unit * (math.ceil(count + 0.05) if up else math.floor(count - 0.05))


def decimal(expr: sp.Expr) -> str:
    """Text in which each fraction that is exactly a short decimal is written as one."""
    return _Decimals().doprint(expr)


class _Decimals(StrPrinter):
    def _print_Rational(self, number: sp.Rational) -> str:
        text = f"{float(number):.6g}"
        return text if number.q > 16 and sp.Rational(text) == number else str(number)

    def _print_Mul(self, product: sp.Mul) -> str:
        scale, rest = product.as_coeff_Mul()
        text = self._print(scale)
        return super()._print_Mul(sp.Symbol(text) * rest if "." in text else product)


def decide_fading(
    top: sp.Expr, bottom: sp.Expr, x: sp.Symbol, extent: Range, found: Least
) -> Decision:
    """Prove that top/bottom tends to 0, by a bound that does so from the witness to the end."""
    end, start = (extent.high if found.fading == 1 else extent.low), found.place
    gap = found.fading * (end - x) if end not in _INFINITE else 1 / (found.fading * x)
    if top.has(Inverse) or not gap.xreplace({x: start}).is_positive:
        return Decision("undecided")
    small = gap ** sp.Rational(1, 4)
    tail = between(*((start, end) if found.fading == 1 else (end, start)))
    return decide_positive(small * bottom - top, x, Piece(tail), Region(), False)
