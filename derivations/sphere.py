"""The sphere bound: its identities in SymPy, then the bound by hand against symbound's."""

import numpy as np
import sympy as sp
from scipy.optimize import brentq, minimize_scalar
from scipy.special import hyp0f1
from scipy.stats import poisson

import symbound as sb

# The mean of exp(x·γ₁) over the sphere is ₀F₁(; p/2; x²/4): compare the series term by term.
angle = sp.Symbol("angle", real=True)
for p in (2, 3, 6):
    integrals = [
        sp.integrate(sp.cos(angle) ** (2 * k) * sp.sin(angle) ** (p - 2), (angle, 0, sp.pi))
        for k in range(3)
    ]
    for k, integral in enumerate(integrals):
        term = 1 / (sp.rf(sp.Rational(p, 2), k) * 4**k * sp.factorial(k))
        assert integral / integrals[0] / sp.factorial(2 * k) == term

# Opposite directions: with x, y ≤ A and x + y ≤ 2B, eˣ + eʸ ≤ e^A + e^(2B − A).
u, w = sp.symbols("u w", real=True)  # A − x and A − y
slack = 1 + sp.exp(-u - w) - sp.exp(-u) - sp.exp(-w)
assert sp.expand(slack - (1 - sp.exp(-u)) * (1 - sp.exp(-w))) == 0

# Fourth moments: (aᵀγ)² − |a|²/p = ⟨aaᵀ − |a|²I/p, γγᵀ − I/p⟩ for a unit γ.
a, g = sp.Matrix(sp.symbols("a:3")), sp.Matrix(sp.symbols("g:3"))
row, ray = (v * v.T - v.dot(v) * sp.eye(3) / 3 for v in (a, g))
assert sp.expand((row * ray).trace() - a.dot(g) ** 2 + a.dot(a) * g.dot(g) / 3) == 0
assert sp.expand((ray * ray).trace() - g.dot(g) ** 2 * sp.Rational(2, 3)) == 0

# One Poisson count. Here every step can be done exactly, so no sphere bound can be smaller.
mean, alpha = 60.0, 0.05
reach = mean**-0.5


def score_bound(t):
    moments = [np.exp(mean * (np.expm1(h) - h)) for h in (t * reach, -t * reach)]
    return brentq(lambda r: hyp0f1(0.5, (t * r) ** 2 / 4) - np.mean(moments) / alpha, 0, 100)


r = minimize_scalar(score_bound, bounds=(1, 5)).fun
h = np.log1p(-r * reach)  # where the slope of K reaches r on its flatter side
by_hand = -r * h / reach - mean * (np.expm1(h) - h)
bound = sb.risk_bound(sb.Model("poisson"), [[1]], [np.log(mean)], alpha, "sphere")
counts = np.arange(1, 200)
excess = counts * np.log(counts / mean) - counts + mean
missed = 1 - poisson.pmf(counts, mean)[excess <= bound.critical_value].sum()
print(f"by hand {by_hand:.4f}, certified {bound.critical_value:.4f}, exceeded {missed:.4f}")
assert by_hand <= bound.critical_value <= 1.03 * by_hand and missed <= alpha
