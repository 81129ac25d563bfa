import pickle
import random
from fractions import Fraction

import mpmath as mp
import pytest
import sympy as sp
from flint import ctx

import symbound as sb
from symbound.constants import Constant, Penalty, ball_volume, entropy, penalty_mass


def agrees(constant, reference, digits=100):
    low, high = constant.enclosure(digits)
    slack = abs(reference) * mp.mpf(10) ** -(digits + 5)
    close = abs(constant.evalf(digits) / reference - 1) < mp.mpf(10) ** -digits
    return close and low - slack <= reference <= high + slack and high - low < 1e5 * slack


def quadratic_by_quadrature(p, delta):
    peak = max((mp.sqrt(1 + 2 * (p - 1) / delta) - 1) / 2, 0)
    width = 1 / mp.sqrt(delta)

    def log_term(s):
        return (p - 1) * mp.log1p(s) - delta * s**2

    top = log_term(peak)
    points = sorted({max(peak + j * width, 0) for j in (-20, -6, 0, 6, 20)})
    return 1 + p * mp.exp(top) * mp.quad(lambda s: mp.exp(log_term(s) - top), points)


def logarithmic_by_quadrature(p, delta):
    """With u = 1/(t + 1), and two integrations by parts to tame the pole at u = 0."""
    if p == 1:
        return mp.quad(lambda x: mp.exp(-x) / delta, [0, 30, 300])  # u = exp(-x/delta)

    def log_term(u):
        return (p - 3) * mp.log1p(-u) + (delta + 1) * mp.log(u)

    peak = (delta + 1) / (p + delta - 2)
    width, top = mp.sqrt(peak * (1 - peak) / (p + delta)), log_term(peak)
    points = sorted({min(max(peak + j * width, 0), 1) for j in (-1e9, -200, -15, 0, 15, 200, 1e9)})
    integral = mp.quad(lambda u: mp.exp(log_term(u) - top), points)
    return p * (p - 1) * (p - 2) / (delta * (delta + 1)) * mp.exp(top) * integral


@pytest.mark.parametrize(
    ("p", "delta"), [(1, "1e-6"), (1, "1e6"), (7, "0.37"), (1000, "1e-6"), (1000, "1e6")]
)
def test_masses_agree_with_quadrature_to_100_digits(p, delta):
    with mp.workdps(120):
        quadratic = penalty_mass(Penalty.quadratic(delta), p)
        reference = quadratic_by_quadrature(p, mp.mpf(delta))
        assert agrees(quadratic, reference)
        assert abs(mp.mpf(sp.N(quadratic.exact, 110)) / reference - 1) < 1e-105
        logarithmic = penalty_mass(Penalty.logarithmic(delta), p)
        reference = logarithmic_by_quadrature(p, mp.mpf(delta))
        assert agrees(logarithmic, reference)
        assert abs(mp.mpf(sp.N(logarithmic.exact, 110)) / reference - 1) < 1e-105


@pytest.mark.parametrize("p", [1, 2, 31, 1000, 100_000])
def test_volume_and_entropy_agree_with_mpmath(p):
    with mp.workdps(125):
        volume = mp.pi ** (mp.mpf(p) / 2) / mp.gamma(mp.mpf(p) / 2 + 1)
        density = volume * mp.sqrt(p + 1) * (mp.mpf(p * (p + 2)) / (12 * (p + 1))) ** (p / 2)
        lattice, volumetric = (
            p * mp.fsum(mp.log(1 + c * 2**k) / 2**k for k in range(1, 420)) for c in (1, 2)
        )
        assert agrees(ball_volume(p), volume)
        assert agrees(entropy(p, "volumetric"), volumetric)
        assert agrees(entropy(p, "lattice"), lattice + mp.log(density))
        best = 2 * mp.log(2) if p == 1 else min(volumetric, lattice + mp.log(density))
        assert agrees(entropy(p), best)
        assert abs(mp.mpf(sp.N(entropy(p).exact, 110)) / best - 1) < 1e-105


