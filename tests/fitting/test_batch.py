"""Every replicate of a batch gets the answer that it would get alone."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import symbound as sb
from symbound.fitting import build_design, supremum


def assert_as_alone(model, fits, X, Y, **rows):
    for k, y in enumerate(Y):
        own = {name: value[k] if np.ndim(value) == 2 else value for name, value in rows.items()}
        design = X[k] if X.ndim == 3 else X
        value, _ = supremum(
            model.formulas, model.kernels, build_design(model.family, design, y, **own)
        )
        assert fits.supremum[k] == pytest.approx(value, abs=1e-8)
        try:
            fit = model.fit(design, y, **own)
        except sb.SeparationError:
            assert fits.status[k] == "separated" and np.isnan(fits.coef[k]).all()
        else:
            assert fits.status[k] == ("boundary" if fit.on_boundary else "converged")
            assert_allclose(fits.coef[k], fit.coef, rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize(
    ("family", "link", "theta", "statuses"),
    [
        ("binomial", "logit", [-2, 4], {"converged", "separated"}),
        ("binomial", "cloglog", [-2, 3], {"converged", "separated"}),
        ("binomial", "cauchit", [-3, 6], {"converged", "separated"}),
        ("poisson", "identity", [0.5, 3], {"converged", "boundary"}),
        ("gamma", "inverse", [0.2, 2], {"converged"}),
        ("gamma", "identity", [1, 5], {"converged"}),
        ("gaussian", "log", [1, 1], {"converged"}),
    ],
)
def test_replicates_match_single_fits(family, link, theta, statuses, rng):
    model, X = sb.Model(family, link), np.column_stack([np.ones(10), np.linspace(0, 1, 10)])
    Y = np.array([model.family.sample(rng, model.mean(X @ theta), np.ones(10)) for _ in range(16)])
    fits = model.fit_many(X, Y)
    assert set(fits.status) == statuses
    assert_as_alone(model, fits, X, Y)


@pytest.mark.parametrize("shared", [True, False])
def test_everything_may_vary_between_replicates(shared, rng):
    model, X = sb.Model("binomial"), rng.normal(size=(12, 3) if shared else (20, 12, 3))
    X[..., 2] = np.arange(12) == 0
    Y = rng.integers(0, 6, (20, 12))
    rows = {
        "trials": np.full(12, 5),
        "weights": rng.poisson(1.5, Y.shape),
        "offset": rng.normal(size=Y.shape),
    }
    fits = model.fit_many(X, Y, **rows)
    assert np.isnan(fits.coef[fits.converged]).any()
    assert_as_alone(model, fits, X, Y, **rows)


def test_an_awkward_shared_design(rng):
    x = 1e5 + rng.normal(size=30)
    model, X, Y = sb.Model("poisson"), np.column_stack([x**0, x, 2 * x]), rng.poisson(3, (5, 30))
    assert_as_alone(model, model.fit_many(X, Y), X, Y)


def test_errors_name_the_replicate():
    with pytest.raises(sb.InputError, match="replicate 1, row 2"):
        sb.Model("poisson").fit_many(np.ones(3), [[1, 2, 3], [1, 2, np.nan]])
    with pytest.raises(sb.InputError, match="a row of 3 values"):
        sb.Model("poisson").fit_many(np.ones(3), np.ones((3, 4)))


def test_replicates_that_separate_alike(rng):
    model, X = sb.Model("poisson"), np.column_stack([np.eye(2)[[0, 0, 1, 1, 1]], np.arange(5)])
    Y = np.column_stack([np.zeros((8, 2)), 1 + rng.poisson(3, (8, 3))])
    weights = rng.exponential(size=Y.shape) * [1, 0, 1, 1, 1]
    fits = model.fit_many(X, Y, weights=weights)
    assert set(fits.status) == {"separated"}
    assert_as_alone(model, fits, X, Y, weights=weights)


@pytest.mark.parametrize(("family", "link"), [("gaussian", None), ("poisson", "log")])
def test_perfect_weighted_fits_converge(family, link, rng):
    model, X = sb.Model(family, link), np.column_stack([np.ones(20), np.arange(20.0)])
    y, weights = model.mean(X[:, 1]), np.where(rng.random((30, 20)) < 0.3, 2.6, 0.4)
    alone = [model.fit(X, y, weights=w).coef for w in weights]
    for coef in (alone, model.fit_many(X, y, weights=weights).coef):
        assert_allclose(coef, np.tile([0, 1], (30, 1)), atol=1e-11)
