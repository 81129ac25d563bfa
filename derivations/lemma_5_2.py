"""Lemma 5.2 for ζ(υ) = ξυ on [−r, r] with υ♯ = −r, where sup ζ(υ, υ♯) = 2r·max(ξ, 0)."""

import math

from scipy.stats import norm

import symbound as sb
from symbound import theorems as th

bound = th.chaining_moment(sb.constants.entropy(1), "oo")
print(bound)
for lam in (0.1, 1, 10):
    t = 4 * lam / 3
    assert math.log(0.5 + math.exp(t**2 / 2) * norm.cdf(t)) <= float(bound.at(lam=lam))
