"""Corollary 2.5 for a Gaussian mean, where 𝓛(θ̃, θ₀) = μχ²ₚ/2."""

import symbound as sb
from symbound import theorems as th

p, mu, rho = 3, 0.5, 0.6
moment = th.chaining_bound(th.gaussian_mean(p), sb.Penalty.logarithmic(1)).at(mu=mu, rho=rho)
bound, true = th.excess_moment(moment).optimise(), (1 - rho * mu) ** (-p / 2)
print(th.shortfall(moment), f"the expectation is {true:.3f}", bound, sep="\n")
assert true <= float(bound)
