"""The rates of a Model, against sums over the possible responses."""

import pickle

import mpmath
import numpy as np
import pytest

import symbound as sb


def probit_loglik(y, eta):
    return y * mpmath.log(mpmath.ncdf(eta)) + (1 - y) * mpmath.log(mpmath.ncdf(-eta))


def poisson_loglik(y, eta):
    return y * eta - mpmath.exp(eta)


def enumerated(loglik, masses, eta, eta0, power, order):
    def rate(x):
        ratios = (
            p * mpmath.exp(power * (loglik(y, x) - loglik(y, mpmath.mpf(eta0)))) for y, p in masses
        )
        return -mpmath.log(mpmath.fsum(ratios))

    return float(mpmath.diff(rate, mpmath.mpf(eta), order))


def binomial_masses(n, p):
    p = mpmath.mpf(p)
    return [
        (mpmath.mpf(k) / n, mpmath.binomial(n, k) * p**k * (1 - p) ** (n - k)) for k in range(n + 1)
    ]


def three(model):
    return enumerate((model.rate, model.rate_gradient, model.rate_hessian))


@pytest.fixture(autouse=True)
def digits():
    with mpmath.workdps(60):
        yield


@pytest.mark.parametrize("eta", [0.4 + 1e-11, 0.41, -2, 9])
def test_rates_under_the_model_and_under_other_means(eta):
    model, truth = sb.Model("binomial", "probit"), sb.Truth("binomial", 0.3)
    for order, method in three(model):
        own = enumerated(probit_loglik, binomial_masses(3, mpmath.ncdf(0.4)), eta, 0.4, 0.75, order)
        other = enumerated(probit_loglik, binomial_masses(3, 0.3), eta, 0.4, 0.75, order)
        assert method(eta, 0.4, 0.25, weights=3) == pytest.approx(own, rel=1e-10, abs=0)
        assert method(eta, 0.4, 0.25, truth, weights=3) == pytest.approx(other, rel=1e-10, abs=0)


@pytest.mark.parametrize("eta", [1e-11, -1, 0.5])
def test_rates_under_truths_of_other_kinds(eta):
    model = sb.Model("poisson")
    geometric = [(k, mpmath.mpf(2) ** -(k + 1)) for k in range(400)]
    truths = [
        (sb.Truth(sb.Family.named("negative_binomial", size=1), 1.0), geometric),
        (sb.Truth.bounded(1.0, 0, 4), [(0, 0.75), (4, 0.25)]),
    ]
    for truth, masses in truths:
        for order, method in three(model):
            expected = enumerated(poisson_loglik, masses, eta, 0, 0.125, order)
            assert method(eta, 0, 0.125, truth=truth) == pytest.approx(expected, rel=1e-10, abs=0)
    expected = float((mpmath.expm1(eta) - eta) / 2 - (2 * mpmath.mpf(eta) / 2) ** 2 / 2)
    found = model.rate(eta, 0, 0.5, sb.Truth.sub_gaussian(1.0, 2))
    assert found == pytest.approx(expected, rel=1e-10, abs=0)


def test_a_truth_whose_moments_run_out_gives_minus_infinity():
    truth = sb.Truth("gamma", 1.0, dispersion=1)
    assert sb.Model("gaussian").rate(5, 1, 0.5, truth) == -np.inf


def test_the_total_rate_has_its_own_derivatives():
    rng, model = np.random.default_rng(0), sb.Model("binomial", "cloglog")
    X, theta, theta0 = rng.normal(size=(9, 2)), np.array([0.3, -0.2]), np.array([0.1, 0.4])
    rows = {"trials": rng.integers(1, 5, 9), "offset": rng.normal(size=9)}
    for truth in (None, sb.Truth("binomial", rng.uniform(0.2, 0.8, 9))):
        found = model.total_rate(X, theta, theta0, 0.4, truth, **rows)
        etas = (X @ t + rows["offset"] for t in (theta, theta0))
        assert found.value == pytest.approx(
            model.rate(*etas, 0.4, truth, weights=rows["trials"]).sum()
        )
        for k, step in enumerate(1e-5 * np.eye(2)):
            up, down = (
                model.total_rate(X, theta + s, theta0, 0.4, truth, **rows) for s in (step, -step)
            )
            assert found.gradient[k] == pytest.approx((up.value - down.value) / 2e-5, rel=1e-6)
            assert found.hessian[k] == pytest.approx((up.gradient - down.gradient) / 2e-5, rel=1e-6)


@pytest.mark.parametrize(
    "call",
    [
        lambda model: model.rate(1, 2, 0.5, weights=-1),
        lambda model: model.rate(1, 2, 0.5, dispersion=0),
        lambda model: model.rate(1, 2, 0.5, truth="poisson"),
        lambda model: model.rate([1, 2], 2, 0.5, sb.Truth("gamma", [1, 2, 3], dispersion=1)),
        lambda model: model.total_rate(np.eye(2), [1, 1, 1], [1, 1], 0.5),
        lambda model: model.total_rate(np.eye(2), [1, 1], [1, -1], 0.5),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(sb.InputError):
        call(sb.Model("gamma"))


def test_a_model_survives_pickling():
    model = sb.Model("poisson", sb.Link.from_mean("log(1 + exp(eta))"))
    value = model.loglik(2, -50)
    copy = pickle.loads(pickle.dumps(model))
    assert copy == model and copy.loglik(2, -50) == value
