import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy as sp
from flint import arb, ctx

from symbound.errors import InputError
from symbound.proofs.cells import enclose_cells, taylor_cells
from symbound.proofs.enclosures import Interval, enclose, enclose_point, round_down, round_up
from symbound.symbolic.parser import parse_expression, symbol

x = symbol("x")
LOGIT = "exp(x)/(1 + exp(x)) - exp(2*x)/(1 + exp(x))**2"
CONTINUOUS_BERNOULLI = "1/x**2 - exp(x)/(exp(x) - 1)**2"
CURVES = [
    (LOGIT, -40, 40),
    ("1 - tanh(x)**2", -60, 60),
    ("(1/2 + erf(x/sqrt(2))/2)*(1/2 - erf(x/sqrt(2))/2)", -30, 30),
    ("exp(-x**2)/(erfc(x/sqrt(2))*(2 - erfc(x/sqrt(2))))", -14, 14),
    ("exp(2*x - exp(x))/(1 - exp(-exp(x)))", -40, 5),
    (CONTINUOUS_BERNOULLI, -3, 4),
    ("log((exp(x) - 1)/x)", -3, 4),
    ("(exp(3*x - 1) - 3*x)/(3*x - 1)**2", -1, 2),
    ("1 - besseli(1, x)/(x*besseli(0, x)) - (besseli(1, x)/besseli(0, x))**2", -5, 9),
    ("sqrt(x)*cos(3*x) + Abs(x - 1)", 0, 7),
    ("tan(x) + asin(x/2) + atan(x)**3 + asinh(x) + acosh(x + 3) + 2**x", -1.5, 1.5),
    ("loggamma(x) + polygamma(1, x) + gamma(x) + LambertW(x) + erfinv(x/5) + Ei(x)", 0.5, 4),
    ("Max(x, x**2) + sinh(x)*cosh(x)", -2, 2),
]


def reference(expression):
    function = sp.lambdify(x, expression, "mpmath")

    def value(point):
        with mpmath.workdps(260 if expression.has(sp.erf, sp.erfc) or point == 0 else 80):
            return mpmath.re(function(mpmath.mpf(point) or mpmath.mpf(10) ** -70))

    return value


@pytest.mark.parametrize(("text", "low", "high"), CURVES)
@pytest.mark.parametrize("count", [7, 600])
def test_cells_contain_the_values_and_little_else(text, low, high, count):
    expression, edges = parse_expression(text), np.linspace(low, high, count + 1)
    lower, upper = enclose_cells(expression, x, edges)
    value = reference(expression)
    near_zero = np.argmin(np.abs(edges[:-1]))
    for cell in {0, near_zero, *np.random.default_rng(0).integers(count, size=8)}:
        values = [value(point) for point in np.linspace(edges[cell], edges[cell + 1], 5)]
        slack = 1e-30 * (0 in edges[cell : cell + 2])  # the reference steps past 0
        assert lower[cell] - slack <= min(values) and max(values) <= upper[cell] + slack
        if count > 100:
            spread = max(values) - min(values)
            assert upper[cell] - lower[cell] <= 1.3 * spread + 2e-3 * abs(values[0])


@pytest.mark.parametrize(
    "text", ["1/x", "log(x)", "sqrt(x)", "x*(1 + log(x)) - x*log(x)", "(exp(x) - 1 + 10**-60)/x"]
)
def test_a_cell_where_the_value_may_not_exist_is_unbounded(text):
    lower, upper = enclose_cells(parse_expression(text), x, [-0.5, 0.25, 1, 2])
    assert (lower[0], upper[0]) == (-math.inf, math.inf)
    assert np.isfinite([lower[1:], upper[1:]]).all()


def test_cells_may_be_points_or_reach_infinity():
    lower, upper = enclose_cells(sp.exp(x), x, [-math.inf, 0, 0, 1, math.inf])
    assert lower == pytest.approx([0, 1, 1, math.e])
    assert upper == pytest.approx([1, 1, math.e, math.inf])
    with pytest.raises(InputError, match="rising"):
        enclose_cells(x, x, [1, 0])


