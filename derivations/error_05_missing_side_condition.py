"""Theorems 2.8, 3.3 and 4.1 take ε² = (1 − ρ)/ρ, which needs ρ ≤ λ*²/(1 + λ*²).

N is Poisson(m) and 𝓛(t) = tN − m(eᵗ − 1) − aVt² with V = 2m, so that M = pen = aVt².
"""

import math

import numpy as np
from scipy.stats import poisson

import symbound as sb
from symbound import theorems as th

m, a, rho = 1e-12, 1e6, 0.99999
counts = np.arange(100_000)
t = np.log(np.maximum(counts, m) / m)  # any t gives a lower bound on the supremum
top = counts * t - m * np.expm1(t) - 2 * m * a * t**2
at_least = np.log(np.exp(poisson.logpmf(counts, m) + rho * top).sum())
mass = 1 + math.sqrt(math.pi / ((1 - rho) * a)) / 2
printed = 2 * rho + (1 - rho) * float(sb.constants.entropy(1)) + math.log(mass)
print(f"log Q is at least {at_least:.3f}; the printed bound is {printed:.3f}")
assert at_least > 3.64 and round(printed, 3) == 2.247

moment = th.quadratic_bound(th.Setting(1, 0.8966 * math.sqrt(2 * m), a)).at(rho=rho, s=0)
try:
    moment.at(epsilon=math.sqrt((1 - rho) / rho))
except sb.NotCertified as error:
    print(error)
else:
    raise AssertionError("the paper's epsilon must be refused")
assert float(moment.optimise()) >= at_least
