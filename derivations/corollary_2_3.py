"""Corollary 2.3 and 𝔷(A), for the mean of 100 standard normals at μ = ½."""

import math

from scipy.stats import norm

import symbound as sb
from symbound import theorems as th

process = th.Process("100*theta**2/8", 25, {"theta": "[-5, 5]"}, 0, "oo", "25*h**2/2", scale=0.5)
moment = th.chaining_bound(th.verify(process), sb.Penalty.logarithmic(1)).at(rho=0.7, epsilon=0.5)
box = {"theta": "[-1.2, 1.5]"}
gap, probability = th.rate_gap(moment, box), th.exit_probability(moment, box)
print(gap, probability, sep="\n")
at_edge = 100 * 1.2**2 / 8 - 2 / 0.7 * math.log(5 * 1.2 / 0.5 + 2)  # M − pen
assert at_edge - 0.01 <= float(gap) <= at_edge
assert norm.cdf(-12) + norm.sf(15) <= float(probability) < 0.01
