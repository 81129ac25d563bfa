"""What the theorems of Section 2 need to know about a model."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import sympy as sp

from symbound.bounds.theorems.bound import (
    Bound,
    assumed,
    at_least,
    conclude,
    finite,
    given,
    positive,
)
from symbound.constants.constant import Quantity, dimension
from symbound.errors import InputError, NotCertified
from symbound.families.condition import Condition
from symbound.symbolic.parser import parse_expression

if TYPE_CHECKING:
    from symbound.bounds.theorems.process import Process


@dataclass(frozen=True, repr=False)
class ScaledBound(Bound):
    """A constant that holds for 𝓛 = μL at μ = `scale` alone."""

    scale: sp.Expr = sp.S.One


@dataclass(frozen=True)
class Setting:
    """A random field 𝓛(θ) in p parameters that meets (E), and (ED) with λ* and V(θ) ≤ V*.

    With u = √V*(θ − θ₀), `identifiability` is an 𝔞² with M ≥ 𝔞²|u|² on all of Θ, as in (2.15).
    `linear` says that ζ = 𝓛 − E𝓛 is linear in θ, as under a canonical link. `scale` is the μ of
    𝓛 = μL: that of Lemma 3.2 if 𝔞² comes from there, and by default 1. The constants may be
    formulas, whose symbols are then tuned with the others.

    λ* and 𝔞² may also be the results of Lemmas 3.1 and 3.2. Constants that you state are listed as
    assumptions. `verify` derives them from a `Process`.
    """

    p: Any
    lambda_star: Any
    identifiability: Any = None
    linear: bool = False
    scale: Any = None
    conditions: tuple[Condition, ...] = ()
    process: Process | None = None
    variance: sp.ImmutableMatrix | None = None  # V*, where there is a process
    sources: tuple[Bound, ...] = field(default=(), repr=False)  # the results behind λ* and 𝔞²

    def __post_init__(self) -> None:
        object.__setattr__(self, "p", dimension(self.p))
        object.__setattr__(self, "scale", self._scale())
        sources = []
        for name in ("lambda_star", "identifiability"):
            value = getattr(self, name)
            if isinstance(value, Quantity):
                sources.append(given(value, name, "lower"))
                value = sources[-1].expression
            if value is not None or name == "lambda_star":
                object.__setattr__(self, name, parse_expression(value))
        object.__setattr__(self, "sources", (*self.sources, *sources))
        self.premise()
        if self.identifiability is not None:
            self.curvature()

    def _scale(self) -> sp.Expr:
        stated = None if self.scale is None else finite(self.scale, "scale")
        if not isinstance(source := self.identifiability, ScaledBound):
            return sp.S.One if stated is None else stated
        if stated is not None and (stated - source.scale).xreplace(dict(source.values)) != 0:
            raise InputError(f"the identifiability holds for scale = {source.scale}, not {stated}")
        return source.scale

    def premise(self) -> Bound:
        """(E) and (ED), for a theorem to inherit."""
        stated = self.conditions or (
            assumed("(E)", "the rate function M is finite on Theta"),
            assumed("(ED)", f"(ED) holds with V(theta) <= V* and lambda* = {self.lambda_star}"),
        )
        ranges = positive(self.lambda_star, "lambda_star"), positive(self.scale, "scale")
        premises = *stated, *self.sources, *ranges, at_least(self.p, 1)
        return conclude("lambda*", self.lambda_star, *premises, side="lower")

    def curvature(self) -> Bound:
        """The 𝔞² of (2.15), for a theorem to inherit."""
        if self.identifiability is None:
            raise NotCertified(
                "no identifiability constant a^2 with M >= a^2 |u|^2 on Theta is known; "
                "state one, or take a smaller region"
            )
        value = finite(self.identifiability, "identifiability")
        stated = () if self.process else (assumed("(2.15)", f"M >= ({value})*|u|^2 on Theta"),)
        return conclude("a^2", value, positive(value, "identifiability"), *stated, side="lower")


def gaussian_mean(p: int) -> Setting:
    """The mean of a Gaussian vector with known covariance, for 𝓛 = μL with μ left to tune.

    Here V = μ²H and M = μ(1 − μ)(θ − θ₀)ᵀH(θ − θ₀)/2, so that 𝔞² = (1 − μ)/(2μ) and λ* = ∞.
    """
    return Setting(p, sp.oo, "(1 - mu)/(2*mu)", linear=True, scale="mu")
