import math
import pickle

import numpy as np
import pytest
import sympy as sp
from scipy.optimize import minimize_scalar
from scipy.stats import chi2

import symbound as sb
from symbound import theorems as th
from symbound.bounds.theorems.exponents import chaining_quadratic

QUADRATIC = sb.Penalty.quadratic(1)


@pytest.mark.parametrize(
    ("method", "targets"),
    [("chaining", (8.649, 13.412, 26.850, 48.647)), ("concave", (6.416, 8.990, 15.552, 24.675))],
)
def test_gaussian_critical_values(method, targets):
    for p, target in zip((1, 2, 5, 10), targets, strict=True):
        z = th.critical_value(th.quadratic_bound(th.gaussian_mean(p), method)).optimise()
        assert chi2.isf(0.05, p) / 2 < float(z) <= 1.001 * target


def test_the_search_follows_an_active_side_condition():
    reach = 0.3
    found = th.critical_value(th.quadratic_bound(th.Setting(4, reach, 0.5)).at(s=0)).optimise()
    along = minimize_scalar(
        lambda rho: (chaining_quadratic(4, rho, reach * (1 - rho) / rho, 0.5) + math.log(20)) / rho,
        bounds=(0.01, 0.99),
    )
    rho, epsilon = found.tuning["rho"], found.tuning["epsilon"]
    assert rho * epsilon / (1 - rho) <= sp.Rational(3, 10)
    assert float(found) == pytest.approx(along.fun, rel=1e-4)


def test_a_bound_is_a_formula_digits_and_plain_data():
    bound = th.chaining_bound(th.Setting(1, 1), sb.Penalty.logarithmic("delta"))
    assert [str(name) for name in bound.free] == ["delta", "epsilon", "rho"]
    fixed = pickle.loads(pickle.dumps(bound.at(rho="1/2", epsilon=1, delta=1)))
    assert fixed.exact == 1 + 2 * sp.log(2) / 3 + sp.log(sp.Rational(3, 2))
    assert fixed.kind == "certified" and sp.Rational(fixed.decimal(30)) >= fixed.exact
    slope = bound.expression.diff(bound.free[0]).subs(dict(fixed.values))
    assert sp.N(slope) == pytest.approx(-1)


def test_the_expression_lambdifies():
    bound = th.quadratic_bound(th.Setting(40, 3, 0.5))
    function = sp.lambdify(bound.free, bound.expression)
    assert function(1, 0.5, 0.1) == pytest.approx(float(bound.at(epsilon=1, rho=0.5, s=0.1)))


def test_a_probability_below_the_floats_is_still_optimised():
    bound = th.miss_probability(th.quadratic_bound(th.gaussian_mean(2)), 1e7).optimise()
    assert -1e7 < float(bound.ball().log()) < -0.99e7 and float(bound) > 0


def test_the_shortfall_of_a_profile():
    moment = th.chaining_bound(th.Setting(2, "oo", 0.5), sb.Penalty.from_profile("exp(-t)"))
    # The supremum of 2*(u + 1) - u**2/2.
    assert 4 <= float(th.shortfall(moment.at(rho=0.5, epsilon=1))) <= 4.001
    # Above the level 8 it is at u = 4, where the rate reaches that level.
    assert 10 <= float(th.shortfall(moment, 8).at(rho=0.5, epsilon=1)) <= 10.001
    z = th.critical_value(moment)
    assert float(z.optimise()) < min(float(z.at(rho=0.8, epsilon=e)) for e in (0.3, 0.6, 1))


def test_a_profile_that_outgrows_the_rate_has_no_critical_value():
    moment = th.chaining_bound(th.Setting(2, "oo", 0.5), sb.Penalty.from_profile("exp(-t**3)"))
    with pytest.raises(sb.NotCertified, match="no finite bound"):
        float(th.critical_value(moment).at(rho=0.5, epsilon=1))


def test_equality_meets_a_side_condition():
    assert float(
        th.chaining_bound(th.Setting(2, "sqrt(2)"), QUADRATIC).at(rho=0.5, epsilon="sqrt(2)")
    )


@pytest.mark.parametrize(
    ("call", "condition"),
    [
        (
            lambda: th.chaining_bound(th.Setting(2, 1), QUADRATIC).at(rho=0.5, epsilon="1+1e-40"),
            "lambda",
        ),
        (
            lambda: th.concave_bound(th.Setting(2, 1, linear=True), QUADRATIC).at(
                rho=0.5, epsilon=2.1
            ),
            "2",
        ),
        (lambda: th.concave_bound(th.Setting(2, 1), QUADRATIC), "linear"),
        (lambda: th.chaining_bound(th.Setting(2, "oo"), QUADRATIC).at(rho=1), "rho < 1"),
        (lambda: th.chaining_bound(th.Setting(2, 1), sb.Penalty.quadratic("d")).at(d=-1), "d > 0"),
        (lambda: th.quadratic_bound(th.Setting(2, 1)), "identifiability"),
        (lambda: th.quadratic_bound(th.gaussian_mean(2)).at(mu=1), "identifiability"),
        (lambda: th.quadratic_bound(th.gaussian_mean(2)).at(s=-0.1), "s >= 0"),
        (lambda: th.critical_value(th.quadratic_bound(th.gaussian_mean(2)), 1), "alpha"),
        (lambda: th.critical_value(th.chaining_bound(th.Setting(2, 1), QUADRATIC)), r"b\(0\)"),
        (lambda: th.critical_value(th.finite_bound(3), b=-1), "b >= 0"),
        (
            lambda: th.deviation_probability(th.quadratic_bound(th.gaussian_mean(2)), 5, 4),
            "z <= level",
        ),
        (lambda: th.local_critical_value(th.Setting(2, 1, 0.5), radius=2).optimise(), "radius"),
        (lambda: th.smooth_bound(1, 1, 0, ratio=0.5), "nu_1 >= 1"),
        (lambda: th.chaining_moment(1, 2).at(lam=3), "lambda_star"),
        (lambda: th.regression_identifiability(1, 4, mu=1), "> 0"),
        (lambda: th.Setting(2, 0), "lambda_star"),
        (lambda: th.gradient_range([[1, 2], [2, 4]], 1, 1), "definite"),
        (lambda: th.one_step("theta**2", {"theta": 1}), "concave"),
    ],
)
def test_a_violated_side_condition_is_an_error(call, condition):
    with pytest.raises(sb.NotCertified, match=condition):
        call()


