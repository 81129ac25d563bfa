"""The point where a strictly monotone function takes a value."""

from collections.abc import Callable

from flint import arb, ctx

from symbound.proofs.intervals import Interval
from symbound.proofs.taylor import Undefined, precision, require


def enclose_root(
    series: Callable[[arb, int], list[arb]], low: arb, high: arb, target: arb
) -> Interval:
    """Two points inside (low, high) where the function lies on opposite sides of `target`.

    `series(ball, n)` gives its Taylor coefficients. Newton steps only propose the points.
    """
    require(target.is_finite())
    bits = ctx.prec
    for working in (bits + 32, 4 * bits + 512):
        with precision(working):
            root = _newton(series, low.mid(), high.mid(), target, bits)
            for scale in (abs(root), arb(1)):
                step = scale * arb(2) ** (4 - bits)
                left, right = (root - step).mid(), (root + step).mid()
                if low < left and right < high:
                    a, b = (series(end, 1)[0] - target for end in (left, right))
                    if a < 0 < b or b < 0 < a:
                        return Interval(left, right)
    raise Undefined


def _newton(
    series: Callable[[arb, int], list[arb]], low: arb, high: arb, target: arb, bits: int
) -> arb:
    point, last = _between(low, high), arb.pos_inf()
    for _ in range(100 + bits):
        value, slope = series(point, 2)
        step = (value - target) / slope
        if not step.is_finite():
            break
        if step.contains(0) or abs(step) < abs(point) * arb(2) ** -bits:
            return (point - step).mid()
        low, high = (low, point) if step > 0 else (point, high)
        guess, middle = (point - step).mid(), _between(low, high)
        # A step that crawls, or leaps past the next doubling of an open bracket, is not taken.
        near = (low + high).is_finite() or abs(step) < abs(middle - point)
        point = guess if near and low < guess < high and abs(step) < last / 2 else middle
        last = abs(step)
    return point


def _between(low: arb, high: arb) -> arb:
    if low.is_finite() and high.is_finite():
        return ((low + high) / 2).mid()
    if low.is_finite():
        return (low + 1 + abs(low)).mid()
    return (high - 1 - abs(high)).mid() if high.is_finite() else arb(0)
