"""In Theorem 4.1, D² must be V*. Otherwise a small D buys any 𝔞, and the bound fails."""

import math

from scipy.stats import chi2

import symbound as sb
from symbound import theorems as th

p, mu, rho, alpha = 50, 0.5, 0.99, 0.05
a = 1e8 * (1 - mu) / (2 * mu)  # a Gaussian mean has M = a·|D(θ − θ₀)|² for D² = V*/10⁸
mass = sb.constants.penalty_mass(sb.Penalty.quadratic((1 - rho) * a), p)
printed = 2 * rho + (1 - rho) * float(sb.constants.entropy(p)) + math.log(mass)
missed = chi2.sf(2 * (printed - math.log(alpha)) / (rho * mu), p)
repaired = th.critical_value(th.quadratic_bound(th.gaussian_mean(p)).at(mu=mu, rho=rho, s=0), alpha)
print(f"promised {alpha:.0%}; with a free D the set misses {missed:.1%} of the time")
assert missed > 0.99 and chi2.sf(2 * float(repaired.optimise()), p) <= alpha
