from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from scipy import stats

import symbound as sb
from tests.bounds import excess_reference as reference
from tests.bounds.coverage_cases import LINE, model_of, normal_design
from tests.bounds.excess_reference import LOG_BINOMIAL, LOGIT, POISSON, TANH

X3 = np.array(LINE, dtype=float)


def simulate(model, X, theta0, replicates=2000, **options):
    return sb.simulate(model, X, theta0, replicates, methods=(), **options)


def assert_same_law(found, exact):
    """Dvoretzky, Kiefer and Wolfowitz's band at level 0.001, between the atoms."""
    levels = np.linspace(0.013, 5, 40)
    gaps = found.tail(levels).value - [exact.miss(level) for level in levels]
    assert np.abs(gaps).max() < np.sqrt(np.log(2000) / 2 / len(found.excess))


@pytest.mark.parametrize("level", [0.0, 1e9])
def test_gaussian_excess_is_half_a_chi_square(level):
    X, theta0 = normal_design(30, 4, level)
    found = simulate(sb.Model("gaussian"), X, theta0, dispersion=2.5, weights=np.arange(30.0))
    assert stats.kstest(2 * found.excess, stats.chi2(4).cdf).pvalue > 0.001
    assert found.quantile().low <= found.wilks <= found.quantile().high
    assert found.kind == "approximate"


@pytest.mark.parametrize(
    ("likelihood", "theta0", "separates"),
    [(LOGIT, [-1, 0.7], True), (POISSON, [-1.2, 0.5], True), (LOG_BINOMIAL, [-0.5, 0.4], False)],
    ids=["logit", "Poisson", "log-binomial"],
)
def test_against_enumeration_where_the_maximiser_often_fails_to_exist(
    likelihood, theta0, separates
):
    size, offset = np.array([3.0, 2, 3]), np.array([0.1, -0.3, 0])
    sizes = {"trials" if likelihood.family == "binomial" else "weights": size}
    found = simulate(model_of(likelihood), X3, theta0, offset=offset, **sizes)
    assert_same_law(found, reference.enumerated(likelihood, X3, size, np.array(theta0), offset))
    assert np.isfinite(found.excess).all() and (found.no_maximiser > 200 or not separates)


def test_a_region_confines_the_maximum():
    size, theta0, region = np.full(3, 20.0), np.array([0.2, 0.1]), [(0, 0.5), (-0.2, 0.3)]
    found = simulate(model_of(LOGIT), X3, theta0, 600, trials=size, region=region)
    assert_same_law(found, reference.enumerated(LOGIT, X3, size, theta0, region=region))
    assert (found.coef == found.coef.clip(*np.transpose(region))).all()


def test_a_link_that_is_not_concave():
    X, theta0 = normal_design(60, 2)
    found = simulate(model_of(TANH), X, theta0, 400, dispersion=0.1, region=[(-1, 1), (0, 2)])
    other = reference.sampled(TANH, X, np.full(60, 10.0), theta0, 400, 5, [(-1, 1), (0, 2)])
    assert stats.ks_2samp(found.excess, other.excess).pvalue > 0.001


def test_a_truth_from_another_family():
    means = np.array([2.0, 6, 5])
    truth = sb.Truth(sb.Family.named("negative_binomial", size=4), means)
    found = simulate(model_of(POISSON), X3, None, truth=truth)
    assert X3.T @ (means - np.exp(X3 @ found.theta0)) == pytest.approx(0, abs=1e-7)
    law = stats.nbinom(4, 4 / (4 + means))
    assert_same_law(found, reference.enumerated(POISSON, X3, np.ones(3), found.theta0, law=law))


@pytest.mark.parametrize(
    ("truth", "variance"),
    [
        (sb.Truth.bounded(1.0, 0, 4), 3),
        (sb.Truth.sub_gaussian(1.0, 2), 4),
        (sb.Truth("gaussian", 1.0), 1.5),
    ],
)
def test_a_truth_is_played_by_its_most_scattered_member(truth, variance):
    found = simulate(sb.Model("gaussian"), np.ones((50, 1)), None, dispersion=1.5, truth=truth)
    assert found.excess.mean() == pytest.approx(variance / 3, rel=0.1)


def test_bands_match_scipy():
    found = simulate(sb.Model("gaussian"), [[1]], [0], 400, dispersion=1)
    for level in (-1, 1.5, 100):
        exact = stats.binomtest(int((found.excess > level).sum()), 400).proportion_ci()
        assert (found.tail(level).low, found.tail(level).high) == pytest.approx(tuple(exact))
    band = found.quantile(0.1)
    exact = stats.quantile_test(found.excess, p=0.9).confidence_interval()
    assert (band.low, band.high) == (exact.low, exact.high) and found.tail(band.value).value == 0.1
    assert found.quantile(0.001).high == np.inf


def test_each_method_gives_a_bound_or_a_reason():
    found = sb.simulate(model_of(LOGIT), X3, [0, 0.5], 500, trials=18)
    assert [bound.method for bound in found.bounds] == ["sphere"]
    assert [method for method, _ in found.refusals] == ["concave", "chaining"]
    assert found.quantile().high < found.bounds[0].critical_value


def run(**options):
    return simulate(model_of(POISSON), *normal_design(400, 2), 2500, **options).excess


def test_the_seed_decides_and_the_workers_do_not():
    calls, serial = [], run()
    with ThreadPoolExecutor(3) as threads:
        assert (run(executor=threads, progress=lambda *call: calls.append(call)) == serial).all()
    with ProcessPoolExecutor(1, get_context("spawn")) as processes:
        assert (run(executor=processes) == serial).all()
    assert calls[0] == (0, 2500) and calls[-1] == (2500, 2500) and len(calls) > 2
    assert len(set(serial)) == 2500 and not set(serial) & set(run(seed=1))


def test_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with distributed.Client(n_workers=1, threads_per_worker=2, **options) as client:
        assert (run(executor=client.get_executor()) == run()).all()


def test_an_interruption_cancels_the_waiting_blocks():
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    class Recording(ThreadPoolExecutor):
        def submit(self, *call):
            futures.append(super().submit(*call))
            return futures[-1]

    futures, (X, theta0) = [], normal_design(400, 2)
    with Recording(1) as pool, pytest.raises(KeyboardInterrupt):
        simulate(model_of(POISSON), X, theta0, 500_000, executor=pool, progress=interrupt)
    assert futures[-1].cancelled()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"replicates": 0}, "replicates"),
        ({"replicates": 10**9}, "replicates"),
        ({"seed": -1}, "seed"),
        ({"alpha": 1}, "alpha"),
        ({"theta0": [1]}, "theta0"),
        ({"theta0": [1, 5]}, "valid range"),
        ({"dispersion": None}, "dispersion"),
        ({"region": [(2, 3), (0, 1)]}, "region"),
        ({"X": np.ones((3, 2))}, "collinear"),
        ({"methods": ["spere"]}, "unknown method"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(sb.InputError, match=message):
        sb.simulate(sb.Model("gamma"), **{"X": X3, "theta0": [1, 0], "dispersion": 1} | options)
