"""Lemma 3.2 needs Θ₀ to be star-shaped about θ₀. One Bernoulli row, θ₀ = −4 and Θ₀ = {0}."""

import symbound as sb
from symbound import theorems as th

formulas = sb.Model("binomial", "logit").formulas
scale, a1, a_squared, mu = 1 / 4, 1 / 4, 1 / 2, 1 / 2  # scale is 𝔫², and so V₁


def at(formula, eta):
    values = {"eta": eta, "eta0": -4, "mu": mu}
    return float(formula.subs({name: values[name.name] for name in formula.free_symbols}))


assert at(formulas.variance, 0) / 2 >= 2 * a1 * scale  # the printed hypotheses hold on Θ₀
assert at(formulas.variance, -4 + mu * 4) / 2 <= a_squared * scale and mu <= a1 / a_squared
claimed = a_squared * mu**2 * scale * 4**2
print(f"M = {at(formulas.rate, 0):.3f}, claimed to be at least {claimed}")
assert round(at(formulas.rate, 0), 3) == 0.229 and claimed == 0.5
assert "star-shaped" in th.regression_identifiability(a1, a_squared, mu).assumptions[0]
