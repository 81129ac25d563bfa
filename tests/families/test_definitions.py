"""Building families, links and truths, and refusing bad ones."""

import re

import pytest
import sympy as sp

import symbound as sb
from symbound.families import derive, eta, m, solving, v
from symbound.symbolic.inverse import Inverse
from symbound.symbolic.parser import parse_expression, symbol

Family, Link, Truth = sb.Family, sb.Link, sb.Truth


def same(found, text, variable, places):
    difference = found - parse_expression(text)
    return all(abs(difference.subs(variable, sp.Rational(p)).evalf(30)) < 1e-25 for p in places)


@pytest.mark.parametrize(
    ("variance", "mean", "domain", "support"),
    [
        ("m*(1 - m)", "1/(1 + exp(-v))", "(-oo, oo)", "[0, 1]"),
        ("1 - m**2", "tanh(v)", "(-oo, oo)", "[-1, 1]"),
        ("1 + m**2", "tan(v)", "(-pi/2, pi/2)", "(-oo, oo)"),
        ("m**3", "1/sqrt(-2*v)", "(-oo, 0)", "(0, oo)"),
        ("m**1.5", "4/v**2", "(-oo, 0)", "[0, oo)"),
        ("m + m**3", "1/sqrt(exp(-2*v) - 1)", "(-oo, 0)", "[0, oo)"),
        ("m + m**1.5", "1/(exp(-v/2) - 1)**2", "(-oo, 0)", "[0, oo)"),
        ("exp(m)", "-log(-v)", "(-oo, 0)", "(-oo, oo)"),
        ("(1 + m**2)**(3/2)", "v/sqrt(1 - v**2)", "(-1, 1)", "(-oo, oo)"),
    ],
)
def test_from_variance_takes_the_right_branch(variance, mean, domain, support):
    family = Family.from_variance(variance)
    assert (str(family.domain), str(family.support)) == (domain, support)
    assert not family.cumulant.has(Inverse, sp.Abs)
    for found in (family.mean, family.cumulant.diff(v)):
        assert same(found, mean, v, ["-9/10", "-1/1000"])


def test_a_variance_function_without_a_closed_inverse():
    family = Family.from_variance("m*(1 + m)**2", means="(0, oo)")
    at = {v: family.natural.subs(m, 2)}
    assert family.cumulant.diff(v).subs(at).evalf(20) == pytest.approx(2)
    assert family.cumulant.diff(v, 2).subs(at).evalf(20) == pytest.approx(18)


@pytest.mark.parametrize(
    ("cumulant", "domain", "means", "support"),
    [
        ("-log(cos(v))", "(-pi/2, pi/2)", "(-oo, oo)", "(-oo, oo)"),
        ("-1/v", "(-oo, 0)", "(0, oo)", "[0, oo)"),
        ("log(sinh(v)/v)", "(-oo, oo)", "(-1, 1)", "(-1, 1)"),
        ("log(1 + exp(v) + exp(2*v))", "(-oo, oo)", "(0, 2)", "[0, 2]"),
        ("log(-log(1 - exp(v)))", "(-oo, 0)", "(1, oo)", "[1, oo)"),
        ("log(pi*v/sin(pi*v))", "(-1, 1)", "(-oo, oo)", "(-oo, oo)"),
        ("v**2/2 + log(1 + erf(v/sqrt(2)))", "(-oo, oo)", "(0, oo)", "(0, oo)"),
    ],
)
def test_from_cumulant_finds_the_ranges(cumulant, domain, means, support):
    family = Family.from_cumulant(cumulant)
    assert [str(r) for r in (family.domain, family.means, family.support)] == [
        domain,
        means,
        support,
    ]
    back = family.natural.subs(m, family.mean.subs(v, sp.Rational(-2, 3)))
    assert back.evalf(20) == pytest.approx(-2 / 3, rel=1e-15)


def test_cutting_the_means_short_does_not_bound_the_responses():
    assert str(Family.from_variance("m", "(1, 5)").support) == "(-oo, oo)"


