"""How far the rate function stands above the penalty: 𝔷(A), 𝔟(𝔯) and 𝔟 of Section 2.2."""

from collections.abc import Mapping
from typing import Any

import sympy as sp

from symbound.bounds.theorems.bound import (
    EPSILON,
    RHO,
    Bound,
    Requirement,
    at_least,
    conclude,
    finite,
)
from symbound.bounds.theorems.moments import DISTANCE, MomentBound
from symbound.errors import InputError, NotCertified
from symbound.symbolic.parser import Source


def rate_gap(moment: MomentBound, inside: Mapping[str, Any]) -> Bound:
    """(2.11): a lower bound on 𝔷(A) = inf of M − pen over Θ outside the box A = `inside`.

    It needs the process, and values for the tuning constants that the penalty contains.
    """
    rate, region, penalty = _explicit(moment)
    parts = region.outside(inside)
    if not parts:
        raise InputError("the box holds all of Theta, so the estimate cannot leave it")
    least = min(part.least(rate - penalty, "M - pen") for part in parts)
    return conclude("z(A)", least, moment, side="lower")


def shortfall(moment: MomentBound, level: Source = 0) -> Bound:
    """(2.12) and (2.13): an upper bound on 𝔟(𝔯) = sup of 𝔯 + pen − M where M > 𝔯; 𝔟 is 𝔟(0).

    It bounds sup[pen − (M − 𝔯)₊]. M ≥ 𝔞²|u|² gives a formula in the tuning
    constants. Once those have values, the process's own rate function is used too.
    """
    r = finite(level, "level")
    found, reasons = [], []
    for route in (_from_curvature, _from_rate):
        try:
            bound = route(checked(moment), r)
            if bound.free or float(bound) == 0:
                return bound
            found.append(bound)
        except NotCertified as error:
            reasons.append(str(error))
    if not found:
        raise NotCertified(f"b({r}) has no bound: " + "; and ".join(reasons))
    return min(found, key=float)


def checked(moment: MomentBound) -> MomentBound:
    """`moment`, if it is a bound on log 𝔔."""
    if not isinstance(moment, MomentBound):
        raise InputError("expected a bound on log Q, such as chaining_bound(setting, penalty)")
    return moment


def _from_curvature(moment: MomentBound, r: sp.Expr) -> Bound:
    """The supremum over x = |u| with M ≥ k·x². Named penalties have a closed form for it."""
    if moment.setting is None or moment.penalty is None:
        raise NotCertified("no identifiability constant is known")
    curvature = moment.setting.curvature()
    k, premises = curvature.expression, (moment, curvature, at_least(r, 0, "level"))
    if moment.majorant is None:
        from symbound.bounds.theorems.peaks import Peak, x

        height = sp.Lambda(x, moment.penalty.xreplace({DISTANCE: x, RHO: 1, EPSILON: 1}))
        peak = Peak(height, RHO * k * EPSILON**2, RHO * r) / RHO
        return conclude(f"b({r})", sp.Max(peak, 0, evaluate=False), *premises)
    a, c, w = moment.majorant  # ρ·pen ≤ max(a·x², c·log(x/w + 2))
    value, needs = a * r / (RHO * k), []
    if a != 0:
        needs.append(Requirement("pen <= a^2 |u|^2", a / RHO, k))
    if c != 0:  # the logarithmic piece peaks where M reaches r, or where the slopes meet if later
        top = sp.Max(sp.sqrt(r / k), sp.sqrt(w**2 + c / (2 * RHO * k)) - w, evaluate=False)
        peak = c * sp.log(top / w + 2) / RHO + r - k * top**2
        value = peak if value == 0 else sp.Max(value, peak, evaluate=False)
    return conclude(f"b({r})", value, *premises, *needs)


def _from_rate(moment: MomentBound, r: sp.Expr) -> Bound:
    rate, region, penalty = _explicit(moment)
    if r.free_symbols:
        raise NotCertified("the level must be a number")
    above = rate if r == 0 else sp.Max(rate - r, 0)
    value = sp.Max(region.greatest(penalty - above, "pen - M"), 0)
    return conclude(f"b({r})", value, moment, at_least(r, 0, "level"))


def _explicit(moment: MomentBound) -> tuple[Any, ...]:
    """The process's rate function and region, and the penalty in its parameters alone."""
    setting, penalty = checked(moment).setting, moment.penalty
    if setting is None or setting.process is None or penalty is None:
        raise NotCertified("there is no rate function: state the value, or start from a Process")
    process = setting.process
    if setting.variance is not None:
        penalty = penalty.xreplace({DISTANCE: process.distance(setting.variance)})
    penalty = penalty.xreplace(dict(moment.values))
    if free := penalty.free_symbols - set(process.region.symbols):
        raise NotCertified(f"fix {', '.join(sorted(map(str, free)))} with `at` first")
    return process.rate, process.region, penalty
