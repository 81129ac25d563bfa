"""The finite-set bound is attained when exp 𝒴 is N at one random point and 0 at the others."""

import math

import sympy as sp
from scipy.integrate import quad
from scipy.stats import norm

from symbound import theorems as th

count = 50
bound = th.finite_bound(count)
print(bound)
assert bound.at(rho=1).exact == sp.log(count)
# For independent 𝒴 = ξ − ½ it has room to spare.
moment = quad(
    lambda x: math.exp(x - 0.5) * count * norm.pdf(x) * norm.cdf(x) ** (count - 1), -3, 12
)
assert math.log(moment[0]) <= float(bound.at(rho=1))
