"""Formulas that fail only slightly, narrowly or far out must not be proved anything."""

import pytest
import sympy as sp

import symbound as sb
from symbound.families import conditions, deciding, derive, ends, eta
from symbound.families.region import LINE, Region
from symbound.families.tidy import tidy


@pytest.mark.parametrize(
    "cumulant",
    [
        "v**2/2 - Abs(v)/10**6",
        "v**2/2 + atan(1/v)/10**6",
        "v**2/2 + 1/(v*10**90)",
        "v**2/2 + asin(sin(v/10**5))",
    ],
)
def test_a_slight_break_in_a_cumulant_is_refused(cumulant):
    with pytest.raises(sb.InputError, match="no second derivative"):
        sb.Family.from_cumulant(cumulant)


@pytest.mark.parametrize(
    "link",
    [
        "eta + (atan(1/eta) + atan(eta))/10**6",
        "eta + sqrt(exp(2*eta/10**6) - 4*exp(eta/10**6) + 4) + exp(eta/10**6)",
        "eta + Abs(exp(eta/10**6) - eta/10**6 - 2)",
        "eta + Abs(1 + eta**2/100 - 2*exp(-10**6*(eta - 5)**2))",
    ],
)
def test_a_hidden_break_in_a_link_is_refused(link):
    with pytest.raises(sb.InputError, match="no second derivative|not smooth"):
        derive("gaussian", sb.Link.from_natural(link))


def test_a_removable_singularity_is_still_passed():
    formulas = derive("poisson", sb.Link.from_mean("eta/(1 - exp(-eta))"))
    assert formulas.valid == LINE and conditions.concavity(formulas).holds


def test_the_root_of_a_square_keeps_its_far_branch():
    root = sp.sqrt(eta**2 - 2 * 10**5 * eta + 10**10)
    assert tidy(root, Region().over(eta, LINE)).subs(eta, 3 * 10**5) == 2 * 10**5


def test_means_that_grow_only_far_out_are_unbounded():
    family = sb.Family.from_cumulant("sqrt(1 + v**2) + v**2/10**100")
    assert family.means == family.support == LINE


def test_a_limit_under_heavy_cancellation():
    half_normal = sb.Family.from_cumulant("v**2/2 + log(erfc(-v/sqrt(2)))")
    assert str(half_normal.means) == str(half_normal.support) == "(0, oo)"


def test_nothing_is_proved_from_a_limit_that_was_only_checked(monkeypatch):
    monkeypatch.setattr(ends._Approach, "by_series", lambda *_: sp.nan)
    family = sb.Family.from_cumulant("17*log(cosh(v))")
    assert "The means are (-17, 17)" in family.assumptions[-1]
    assert conditions.self_concordance(family).status == "assumed"
    assert conditions.exponential_moment(family).status == "assumed"


def test_an_affine_link_is_not_concave_until_it_is_valid(monkeypatch):
    undecided = deciding.Decision("undecided")
    monkeypatch.setattr(conditions, "decide_smooth", lambda *_: undecided)
    found = conditions.concavity(derive("poisson", sb.Link.from_natural("17*eta + 19")))
    assert found.status == "undecided"


def test_a_density_that_is_negative_far_out():
    with pytest.raises(sb.InputError, match="negative at y = 201"):
        sb.Family.from_density("exp(v*y)*(200 - y)", "[0, 201]", discrete=True)
    family = sb.Family.from_density("exp(v*y)*((y - 5000)**2 - 1/4)", "[0, oo)", discrete=True)
    assert "is not negative" in family.assumptions[0]


def test_a_stated_support_is_part_of_the_assumption():
    family = sb.Family.from_cumulant("exp(v)", "(-1, 1)", support="[0, 3]")
    assert "[0, 3]" in family.assumptions[0]


def test_a_domain_found_at_trial_parameters_is_not_in_a_proved_statement():
    family = sb.Family.from_variance("m**(k/50)")  # v is positive only for k < 50
    assert conditions.convexity(family).statement == "V(m) > 0 for m in (0, oo)"
    assert "The means are" in family.assumptions[-1]
