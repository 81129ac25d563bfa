"""The conditions (E), (ED), (V) and (2.15), checked for a `Process`."""

import math
from collections.abc import Iterable
from contextlib import suppress
from typing import cast

import numpy as np
import sympy as sp

from symbound.bounds.theorems.bound import EPSILON, Bound, assumed, conclude, positive
from symbound.bounds.theorems.process import Process
from symbound.bounds.theorems.regions import Region, shortened
from symbound.bounds.theorems.setting import Setting
from symbound.errors import InputError, NotCertified, TimeLimitError
from symbound.families.condition import Condition, Status
from symbound.proofs.intervals import round_up, to_arb
from symbound.proofs.search import prove
from symbound.symbolic.parser import to_text
from symbound.symbolic.timelimit import time_limit

_SECONDS = 10
# The shares of the region about θ₀, tried in turn, on which 𝔞² is read from the Hessian.
_SHARES = (sp.oo, sp.Rational(1, 8), sp.Rational(1, 32), sp.Rational(1, 256))


def verify(process: Process) -> Setting:
    """Check (E) and (ED), and derive V* and, where there is one, the 𝔞² of (2.15)."""
    conditions = established(process)
    variance = variance_bound(process)
    shown = f"V* is about {variance.evalf(6).tolist()}"
    conditions += (Condition("V*", "V(theta) <= V* on Theta", "proved", shown),)
    curvature = None
    with suppress(NotCertified):
        found = identifiability(process, variance)
        curvature = found.expression
        conditions += (Condition("(2.15)", f"M >= {found.decimal(6)}*|u|^2 on Theta", "proved"),)
    known = process.lambda_star, curvature, process.linear, process.scale
    return Setting(len(process.theta0), *known, conditions, process, variance)


def finite_rate(process: Process) -> Condition:
    """(E): the rate function is finite on Θ."""
    statement = f"the rate function is finite for {process.region}"
    return _decide("(E)", statement, process.rate, "defined", process.region)


def gradient_moments(process: Process) -> Condition:
    """(ED): log E exp{hᵀ∇ζ(θ)} ≤ hᵀV(θ)h/2 wherever hᵀV(θ)h ≤ 4λ*², for every θ in Θ."""
    statement = f"(ED) holds with lambda* = {process.lambda_star} for {process.region}"
    _require_definite(process)
    if process.cumulant is None:
        return assumed("(ED)", statement)
    h, reach = sp.Matrix(process.directions), 2 * process.lambda_star
    # From here on h is whitened, and runs over the cube round the ball of radius 2λ*.
    whitened = process.variance.cholesky(hermitian=False).T.upper_triangular_solve(h)
    cumulant = process.cumulant.xreplace(dict(zip(h, whitened, strict=True)))
    cube = Region.parse(process.region.where | {x.name: (-reach, reach) for x in h})
    gap = h.dot(h) / 2 - cumulant
    if _is_stationary_zero(gap, dict.fromkeys(h, sp.S.Zero)):
        with suppress(InputError):  # a kink has no second derivative
            discs = [sp.expand_mul(disc) for disc in _discs(sp.hessian(gap, list(h)), -1)]
            convex = all(d == 0 or cube.is_below(-d, 0) for d in discs)
            if convex and cube.is_below(cumulant, math.inf) and _is_unbroken(cumulant, h, cube):
                return Condition("(ED)", statement, "proved", "by convexity in h")
    if len(h) == 1 and not (ratio := sp.factor_terms(cumulant / h[0] ** 2)).has(1 / h[0] ** 2):
        with suppress(InputError):
            if cube.is_below(ratio, 0.5):
                return Condition("(ED)", statement, "proved", "by enclosures")
    found = _proved("(ED)", statement, f"{to_text(cumulant)} <= {to_text(h.dot(h) / 2)}", cube)
    if sum(dict(found.witness).get(x.name, 0) ** 2 for x in h) > reach**2:
        return Condition("(ED)", statement, "undecided", "it fails just beyond lambda*")
    return found


