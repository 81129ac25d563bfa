import mpmath as mp
import pytest
import sympy as sp

import symbound as sb
from symbound.constants import Penalty, penalty_mass


@pytest.mark.parametrize(
    ("profile", "p", "reference"),
    [
        ("exp(-t)", 5, lambda: mp.factorial(5)),
        ("exp(-t)", 1000, lambda: mp.factorial(1000)),
        ("exp(-sqrt(t))", 2, lambda: mp.factorial(4)),
        ("exp(-t**1.5/1000)", 3, lambda: mp.mpf(2_000_000)),
        ("(1 + t**2)**(-p)", 1, lambda: mp.pi / 2),
        ("(1 + t)**(-p - 1e-6)", 1, lambda: mp.mpf(10**6)),
        ("Min(1, t**-3)", 2, lambda: mp.mpf(3)),
        ("exp(-t)*(2 + cos(t))", 1, lambda: mp.mpf(5) / 2),
        ("1/cosh(t)", 2, lambda: 4 * mp.catalan),
    ],
)
def test_the_mass_of_a_profile_to_100_digits(profile, p, reference):
    low, high = penalty_mass(Penalty.from_profile(profile), p).enclosure(100)
    with mp.workdps(130):
        assert low <= reference() <= high < low * (1 + mp.mpf(10) ** -100)


def test_closed_forms():
    assert penalty_mass(Penalty.from_profile("exp(-t)"), 4).exact == 24
    assert penalty_mass(Penalty.from_profile("exp(-t**2)"), 1).exact == sp.sqrt(sp.pi) / 2


@pytest.mark.parametrize(
    ("profile", "reason"),
    [
        ("t*exp(-t)", "positive"),
        ("(1 + 2*t)*exp(-t)", "non-increasing"),
        ("exp(-t) - 1e-30", "positive"),
        ("exp(-t) + exp(-(t - 50)**2)", "non-increasing"),
        ("Max(1 - t, 0)", "positive"),
        ("exp(-t)/t", "positive"),
        ("exp(-x)", "in t and p"),
        ("1", "finite"),
        ("(1 + t)**-2", "finite"),
        ("exp(-t) + 1e-200/(1 + t)", "finite"),
    ],
)
def test_an_invalid_profile_is_refused(profile, reason):
    with pytest.raises(sb.SymboundError, match=reason):
        penalty_mass(Penalty.from_profile(profile), 2)
