"""The plotted curves are the ones that their captions name."""

import numpy as np
import pytest

import symbound as sb
from symbound.reports.curves import outline, rate_curves

X = np.column_stack([np.ones(200), np.linspace(0, 3, 200)])
THETA = np.array([1.0, 0.3])


@pytest.mark.parametrize("method", ["sphere", "concave"])
@pytest.mark.parametrize("stated", [False, True])
def test_the_minorant_lies_below_the_rate_and_near_it(method, stated):
    model, means = sb.Model("poisson"), np.exp(X @ THETA)
    truth = sb.Truth("poisson", means) if stated else None
    bound = sb.risk_bound(model, X, THETA, method=method, truth=truth)
    curves = rate_curves(model, bound, means if stated else None)
    for ray in curves.rays:
        assert (curves.minorant <= ray + 1e-9).all()
    # Under a truth the plot shows the fall of E L, and M/mu is only about 1 - mu of that.
    share = 1 - bound.constants.get("mu", 0) if stated else 1
    assert share * np.array(curves.rays)[:, [0, -1]].min() < 4 * curves.minorant[-1]


def test_the_outline_of_a_gaussian_set_is_its_ellipse():
    y = np.random.default_rng(0).normal(size=200)
    found = sb.confidence_set(sb.Model("gaussian"), X, y, method="wilks", dispersion=4)
    hessian = X.T @ X / 4
    root = np.linalg.cholesky(np.linalg.inv(hessian))
    steps = outline(found, [0, 1], root, np.array([[-9, -9], [9, 9]])) - np.linalg.lstsq(X, y)[0]
    falls = np.einsum("ij,jk,ik->i", steps, hessian, steps) / 2
    assert len(falls) > 40
    assert falls == pytest.approx(-np.log(0.05), rel=0.01)
