"""Risk bounds for a design: how high the likelihood can peak, and how far from theta0."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from symbound.bounds.approximate import wilks_value
from symbound.bounds.results import ConditionFailed, RiskBound, published
from symbound.bounds.settings import (
    assumptions_of,
    basis_for,
    checked_dispersion,
    coefficients,
    likelihood_of,
    rows_of,
    stated_truth,
)
from symbound.bounds.target import best_fit
from symbound.bounds.tuning.lemmas import never_negative
from symbound.bounds.tuning.quadratic import gaussian_value, tune_quadratic
from symbound.bounds.tuning.sphere import tune_sphere
from symbound.bounds.verify.evidence import RiskEvidence, stays_concave
from symbound.bounds.verify.expansion import Expansion
from symbound.bounds.verify.noise import Noise, expand, spread
from symbound.bounds.verify.quadratic import QuadraticTuning
from symbound.bounds.verify.setting import Setting
from symbound.bounds.verify.sphere import SphereTuning, geometry_at
from symbound.errors import InputError, NotCertified
from symbound.families.condition import Condition
from symbound.fitting import build_design

if TYPE_CHECKING:
    from symbound.families import Truth
    from symbound.fitting import Design
    from symbound.model import Model

METHODS = ("sphere", "concave", "chaining")


def risk_bound(
    model: Model,
    X: Any,
    theta0: Any = None,
    alpha: float = 0.05,
    method: str = "best",
    *,
    data: Any = None,
    trials: Any = None,
    weights: Any = None,
    offset: Any = None,
    dispersion: float | None = None,
    truth: Truth | None = None,
    region: Any = None,
) -> RiskBound:
    """A certified critical value and radius, if the model holds at theta0 or `truth` holds.

    "sphere" and "concave" need the canonical link. "chaining" takes any link, and needs a `region`
    unless L is proved concave. "best" gives the least critical value of the three. With a `truth`,
    theta0 is the best fit to it and is computed. Raises NotCertified where no bound is found.
    """
    design = build_design(model.family, X, data=data, trials=trials, weights=weights, offset=offset)
    return bound_for_design(
        model, design, theta0, alpha, method, dispersion=dispersion, truth=truth, region=region
    )


@np.errstate(all="ignore")
def bound_for_design(
    model: Model,
    design: Design,
    theta0: Any = None,
    alpha: float = 0.05,
    method: str = "best",
    *,
    dispersion: float | None = None,
    truth: Truth | None = None,
    region: Any = None,
) -> RiskBound:
    """`risk_bound` for a design that is already built."""
    check_method(method)
    wilks, alpha = wilks_value(design.X.shape[1], alpha), float(alpha)
    setting = setting_of(model, design, theta0, dispersion, truth, region)
    local, noise = _expansion(model, setting)
    interior = Condition(
        "target", "theta0 is interior and the Hessian there is positive definite", "proved"
    )
    found = _least(_routes(setting, local, noise, alpha, method), interior)
    return RiskBound(
        method=found.method,
        alpha=alpha,
        critical_value=published(found.critical_value),
        radius=published(local.in_hessian_norm(found.radius)),
        wilks=wilks,
        theta0=setting.theta0,
        constants=found.constants,
        conditions=(interior, *found.conditions),
        assumptions=assumptions_of(model, setting.rows, truth, "theta0"),
        evidence=RiskEvidence(setting, local.frame.basis, found.tuning),
    )


def check_method(method: str) -> None:
    if method not in ("best", *METHODS):
        raise InputError(f"unknown method {method!r}: choose from best, {', '.join(METHODS)}")


def setting_of(
    model: Model, design: Design, theta0: Any, dispersion: Any, truth: Truth | None, region: Any
) -> Setting:
    """The checked problem, with θ₀ computed if a truth is stated."""
    likelihood, p = likelihood_of(model), design.X.shape[1]
    if theta0 is None and truth is None:
        raise InputError("state theta0, or a truth from which it is computed")
    theta0 = None if theta0 is None else coefficients(theta0, p, "theta0")
    rows = rows_of(design, checked_dispersion(model.family, dispersion), region)
    if truth is None:
        return Setting(likelihood, rows, theta0)
    stated, start = stated_truth(truth, design, dispersion), theta0
    if start is None and not likelihood.canonical and rows.region is not None:
        middle = rows.region.mean(axis=1)
        start = middle if likelihood.valid.contains(rows.X @ middle + rows.offset).all() else None
    target = best_fit(model, design, truth, start)
    if theta0 is not None and not np.allclose(theta0, target, rtol=1e-5, atol=1e-7):
        raise InputError(f"the best fit to this truth is {target.tolist()}; leave theta0 out")
    return Setting(likelihood, rows, target, stated)


def _expansion(model: Model, setting: Setting) -> tuple[Expansion, Noise]:
    """The expansion at θ₀ in a basis that whitens the Hessian, once that is proved possible."""
    rows, valid = setting.rows, setting.likelihood.valid
    eta = rows.predictor(setting.theta0)
    low, high = valid.floats()
    if not ((low < eta.lower) & (eta.upper < high)).all():
        raise NotCertified(f"theta0 is not interior: some row's eta is not inside {valid}")
    curvature = model.kernels.information(eta.middle)
    if setting.truth is not None:
        curvature = model.kernels.curvature(setting.truth.means, eta.middle)
    local, noise = expand(setting, basis_for(rows, rows.precision.middle * curvature))
    if not (local.frame.smallest(local.hessian_weights.lower) > 0 and local.gradient_norm < 1):
        raise NotCertified(
            "theta0 is not shown to be an interior maximiser of E L with a positive definite "
            "Hessian; a design with less extreme means or less collinear columns would mend it"
        )
    return local, noise


@dataclass(frozen=True)
class _Route:
    method: str
    critical_value: float
    radius: float
    tuning: SphereTuning | QuadraticTuning
    constants: dict[str, float]
    conditions: tuple[Condition, ...]


def _routes(
    setting: Setting, local: Expansion, noise: Noise, alpha: float, method: str
) -> Iterator[_Route | NotCertified]:
    """Each method's bound or refusal, but for methods that cannot beat an earlier one."""
    canonical, least = setting.likelihood.canonical, math.inf
    for name in (METHODS if canonical else ("chaining",)) if method == "best" else (method,):
        if least < math.inf:
            floor = gaussian_value(len(local.centre), alpha, name == "chaining")
            if least < 0.98 * floor * spread(local, noise, 0.0):
                continue
        try:
            if not canonical and name != "chaining":
                raise NotCertified(f"method={name!r} needs the canonical link; use 'chaining'")
            if name == "sphere":
                route = _sphere(local, noise, alpha)
            else:
                route = _quadratic(setting, local, noise, alpha, name)
        except NotCertified as refusal:
            yield refusal
        else:
            least = min(least, route.critical_value)
            yield route