@pytest.mark.parametrize(
    ("density", "support", "discrete", "cumulant"),
    [
        ("exp(v*y)", "[0, 1]", False, "log((exp(v) - 1)/v)"),
        ("y**2*exp(v*y)", "(0, oo)", False, "-3*log(-v)"),
        ("exp(v*y - y**2/2)", "(-oo, oo)", False, "v**2/2"),
        ("exp(-(y - v)**2/2)", "(-oo, oo)", False, "v**2/2"),
        ("exp(v*y)/sqrt(1 - y**2)", "(-1, 1)", False, "log(besseli(0, v))"),
        ("exp(v*y - Abs(y))", "(-oo, oo)", False, "-log(1 - v**2)"),
        ("exp(v*y)/cosh(pi*y/2)", "(-oo, oo)", False, "-log(cos(v))"),
        ("exp(v*y)/factorial(y)", "(0, oo)", True, "log(exp(exp(v)) - 1)"),
        ("exp(v*y)*binomial(5, y)", "[0, 5]", True, "5*log(1 + exp(v))"),
    ],
)
def test_from_density(density, support, discrete, cumulant):
    family = Family.from_density(density, support, discrete=discrete)
    assert same(family.mean, parse_expression(cumulant).diff(v), v, ["-1/2", "-1/9"])


def test_free_parameters_stay_symbolic_until_bound():
    free = Family.from_variance("m + m**2/k", "(0, oo)")
    assert free.parameters == (symbol("k"),) and "k lies in (0, oo)" in free.assumptions[0]
    named = derive(Family.named("negative_binomial", size=3), "log")
    assert sp.simplify(derive(free, "log").score.subs(symbol("k"), 3) - named.score) == 0
    assert free.bind(k=3) == Family.from_variance("m + m**2/k", "(0, oo)", k=3)
    assert derive(free.bind(k=3), "log").loglik == named.loglik
    with pytest.raises(sb.InputError, match="value for k"):
        derive(free, "log").require_values()


def test_binding_derives_afresh_where_the_general_formula_fails():
    power = Family.from_variance("m**p", "(0, oo)")
    assert "(1, 2)" in power.assumptions[0]
    assert power.bind(p=2).cumulant == -sp.log(-v) and power.bind(p=1).cumulant == sp.exp(v)


def test_parameters_in_ranges_and_with_awkward_names():
    family = Family.from_cumulant("-beta*log(lambda - v)", "(-oo, lambda)")
    assert family.variance_function == m**2 / symbol("beta")
    assert str(family.bind(**{"lambda": 0.1, "beta": 2}).domain) == "(-oo, 1/10)"
    assert str(Family.from_variance("m*(1 - m/N)", "(0, N)", N=7).support) == "[0, 7]"
    assert Family.named("negative_binomial", size="k").bind(k=2).values["size"] == 2


def test_a_title_shows_a_value_as_it_was_typed():
    assert str(Family.named("tweedie", power=1.53)) == "tweedie (power=1.53)"
    assert str(Family.named("tweedie", power="4/3")) == "tweedie (power=4/3)"


def test_a_link_with_a_parameter():
    link = Link.from_mean("(1 + a*eta)**(1/a)")
    assert derive("poisson", link).valid.low == -1 / symbol("a")
    assert str(derive("poisson", link.bind(a=-0.5)).valid) == "(-oo, 2)"
    assert derive("poisson", link.bind(a=1)).mean == 1 + eta