def test_an_inverse_function_is_enclosed():
    inverse = parse_expression("Inverse(Lambda(t, t*exp(t)), 0, oo, x)")
    edges = np.linspace(0.01, 30, 200)
    lower, upper = enclose_cells(inverse, x, edges)
    exact = np.array([float(mpmath.lambertw(edge)) for edge in edges])
    assert (lower <= exact[:-1]).all() and (exact[1:] <= upper).all()
    assert upper - lower == pytest.approx(np.diff(exact), rel=1e-2)
    assert enclose(inverse, {x: Interval.of(-2)}).floats() == (-math.inf, math.inf)


@pytest.mark.parametrize(("text", "low", "high"), CURVES)
def test_intervals_contain_the_values(text, low, high):
    expression = parse_expression(text)
    value = reference(expression)
    for a, width in np.random.default_rng(1).uniform([low, 0], [high - 0.5, 0.5], (5, 2)):
        least, most = enclose(expression, {x: Interval.of(a, a + width)}).floats()
        assert all(least <= value(point) <= most for point in np.linspace(a, a + width, 3))


def test_a_point_is_enclosed_through_cancellation_and_removable_singularities():
    before = ctx.prec, ctx.cap
    tail = enclose_point(parse_expression(LOGIT), {x: 600.0}, 100)
    limit = enclose_point(parse_expression(CONTINUOUS_BERNOULLI), {x: 0.0}, 100)
    assert (ctx.prec, ctx.cap) == before
    assert min(tail.rel_accuracy_bits(), limit.rel_accuracy_bits()) >= 100
    assert float(tail) == pytest.approx(math.exp(-600), rel=1e-14, abs=0)
    assert (12 * limit).contains(1)
    assert enclose_point(x * (1 + sp.log(x)) - x * sp.log(x), {x: -1.0}, 53).is_nan()
    assert enclose_point(1 / x, {x: 0.0}, 53).is_nan()


def test_a_point_far_in_a_gaussian_tail_is_enclosed():
    hinge = parse_expression("log(x*(1 + erf(x/sqrt(2)))/2 + exp(-x**2/2)/sqrt(2*pi))")
    leading = -(700**2) / 2 - math.log(700**2 * math.sqrt(2 * math.pi))
    assert float(enclose_point(hinge, {x: -700.0}, 53)) == pytest.approx(leading, abs=1e-4)


def test_rounding_goes_outward():
    with ctx.workprec(200):
        third, tiny, huge = arb(1) / 3, arb(2) ** -2000, arb(2) ** 2000
    assert Fraction(round_down(third)) < Fraction(1, 3) < Fraction(round_up(third))
    assert (round_down(tiny), round_up(tiny)) == (0, 5e-324)
    assert round_down(huge) < round_up(huge) == math.inf
    assert (round_down(arb.nan()), round_up(arb.nan())) == (-math.inf, math.inf)


@pytest.mark.parametrize(("text", "low", "high"), CURVES[:9])
def test_taylor_models_hold_the_function_closely(text, low, high):
    expression = parse_expression(text)
    value = reference(expression)
    for left in (low, 0.0, 2.0**-20, 0.33, high):
        (lower,), (upper,) = taylor_cells(expression, x, [left, left + 2.0**-8], 10)
        with mpmath.workdps(60):
            least, most = (mpmath.polyval(list(row[::-1]), 2.0**-9) for row in (lower, upper))
            exact = value(mpmath.mpf(left) + 2.0**-9)
            assert least <= exact <= most <= least + 1e-9 * abs(exact)


def test_the_sign_of_a_square_may_be_zero():
    assert enclose(sp.sign(x**2), {x: Interval.of(-1, 1)}).low <= 0
    assert enclose(sp.sign(x**2), {x: Interval.of(1)}).floats() == (1, 1)
    assert enclose_point(sp.sign(x**2), {x: 0}).contains(0)
