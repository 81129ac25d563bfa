"""Remark 2.1: the hybrid penalty, for 𝓛 + M = ξᵀu − |u|²/2 and a standard normal ξ."""

import numpy as np
from scipy.stats import chi2

import symbound as sb
from symbound import theorems as th

p, rho, epsilon, delta, radius = 2, 0.8, 1, 0.5, 4
u, length = np.linspace(0, 30, 1501), np.linspace(0, 25, 501)  # |u| and |ξ|
height = np.where(u <= radius, delta * (u / epsilon) ** 2, (p + 1) * np.log(u + 2))
top = (rho * (length[:, None] * u - u**2 / 2) - height).max(axis=1)
true = np.log(np.trapezoid(np.exp(top) * chi2.pdf(length**2, p) * 2 * length, length))
setting, penalty = th.Setting(p, "oo", linear=True), sb.Penalty.hybrid(delta, radius)
for theorem in (th.chaining_bound, th.concave_bound):
    bound = theorem(setting, penalty).at(rho=rho, epsilon=epsilon)
    print(f"log Q = {true:.3f}; {bound}")
    assert true <= float(bound)
