"""Lemma 5.7 for H(υ) = exp(υ), where 𝔇²(0, υ) = υ·(exp(2υ) − 1)/2."""

import math

from symbound import theorems as th

process, epsilon = th.Process(0, "exp(2*v)", {"v": "[-1, 1]"}, 0, "oo"), 0.2
radii = [radius.at(epsilon=epsilon) for radius in th.ellipsoid_radii(th.variance_ratio(process))]
print(*radii, sep="\n")
inner, outer = map(float, radii)
for side in (-1, 1):
    near, far = (math.sqrt(v * math.expm1(2 * v) / 2) for v in (side * inner, side * outer))
    assert near <= epsilon <= far
