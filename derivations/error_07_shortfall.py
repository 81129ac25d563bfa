"""In Theorem 2.8, 𝔟(𝔯) is not 0. For a Gaussian mean it equals (1 − s)𝔯."""

import sympy as sp

from symbound import theorems as th

s, level, curvature = sp.Rational(1, 4), 8, sp.Rational(1, 2)
u = sp.Symbol("u", real=True)
rate, penalty = curvature * u**2, (1 - s) * curvature * u**2
true = sp.maximum(level + penalty - rate, u, sp.Interval(sp.sqrt(level / curvature), sp.oo))
found = th.shortfall(th.quadratic_bound(th.Setting(1, "oo", curvature)), level)
print(f"printed 0; true {true}; in general {found}")
assert found.at(s=s, rho=0.5, epsilon=1).exact == true == 6
