"""Verdicts and constants against known values, and against direct evaluation."""

import subprocess
import sys

import mpmath as mp
import pytest
import sympy as sp

import symbound as sb
from symbound.families import FAMILIES, conditions, deciding, derive, eta, eta0, m, mu, v, y
from symbound.families.concordance import n

named = sb.Family.named


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    monkeypatch.setattr(deciding, "SECONDS", 30)


@pytest.mark.parametrize("name", FAMILIES)
def test_every_named_family_is_convex_for_all_parameter_values(name):
    ranges = {"size": "(0, oo)", "power": "(1, 2)"}
    family = named(name, **{p: ranges[p] for p, _ in FAMILIES[name].parameters})
    found = conditions.convexity(family)
    assert found.holds and all(found.proofs) and found.proofs


@pytest.mark.parametrize(
    ("family", "link"),
    [
        *(
            ("binomial", link)
            for link in ("logit", "probit", "cloglog", "loglog", "log", "identity")
        ),
        *(("poisson", link) for link in ("identity", "sqrt", "softplus")),
        ("gamma", "log"),
        ("zero_truncated_poisson", "log"),
        (named("negative_binomial", size="k"), "log"),
        (named("tweedie", power=1.5), "log"),
    ],
)
def test_concave_models(family, link):
    f = derive(family, link)
    assert conditions.concavity(f).holds and conditions.validity(f).holds


@pytest.mark.parametrize(
    ("family", "link"),
    [
        ("binomial", "cauchit"),
        ("gamma", "identity"),
        ("gaussian", "log"),
        ("inverse_gaussian", "log"),
        (named("tweedie", power=2.001), "log"),
        (named("negative_binomial", size=3), "identity"),
        ("binomial", sb.Link.from_natural("eta - log(1 + exp(9*(eta - 12)))/99")),
    ],
)
def test_a_witness_against_concavity_is_one(family, link):
    f = derive(family, link)
    found = conditions.concavity(f)
    witness = dict(found.witness)
    assert found.status == "refuted" and f.family.support.contains(float(witness["y"]))
    assert f.loglik.diff(eta, 2).subs({eta: witness["eta"], y: witness["y"]}).evalf(30) > 0


@pytest.mark.parametrize(
    ("family", "K", "a"),
    [
        (named("gaussian"), 0, 0),
        (named("binomial"), 1, 0),
        (named("poisson"), 1, 0),
        (named("gamma"), 2, "1/2"),
        (named("hyperbolic_secant"), 2, "1/2"),
        (named("inverse_gaussian"), 3, "2/3"),
        (sb.Family.from_cumulant("log(cosh(v))"), 2, 0),
        (sb.Family.from_variance("m**2/9", "(0, oo)"), "2/3", "1/2"),
    ],
)
def test_self_concordance_constants(family, K, a):
    found = conditions.self_concordance(family)
    assert found.holds and dict(found.values) == {"K": sp.Rational(K), "a": sp.Rational(a), "b": 0}


def test_a_constant_without_a_closed_form_is_rounded_up():
    family = named("continuous_bernoulli")
    ratio = sp.lambdify(v, family.cumulant.diff(v, 3) / family.cumulant.diff(v, 2), "mpmath")
    largest = ratio(mp.findroot(lambda x: mp.diff(ratio, x), -5))
    assert largest <= dict(conditions.self_concordance(family).values)["K"] <= 1.001 * largest


def test_no_constant_of_a_stated_form():
    found = conditions.self_concordance(named("gamma"), 0)
    assert found.status == "refuted" and 2 * dict(found.witness)["m"] > 1000
    assert conditions.self_concordance(named("poisson"), "1/2").status == "refuted"


@pytest.mark.parametrize(
    ("family", "tight"),
    [
        (named("poisson"), True),
        (named("gamma"), True),
        (named("binomial"), False),
        (named("inverse_gaussian"), False),
        (named("negative_binomial", size=0.5), False),
        (named("tweedie", power=1.5), False),
    ],
)
@pytest.mark.parametrize("factor", [2, 1.25])
def test_the_exponential_moment_holds_up_to_its_limit(family, tight, factor):
    found = conditions.exponential_moment(family, factor)
    assert found.holds
    values = dict(found.values)
    for mean in (
        sp.Rational(1, 1000),
        sp.Rational(2, 5),
        *([50] if family.means.high > 50 else []),
    ):
        scale, natural = values["n"].subs(m, mean), family.natural.subs(m, mean)

        def excess(power, scale=scale, natural=natural, mean=mean):
            h, d = 2 * power / scale, sp.Lambda(v, family.cumulant)
            return (d(natural + h) - d(natural) - h * mean - 2 * power**2).evalf(30)

        reach = values["lambda1"].subs(n, scale)
        assert all(excess(share * reach) <= 0 for share in (-1, sp.S.Half, 1))
        assert not tight or excess(reach * sp.Rational(1001, 1000)) > 0


def test_a_domain_that_is_cut_short_gives_no_moment_bound():
    family = sb.Family.from_cumulant("exp(v)", "(-oo, 0)")
    assert conditions.exponential_moment(family).status == "undecided"


@pytest.mark.parametrize(
    ("family", "link", "within", "target"),
    [
        ("binomial", "logit", "[-2, 2]", 0),
        ("binomial", "cloglog", "[-1, 3]", 1),
        ("gamma", "inverse", "(0, 5]", 2),
        ("gaussian", "identity", None, 0),
        ("abel", "log", "[-1, 1]", 0),
    ],
)
def test_identifiability_is_true_and_tight(family, link, within, target):
    f = derive(family, link)
    found = conditions.identifiability(f, within, "1/3", target)
    ratio = sp.lambdify(
        eta, (f.rate / (eta - eta0) ** 2).subs({eta0: target, mu: sp.S(1) / 3}), "mpmath"
    )
    low, high = (float(end) for end in (within or "[-9, 9]")[1:-1].split(","))
    lowest = min(ratio(x) for x in mp.linspace(low + 1e-9, high, 8))
    assert found.holds and 0.99 * lowest <= dict(found.values)["a2"] <= lowest * (1 + 1e-12)


def test_the_logistic_rate_has_no_constant_on_the_line():
    f = derive("binomial", "logit")
    *_, whole, near = conditions.model_conditions(f)
    place = dict(whole.witness)["eta"]
    assert whole.status == "refuted" and whole.proofs and near.holds
    assert f.rate.subs({eta: place, eta0: 0, mu: sp.S.Half}).evalf(30) < 1e-6 * place**2


def test_a_link_that_repeats_itself_is_not_identified():
    found = conditions.identifiability(derive("gaussian", sb.Link.from_natural("sin(eta)")))
    assert found.status == "refuted" and abs(dict(found.witness)["eta"]) == sp.pi


def test_a_dip_between_grid_points_is_never_proved_away():
    link = sb.Link.from_natural("eta - 29*exp(-10**6*(eta - 3)**2)/10")
    found = conditions.identifiability(derive("gaussian", link), "[-4, 4]")
    assert not found.holds or dict(found.values)["a2"] <= (0.1 / 3) ** 2 / 8


@pytest.mark.parametrize("options", [{"mu": 1}, {"within": "[-1, 1]"}, {"eta0": -1}])
def test_bad_options(options):
    with pytest.raises(sb.InputError, match="must be"):
        conditions.identifiability(derive("gamma"), **options)


def test_a_named_model_does_not_load_the_proof_search():
    script = """
import sys
from symbound.families import derive
from symbound.families.conditions import concavity
assert concavity(derive("gamma")).holds and derive("binomial", "probit").curvature
assert "symbound.proofs.search" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
