import math
import random

import mpmath as mp
import pytest
import sympy as sp
from flint import arb

import symbound as sb
from symbound.bounds.theorems.exponents import chaining_quadratic, concave_quadratic


def cases():
    rng = random.Random(1)
    for _ in range(40):
        p = rng.choice([1, 2, 5, 60, 500])
        yield p, rng.uniform(0.01, 0.999), 10 ** rng.uniform(-3, 3), 10 ** rng.uniform(-2, 2)


def test_concave_against_mpmath_in_every_arithmetic():
    for p, rho, a, reach in cases():
        with mp.workdps(40):
            ratio = 2 * a * (1 - mp.mpf(rho)) / rho
            x = 4 * mp.mpf(reach) ** 2 * (1 - mp.mpf(rho)) * (1 + ratio)
            true = p * mp.log1p(1 / ratio) / 2 - mp.log(
                mp.gammainc(p / 2, 0, x / 2, regularized=True)
            )
            ball = concave_quadratic(p, arb(rho), a, reach)
            assert ball.contains(arb(mp.nstr(true, 35)).mid()) and ball.rel_accuracy_bits() > 25
        assert concave_quadratic(p, rho, a, reach) == pytest.approx(float(true), rel=1e-9)
        formula = concave_quadratic(p, sp.Symbol("rho"), a, reach)
        assert float(formula.subs("rho", sp.Rational(rho))) == pytest.approx(float(true), rel=1e-9)


def test_both_exceed_the_gaussian_value_and_agree_with_their_balls():
    for p, rho, a, epsilon in cases():
        true = -p / 2 * math.log1p(-rho / (1 + 2 * a))
        assert true <= concave_quadratic(p, rho, a, math.inf) <= concave_quadratic(p, rho, a, 1.0)
        value = chaining_quadratic(p, rho, epsilon, a)
        assert true <= value == pytest.approx(float(chaining_quadratic(p, rho, epsilon, arb(a))))


def test_ranges_are_checked():
    for rho, a in [(0, 1), (1, 1), (0.5, 0), (math.nan, 1), (arb(0.9, 0.2), 1)]:
        with pytest.raises(sb.InputError):
            concave_quadratic(2, rho, a, 1)
    with pytest.raises(sb.NotCertified, match="lambda_star"):
        chaining_quadratic(2, 0.5, 1.01, 1, lambda_star=1)
