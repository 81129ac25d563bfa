import pickle

import mpmath
import pytest
import sympy as sp

from symbound.symbolic.inverse import Inverse
from symbound.symbolic.parser import parse_expression, symbol, to_text

x, k = symbol("x"), symbol("k")
LAMBERT = Inverse.of(x * sp.exp(x), x, 0, sp.oo, x)


@pytest.mark.parametrize("place", ["1/10**40", "1/3", "7", "10**60"])
def test_digits_match_lambert_w(place):
    place = parse_expression(place)
    assert abs(LAMBERT.subs(x, place).evalf(50) / sp.LambertW(place).evalf(60) - 1) < 1e-48


def test_a_falling_function_on_a_bounded_range():
    arccos = Inverse.of(sp.cos(x), x, 0, sp.pi, sp.Rational(-9, 10))
    assert abs(arccos.evalf(30) - sp.acos(sp.Rational(-9, 10)).evalf(30)) < 1e-28


def test_a_value_that_is_never_taken_has_no_inverse():
    assert Inverse.of(sp.tanh(x), x, -sp.oo, sp.oo, 2).evalf() is sp.nan


def test_derivatives_in_the_argument_and_in_a_parameter():
    root = Inverse.of(k * x**3, x, 0, sp.oo, x)
    for variables in ((x,), (k,), (x, x), (x, k)):
        found, expected = (f.diff(*variables).subs({x: 5, k: 2}) for f in (root, sp.cbrt(x / k)))
        assert abs(found.evalf(20) - expected.evalf(20)) < 1e-18


def test_it_survives_text_pickle_and_lambdify():
    assert parse_expression(to_text(LAMBERT)) == LAMBERT == pickle.loads(pickle.dumps(LAMBERT))
    assert float(sp.lambdify(x, LAMBERT, "mpmath")(2)) == pytest.approx(float(mpmath.lambertw(2)))
    assert r"\mapsto" in sp.latex(LAMBERT**2)


def test_a_parameter_named_t_is_not_captured():
    t = symbol("t")
    assert Inverse.of(t * x, x, 0, sp.oo, 6).subs(t, 2).evalf() == pytest.approx(3)
