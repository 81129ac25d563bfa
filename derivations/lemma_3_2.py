"""Lemma 3.2 for one Poisson row with θ₀ = 0 and V₁ = 2, on Θ₀ = [−0.3, 0.3]."""

import symbound as sb
from symbound import theorems as th

mu = 0.25
# There ½d″ ≥ exp(−0.3)/2 and ½s² ≤ exp(0.3μ)/2.
bound = th.regression_identifiability("exp(-0.3)/8", f"exp(0.3*{mu})/4", mu)
rate = f"{mu}*(exp(theta) - 1) - (exp({mu}*theta) - 1)"
claim = f"{rate} >= {bound.decimal(6)}*2*{mu}**2*theta**2"
print(bound, claim, sep="\n")
assert sb.prove(claim, where={"theta": "[-0.3, 0.3]"}).status == "proved"
