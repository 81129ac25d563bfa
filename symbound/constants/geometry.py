"""The volume and the entropy of the unit ball."""

import sympy as sp

from symbound.constants.constant import Constant, dimension
from symbound.constants.special import BallVolume, CoveringSeries, LatticeDensity
from symbound.errors import InputError

ENTROPY_METHODS = ("best", "volumetric", "lattice", "lower")


def ball_volume(p: int) -> Constant:
    """ω_p = π^(p/2) / Γ(p/2 + 1), the volume of the unit ball in p dimensions."""
    return Constant("ball volume", BallVolume(dimension(p)))


def entropy(p: int, method: str = "best") -> Constant:
    """A bound on ℚ_p = Σₖ 2⁻ᵏ log N(2⁻ᵏ), where N(r) balls of radius r cover the unit ball.

    "volumetric": N ≤ (1 + 2/r)ᵖ. "lattice": N ≤ ϑ(1 + 1/r)ᵖ, by a random translate of the covering
    A*ₚ, of density ϑ. "lower": N ≥ r⁻ᵖ, with equality at p = 1. "best" is that value at p = 1 and
    otherwise the lattice bound, which is the smaller since log ϑ ≤ 0.177p + 0.5.
    """
    if method not in ENTROPY_METHODS:
        raise InputError(f"unknown entropy method {method!r}; use {', '.join(ENTROPY_METHODS)}")
    size = dimension(p)
    if method == "volumetric":
        return Constant("entropy", size * CoveringSeries(2), "upper")
    if method == "lower" or (method == "best" and size == 1):
        return Constant("entropy", 2 * size * sp.log(2), None if size == 1 else "lower")
    return Constant("entropy", size * CoveringSeries(1) + LatticeDensity(size), "upper")
