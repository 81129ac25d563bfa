"""What a fit reports, against R and statsmodels."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

import symbound as sb

DATA = pd.DataFrame(
    {
        "y": [2, 3, 6, 7, 8, 9, 10, 12, 15, 1, 0, 4],
        "x": [0.1, 0.5, 0.9, 1.2, 1.4, 1.9, 2.3, 2.4, 3, 0.3, 0.2, 1],
        "t": [10, 12, 15, 14, 20, 18, 25, 22, 30, 9, 8, 16],
        "w": [1, 2, 0, 1, 3, 1, 1, 0, 2, 1, 1, 2],
        "g": list("bAc" * 4),
    }
)

# From R's glm with epsilon = 1e-14: the coefficient of x, its standard error and p-value; then the
# deviance, null deviance, their degrees of freedom and the dispersion; the AIC; confint for x.
FROM_R = [
    (
        ("poisson", "log", "y ~ x + g + offset(log(t))", "w"),
        [0.35611243942, 0.1421621185, 1.224603e-02, 7.245990349, 15.552553293, 6, 9, 1],
        65.321705319,
        [0.085878, 0.645603],
    ),
    (
        ("poisson", "log", "y ~ 0 + x + offset(log(t))", None),
        [-0.391257627, 0.06020156858, 8.078756e-11, 53.98985537, 112.25533853, 11, 12, 1],
        95.36871154,
        [-0.514656, -0.278275],
    ),
    (
        ("binomial", "probit", "cbind(y, t - y) ~ x", "w"),
        [0.3105717779, 0.0862805702, 3.187605e-04, 9.214527097, 22.278325828, 8, 9, 1],
        57.058714017,
        [0.141372, 0.482123],
    ),
    (
        ("binomial", "cloglog", "y/t ~ x", "t"),
        [0.407437686, 0.1290497636, 1.592845e-03, 10.08433504, 20.80229914, 10, 11, 1],
        48.21427428,
        [0.162113, 0.660484],
    ),
    (
        ("gamma", "log", "t ~ x + offset(x^2/10)", None),
        [0.1170941921, 0.05914634283, 0.07590587, 0.34691503, 0.47039774, 10, 11, 0.03500622],
        63.1515053726,
        [-0.005066, 0.241120],
    ),
    (
        ("inverse_gaussian", None, "t ~ x", None),
        [-0.002424161, 0.000429321973, 2.134876e-4, 0.03282245, 0.12076503, 10, 11, 0.003063178],
        67.579156771831,
        [-0.00326896, -0.00157156],
    ),
    (
        ("gaussian", None, "y ~ x", "t"),
        [4.667606206, 0.3073574942, 3.105154e-08, 161.34814627, 3882.39196, 10, 11, 16.13481463],
        38.45734435,
        [4.06520, 5.27002],
    ),
]


@pytest.mark.parametrize(("case", "figures", "aic", "interval"), FROM_R)
def test_equal_to_r(case, figures, aic, interval):
    family, link, formula, weights = case
    fit = sb.Model(family, link).fit(formula, data=DATA, weights=weights)
    j = fit.names.index("x")
    ours = [fit.coef[j], fit.stderr[j], fit.pvalues[j], fit.deviance, fit.null_deviance]
    assert_allclose([*ours, fit.df_residual, fit.df_null, fit.dispersion], figures, rtol=2e-6)
    assert fit.aic == pytest.approx(aic, rel=1e-8)
    # R interpolates its profile by a spline.
    assert_allclose(fit.profile_intervals()[j], interval, atol=2e-3 * fit.stderr[j])


def test_gamma_weights_are_precisions():
    fit = sb.Model("gamma").fit("t ~ x", data=DATA, weights="w")
    used = DATA.w > 0
    shapes = DATA.w[used] / (fit.deviance / used.sum())
    density = stats.gamma.logpdf(DATA.t[used], shapes, scale=fit.fitted[used] / shapes)
    assert fit.loglik == pytest.approx(density.sum())


def test_a_row_of_zero_weight_may_have_any_predictor():
    X = np.column_stack([np.ones(5), [1, 2, 3, 4, -1000]])
    model, y = sb.Model("poisson", "identity"), [1, 3, 2, 5, 9]
    fit = model.fit(X, y, weights=[1, 1, 1, 1, 0])
    assert_allclose(fit.coef, model.fit(X[:4], y[:4]).coef)
    assert fit.eta[4] < 0
    assert fit.residuals()[4] == 0


def test_sandwich_and_residuals_agree_with_statsmodels():
    X = np.column_stack([np.ones(12), DATA.x])
    fit = sb.Model("gamma", "log").fit(X, DATA.t)
    family = sm.families.Gamma(sm.families.links.Log())
    peer = sm.GLM(DATA.t.to_numpy(), X, family).fit(tol=1e-14, cov_type="HC0")
    assert_allclose(fit.robust_covariance, peer.cov_params(), rtol=1e-6)
    assert_allclose(fit.residuals(), peer.resid_deviance, atol=1e-7)
    assert_allclose(fit.residuals("pearson"), peer.resid_pearson, atol=1e-7)
    assert_allclose(fit.covariance, fit.dispersion * np.linalg.inv(X.T @ X))


def test_a_stated_dispersion():
    fit = sb.Model("gaussian").fit(np.ones(4), [1, 2, 3, 6], dispersion=4)
    assert fit.stderr[0] == pytest.approx(1)
    assert fit.pvalues[0] == pytest.approx(2 * stats.norm.sf(3))
    assert fit.aic == pytest.approx(2 - 2 * stats.norm.logpdf([1, 2, 3, 6], 3, 2).sum())
    with pytest.raises(sb.InputError, match="dispersion"):
        sb.Model("gaussian").fit(np.ones(2), [1, 2], dispersion=0)


def test_no_log_likelihood_for_counts_that_are_not_whole():
    assert sb.Model("poisson").fit(np.ones(2), [1.5, 2]).aic is None


def test_predict_from_a_formula():
    fit = sb.Model("poisson").fit("y ~ center(x) + g", data=DATA, offset="log(t)")
    new = DATA.iloc[[5, 2, 0]].assign(x=[1.9, np.nan, 0.1]).drop(columns="y")
    assert_allclose(fit.predict(new), [fit.fitted[5], np.nan, fit.fitted[0]])
    assert_allclose(fit.predict(DATA, scale="eta"), np.log(fit.predict()))
    with pytest.raises(sb.InputError, match="'z', a level"):
        fit.predict(new.assign(g="z"))
    with pytest.raises(sb.InputError, match="no column 'x'"):
        fit.predict(new.drop(columns="x"))


def test_predict_from_arrays():
    X = DATA[["x", "w"]]
    fit = sb.Model("poisson").fit(X, DATA.y, offset=np.log(DATA.t))
    assert_allclose(fit.predict(DATA[["w", "x"]], offset=np.log(DATA.t)), fit.fitted)
    assert_allclose(fit.predict([2, 1], offset=0), np.exp(fit.coef @ [2, 1]))
    with pytest.raises(sb.InputError, match="offset"):
        fit.predict(X)


def test_predict_gives_nan_where_the_fit_cannot_tell():
    fit = sb.Model("poisson", "identity").fit([[1, 1], [2, 2], [3, 3]], [2, 4, 6])
    assert_allclose(fit.predict([[4, 4], [1, 0], [-1, -1]]), [8, np.nan, np.nan])


def test_a_fit_pickles_and_prints():
    fit = sb.Model("poisson").fit("y ~ x + g", data=DATA)
    copy = pickle.loads(pickle.dumps(fit))
    assert_allclose(copy.predict(DATA), fit.fitted)
    assert_allclose(copy.stderr, fit.stderr)
    assert "g[T.b]" in repr(fit)
    assert "g[T.b]" in fit.summary()


def test_reusing_the_arrays_does_not_change_a_fit():
    X, y = np.column_stack([np.ones(12), DATA.x]), DATA.y.to_numpy(float)
    first, second = sb.Model("poisson").fit(X, y), sb.Model("poisson").fit(X, y)
    expected = first.stderr, first.deviance
    X[:], y[:] = 1, 0
    assert_allclose(second.stderr, expected[0])
    assert second.deviance == expected[1]
