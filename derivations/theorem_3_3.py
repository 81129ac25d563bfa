"""Theorem 3.3 for logistic regression on two groups, against exact enumeration."""

import numpy as np
from scipy.stats import binom

import symbound as sb

X, trials, theta0 = np.array([[1.0, 0], [1, 1]]), 2000, np.array([0.3, -0.8])
counts, model = np.arange(1, trials), sb.Model("binomial")
parts = []  # the model is saturated, so the excess is a sum over the groups
for mean in 1 / (1 + np.exp(-X @ theta0)):
    rest = trials - counts
    excess = counts * np.log(counts / (trials * mean)) + rest * np.log(rest / (trials * (1 - mean)))
    parts.append((excess, binom.pmf(counts, trials, mean)))
(first, chance), (second, other) = parts
for method in ("chaining", "concave"):
    z = sb.risk_bound(model, X, theta0, method=method, trials=[trials] * 2).critical_value
    missed = 1 - chance @ (first[:, None] + second <= z) @ other
    print(f"{method}: critical value {z:.3f}, exceeded with probability {missed:.1e}")
    assert missed <= 0.05
