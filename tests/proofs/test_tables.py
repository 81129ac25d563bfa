"""Tables contain the true values, taken from mpmath, and are tight."""

import mpmath as mp
import numpy as np
import pytest

from symbound.proofs.spans import Span
from symbound.proofs.tables import Tabulated, Weight
from symbound.symbolic.parser import parse_expression, symbol
from symbound.symbolic.ranges import Range

pytestmark = pytest.mark.usefixtures("quiet")

CASES = [
    ("log(1 + exp(x))", "(-oo, oo)", lambda x: mp.log1p(mp.exp(x)), (-9, 9)),
    ("exp(x)", "(-oo, oo)", mp.exp, (-9, 9)),
    ("-log(-x)", "(-oo, 0)", lambda x: -mp.log(-x), (-3e-4, -1e-4)),
    ("log((exp(x) - 1)/x)", "(-oo, oo)", lambda x: mp.log(mp.expm1(x) / x), (-2, 2)),
    ("-log(cos(x))", "(-pi/2, pi/2)", lambda x: -mp.log(mp.cos(x)), (-1.1, 1.1)),
    ("log(besseli(0, x))", "(-oo, oo)", lambda x: mp.log(mp.besseli(0, x)), (-3, 3)),
]


@pytest.fixture
def quiet():
    with np.errstate(all="ignore"), mp.workdps(40):
        yield


def tabulated(text, domain="(-oo, oo)"):
    return Tabulated(parse_expression(text), symbol("x"), Range.parse(domain))


@pytest.mark.parametrize(("text", "domain", "f", "ends"), CASES)
def test_points_are_enclosed_to_many_digits(text, domain, f, ends):
    x = np.random.default_rng(0).uniform(*ends, 40)
    found = tabulated(text, domain).derivative().derivative().at(Span.rounded(x))
    for point, low, high in zip(x, found.lower, found.upper, strict=True):
        truth = mp.diff(f, mp.mpf(point), 2)
        assert low <= truth <= high
        assert high - low < 1e-8 * truth


@pytest.mark.parametrize(("text", "domain", "f", "ends"), CASES)
@pytest.mark.parametrize("copies", [1, 900])
def test_averages_enclose_the_difference_quotients(text, domain, f, ends, copies):
    rng = np.random.default_rng(1)
    x, (left, right) = rng.uniform(*ends, 6), rng.uniform(0, (ends[1] - ends[0]) / 6, (2, 6))
    quotients = {
        Weight.FLAT: lambda x, h: (mp.diff(f, x + h) - mp.diff(f, x)) / h,
        Weight.TAYLOR: lambda x, h: 2 * (f(x + h) - f(x) - h * mp.diff(f, x)) / h**2,
        Weight.BREGMAN: lambda x, h: 2 * (f(x) - f(x + h) + h * mp.diff(f, x + h)) / h**2,
    }
    second = tabulated(text, domain).derivative().derivative()
    steps = Span(np.tile(-left, copies), np.tile(right, copies))
    for weight, quotient in quotients.items():
        found = second.average(Span.of(np.tile(x, copies)), steps, weight)
        for i in range(6):
            moves = np.linspace(-left[i], right[i], 7)
            truths = [quotient(mp.mpf(x[i]), mp.mpf(h)) for h in moves]
            assert 0.8 * min(truths) < found.lower[i] <= min(truths)
            assert max(truths) <= found.upper[i] < 1.25 * max(truths)


def test_ranges_hold_inner_extremes():
    found = tabulated("sin(x)").over(Span(np.array([0.0, 2.0]), np.array([3.0, 7.0])))
    assert found.upper[0] >= 1 and found.lower[1] <= -1
    assert np.allclose([found.lower, found.upper], [[0, -1], [1, np.sin(2)]], atol=0.01)


@pytest.mark.parametrize("text", ["x", "exp(x)", "1"])
def test_nothing_is_known_outside_the_domain(text):
    function = tabulated(text, "(-oo, 0)")
    x = Span(np.array([-2.0, -1.0, 1.0, np.nan, -1.0]), np.array([-1.0, 0.0, 1.0, -1.0, np.nan]))
    for found in (function.over(x), function.average(x, x * 0.0, Weight.FLAT)):
        assert np.isfinite(found.size).tolist() == [True, False, False, False, False]
    assert not np.isfinite(function.at(x).size[1:]).any()


def test_a_pole_inside_the_domain_is_not_stepped_over():
    assert not tabulated("1/(3*x - 1)**2").over(Span(np.zeros(1), np.ones(1))).finite
