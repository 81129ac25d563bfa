"""Each sampler against its family's own cumulant function, and each density against SciPy."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import symbound as sb
from symbound.families import m, precision, v, y

named, Family = sb.Family.named, sb.Family
CASES = {
    "gaussian": (lambda: named("gaussian"), -1.5, 2.5),
    "binomial": (lambda: named("binomial"), 0.2, 3),
    "poisson": (lambda: named("poisson"), 1.5, 2.5),
    "gamma": (lambda: named("gamma"), 1.5, 0.7),
    "inverse Gaussian": (lambda: named("inverse_gaussian"), 1.5, 2.5),
    "negative binomial": (lambda: named("negative_binomial", size=2), 1.5, 2.5),
    "compound Poisson": (lambda: named("tweedie", power=1.3), 1.5, 0.8),
    "tilted stable": (lambda: named("tweedie", power=2.6), 1.5, 2.5),
    "hyperbolic secant": (lambda: named("hyperbolic_secant"), -1.5, 2),
    "abel": (lambda: named("abel"), 0.7, 2.5),
    "continuous Bernoulli": (lambda: named("continuous_bernoulli"), 0.2, 1),
    "at a removable singularity": (lambda: named("continuous_bernoulli"), 0.5, 2),
    "zero-truncated Poisson": (lambda: named("zero_truncated_poisson"), 2.5, 2),
    "von Mises": (lambda: named("von_mises"), -0.7, 1),
    "scaled gamma": (lambda: Family.from_cumulant("-3*log(-v)"), 2, 1.5),
    "scaled binomial": (lambda: Family.from_variance("2*m - m**2/2"), 1, 2),
    "scaled negative binomial": (lambda: Family.from_variance("2*m + m**2", "(0, oo)"), 1, 2),
    "recognised": (lambda: Family.from_cumulant("log((exp(v) - 1)/v)"), 0.8, 1),
    "half line": (lambda: Family.from_density("exp(v*y - y**2/2)", "(0, oo)"), 0.6, 1),
    "line": (lambda: Family.from_density("exp(v*y - Abs(y))", "(-oo, oo)"), 0.6, 1),
    "counts": (lambda: Family.from_density("exp(v*y)/y", "[1, oo)", discrete=True), 2, 1),
}


@pytest.mark.parametrize("case", CASES)
def test_three_cumulants_of_a_sample(case):
    build, mean, weight = CASES[case]
    family = build()
    draws = family.sample(np.random.default_rng(5), np.full((2, 100_000), mean), weight)
    assert draws.shape == (2, 100_000) and family.support.contains(draws).all()
    natural = family.natural.subs(m, sp.Rational(mean) + sp.Rational(1, 10**9)).evalf(60)
    for order in (1, 2, 3):
        cumulant = float(family.cumulant.diff(v, order).subs(v, natural)) / weight ** (order - 1)
        terms = draws if order == 1 else (draws - mean) ** order
        assert abs(terms.mean() - cumulant) < 4 * terms.std() / np.sqrt(terms.size)


@pytest.mark.parametrize(
    ("name", "means"),
    [("von_mises", [-0.9999, 0.1, 0.95]), ("zero_truncated_poisson", [1.001, 900, 3])],
)
def test_each_row_has_its_own_mean(name, means):
    draws = named(name).sample(np.random.default_rng(0), np.tile(means, (20_000, 1)))
    assert np.all(np.abs(draws.mean(0) - means) < 4 * draws.std(0) / np.sqrt(20_000))


def test_a_table_gives_the_right_distribution():
    mean = 1 / (1 - np.exp(3)) + 1 / 3
    draws = named("continuous_bernoulli").sample(np.random.default_rng(1), np.full(200_000, mean))
    assert stats.kstest(draws, stats.truncexpon(3, scale=1 / 3).cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("family", "expected"),
    [
        (named("gaussian"), stats.norm.logpdf(0.5, 0.3, 0.5)),
        (named("binomial"), stats.binom.logpmf(2, 4, 0.3)),
        (named("poisson"), stats.poisson.logpmf(2, 1.2)),
        (named("gamma"), stats.gamma.logpdf(0.5, 4, scale=0.075)),
        (named("inverse_gaussian"), stats.invgauss.logpdf(0.5, 0.075, scale=4)),
        (named("negative_binomial", size=3), stats.nbinom.logpmf(2, 12, 3 / 3.3)),
    ],
)
def test_log_densities(family, expected):
    assert float(family.log_density.subs({y: 0.5, m: 0.3, precision: 4})) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("family", "mean", "weight", "message"),
    [
        (named("binomial"), 0.5, 2.5, "whole"),
        (named("poisson"), -1, 1, "must lie in"),
        (named("gamma"), 1, 0, "positive"),
        (named("von_mises"), 0, 1e9, "limit"),
        (Family.from_cumulant("v**2/2 + exp(v)"), 1, 1, "no sampler"),
        (named("negative_binomial", size="k"), 1, 1, "value for k"),
    ],
)
def test_what_cannot_be_sampled(family, mean, weight, message):
    with pytest.raises(sb.InputError, match=message):
        family.sample(np.random.default_rng(0), [mean], weight)
