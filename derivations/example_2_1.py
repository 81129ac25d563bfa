"""Example 2.1: for one Gaussian observation E exp sup 𝓛 is infinite, and a penalty mends that."""

import sympy as sp

import symbound as sb
from symbound import theorems as th

y, rho, a = sp.Symbol("y", real=True), sp.Rational(1, 2), sp.Rational(1, 4)
density = sp.exp(-(y**2) / 2) / sp.sqrt(2 * sp.pi)
assert sp.integrate(sp.exp(y**2 / 2) * density, (y, -sp.oo, sp.oo)) == sp.oo
# With pen = aθ², the supremum of Yθ − θ²/2 − pen is Y²/(2 + 4a).
true = sp.log(sp.integrate(sp.exp(rho * y**2 / (2 + 4 * a)) * density, (y, -sp.oo, sp.oo)))
penalty = sb.Penalty.quadratic(f"{a}*rho*epsilon**2")
bound = th.chaining_bound(th.Setting(1, "oo"), penalty).at(rho=rho).optimise()
print(f"log Q = {float(true):.4f}; {bound}")
assert true <= float(bound)
