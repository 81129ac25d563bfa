"""Theorem 4.1 for the Gaussian single-index model with g = tanh, on a stated region."""

import numpy as np

import symbound as sb

rng = np.random.default_rng(0)
X, theta0 = rng.uniform(-1, 1, (2000, 2)), np.array([0.5, -0.3])
model = sb.Model("gaussian", sb.Link.from_natural("tanh(eta)"))
region = [(centre - 0.3, centre + 0.3) for centre in theta0]
bound = sb.risk_bound(model, X, theta0, method="chaining", dispersion=0.25, region=region)
print(f"critical value {bound.critical_value:.3f}, radius {bound.radius:.3f}")
excess = sb.simulate(model, X, theta0, replicates=200, dispersion=0.25).excess
assert np.mean(excess > bound.critical_value) <= 0.05  # the excess on the region is no larger
