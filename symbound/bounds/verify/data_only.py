"""Confidence sets from the data alone: {θ : L(θ) ≥ L(centre) − drop}.

The centre is any point, in practice the estimate, so no claim rests on having found sup L.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from flint import arb, arb_mat

from symbound.bounds.verify.expansion import Expansion
from symbound.bounds.verify.setting import Likelihood, Rows
from symbound.bounds.verify.sphere import Geometry, SphereTuning, sphere_bound
from symbound.constants import ball_volume
from symbound.constants.balls import evaluate
from symbound.errors import NotCertified
from symbound.proofs.intervals import round_up
from symbound.proofs.matrices import Frame, whitening
from symbound.proofs.spans import Floats, Span
from symbound.proofs.tables import MANY_ROWS
from symbound.proofs.taylor import precision

_SCALES = range(-120, 121)  # component k of the prior gives η a mean square of 2ᵏ⁺¹


@dataclass(frozen=True, eq=False)
class Round:
    """The set so far lies in |y| ≤ `ball`; `basis` whitens the least Hessian on that ball."""

    ball: float
    basis: Floats
    sphere: SphereTuning


@dataclass(frozen=True, eq=False)
class SetTuning:
    """The mixture is bounded on |y| ≤ `averaging`; each round may then shrink the set."""

    averaging: float
    rounds: tuple[Round, ...] = ()


def split_level(likelihood: Likelihood, rows: Rows, alpha: float) -> tuple[float, float]:
    """α₁ for the mixture and α₂ for the sphere bound, from the design and never the responses.

    The more data, the less the first set's size matters, and with a constant variance not at all.
    """
    if not likelihood.canonical:
        return alpha, 0.0
    copies = float(rows.weights.sum()) / rows.dispersion
    share = min(max(40 / (rows.X.shape[1] * math.sqrt(copies)), 0.02), 0.5)
    first = alpha * (0.001 if likelihood.cumulant.variance.expr.is_number else share)
    return first, math.nextafter(alpha - first, 0)


def prior(rows: Rows) -> tuple[Floats, Floats]:
    """The prior's centre, where the predictors are nearest 0, and a root of (XᵀWX/ΣW)⁻¹."""
    shares = rows.weights / rows.weights.sum()
    root = whitening(rows.X, shares)
    if root is None:
        raise NotCertified("the columns of the design are collinear; drop the aliased ones")
    return -root @ (root.T @ (rows.X.T @ (shares * rows.offset))), root


def mixture_drop(local: Expansion, alpha: float) -> Callable[[float], float]:
    """The drop that covers θ₀ with probability 1 − α, as a function of the averaging radius.

    E exp(L(θ) − L(θ₀)) ≤ 1 for each θ, so L(θ₀) ≥ log ∫e^L dπ − log(1/α) with that probability.
    For each Gaussian component πₖ of the prior, log ∫e^L dπₖ ≥ E_q L − KL(q‖πₖ), with q uniform
    on |y| ≤ radius, where E y = 0 and E yyᵀ = radius²/(p + 2)·I.
    """
    p = len(local.centre)
    centre, root = prior(local.rows)
    with precision(192):
        gap = arb_mat([[arb(a) - b] for a, b in zip(local.centre, centre, strict=True)])
        inverse = arb_mat(root.tolist()).inv(nonstop=True)
        shape = inverse * arb_mat(local.frame.basis.tolist())
        distance, width = (sum(x * x for x in m.entries()) for m in (inverse * gap, shape))
        log_volume = (abs(shape.det()) * evaluate(ball_volume(p).formula)).log()
        masses = [1 / arb(4 + k * k) for k in _SCALES]
        variances = [arb(2) ** (k + 1) / p for k in _SCALES]
        heights = [
            mass / (2 * arb.pi() * variance).sqrt() ** p
            for mass, variance in zip(masses, variances, strict=True)
        ]
        log_level = (arb(alpha) / sum(masses)).log()

    def drop(radius: float) -> float:
        curvature = local.excursion(local.ball(radius)).curvature.across_columns().at_least(0.0)
        loss = float((curvature * Span.of(local.frame.reach).square()).sum().upper)
        if not (loss < math.inf and radius > 0):
            return math.inf
        with precision(128):
            moment = arb(radius) ** 2 / (p + 2)
            square = distance + moment * width
            density = sum(
                height * (-square / (2 * variance)).exp()
                for height, variance in zip(heights, variances, strict=True)
            )
            entropy = log_volume + p * arb(radius).log()
            total = loss * moment / 2 - entropy - arb(density).log() - log_level
            return round_up(total) if total.is_finite() else math.inf

    return drop


