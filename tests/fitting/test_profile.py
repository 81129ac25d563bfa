"""How far a level set of the likelihood reaches."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import brentq, minimize_scalar

import symbound as sb
from symbound.fitting import build_design, profile_ends, supremum


def interval(model, X, y, direction, drop, **rows):
    arguments = model.formulas, model.kernels, build_design(model.family, X, y, **rows)
    low, high = profile_ends(*arguments, [np.negative(direction), direction], drop)
    return -low[0], high[0]


@pytest.mark.parametrize("shift", [0, 1e5])
def test_a_gaussian_level_set_is_an_ellipsoid(shift, rng):
    X = np.column_stack([np.ones(20), rng.normal(size=(20, 2)) + [shift, 0]])
    y, direction = rng.normal(size=20), np.array([1, -2, 0.5])
    mix = direction @ np.linalg.pinv(X)
    expected = mix @ y + np.array([-1, 1]) * np.sqrt(2 * 3 * mix @ mix)
    assert_allclose(interval(sb.Model("gaussian"), X, y, direction, 3), expected, rtol=1e-7)


def test_the_ends_are_on_the_level(rng):
    model, x = sb.Model("binomial", "probit"), rng.normal(size=25)
    X, y = np.column_stack([np.ones(25), x]), x + rng.normal(size=25) > 0
    top = model.loglik(y, model.fit(X, y).eta).sum()
    for end in interval(model, X, y, [0, 1], 4):
        best = minimize_scalar(lambda a, b=end: -model.loglik(y, a + b * x).sum())
        assert -best.fun == pytest.approx(top - 4, abs=1e-7)


def test_separation_gives_infinite_ends():
    model, X, y = sb.Model("poisson"), np.eye(2)[[0, 0, 1]], [0, 0, 4]
    assert_allclose(interval(model, X, y, [1, 0], 3), [-np.inf, np.log(1.5)])
    ends = [
        brentq(lambda t: 4 * (t - np.log(4)) - np.exp(t) + 7, np.log(4), far) for far in (-9, 9)
    ]
    assert_allclose(interval(model, X, y, [0, 1], 3), ends)


def test_a_range_stops_at_the_boundary():
    model = sb.Model("poisson", "identity")
    assert_allclose(
        interval(model, np.eye(2)[[0, 0, 1]], [0, 0, 4], [1, 0], 3), [0, 1.5], atol=1e-8
    )


def test_aliased_directions_are_unbounded():
    model, X = sb.Model("gaussian"), np.ones((4, 2))
    assert interval(model, X, [1, 2, 3, 6], [1, 0], 2) == (-np.inf, np.inf)
    assert_allclose(interval(model, X, [1, 2, 3, 6], [1, 1], 2), [2, 4])


@pytest.mark.parametrize("link", ["logit", "cauchit"])
def test_each_end_comes_with_the_best_point_of_its_hyperplane(link, rng):
    model, X = sb.Model("binomial", link), rng.normal(size=(60, 3)) * [1, 100, 1]
    y, directions = rng.integers(0, 2, 60), rng.normal(size=(4, 3))
    design = build_design(model.family, X, y)
    ends = profile_ends(model.formulas, model.kernels, design, directions, 2)
    for direction, (value, theta) in zip(directions, ends, strict=True):
        gradient = X.T @ model.score(y, X @ theta)
        assert direction @ theta == pytest.approx(value, rel=1e-5)
        assert_allclose(gradient / np.linalg.norm(gradient), -direction / np.linalg.norm(direction))


@pytest.mark.parametrize("link", ["logit", "cauchit"])
def test_the_finite_end_under_complete_separation(link):
    model, x = sb.Model("binomial", link), np.r_[-8:0, 1:9]
    low, high = interval(model, x, x > 0, [1], 3)
    assert model.loglik(x > 0, low * x).sum() == pytest.approx(-3, abs=1e-7)
    assert high == np.inf


def test_hyperplanes_that_graze_the_valid_range():
    model, y = sb.Model("binomial", "identity"), np.array([1, 1, 1, 0, 1, 1])
    X = np.column_stack([np.ones(6), [1, 0, 2, 0, 0, 1], [1, 2, 0, 2, 0, 0]])
    arguments = model.formulas, model.kernels, build_design(model.family, X, y)
    [(value, theta)] = profile_ends(*arguments, [[0, 1, 0]], 13)
    assert model.loglik(y, X @ theta).sum() == pytest.approx(supremum(*arguments)[0] - 13, abs=1e-4)
    assert value == pytest.approx(0.5, abs=1e-3)


def test_a_top_on_the_boundary_of_an_aliased_design():
    model, X = sb.Model("binomial", "identity"), np.array([[1, 0, 0], [1, 2, 0], [1, 2, 0]])
    assert_allclose(interval(model, X, [0, 1, 1], [1, 0, 0], 3), [0, 1 - np.exp(-3)], atol=1e-7)
