"""Risk bounds: the figures they must reach, their ingredients against brute force, and refusals."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, log_ndtr, ndtr

import symbound as sb
from symbound.bounds.risk import METHODS
from symbound.bounds.verify.noise import expand, mean_spread, spread
from symbound.bounds.verify.quadratic import rate_stiffness
from symbound.proofs.tables import Weight

LOGISTIC, GAUSSIAN = sb.Model("binomial"), sb.Model("gaussian")


def normal_design(n, p, intercept=0.3):
    X = np.column_stack([np.ones(n), np.random.default_rng(n + p).normal(size=(n, p - 1))])
    return X, np.array([intercept] + [0.6 / np.sqrt(p - 1)] * (p - 1))


@pytest.mark.parametrize(
    ("method", "targets"),
    [
        ("concave", (6.416, 8.990, 15.552, 24.675)),
        ("chaining", (8.649, 13.412, 26.850, 48.647)),
        ("sphere", (3.689, 5.043, 8.089, 12.256)),
    ],
)
def test_gaussian_mean(method, targets):
    for p, target in zip((1, 2, 5, 10), targets, strict=True):
        bound = sb.risk_bound(GAUSSIAN, np.eye(p), np.zeros(p), method=method, dispersion=1)
        assert bound.critical_value == pytest.approx(target, rel=0.01)
        assert bound.radius**2 == pytest.approx(2 * bound.critical_value, rel=0.01)
        assert bound.radius**2 > stats.chi2.isf(0.05, p)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize(
    ("n", "p", "intercept", "most"),
    [(1000, 5, 0.3, 1.7), (1000, 5, -2, 2.5), (13000, 10, 0.3, 1.5)],
)
def test_the_best_bound_is_tight(family, n, p, intercept, most):
    bound = sb.risk_bound(sb.Model(family), *normal_design(n, p, intercept))
    assert 1 < bound.critical_value / bound.wilks < most


def test_best_is_the_least_of_the_methods():
    problem = (sb.Model("poisson"), *normal_design(150, 2))
    each = [sb.risk_bound(*problem, method=m).critical_value for m in METHODS]
    assert sb.risk_bound(*problem).critical_value == min(each)


def test_units_weights_and_offsets_change_nothing():
    X, theta0 = normal_design(60, 2)
    plain = sb.risk_bound(LOGISTIC, np.repeat(X, 5, axis=0), theta0)
    mixing = np.array([[1e-9, 3e7], [0.0, 1e6]])
    others = [
        sb.risk_bound(LOGISTIC, X, theta0, trials=5),
        sb.risk_bound(
            LOGISTIC, X @ mixing, np.linalg.solve(mixing, theta0), weights=np.full(60, 5)
        ),
        sb.risk_bound(LOGISTIC, X, [0, 0], trials=5, offset=X @ theta0),
        sb.risk_bound(LOGISTIC, np.vstack([X, [1, 1e9]]), theta0, weights=[5] * 60 + [0]),
        sb.risk_bound(LOGISTIC, X, trials=5, truth=sb.Truth("binomial", expit(X @ theta0))),
    ]
    for other in others:
        assert other.critical_value == pytest.approx(plain.critical_value, rel=0.02)
        assert other.radius == pytest.approx(plain.radius, rel=0.03)  # more rows, coarser pieces


# The natural parameter and the cumulant function, written independently of the library.
REFERENCES = {
    ("binomial", "logit"): (lambda eta: eta, lambda v: np.logaddexp(0, v)),
    ("poisson", "log"): (lambda eta: eta, np.exp),
    ("binomial", "probit"): (lambda e: log_ndtr(e) - log_ndtr(-e), lambda v: np.logaddexp(0, v)),
}


@pytest.mark.parametrize("names", REFERENCES)
@pytest.mark.parametrize("p", [2, 4])
def test_the_constants_bound_brute_force(names, p):
    (g, d), (X, theta0) = REFERENCES[names], normal_design(150, p, -0.5)
    evidence = sb.risk_bound(sb.Model(*names), X, theta0, weights=np.full(150, 200)).evidence
    rays = np.random.default_rng(0).normal(size=(p, 1500))
    steps = X @ evidence.basis @ (rays / np.linalg.norm(rays, axis=0))
    eta, mu = (X @ theta0)[:, None], 0.4
    v = g(eta)
    mean, slope = (d(v + 1e-5) - d(v - 1e-5)) / 2e-5, (g(eta + 1e-5) - g(eta - 1e-5)) / 2e-5

    def total(move):
        return 200 * (d(v + move) - d(v) - mean * move).sum(axis=0)

    with np.errstate(all="ignore"):
        local, noise = expand(evidence.setting, evidence.basis)
        for size in (10.0, 40.0):
            delta, tilted = g(eta + size * steps) - v, size * steps * slope
            fall, rate = total(delta).min(), (mu * total(delta) - total(mu * delta)).min()
            kappa = rate_stiffness(local, noise, local.excursion(local.ball(size)), mu, True)
            assert 0.7 * fall < local.stiffness(size, Weight.TAYLOR) * size**2 / 2 <= fall
            assert 0.6 * rate < kappa * size**2 / 2 <= rate
            moments = total(tilted), total(-tilted)
            paired = (np.logaddexp(*moments) - np.log(2)).max()
            assert (
                np.max(moments) <= spread(local, noise, size) * size**2 / 2 < 1.3 * np.max(moments)
            )
            assert paired <= mean_spread(local, noise, size) * size**2 / 2


def test_a_wider_truth_widens_the_bound():
    X, theta0 = normal_design(50, 2)
    means = X @ theta0
    model = sb.risk_bound(GAUSSIAN, X, theta0, dispersion=1).critical_value
    for truth in (sb.Truth("gaussian", means, dispersion=9), sb.Truth.sub_gaussian(means, 3)):
        bound = sb.risk_bound(GAUSSIAN, X, truth=truth, dispersion=1)
        assert bound.critical_value == pytest.approx(9 * model, rel=1e-3)
        assert np.allclose(bound.theta0, theta0)
    bounded = sb.risk_bound(
        GAUSSIAN, X, truth=sb.Truth.bounded(means, means - 3, means + 3), dispersion=1
    )
    assert bounded.critical_value == pytest.approx(9 * model, rel=1e-2)


def test_the_target_solves_the_score_equations_of_the_truth():
    X, theta0 = normal_design(400, 2)
    means = ndtr(X @ theta0 + 0.2 * X[:, 1] ** 2)
    bound = sb.risk_bound(LOGISTIC, X, trials=4, truth=sb.Truth.bounded(means, 0, 1))
    assert np.abs(X.T @ (means - expit(X @ bound.theta0))).max() < 1e-6


def test_cloglog_needs_no_region():
    bound = sb.risk_bound(sb.Model("binomial", "cloglog"), *normal_design(500, 3), trials=10)
    assert bound.method == "chaining" and bound.critical_value < 15 * bound.wilks


@pytest.mark.parametrize(
    ("model", "size", "options", "cause"),
    [
        (LOGISTIC, 8, {}, "more rows"),
        (LOGISTIC, 8, {"method": "concave"}, "identifiability"),
        (LOGISTIC, 1, {}, "1 rows for 2 coefficients"),
        (LOGISTIC, 500, {"region": [(1, 2), (0, 1)]}, "outside the region"),
        (GAUSSIAN, 50, {}, "state the dispersion"),
        (sb.Model("binomial", "probit"), 50, {"method": "sphere"}, "canonical"),
        (sb.Model("binomial", "cauchit"), 50, {}, "region"),
        (sb.Model("binomial", "log"), 50, {}, "not interior"),
    ],
)
def test_a_refusal_names_its_cause(model, size, options, cause):
    with pytest.raises(sb.NotCertified, match=cause):
        sb.risk_bound(model, *normal_design(size, 2), **options)


def test_concavity_counts_only_for_responses_that_the_model_allows():
    X, theta0 = normal_design(500, 2)
    truth = sb.Truth.sub_gaussian(ndtr(X @ theta0), 0.01)
    with pytest.raises(sb.NotCertified, match="concave"):
        sb.risk_bound(sb.Model("binomial", "probit"), X, truth=truth)


@pytest.mark.parametrize(
    "options",
    [
        {"theta0": None},
        {"theta0": [1, 2, 3]},
        {"theta0": [0, np.nan]},
        {"alpha": 1},
        {"method": "spere"},
        {"dispersion": -1},
        {"region": [(0, 1)]},
        {"region": [(1, 0), (0, 1)]},
        {"truth": "poisson"},
        {"theta0": None, "truth": sb.Truth("binomial", [0.5, 0.5])},
        {"truth": sb.Truth("binomial", 0.5)},
    ],
)
def test_bad_input(options):
    X, theta0 = normal_design(200, 2)
    with pytest.raises(sb.InputError):
        sb.risk_bound(LOGISTIC, X, **{"theta0": theta0, **options})
