"""Equations, inverses and antiderivatives; whatever is returned has been checked."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from types import MappingProxyType

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from symbound.errors import InputError
from symbound.families.factors import Factors, Polynomial, factorise
from symbound.families.powers import is_long
from symbound.families.region import Region
from symbound.families.tidy import tidy
from symbound.symbolic.inverse import Inverse
from symbound.symbolic.parser import FUNCTIONS
from symbound.symbolic.ranges import Range
from symbound.symbolic.timelimit import time_limit

SECONDS = 8  # for one call into SymPy's integrator
_TURNS = (0, -1, 1)


class Unsolved(Exception):
    """No rule isolates the unknown."""


# Every x with f(x) = t, within a turn of the origin for periodic f.
_UNDO: MappingProxyType[type, Callable[[sp.Expr], list[sp.Expr]]] = MappingProxyType(
    {
        sp.exp: lambda t: [sp.log(t)],
        sp.log: lambda t: [sp.exp(t)],
        sp.Abs: lambda t: [t, -t],
        sp.sin: lambda t: [(-1) ** k * sp.asin(t) + k * sp.pi for k in (*_TURNS, -2, 2)],
        sp.cos: lambda t: [s * sp.acos(t) + 2 * k * sp.pi for k in _TURNS for s in (1, -1)],
        sp.tan: lambda t: [sp.atan(t) + k * sp.pi for k in _TURNS],
        sp.cot: lambda t: [sp.pi / 2 - sp.atan(t) + k * sp.pi for k in _TURNS],
        sp.cosh: lambda t: [sp.acosh(t), -sp.acosh(t)],
        sp.coth: lambda t: [sp.atanh(1 / t)],
        **{
            f: lambda t, undo=undo: [undo(t)]  # type: ignore[misc]
            for pair in (
                (sp.sinh, sp.asinh),
                (sp.tanh, sp.atanh),
                (sp.erf, sp.erfinv),
            )
            for f, undo in (pair, pair[::-1])
        },
        sp.erfc: lambda t: [sp.erfinv(1 - t)],
        sp.asin: lambda t: [sp.sin(t)],
        sp.acos: lambda t: [sp.cos(t)],
        sp.atan: lambda t: [sp.tan(t)],
        sp.acosh: lambda t: [sp.cosh(t)],
    }
)


def candidates(expr: sp.Expr, x: sp.Symbol, target: sp.Expr) -> list[sp.Expr]:
    """Values that include the real solutions of expr = target; some may not be solutions."""
    if target.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.AccumBounds) or not expr.has(x):
        return []
    if target.is_number and target.is_extended_real is False:
        return []
    if expr == x:
        return [target]
    moving = [argument for argument in expr.args if argument.has(x)]
    if len(moving) > 1:
        return _of_many_places(expr, x, target)
    (inner,) = moving
    if expr.is_Add or expr.is_Mul:
        rest = expr.func(*(argument for argument in expr.args if argument is not inner))
        targets = [target - rest if expr.is_Add else target / rest]
    elif expr.is_Pow and inner == expr.exp:
        targets = [sp.log(target) / sp.log(expr.base)]
    elif expr.is_Pow and target == 0:
        targets = [] if expr.exp.is_negative else [target]
    elif expr.is_Pow and is_long(expr.exp) and abs(target) != 1:
        raise Unsolved
    elif expr.is_Pow:
        targets = [target ** (1 / expr.exp)]
        if expr.exp.is_Integer and expr.exp != -1:
            targets.append(-(((-1) ** expr.exp * target) ** (1 / expr.exp)))
    elif type(expr) in _UNDO:
        targets = _UNDO[type(expr)](target)
    else:
        raise Unsolved
    return [found for each in targets for found in candidates(inner, x, each)]


def _of_many_places(expr: sp.Expr, x: sp.Symbol, target: sp.Expr) -> list[sp.Expr]:
    """Solve when x stands in several places: join logarithms, or factor in the atoms."""
    rest, moving = expr.as_independent(x, as_Add=True)
    terms = [term.as_independent(x, as_Add=False) for term in sp.Add.make_args(moving)]
    if len(terms) > 1 and all(isinstance(f, sp.log) for _, f in terms):
        unit = terms[0][0]
        joined = sp.Mul(*(f.args[0] ** (c / unit) for c, f in terms))
        return candidates(joined, x, sp.exp((target - rest) / unit))
    level = target if target.is_Rational else sp.Dummy(real=True)
    if expr.has(HyperbolicFunction) and target != 0:
        expr = expr.rewrite(HyperbolicFunction, sp.exp)
    found = factorise(expr - level)
    if any(
        base == expr - level or exponent.has(x) and base.has(x) for base, exponent in found.atoms
    ):
        raise Unsolved
    roots = []
    for base, exponent in found.powers(found.monomial):
        if not exponent.is_negative:
            roots += candidates(base, x, sp.S.Zero)
    for polynomial, power in found.polynomials:
        if power > 0:
            roots += _polynomial_roots(found, polynomial, x)
    return [root.xreplace({level: target}) for root in roots]


def _polynomial_roots(found: Factors, polynomial: Polynomial, x: sp.Symbol) -> list[sp.Expr]:
    used = [
        k
        for k, (base, exponent) in enumerate(found.atoms)
        if (base.has(x) or exponent.has(x)) and any(degrees[k] for degrees, _ in polynomial)
    ]

    def coefficients(k: int) -> dict[int, sp.Expr]:
        return {
            n: found.expression(
                tuple(((*d[:k], 0, *d[k + 1 :]), c) for d, c in polynomial if d[k] == n)
            )
            for n in sorted({degrees[k] for degrees, _ in polynomial})
        }

    rooted = [k for k in used if _has_root(sp.Pow(*found.atoms[k]), x)]
    for k in used:
        (base, exponent), by_degree = found.atoms[k], coefficients(k)
        top = max(by_degree)
        c, a = by_degree.get(0, sp.S.Zero), by_degree[top]
        b = by_degree.get(top // 2, sp.S.Zero) if top % 2 == 0 else sp.S.Zero
        if len(used) > 1 and rooted == [k] and exponent == sp.S.Half and top == 1:  # square it out
            if _has_root(base, x):
                raise Unsolved
            return candidates(sp.expand(c**2 - a**2 * base), x, sp.S.Zero)
        if len(used) == 1 and set(by_degree) <= {0, top / 2, top}:
            if b == 0:
                return candidates(base ** (exponent * top), x, -c / a)
            root = sp.sqrt(sp.expand(b**2 - 4 * a * c))
            levels = [(-b + sign * root) / (2 * a) for sign in (1, -1)]
            if a.free_symbols:  # the other way to write them has no 0/0 where a vanishes
                levels = [2 * c / (-b - sign * root) for sign in (1, -1)] + levels
            return [r for t in levels for r in candidates(base ** (exponent * top / 2), x, t)]
    if used:
        raise Unsolved
    return []


def _has_root(expr: sp.Expr, x: sp.Symbol) -> bool:
    return any(p.base.has(x) and not p.exp.is_Integer for p in expr.atoms(sp.Pow))


def invert(
    f: sp.Expr, x: sp.Symbol, extent: Range, result: sp.Symbol, values: Range, region: Region
) -> sp.Expr:
    """x as a function of `result` = f(x), for an f that maps `extent` one to one onto `values`."""
    source, image = region.over(x, extent), region.over(result, values)
    with suppress(Unsolved):
        roots = candidates(f, x, result)  # sqrt(x**2) has become |x|, where x may be meant
        for guess in dict.fromkeys([*(r.replace(sp.Abs, lambda u: u) for r in roots), *roots]):
            if not guess.has(sp.I) and source.agree(guess.xreplace({result: f}), x):
                inverse = tidy(guess, image)
                slope = inverse.diff(result) * f.diff(x).xreplace({x: inverse})
                if image.agree(slope, sp.S.One):
                    return inverse
    return Inverse.of(f, x, extent.low, extent.high, result)


def antiderivative(f: sp.Expr, x: sp.Symbol, region: Region) -> sp.Expr:
    """A function that is real on the region and has derivative f."""
    positive = region.positive_symbols()
    back, t = {dummy: name for name, dummy in positive.items()}, positive.get(x, x)
    with time_limit(SECONDS, f"integrating {f}"):
        for attempt in _integrals(sp.powsimp(f.xreplace(positive)), t):
            found = real_branch(attempt.xreplace(back), region).as_independent(x, as_Add=True)[1]
            if is_plain(found) and region.agree(found.diff(x), f) and region.agree(found, found):
                return tidy(found, region)
    raise InputError(f"found no closed form for the integral of {f}: state the cumulant function")


def _integrals(f: sp.Expr, x: sp.Symbol) -> Iterator[sp.Expr]:
    """SymPy's answers: after a substitution that clears the roots of x, and then directly."""
    roots = [p.exp.q for p in f.atoms(sp.Pow) if p.base == x and p.exp.is_Rational]
    with suppress(NotImplementedError, sp.PolynomialError):
        if x.is_positive and 1 < (q := sp.ilcm(1, 1, *roots)) <= 6 and f.atoms(sp.Add):
            cleared = sp.integrate(sp.cancel(f.xreplace({x: x**q}) * q * x ** (q - 1)), x)
            yield cleared.xreplace({x: x ** sp.Rational(1, q)})
        yield sp.integrate(f, x, conds="none")


def is_plain(expr: sp.Expr) -> bool:
    """Whether an answer of SymPy's is finished, and made of functions that the parser knows."""
    known = all(type(f).__name__ in FUNCTIONS for f in expr.atoms(sp.Function))
    return known and not expr.has(sp.Integral, sp.Sum, sp.RootSum, sp.I, sp.nan, sp.zoo, sp.oo)


def real_branch(expr: sp.Expr, region: Region) -> sp.Expr:
    """Take the generic case of each Piecewise, and log|u| for each log(u)."""
    expr = expr.replace(
        lambda node: isinstance(node, sp.Piecewise),
        lambda node: next(e for e, holds in node.args if holds.subs(region.points[0]) == sp.true),
    )
    return expr.replace(sp.log, lambda u: sp.log((region.sign(u) or 1) * u))
