"""Theorem 2.8 for a concave L that is identifiable only near θ₀: the log-odds of 400 fair coins."""

import math

import sympy as sp

import symbound as sb
from symbound import theorems as th

n, mu, reach = 400, 0.6, 0.8
formula = sb.Model("binomial", "logit").formulas.rate
values = {"eta": sp.Symbol("theta"), "eta0": 0, "mu": sp.Rational(str(mu))}
rate = n * formula.subs({name: values[name.name] for name in formula.free_symbols})
variance = f"{mu}**2*{n}/4"  # by Hoeffding's lemma, with no limit on λ
process = th.Process(rate, variance, {"theta": (-reach, reach)}, 0, "oo", scale=mu, linear=True)
z = th.local_critical_value(th.verify(process), radius=4.79, method="concave").optimise()

excess = [sum(c * math.log(2 * c / n) for c in (k, n - k) if c) for k in range(n + 1)]
missed = sum(math.comb(n, k) for k in range(n + 1) if excess[k] > float(z)) / 2**n
print(f"{z}; by enumeration it is exceeded with probability {missed:.1e}")
assert missed <= 0.05
