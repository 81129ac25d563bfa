"""The condition on λ* in Section 4 leaves out |g′|. One Poisson(1) row with g(t) = 10t."""

import math

from symbound import theorems as th

scale, slope = math.sqrt(2), 10
lambda_1 = 0.8966 * scale
printed = lambda_1 * math.sqrt(scale**2 * slope**2) / scale
repaired = float(th.gradient_range([[slope]], scale, lambda_1))


def holds(lam):
    """(ED) at λ, from the Poisson cumulant function."""
    h = 2 * lam / scale
    return math.expm1(h) - h <= 2 * lam**2


print(f"printed {printed:.2f}, true {repaired:.3f}")
assert holds(repaired) and not holds(1.001 * repaired) and not holds(printed)
