"""The remainders of power series and asymptotic series, as polynomials that are right to the last
digit.

A function S(z) = c_0 + c_1 z + ... with c_0 = 1 has the remainders
T_k(z) = (S(z) - c_0 - ... - c_(k-1) z^(k-1)) / (c_k z^k), so that exactly
T_k = 1 + (c_(k+1) / c_k) z T_(k+1). Leading terms can so be split off and cancelled on paper.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, partial
from math import factorial, prod

from flint import arb, arb_poly, ctx, fmpq_poly

from symbound.kernels.balls import ball, rational

_NODES = 36
_KNOWN = 20


@dataclass(frozen=True)
class Series:
    name: str
    text: str  # S(z), for the reader of generated code
    coefficient: Callable[[int], Fraction]
    exact: Callable[[arb], arb]
    low: float  # the range of z in which the remainders are tabulated
    high: float
    known: int = _KNOWN  # the number of coefficients that are given

    def tail(self, order: int, z: arb) -> arb:
        *head, first = (ball(self.coefficient(k)) for k in range(order + 1))
        return (self.exact(z) - arb_poly(head)(z)) / (first * z**order)


@dataclass(frozen=True)
class Table:
    """A polynomial in z that stands for a function. It adds `noise` to the usual rounding."""

    name: str
    doc: str
    coefficients: tuple[float, ...]
    noise: float = 0.0


def interpolate(function: Callable[[arb], arb], low: float, high: float) -> list[float] | None:
    """The Chebyshev interpolant in powers of z, cut where its terms no longer matter. None if
    they matter up to the last."""
    with ctx.workprec(448):
        middle, radius = arb(high + low) / 2, arb(high - low) / 2
        cosines = [(arb(k) / (2 * _NODES)).cos_pi() for k in range(4 * _NODES)]
        values = [function(middle + radius * cosines[2 * j + 1]) for j in range(_NODES)]
        sizes = [
            sum(a * cosines[k * (2 * j + 1) % len(cosines)] for j, a in enumerate(values))
            * (2 if k else 1)
            / _NODES
            for k in range(_NODES)
        ]
        negligible = 2e-17 * max(abs(float(size)) for size in sizes)
        while len(sizes) > 2 and abs(float(sizes[-1])) <= negligible:
            sizes.pop()
        x = arb_poly([-middle / radius, 1 / radius])
        result, previous, chebyshev = arb_poly([0]), x, arb_poly([1])
        for size in sizes:
            result += chebyshev * size
            previous, chebyshev = chebyshev, 2 * x * chebyshev - previous
        return [float(result[k]) for k in range(len(sizes))] if len(sizes) < _NODES - 1 else None


@lru_cache(maxsize=256)
def remainder(series: Series, order: int) -> Table | None:
    """T_order, as a polynomial."""

    part = f", from the term in z^{order} on, over that term" if order else ""
    doc = f"{series.text}{part}; {series.low + 0.0:g} <= z <= {series.high:g}"
    found = interpolate(partial(series.tail, order), series.low, series.high)
    if not found:
        return None
    spread = sum(abs(c) * max(series.high, -series.low) ** k for k, c in enumerate(found))
    noise = (spread - 1) * 2.0**-53 if series.name == "sum" else 0.0
    return Table(f"{series.name}_{order}".upper(), doc, tuple(found), noise)


@dataclass(frozen=True)
class Factor:
    """T_order(scale * z**step) ** power, for a series."""

    series: Series
    order: int
    scale: Fraction
    step: int
    power: int

    def exact(self, z: arb) -> arb:
        return self.series.tail(self.order, ball(self.scale) * z**self.step) ** self.power

    def expansion(self) -> fmpq_poly:
        first, terms = self.series.coefficient(self.order), [Fraction(0)] * _KNOWN
        for k in range(0, _KNOWN, self.step):
            j = k // self.step
            terms[k] = self.series.coefficient(self.order + j) / first * self.scale**j
        return fmpq_poly(list(map(rational, terms))).pow_trunc(self.power, _KNOWN)

    def reach(self, side: int) -> float:
        """How far z may go to one side of 0."""
        end = self.series.high if self.scale * side**self.step > 0 else -self.series.low
        return (end / abs(self.scale)) ** (1 / self.step)


Term = tuple[Fraction, int, tuple[Factor, ...]]  # a coefficient, a power of z, and factors


@lru_cache(maxsize=256)
def combine(terms: tuple[Term, ...], signed: bool) -> tuple[Fraction, int, Series] | None:
    """A sum of terms as c z^n S(z), for a new series S. None if there is none of use."""

    factors = {factor: factor.expansion() for term in terms for factor in term[2]}
    whole = fmpq_poly([])
    for c, k, parts in terms:
        whole += prod(map(factors.__getitem__, parts), start=fmpq_poly([0] * k + [rational(c)]))
    length = min(factor.step * (factor.series.known - factor.order) for factor in factors)
    known = [Fraction(int(whole[k].p), int(whole[k].q)) for k in range(min(length, _KNOWN))]
    n = next((k for k, c in enumerate(known) if c), None)
    if n is None:
        return None
    first, *_ = known = known[n:]

    def exact(z: arb) -> arb:
        values = {factor: factor.exact(z) for factor in factors}
        parts = (prod(map(values.__getitem__, fs), start=ball(c) * z**k) for c, k, fs in terms)
        return sum(parts) / (ball(first) * z**n)

    def coefficient(k: int) -> Fraction:
        return known[k] / first if k < len(known) else Fraction(0)

    low, high = (side * min(factor.reach(side) for factor in factors) for side in (-1, 1))
    text = "A sum whose first terms cancel, over its leading term"
    for scale in (1, 1 / 2, 1 / 4, 1 / 8):  # narrow the range until the first term is not swamped
        series = Series(
            "sum", text, coefficient, exact, signed * low * scale, high * scale, len(known)
        )
        if (table := remainder(series, 0)) and table.noise < 2**-50:
            return first, n, series
    return None


EXP = Series("exp", "exp(z)", lambda k: Fraction(1, factorial(k)), lambda z: z.exp(), -2, 2)
EXPM1 = Series(
    "expm1", "expm1(z)/z", lambda k: Fraction(1, factorial(k + 1)), lambda z: z.expm1() / z, -1, 1
)
LOG1P = Series(
    "log1p",
    "log1p(z)/z",
    lambda k: Fraction((-1) ** k, k + 1),
    lambda z: z.log1p() / z,
    -0.25,
    0.25,
)
ATAN = Series(
    "atan",
    "atan(x)/x in z = x^2",
    lambda k: Fraction((-1) ** k, 2 * k + 1),
    lambda z: z.sqrt().atan() / z.sqrt(),
    0,
    0.25,
)
SIN = Series(
    "sin",
    "sin(x)/x in z = x^2",
    lambda k: Fraction((-1) ** k, factorial(2 * k + 1)),
    lambda z: z.sqrt().sinc(),
    0,
    1,
)
COS = Series(
    "cos",
    "cos(x) in z = x^2",
    lambda k: Fraction((-1) ** k, factorial(2 * k)),
    lambda z: z.sqrt().cos(),
    0,
    1,
)
ERF = Series(
    "erf",
    "sqrt(pi) erf(x)/(2x) in z = x^2",
    lambda k: Fraction((-1) ** k, factorial(k) * (2 * k + 1)),
    lambda z: z.sqrt().erf() * (arb.pi() / z).sqrt() / 2,
    0,
    1,
)
ERFCX = Series(
    "erfcx",
    "sqrt(pi) x exp(x^2) erfc(x) in z = 1/x^2",
    lambda k: Fraction((-1) ** k * factorial(2 * k), 4**k * factorial(k)),
    lambda z: z.rsqrt().erfc() * (1 / z).exp() * (arb.pi() / z).sqrt(),
    0,
    0.0625,
)


@lru_cache(maxsize=32)
def bessel_near_zero(n: int) -> Series:
    return Series(
        f"bessel{n}_small",
        f"{n}! (2/x)^{n} I_{n}(x) in z = x^2",
        lambda k: Fraction(factorial(n), 4**k * factorial(k) * factorial(n + k)),
        lambda z: z.sqrt().bessel_i(n) * factorial(n) * (2 * z.rsqrt()) ** n,
        0,
        4,
    )


@lru_cache(maxsize=32)
def bessel_far_out(n: int) -> Series:
    return Series(
        f"bessel{n}_large",
        f"sqrt(2 pi x) exp(-x) I_{n}(x) in z = 1/x",
        lambda k: prod(
            (Fraction((2 * j - 1) ** 2 - 4 * n * n, 8 * j) for j in range(1, k + 1)),
            start=Fraction(1),
        ),
        lambda z: (1 / z).bessel_i(n, scaled=True) * (2 * arb.pi() / z).sqrt(),
        0,
        0.0625,
    )