@pytest.mark.parametrize(
    "cumulant", ["v**3", "sin(v)", "log(v)", "v**4", "2*v", "v**2/2 + exp(-10**6*(v - 3)**2)/1000"]
)
def test_a_cumulant_that_is_not_convex_is_refused_with_a_witness(cumulant):
    with pytest.raises(sb.InputError, match="not strictly convex") as refusal:
        Family.from_cumulant(cumulant)
    witness = parse_expression(re.search(r"at v = (.*)$", str(refusal.value)).group(1))
    assert parse_expression(cumulant).diff(v, 2).subs(v, witness) <= 0


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Family.named("binomal"), "did you mean binomial"),
        (lambda: Family.named("tweedie"), "needs a value for its parameter power"),
        (lambda: Family.named("tweedie", power=0.5), r"must lie in \[1, oo\)"),
        (lambda: Family.named("negative_binomial", size=0), r"must lie in \(0, oo\)"),
        (lambda: Family.named("negative_binomial", size=float("inf")), "finite"),
        (lambda: Family.named("poisson", size=2), "no parameter 'size'"),
        (lambda: Family.from_cumulant("exp(t)"), "in v"),
        (lambda: Family.from_cumulant("-log(v)", "(-1, 1)"), "not real and smooth at v = -1/2"),
        (lambda: Family.from_cumulant("1/v**2", "(-1, 1)"), "not real and smooth at v = 0"),
        (lambda: Family.from_cumulant("exp(v)", support="[1, 2]"), "must hold every mean"),
        (lambda: Family.from_variance("mu*(1 - mu)"), "in m"),
        (lambda: Family.from_variance("m*(1 - m)", "(0, 2)"), "not positive at m = 3/2"),
        (lambda: Family.from_variance("-1 - m**2"), "not positive"),
        (lambda: Family.from_variance("m + m**2/k", "(0, oo)").bind(k=-2), "not positive at m = 3"),
        (lambda: Family.from_variance("exp(m) + m**2"), "no closed form"),
        (lambda: Family.from_density("y*exp(v*y)", "[-1, 1]"), "negative at y = -1/2"),
        (lambda: Family.from_density("exp(v*y**2)", "[0, 1]"), "sufficient statistic"),
        (lambda: Family.from_density("exp(v*y)/(1 + y**2)", "(-oo, oo)"), "too heavy"),
        (lambda: derive("poisson", "logarithm"), "unknown link"),
        (lambda: derive("zero_truncated_poisson", "logit"), r"must lie in \(1, oo\): at eta"),
        (lambda: derive("gamma", Link.from_mean("-exp(eta)")), "does not suit"),
        (
            lambda: derive("poisson", Link.from_mean("exp(eta) - 99*exp(-10**8*(eta - 3)**2)")),
            "at eta = ",
        ),
        (lambda: Link.from_mean("exp(x)"), "in eta"),
        (lambda: Link.from_mean("log(-1 - eta**2)"), "not real"),
        (lambda: Link.from_mean("eta/(1 + Abs(eta))"), "no second derivative at eta = 0"),
        (lambda: Link.from_mean("Max(eta, 0)"), "not smooth"),
        (lambda: Truth("poisson", [1, -1]), "not -1"),
        (lambda: Truth("gamma", [1], dispersion=0), "positive"),
        (lambda: Truth("poisson", [[1]]), "each row"),
        (lambda: Truth.bounded([0.5, 2], 0, 1), "between"),
        (lambda: Truth.bounded([0.5, 1], [0, 0, 0], 1), "2 means but 3"),
        (lambda: Truth.sub_gaussian([float("nan")], 1), "finite"),
        (lambda: Truth.sub_gaussian([0], 0), "positive"),
    ],
)
def test_bad_input_names_its_cause(build, message):
    with pytest.raises(sb.InputError, match=message):
        build()


def test_an_integral_that_hangs_is_stopped(monkeypatch):
    monkeypatch.setattr(solving, "SECONDS", 0.2)
    with pytest.raises(sb.TimeLimitError, match="integrating"):
        Family.from_variance("m**7 + m**3 + m + 1", "(0, oo)")


def test_a_wrong_integral_is_caught(monkeypatch):
    monkeypatch.setattr(sp, "integrate", lambda f, x, **_: sp.log(x) * (1 + sp.Rational(1, 10**9)))
    with pytest.raises(sb.InputError, match="no closed form"):
        Family.from_variance("m", "(0, 17)")


def test_a_truth_keeps_its_own_copy_of_the_means():
    means = [0.2, 0.4]
    truth = Truth("binomial", means)
    means[0] = 9
    assert list(truth.means) == [0.2, 0.4] and truth.family == Family.named("binomial")
