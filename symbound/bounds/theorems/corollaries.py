"""Corollaries 2.3 to 2.7. Each starts from a bound on log 𝔔, which is the paper's (2.10).

θ̃ maximises 𝓛 over Θ. Where a corollary needs 𝔷(A) or 𝔟(𝔯) it computes them for the bound's own
penalty. A value that you state instead is listed among the assumptions.
"""

from collections.abc import Mapping
from typing import Any

import sympy as sp

from symbound.bounds.theorems.bound import (
    RHO,
    Bound,
    Input,
    Requirement,
    assumed,
    at_least,
    below_one,
    conclude,
    finite,
    given,
    positive,
)
from symbound.bounds.theorems.gaps import checked, rate_gap, shortfall
from symbound.bounds.theorems.moments import MomentBound
from symbound.symbolic.parser import Source


def exit_probability(moment: MomentBound, inside: Mapping[str, Any] | Input) -> Bound:
    """Corollary 2.3: P(θ̃ ∉ A) ≤ 𝔔·exp(−ρ𝔷(A)).

    `inside` is the box A, or a lower bound on 𝔷(A). For A = {M − pen ≤ 𝔯} that bound is 𝔯.
    """
    gap = (
        rate_gap(moment, inside) if isinstance(inside, Mapping) else given(inside, "z(A)", "lower")
    )
    return _tail("P(estimate outside A)", moment, gap.expression, gap)


def concentration_probability(moment: MomentBound, level: Source, b: Input | None = None) -> Bound:
    """Corollary 2.4: for 𝔯 = level > 0, P(M(θ̃, θ₀) > 𝔯) ≤ 𝔔·exp(−ρ[𝔯 − 𝔟(𝔯)])."""
    r = finite(level, "level")
    loss = _shortfall(moment, r, b)
    return _tail(f"P(M > {r})", moment, r - loss.expression, positive(r, "level"), loss)


def excess_moment(moment: MomentBound, b: Input | None = None) -> Bound:
    """Corollary 2.5: if 𝔟 is finite, E exp{ρ𝓛(θ̃, θ₀)} ≤ 𝔔·exp(ρ𝔟)."""
    loss = _shortfall(moment, sp.S.Zero, b)
    return _tail("E exp(rho*mu*excess)", moment, -loss.expression, loss)


def miss_probability(moment: MomentBound, z: Source, b: Input | None = None) -> Bound:
    """Corollary 2.6: the set {θ : L(θ̃) − L(θ) ≤ z} misses θ₀ with P ≤ 𝔔·exp(−ρ[μz − 𝔟]).

    z is in units of L = 𝓛/μ, so the paper's 𝔷 is μz.
    """
    level, loss = finite(z, "z"), _shortfall(moment, sp.S.Zero, b)
    margin = _scale(moment) * level - loss.expression
    return _tail(f"P(excess > {level})", moment, margin, positive(level, "z"), loss)


def critical_value(moment: MomentBound, alpha: Source = 0.05, b: Input | None = None) -> Bound:
    """Corollary 2.6 solved for z: P(L(θ̃) − L(θ₀) > z) ≤ α at z = [(log 𝔔 − log α)/ρ + 𝔟]/μ."""
    level, loss = quantile(moment, alpha), _shortfall(moment, sp.S.Zero, b)
    z = (level.expression + loss.expression) / _scale(moment)
    return conclude("critical value", z, level, loss)


def deviation_probability(
    moment: MomentBound, z: Source, level: Source, b: Input | None = None
) -> Bound:
    """Corollary 2.7: P(|D(θ̃ − θ₀)|² > 𝔷) ≤ 𝔔·exp(−ρ[𝔷 − 𝔟(𝔷)]).

    Hypotheses: M ≥ |D(θ − θ₀)|² wherever M ≤ 𝔯 = level, and 0 < 𝔷 ≤ 𝔯.
    """
    size, r = finite(z, "z"), finite(level, "level")
    tail = concentration_probability(moment, size, b)
    lower = assumed("(2.14)", f"M >= |D (theta - theta0)|^2 wherever M <= {r}")
    subject = f"P(|D (estimate - theta0)|^2 > {size})"
    return conclude(subject, tail.expression, tail, lower, Requirement("z <= level", size, r))


def quantile(moment: MomentBound, alpha: Source) -> Bound:
    """(log 𝔔 − log α)/ρ, which sup[𝓛 + M − pen] exceeds with probability at most α."""
    level = finite(alpha, "alpha")
    ranges = positive(level, "alpha"), below_one(level, "alpha")
    return conclude("quantile", (checked(moment).expression - sp.log(level)) / RHO, *ranges, moment)


def _tail(subject: str, moment: MomentBound, margin: sp.Expr, *premises: Any) -> Bound:
    return conclude(subject, sp.exp(checked(moment).expression - RHO * margin), moment, *premises)


def _scale(moment: MomentBound) -> sp.Expr:
    return moment.setting.scale if moment.setting else sp.S.One


def _shortfall(moment: MomentBound, level: sp.Expr, stated: Input | None) -> Bound:
    if stated is None:
        return shortfall(moment, level)
    loss = given(stated, f"b({level})")
    if level != 0:
        return loss
    return conclude(loss.subject, loss.expression, loss, at_least(loss.expression, 0, "b"))
