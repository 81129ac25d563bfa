"""Rigorous float bounds of a function of one variable on many cells at once.

Neighbouring cells share one Taylor polynomial, computed on Arb with its remainder and evaluated by
NumPy with a bound on the rounding. A cell that this leaves loose is redone alone on Arb.
"""

import functools
import itertools
import math
from collections.abc import Iterator

import numpy as np
import sympy as sp
from flint import arb, arb_poly
from numpy.typing import ArrayLike, NDArray

from symbound.errors import InputError
from symbound.proofs import taylor
from symbound.proofs.enclosures import Curve, Program, enclose_point
from symbound.proofs.intervals import LINE, Interval, round_down, round_up
from symbound.proofs.taylor import Undefined, coefficients, precision

Floats = NDArray[np.float64]

_DEGREE = 12  # of the remainder
_BITS = (128, 512, 2048)
_ROUNDING = 64 * 2.0**-53  # Horner's rule, its argument and its coefficients: under 3*12 + 2 units
_UNDERFLOW = 1e-320
_RELATIVE = 1e-11  # the excess aimed at: this share of the value, and
_SHARE = 1e-3  # this share of the change across the cell
_HALVINGS = 6  # of a cell that is redone alone


def enclose_cells(expression: sp.Expr, x: sp.Symbol, edges: ArrayLike) -> tuple[Floats, Floats]:
    """Lower and upper bounds on each [edges[i], edges[i + 1]], for edges in rising order.

    They are -inf and inf where the expression is not provably defined. A removable singularity
    counts as defined.
    """
    edges = _checked(edges)
    curve, left, right = curve_of(expression, x), edges[:-1], edges[1:]
    lower, upper = np.full(len(left), -np.inf), np.full(len(left), np.inf)
    loose = np.ones(len(left), dtype=bool)
    with np.errstate(all="ignore"), precision(_BITS[0]):
        if blocks := list(_blocks(curve, edges, 0, len(left))):
            cells = np.concatenate([np.arange(start, stop) for start, stop, _ in blocks])
            counts = [stop - start for start, stop, _ in blocks]
            models = np.repeat(np.array([model for *_, model in blocks]).T, counts, axis=1)
            lower[cells], upper[cells], loose[cells] = _evaluate(models, left[cells], right[cells])
        for cell in np.flatnonzero(loose):
            low, high = _alone(curve, float(left[cell]), float(right[cell]), _HALVINGS).floats()
            lower[cell], upper[cell] = max(lower[cell], low), min(upper[cell], high)
    return lower, upper


def taylor_cells(
    expression: sp.Expr, x: sp.Symbol, edges: ArrayLike, order: int
) -> tuple[Floats, Floats]:
    """Arrays such that on cell i, f(x) lies in the sum of [lower, upper][i, k] * (x - edges[i])**k.

    k runs from 0 to `order`, and the whole remainder is in the term k = 0. A row is -inf and inf
    where the expression is not provably analytic on the cell, but for removable singularities.
    """
    edges, curve = _checked(edges), curve_of(expression, x)
    bounds = np.tile([-np.inf, np.inf], (len(edges) - 1, order + 1, 1))
    with precision(_BITS[0]):
        for cell, (low, high) in enumerate(itertools.pairwise(edges.tolist())):
            if not math.isfinite(high - low):
                continue
            width, models = arb(high) - low, []
            for centre, (*series, last) in _expansions(curve, low, high, order + 3):
                shifted = arb_poly(series)(arb_poly([arb(low) - centre, 1]))
                reach = abs(arb(low) - centre).max(abs(arb(high) - centre))
                rest = sum(abs(shifted[k]) * width**k for k in range(order + 1, len(series)))
                error = arb(0, (rest + abs(last) * reach ** len(series)).abs_upper())
                models.append([shifted[0] + error, *(shifted[k] for k in range(1, order + 1))])
            if models:
                best = min(models, key=lambda terms: terms[0].rad())
                bounds[cell] = [(round_down(term), round_up(term)) for term in best]
    return bounds[..., 0], bounds[..., 1]


