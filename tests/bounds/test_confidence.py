"""Confidence sets: their size, and their intervals against a grid of the likelihood."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logsumexp

import symbound as sb
from symbound.bounds.verify.data_only import mixture_drop

LOGISTIC = sb.Model("binomial")
# Bliss (1935), with the dose centred.
DOSE = np.array([1.6907, 1.7242, 1.7552, 1.7842, 1.8113, 1.8369, 1.8610, 1.8839]) - 1.8
X = np.column_stack([np.ones(8), DOSE])
EXPOSED, KILLED = np.array([[59, 60, 62, 56, 63, 59, 62, 60], [6, 13, 18, 28, 52, 53, 61, 60]])
MEANS = {
    "logit": expit,
    "cloglog": lambda eta: -np.expm1(-np.exp(eta)),
    "log": lambda eta: np.where(eta <= 0, np.exp(eta), np.nan),
    "cauchit": stats.cauchy.cdf,
}


def ratio(found):
    return found.critical_value / stats.chi2.isf(found.alpha, len(found.names)) * 2


def beetle_loglik(link, points):
    terms = stats.binom.logpmf(KILLED, EXPOSED, MEANS[link](points @ X.T))
    return np.nan_to_num(terms.sum(axis=-1), nan=-np.inf)


def grid(box, size):
    return np.stack(np.meshgrid(*(np.linspace(*ends, size) for ends in box)), -1).reshape(-1, 2)


@pytest.mark.parametrize("link", MEANS)
def test_the_intervals_hold_the_set_and_little_else(link):
    region = [(-5, 5), (0, 150)] if link == "cauchit" else None
    found = sb.confidence_set(sb.Model("binomial", link), X, KILLED, trials=EXPOSED, region=region)
    width = np.diff(found.intervals)
    points = grid(found.intervals + 0.1 * width * [-1, 1], 250)
    inside = beetle_loglik(link, points) >= beetle_loglik(link, found.centre) - found.drop
    for direction in ([1, 0], [0, 1], [1, 0.05]):
        low, high = found.interval(direction)
        values = points[inside] @ direction
        assert low <= values.min() < low + 0.05 * (high - low)
        assert high - 0.05 * (high - low) < values.max() <= high
    assert [found.contains(point) for point in points[::499]] == inside[::499].tolist()


def test_the_beetles():
    found = sb.confidence_set(LOGISTIC, X, KILLED, trials=EXPOSED)
    assert found.kind == "certified" and 1 < ratio(found) < 4
    rescaled = sb.confidence_set(LOGISTIC, X @ [[1, 2e9], [0, 1e9]], KILLED, trials=EXPOSED)
    assert rescaled.critical_value == pytest.approx(found.critical_value, rel=1e-3)


def test_the_drop_bounds_the_mixture_found_by_quadrature():
    found = sb.confidence_set(LOGISTIC, X, KILLED, trials=EXPOSED)
    box = found.centre[:, None] + np.diff(found.intervals) * [-0.7, 0.7]
    points, k = grid(box, 60), np.arange(-120, 121)[:, None]
    metric, variance = X.T * EXPOSED @ X / EXPOSED.sum(), 2.0**k
    heights = -((points @ metric) * points).sum(axis=1) / (2 * variance) - np.log(
        2 * np.pi * variance
    )
    masses = 1 / (4 + k**2) / (1 / (4 + k**2)).sum()
    log_prior = logsumexp(heights, b=masses, axis=0) + np.linalg.slogdet(metric)[1] / 2
    gains = beetle_loglik("logit", points) - beetle_loglik("logit", found.centre)
    exact = -logsumexp(gains + log_prior) - np.log(np.diff(box).prod() / 59**2) - np.log(0.05)
    with np.errstate(all="ignore"):
        assert exact < mixture_drop(found.evidence.local, 0.05)(2.0) < exact + 0.7


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize(("n", "p", "most"), [(30, 2, 4), (5000, 5, 1.8), (13000, 10, 1.65)])
def test_the_sets_are_tight(family, n, p, most):
    rng = np.random.default_rng(n)
    design = np.column_stack([np.ones(n), rng.normal(size=(n, p - 1))])
    eta = design @ ([0.3] + [0.6 / np.sqrt(p - 1)] * (p - 1))
    y = rng.poisson(np.exp(eta)) if family == "poisson" else rng.binomial(1, expit(eta))
    assert 1 < ratio(sb.confidence_set(sb.Model(family), design, y)) < most


def test_gaussian_intervals_are_the_ellipsoid():
    y = 1e6 + 3 * np.random.default_rng(0).normal(size=8)
    found = sb.confidence_set(sb.Model("gaussian"), X, y, dispersion=9)
    half = np.sqrt(2 * found.critical_value * 9 * np.linalg.inv(X.T @ X).diagonal())
    centre = np.linalg.lstsq(X, y)[0]
    assert np.allclose((found.intervals - centre[:, None]) / half[:, None], [-1, 1], atol=2e-3)
    assert ratio(found) < 1.7


def test_separation_gives_half_infinite_intervals():
    complete = sb.confidence_set(LOGISTIC, X, EXPOSED * (DOSE > 0), trials=EXPOSED)
    assert 0 < complete.intervals[1, 0] < complete.intervals[1, 1] == np.inf
    assert complete.contains([0, 1e6]) and not complete.contains([0, 1])
    # A factor level with no events: its own coefficient has one finite end, the others two.
    levels = np.column_stack([X, DOSE < -0.1])
    quasi = sb.confidence_set(LOGISTIC, levels, KILLED * (DOSE > -0.1), trials=EXPOSED)
    assert np.isinf(quasi.intervals).tolist() == [[False, False], [False, False], [True, False]]


@pytest.mark.parametrize(
    ("names", "y", "options"),
    [(("binomial", "log"), [300, 800], {"trials": 800}), (("poisson", "identity"), [0, 500], {})],
)
def test_a_group_on_the_boundary_leaves_the_intervals_finite(names, y, options):
    found = sb.confidence_set(sb.Model(*names), [[1, 0], [1, 1]], y, **options)
    points = grid(found.intervals + 0.01 * np.diff(found.intervals) * [-1, 1], 60)
    inside = points[[found.contains(point) for point in points]]
    reached = np.column_stack([inside.min(axis=0), inside.max(axis=0)])
    slack = (found.intervals - reached) * [-1, 1] / np.diff(found.intervals)
    assert (slack >= 0).all() and (slack < 0.2).all()


def test_without_concavity_intervals_need_a_region():
    found = sb.confidence_set(sb.Model("binomial", "cauchit"), X, KILLED, trials=EXPOSED)
    assert found.contains(found.centre)
    with pytest.raises(sb.NotCertified, match="region"):
        found.interval([0, 1])


@pytest.mark.parametrize("options", [{"weights": np.full(8, 0.37)}, {"dispersion": 2.5}])
def test_data_that_the_model_cannot_produce_get_no_guarantee(options):
    with pytest.raises(sb.NotCertified, match="cannot produce"):
        sb.confidence_set(sb.Model("poisson"), X, KILLED, **options)


def test_only_approximate_sets_estimate_a_dispersion():
    with pytest.raises(sb.NotCertified, match="state the dispersion"):
        sb.confidence_set(sb.Model("gaussian"), X, KILLED)
    found = sb.confidence_set(sb.Model("gaussian"), X, KILLED, method="wilks")
    line = stats.linregress(DOSE, KILLED)
    half = line.stderr * np.sqrt(stats.chi2.isf(0.05, 2))
    assert found.kind == "approximate"
    assert np.allclose(found.intervals[1], [line.slope - half, line.slope + half])
