import numpy as np
import pytest
from scipy import special, stats

import symbound as sb
from symbound.bounds.adequacy import adequacy
from symbound.fitting import build_design, supremum
from tests.bounds.coverage_cases import normal_design


def tested(model, X, y, dispersion=1.0, **columns):
    design = build_design(model.family, X, y, **columns)
    return adequacy(model, design, supremum(model.formulas, model.kernels, design)[1], dispersion)


tested.__test__ = False


@pytest.mark.parametrize(
    ("names", "intercept", "weight"),
    [
        (("binomial", "logit"), 0, 1),
        (("binomial", "cloglog"), -3, 1),
        (("binomial", "logit"), 1, 3),
        (("poisson", "log"), -2.5, 1),
        (("gamma", "log"), 0, 0.5),
    ],
)
def test_a_true_model_is_seldom_rejected(names, intercept, weight):
    model, rng, (X, theta0) = (
        sb.Model(*names),
        np.random.default_rng(0),
        normal_design(300, 3, intercept),
    )
    Y = model.family.sample(rng, np.tile(model.mean(X @ theta0), (100, 1)), weight)
    p_values = np.array([tested(model, X, y, weights=weight).p_value for y in Y])
    assert (p_values < 0.001).sum() <= 1 and (p_values < 0.05).sum() <= 10


def test_binary_data_that_the_deviance_would_reject():
    X, _ = normal_design(2000, 2)
    y, model = np.random.default_rng(1).binomial(1, 0.5, 2000), sb.Model("binomial")
    assert stats.chi2.sf(model.fit(X, y).deviance, 1998) < 1e-10
    assert tested(model, X, y).p_value > 0.05


@pytest.mark.parametrize("family", ["poisson", sb.Family.from_cumulant("exp(v)")], ids=str)
@pytest.mark.parametrize("intercept", [-1.5, 2])
def test_overdispersion_is_found_also_in_sparse_counts(family, intercept):
    rng, (X, theta0) = np.random.default_rng(2), normal_design(600, 3, intercept)
    found = tested(sb.Model(family), X, rng.poisson(np.exp(X @ theta0) * rng.gamma(0.4, 2.5, 600)))
    assert found.rejected and found.departure == "overdispersion" and found.dispersion_ratio > 1.3


def test_a_missing_square_is_found_in_binary_data_and_named():
    X, theta0 = normal_design(1500, 3)
    y = np.random.default_rng(3).binomial(1, special.expit(X @ theta0 - 0.5 * X[:, 2] ** 2))
    found = tested(sb.Model("binomial"), X, y)
    assert found.rejected and found.departure == "curvature" and "x2" in found.detail
    assert not tested(sb.Model("binomial"), np.column_stack([X, X[:, 2] ** 2]), y).rejected


def test_the_stated_dispersion_is_tested_whatever_the_units():
    X, theta0 = normal_design(80, 2)
    y, model = np.random.default_rng(4).normal(X @ theta0, 2), sb.Model("gaussian")
    assert not tested(model, X, y, 4).rejected and tested(model, X, y, 1).rejected
    rescaled = tested(model, X * [1, 1e9], 1e4 + y / 1000, 2.5e-6)
    assert rescaled.p_value == pytest.approx(tested(model, X, y, 2.5).p_value, rel=1e-3)


def test_one_wild_count_is_found():
    y = np.random.default_rng(5).poisson(0.05, 1000)
    assert tested(sb.Model("poisson"), np.ones((1001, 1)), np.r_[y, 7]).rejected


def test_fits_with_nothing_to_test():
    x = np.column_stack([np.ones(10), np.arange(10)])
    assert not tested(sb.Model("binomial"), x, x[:, 1] > 4).rejected
    assert not tested(sb.Model("poisson"), np.eye(3), [0, 50, 700]).rejected
    assert not tested(sb.Model("poisson", "identity"), x, 3 * x[:, 1]).rejected
    assert not tested(sb.Model("poisson"), x[:, [0, 1, 1]], np.full(10, 4)).rejected