def _checked(edges: ArrayLike) -> Floats:
    edges = np.asarray(edges, dtype=float)
    if edges.ndim != 1 or not edges.size or not (edges[:-1] <= edges[1:]).all():
        raise InputError("the edges of cells must be a list of numbers in rising order")
    return edges


curve_of = functools.lru_cache(maxsize=256)(Curve)


def _blocks(
    curve: Curve, edges: Floats, start: int, stop: int
) -> Iterator[tuple[int, int, list[float]]]:
    """Runs of cells, each with a model that is accurate on it."""
    if stop - start < 2:
        return
    low, high = float(edges[start]), float(edges[stop])
    miss = math.inf
    if math.isfinite(high - low):
        allowed = _RELATIVE + _SHARE / 16 / (stop - start)
        for model in _models(curve, low, high):
            sizes, errors = model[2 : 2 + _DEGREE], model[2 + _DEGREE :]
            change = sum(map(abs, sizes[1:])) * allowed + abs(sizes[0]) * _RELATIVE
            miss = min(miss, sum(errors) / (change + 1e-310))
            if miss <= 1:
                yield start, stop, model
                return
    parts = 2 if miss < 2.0**_DEGREE else min(4, stop - start)
    cuts = [start + (stop - start) * k // parts for k in range(parts + 1)]
    for first, last in zip(cuts, cuts[1:], strict=False):
        yield from _blocks(curve, edges, first, last)


def _models(curve: Curve, low: float, high: float) -> Iterator[list[float]]:
    """[c, r, a_0.., e_0..] with |f(c + r*t) - sum a_k t^k| <= sum e_k |t|^k on [low, high]."""
    for centre, series in _expansions(curve, low, high, _DEGREE):
        radius = max(high - centre, centre - low, 1e-300)
        scaled = [c * arb(radius) ** k for k, c in enumerate(series)]
        errors = [round_up(c.rad()) for c in scaled[:-1]] + [round_up(abs(scaled[-1]))]
        model = [centre, radius, *map(float, scaled[:-1]), *errors]
        if sum(map(abs, model)) < 1e300:
            yield model


def _expansions(
    curve: Curve, low: float, high: float, degree: int
) -> Iterator[tuple[float, list[arb]]]:
    """Centres, each with the Taylor coefficients there and then the next one over [low, high]."""
    ball, middle = arb(low).union(arb(high)), low / 2 + high / 2
    choices = [(program, _BITS[0], float(program.anchor or 0)) for program in curve.near(ball)]
    for program, bits, centre in [*choices, (*_steadiest(curve, middle), middle)]:
        try:
            with precision(bits):
                remainder = coefficients(program.series(ball.union(centre), degree + 1), degree + 1)
                series = coefficients(program.series(arb(centre), degree), degree)
        except Undefined:
            continue
        yield centre, [*series, remainder[-1]]


def _steadiest(curve: Curve, point: float) -> tuple[Program, int]:
    """The form and the precision to use at a point. Nearby points share the choice."""
    mantissa, exponent = math.frexp(point)
    nearby = math.ldexp((math.floor(8 * mantissa) + 0.47) / 8, min(exponent, 1000))
    return _choose(curve, nearby) or _choose(curve, point) or (curve.plain, _BITS[0])


@functools.lru_cache(maxsize=1024)
def _choose(curve: Curve, point: float) -> tuple[Program, int] | None:
    """Where a small ball round the point grows least; None if no form has a value there."""
    radius = 2.0**-40 * max(abs(point), 2.0**-20)

    def growth(program: Program) -> float:
        try:
            value, slope = coefficients(program.series(arb(point, radius), 2), 2)
        except Undefined:
            return math.inf
        size = value.abs_lower() + slope.abs_lower()
        return round_up(value.rad() / radius / size) if value.rad() else 0.0

    for bits in _BITS:
        with precision(bits):
            if growth(curve.plain) < 16:
                return curve.plain, bits
            best = min((curve.plain, *curve.rewritten), key=growth)
            if _value(best, point).rel_accuracy_bits() > 64:
                return best, bits
    return None


def _value(program: Program, point: float) -> arb:
    try:
        return program.series(arb(point), 1)[0]
    except Undefined:
        return arb.nan()


def _evaluate(models: Floats, left: Floats, right: Floats) -> tuple[Floats, Floats, NDArray]:
    """The bounds of each cell from its model, and whether they are loose."""
    (centre, radius), a, e = models[:2], models[2 : 2 + _DEGREE], models[2 + _DEGREE :].copy()
    s, t, width = (left - centre) / radius, (right - centre) / radius, (right - left) / radius
    horner = functools.partial(np.polynomial.polynomial.polyval, tensor=False)
    first, last = horner(s, a), horner(t, a)
    e[:-1] += _ROUNDING * np.abs(a)
    error = 2 * horner(np.maximum(np.abs(s), np.abs(t)), e) + _UNDERFLOW
    # With |p''| <= m, p is within K u(1 - u) of its chord, K = m width^2/2 and u in [0, 1]; so it
    # passes its values at the ends by at most (K - |change|)/4.
    k = np.arange(_DEGREE)[:, None]
    second = (k * (k - 1) * a)[2:]
    third = (k[1:-1] * np.abs(second)).sum(axis=0)
    bend = np.abs(horner((s + t) / 2, second)) + third * (width / 2 + 1e-13)
    change = np.abs(last - first)
    bulge = np.maximum(0.501 * bend * width * width - change, 0) / 4
    lower = np.nextafter(np.minimum(first, last) - (error + bulge), -np.inf)
    upper = np.nextafter(np.maximum(first, last) + (error + bulge), np.inf)
    size = np.minimum(np.abs(first), np.abs(last))
    tight = error <= np.minimum(_SHARE * change, _SHARE * size) + 8 * _RELATIVE * size
    return lower, upper, ~(tight & (bulge <= _SHARE * size))


def _alone(curve: Curve, low: float, high: float, halvings: int) -> Interval:
    """The values on one cell: those at its ends where the function is monotone, else by halving."""
    try:
        best = curve.plain.interval(Interval.of(low, high))
    except Undefined:
        best = LINE
    if not math.isfinite(high - low):
        return best
    least, most = best.floats()
    if most - least <= _RELATIVE * min(abs(least), abs(most)) + _UNDERFLOW < math.inf:
        return best
    ends = _at(curve, low).hull(_at(curve, high))
    if not ends.is_finite() or low == high:
        return best.meet(ends)
    allowed = _SHARE * min(ends.high - ends.low, abs(ends).high) + _RELATIVE * abs(ends).low
    for degree in (1, _DEGREE):
        for centre, series in _expansions(curve, low, high, degree):
            offset = Interval.of(low, high) - Interval.of(centre)
            slope = taylor.spread([k * c for k, c in enumerate(series)][1:], offset)
            monotone = slope.low >= 0 or slope.high <= 0
            best = best.meet(ends if monotone else taylor.spread(series, offset))
        if best.high - best.low <= ends.high - ends.low + allowed:
            return best
    if halvings == 0:
        return best
    middle = 0.0 if low < 0 < high else low / 2 + high / 2
    first = _alone(curve, low, middle, halvings - 1)
    if first == LINE:
        return best
    return best.meet(first.hull(_alone(curve, middle, high, halvings - 1)))


@functools.lru_cache(maxsize=64)
def _at(curve: Curve, point: float) -> Interval:
    program, bits = _steadiest(curve, point)
    with precision(bits):
        value = _value(program, point)
    if not (value.is_finite() and value.rel_accuracy_bits() >= 60):
        value = enclose_point(curve.expression, {curve.x: point}, 60)
    return Interval.of(value)
