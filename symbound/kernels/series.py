"""The remainders of power series and asymptotic series, as polynomials that are right to the last
digit.

A function S(z) = c_0 + c_1 z + ... with c_0 = 1 has the remainders
T_k(z) = (S(z) - c_0 - ... - c_(k-1) z^(k-1)) / (c_k z^k), so that exactly
T_k = 1 + (c_(k+1) / c_k) z T_(k+1). Leading terms can so be split off and cancelled on paper.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from math import factorial, prod

from flint import arb, arb_poly, ctx, fmpq

_NODES = 32


@dataclass(frozen=True)
class Series:
    name: str
    text: str  # S(z), for the reader of generated code
    coefficient: Callable[[int], Fraction]
    exact: Callable[[arb], arb]
    low: float  # the range of z in which the remainders are tabulated
    high: float


def ball(number: Fraction | int) -> arb:
    return arb(fmpq(number.numerator, number.denominator))


@dataclass(frozen=True)
class Remainder:
    """T_k of a series."""

    series: Series
    order: int

    @property
    def name(self) -> str:
        return f"{self.series.name}_{self.order}".upper()

    @property
    def doc(self) -> str:
        series = self.series
        part = f" from the term in z^{self.order} on, over that term" if self.order else ""
        return f"{series.text}{part}, for {series.low:.3g} <= z <= {series.high:.3g}"

    @cached_property
    def coefficients(self) -> tuple[float, ...]:
        """Of the Chebyshev interpolant, cut where its terms no longer matter, in powers of z."""
        series = self.series
        with ctx.workprec(320):
            terms = [ball(series.coefficient(k)) for k in range(self.order + 1)]
            head = arb_poly(terms[:-1])
            middle, radius = arb(series.high + series.low) / 2, arb(series.high - series.low) / 2
            cosines = [(arb(k) / (2 * _NODES)).cos_pi() for k in range(4 * _NODES)]
            points = [middle + radius * cosines[2 * j + 1] for j in range(_NODES)]
            values = [(series.exact(z) - head(z)) / (terms[-1] * z**self.order) for z in points]
            x = arb_poly([-middle / radius, 1 / radius])
            result, previous, chebyshev = arb_poly([0]), x, arb_poly([1])
            for k in range(_NODES):
                waves = (cosines[k * (2 * j + 1) % len(cosines)] for j in range(_NODES))
                size = sum(a * b for a, b in zip(values, waves, strict=True)) * 2 / _NODES
                if k > 1 and abs(float(size)) < 2e-17:
                    break
                result += chebyshev * (size if k else size / 2)
                previous, chebyshev = chebyshev, 2 * x * chebyshev - previous
            return tuple(float(c) for c in result.coeffs())


@lru_cache(maxsize=256)
def remainder(series: Series, order: int) -> Remainder:
    return Remainder(series, order)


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
    0.125,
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
        0.125,
    )
