"""What a bound is about: the likelihood, the design and the distribution of the responses."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy as sp

from symbound.proofs.spans import Floats, Span, product
from symbound.proofs.tables import Tabulated, Weight
from symbound.symbolic.parser import symbol
from symbound.symbolic.ranges import Range


@dataclass(frozen=True)
class Cumulant:
    """A family's cumulant function d(v) on its domain."""

    expr: sp.Expr
    domain: Range

    @cached_property
    def value(self) -> Tabulated:
        return Tabulated(self.expr, symbol("v"), self.domain)

    @cached_property
    def mean(self) -> Tabulated:
        return self.value.derivative()

    @cached_property
    def variance(self) -> Tabulated:
        return self.mean.derivative()

    def skew(self, natural: Span, moves: Span) -> Floats:
        """A bound on |log d″(v + δ) − log d″(v)|/|δ|, from the mean of d‴/d″."""
        third = self.variance.derivative()
        ratio = Tabulated(third.expr / self.variance.expr, third.symbol, self.domain)
        bound = ratio.average(natural, moves, Weight.FLAT, pieces=4).size
        # The quotient's own table can fail where each of its two parts is still enclosed.
        window = natural + moves.hull(0.0)
        return np.fmin(bound, (third.over(window) / self.variance.over(window)).size)


@dataclass(frozen=True)
class Likelihood:
    """One row's ℓ(y, η) = y·g(η) − d(g(η)) for y in `support`; it is −∞ outside the `valid` η."""

    cumulant: Cumulant
    g: sp.Expr
    valid: Range
    support: Range

    @cached_property
    def natural(self) -> Tabulated:
        return Tabulated(self.g, symbol("eta"), self.valid)

    @cached_property
    def slope(self) -> Tabulated:
        return self.natural.derivative()

    @cached_property
    def bend(self) -> Tabulated:
        return self.slope.derivative()

    @property
    def canonical(self) -> bool:
        return not self.slope.expr.has(symbol("eta"))


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows of positive weight. A `region` holds a (low, high) for each coefficient."""

    X: Floats
    offset: Floats
    weights: Floats
    dispersion: float
    region: Floats | None = None

    @cached_property
    def precision(self) -> Span:
        """Weight over dispersion. A weight may be the rounded product of a weight and trials."""
        return Span.rounded(self.weights) / self.dispersion

    def in_region(self, theta: Floats) -> bool:
        return self.region is None or bool((np.clip(theta, *self.region.T) == theta).all())

    def predictor(self, theta: Span | Floats) -> Span:
        return product(self.X, theta) + self.offset


@dataclass(frozen=True, eq=False)
class FamilyTruth:
    """Row i is the mean of weightᵢ/dispersion draws from a family, at v = natural(meansᵢ)."""

    cumulant: Cumulant
    support: Range
    natural: sp.Expr
    mean_range: Range
    means: Floats
    dispersion: float


@dataclass(frozen=True, eq=False)
class BoundedTruth:
    """Row i has mean meansᵢ and lies in [lowᵢ, highᵢ]."""

    means: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class SubGaussianTruth:
    """Row i has log E exp t(Y − meansᵢ) ≤ (scaleᵢ·t)²/2."""

    means: Floats
    scale: Floats


StatedTruth = FamilyTruth | BoundedTruth | SubGaussianTruth


@dataclass(frozen=True, eq=False)
class Setting:
    """A likelihood and a design with the target θ₀. With no `truth` the model holds at θ₀."""

    likelihood: Likelihood
    rows: Rows
    theta0: Floats
    truth: StatedTruth | None = None

    def responses_in_support(self) -> bool:
        """Whether the truth produces only responses that the model allows, or their limits."""
        truth, support = self.truth, self.likelihood.support
        if truth is None:
            return True
        low, high = -sp.oo, sp.oo
        if isinstance(truth, FamilyTruth):
            low, high = truth.support.low, truth.support.high
        elif isinstance(truth, BoundedTruth):
            low, high = sp.Rational(np.min(truth.low)), sp.Rational(np.max(truth.high))
        return bool(support.low <= low) and bool(high <= support.high)
