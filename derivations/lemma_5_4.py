"""Lemma 5.4: a maximum is at most ν times the integral of local maxima. f = exp(−υ²), ν = 2."""

import math

from scipy.integrate import quad

from symbound import theorems as th

volume = th.field_volume("v**2", {"v": "[-4, 4]"}, ball_measure=0.5, reach=0.5, epsilon=0.75)
bound = volume.at(rho=1)
integral = quad(lambda v: math.exp(-(max(abs(v) - 0.5, 0) ** 2)) / 0.5, -4, 4)[0]
print(f"the logarithm of the integral is {math.log(integral):.3f}; {bound}")
assert 2 * integral >= 1 and math.log(integral) <= float(bound) <= math.log(integral) + 0.1
