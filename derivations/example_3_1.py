"""Example 3.1: least squares when the mean is not linear and the errors are only sub-Gaussian."""

import numpy as np

import symbound as sb

x = np.linspace(-1, 1, 100)
X, means = np.column_stack([np.ones(100), x]), np.exp(x)
truth = sb.Truth.sub_gaussian(means, scale=1)
bound = sb.risk_bound(sb.Model("gaussian"), X, truth=truth, dispersion=1, method="concave")
print(f"best linear fit {bound.theta0}, critical value {bound.critical_value:.3f}")
assert np.allclose(bound.theta0, np.linalg.lstsq(X, means)[0])

signs = np.random.default_rng(0).choice([-1, 1], (2000, 100))  # errors that meet the scale 1
excess = ((signs @ np.linalg.qr(X)[0]) ** 2).sum(axis=1) / 2
assert np.mean(excess > bound.critical_value) <= 0.05
