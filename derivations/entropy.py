"""The bounds on ℚ_p, against their series summed term by term."""

import math

import symbound as sb

for p in (2, 5, 10):
    volume = float(sb.constants.ball_volume(p))
    density = volume * math.sqrt(p + 1) * (p * (p + 2) / (12 * (p + 1))) ** (p / 2)
    for method, factor, base in [("volumetric", 1, 2), ("lattice", density, 1)]:
        terms = (math.log(factor) + p * math.log(1 + base * 2**k) for k in range(1, 80))
        series = sum(term / 2**k for k, term in enumerate(terms, 1))
        print(f"p = {p}, {method}: {sb.constants.entropy(p, method)}")
        assert math.isclose(sb.constants.entropy(p, method), series)
    assert float(sb.constants.entropy(p, "lower")) < float(sb.constants.entropy(p))
assert math.isclose(sb.constants.entropy(1), sum(math.log(2**k) / 2**k for k in range(1, 80)))
