"""Lemma 3.1: λ* for a Poisson design, against the exact cumulant function of the gradient."""

import numpy as np

import symbound as sb
from symbound import theorems as th

rng = np.random.default_rng(0)
X = np.column_stack([np.ones(200), rng.uniform(-1, 1, 200)])
means = np.exp(X @ [1, 0.5])
scales = np.sqrt(2 * means)  # with these, (3.5) holds up to λ₁* = 0.8966·min 𝔫
assert sb.prove("exp(h) - 1 - h <= h**2", where={"h": "[-1.7932, 1.7932]"}).status == "proved"
bound = th.gradient_range(X, scales, 0.8966 * scales.min())
print(bound)
for angle in np.linspace(0, 2 * np.pi, 100):
    projection = X @ [np.cos(angle), np.sin(angle)]
    h = 2 * float(bound) * projection / np.linalg.norm(scales * projection)
    assert means @ (np.expm1(h) - h) <= 2 * float(bound) ** 2
