"""The limit of an expression at an end of its range."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import sympy as sp
from flint import arb

from symbound.errors import InputError, TimeLimitError
from symbound.families.factors import factorise
from symbound.families.region import (
    FINE_BITS,
    DependsOnParameters,
    Region,
    between,
    inside,
    sign_of,
    value,
)
from symbound.symbolic.inverse import Inverse
from symbound.symbolic.parser import parse_expression, to_text
from symbound.symbolic.ranges import Range
from symbound.symbolic.timelimit import time_limit

_INFINITE = (sp.oo, -sp.oo)
_SECONDS = 2  # for one call into SymPy's limit
_GAVE_UP = (TimeLimitError, NotImplementedError, sp.PoleError, ValueError, TypeError)


def image(f: sp.Expr, x: sp.Symbol, extent: Range, region: Region) -> Range:
    """The values of a strictly monotone function on an open range."""
    ends = [end_value(f, x, extent, at_high, region) for at_high in (False, True)]
    return between(*(ends if region.order(*ends) < 0 else ends[::-1]))


def proved_image(f: sp.Expr, x: sp.Symbol, extent: Range) -> Range | None:
    """The values of an increasing function, if the prover's expansions give both limits."""
    ends = [_Approach(x, extent, at_high, Region()).by_series(f) for at_high in (False, True)]
    return None if sp.nan in ends else between(*ends)


@lru_cache(maxsize=1024)
def end_value(f: sp.Expr, x: sp.Symbol, extent: Range, at_high: bool, region: Region) -> sp.Expr:
    """The limit of f as x goes to one end of `extent`; it may be infinite."""
    approach = _Approach(x, extent, at_high, region)
    found = approach.limit(f)
    if found is not sp.nan:
        return found
    for guess in approach.guesses(f):
        if approach.confirms(f, guess):
            return guess
    if (found := approach.by_series(f)) is not sp.nan:
        return found
    if (guess := approach.by_sympy(f)) is not sp.nan and approach.confirms(f, guess):
        return guess
    raise InputError(f"cannot find the limit of {f} as {x} goes to {approach.end}")