def _least(outcomes: Iterator[_Route | NotCertified], *proved: Condition) -> _Route:
    tried = list(outcomes)
    if routes := [route for route in tried if isinstance(route, _Route)]:
        return min(routes, key=lambda route: route.critical_value)
    name, _, statement = str(tried[0]).partition(": ")
    failed = Condition(name, statement, "undecided") if statement else None
    raise ConditionFailed(str(tried[0]), (*proved, failed) if failed else proved)


def _sphere(local: Expansion, noise: Noise, alpha: float) -> _Route:
    tuning, bound = tune_sphere(geometry_at(local, noise), alpha)
    constants = {
        "tilt": tuning.tilt,
        "spread": bound.spread,
        "score_radius": tuning.score,
        "stiffness": bound.stiffness,
    }
    conditions = (
        Condition(
            "moments", "E exp(tilt g'score) <= exp(spread tilt^2/2), averaged over unit g", "proved"
        ),
        Condition("curvature", "-E L rises with slope >= stiffness s on every ray", "proved"),
    )
    return _Route("sphere", bound.critical_value, bound.radius, tuning, constants, conditions)


def _quadratic(setting: Setting, local: Expansion, noise: Noise, alpha: float, name: str) -> _Route:
    concave, chaining = stays_concave(setting, never_negative), name == "chaining"
    if not concave and setting.rows.region is None:
        raise NotCertified(
            "concavity: L is not proved concave for every possible response, so the bound needs "
            "a region: state a (low, high) for each coefficient"
        )
    tuning, bound = tune_quadratic(local, noise, alpha, chaining, concave)
    constants = {"mu": tuning.mu, "rho": tuning.rho, "s": tuning.s}
    if tuning.epsilon is not None:
        constants["epsilon"] = tuning.epsilon
    constants |= {
        "spread": bound.spread,
        "lambda_star": bound.lambda_star,
        "a_squared": bound.identifiability,
        "log_Q": bound.log_q,
    }
    where = "the region" if tuning.ball is None else "|u| <= local_radius"
    moments = "(3.5)" if setting.likelihood.canonical else "(4.5)"
    conditions = [
        Condition(moments, "each row's exponential moments are bounded on its reach", "proved"),
        Condition("(ED)", "holds up to lambda_star with V = mu^2 spread H", "proved"),
        Condition("(2.15)", f"M >= a_squared |u|^2 on {where}", "proved"),
    ]
    if tuning.ball is not None:
        constants["local_radius"] = tuning.ball * tuning.mu * math.sqrt(bound.spread)
        conditions += [Condition("localisation", "L is concave and peaks in that ball", "proved")]
    return _Route(name, bound.critical_value, bound.radius, tuning, constants, tuple(conditions))
