"""Find the radius at which a bound that grows with it passes a target."""

import math
from collections.abc import Callable

_TRIES = 24


def first_above(
    bound: Callable[[float], float], target: float, start: float, power: int
) -> float | None:
    """A radius, near the least, with bound(radius) > target; None if the bound stalls short of it.

    `bound` grows no faster than radius**power, and is not positive where nothing is known.
    """
    target *= 1 + 1e-4  # so that another machine's rounding reaches the same verdict
    low, low_value, high, found = 0.0, 0.0, math.inf, None
    radius, growth = start, float(power)
    for _ in range(_TRIES):
        value = bound(radius)
        if value > target:
            high = found = radius
        elif value > low_value:
            if low:
                growth = max(math.log(value / low_value) / math.log(radius / low), power / 16)
            low, low_value = radius, value
        else:
            high = radius
        if (found == radius and value < 1.01 * target) or high < 1.01 * low:
            break
        if value > low_value or low == radius:
            radius *= min((1.002 * target / value) ** (1 / growth), 4.0)
        if not low < radius < high:
            radius = math.sqrt(low * high) if low else high / 2
    return found
