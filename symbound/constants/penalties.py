"""Penalties that depend on θ through the distance |u| = |√V*(θ − θ₀)|, and their masses 𝔓*."""

from dataclasses import dataclass

import sympy as sp

from symbound.constants.constant import Constant, Side, dimension
from symbound.constants.special import HybridMass, LogarithmicMass, QuadraticMass
from symbound.errors import InputError
from symbound.symbolic.parser import Source, parse_expression, symbol

t = symbol("t")


class Penalty:
    """A penalty (2.6): pen = −log ϰ(|u|/ε + 1)/ρ for a positive, non-increasing profile ϰ(t).

    δ may be a name, which stays in a bound as one more tuning constant.
    """

    side: Side = None  # "upper" where `mass` is only a bound

    @staticmethod
    def quadratic(delta: Source) -> Penalty:
        """ϰ(t) = exp(−δ(t − 1)₊²), so that pen = δ|u|²/(ρε²)."""
        return Quadratic(_positive(delta, "delta"))

    @staticmethod
    def logarithmic(delta: Source) -> Penalty:
        """ϰ(t) = (t + 1)^(−p−δ), so that pen = +(p + δ)·log(|u|/ε + 2)/ρ."""
        return Logarithmic(_positive(delta, "delta"))

    @staticmethod
    def hybrid(delta: Source, radius: Source) -> Penalty:
        """Remark 2.1: δ|u|²/(ρε²) up to |u| = radius, and (p + 1)·log(|u| + 2)/ρ beyond."""
        return Hybrid(_positive(delta, "delta"), _positive(radius, "radius"))

    @staticmethod
    def from_profile(profile: Source) -> Penalty:
        """Your own ϰ, in t and optionally p. It is proved positive and non-increasing on t ≥ 0."""
        from symbound.constants.profiles import Profile

        return Profile.checked(profile)

    def profile(self, p: sp.Expr) -> sp.Expr:
        """ϰ(t)."""
        raise NotImplementedError

    def mass(self, p: sp.Expr) -> sp.Expr:
        """𝔓* = p∫ϰ(t)t^(p−1)dt."""
        raise NotImplementedError

    def height(self, p: sp.Expr, distance: sp.Expr, epsilon: sp.Expr) -> sp.Expr:
        """ρ·pen at |u| = distance, or a non-decreasing function above it."""
        return -sp.log(self.profile(p).xreplace({t: distance / epsilon + 1}))

    def log_volume(self, p: sp.Expr, epsilon: sp.Expr, radius: sp.Expr) -> sp.Expr:
        """A bound on log ∫ sup exp(−ρ·pen) du/(ω_p·rᵖ), the sup over the ball of radius r ≤ ε."""
        return sp.log(self.mass(p)) + p * sp.log(epsilon / radius)

    def majorant(self, p: sp.Expr, epsilon: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
        """(a, c, w) with ρ·pen ≤ max(a|u|², c·log(|u|/w + 2)), if such constants are known."""
        return None

    @property
    def positives(self) -> tuple[sp.Expr, ...]:
        """The parameters, each of which must be positive."""
        return tuple(vars(self).values())


@dataclass(frozen=True)
class Quadratic(Penalty):
    delta: sp.Expr

    def profile(self, p: sp.Expr) -> sp.Expr:
        return sp.exp(-self.delta * sp.Max(t - 1, 0) ** 2)

    def mass(self, p: sp.Expr) -> sp.Expr:
        return QuadraticMass(p, self.delta)

    def height(self, p: sp.Expr, distance: sp.Expr, epsilon: sp.Expr) -> sp.Expr:
        return self.delta * (distance / epsilon) ** 2

    def log_volume(self, p: sp.Expr, epsilon: sp.Expr, radius: sp.Expr) -> sp.Expr:
        return sp.log(QuadraticMass(p, self.delta * (radius / epsilon) ** 2))

    def majorant(self, p: sp.Expr, epsilon: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
        return self.delta / epsilon**2, sp.S.Zero, sp.S.One


@dataclass(frozen=True)
class Logarithmic(Penalty):
    delta: sp.Expr

    def profile(self, p: sp.Expr) -> sp.Expr:
        return (t + 1) ** (-p - self.delta)

    def mass(self, p: sp.Expr) -> sp.Expr:
        return LogarithmicMass(p, self.delta)

    def height(self, p: sp.Expr, distance: sp.Expr, epsilon: sp.Expr) -> sp.Expr:
        return (p + self.delta) * sp.log(distance / epsilon + 2)

    def majorant(self, p: sp.Expr, epsilon: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
        return sp.S.Zero, p + self.delta, epsilon


@dataclass(frozen=True)
class Hybrid(Penalty):
    delta: sp.Expr
    radius: sp.Expr
    side = "upper"

    def profile(self, p: sp.Expr) -> sp.Expr:
        raise InputError("the hybrid penalty may jump down at its radius, so it has no profile")

    def mass(self, p: sp.Expr) -> sp.Expr:
        """The bound on the volume factor at ε = r = 1."""
        return self._volume(p, sp.S.One, sp.S.One)

    def height(self, p: sp.Expr, distance: sp.Expr, epsilon: sp.Expr) -> sp.Expr:
        inner = self.delta * (sp.Min(distance, self.radius) / epsilon) ** 2
        return sp.Max(inner, (p + 1) * sp.log(distance + 2))

    def log_volume(self, p: sp.Expr, epsilon: sp.Expr, radius: sp.Expr) -> sp.Expr:
        return sp.log(self._volume(p, epsilon, radius))

    def majorant(self, p: sp.Expr, epsilon: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
        return self.delta / epsilon**2, p + 1, sp.S.One

    def _volume(self, p: sp.Expr, epsilon: sp.Expr, r: sp.Expr) -> sp.Expr:
        return QuadraticMass(p, self.delta * (r / epsilon) ** 2) + HybridMass(p, self.radius, r)


def penalty_mass(penalty: Penalty, p: int) -> Constant:
    """𝔓* = p∫ϰ(t)t^(p−1)dt of (2.5); for the hybrid penalty, a bound on what takes its place."""
    if not isinstance(penalty, Penalty):
        raise InputError(f"expected a Penalty such as Penalty.quadratic(1), not {penalty!r}")
    return Constant("penalty mass", penalty.mass(dimension(p)), penalty.side)


def _positive(source: Source, name: str) -> sp.Expr:
    value = parse_expression(source)
    if value.is_positive is False or (value.is_number and not value.is_positive):
        raise InputError(f"{name} must be positive and finite, not {value}")
    return value
