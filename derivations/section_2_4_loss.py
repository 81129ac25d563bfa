"""Section 2.4: polynomial loss for a Gaussian mean at μ = ½, where |u|² = χ²ₚ/4 and 𝔞² = ½."""

import math

from scipy.stats import chi2

from symbound import theorems as th

p = 3
setting = th.Setting(p, "oo", identifiability=0.5)
tail = th.loss_probability(setting, 25).optimise()
print(tail)
assert chi2.sf(8 * 25, p) <= float(tail) < 0.05
radius = th.concentration_radius(setting, 0.05).optimise()
print(radius)
assert math.sqrt(chi2.isf(0.05, p) / 4) <= float(radius) < math.sqrt(25 / 0.5)
for power in (1, 2, 40):
    true = 2 ** (-power / 2) * math.gamma((p + power) / 2) / math.gamma(p / 2)
    bound = th.loss_moment(setting, power).optimise()
    print(f"{bound}; the moment is {true:.4g}")
    assert true <= float(bound)
