"""Each way in which fitters are known to go wrong, on inputs with an independent answer."""

import math
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy.optimize import linprog, minimize, nnls

import symbound as sb
from symbound.fitting import build_design, supremum
from symbound.fitting.solver import existence, newton


def with_intercept(*columns):
    return np.column_stack([np.ones(len(columns[0])), *columns])


def sup(model, X, y, **rows):
    return supremum(model.formulas, model.kernels, build_design(model.family, X, y, **rows))


@pytest.mark.parametrize("start", [-1.81, 5, 40, -800, 1e6, 1e300])
def test_no_start_diverges(start):
    fit = sb.Model("binomial").fit(np.ones((4, 1)), [1, 1, 1, 0], start=[start])
    assert fit.coef[0] == pytest.approx(math.log(3), rel=1e-12)


@pytest.mark.parametrize(
    ("family", "link", "sign"), [("poisson", "identity", 1), ("binomial", "log", -1)]
)
def test_bounded_fits_meet_the_optimality_conditions(family, link, sign):
    """L is concave, so it is greatest where the gradient points out through the active rows."""
    model, on_boundary = sb.Model(family, link), 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X = with_intercept(rng.uniform(size=40), rng.integers(0, 2, 40))
        eta = sign * (X @ [0.02, 1.5, 0.5])
        y = rng.poisson(eta) if sign > 0 else rng.binomial(1, np.exp(eta))
        fit = model.fit(X, y)
        assert (sign * fit.eta > 0).all()
        gradient = X.T @ model.score(y, fit.eta)
        normals = np.vstack([-sign * X[fit.boundary_rows], np.zeros(3)])
        assert nnls(normals.T, gradient)[1] < 1e-7
        on_boundary += fit.on_boundary
    assert 5 < on_boundary < 28


def test_a_boundary_optimum_in_closed_form():
    x = np.arange(6.0)
    fit = sb.Model("poisson", "identity").fit(with_intercept(x), [0, 0, 1, 4, 5, 10])
    assert_allclose(fit.coef, [0, 20 / 15], atol=1e-10)
    assert fit.on_boundary
    assert list(fit.boundary_rows) == [0]


@pytest.mark.parametrize("link", ["identity", "sqrt"])
def test_a_level_of_zeros_is_on_the_boundary(link):
    fit = sb.Model("poisson", link).fit(np.eye(2)[[0, 0, 1, 1]], [0, 0, 3, 5])
    assert_allclose(fit.fitted, [0, 0, 4, 4], atol=1e-9)
    assert list(fit.boundary_rows) == [0, 1]


def test_other_rows_may_hold_a_row_on_the_boundary():
    model = sb.Model("gaussian", "sqrt")
    fit = model.fit(with_intercept(np.arange(5.0)), [0.1, -3, 1, 9, 30])
    assert list(fit.boundary_rows) == [0]


def test_a_valid_start_is_found_despite_the_offset():
    X, offset = np.array([[1.0], [2.0], [3.0]]), np.array([-10.0, 0.0, 0.0])
    fit = sb.Model("poisson", "identity").fit(X, [1, 2, 3], offset=offset)
    theta = fit.coef[0]
    assert theta > 10
    assert 1 / (theta - 10) + 5 / theta == pytest.approx(6)
    with pytest.raises(sb.InputError, match="valid mean"):
        sb.Model("poisson", "identity").fit([[1.0], [-1.0]], [1, 2])


def test_a_poisson_level_of_zeros_is_named():
    data = {"y": [2, 3, 0, 0, 5, 1], "g": list("aabbcc")}
    with pytest.raises(sb.SeparationError, match=r"g\[T.b\]") as caught:
        sb.Model("poisson").fit("y ~ g", data=data)
    assert caught.value.infinite == ("g[T.b]",)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "cauchit"])
def test_separation_agrees_with_the_whole_linear_program(link):
    model, found = sb.Model("binomial", link), []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        X = with_intercept(rng.normal(size=14), rng.permutation(14) < 4)
        y = rng.binomial(1, 1 / (1 + np.exp(-2 * X[:, 1])))
        signed = X * (2 * y - 1)[:, None]
        separated = linprog(-signed.sum(0), -signed, np.zeros(14), bounds=(-1, 1)).fun < -1e-7
        found.append(separated)
        if separated:
            with pytest.raises(sb.SeparationError):
                model.fit(X, y)
        else:
            assert_allclose(X.T @ model.score(y, model.fit(X, y).eta), 0, atol=1e-8)
    assert 5 < sum(found) < 35


def test_a_narrow_overlap_is_not_separation():
    x = np.array([-2, -1, 1e-6, -1e-6, 1, 2])
    fit = sb.Model("binomial").fit(with_intercept(x), [0, 0, 0, 1, 1, 1])
    slope = fit.coef[1]
    assert 1 / (1 + np.exp(slope)) + 2 / (1 + np.exp(2 * slope)) == pytest.approx(5e-7, rel=1e-4)


def test_an_overlap_within_rounding_names_its_coefficient():
    with pytest.raises(sb.SeparationError, match="coefficient of x1"):
        sb.Model("binomial").fit(with_intercept([-2, -1, 1e-14, -1e-14, 1, 2]), [0, 0, 0, 1, 1, 1])


def test_the_supremum_under_separation():
    model, X, y = sb.Model("binomial"), with_intercept([0, 0, 0, 1, 1]), np.array([1, 0, 0, 1, 1])
    value, theta = sup(model, X, y)
    assert value == pytest.approx(math.log(4 / 27), rel=1e-13)
    assert model.loglik(y, X @ theta).sum() == pytest.approx(value, abs=1e-9)
    assert sup(model, X, np.zeros(5))[0] == 0


