"""Theorem 5.3 for the field 𝒴(υ) = σ(ξ₁·cos υ + ξ₂·sin υ) − σ²/2 on [0, 2π], with 𝔇 = σ|υ − υ′|."""

import math

from scipy.integrate import quad

from symbound import theorems as th

sigma, epsilon = 4, 0.6
reach = 0.1  # a ball of radius 2ε/3 is an interval, from `reach` to twice that in length
volume = th.field_volume(0, {"v": "[0, 2*pi]"}, ball_measure=reach, reach=reach, epsilon=epsilon)
bound = th.global_bound(th.local_entropy("x + 1"), "oo", volume, ratio=2).at(rho=0.8)
moment = quad(lambda x: math.exp(0.8 * (sigma * x - sigma**2 / 2) - x**2 / 2) * x, 0, 30)  # x = |ξ|
print(f"log Q = {math.log(moment[0]):.3f}; {bound}")
assert math.log(moment[0]) <= float(bound)