def variance_ratio(process: Process) -> Bound:
    """(V): ν₁ ≤ exp(Λε), for V(θ) positive definite on Θ. Tuning constant: epsilon.

    Λ² bounds Σⱼₖ (V⁻¹)ⱼₖ·tr(V⁻¹∂ⱼV·V⁻¹∂ₖV). So along a segment log γᵀVγ changes by at most Λ times
    the segment's length under V, which is at most its 𝔖 by Cauchy–Schwarz.
    """
    _require_definite(process)
    inverse = _inverse(process.variance)
    slopes = [inverse * process.variance.diff(name) for name in process.region.symbols]
    terms = [
        inverse[j, k] * (a * b).trace() for j, a in enumerate(slopes) for k, b in enumerate(slopes)
    ]
    square = process.region.greatest(sp.Add(*terms), "the relative slope of V")
    return conclude("nu_1", sp.exp(sp.sqrt(square) * EPSILON), positive(EPSILON))


def variance_bound(process: Process) -> sp.ImmutableMatrix:
    """A matrix V* with V(θ) ≤ V* on Θ: the least multiple of V(θ₀) that is proved to be one."""
    _require_definite(process)
    centre = process.variance.xreplace(process.target)
    if centre == process.variance:
        return centre
    centre = centre.applyfunc(lambda entry: sp.Rational(str(entry.evalf(12))))
    return (
        _relative_bound(process, process.region, process.variance, centre, +1, "V(theta)") * centre
    )


def identifiability(process: Process, variance: sp.Matrix | None = None) -> Bound:
    """(2.15): an 𝔞² > 0 with M(θ, θ₀) ≥ 𝔞²|√V*(θ − θ₀)|² on Θ, for V* = variance.

    Near θ₀, where M and its gradient vanish, ∇²M ≥ 2𝔞²V* is enough by Taylor's theorem. Further
    out the ratio itself is bounded.
    """
    finite = required(finite_rate(process))
    variance = variance_bound(process) if variance is None else variance
    region, ratio = process.region, process.rate / process.distance(variance) ** 2
    near = value = sp.S.Zero

    def beyond(inner: Region) -> list[sp.Expr]:
        return [part.least(ratio, "M/|u|^2") for part in region.outside(inner)]

    if _is_stationary_zero(process.rate, process.target):
        half = sp.hessian(process.rate, region.symbols) / 2
        widths = [r.high - r.low if (r.high - r.low).is_finite else 1 for r in region.ranges]
        for share in _SHARES[-1:] if len(widths) == 1 else _SHARES:
            inner = region.around(process.theta0, [share * width for width in widths])
            with suppress(InputError, NotCertified):  # a kink has no second derivative
                near = _relative_bound(process, inner, half, variance, -1, "the Hessian of M")
            if near > 0 and _is_unbroken(process.rate, region.symbols, inner):
                with suppress(NotCertified):
                    value = min([near, *beyond(inner)])
                break
    if value <= 0 and len(region.symbols) == 1:
        with suppress(NotCertified):
            value = min(beyond(region.around(process.theta0, [0])), default=value)
    if value <= 0:
        raise NotCertified(f"(2.15) was not proved for {region}; take a smaller region")
    return conclude("a^2", value, finite, side="lower")


def established(process: Process) -> tuple[Condition, ...]:
    """The model's formulas as an assumption, then (E) and (ED); NotCertified if either fails."""
    if not isinstance(process, Process):
        raise InputError(f"expected a Process, not {type(process).__name__}")
    model = assumed("model", "the formulas of the process describe the random field")
    return model, required(finite_rate(process)), required(gradient_moments(process))


def coordinate_widths(process: Process) -> list[sp.Expr]:
    """For each parameter, the most that it moves along a path in Θ of unit length under V."""
    squares = _inverse(process.variance).diagonal()
    return [process.region.greatest(sp.sqrt(square), "the inverse of V") for square in squares]


