"""Derived formulas against textbook likelihoods, numerical derivatives and direct sums."""

import pickle
import random

import mpmath as mp
import pytest
import sympy as sp

import symbound as sb
from symbound.families import LINKS, derive, eta, eta0, m, mu, precision, y
from symbound.families.rates import copies, high, low, scale
from symbound.symbolic.parser import parse_expression

MEANS = {
    "identity": lambda e: e,
    "log": mp.exp,
    "logit": lambda e: 1 / (1 + mp.exp(-e)),
    "probit": mp.ncdf,
    "cloglog": lambda e: -mp.expm1(-mp.exp(e)),
    "loglog": lambda e: mp.exp(-mp.exp(-e)),
    "cauchit": lambda e: mp.acot(-e) / mp.pi % 1,
    "inverse": lambda e: 1 / e,
    "inverse_squared": lambda e: e**-0.5,
    "sqrt": lambda e: e * e,
    "softplus": lambda e: mp.log1p(mp.exp(e)),
}
# name: (parameters, the log-likelihood in the response and the mean)
TEXTBOOK = {
    "gaussian": ({}, lambda y, m: y * m - m * m / 2),
    "binomial": ({}, lambda y, m: y * mp.log(m) + (1 - y) * mp.log(1 - m)),
    "poisson": ({}, lambda y, m: y * mp.log(m) - m),
    "gamma": ({}, lambda y, m: -y / m - mp.log(m)),
    "inverse_gaussian": ({}, lambda y, m: 1 / m - y / (2 * m * m)),
    "negative_binomial": ({"size": 3}, lambda y, m: y * mp.log(m / (m + 3)) - 3 * mp.log1p(m / 3)),
    "tweedie": ({"power": 1.25}, lambda y, m: -4 * y * m**-0.25 - m**0.75 / 0.75),
    "hyperbolic_secant": ({}, lambda y, m: y * mp.atan(m) - mp.log1p(m * m) / 2),
    "abel": ({}, lambda y, m: y * mp.log(m / (1 + m)) + (y + 1) / (1 + m)),
}


@pytest.fixture(autouse=True)
def many_digits():
    with mp.workdps(60):
        yield


def numeric(expr, *variables):
    return sp.lambdify(variables, expr, "mpmath")


def spread(extent, shares=(0.02, 0.3, 0.61, 0.97)):
    a, b = extent.floats()
    a, b = max(a, min(b, 0) - 4), min(b, max(a, 0) + 4)
    return [mp.mpf(a + (b - a) * share) for share in shares]


def close(a, b, tolerance=1e-25):
    return mp.im(a) == 0 and abs(a - b) <= tolerance * (1 + abs(b))


def check_row(f, reference, places):
    loglik, score, curvature = (numeric(e, y, eta) for e in (f.loglik, f.score, f.curvature))
    mean, information = numeric(f.mean, eta), numeric(f.information, eta)
    response = mp.mpf(3) / 8
    for at in places:
        value, first, second = mp.diffs(lambda e: reference(response, e), at, 2)
        assert close(loglik(response, at), value)
        assert close(score(response, at), first)
        assert close(curvature(response, at), -second)
        assert close(score(mean(at), at), 0)
        assert close(information(at), curvature(mean(at), at))
        if f.predictor is not None:
            assert close(numeric(f.predictor, m)(mean(at)), at, 1e-15)


@pytest.mark.parametrize("link", MEANS)
@pytest.mark.parametrize("name", TEXTBOOK)
def test_named_models_match_the_textbook(name, link):
    parameters, loglik = TEXTBOOK[name]
    f = derive(sb.Family.named(name, **parameters), link)
    check_row(f, lambda y, e: loglik(y, MEANS[link](e)), spread(f.valid, (0.03, 0.6, 0.9)))


def test_every_named_link_has_a_reference():
    assert set(LINKS) == {*MEANS, "canonical"}


@pytest.mark.parametrize(
    ("name", "cumulant", "link"),
    [
        ("continuous_bernoulli", lambda v: mp.log(mp.expm1(v) / v), "logit"),
        ("zero_truncated_poisson", lambda v: mp.log(mp.expm1(mp.exp(v))), "log"),
        ("von_mises", lambda v: mp.log(mp.besseli(0, v)), "identity"),
    ],
)
def test_families_without_a_closed_inverse(name, cumulant, link):
    f = derive(name, "canonical")
    check_row(f, lambda y, e: y * e - cumulant(e), [mp.mpf(-2), mp.mpf(0.7)])

    def loglik(y, e):
        natural = mp.findroot(lambda v: mp.diff(cumulant, v) - MEANS[link](e), 1)
        return y * natural - cumulant(natural)

    check_row(derive(name, link), loglik, [mp.mpf(0.6)])


