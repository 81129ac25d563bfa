"""With the printed minus sign in pen₂, Example 2.1 breaks Theorem 2.2 (ρ = ½, ε = δ = 1)."""

import math

import numpy as np
from scipy.stats import norm

import symbound as sb
from symbound import theorems as th

theta, y = np.linspace(0, 25, 2501), np.linspace(0, 15, 601)[:, None]


def expectation(sign):
    """E exp sup ρ[Yθ − θ²/2 − pen], for ρ·pen = sign·2·log(|θ| + 2); it is even in Y."""
    top = ((y * theta - theta**2 / 2) / 2 - sign * 2 * np.log(theta + 2)).max(axis=1)
    return 2 * np.trapezoid(np.exp(top) * norm.pdf(y[:, 0]), y[:, 0])


printed = math.exp(1 + float(sb.constants.entropy(1)) / 2)
moment = th.chaining_bound(th.Setting(1, "oo"), sb.Penalty.logarithmic(1)).at(rho=0.5, epsilon=1)
print(f"minus sign: expectation {expectation(-1):.2f}, printed bound {printed:.2f}")
print(f"plus sign: expectation {expectation(+1):.2f}, repaired bound {math.exp(moment):.2f}")
assert (round(expectation(-1), 2), round(printed, 2)) == (19.75, 5.44)
assert expectation(+1) <= math.exp(moment)
