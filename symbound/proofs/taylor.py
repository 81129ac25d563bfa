"""Taylor arithmetic on balls.

A series made from `variable(ball, n)` holds f^(k)(x)/k! for k < n and every x in the ball. Where a
function is not analytic on the whole ball, it raises Undefined.
"""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction

from flint import arb, arb_series, ctx

from symbound.proofs import intervals
from symbound.proofs.intervals import Interval, to_arb

MAX_TERMS = 64


class Undefined(ArithmeticError):
    """The value could not be shown to exist."""


class _Precision:
    """FLINT has one precision for the whole process. While several threads are at work here it is
    the highest that any has asked for, and the last to leave puts back what the first one found."""

    def __init__(self) -> None:
        self.lock = threading.RLock()  # the collector may close a context while this is held
        self.open: dict[object, tuple[int, int]] = {}  # the thread and bits of each context
        self.found = ctx.prec, ctx.cap

    def _wanted(self) -> dict[int, int]:
        """The bits of each thread's innermost context."""
        return dict(self.open.copy().values())

    @contextmanager
    def __call__(self, bits: int) -> Iterator[None]:
        """Work with this many bits, and with series of up to MAX_TERMS terms.

        Contexts may close in any order: one that a time limit interrupts closes when collected.
        """
        key, thread, before = object(), threading.get_ident(), ctx.prec
        try:
            with self.lock:
                self.found = self.found if self.open else (ctx.prec, ctx.cap)
                self.open[key] = thread, bits
                ctx.prec, ctx.cap = max(self._wanted().values()), MAX_TERMS
            yield
        finally:
            with self.lock:
                self.open.pop(key, None)
                if not (wanted := self._wanted()):
                    ctx.prec, ctx.cap = self.found
                elif wanted.keys() == {thread}:
                    ctx.prec = max(before, wanted[thread])
                else:
                    ctx.prec = max(wanted.values())


precision = _Precision()


def variable(ball: arb, terms: int) -> arb_series:
    return arb_series([ball, 1], prec=terms)


def constant(value: arb, terms: int) -> arb_series:
    return arb_series([value], prec=terms)


def coefficients(series: arb_series, terms: int) -> list[arb]:
    """The first coefficients, all finite."""
    found = [series[k] for k in range(terms)]
    require(series.prec >= terms and all(c.is_finite() for c in found))
    return found


def require(condition: bool) -> None:
    if not condition:
        raise Undefined


def spread(values: list[arb], offset: Interval) -> Interval:
    """The values of a polynomial over `offset`, by Horner's rule."""
    total = Interval.of(values[-1])
    for value in values[-2::-1]:
        total = total * offset + Interval.of(value)
    return total


def compose(outer: list[arb], inner: arb_series) -> arb_series:
    """g(inner), from g's Taylor coefficients at the value of `inner`."""
    if inner.length() < 2:
        return constant(outer[0], inner.prec)
    return arb_series(outer, prec=inner.prec)(arb_series([0, *inner.coeffs()[1:]], prec=inner.prec))


def _integral(
    x: arb_series, slope: arb_series, value: Callable[[Interval], Interval]
) -> arb_series:
    """g(x) from g'(x). Its value comes from the ends of the ball, where Arb is tight."""
    start = constant(value(Interval.of(x[0])).ball(), x.prec)
    return start + (slope * x.derivative()).integral() if x.prec > 1 else start


def power(x: arb_series, exponent: int | Fraction) -> arb_series:
    if exponent.denominator != 1:
        require(x[0] > 0)
        return x.sqrt() if exponent * 2 == 1 else (x.log() * to_arb(exponent)).exp()
    if exponent < 0:
        require(x[0] > 0 or x[0] < 0)
        return power(x.inv(), -exponent)
    if exponent <= 1:
        return x if exponent else constant(arb(1), x.prec)
    half = power(x, exponent // 2)
    return half * half * x if exponent % 2 else half * half


def log(x: arb_series) -> arb_series:
    require(x[0] > 0)
    return x.log()


def absolute(x: arb_series) -> arb_series:
    require(x[0] > 0 or x[0] < 0)
    return x if x[0] > 0 else -x


def asin(x: arb_series) -> arb_series:
    require(abs(x[0]) < 1)
    return x.asin()


def tanh(x: arb_series) -> arb_series:
    return -tanh(-x) if x[0] < 0 else 2 * power(1 + (-2 * x).exp(), -1) - 1


def asinh(x: arb_series) -> arb_series:
    return _integral(x, power(1 + x * x, Fraction(-1, 2)), intervals.asinh)


def erf(x: arb_series) -> arb_series:
    return _integral(x, (-x * x).exp() * (2 / arb.const_sqrt_pi()), intervals.erf)


def erfc(x: arb_series) -> arb_series:
    return _integral(x, (-x * x).exp() * (-2 / arb.const_sqrt_pi()), intervals.erfc)


def besseli(order: int, x: arb_series) -> arb_series:
    """From I_n' = (I_(n-1) + I_(n+1))/2 and I_(-n) = I_n."""
    orders, at = range(order - x.prec + 1, order + x.prec), Interval.of(x[0])
    low, high = (_bessel_column(orders[-1], end) for end in (at.low, at.high))
    values = [a.union(b) for a, b in zip(low, high, strict=True)]
    if at.low < 0 < at.high:  # each I_n is monotone on either side of 0
        values = [value.union(int(n == 0)) for n, value in enumerate(values)]
    row, outer = [values[abs(n)] for n in orders], []
    for k in range(x.prec):
        outer.append(row[len(row) // 2] / math.factorial(k))
        row = [(a + b) / 2 for a, b in zip(row, row[2:], strict=False)]
    return compose(outer, x)


def _bessel_column(top: int, x: arb) -> list[arb]:
    """I_0(x) to I_top(x), from I_(n-1) = I_(n+1) + 2n/x I_n, in which nothing cancels."""
    if x.is_zero():
        return [arb(int(n == 0)) for n in range(top + 1)]
    column = [x.bessel_i(top + 1), x.bessel_i(top)]
    for n in range(top, 0, -1):
        column.append(column[-2] + 2 * n / x * column[-1])
    return column[:0:-1]


def polygamma(order: int, x: arb_series) -> arb_series:
    """The derivative of log gamma of this order plus one, for positive x."""
    require(x[0] > 0)
    outer = variable(x[0], x.prec + order + 1).lgamma()
    for _ in range(order + 1):
        outer = outer.derivative()
    return compose(coefficients(outer, x.prec), x)


def inverse(root: arb, forward: arb_series, x: arb_series) -> arb_series:
    """g(x), where g inverts a function whose series on the ball `root`, round g(x), is given."""
    if x.prec == 1:
        return constant(root, 1)
    slopes = coefficients(forward, x.prec)[1:]
    require(slopes[0] > 0 or slopes[0] < 0)
    reverted = coefficients(arb_series([0, *slopes], prec=x.prec).reversion(), x.prec)
    return compose([root, *reverted[1:]], x)