@pytest.mark.parametrize("seed", range(16))
def test_links_from_a_grammar(seed):
    rng = random.Random(seed)
    steps = ["exp({})", "log(1 + exp({}))", "atan({})", "tanh({})", "({})/3 - 1", "-({})"]
    steps += ["sqrt({})", "1/({})", "log({})", "2 + ({})", "asinh({})", "({})**3", "eta + exp({})"]
    name = rng.choice(list(TEXTBOOK))
    parameters, loglik = TEXTBOOK[name]
    while True:
        text = rng.choice(steps).format(rng.choice(steps).format("eta"))
        try:
            f = derive(sb.Family.named(name, **parameters), sb.Link.from_mean(text))
            break
        except sb.InputError as error:
            assert "suit" in str(error) or "not real" in str(error)
    mean = numeric(parse_expression(text), eta)
    check_row(f, lambda y, e: loglik(y, mean(e)), spread(f.valid, (0.11, 0.62)))


@pytest.mark.parametrize(
    ("family", "link", "loglik"),
    [
        ("binomial", "logit", "y*eta - log(1 + exp(eta))"),
        ("binomial", "log", "y*eta + (1 - y)*log(1 - exp(eta))"),
        ("binomial", "identity", "y*log(eta) + (1 - y)*log(1 - eta)"),
        ("gamma", "log", "-y*exp(-eta) - eta"),
        ("gamma", None, "log(eta) - y*eta"),
        ("inverse_gaussian", None, "sqrt(eta) - y*eta/2"),
        ("poisson", "sqrt", "2*y*log(eta) - eta**2"),
    ],
)
def test_formulas_read_as_in_a_paper(family, link, loglik):
    assert derive(family, link).loglik == parse_expression(loglik)


@pytest.mark.parametrize(
    ("family", "link", "valid", "canonical"),
    [
        ("binomial", "log", "(-oo, 0)", None),
        ("binomial", "sqrt", "(0, 1)", None),
        ("binomial", "inverse", "(1, oo)", None),
        ("binomial", "softplus", "(-oo, log(-1 + E))", None),
        ("gamma", "inverse", "(0, oo)", (-1, 0)),
        ("gamma", "canonical", "(-oo, 0)", (1, 0)),
        ("zero_truncated_poisson", "log", "(0, oo)", None),
        ("binomial", sb.Link.from_mean("(1 + tanh(eta))/2"), "(-oo, oo)", (2, 0)),
        ("poisson", sb.Link.from_mean("3*exp(2*eta)"), "(-oo, oo)", (2, sp.log(3))),
        ("poisson", sb.Link.from_mean("(exp(eta) - 1)/eta"), "(-oo, oo)", None),
        ("poisson", sb.Link.from_mean("eta**2", "(-oo, 0)"), "(-oo, 0)", None),
        ("poisson", sb.Link.from_mean("1 - eta**2"), "(-1, 1)", None),
        ("gamma", sb.Link.from_natural("tanh(eta)"), "(-oo, 0)", None),
        (
            "continuous_bernoulli",
            sb.Link.from_mean("1/(1 - exp(-eta)) - 1/eta"),
            "(-oo, oo)",
            (1, 0),
        ),
    ],
)
def test_valid_range_and_affine_links(family, link, valid, canonical):
    f = derive(family, link)
    assert (str(f.valid), f.canonical) == (valid, canonical)


def test_an_end_of_the_valid_range_without_a_closed_form():
    f = derive("poisson", sb.Link.from_mean("eta + exp(eta)"))
    assert f.valid.floats() == pytest.approx((-float(mp.lambertw(1)), float("inf")), rel=1e-15)


@pytest.mark.parametrize("power", [1.4567891234567891, 1.0001])
def test_a_power_with_many_digits(power):
    f = derive(sb.Family.named("tweedie", power=power), sb.Link.from_mean("12*exp(eta)"))
    p = mp.mpf(repr(power))

    def loglik(y, e):
        return y * (12 * mp.exp(e)) ** (1 - p) / (1 - p) - (12 * mp.exp(e)) ** (2 - p) / (2 - p)

    check_row(f, loglik, [mp.mpf(-1.5)])
    assert f.rate.subs({eta: 1.0, eta0: 0.5, mu: 0.5}).evalf() > 0


def test_a_negative_branch_keeps_its_sign():
    f = derive("inverse_gaussian", sb.Link.from_mean("eta**2", "(-oo, 0)"))
    assert f.predictor == -sp.sqrt(m)
    f = derive(sb.Family.named("tweedie", power=1.5), sb.Link.from_mean("eta**2", "(-oo, 0)"))
    assert f.loglik == 2 * eta + 2 * y / eta


def test_a_link_that_is_not_monotone_has_no_predictor():
    assert derive("gaussian", sb.Link.from_natural("sin(eta)")).predictor is None
    assert derive("gaussian", sb.Link.from_natural("eta**3")).predictor.subs(m, -8).evalf() == -2.0


