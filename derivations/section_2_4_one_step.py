"""Section 2.4: one Newton step from a rough estimate, for the log of a Poisson mean with θ₀ = 0."""

import math

from symbound import theorems as th

mean, start = 1.02, 0.2  # the sample mean, and an estimate within 0.2 of θ₀
improved = float(th.one_step(f"{mean}*theta - exp(theta)", {"theta": start})["theta"])
efficient = (mean - 1) / math.exp(start)
remainder = th.one_step_remainder(start, lipschitz=f"exp({start})", curvature=f"exp({start})")
print(f"{start} becomes {improved:.4f}, and the efficient term is {efficient:.4f}; {remainder}")
assert 0.9 * float(remainder) <= abs(improved - efficient) <= float(remainder)
