"""Local entropy from a covering-number function, for a Euclidean ball and for a larger class."""

import math

import symbound as sb
from symbound import theorems as th

ball = th.local_entropy("(1 + 2*x)**3")
print(ball)
assert ball.decimal(40) == sb.constants.entropy(3, "volumetric").decimal(40)
smooth = th.local_entropy("exp(sqrt(x))")  # as for twice differentiable functions
print(smooth)
assert math.isclose(smooth, 1 + math.sqrt(2))  # the geometric series of 2^(−k/2)