@pytest.mark.parametrize(("radius", "local"), [(3, 1), (0.5, 1), (3, 2), (1, 5), (3, "2 + 1e-60")])
def test_hybrid_volume_agrees_with_quadrature(radius, local):
    p, penalty = 3, Penalty.hybrid(1, radius)
    r = sp.Rational(2) + sp.Rational(1, 10**60) if isinstance(local, str) else sp.Integer(local)
    found = Constant("volume", sp.exp(penalty.log_volume(sp.Integer(p), r, r)))
    with mp.workdps(50):
        r = mp.mpf(r.p) / r.q
        outer = mp.quad(
            lambda x: p * x ** (p - 1) * (max(radius, x - r) + 2) ** mp.mpf(-p - 1),
            [max(radius - r, 0), radius + r, mp.inf],
        )
        assert agrees(found, quadratic_by_quadrature(p, mp.mpf(1)) + outer / r**p, 35)
        assert abs(sp.N(found.exact, 35) / found.evalf(35) - 1) < 1e-30


def test_closed_forms():
    delta = sp.Symbol("delta", real=True)
    assert penalty_mass(Penalty.quadratic(1), 2).exact == 2 + sp.sqrt(sp.pi)
    assert penalty_mass(Penalty.logarithmic(0.1), 2).exact == sp.Rational(200, 11)
    assert penalty_mass(Penalty.logarithmic("delta"), 2).exact == 2 / (delta * (delta + 1))
    assert entropy(1).exact == 2 * sp.log(2)
    assert (entropy(1).kind, entropy(2).kind, ball_volume(3).kind) == (
        "exact",
        "certified",
        "exact",
    )
    assert ball_volume(sp.Symbol("p")).exact.subs("p", 3) == 4 * sp.pi / 3


def test_a_sum_that_sympy_has_rewritten_keeps_its_own_value():
    total = penalty_mass(Penalty.quadratic("sqrt(2)"), 40).exact
    halved = total.func(total.function / 2, *total.limits)
    assert abs(sp.N(2 * halved / total, 20) - 1) < 1e-18


def test_a_huge_dimension_does_not_overflow():
    p = 100_000
    with mp.workdps(40):
        assert agrees(
            penalty_mass(Penalty.quadratic(1), p), quadratic_by_quadrature(p, mp.mpf(1)), 20
        )


def test_decimals_round_the_stated_way():
    rng = random.Random(0)
    for _ in range(300):
        value = Fraction(rng.randint(-(10**6), 10**6) or 1, rng.choice([1, 3, 8, 10**9, 7**20]))
        digits, formula = rng.randint(1, 9), sp.Rational(value.numerator, value.denominator)
        low, near, high = (
            Fraction(Constant("x", formula, side).decimal(digits))
            for side in ("lower", None, "upper")
        )
        assert low <= value <= high and high - low <= abs(value) * Fraction(10) ** (1 - digits)
        assert abs(near - value) == min(value - low, high - value)
        assert (
            float(Constant("x", formula, "lower"))
            <= value
            <= float(Constant("x", formula, "upper"))
        )


@pytest.mark.parametrize(
    ("formula", "side", "text"),
    [
        (sp.Rational(9999, 1000), "upper", "10.0"),
        (sp.Rational(1, 5), "upper", "0.200"),
        (sp.Integer(1000), None, "1.00e+3"),
        (sp.exp(-(10**12)), "upper", "5.60e-434294481904"),
        (sp.S.Zero, "lower", "0"),
    ],
)
def test_decimal_edges(formula, side, text):
    assert Constant("x", formula, side).decimal(3) == text


def test_precision_is_left_alone_and_constants_pickle():
    before = mp.mp.prec, ctx.prec
    constant = pickle.loads(pickle.dumps(penalty_mass(Penalty.hybrid(1, 2), 3)))
    low, high = constant.enclosure(300)
    assert low < high == constant.evalf(300) and (mp.mp.prec, ctx.prec) == before


@pytest.mark.parametrize(
    "call",
    [
        lambda: ball_volume(0),
        lambda: ball_volume(2.5),
        lambda: ball_volume(True),
        lambda: ball_volume(10**7),
        lambda: ball_volume(2).evalf(0),
        lambda: ball_volume(10**6).evalf(10**4),
        lambda: entropy(2, "exact"),
        lambda: Penalty.quadratic(0),
        lambda: Penalty.logarithmic(float("inf")),
        lambda: Penalty.hybrid(1, -1),
        lambda: penalty_mass("quadratic", 2),
        lambda: penalty_mass(Penalty.quadratic("delta"), 2).evalf(),
    ],
)
def test_bad_input(call):
    with pytest.raises(sb.InputError):
        call()
