"""Theorem 5.1 for 𝒴(υ) = ξυ − υ²/2 on the ball |υ| ≤ 2ε/3, with the constant penalty 1."""

import math

from scipy.integrate import quad
from scipy.stats import norm

import symbound as sb
from symbound import theorems as th

rho, epsilon = 0.6, 1.5
bound = th.local_bound(sb.constants.entropy(1), "oo", least_penalty=1).at(rho=rho, epsilon=epsilon)


def integrand(xi):
    best = min(xi, 2 * epsilon / 3)
    return math.exp(rho * (xi * best - best**2 / 2 - 1)) * norm.pdf(xi)


true = math.log(2 * quad(integrand, 0, 15)[0])
print(f"the logarithm is {true:.3f}; {bound}")
assert true <= float(bound)
