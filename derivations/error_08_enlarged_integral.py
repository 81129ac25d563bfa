"""The integral (2.2) must run over Θ enlarged by the local radius. Example 2.1 on a short Θ."""

import math

from scipy.integrate import quad
from scipy.stats import norm

import symbound as sb
from symbound import theorems as th

width = 0.02  # with pen = 0, V = 1, ρ = ½ and ε = 1
volume = math.log(width / float(sb.constants.ball_volume(1)))
printed = math.exp(1 + float(sb.constants.entropy(1)) / 2 + volume)
process = th.Process(0, 1, {"theta": (-width / 2, width / 2)}, 0, "oo", cumulant="h**2/2")
repaired = math.exp(th.variable_bound(process, 0, largest_epsilon=1).at(rho=0.5, epsilon=1))
true = 2 * quad(lambda y: math.exp(y * width / 4) * norm.pdf(y), 0, 12)[0]  # or slightly less
print(
    f"the expectation is between 1 and {true:.3f}; printed {printed:.3f}, repaired {repaired:.3f}"
)
assert round(printed, 3) == 0.054 and repaired >= true
