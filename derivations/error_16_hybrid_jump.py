"""The hybrid penalty of Remark 2.1 jumps down at its radius, so no profile ϰ describes it."""

import math

from scipy.integrate import quad

import symbound as sb

delta, radius = 1, 3  # with p = ε = 1, so that ρ·pen is δu² inside and 2·log(|u| + 2) outside
inner, outer = delta * radius**2, 2 * math.log(radius + 2)
quadratic = float(sb.constants.penalty_mass(sb.Penalty.quadratic(delta), 1))


def local_maximum(x):
    """The supremum of exp(−ρ·pen) within 1 of x."""
    inside = math.exp(-delta * max(x - 1, 0) ** 2) if x - 1 <= radius else 0
    return max(inside, (max(x - 1, radius) + 2) ** -2 if x + 1 > radius else 0)


true = quad(local_maximum, 0, 4, points=[1, 2])[0] + quad(local_maximum, 4, math.inf)[0]
repaired = float(sb.constants.penalty_mass(sb.Penalty.hybrid(delta, radius), 1))
print(f"rho*pen drops from {inner} to {outer:.2f}")
print(f"volume factor: quadratic {quadratic:.3f}, true {true:.3f}, repaired {repaired:.3f}")
assert outer < inner and quadratic < true <= repaired
