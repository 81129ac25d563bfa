"""The printed 𝔓*₁ keeps only the first and last terms of a binomial sum."""

import math

from scipy.integrate import quad

import symbound as sb

for p, printed_value, true_value in [(2, 2, 3.772), (10, 121, 5851.1)]:
    printed = 1 + math.pi ** (p / 2) / float(sb.constants.ball_volume(p))
    integral = 1 + quad(lambda t, p=p: p * math.exp(-((t - 1) ** 2)) * t ** (p - 1), 1, 30)[0]
    mass = sb.constants.penalty_mass(sb.Penalty.quadratic(1), p)
    print(f"p = {p}, delta = 1: printed {printed:.1f}, true {mass.exact} = {mass.decimal(6)}")
    assert math.isclose(float(mass), integral) and printed < integral
    assert math.isclose(printed, printed_value) and math.isclose(integral, true_value, rel_tol=2e-4)
