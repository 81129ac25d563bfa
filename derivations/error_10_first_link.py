"""In Lemma 5.2 the chain's first link can be 2ε long.

With independent standard normals, ζ(υ♯) = −ξ, ζ(υ°) = 0 and ζ(υⱼ) = √(1 − c²/2)·ξ + c·ηⱼ/√2. All
lie within ε = 1 of υ°, and the υⱼ are c apart.
"""

import math

from scipy.integrate import quad
from scipy.stats import norm

from symbound import theorems as th

count, c, lam = 1000, 1 / 8, 20
entropy = 7 / 8 * math.log(3) + math.log(count + 2) / 8  # three balls are enough down to radius c


def log_moment(t):
    """log E exp{t·maxⱼ ζ(υⱼ, υ♯)}."""
    slope = t * c / math.sqrt(2)
    top = quad(
        lambda x: math.exp(slope * x) * count * norm.pdf(x) * norm.cdf(x) ** (count - 1), 0, 12
    )
    return (t * (1 + math.sqrt(1 - c**2 / 2))) ** 2 / 2 + math.log(top[0])


printed = entropy + 2 * lam**2
print(f"true at least {log_moment(lam):.2f}, printed bound {printed:.2f}")
assert (round(log_moment(lam), 2), round(printed, 2)) == (802.83, 801.83)
assert log_moment(2 * lam / 3) <= float(th.chaining_moment(entropy, lam).at(lam=lam))
