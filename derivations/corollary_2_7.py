"""Corollary 2.7 for a Gaussian mean with Hessian H and μ = ½, where D² = H/8."""

from scipy.stats import chi2

from symbound import theorems as th

p, z = 4, 30
moment = th.quadratic_bound(th.gaussian_mean(p)).at(mu=0.5)
bound = th.deviation_probability(moment, z, level=100).optimise()
print(bound)
assert chi2.sf(8 * z, p) <= float(bound) < 0.05