class _Approach:
    """x on its way to one end of its range."""

    def __init__(self, x: sp.Symbol, extent: Range, at_high: bool, region: Region) -> None:
        self.x, self.extent, self.at_high, self.region = x, extent, at_high, region
        self.end = extent.high if at_high else extent.low

    def near(self, f: sp.Expr, digits: int) -> list[arb]:
        """f close to the end, for each trial value of the parameters."""
        step = sp.Rational(7, 10**digits)
        if self.end in _INFINITE:
            place = inside(self.extent.low, self.extent.high, 1 / step, not self.at_high)
        else:
            place = inside(self.extent.low, self.extent.high, step, self.at_high)
        tails = {  # 1 + erf(u) cancels beyond any precision, and erfc(-u) does not
            node: sign - sign * sp.erfc(sign * node.args[0], evaluate=False)
            for node in f.atoms(sp.erf)
            if (sign := sign_of(value(node.args[0], {**self.region.points[0], self.x: place})))
        }
        f = f.xreplace(tails)
        return [value(f, {**point, self.x: place}, FINE_BITS) for point in self.region.points]

    def sign(self, f: sp.Expr) -> sp.Expr:
        """The sign of f close to the end; NaN where it does not show."""
        for digits in (30, 8, 2):
            signs = set(map(sign_of, self.near(f, digits))) - {0}
            if len(signs) > 1:
                raise DependsOnParameters(f"the sign of {f} depends on a parameter")
            if signs:
                return sp.Integer(signs.pop())
        return sp.nan

    def limit(self, f: sp.Expr) -> sp.Expr:
        """The limit by continuity, or by the degrees of a fraction; NaN if neither applies."""
        if not f.has(self.x):
            return f
        if f == self.x:
            return self.end
        if isinstance(f, Inverse | sp.Piecewise):
            return sp.nan
        found = self._combine(f, [self.limit(argument) for argument in f.args])
        if found is sp.nan and (f.is_Add or f.is_Mul):
            found = self._by_degrees(f)
        if found.is_Add and found.is_number and abs(value(found, {})) < 1e-25:
            return sp.S.Zero if value(found, {}).contains(0) else found  # the end is a zero of f
        return self.sign(f) * sp.oo if found is sp.zoo else found

    def _combine(self, f: sp.Expr, parts: list[sp.Expr]) -> sp.Expr:
        """The limit from those of the arguments; zoo stands for an infinity of unknown sign."""
        infinite = {part for part in parts if part in _INFINITE}
        if sp.nan in parts:
            return sp.nan
        if f.is_Add and infinite:
            return infinite.pop() if len(infinite) == 1 else sp.nan
        if f.is_Mul and infinite:
            return sp.nan if 0 in parts else sp.zoo
        if f.is_Pow and (parts[0] == 0 or infinite):
            growth = self.sign(f.exp) * self.sign(f.base**2 - 1)
            if parts[0] == 1 or parts[1] == 0 or growth is sp.nan:
                return sp.nan
            return sp.zoo if growth > 0 else sp.S.Zero
        found = f.func(*parts)
        if found in (*_INFINITE, sp.zoo):
            return sp.zoo
        unsettled = found.has(sp.AccumBounds, sp.I, sp.zoo, sp.nan, sp.sign, *_INFINITE)
        unsettled = unsettled or not value(found, self.region.points[0]).is_finite()
        return sp.nan if unsettled or isinstance(f, sp.sign) else found

    def _by_degrees(self, f: sp.Expr) -> sp.Expr:
        found = factorise(f)
        atoms = [base**exponent for base, exponent in found.atoms]
        if f in atoms or sum(atom.has(self.x) for atom in atoms) != 1:
            return sp.nan
        k = next(k for k, atom in enumerate(atoms) if atom.has(self.x))
        place = self.limit(atoms[k])
        if place != 0 and place not in _INFINITE:
            return sp.nan
        pick, degree, lead = (min if place == 0 else max), 0, found.scale
        for terms, power in (*found.polynomials, (((found.monomial, sp.S.One),), 1)):
            top = pick(d[k] for d, _ in terms)
            leading = tuple(((*d[:k], 0, *d[k + 1 :]), c) for d, c in terms if d[k] == top)
            degree, lead = degree + top * power, lead * found.expression(leading) ** power
        return lead if degree == 0 else sp.zoo if (degree > 0) == (place != 0) else sp.S.Zero

    def guesses(self, f: sp.Expr) -> Iterator[sp.Expr]:
        """Possible limits, the cheapest first."""
        last = self.near(f, 40)[0]
        if abs(last) < 1e6 and last.rad() < 1e-20:
            yield sp.Rational(last.mid().str(30, radius=False)).limit_denominator(1000)
        yield from _INFINITE

    def by_sympy(self, f: sp.Expr) -> sp.Expr:
        """SymPy's answer, which still needs confirming; NaN if it has none."""
        found = sp.nan
        if not f.has(Inverse):
            signs = self.region.positive_symbols()
            with suppress(*_GAVE_UP), time_limit(_SECONDS, "a limit"):
                side = "-" if self.at_high else "+"
                found = sp.limit(f.xreplace(signs), self.x, self.end.xreplace(signs), side)
                found = found.xreplace({dummy: name for name, dummy in signs.items()})
        return sp.nan if found.has(sp.nan, sp.Limit, sp.AccumBounds, sp.zoo, sp.I) else found

    def by_series(self, f: sp.Expr) -> sp.Expr:
        """The limit from the prover's expansions; NaN if they give none."""
        if f.has(Inverse) or self.region.parameters:
            return sp.nan
        from symbound.proofs import algebra, asymptotics, claims, printing

        with suppress(algebra.Stuck, *_GAVE_UP), time_limit(_SECONDS, "a limit"):
            claim = claims.Claim(f"{to_text(f)} >= 0", ((self.x.name, str(self.extent)),))
            total = claim.read(claims.Reader(next(iter(claim.faces()))))[0].f
            (variable,) = total.variables
            found = asymptotics.limit(total, variable, 1 if self.at_high else -1)
            if found.growth in (0, 1) and not found.needs:
                size = parse_expression(printing.show(found.value))
                return sign_of(value(size, {})) * sp.oo if found.growth else size
        return sp.nan

    def confirms(self, f: sp.Expr, guess: sp.Expr) -> bool:
        """Whether the values close to the end bear a limit out. SymPy's can be wrong."""
        finite = guess not in _INFINITE
        for ladder in ((10, 20, 40), (4, 8, 16), (1, 2, 3)):
            rungs = [self.near(f - guess if finite else f, digits) for digits in ladder]
            if all(ball.rad() < 1e-15 * (1 + abs(ball)) for rung in rungs for ball in rung):
                trials = list(zip(*rungs, strict=True))
                if finite:  # the miss vanishes, or at least falls like a power
                    return all(
                        abs(c) < 1e-30 or abs(c) < abs(b) / 8 < abs(a) / 16 for a, b, c in trials
                    )
                sign = 1 if guess == sp.oo else -1
                return all(sign * (c - b) > 0.9 * sign * (b - a) > 0 for a, b, c in trials)
        return False
