"""A number with a formula: its closed form, its digits and its enclosure."""

import math
import numbers
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Literal

import sympy as sp
from flint import arb, ctx, fmpq, fmpz

from symbound.constants.balls import Special, accurate_ball, midpoint, written_out
from symbound.errors import InputError

MAX_DIMENSION = 1_000_000
MAX_DIGITS = 100_000
MAX_WORK = 200_000_000  # dimension × digits

Side = Literal["upper", "lower"] | None
RELATIONS = MappingProxyType({None: "=", "upper": "<=", "lower": ">="})


class Quantity:
    """Digits of `formula`. With a `side` it is a bound, and is rounded away from what it bounds."""

    formula: sp.Expr
    side: Side

    @property
    def kind(self) -> str:
        """A value is "exact"; a bound is "certified"."""
        return "certified" if self.side else "exact"

    @property
    def exact(self) -> sp.Expr:
        """The closed form, in SymPy's own functions."""
        return written_out(self.formula)

    def ball(self, digits: int = 15) -> arb:
        """An Arb ball that contains the formula's value, good to `digits` significant digits."""
        digits = whole_number(digits, "digits", MAX_DIGITS)
        if self.formula.free_symbols:
            names = ", ".join(sorted(s.name for s in self.formula.free_symbols))
            raise InputError(f"there are no digits until a value is given to {names}")
        sizes = [node.args[0] for node in self.formula.atoms(Special) if node.args[0].is_Integer]
        if max(sizes, default=0) * digits > MAX_WORK:
            raise InputError(f"dimension × digits is past the limit of {MAX_WORK:,}")
        return accurate_ball(self.formula, _bits(digits))

    def enclosure(self, digits: int = 15) -> tuple[Any, Any]:
        """Two mpf with the value between them, which agree to `digits` significant digits."""
        ball = self.ball(digits)
        with ctx.workprec(_bits(digits) + 8):
            return midpoint(ball.lower()), midpoint(ball.upper())

    def evalf(self, digits: int = 15) -> Any:
        """An mpf good to `digits` significant digits, on the safe side of a bound."""
        if self.side is None:
            return midpoint(self.ball(digits))
        return self.enclosure(digits)[self.side == "upper"]

    def decimal(self, digits: int = 15) -> str:
        """`digits` significant digits as text: correctly rounded, and outward for a bound."""
        for extra in (3, 30):
            ball = self.ball(min(whole_number(digits, "digits", MAX_DIGITS) + extra, MAX_DIGITS))
            with ctx.workprec(_bits(digits + extra) + 72):
                size = ball.abs_upper()  # scale first: the value may be as small as exp(-1e9)
                shift = int(size.log_base(10).mid().fmpq().floor()) if size > 0 else 0
                scaled = ball / arb(10) ** shift
                ends = scaled.lower().fmpq(), scaled.upper().fmpq()
            low, high = (_round(end, digits, self.side, shift) for end in ends)
            if low == high:
                return low
        if (exact := self.exact).is_Rational:  # the value sits on a rounding boundary
            return _round(fmpq(exact.p, exact.q), digits, self.side)
        return high if self.side == "upper" else low

    def __float__(self) -> float:
        value = self.evalf(17)
        nearest = float(value)
        if self.side == "upper" and nearest < value:
            return math.nextafter(nearest, math.inf)
        if self.side == "lower" and nearest > value:
            return math.nextafter(nearest, -math.inf)
        return nearest


@dataclass(frozen=True, repr=False)
class Constant(Quantity):
    """One of the paper's constants, or a bound on it where `side` says so."""

    name: str
    formula: sp.Expr
    side: Side = None

    def __repr__(self) -> str:
        value = self.formula if self.formula.free_symbols else self.decimal()
        return f"{self.name} {RELATIONS[self.side]} {value} ({self.kind})"


def whole_number(value: Any, name: str, limit: int) -> int:
    """`value` as an integer from 1 to `limit`."""
    whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not (whole and 0 < value <= limit):
        raise InputError(f"{name} must be a whole number from 1 to {limit:,}, not {value!r}")
    return int(value)


def dimension(p: Any) -> sp.Expr:
    """The number of parameters, as a SymPy integer or symbol."""
    if isinstance(p, sp.Symbol):
        return p
    return sp.Integer(whole_number(p, "p", MAX_DIMENSION))


def _bits(digits: int) -> int:
    return math.ceil(digits * math.log2(10)) + 8


def _round(value: fmpq, digits: int, side: Side, shift: int = 0) -> str:
    """value·10^shift as text."""
    if value == 0:
        return "0"
    exponent = math.floor((abs(value.p).bit_length() - value.q.bit_length() - 1) * math.log10(2))
    scaled = value * fmpq(10) ** (digits - 1 - exponent)
    while True:  # the exponent starts no higher than it should be
        nearest = (scaled + fmpq(1, 2)).floor()
        whole = {"upper": scaled.ceil(), "lower": scaled.floor(), None: nearest}[side]
        if abs(whole) < fmpz(10) ** digits:
            break
        scaled, exponent = scaled / 10, exponent + 1
    sign, figures, exponent = "-" * (whole < 0), str(abs(whole)), exponent + shift
    if -5 <= exponent < 0:
        return f"{sign}0.{'0' * (-exponent - 1)}{figures}"
    point, suffix = (exponent + 1, "") if 0 <= exponent < digits else (1, f"e{exponent:+d}")
    return f"{sign}{figures[:point]}.{figures[point:]}".rstrip(".") + suffix
