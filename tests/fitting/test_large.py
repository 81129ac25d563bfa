"""The shortcuts for large problems never change the answer."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from threadpoolctl import threadpool_info, threadpool_limits

import symbound as sb
from symbound.fitting.solver.shortcut import shortcut
from symbound.fitting.solver.solve import maximise

MODELS = [("binomial", "logit"), ("binomial", "cloglog"), ("poisson", "log"), ("gamma", "log")]


def simulated(model, rng, n=20_000, p=6):
    X = np.column_stack([np.ones(n), rng.normal(size=(n, p - 1))])
    means = model.mean(X @ np.r_[0.2, rng.normal(size=p - 1) * 0.6 / p**0.5])
    return X, model.family.sample(rng, means, np.ones(n))


def newton_error(model, X, y, fit, weights=1):
    """The next Newton step in standard errors, by QR on the whole design."""
    root = np.sqrt(weights * model.kernels.information(fit.eta)) + 1e-300
    Q = np.linalg.qr(X * root[:, None])[0]
    return np.linalg.norm(Q.T @ (weights * model.score(y, fit.eta) / root))


@pytest.mark.parametrize(("family", "link"), [*MODELS, ("binomial", "cauchit")])
@pytest.mark.parametrize("p", [6, 40])
def test_large_fits_are_exact(family, link, p, rng):
    model = sb.Model(family, link)
    X, y = simulated(model, rng, p=p)
    weights = rng.uniform(0.5, 2, len(y))
    fit = model.fit(X, y, weights=weights, offset=0.1 * X[:, 1] ** 2)
    assert newton_error(model, X, y, fit, weights) < 1e-6
    information = (X.T * weights * model.kernels.information(fit.eta)) @ X
    assert_allclose(fit.covariance @ information / fit.dispersion, np.eye(p), atol=1e-11)
    assert shortcut(fit.solution.problem, None).verified == (link != "cauchit")


@pytest.mark.parametrize(("family", "link"), MODELS)
@pytest.mark.parametrize("kind", ["rare", "alternating", "nearly collinear", "year", "outlier"])
def test_awkward_columns(family, link, kind, rng):
    model = sb.Model(family, link)
    X, y = simulated(model, rng, p=16)
    rows = np.arange(len(y))
    X[:, -1] = {
        "rare": np.isin(rows, [y.argmin(), y.argmax(), 7, 8]),
        "alternating": rows % 2,
        "nearly collinear": X[:, 1] + 1e-6 * X[:, -1],
        "year": 2000 + X[:, -1],
        "outlier": np.where(rows == 11, 1e4, X[:, -1]),
    }[kind]
    assert newton_error(model, X, y, model.fit(X, y)) < 1e-5


@pytest.mark.parametrize(("family", "link"), MODELS)
@pytest.mark.parametrize("kind", ["independent", "no intercept", "correlated", "one factor"])
def test_wide_fits_are_exact(family, link, kind, rng):
    model = sb.Model(family, link)
    X, y = simulated(model, rng, n=12_000, p=60)
    if kind == "no intercept":
        X = 0.1 + X[:, 1:]
    if kind == "correlated":
        X[:, 1:] = X[:, 1:].cumsum(axis=1)
    if kind == "one factor":
        X[:, 1:] = np.eye(60)[rng.integers(0, 60, len(y)), 1:]
    fit = model.fit(X, y, offset=rng.normal(size=len(y)) / 4)
    assert shortcut(fit.solution.problem, None).verified
    assert newton_error(model, X, y, fit) < 1e-6


@pytest.mark.parametrize(("family", "link"), MODELS)
@pytest.mark.parametrize(("n", "p"), [(2000, 25), (1000, 60), (900, 120), (3000, 120)])
@pytest.mark.parametrize("correlated", [False, True])
def test_few_rows_for_each_column(family, link, n, p, correlated, rng):
    model = sb.Model(family, link)
    X, y = simulated(model, rng, n, p)
    if correlated:
        X[:, 1:] = X[:, 1:].cumsum(axis=1)
    weights = rng.uniform(0.5, 2, n)
    fit = model.fit(X, y, weights=weights, offset=rng.normal(size=n) / 4)
    assert shortcut(fit.solution.problem, None).verified
    assert newton_error(model, X, y, fit, weights) < 1e-6


@pytest.mark.parametrize("start", [None, np.r_[np.zeros(59), 40]])
def test_separation_among_uncorrelated_columns(start, rng):
    model = sb.Model("binomial")
    X, y = simulated(model, rng, n=6000, p=60)
    X[:, -1] = y * (rng.random(len(y)) < 0.2)
    with pytest.raises(sb.SeparationError) as caught:
        model.fit(X, y, start=start)
    assert caught.value.infinite == ("x59",)


@pytest.mark.parametrize("unit", [1e-60, 1e-22, 1e22, 1e60])
def test_units_beyond_the_range_of_float32(unit, rng):
    model = sb.Model("poisson")
    X, y = simulated(model, rng, n=30_000, p=16)
    coef, units = model.fit(X, y).coef, np.r_[np.ones(15), unit]
    assert_allclose(model.fit(X * units, y).coef * units, coef, atol=1e-8)
    assert_allclose(model.fit(X, y, weights=unit).coef, coef, atol=1e-8)


@pytest.mark.parametrize(("n", "p"), [(1500, 60), (20_000, 60), (40_000, 6)])
@pytest.mark.parametrize("column", [0, 1])
@pytest.mark.parametrize("size", [1e4, 1e9])
def test_a_huge_coefficient_does_not_hide_the_others(n, p, column, size, rng):
    model = sb.Model("gaussian")
    X, y = simulated(model, rng, n, p)
    coef = model.fit(X, y + size * X[:, column]).coef
    coef[column] -= size
    assert_allclose(coef, np.linalg.lstsq(X, y)[0], atol=1e-5 / n**0.5 + 1e-14 * size)


def test_a_start_is_only_a_hint_in_a_large_fit(rng):
    model = sb.Model("binomial")
    X, y = simulated(model, rng)
    fit = model.fit(X, y)
    assert model.fit(X, y, start=fit.coef).iterations < fit.iterations
    far = model.fit(X, y, start=np.full(6, 30))
    assert far.iterations == fit.iterations
    assert_allclose(far.coef, fit.coef, atol=1e-8)


@pytest.mark.parametrize("seed", range(4))
def test_rows_of_huge_curvature_that_the_sample_misses(seed):
    model, rng = sb.Model("poisson"), np.random.default_rng(seed)
    X = np.column_stack([np.ones(40_000), rng.standard_t(3, size=(40_000, 4))])
    y = rng.poisson(np.exp(np.minimum(X @ [0.3, 0.3, -0.2, 0.1, 0.2], 12)))
    assert newton_error(model, X, y, model.fit(X, y)) < 1e-5


@pytest.mark.parametrize(("family", "link"), MODELS)
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("order", "CF")
def test_a_large_x_that_is_not_finite_is_refused(family, link, bad, order, rng):
    model = sb.Model(family, link)
    X, y = simulated(model, rng, n=60_000, p=20)
    X = np.asarray(X, order=order)
    # Row 0 is in the sample; a response of either size may give its row a score of exactly 0.
    for row, weight in [(0, 1), (1 + y[1:].argmax(), 1), (1 + y[1:].argmin(), 1), (59_999, 0)]:
        weights, good = np.ones(len(y)), X[row, 7]
        X[row, 7], weights[row] = bad, weight
        with pytest.raises(sb.InputError, match=rf"X is {bad} in row {row} .*'x7'"):
            model.fit(X, y, weights=weights)
        X[row, 7] = good


@pytest.mark.parametrize("link", ["logit", "cloglog"])
@pytest.mark.parametrize("size", [3, 2000])
def test_separation_in_a_large_fit(link, size, rng):
    model = sb.Model("binomial", link)
    X, y = simulated(model, rng)
    X[:, 3] = 0
    X[rng.choice(np.flatnonzero(y), size), 3] = 1
    for start in (None, [0, 0, 0, 50, 0, 0]):
        with pytest.raises(sb.SeparationError) as caught:
            model.fit(X, y, start=start)
        assert caught.value.infinite == ("x3",)
    with pytest.raises(sb.SeparationError):
        model.fit(X, X[:, 1] > X[:, 2])


@pytest.mark.parametrize("start", [None, np.full(7, 0.01)])
@pytest.mark.parametrize("mix", [(0, 1, -0.3), (0, 0, 0), (7, 0, 0)])
def test_an_aliased_column_in_a_large_fit(mix, start, rng):
    model = sb.Model("poisson")
    X, y = simulated(model, rng, n=40_000)
    more = np.insert(X, 3, X[:, :3] @ mix, axis=1)
    fit, plain = model.fit(more, y, start=start), model.fit(X, y)
    assert fit.aliased == ("x3",) and fit.df_residual == plain.df_residual
    assert_allclose(np.delete(fit.coef, 3), plain.coef, atol=1e-8)
    assert_allclose(np.delete(fit.stderr, 3), plain.stderr, rtol=1e-8)
    assert_allclose(fit.predict(more[:9]), plain.fitted[:9], rtol=1e-7)
    assert shortcut(fit.solution.problem._replace(basis=None), start).verified
    more[1, 3] = np.nan
    with pytest.raises(sb.InputError, match="row 1 .*'x3'"):
        model.fit(more, y)


@pytest.mark.parametrize(("copied", "difference"), [(1, 1.0), (1, 1e-6), (0, 1.0), (0, 1e-200)])
def test_a_column_that_is_aliased_only_in_the_sample(copied, difference, rng):
    model = sb.Model("gamma", "log")
    X, y = simulated(model, rng, n=40_000)
    rare = np.isin(np.arange(len(y)), [1, 2, 3])
    fit = model.fit(np.column_stack([X, copied * X[:, 1] + difference * rare]), y)
    assert fit.aliased == ()
    assert_allclose(fit.fitted, model.fit(np.column_stack([X, rare]), y).fitted, rtol=1e-6)


@pytest.mark.parametrize("layout", ["C", "F", "strided", "float32"])
def test_rows_of_zero_weight_are_left_out_without_a_copy(layout, rng):
    model = sb.Model("poisson")
    X, y = simulated(model, rng, n=150_000, p=40)
    X = {"C": X, "F": np.asfortranarray(X), "strided": X[:, :-1], "float32": X.astype("f")}[layout]
    weights = rng.poisson(2, len(y))
    used = weights > 0
    plain = model.fit(X[used], y[used], weights=weights[used])
    tracemalloc.start()
    fit = model.fit(X, y, weights=weights)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.8 * 8 * X.size
    assert_allclose(fit.coef, plain.coef, atol=1e-8)
    assert_allclose(fit.robust_stderr, plain.robust_stderr, rtol=1e-7)
    assert_allclose(fit.fitted[used], plain.fitted, rtol=1e-7)
    assert_allclose(fit.null_deviance, plain.null_deviance)


def test_blas_gets_its_threads_back(rng):
    model = sb.Model("binomial")
    X, y = simulated(model, rng, n=1000)
    model.fit(X, y)
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        with pytest.raises(sb.SeparationError):
            model.fit(X, X[:, 1] > 0)
        assert threadpool_info() == before


def test_layouts_and_threads_agree(rng, tmp_path):
    model = sb.Model("binomial")
    X, y = simulated(model, rng, n=150_000, p=8)
    X = X.astype(np.float32).astype(float)
    fit = model.fit(X, y)
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    for other in (np.asfortranarray(X), pd.DataFrame(X), X.astype(np.float32), mapped):
        assert_allclose(model.fit(other, y).coef, fit.coef, atol=1e-10)
    assert_array_equal(maximise(fit.solution.problem._replace(workers=3)).theta, fit.coef)


def test_a_large_x_is_not_copied_and_must_not_change(rng):
    model = sb.Model("poisson")
    X, y = simulated(model, rng, n=200_000, p=20)
    model.fit(X[:100], y[:100])
    tracemalloc.start()
    fit = model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
    X[:, 3] *= 2
    with pytest.raises(sb.InputError, match="changed"):
        _ = fit.stderr


def test_a_factor_with_hundreds_of_levels_is_sparse(rng):
    data = pd.DataFrame({"g": rng.integers(0, 300, 30_000), "y": rng.poisson(3, 30_000)})
    fit = sb.Model("poisson").fit("y ~ 0 + C(g)", data=data)
    groups = data.groupby("g").y
    assert fit.design.X.nnz == len(data)
    assert_allclose(fit.coef, np.log(groups.mean()), atol=1e-10)
    assert_allclose(fit.stderr, groups.sum() ** -0.5)
    assert_allclose(fit.predict(data[:5]), groups.mean()[data.g[:5]])
    assert np.isfinite(fit.robust_stderr).all() and fit.null_deviance > fit.deviance
    data.loc[data.g == 17, "y"] = 0
    with pytest.raises(sb.SeparationError) as caught:
        sb.Model("poisson").fit("y ~ C(g)", data=data)
    assert caught.value.infinite == ("C(g)[T.17]",)


@pytest.mark.parametrize("sparse", [False, True])
def test_rank_and_precision_of_a_wide_awkward_design(sparse, rng):
    levels, year = rng.integers(0, 100, 11_000), rng.integers(2000, 2020, 11_000)
    dummies, y = np.eye(100)[levels], rng.poisson(2, 11_000)
    X = np.column_stack([dummies, year, year**2, levels % 2, 0 * year])
    fit = sb.Model("poisson").fit(csr_array(X) if sparse else X, y)
    centred = sb.Model("poisson").fit(
        np.column_stack([dummies, year - 2010, (year - 2010) ** 2]), y
    )
    assert fit.aliased == ("x102", "x103")
    assert_allclose(fit.fitted, centred.fitted, rtol=1e-8)
    assert_allclose([fit.coef[101], fit.stderr[101]], [centred.coef[101], centred.stderr[101]])
