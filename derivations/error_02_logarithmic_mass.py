"""The printed 𝔓*₂ = p/δ is an upper bound, and so safe; the value is p·B(p, δ)."""

import sympy as sp

import symbound as sb

p, delta = 5, 1
t = sp.Symbol("t", positive=True)
integral = p * sp.integrate((t + 1) ** (-p - delta) * t ** (p - 1), (t, 0, sp.oo))
mass = sb.constants.penalty_mass(sb.Penalty.logarithmic(delta), p)
print(f"printed {p / delta}, true {mass.exact}")
assert mass.exact == integral == 1
