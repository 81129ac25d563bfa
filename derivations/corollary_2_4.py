"""Corollary 2.4 for a Gaussian mean, where M(θ̃, θ₀) = μ(1 − μ)χ²ₚ/2."""

from scipy.stats import chi2

import symbound as sb
from symbound import theorems as th

p, mu, level = 3, 0.5, 25
setting = th.Setting(p, "oo", identifiability=(1 - mu) / (2 * mu))
for moment in (th.quadratic_bound(setting), th.chaining_bound(setting, sb.Penalty.logarithmic(1))):
    bound = th.concentration_probability(moment, level).optimise()
    print(bound)
    assert chi2.sf(2 * level / (mu * (1 - mu)), p) <= float(bound) < 0.05
