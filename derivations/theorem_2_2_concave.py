"""The bounds without entropy, for 𝓛 + M = ξᵀu − |u|²/2 with a standard normal ξ and pen = a|u|²."""

import math

import symbound as sb
from symbound import theorems as th

p, rho, a = 5, 0.7, 0.4
true = -p / 2 * math.log(1 - rho / (1 + 2 * a))  # the supremum is |ξ|²/(2 + 4a)
setting = th.Setting(p, lambda_star=2, identifiability=a, linear=True)
penalty = sb.Penalty.quadratic(f"{a}*rho*epsilon**2")
gaussian = th.quadratic_bound(setting, "concave").at(rho=rho, s=0)
uniform = th.concave_bound(setting, penalty).at(rho=rho).optimise()
chained = th.chaining_bound(setting, penalty).at(rho=rho).optimise()
print(f"log Q = {true:.3f}", gaussian, uniform, chained, sep="\n")
assert true <= float(gaussian) <= float(uniform) <= float(chained)
