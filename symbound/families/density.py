"""The cumulant function of a density exp(v y) c(y): the logarithm of its total mass."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import mpmath
import sympy as sp

from symbound.errors import InputError, TimeLimitError
from symbound.families.deciding import decide_positive
from symbound.families.ends import end_value
from symbound.families.region import Region, between, value
from symbound.families.solving import SECONDS, is_plain, real_branch
from symbound.families.symbols import v, y
from symbound.families.tidy import tidy
from symbound.families.validity import Piece, show, violation
from symbound.symbolic.ranges import Range
from symbound.symbolic.timelimit import time_limit

_FEW = 24  # a sum of up to this many terms is written out
_MANY = 1000  # up to this many terms are checked one by one


def base_of(density: sp.Expr) -> sp.Expr:
    """c(y). A density without v is its own base."""
    tilted = density * sp.exp(-v * y) if density.has(v) else density
    opened = tilted.replace(sp.exp, lambda u: sp.Mul(*map(sp.exp, sp.Add.make_args(u.expand()))))
    base = sp.powsimp(opened).as_independent(y, as_Add=False)[1]
    base = sp.expand_power_exp(base).as_independent(y, as_Add=False)[1]
    if base.has(v):
        raise InputError(
            f"the density {density} is not of the form exp(v*y)*c(y): "
            "y must be the sufficient statistic, and v the natural parameter"
        )
    return base


def cumulant_of(
    density: sp.Expr, support: Range | None, domain: Range | None, discrete: bool, region: Region
) -> tuple[sp.Expr, Range, Range]:
    """d(v), the range of v, and the support."""
    if support is None:
        raise InputError("a density needs its support, such as '[0, 1]'")
    base = base_of(density)
    support = _whole_ends(support) if discrete else support
    _require_positive(base, support, discrete, region)
    widest = _convergence(base, support, region)
    domain = between(domain.low, domain.high) if domain else widest
    if region.order(domain.low, widest.low) < 0 or region.order(domain.high, widest.high) > 0:
        raise InputError(f"the density has a finite mass only for v in {widest}, not in {domain}")
    here, stopped = region.over(v, domain), ""
    try:
        with time_limit(SECONDS, "the search for one"):
            for mass in _masses(base, support, domain, discrete, region):
                mass = real_branch(mass, here)
                if is_plain(mass) and _is_mass(mass, base, support, discrete, here):
                    mass = tidy(mass, here).as_independent(v, as_Add=False)[1]
                    cumulant = tidy(sp.log(here.sign(mass) * mass), here)
                    return cumulant.as_independent(v, as_Add=True)[1], domain, support
    except TimeLimitError as error:
        stopped = f" ({error})"
    raise InputError(
        f"found no closed form for the mass of {density} on {support}{stopped}: state the "
        "cumulant function" + ("" if discrete else ", or set discrete=True if y is a count")
    )


def is_nonnegative(density: sp.Expr, support: Range, discrete: bool, region: Region) -> bool:
    """Whether the density is proved not to be negative anywhere in its support."""
    base, signs = base_of(density), region.over(y, support).positive_symbols()
    if discrete and (width := support.high - support.low).is_number and width <= _MANY:
        counts = range(support.low, support.high + 1)
        return all(base.xreplace(signs | {y: sp.Integer(k)}).is_nonnegative for k in counts)
    if discrete:
        signs[y] = sp.Dummy(integer=True, nonnegative=support.low.is_nonnegative or None)
    if base.xreplace(signs).is_nonnegative:
        return True
    inner = Piece(between(support.low, support.high))
    return decide_positive(base, y, inner, region, strict=False).status == "proved"


def _whole_ends(support: Range) -> Range:
    if support.low.free_symbols or support.high.free_symbols:
        return support
    low = sp.ceiling(support.low) if support.low_closed else sp.floor(support.low) + 1
    high = sp.floor(support.high) if support.high_closed else sp.ceiling(support.high) - 1
    if not low < high:
        raise InputError(f"the support {support} must hold at least two whole numbers")
    return Range(low, high, True, True)


def _require_positive(base: sp.Expr, support: Range, discrete: bool, region: Region) -> None:
    trial = region.points[0]
    if discrete:
        low, high = (end.xreplace(trial) for end in (support.low, support.high))
        first = low if low.is_finite else sp.Min(high, 50) - 100
        points = [{**trial, y: first + k} for k in range(int(sp.Min(high - first, _MANY)) + 1)]
    else:
        witness = violation(base, y, between(support.low, support.high), region)
        points = [{**witness}] if witness else []
    for point in points:
        if value(base, point) < 0:
            raise InputError(f"the density is negative at {show(point)}")


def _convergence(base: sp.Expr, support: Range, region: Region) -> Range:
    """The v for which the mass is finite: it must beat the base's exponential rate in each tail."""
    inner, ends = between(support.low, support.high), []
    for at_high, infinity in ((False, -sp.oo), (True, sp.oo)):
        bounded = (support.high if at_high else support.low) != infinity
        ends.append(
            infinity if bounded else -end_value(sp.log(base) / y, y, inner, at_high, region)
        )
    if region.order(*ends) >= 0:
        raise InputError(
            "the density has no finite mass on any range of v: its tails are too heavy"
        )
    return between(*ends)


