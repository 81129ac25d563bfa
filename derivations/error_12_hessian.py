"""The Hessian of M in Section 4 has a stray μ and a wrong sign. Gaussian, g = sin, f = θ₀ = 0."""

import math

import sympy as sp

import symbound as sb

theta, mu = sp.Symbol("theta"), sp.Rational(1, 10)
g = sp.sin(theta)
rate = -((mu * g) ** 2) / 2 + mu * g**2 / 2
printed = mu * (g.diff() ** 2 + mu * (g + mu * g) * g.diff(theta, 2)) - mu**2 * g.diff() ** 2
printed, true = (float(formula.subs(theta, 1)) for formula in (printed, rate.diff(theta, 2)))
hessian = sb.Model("gaussian", sb.Link.from_natural("sin(eta)")).formulas.rate_hessian
values = {"eta": 1, "eta0": 0, "mu": mu}
derived = float(hessian.subs({name: values[name.name] for name in hessian.free_symbols}))
print(f"at theta = 1: printed {printed:+.4f}, true {true:+.4f}")
assert (round(printed, 4), round(true, 4)) == (0.0185, -0.0375) and math.isclose(derived, true)
