"""The interface of the kernels, and values against closed forms in mpmath."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import flint
import mpmath
import numpy as np
import pytest
from scipy import special

from symbound.errors import InputError
from symbound.families import Family, Link, derive
from symbound.kernels import Kernels, compile_kernels


def kernels_of(family, link=None):
    return compile_kernels(derive(family, link))


@pytest.mark.parametrize(
    ("model", "kernel", "y", "eta", "expected"),
    [
        (
            ("binomial", "logit"),
            "curvature",
            1,
            40,
            lambda x: mpmath.exp(x) / (1 + mpmath.exp(x)) ** 2,
        ),
        (("binomial", "probit"), "loglik", 0, 10, lambda x: mpmath.log(mpmath.ncdf(-x))),
        (("binomial", "probit"), "loglik", 1, 10, lambda x: mpmath.log1p(-mpmath.ncdf(-x))),
        (("binomial", "probit"), "score", 1, -700, lambda x: mpmath.npdf(x) / mpmath.ncdf(x)),
        (("binomial", "cloglog"), "loglik", 0, 7, lambda x: -mpmath.exp(x)),
        (("poisson", "softplus"), "score", 0, 1e6, lambda x: -1),
        (
            ("continuous_bernoulli", "canonical"),
            "curvature",
            0.3,
            1e-8,
            lambda x: (1 - x**2 / 20) / 12,
        ),
        (("continuous_bernoulli", "canonical"), "score", 0.25, 0, lambda x: -0.25),
        # The natural parameter is exp(exp(20)) here, and the log-likelihood its logarithm.
        (("continuous_bernoulli", "cloglog"), "loglik", 1, 20, mpmath.exp),
        (
            ("continuous_bernoulli", "probit"),
            "loglik",
            0,
            -99,
            lambda x: -mpmath.log(mpmath.ncdf(x)),
        ),
    ],
)
def test_hard_values(model, kernel, y, eta, expected):
    with mpmath.workdps(60):
        truth = float(expected(mpmath.mpf(eta)))
    assert getattr(kernels_of(*model), kernel)(y, eta) == pytest.approx(truth, rel=1e-13, abs=0)


def test_shapes_broadcast_and_results_are_new_arrays():
    kernels, eta = kernels_of("gaussian"), np.arange(6.0).reshape(2, 3)
    assert np.array_equal(kernels.curvature(np.zeros((4, 1, 1)), eta), np.ones((4, 2, 3)))
    assert np.array_equal(kernels.natural(eta), eta)
    assert not np.shares_memory(kernels.natural(eta), eta)
    assert not np.shares_memory(kernels.natural(eta[0]), eta)
    assert kernels.score(3, 1) == 2 and np.ndim(kernels.score(3, 1)) == 0
    assert kernels_of("binomial").loglik([], []).shape == (0,)
    for eta in (-1.0, 50.0):
        assert kernels_of("binomial").deviance([0.0], [eta]).shape == (1,)
        assert kernels_of("binomial").rate([[eta]], eta + 1e-9, 0.5).shape == (1, 1)
    assert kernels_of("binomial").rate(np.empty((0, 2)), 0, 0.5).shape == (0, 2)


def test_a_value_does_not_depend_on_its_neighbours():
    kernels, rng = kernels_of("binomial", "cloglog"), np.random.default_rng(0)
    y, eta = rng.random(20_000), rng.normal(0, 8, 20_000)
    together = kernels.terms(y, eta)
    rates = kernels.rate(eta, eta[::-1] / 2, y)
    for k in range(0, 20_000, 997):
        assert kernels.terms(y[k], eta[k]) == pytest.approx([v[k] for v in together], rel=1e-14)
        assert kernels.rate(eta[k], eta[-1 - k] / 2, y[k]) == pytest.approx(rates[k], rel=1e-12)
    singly = kernels.loglik(y, eta), kernels.score(y, eta), kernels.curvature(y, eta)
    np.testing.assert_allclose(together, singly, rtol=1e-9)
    np.testing.assert_allclose(kernels.slope(y, eta), singly[:2], rtol=1e-9)
    np.testing.assert_allclose(kernels.loglik(y, -40), y * -40, rtol=1e-12)


def test_outside_the_valid_range():
    kernels, eta = kernels_of("binomial", "log"), [-1, 0, 1, np.nan]
    np.testing.assert_equal(kernels.loglik(1, eta), [-1, -np.inf, -np.inf, np.nan])
    np.testing.assert_equal(kernels.score(1, eta), [1, np.nan, np.nan, np.nan])
    np.testing.assert_allclose(kernels.deviance(1, eta), [2, np.inf, np.inf, np.nan])
    np.testing.assert_equal(kernels.rate(eta, -1, 0.5), [0, np.inf, np.inf, np.nan])
    assert np.isnan(kernels.rate(-1, 1, 0.5))


def test_the_rate_for_mu_outside_the_unit_interval():
    kernels = kernels_of("gamma", "inverse")
    assert kernels.rate(2, 1, 2) == pytest.approx(np.log(3) - 2 * np.log(2), rel=1e-13)
    assert kernels.rate(1, 3, 2) == -np.inf  # the tilted distribution does not exist
    assert kernels.rate([2, 2, 1], 1, [0, 1, 0.3]) == pytest.approx([0, 0, 0], abs=1e-300)


def test_the_rate_is_never_negative():
    rng = np.random.default_rng(1)
    eta0 = rng.normal(0, 1, 4000) * rng.choice([1, 10, 200], 4000)
    eta = eta0 + rng.normal(size=4000) * 10 ** rng.uniform(-13, 2, 4000)
    for model in (("binomial", "probit"), ("binomial", "cauchit"), ("gamma", "log")):
        assert (kernels_of(*model).rate(eta, eta0, rng.random(4000)) >= 0).all()


def test_the_rate_where_the_natural_parameter_overflows():
    kernels = kernels_of("continuous_bernoulli", "cloglog")
    for eta, eta0 in ((7 + 1e-12, 7), (6.5, 6.6), (20, 7), (3.9, 9), (30, 30 + 1e-12)):
        with mpmath.workdps(80):  # so far out, log(v) is exp(eta) and d(v) is v - log(v)
            h, mu = mpmath.exp(eta) - mpmath.exp(eta0), mpmath.mpf(0.3)
            expected = float(mpmath.log(1 - mu + mu * mpmath.exp(h)) - mu * h)
        assert kernels.rate(eta, eta0, 0.3) == pytest.approx(expected, rel=1e-10, abs=0)


def test_the_rate_where_the_cumulant_tends_to_a_line():
    kernels = kernels_of(Family.from_cumulant("log(cosh(v))"), "canonical")
    assert kernels.rate(1e9, 100, 0.5) == pytest.approx(np.exp(-200) / 2, rel=1e-12, abs=0)


def test_deviance():
    y, eta = np.array([0, 1, 0.3, 1, 0]), np.array([0.5, -2, 1, 50, -50])
    expected = 2 * (
        special.rel_entr(y, special.expit(eta)) + special.rel_entr(1 - y, special.expit(-eta))
    )
    expected[3:] = 2 * np.exp(-50)
    np.testing.assert_allclose(kernels_of("binomial").deviance(y, eta), expected, rtol=1e-12)
    assert kernels_of("poisson").deviance(1, 1e-9) == pytest.approx(
        1e-18 + 1e-27 / 3, rel=1e-12, abs=0
    )
    negative_binomial = kernels_of(Family.named("negative_binomial", size=3), "log")
    assert negative_binomial.deviance(0, -40) == pytest.approx(2 * np.exp(-40), rel=1e-12, abs=0)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "cauchit"])
def test_the_predictor_inverts_the_mean(link):
    kernels, means = kernels_of("binomial", link), np.array([1e-200, 1e-9, 0.3, 0.5, 0.999])
    np.testing.assert_allclose(kernels.mean(kernels.predictor(means)), means, rtol=1e-11)


def test_a_removable_singularity_away_from_zero():
    kernels = kernels_of("continuous_bernoulli", Link.from_natural("log(2*eta)"))
    eta = 0.5 + np.array([-1e-5, -1e-9, 0, 1e-13, 1e-5])
    expected = (1 - np.log(2 * eta) ** 2 / 20) / 12
    np.testing.assert_allclose(kernels.variance(eta), expected, rtol=1e-12)


def test_a_zero_that_no_rule_knows():
    kernels = kernels_of("gaussian", Link.from_mean("erf(eta + 1) - erf(1)"))
    eta = np.array([-1e-9, 1e-12, 1e-100])
    expected = 2 / np.sqrt(np.pi) / np.e * (eta - eta**2)
    np.testing.assert_allclose(kernels.mean(eta), expected, rtol=1e-13)


def test_a_constant_beyond_the_range_of_floats():
    kernels = kernels_of("binomial", Link.from_mean("1/(1 + exp(2000 - 100*eta))"))
    eta = np.array([0, 19.9, 20.1, 25, 700])
    np.testing.assert_allclose(kernels.loglik(1, eta), special.log_expit(100 * eta - 2000), 1e-11)


def test_bad_input_is_named():
    with pytest.raises(InputError, match="broadcast"):
        kernels_of("poisson").loglik([1, 2], [1, 2, 3])
    with pytest.raises(InputError, match="numbers"):
        kernels_of("poisson").score("many", 1)
    with pytest.raises(InputError, match="value for k"):
        kernels_of(Family.from_variance("m + m**2/k"), "log").loglik(1, 1)


def test_building_from_threads_leaves_the_precision_and_error_state_alone():
    kernels, before = Kernels(derive("binomial", "loglog")), (flint.ctx.prec, np.geterr())
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda eta: kernels.terms(1, eta)[0], [-30, 30, 0.5, 300]))
    np.testing.assert_allclose(found, -np.exp(-np.array([-30, 30, 0.5, 300])), rtol=1e-13)
    assert (flint.ctx.prec, np.geterr()) == before


def test_pickling():
    kernels = kernels_of("poisson", "sqrt")
    assert pickle.loads(pickle.dumps(kernels)).loglik(2, 3) == kernels.loglik(2, 3)