def test_easy_fits_solve_no_linear_program(monkeypatch, rng):
    monkeypatch.delattr(existence, "Cone")
    X = with_intercept(rng.normal(size=300) * 6)
    y = rng.binomial(1, 1 / (1 + np.exp(-X[:, 1])))
    assert abs(sb.Model("binomial").fit(X, y).coef[1] - 1) < 0.4


@pytest.mark.parametrize("counts", [[3, 7, 1], [1, 1, 1], [1, 1e6, 1e12]])
def test_a_saturated_fit_is_ordinary(counts):
    fit = sb.Model("poisson").fit(np.tril(np.ones((3, 3))), counts)
    assert_allclose(fit.fitted, counts, rtol=1e-10)
    assert fit.deviance == pytest.approx(0, abs=1e-8)


def test_a_mean_that_runs_to_zero_without_concavity():
    with pytest.raises(sb.SeparationError) as caught:
        sb.Model("gaussian", "log").fit(with_intercept([0, 0, 1, 1]), [2, 3, -3, 1])
    assert caught.value.infinite == ("x1",)


def test_a_polynomial_agrees_with_exact_least_squares(rng):
    X = (np.arange(30.0)[:, None] + 20) ** np.arange(8)
    y = rng.integers(0, 100, 30)
    A, b = sp.Matrix([[Fraction(value) for value in row] for row in X]), sp.Matrix(y.tolist())
    exact = np.array((A.T * A).solve(A.T * b), dtype=float)[:, 0]
    assert_allclose(sb.Model("gaussian").fit(X, y).coef, exact, rtol=1e-7)


@pytest.mark.parametrize("unit", [1e12, 1e-12, 1e170, 1e-170])
@pytest.mark.parametrize("family", ["poisson", "gamma"])
def test_the_unit_of_a_column_does_not_matter(family, unit, rng):
    X = with_intercept(*rng.uniform(size=(2, 50)))
    y = 1 + rng.poisson(np.exp(X @ [1, 1, -1]))
    plain, scaled = (sb.Model(family).fit(X * [1, u, 1], y) for u in (1, unit))
    assert_allclose(scaled.coef * [1, unit, 1], plain.coef, rtol=1e-10)
    assert_allclose(scaled.stderr * [1, unit, 1], plain.stderr, rtol=1e-10)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
@pytest.mark.parametrize("family", ["gaussian", "gamma", "inverse_gaussian"])
@pytest.mark.parametrize("link", [None, "log", "identity"])
def test_the_unit_of_the_response_does_not_matter(family, link, unit, rng):
    X = with_intercept(rng.uniform(size=30))
    y = rng.gamma(10, (1 + X[:, 1]) / 10)
    plain, scaled = (sb.Model(family, link).fit(X, y * u) for u in (1, unit))
    assert_allclose(scaled.fitted / unit, plain.fitted, rtol=1e-9)
    assert not scaled.on_boundary


def test_collinear_columns_are_aliased(rng):
    a, b = rng.normal(size=(2, 40))
    y, model = rng.poisson(np.exp(0.5 * a)), sb.Model("poisson")
    full = model.fit(with_intercept(a, a, b, 0 * a, 0.1 * a - 3 * b + 7), y)
    reduced = model.fit(with_intercept(a, b), y)
    assert full.aliased == ("x2", "x4", "x5")
    assert np.isnan(full.coef[[2, 4, 5]]).all() and np.isnan(full.stderr[[2, 4, 5]]).all()
    assert_allclose(full.coef[[0, 1, 3]], reduced.coef, rtol=1e-10)
    assert_allclose(full.stderr[[0, 1, 3]], reduced.stderr, rtol=1e-10)
    assert (full.df_residual, full.aic) == (37, pytest.approx(reduced.aic))


def test_more_columns_than_rows(rng):
    fit = sb.Model("gaussian").fit(rng.normal(size=(3, 5)), [1, 2, 4])
    assert fit.aliased == ("x3", "x4")
    assert_allclose(fit.fitted, [1, 2, 4])
    assert np.isnan(fit.stderr).all()


def test_cauchit_finds_the_highest_of_several_maxima():
    model, several = sb.Model("binomial", "cauchit"), 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        x = np.r_[rng.normal(size=14), -rng.uniform(5, 15, 2)]
        X, y = with_intercept(x), np.r_[x[:14] + 0.5 * rng.normal(size=14) > 0, 1, 1]

        def loss(theta, X=X, y=y):
            return -np.log(0.5 + (2 * y - 1) * np.arctan(X @ theta) / np.pi).sum()

        values = [minimize(loss, [0, slope]).fun for slope in (-3, -0.3, 0, 1, 10)]
        several += np.ptp(values) > 1e-3
        fit = model.fit(X, y)
        assert loss(fit.coef) <= min(values) + 1e-8
        assert fit.maximum == "local"
    assert several >= 3


def test_an_unconverged_fit_raises(monkeypatch):
    monkeypatch.setattr(newton, "_search", lambda *_: None)
    with pytest.raises(sb.ConvergenceError):
        sb.Model("poisson").fit(with_intercept([1, 2, 3, 4]), [1, 9, 2, 30])


@pytest.mark.parametrize("noise", [0, 1e-15, 1e-10, 1e-7])
@pytest.mark.parametrize(("family", "link"), [("poisson", "log"), ("binomial", "cloglog")])
def test_a_nearly_perfect_fit_at_zero_converges(family, link, noise, rng):
    model, X = sb.Model(family, link), with_intercept(rng.integers(0, 5, 300))
    y = model.mean(0.0) * (1 + noise * rng.normal(size=300))
    assert_allclose(model.fit(X, y).coef, 0, atol=noise + 1e-14)
