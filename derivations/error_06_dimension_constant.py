"""No C(ρ) makes log 𝔔 ≤ p·C(ρ) − (p/2)·log(𝔞²(1 − s)(1 − ρ)) follow from (2.17)."""

import sympy as sp

import symbound as sb
from symbound import theorems as th

# The proof needs (1/p)·log(1/ω_p) to be bounded.
growth = [-float(sb.constants.ball_volume(p).ball().log()) / p for p in (10**2, 10**4, 10**6)]
print("(1/p) log(1/omega_p) at p = 1e2, 1e4, 1e6:", *(f"{value:.2f}" for value in growth))
assert [round(value, 2) for value in growth] == [0.91, 3.19, 5.49]

# The claimed bound also tends to −∞ in 𝔞, though log 𝔔 ≥ 0: the supremum includes θ₀.
a, constant = sp.symbols("a C", positive=True)
assert sp.limit(constant - sp.log(a**2 / 2) / 2, a, sp.oo) == -sp.oo
assert float(th.quadratic_bound(th.Setting(1, "oo", 1e30)).at(rho=0.5, s=0, epsilon=1)) > 0
