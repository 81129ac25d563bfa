import numpy as np
import pytest
from scipy import special, stats

import symbound as sb
from symbound.bounds import approximate
from symbound.bounds.approximate import bootstrap_value, wilks_value
from symbound.fitting import build_design
from tests.bounds.coverage_cases import normal_design


def value(model, X, y, alpha=0.05, trials=None, weights=None, **options):
    design = build_design(model.family, X, y, trials=trials, weights=weights)
    return bootstrap_value(model, design, alpha, **options)


def overdispersed(rng, means, size=2):
    return rng.poisson(means * rng.gamma(size, 1 / size, len(means)))


def test_wilks_value():
    assert wilks_value(2, 0.05) == pytest.approx(-np.log(0.05))
    assert wilks_value(7, 1e-12) == pytest.approx(stats.chi2.isf(1e-12, 7) / 2)


@pytest.mark.parametrize("n", [600, 20_000])
def test_under_the_model_it_is_near_wilks(n):
    X, theta0 = normal_design(n, 3)
    y = np.random.default_rng(1).binomial(1, special.ndtr(X @ theta0))
    assert value(sb.Model("binomial", "probit"), X, y) == pytest.approx(
        wilks_value(3, 0.05), rel=0.12
    )


def test_under_a_wrong_mean_it_follows_the_sandwich():
    rng, (X, _) = np.random.default_rng(2), normal_design(20_000, 2)
    y = 1 + X[:, 1] ** 2 + 0.3 * X[:, 1] + rng.normal(size=len(X))
    model = sb.Model("gaussian", "log")
    mean = np.exp(X @ model.fit(X, y).coef)
    bread, meat = ((X.T * w) @ X for w in (mean * (2 * mean - y), (mean * (y - mean)) ** 2))
    draws = (
        rng.chisquare(1, (200_000, 2)) @ np.linalg.eigvals(np.linalg.solve(bread, meat)).real / 2
    )
    found = value(model, X, y, dispersion=1, replicates=50_000)
    assert found == pytest.approx(np.quantile(draws, 0.95), rel=0.05)


def test_refits_agree_with_their_gaussian_limit(monkeypatch):
    X, theta0 = normal_design(500, 3)
    y = overdispersed(np.random.default_rng(3), np.exp(X @ theta0))
    refitted = value(sb.Model("poisson"), X, y)
    monkeypatch.setattr(approximate, "_REFIT_ROWS", 0)
    assert refitted == pytest.approx(value(sb.Model("poisson"), X, y), rel=0.1)


def test_it_covers_where_wilks_does_not():
    rng, (X, theta0), model = (
        np.random.default_rng(4),
        normal_design(150, 2, 1),
        sb.Model("poisson"),
    )
    covered = []
    for y in (overdispersed(rng, np.exp(X @ theta0)) for _ in range(150)):
        top = model.fit(X, y).coef
        excess = y @ X @ (top - theta0) - np.sum(np.exp(X @ top) - np.exp(X @ theta0))
        covered.append(
            excess <= np.array([value(model, X, y, replicates=199), wilks_value(2, 0.05)])
        )
    bootstrap, wilks = np.mean(covered, axis=0)
    assert bootstrap > 0.89 and wilks < 0.8


def test_it_scales_with_the_dispersion_and_ignores_rows_without_weight():
    X, theta0 = normal_design(40, 2)
    y, model = np.random.default_rng(5).normal(X @ theta0), sb.Model("gaussian")
    plain = value(model, X, y, dispersion=1)
    assert value(model, X, y, dispersion=4) == pytest.approx(plain / 4)
    padded = value(
        model, np.vstack([X, [1, 9]]), np.r_[y, 99], weights=np.r_[np.ones(40), 0], dispersion=1
    )
    assert padded == pytest.approx(plain) and value(model, X, y, dispersion=1, seed=1) != plain


def test_with_no_residuals_it_is_at_least_wilks():
    X, model = np.column_stack([np.ones(20), np.arange(20)]), sb.Model("binomial")
    assert value(model, X, X[:, 1] > 9) >= wilks_value(2, 0.05)
    assert value(model, np.eye(2), [3, 4], trials=10) == wilks_value(2, 0.05)
    assert value(sb.Model("gaussian"), X, X[:, 1], dispersion=1) >= wilks_value(2, 0.05)


def test_too_few_replicates_for_the_level():
    with pytest.raises(sb.InputError, match="at least 10000 replicates"):
        value(sb.Model("poisson"), np.ones((3, 1)), [1, 2, 3], alpha=1e-4)