def concave_stiffness(local: Expansion, radius: float, extra: Floats | float = 0.0) -> float:
    """`stiffness` for a concave L, where no kᵢ is negative, with `extra` added to each kᵢ."""
    least = local.excursion(local.ball(radius)).curvature.lower
    return local.frame.smallest_by_angle(
        (Span.of(np.where(least > 0, least, 0.0).T) + extra).lower.T
    )


def least_fall(local: Expansion, radius: float) -> float:
    """How far a concave L must be below L(centre) at |y| = radius; if positive, also beyond."""
    slope = Span.of(concave_stiffness(local, radius)) * radius / 2 - local.gradient_norm
    return float((slope * radius).lower)


def hessian_range(local: Expansion, ball: float) -> tuple[Span, Span]:
    """For a canonical link, each row's natural parameter and Hessian weight on |y| ≤ ball."""
    natural = local.likelihood.natural.over(local.eta + local.ball(ball))
    variance = local.likelihood.cumulant.variance.over(natural)
    return natural, local.rows.precision * local.slope.square() * variance


def uniform_geometry(local: Expansion, ball: float, basis: Floats) -> Geometry:
    """A geometry that holds for every θ₀ with |y| ≤ ball, each whitened by its own Hessian.

    If log d″ changes by at most x over a row's reach, then relative to the row's variance the
    noise is at most 2(eˣ − 1 − x)/x² ≤ 1/(1 − x/3), and the slope of the mean is at least
    (1 − e⁻ˣ)/x ≥ 1/(1 + x/2 + min(x²/12, x/2)).
    """
    natural, weights = hessian_range(local, ball)
    frame = Frame(local.rows.X, basis)
    floor = frame.smallest(weights.lower)
    if not (floor > 0 and weights.finite and local.likelihood.canonical):
        raise NotCertified("the Hessian is not bounded below on the set")
    reach = Span.of(frame.reach) / Span.of(floor).sqrt()
    predictors, n = local.eta + local.ball(ball), len(frame.rows)
    count = 1 if n > MANY_ROWS else 12 if n > 2000 else 24
    fractions = np.tile(np.arange(1, count + 1) / count, 2 if count > 1 else 1)

    def change(length: float) -> Span:
        """x for each piece of the reach."""
        steps = Span.around(0.0, (reach * length).upper)
        moves = steps * local.slope
        skew = local.likelihood.cumulant.skew(natural, moves)
        valid = np.isfinite(local.likelihood.natural.over(predictors + steps).size)
        return Span.of((moves * skew).unless(~valid).size[:, None] * (fractions * (1 + 1e-12)))

    def departure(ratios: Span) -> Span:
        # The whitened Σ vᵢaᵢaᵢᵀ is the identity, so Σ rᵢvᵢaᵢaᵢᵀ = c + Σ (rᵢ − c)vᵢaᵢaᵢᵀ for any c.
        c = -frame.smallest_by_angle(-ratios.upper * weights.lower[:, None])
        rest = -frame.smallest_by_angle(-((Span.of(ratios.upper) - c) * weights[:, None]).upper)
        return Span.of(rest).at_least(0.0) / floor + c

    def spread(tilt: float) -> float:
        x = change(tilt)
        if not x.upper.max() < 2.9:
            return math.inf
        return float((1 + departure(x / (3 - x))).upper)

    def stiffness(radius: float) -> float:
        x = change(radius)
        rise = x / 2 + Span.of(np.minimum((x.square() / 12).upper, (x / 2).upper))
        return float((1 - departure(1 - Span.of(1.0) / (1 + rise))).lower)

    return Geometry(len(local.centre), spread, stiffness)


def set_drop(local: Expansion, alpha: float, tuning: SetTuning) -> float:
    """The drop of a set that covers θ₀ with probability 1 − α, if the model holds at θ₀.

    With probability 1 − α₁, θ₀ is in the mixture's set. With probability 1 − α₂ the excess is at
    most its own quantile at θ₀, which each round bounds for every θ₀ in the set so far.
    """
    first, second = split_level(local.likelihood, local.rows, alpha)
    drop = mixture_drop(local, first)(tuning.averaging)
    if not drop < math.inf:
        raise NotCertified("the averaging distribution leaves the valid range of eta")
    for step in tuning.rounds:
        if not (step.ball > 0 and least_fall(local, step.ball) > max(drop, 0)):
            raise NotCertified("the set is not shown to lie in the stated ball")
        geometry = uniform_geometry(local, step.ball, step.basis)
        drop = min(drop, sphere_bound(geometry, second, step.sphere).critical_value)
    return drop
