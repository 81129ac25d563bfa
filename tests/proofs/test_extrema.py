import math

import mpmath
import pytest
import sympy as sp

from symbound.errors import InputError
from symbound.proofs.checker import verify
from symbound.proofs.extrema import infimum, supremum


@pytest.mark.parametrize(
    ("find", "expression", "where", "exact"),
    [
        (infimum, "(exp(u) - 1 - u)/u**2", {"u": "(0, 1]"}, sp.Rational(1, 2)),
        (supremum, "(exp(u) - 1 - u)/u**2", {"u": "(0, 1]"}, sp.E - 2),
        (infimum, "(besseli(0, x) - 1)/x**2", {"x": "(0, 1]"}, sp.Rational(1, 4)),
        (infimum, "x*log(x)", {"x": "(0, oo)"}, -1 / sp.E),
        (supremum, "Abs(1 - 2/(1 + exp(-v)))", {"v": "(-oo, oo)"}, 1),
        (infimum, "log(cosh(u/2))/u**2", {"u": "(0, oo)"}, 0),
        (infimum, "1 - 2*exp(-10**20*(x - sqrt(2))**2)", {"x": "[1, 2]"}, -1),
        (infimum, "x + y + 1/(x*y)", {"x": "(0, oo)", "y": "(0, oo)"}, 3),
        (supremum, "(log(1 - p + p*exp(t)) - p*t)/t**2", {"p": "[0, 1]", "t": "(0, oo)"}, 0.125),
    ],
)
def test_closed_forms(find, expression, where, exact):
    found = find(expression, where, timeout=120)
    assert found.kind == "exact" and found.exact - exact == 0
    assert found.lower <= exact <= found.upper <= found.lower + 1e-15
    assert expression in verify(found.proof)


def test_an_extremum_without_a_closed_form_is_enclosed():
    with mpmath.workdps(40):
        least = mpmath.cos(mpmath.findroot(lambda x: mpmath.tan(x) - x, 4.49))
        root = mpmath.findroot(lambda x: mpmath.exp(x) + 1.5 * x, -0.4)
        most = -(mpmath.exp(root) + 0.75 * root**2)
    low = infimum("sin(x)/x", {"x": "(0, oo)"}, timeout=120)
    high = supremum("-exp(x) - x**2 - y**2 - x*y", {"x": "[-2, 2]", "y": "[-2, 2]"}, timeout=120)
    for found, value in ((low, least), (high, most)):
        assert found.kind == "certified" and found.exact is None
        assert found.lower <= value <= found.upper <= found.lower + 1e-12


def test_unbounded():
    found = supremum("x*log(x)", {"x": "(0, oo)"})
    assert (found.lower, found.upper, found.exact) == (math.inf, math.inf, sp.oo)


def test_the_expression_must_be_defined():
    with pytest.raises(InputError, match="not defined at x = 0"):
        infimum("1/x", {"x": "[-1, 1]"})


def test_a_symbol_is_not_taken_for_a_constant():
    with pytest.raises(InputError, match="cannot be the name"):
        infimum(sp.Symbol("E"))
    t = sp.Dummy("t")
    assert infimum(t**2 - t, {t: sp.Reals}).exact == -sp.Rational(1, 4)


def test_values_beyond_the_floats_keep_their_closed_form():
    assert infimum("exp(x)", {"x": "[1000, 2000]"}).exact == sp.exp(1000)
    assert infimum("exp(-x)", {"x": "[1000, 2000]"}).exact == sp.exp(-2000)


def test_a_tiny_extremum_is_enclosed_relatively():
    with mpmath.workdps(40):
        peak = mpmath.findroot(lambda x: mpmath.diff(lambda t: t * mpmath.erfc(t), x), 0.5)
        value = peak * mpmath.erfc(peak) / 10**30
    found = supremum("x*erfc(x)/10**30", {"x": "[0, oo)"}, timeout=120)
    assert found.lower <= value <= found.upper <= found.lower * (1 + 1e-12)
