"""Theorem 5.5 for 𝒴(υ) = ξᵀυ − |υ|²/2 on the plane, with H = I, ν₁ = 1 and pen = |υ|²/2."""

import math

import sympy as sp

import symbound as sb
from symbound import theorems as th

# In polar coordinates, (2.2) is the logarithm of the quadratic mass at δ = ρε²/2.
volume = "log(1 + sqrt(2*pi/(rho*epsilon**2)) + 2/(rho*epsilon**2))"
assert math.isclose(
    sp.sympify(volume).subs({"rho": 0.5, "epsilon": 2}),
    math.log(sb.constants.penalty_mass(sb.Penalty.quadratic(1), 2)),
)
bound = th.smooth_bound(2, "oo", volume, ratio=1).at(rho=0.8).optimise()
true = -math.log(1 - 0.8 / 2)  # the supremum is |ξ|²/4
print(f"log Q = {true:.3f}; {bound}")
assert true <= float(bound)
