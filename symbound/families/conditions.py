"""The conditions that the theorems put on a family and a link, whatever the design."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import sympy as sp

from symbound.families.concordance import convexity, exponential_moment, self_concordance
from symbound.families.condition import Condition
from symbound.families.deciding import (
    Decision,
    condition_of,
    decide_all,
    decide_inside,
    decide_positive,
    decide_smooth,
    limited,
)
from symbound.families.formulas import Formulas
from symbound.families.identifiability import identifiability, near_target
from symbound.families.region import Point, value_at
from symbound.families.symbols import eta, y
from symbound.families.tidy import tidy
from symbound.families.validity import Piece, trial_points
from symbound.symbolic.inverse import Inverse
from symbound.symbolic.parser import Source

__all__ = [
    "concavity",
    "convexity",
    "exponential_moment",
    "identifiability",
    "model_conditions",
    "self_concordance",
    "validity",
]


def model_conditions(
    formulas: Formulas, within: Any = None, mu: Source = "1/2", eta0: Source | None = None
) -> tuple[Condition, ...]:
    """Every condition of a model. The last three arguments are those of `identifiability`.

    Where no range is stated and the whole valid range has no constant, one near eta0 is added.
    """
    family, identified = formulas.family, [identifiability(formulas, within, mu, eta0)]
    if within is None and not identified[0].holds and not formulas.parameters:
        identified.append(identifiability(formulas, near_target(formulas, eta0), mu, eta0))
    own = convexity(family), validity(formulas), concavity(formulas)
    return (*own, self_concordance(family), exponential_moment(family), *identified)


@lru_cache(maxsize=256)
def validity(formulas: Formulas) -> Condition:
    """The link is defined on the valid range, and leads to a member of the family."""
    family, link = formulas.family, formulas.link
    name, bounds = ("the mean", family.means) if link.kind == "mean" else ("g", family.domain)
    inside = decide_inside(link.expression, eta, formulas.piece, bounds, formulas.region)
    smooth = decide_smooth(link.expression, eta, formulas.piece, formulas.region)
    decision = decide_all([inside, smooth])
    return condition_of(
        "valid range", f"{name} lies in {bounds} for eta in {formulas.valid}", decision
    )


@limited("concavity", "loglik is concave in eta")
def concavity(formulas: Formulas) -> Condition:
    """The log-likelihood is concave in eta for every y in the support.

    The curvature is affine in y. So it is enough that it is not negative at each finite end of
    the support, and does not fall towards an infinite end.
    """
    found, family = _concavity(formulas), formulas.family
    if found.holds and not formulas.link.catalogued:
        found = found.resting_on(validity(formulas))
    return found.resting_on(convexity(family)) if found.holds and not family.entry else found


def _concavity(formulas: Formulas) -> Condition:
    support = formulas.family.support
    statement = f"loglik is concave for eta in {formulas.valid} and y in {support}"
    if formulas.canonical is not None and formulas.family.entry is not None:
        return Condition("concavity", statement, "proved", "g is affine and d is convex")
    if formulas.canonical is not None:
        convex = convexity(formulas.family)
        detail = "g is affine and d is convex" if convex.holds else convex.detail
        return Condition("concavity", statement, convex.status, detail, proofs=convex.proofs)
    for point in trial_points(eta, formulas.valid, [], formulas.region):
        if witness := _convex_at(formulas, point):
            return condition_of("concavity", statement, Decision("refuted", (), witness))
    decision = decide_all(_extreme_curvatures(formulas))
    if decision.witness is not None:
        witness = _convex_at(formulas, decision.witness) if eta in decision.witness else None
        reason = "the curvature's sign at an end of the support did not show"
        decision = (
            Decision("refuted", (), witness) if witness else Decision("undecided", reason=reason)
        )
    return condition_of("concavity", statement, decision)


def _extreme_curvatures(formulas: Formulas) -> Iterator[Decision]:
    support, here = formulas.family.support, formulas.region.over(eta, formulas.valid)
    for end in (support.low, support.high):
        infinite = end in (sp.oo, -sp.oo)
        extreme = (
            -sp.sign(end) * formulas.bend if infinite else formulas.curvature.xreplace({y: end})
        )
        explicit = _without_inverse(tidy(extreme, here), formulas)
        yield decide_positive(*explicit, formulas.region, strict=False)


def _without_inverse(expr: sp.Expr, formulas: Formulas) -> tuple[sp.Expr, sp.Symbol, Piece]:
    """A function of eta, as one of the family's explicit parameter if that avoids an inverse."""
    side, family = formulas.family.stated, formulas.family
    inverse = formulas.natural if side is family.by_natural else formulas.mean
    if expr.has(Inverse) and isinstance(inverse, Inverse) and formulas.predictor is not None:
        other = family.by_mean if side is family.by_natural else family.by_natural
        if formulas.link_values == other.piece.extent:
            place = formulas.link_inverse.xreplace({other.variable: inverse.args[0](side.variable)})
            changed = expr.xreplace({inverse: side.variable, eta: place})
            here = formulas.region.over(side.variable, side.piece.extent)
            return tidy(changed, here), side.variable, side.piece
    return expr, eta, formulas.piece


def _convex_at(formulas: Formulas, point: Point) -> Point | None:
    """The point with a response of the support at which the curvature is provably negative."""
    support = formulas.family.support
    low, high = (end.xreplace(point) for end in (support.low, support.high))
    point = {**formulas.region.points[0], **point}
    intercept, slope = (
        value_at(e, point) for e in (formulas.curvature.xreplace({y: 0}), -formulas.bend)
    )
    end, closed, inward = (
        (high, support.high_closed, -1) if slope < 0 else (low, support.low_closed, 1)
    )
    if end.is_finite:
        places = (
            [end] if closed else [end + inward * sp.Rational(1, 10**k) for k in (0, 1, 3, 9, 30)]
        )
    else:
        places = [-inward * sp.Integer(10**k) for k in (0, 1, 2, 3, 6, 12, 30)]
    for place in places:
        if (closed or low < place < high) and intercept + slope * value_at(place, {}, 200) < 0:
            return {**point, y: place}
    return None
