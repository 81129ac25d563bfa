"""Theorems 2.1, 2.2, 2.8, 4.1 and 5.5 need a convex Θ.

Θ is N disjoint intervals in [−0.01, 0.01], and one about θ₀ on which 𝒴 = 0. exp 𝒴 is (N + 1)/2 on
one interval chosen at random and ½ on the others. So ∇ζ = 0, and (ED) holds with V = 1.
"""

import math

import symbound as sb
from symbound import theorems as th

count = 10**4
assert math.isclose((count + 1) / 2 / count + (1 - 1 / count) / 2, 1)  # E exp 𝒴
true = math.sqrt((count + 1) / 2) * math.exp(-(0.01**2))  # at least, for ϰ₁, δ = ε = 1 and ρ = ½
mass = sb.constants.penalty_mass(sb.Penalty.quadratic(1), 1)
printed = math.exp(1 + float(sb.constants.entropy(1)) / 2) * float(mass)
print(f"expectation {true:.1f}, printed bound {printed:.2f}")
assert (round(true, 1), round(printed, 2)) == (70.7, 10.25)
assert "Theta is convex" in th.chaining_bound(th.Setting(1, 1), sb.Penalty.quadratic(1)).assumptions
assert math.exp(th.finite_bound(count + 1).at(rho=0.5)) >= true  # the bound that does apply
