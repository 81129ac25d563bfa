"""Example 3.2: Poisson regression when the counts are negative binomial, and not log-linear."""

import numpy as np

import symbound as sb

x = np.linspace(-1, 1, 1000)
X, means = np.column_stack([np.ones(1000), x]), 3 + x + x**2
model, truth = sb.Model("poisson"), sb.Truth(sb.Family.named("negative_binomial", size=4), means)
bound = sb.risk_bound(model, X, truth=truth, method="concave")
print(f"best fit {bound.theta0}, critical value {bound.critical_value:.3f}")
assert np.allclose(X.T @ (means - np.exp(X @ bound.theta0)), 0, atol=1e-6)  # (3.4)
excess = sb.simulate(model, X, truth=truth, replicates=300).excess
assert np.mean(excess > bound.critical_value) <= 0.05
