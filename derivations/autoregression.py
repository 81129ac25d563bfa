"""Section 2 for dependent data: Yₜ = θYₜ₋₁ + eₜ with Y₀ = 0 and standard normal eₜ."""

import math

import numpy as np
import sympy as sp

from symbound import theorems as th

n, theta0, mu = 2000, sp.Rational(1, 5), sp.Rational(1, 2)
theta, h = sp.symbols("theta h", real=True)

# E exp 𝓛 = det(μA(θ) + (1 − μ)A(θ₀))^(−½), where A(θ) is the tridiagonal precision matrix.
# From the last row up, its pivots are 1 and then a − b²/pivot, each at least a − b² = 1 + spread.
a, b = 1 + mu * theta**2 + (1 - mu) * theta0**2, mu * theta + (1 - mu) * theta0
spread = mu * (1 - mu) * (theta - theta0) ** 2
rate = (n - 1) * sp.log(1 + spread) / 2

# ∇ζ is μ times a centred quadratic form in e. Its matrix has a spectral norm of at most `size`, and
# twice its squared Frobenius norm is at most `variance`; its cumulant function follows.
c, width = 1 / (1 - theta0), sp.Rational(3, 10)  # the region keeps |θ − θ₀| ≤ width
size = mu * c * (1 + width * c)
variance = mu**2 * n / (1 - theta0**2) * (1 + sp.Rational(3, 2) * abs(theta - theta0) * c) ** 2
cumulant = variance * h**2 / (2 * (1 - 2 * size * abs(h)))

region = {"theta": (theta0 - width, theta0 + width)}
process = th.Process(rate, 1.25 * variance, region, theta0, 1.4, cumulant, scale=mu)
setting = th.verify(process)
z = th.critical_value(th.quadratic_bound(setting).at(s=0)).optimise()
print(*setting.conditions, z, sep="\n")

# The rate against the exact determinant, by its pivots, and then a simulation.
for point in region["theta"]:
    diagonal, off, pivot, exact = float(a.subs(theta, point)), float(b.subs(theta, point)), 1, 0
    for _ in range(n - 1):
        pivot = diagonal - off**2 / pivot
        exact += math.log(pivot) / 2
    assert 0.7 * exact <= rate.subs(theta, point) <= exact
rng, y, squares, products = np.random.default_rng(0), np.zeros(500), 0, 0
for _ in range(n):
    noise = rng.normal(size=500)
    squares, products, y = squares + y**2, products + y * noise, float(theta0) * y + noise
assert np.mean(products**2 / (2 * squares) > float(z)) <= 0.05
