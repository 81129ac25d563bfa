"""Inequalities in one variable that a bound needs on a whole range, where tables cannot reach."""

from collections.abc import Callable

import sympy as sp

from symbound.bounds.verify.setting import Likelihood
from symbound.proofs.tables import Tabulated
from symbound.symbolic.parser import to_text
from symbound.symbolic.ranges import Range

# Whether a function is proved never negative on its domain: by a search when a bound is made,
# and by replaying the saved proof when it is checked.
NeverNegative = Callable[[Tabulated], bool]


def is_concave(likelihood: Likelihood, never_negative: NeverNegative) -> bool:
    """Whether ℓ(y, ·) is concave for every y in the support, given that d is convex.

    Its curvature is affine in y, so the ends of the support decide.
    """
    if likelihood.canonical:
        return True
    natural, cumulant = likelihood.natural, likelihood.cumulant.value
    bend = likelihood.bend.expr
    base = sp.diff(cumulant.expr.subs(cumulant.symbol, natural.expr), natural.symbol, 2)
    ends = (likelihood.support.low, likelihood.support.high)
    curvatures = (base - y * bend if y.is_finite else -sp.sign(y) * bend for y in ends)
    return all(never_negative(Tabulated(c, natural.symbol, natural.domain)) for c in curvatures)


def is_ceiling(
    likelihood: Likelihood, y: float, ceiling: float, never_negative: NeverNegative
) -> bool:
    """Whether y·v − d(v) ≤ ceiling for every v."""
    d = likelihood.cumulant.value
    gap = sp.Rational(ceiling) + d.expr - sp.Rational(y) * d.symbol
    return never_negative(Tabulated(gap, d.symbol, d.domain))


def claim_of(function: Tabulated) -> tuple[str, dict[str, str]]:
    """The claim that a function is never negative inside its domain, as the prover reads it."""
    interior = Range(function.domain.low, function.domain.high)
    return f"{to_text(function.expr)} >= 0", {function.symbol.name: str(interior)}
