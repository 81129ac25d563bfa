import math

import numpy as np
import pytest
import sympy as sp
from scipy.integrate import quad

import symbound as sb
from symbound import theorems as th
from symbound.bounds.theorems.regions import Region
from symbound.symbolic.parser import parse_expression

UNIT = {"x": "[-1, 1]"}
SQUARE = {"x": "[-1, 1]", "y": "[-1, 1]"}


def poisson(lambda_star):
    return th.Process("x**2", 2, UNIT, 0, lambda_star, cumulant="exp(h) - 1 - h")


def test_gradient_moments_find_the_edge_of_the_poisson_range():
    assert th.gradient_moments(poisson(1.26)).status == "proved"
    assert th.gradient_moments(poisson(1.27)).status == "refuted"
    with pytest.raises(sb.NotCertified, match=r"\(ED\)"):
        th.verify(poisson(1.27))


def test_without_a_cumulant_gradient_moments_are_an_assumption():
    bound = th.quadratic_bound(th.verify(th.Process("x**2", 2, UNIT, 0, 1)))
    assert any("(ED)" in text for text in bound.assumptions)


@pytest.mark.parametrize(
    ("process", "reason"),
    [
        (lambda: th.Process("-log(1 - 4*x**2)", 1, UNIT, 0, 1), r"\(E\)"),
        (lambda: th.Process("x**2", "x**2", UNIT, 0, 1), "definite"),
        (lambda: th.Process("x**2", [[1, 2], [2, 1]], SQUARE, [0, 0], 1), "definite"),
        (lambda: th.Process("x**2", "1 + x**2", {"x": "(-oo, oo)"}, 0, 1), "V"),
    ],
)
def test_failed_conditions(process, reason):
    with pytest.raises(sb.NotCertified, match=reason):
        th.verify(process())


def test_a_rate_of_linear_growth_is_not_identifiable_on_the_line():
    setting = th.verify(th.Process("log(cosh(x))", 1, {"x": "(-oo, oo)"}, 0, "oo"))
    assert setting.identifiability is None
    moment = th.chaining_bound(setting, sb.Penalty.logarithmic(1)).at(rho=0.5, epsilon=1)
    x = np.linspace(0, 30, 30001)
    true = (4 * np.log(x + 2) - np.log(np.cosh(x))).max()
    assert true <= float(th.shortfall(moment)) <= true + 0.01


def test_two_parameters_against_a_grid():
    rate, variance = "cosh(x + y/2) - 1 + y**2", [["2 + x**2/4", "1/2"], ["1/2", "exp(y/3)"]]
    process = th.Process(rate, variance, SQUARE, {"y": 0, "x": 0}, "oo")
    setting = th.verify(process)
    top, ratios, slack = np.array(setting.variance, dtype=float), [], []
    for x, y in np.random.default_rng(0).uniform(-1, 1, (2000, 2)):
        slack.append(np.linalg.eigvalsh(top - [[2 + x**2 / 4, 0.5], [0.5, math.exp(y / 3)]])[0])
        ratios.append((math.cosh(x + y / 2) - 1 + y**2) / (top @ [x, y] @ [x, y]))
    assert 0 <= min(slack) < 0.2
    assert 0.5 * min(ratios) <= setting.identifiability <= min(ratios)


def test_a_rate_that_is_not_convex_is_identifiable_on_a_box():
    process = th.Process("1 - exp(-x**2 - y**2)", [[1, 0], [0, 1]], SQUARE, [0, 0], 1)
    best = (1 - math.exp(-2)) / 2
    assert 0.9 * best <= float(th.identifiability(process)) <= best


def test_bisection_is_above_every_sample_and_close_to_the_highest():
    rng, region = np.random.default_rng(0), Region.parse(SQUARE)
    terms = ["sin(5*x*y)", "exp(-40*(x - y/3)**2)", "abs(x + y)", "x**3*y", "Max(x, y**2)"]
    grid = np.meshgrid(*[np.linspace(-1, 1, 401)] * 2)
    for _ in range(6):
        parts = [f"({rng.normal():.2f})*{term}" for term in rng.choice(terms, 3, replace=False)]
        formula = parse_expression(" + ".join(parts))
        highest = sp.lambdify(region.symbols, formula)(*grid).max()
        assert highest - 1e-12 <= region.greatest(formula, "f") <= highest + 0.05


def test_variance_ratio_is_sharp_for_an_exponential():
    process = th.Process(0, "exp(2*x)", UNIT, 0, 1)
    nu, step = th.variance_ratio(process).at(epsilon=1e-3), 0.998e-3 * math.e
    assert math.exp(2 * step) <= float(nu) <= math.exp(2.02 * step)


def test_volume_term_against_quadrature():
    process = th.Process(0, 4, {"x": "[-3, 3]"}, 0, 1)
    volume = th.volume_term(process, "5*x**2", largest_epsilon=0.6).at(rho=0.5, epsilon=0.6)
    integral = quad(lambda x: 2 * math.exp(-2.5 * max(abs(x) - 0.3, 0) ** 2), -3.2, 3.2)[0]
    assert 0 <= float(volume) - math.log(integral / (2 * 0.6)) <= 0.05


def test_theorem_2_1_checks_the_enlarged_region():
    process = th.Process(0, 1, UNIT, 0, "oo", cumulant="0.9*x**2*h**2/2")
    assert th.gradient_moments(process).holds
    with pytest.raises(sb.NotCertified, match=r"\(ED\)"):
        th.variable_bound(process, 0, largest_epsilon=1)


@pytest.mark.parametrize(
    "call",
    [
        lambda: th.Process("x**2", 1, UNIT, 2, 1),
        lambda: th.Process("(x - 1/2)**2", 1, UNIT, 0, 1),
        lambda: th.Process("n*x**2", 1, UNIT, 0, 1),
        lambda: th.Process("rho**2", 1, {"rho": "[-1, 1]"}, 0, 1),
        lambda: th.Process("x**2", [[1, 0], [1, 1]], SQUARE, [0, 0], 1),
        lambda: th.Process("x**2", 1, SQUARE, [0, 0], 1),
        lambda: th.Process("x**2", 1, [(-1, 1)], 0, 1),
        lambda: th.local_entropy("1/x"),
        lambda: th.local_entropy("k"),
    ],
)
def test_bad_input(call):
    with pytest.raises(sb.InputError):
        call()


def test_a_divergent_entropy_is_refused():
    with pytest.raises(sb.NotCertified, match="diverge"):
        th.local_entropy("exp(x)")


def test_a_kink_that_cancels_from_the_hessian_is_not_convexity():
    cumulant = "h**2/4 + 10*(sqrt((h*sqrt(theta) - 1)**2) + h*sqrt(theta) - 1)"
    process = th.Process("(theta - 1.5)**2", 1, {"theta": "[1, 2]"}, 1.5, 2, cumulant)
    assert not th.gradient_moments(process).holds
