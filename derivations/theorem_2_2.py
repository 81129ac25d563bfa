"""Theorem 2.2 with each kind of profile, for 𝓛 + M = ξᵀu − |u|²/2 and a standard normal ξ."""

import numpy as np
from scipy.stats import chi2

import symbound as sb
from symbound import theorems as th

p, rho, epsilon = 3, 0.7, 0.8
u, length = np.linspace(0, 30, 1501), np.linspace(0, 25, 501)  # |u| and |ξ|
for penalty, height in [
    (sb.Penalty.quadratic(0.5), 0.5 * (u / epsilon) ** 2),
    (sb.Penalty.logarithmic(1), (p + 1) * np.log(u / epsilon + 2)),
    (sb.Penalty.from_profile("exp(-t)"), u / epsilon + 1),
]:
    top = (rho * (length[:, None] * u - u**2 / 2) - height).max(axis=1)
    true = np.log(np.trapezoid(np.exp(top) * chi2.pdf(length**2, p) * 2 * length, length))
    bound = th.chaining_bound(th.Setting(p, lambda_star=2), penalty).at(rho=rho, epsilon=epsilon)
    print(f"{penalty}: log Q = {true:.3f}; {bound}")
    assert true <= float(bound)
