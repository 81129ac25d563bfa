"""Lemma 5.6 for ζ(υ) = ξ·exp(υ), where H(υ) = exp(υ) and an increment is Gaussian."""

import math

from symbound import theorems as th

process = th.Process(0, "exp(2*v)", {"v": "[0, 1]"}, 0, 3, cumulant="exp(2*v)*h**2/2")
distance, bound = th.path_distance(process, 0, 1), th.increment_moment(process, 0, 1).at(t=3)
print(distance, bound, sep="\n")
assert 1 <= float(distance) / math.sqrt((math.e**2 - 1) / 2) <= 1.001
assert (3 * (math.e - 1)) ** 2 / 2 <= float(bound)
