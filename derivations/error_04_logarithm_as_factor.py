"""Theorem 2.8 defines 𝔔(ρ, s) as a logarithm and then uses it as a factor."""

import math

from scipy.stats import chi2

import symbound as sb
from symbound import theorems as th

p, mu, rho, alpha = 50, 0.5, 0.9, 0.05
a = (1 - mu) / (2 * mu)  # for a Gaussian mean, whose 𝓛(θ̃, θ₀) is μχ²/2
mass = 1 + (math.pi / ((1 - rho) * a)) ** (p / 2) / float(sb.constants.ball_volume(p))
printed = 2 * rho + (1 - rho) * float(sb.constants.entropy(p)) + math.log(mass)
missed = chi2.sf(2 * math.log(printed / alpha) / rho / mu, p)
moment = th.quadratic_bound(th.gaussian_mean(p)).at(mu=mu, rho=rho, s=0)
repaired = chi2.sf(2 * float(th.critical_value(moment, alpha).optimise()), p)
print(f"promised {alpha:.0%}; the printed set misses {missed:.0%}, the repaired one {repaired:.0e}")
assert round(missed, 2) == 0.94 and repaired <= alpha
