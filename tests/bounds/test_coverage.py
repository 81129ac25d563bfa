"""Certified bounds and sets against the true distribution of the excess, computed independently."""

from collections import Counter
from functools import cache

import numpy as np
import pytest
from scipy import optimize, special, stats

import symbound as sb
from tests.bounds import excess_reference as reference
from tests.bounds.coverage_cases import FAR, METHODS, RISK, SETS, model_of, normal_design
from tests.bounds.excess_reference import CLOGLOG, LOG_BINOMIAL, LOGIT, POISSON, PROBIT, TANH

ALPHA = 0.05


@cache
def cases(name):
    """(bound, exact distribution) pairs. The slow methods take the end of the grid, by turns."""
    design, pairs = RISK[name], []
    slow = METHODS[1 + list(RISK).index(name) % 2]
    for theta0 in design.thetas:
        methods = ("sphere",) if design.model.formulas.canonical else ()
        if theta0 is design.thetas[-1]:
            methods += (slow,) if methods else ("chaining",)
        if bounds := list(design.bounds(theta0, ALPHA, methods)):
            exact = design.exact(theta0)
            pairs += [(bound, exact) for bound in bounds]
    return pairs


def assert_covers(bound, distribution, value=1.0, radius=1.0):
    miss = distribution.miss(value * bound.critical_value, radius * bound.radius)
    assert miss <= bound.alpha, f"{bound.method} misses {miss:.3f} at {bound.theta0}"


@pytest.mark.parametrize("name", RISK)
def test_risk_bounds_by_enumeration(name):
    assert cases(name)
    for bound, exact in cases(name):
        assert exact.chance.sum() > 0.999
        assert_covers(bound, exact)


def test_enumeration_has_a_hundred_finite_bounds_of_every_method():
    bounds = [bound for name in RISK for bound, _ in cases(name)]
    methods = Counter(bound.method for bound in bounds if np.isfinite(bound.critical_value))
    assert methods.total() >= 100 and min(methods[method] for method in METHODS) >= 5


@pytest.mark.parametrize("shrunk", [{"value": 0.5}, {"radius": 0.6}])
def test_the_check_fails_on_a_bound_made_too_small(shrunk):
    with pytest.raises(AssertionError, match="sphere misses"):
        for bound, exact in cases("two binomials"):
            assert_covers(bound, exact, **shrunk)


@pytest.mark.parametrize("alpha", [0.001, 0.5, 0.95])
def test_other_levels(alpha):
    design = RISK["logistic leverage"]
    theta0 = design.thetas[1]
    (bound,) = design.bounds(theta0, alpha, ["best"])
    assert_covers(bound, design.exact(theta0))


@pytest.mark.parametrize("name", SETS)
def test_guaranteed_sets_by_enumeration(name):
    assert SETS[name].set_misses(ALPHA).max() <= ALPHA


def test_enumeration_reaches_the_sphere_rounds_of_a_set():
    assert "alpha_sphere" in SETS["one large binomial"].guaranteed_set([105], ALPHA).constants


def test_the_check_fails_on_a_set_made_too_small():
    assert SETS["one large binomial"].set_misses(ALPHA, shrink=0.3).max() > ALPHA


@pytest.mark.parametrize(
    ("likelihood", "n", "p", "replicates"),
    [
        (LOGIT, 1000, 5, 1000),
        (POISSON, 1000, 5, 1000),
        (PROBIT, 5000, 3, 100),
        (CLOGLOG, 5000, 3, 100),
    ],
    ids=["logit", "Poisson", "probit", "cloglog"],
)
def test_risk_bounds_by_simulation(likelihood, n, p, replicates):
    X, theta0 = normal_design(n, p)
    bound = sb.risk_bound(model_of(likelihood), X, theta0)
    assert_covers(bound, reference.sampled(likelihood, X, np.ones(n), theta0, replicates, seed=1))


def test_single_index_model_on_a_region():
    X, theta0 = normal_design(400, 2)
    X, region = X.clip(-1.5, 1.5), [(0.1, 0.5), (0.4, 0.8)]
    bound = sb.risk_bound(model_of(TANH), X, theta0, dispersion=0.25, region=region)
    assert_covers(bound, reference.sampled(TANH, X, np.full(400, 4.0), theta0, 300, 1, region))


def test_poisson_fit_to_a_negative_binomial_truth():
    X, theta0 = normal_design(1000, 3)
    means, size = np.exp(X @ theta0), 1.0
    truth = sb.Truth(sb.Family.named("negative_binomial", size=size), means)
    law = stats.nbinom(size, size / (size + means))
    sample = reference.sampled(POISSON, X, np.ones(1000), theta0, 1000, seed=1, law=law)
    assert_covers(sb.risk_bound(model_of(POISSON), X, truth=truth), sample)
    with pytest.raises(AssertionError, match="misses"):  # the bound that trusts the model fails
        assert_covers(sb.risk_bound(model_of(POISSON), X, theta0), sample)


def test_guaranteed_set_is_above_the_true_quantile_on_a_large_design():
    X, theta0 = normal_design(5000, 5)
    y = np.random.default_rng(2).binomial(1, special.expit(X @ theta0))
    found = sb.confidence_set(model_of(LOGIT), X, y)
    sample = reference.sampled(LOGIT, X, np.ones(5000), theta0, 200, seed=1)
    assert found.contains(theta0) and sample.miss(found.critical_value) <= ALPHA


@pytest.mark.parametrize("likelihood", [LOGIT, POISSON, LOG_BINOMIAL, PROBIT], ids=lambda x: x.link)
def test_the_reference_against_a_general_optimiser(likelihood):
    X, size, start = np.array(FAR, dtype=float), np.full(3, 6.0), np.array([-1.0, 0.0])
    Y = np.array([[1.0, 3, 4], [2, 1, 6], [5, 2, 1]])
    tops, _ = reference.maximise(likelihood, X, Y, size, start)
    for y, top in zip(Y, tops, strict=True):

        def loss(theta, y=y):
            inside = not likelihood.edge or (likelihood.edge * X @ theta > 0).all()
            return -likelihood.loglik(y, size, X @ theta).sum() if inside else np.inf

        options = {"xatol": 1e-9, "fatol": 1e-9, "maxfev": 5000, "maxiter": 5000}
        best = optimize.minimize(loss, start, method="Nelder-Mead", options=options)
        assert top == pytest.approx(-best.fun, abs=1e-5)


def test_the_reference_reaches_a_supremum_that_is_not_attained():
    X, size = np.array(FAR, dtype=float), np.full(3, 2.0)
    tops, _ = reference.maximise(LOGIT, X, np.array([[0.0, 1, 2]]), size, np.zeros(2))
    assert tops[0] == pytest.approx(2 * np.log(0.5), abs=1e-7)