def _relative_bound(
    process: Process, region: Region, matrix: sp.Matrix, reference: sp.Matrix, sign: int, what: str
) -> sp.Expr:
    """c with matrix ≤ c·reference (sign +1), or matrix ≥ c·reference if c > 0 (sign −1).

    Gershgorin's discs, in a basis that makes both nearly diagonal at θ₀.
    """
    from scipy.linalg import eigh

    try:
        at_target = [np.array(m.xreplace(process.target), dtype=float) for m in (matrix, reference)]
        basis = sp.Matrix(eigh(*at_target)[1]).applyfunc(lambda x: sp.Rational(f"{x:.12g}"))
    except TypeError, ValueError:
        raise NotCertified(f"{what} is singular or has no value at theta0") from None

    def extreme(m: sp.Matrix, side: int) -> sp.Expr:
        discs = _discs(basis.T * m * basis, side)
        if side < 0 and region.is_bounded and not all(region.is_below(-d, 0) for d in discs):
            return sp.S.Zero  # much quicker than finding how far below zero they go
        return side * max(region.greatest(side * disc, what) for disc in discs)

    unit = extreme(reference, -sign)
    if not unit > 0:
        raise NotCertified("V(theta0) is too close to singular; rescale the parameters")
    value = sign * extreme(matrix, sign) / unit
    return sign * (value if value.q < 10**12 else shortened(round_up(to_arb(value))))


def _discs(matrix: sp.Matrix, side: int) -> list[sp.Expr]:
    """The upper (+1) or lower (−1) end of each Gershgorin disc."""
    size = range(matrix.rows)
    return [matrix[i, i] + side * sum(abs(matrix[i, j]) for j in size if j != i) for i in size]


def _inverse(matrix: sp.Matrix) -> sp.Matrix:
    return matrix.adjugate(method="berkowitz") / matrix.det(method="berkowitz")


def _is_stationary_zero(function: sp.Expr, point: dict[sp.Symbol, sp.Expr]) -> bool:
    with suppress(TimeLimitError), time_limit(_SECONDS, "simplifying"):
        parts = [function, *(function.diff(name) for name in point)]
        return all(sp.simplify(part.xreplace(point)) == 0 for part in parts)
    return False


def _is_unbroken(function: sp.Expr, names: Iterable[sp.Symbol], region: Region) -> bool:
    """Whether no root has a kink. That of sqrt(x**2) cancels from a Hessian's formula."""
    roots = {node.base for node in function.atoms(sp.Pow) if not node.exp.is_Integer}
    moving = (base for base in roots if base.has(*names))
    return all(_decide("smooth", "", base, "positive", region).holds for base in moving)


def _require_definite(process: Process) -> None:
    for size in range(1, process.variance.rows + 1):
        minor = process.variance[:size, :size].det(method="berkowitz")
        statement = f"V(theta) is positive definite for {process.region}"
        required(_decide("V", statement, minor, "positive", process.region))


def _decide(name: str, statement: str, formula: sp.Expr, quality: str, region: Region) -> Condition:
    """Whether the formula is "defined" or "positive": by enclosures, or else by proof."""
    if region.is_below(-formula, 0 if quality == "positive" else math.inf):
        return Condition(name, statement, "proved", "by enclosures")
    text = to_text(formula)
    return _proved(
        name, statement, f"{text} > 0" if quality == "positive" else f"0*({text}) <= 0", region
    )


def _proved(name: str, statement: str, claim: str, region: Region) -> Condition:
    verdict = prove(claim, region.where, _SECONDS)
    witness = tuple((verdict.witness or {}).items())
    detail = ", ".join(f"{key} = {value}" for key, value in witness) or verdict.reason
    status = cast(Status, verdict.status)
    return Condition(name, statement, status, detail, witness=witness, proofs=(verdict,))


def required(condition: Condition) -> Condition:
    """The condition, or NotCertified if it is refuted or undecided."""
    if condition.status not in ("proved", "assumed"):
        raise NotCertified(f"{condition}; take a smaller region or lambda_star")
    return condition