def expectation(family, mean, function, weight=1):
    """E function(Y), from the family's full density."""
    density = numeric(sp.exp(family.log_density), y, m, precision)
    if not family.discrete:
        low_end = family.support.floats()[0]
        return mp.quad(lambda t: density(t, mean, weight) * function(t), [low_end, 1, 9, mp.inf])
    counts = range(weight + 1 if family.takes_trials else 150)
    return mp.fsum(
        density(mp.mpf(k) / weight, mean, weight) * function(mp.mpf(k) / weight) for k in counts
    )


def check_rate(rate, reference, **values):
    at, names = mp.mpf(0.4), {eta0: sp.Rational(7, 10), mu: sp.Rational(3, 10)}
    names |= {
        s: sp.Rational(values[s.name])
        for s in (precision, m, copies, low, high, scale)
        if s.name in values
    }
    value, first, second = (numeric(part.subs(names), eta) for part in rate)
    assert close(value(at), reference(at), 1e-13)
    assert close(first(at), mp.diff(value, at))
    assert close(second(at), mp.diff(value, at, 2))


def likelihood_ratio(f, at, weight=1):
    loglik = numeric(f.loglik, y, eta)
    return lambda t: mp.exp(weight * mp.mpf(3) / 10 * (loglik(t, at) - loglik(t, mp.mpf(7) / 10)))


@pytest.mark.parametrize("link", ["identity", "log", "probit", "cloglog", "sqrt"])
@pytest.mark.parametrize("name", list(TEXTBOOK)[:6])
def test_the_rate_is_a_log_moment(name, link):
    family = sb.Family.named(name, **TEXTBOOK[name][0])
    f = derive(family, "logit" if (name, link) == ("binomial", "log") else link)
    mean = numeric(f.mean, eta)(mp.mpf(7) / 10)

    def reference(at):
        with mp.workdps(18):
            return -mp.log(expectation(family, mean, likelihood_ratio(f, at)))

    check_rate((f.rate, f.rate_gradient, f.rate_hessian), reference)


def test_the_rate_under_another_family():
    f, truth = derive("poisson", "sqrt"), sb.Family.named("negative_binomial", size=2)
    rate = f.rate_under(sb.Truth(truth, [1.5]))

    def reference(at):
        return -mp.log(expectation(truth, mp.mpf(1.5), likelihood_ratio(f, at, 3), 2))

    check_rate((rate.value, rate.gradient, rate.hessian), reference, precision=3, m="3/2", copies=2)


def test_the_rate_under_bounded_and_sub_gaussian_truths():
    f = derive("poisson", "identity")
    rate = f.rate_under(sb.Truth.bounded([2], 1, 5))
    check_rate(
        (rate.value, rate.gradient, rate.hessian),
        lambda at: (
            -mp.log(0.75 * likelihood_ratio(f, at, 2)(1) + 0.25 * likelihood_ratio(f, at, 2)(5))
        ),
        **{"precision": 2, "m": 2, "low": 1, "high": 5},
    )
    rate, normal = f.rate_under(sb.Truth.sub_gaussian([2], 0.5)), sb.Family.named("gaussian")
    check_rate(
        (rate.value, rate.gradient, rate.hessian),
        lambda at: -mp.log(expectation(normal, 2, likelihood_ratio(f, at), 4)),
        **{"precision": 1, "m": 2, "scale": "1/2"},
    )


def test_the_rate_of_a_design_has_its_own_gradient_and_hessian():
    total = derive("poisson", "softplus").design_rate(n=3, p=2)
    theta = sp.Matrix(sp.symbols("a b", real=True))
    offset, weights = total.vectors
    given = {
        total.X: sp.ImmutableMatrix([[1, 2], [1, -1], [1, 3]]),
        total.theta: sp.ImmutableMatrix(theta),
        total.theta0: sp.ImmutableMatrix([1, -1]),
        offset: sp.ImmutableMatrix([0, 1, 2]),
        weights: sp.ImmutableMatrix([1, 2, 5]),
        mu: sp.Rational(1, 3),
    }
    value = total.value.doit().xreplace(given).doit()
    gradient, hessian = (
        part.as_explicit().xreplace(given).doit() for part in (total.gradient, total.hessian)
    )
    point = dict(zip(theta, (0.3, 0.2), strict=True))
    assert (gradient - sp.Matrix([value]).jacobian(theta).T).subs(point).norm() < 1e-12
    assert (hessian - sp.hessian(value, theta)).subs(point).norm() < 1e-12
    assert (
        value.subs(point) > 0 == value.subs(dict(zip(theta, (1, -1), strict=True))).evalf(chop=True)
    )


def test_formulas_pickle_and_show_as_latex():
    f = derive(sb.Family.named("abel"), sb.Link.from_mean("1 + exp(eta)"))
    copy = pickle.loads(pickle.dumps(f))
    assert copy == f and hash(copy) == hash(f) and copy.rate == f.rate
    for shown in (f, f.family, f.link, f.rate_under("poisson"), f.design_rate()):
        assert shown._repr_latex_().startswith(r"$$\begin{aligned}")
    assert sp.latex(f.loglik) in f._repr_latex_()