def _masses(
    base: sp.Expr, support: Range, domain: Range, discrete: bool, region: Region
) -> Iterator[sp.Expr]:
    """Closed forms, up to a factor, that may be the mass."""
    low, high, s = support.low, support.high, sp.Dummy(positive=True)
    if discrete and (high - low).is_number and high - low <= _FEW:
        yield sp.Add(*(base.subs(y, k) * sp.exp(v * k) for k in range(low, high + 1)))
    if not discrete and high - low != sp.oo:
        # Poisson's integral: the weight (1 - x**2)**(order - 1/2) on [-1, 1] gives Bessel's I.
        centre, radius = (low + high) / 2, (high - low) / 2
        order = (
            sp.cancel(base.diff(y) / base * (y - low) * (y - high) / (2 * y - 2 * centre))
            + sp.S.Half
        )
        if order.is_Integer:
            yield sp.exp(centre * v) * sp.besseli(order, radius * v) / v**order
    on_line = not discrete and domain.high.is_finite and (low, high) == (-sp.oo, sp.oo)
    if on_line and not tidy(base * sp.cosh(domain.high * y), region.over(y, support)).has(y):
        yield 1 / sp.cos(sp.pi * v / (2 * domain.high))  # the transform of a hyperbolic secant
    positive = region.over(y, support).positive_symbols()
    t = sp.Dummy(integer=True, nonnegative=low.is_nonnegative) if discrete else positive.get(y, y)
    f, limits = (
        base.xreplace(positive | {y: t}),
        (t, low.xreplace(positive), high.xreplace(positive)),
    )
    back = {dummy: name for name, dummy in positive.items()}
    with suppress(NotImplementedError, sp.PolynomialError, ValueError):
        if discrete:
            found = sp.summation(f * s**t, limits).xreplace({s: sp.exp(v)})
        elif domain.high != sp.oo or domain.low != -sp.oo:  # tell SymPy which side v is on
            end, side = (domain.high, -1) if domain.high != sp.oo else (domain.low, 1)
            tilt = sp.exp((end.xreplace(positive) + side * s) * t)
            found = sp.integrate(sp.powsimp(f * tilt), limits).xreplace({s: side * (v - end)})
        else:
            found = sp.integrate(f * sp.exp(s * t), limits).xreplace({s: v})
        yield found.xreplace(back).rewrite(sp.erfc, sp.erf)


def _is_mass(mass: sp.Expr, base: sp.Expr, support: Range, discrete: bool, region: Region) -> bool:
    """Whether a closed form is proportional to the mass that quadrature finds, at three v."""
    trial = Region(region.parameters).points[0]
    ratios = []
    with mpmath.workdps(25):
        f = sp.lambdify((y, v), base.xreplace(trial) * sp.exp(v * y), "mpmath")
        low, high = (
            end.xreplace(trial)._to_mpmath(100, False) for end in (support.low, support.high)
        )
        marks = [low, *(x for x in (-30, -5, 0, 5, 30) if low < x < high), high]
        domain = region.variables[0][1]
        places = Region(
            (), ((v, between(domain.low.xreplace(trial), domain.high.xreplace(trial))),)
        )
        for point in islice(places.points, 3):
            claimed, at = value(mass, {**trial, **point}), point[v]._to_mpmath(100, False)
            if not claimed.is_finite() or claimed.contains(0):
                return False
            add, ends = (mpmath.nsum, [low, high]) if discrete else (mpmath.quad, marks)
            ratios.append(
                add(lambda x, at=at: f(x, at), ends)
                / mpmath.mpf(claimed.mid().str(25, radius=False))
            )
        return all(abs(ratio / ratios[0] - 1) < 1e-6 for ratio in ratios)