def test_a_penalty_above_the_rate_function_is_refused():
    z = th.critical_value(th.chaining_bound(th.Setting(2, "oo", 0.5), QUADRATIC))
    with pytest.raises(sb.NotCertified, match="pen <="):
        z.at(rho=0.5, epsilon=1)
    tuning = z.optimise().tuning
    assert 1 / (tuning["rho"] * tuning["epsilon"] ** 2) <= 0.5


@pytest.mark.parametrize(
    "call",
    [
        lambda: float(th.chaining_bound(th.Setting(2, 1), QUADRATIC).at(rho=0.5)),
        lambda: th.chaining_moment(0, "reach").at(lam=1).exact,
        lambda: th.chaining_bound(th.Setting(2, 1), QUADRATIC).at(mu=1),
        lambda: th.chaining_bound(2, QUADRATIC),
        lambda: th.quadratic_bound(th.gaussian_mean(2), "sphere"),
        lambda: th.critical_value(3.0),
        lambda: th.chaining_bound(th.Setting(sp.Symbol("p"), 1), QUADRATIC).optimise(),
        lambda: th.local_bound(sb.constants.entropy(3, "lower"), 1),
        lambda: th.gradient_range([[1], [math.nan]], 1, 1),
    ],
)
def test_bad_input(call):
    with pytest.raises(sb.InputError):
        call()


def test_parts_with_different_tuning_do_not_combine():
    moment = th.chaining_bound(th.Setting(2, "oo", 0.5), sb.Penalty.logarithmic(1))
    with pytest.raises(sb.InputError, match="rho"):
        th.critical_value(moment.at(rho=0.1), b=th.shortfall(moment.at(rho=0.9)))


@pytest.mark.parametrize("level", [0, 3, 200])
def test_the_shortfall_formula_against_a_grid(level):
    u, rho, epsilon = np.linspace(0, 60, 600_001), 0.5, 2
    for penalty, pen in [
        (sb.Penalty.logarithmic(1), 3 * np.log(u / epsilon + 2) / rho),
        (sb.Penalty.hybrid(0.5, 99), np.maximum(0.5 * (u / epsilon) ** 2, 3 * np.log(u + 2)) / rho),
    ]:
        moment = th.chaining_bound(th.Setting(2, "oo", 0.5), penalty).at(rho=rho, epsilon=epsilon)
        true = (level + pen - u**2 / 2)[u**2 / 2 >= level].max()
        assert true - 1e-9 <= float(th.shortfall(moment, level)) <= true + 0.01


def test_sample_size_is_the_first_that_is_enough():
    setting = th.Setting(2, "sqrt(n)/40", 0.5, linear=True)
    n = int(th.sample_size(setting, 0.125, 0.4, method="concave").exact)
    radius = th.root_n_radius(setting, 0.125, method="concave")
    assert float(radius.at(n=n).optimise()) <= 0.4 < float(radius.at(n=n - 1).optimise())


def test_the_lemmas_feed_a_setting():
    X = np.random.default_rng(0).normal(size=(500, 3))
    reach = th.gradient_range(X, 2, 1)
    true = 1 / math.sqrt((np.linalg.qr(X)[0] ** 2).sum(axis=1).max())
    assert true * (1 - 1e-8) <= float(reach) <= true
    setting = th.Setting(
        3, reach, th.regression_identifiability(0.25, 0.5), linear=True, scale="mu"
    )
    z = th.critical_value(th.quadratic_bound(setting, "concave")).optimise()
    assert 0 < z.tuning["mu"] < 1 and any("star-shaped" in text for text in z.assumptions)


def test_a_setting_takes_the_scale_of_lemma_3_2():
    lemma = th.regression_identifiability(0.25, 0.5)  # a Gaussian mean
    z = th.critical_value(th.quadratic_bound(th.Setting(3, 5, lemma, linear=True), "concave"))
    assert float(z.optimise()) > 7.8147 / 2  # the exact quantile
    assert th.Setting(3, 5, lemma.at(mu="1/4"), scale=0.25).identifiability.has(*lemma.free)
    for source in (lemma, lemma.at(mu="1/4"), th.regression_identifiability(0.25, 0.5, "1/4")):
        with pytest.raises(sb.InputError, match="holds for scale"):
            th.Setting(3, 5, source, scale=1)


def test_a_symbolic_dimension_is_at_least_one():
    setting = th.Setting(sp.Symbol("p", real=True), "oo", 1, linear=True)
    with pytest.raises(sb.NotCertified, match="p >= 1"):
        th.quadratic_bound(setting, "concave").at(p=-3)
