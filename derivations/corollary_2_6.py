"""Corollary 2.6 for a Gaussian mean: the miss probability, and its inverse."""

import math

from scipy.stats import chi2

from symbound import theorems as th

p, z = 2, 15
moment = th.quadratic_bound(th.gaussian_mean(p)).at(s=0)
bound = th.miss_probability(moment, z).optimise()
print(bound)
assert chi2.sf(2 * z, p) <= float(bound) < 0.05
tuning = {name: bound.tuning[name] for name in ("mu", "rho", "epsilon")}
assert math.isclose(th.critical_value(moment, float(bound)).at(**tuning), z)
