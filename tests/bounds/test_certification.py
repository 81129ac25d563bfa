from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import symbound as sb
from tests.bounds.coverage_cases import normal_design

ROOT = Path(__file__).parents[2]
WARPBREAKS = ROOT.parent / "shared" / "data" / "r_warpbreaks.csv"


def methods(result):
    return [found.method for found in result.approximate]


@pytest.fixture(scope="module")
def scattered():
    rng, (X, theta0) = np.random.default_rng(0), normal_design(200, 2, 2)
    return X, rng.poisson(np.exp(X @ theta0) * rng.gamma(4, 1 / 4, 200))


def test_the_beetles_get_everything():
    data = pd.read_csv(ROOT / "beetles.csv")
    result = sb.certify(sb.Model("binomial"), "killed ~ dose", data=data, trials="exposed")
    assert result.fit.coef == pytest.approx([-60.71745456, 34.27032573])
    assert result.certified and not result.adequacy.rejected
    assert result.wilks < result.guaranteed.critical_value < 4 * result.wilks
    assert result.wilks < result.risk.critical_value < result.paper.critical_value
    assert (result.risk.theta0 == result.fit.coef).all() and "estimate" in result.risk_scope
    assert methods(result) == ["wilks", "bootstrap"]
    verdicts = {condition.name: condition.status for condition in result.conditions}
    assert {verdicts[name] for name in ("concavity", "(3.5)", "(2.15)", "mixture")} == {"proved"}


@pytest.mark.skipif(not WARPBREAKS.exists(), reason="needs the reference data")
def test_warpbreaks_is_not_poisson():
    result = sb.certify(
        sb.Model("poisson"), "breaks ~ wool + tension", data=pd.read_csv(WARPBREAKS)
    )
    assert result.adequacy.rejected and not result.certified
    assert result.adequacy.dispersion_ratio == pytest.approx(4.261537, rel=1e-5)  # R's quasipoisson


def test_a_rejected_model_loses_its_guarantee_and_the_advice_restores_it(scattered):
    result = sb.certify(sb.Model("poisson"), *scattered)
    assert result.guaranteed is result.risk is result.paper is None and not result.certified
    assert "overdispersion" in result.no_guarantee and "negative_binomial" in result.no_guarantee
    assert (
        methods(result) == ["bootstrap"] and result.approximate[0].critical_value > 2 * result.wilks
    )
    wider = sb.Family.named("negative_binomial", size=4)
    assert sb.certify(sb.Model(wider), *scattered).guaranteed.contains([2, 0.6])
    stated = sb.certify(sb.Model("poisson"), *scattered, truth=wider)
    assert stated.guaranteed is None and stated.risk.critical_value > 4 * stated.wilks
    assert stated.truth.means == pytest.approx(stated.fit.fitted)


def test_a_truth_that_the_data_reject_gives_no_bound(scattered):
    result = sb.certify(sb.Model("poisson"), *scattered, truth="poisson")
    assert result.risk is None and "reject" in result.no_risk


def test_separation_leaves_the_guaranteed_set():
    X = np.column_stack([np.ones(20), np.arange(20) - 9.5])
    result = sb.certify(sb.Model("binomial"), X, X[:, 1] > 0)
    assert result.fit is result.risk is None and "separation" in result.no_fit and result.certified
    low, high = result.guaranteed.intervals[1]
    assert np.isfinite(low) and high == np.inf


def test_an_estimated_dispersion_guarantees_nothing():
    X, theta0 = normal_design(40, 2)
    y = np.random.default_rng(1).normal(X @ theta0, 2)
    result = sb.certify(sb.Model("gaussian"), X, y)
    assert not result.certified and "state the dispersion" in result.no_guarantee
    assert result.dispersion_estimated and result.adequacy is None
    assert result.dispersion == pytest.approx(np.linalg.lstsq(X, y)[1][0] / 38)
    assert methods(result) == ["wilks", "bootstrap"]
    assert sb.certify(sb.Model("gaussian"), X, y, dispersion=4).certified


def test_a_design_too_small_for_a_risk_bound_names_the_condition():
    result = sb.certify(sb.Model("binomial"), np.ones((6, 1)), [0, 1, 1, 0, 1, 1])
    assert result.risk is None and result.guaranteed is not None
    assert (
        result.conditions[-1].status == "undecided" and result.conditions[-1].name in result.no_risk
    )


def test_aliased_columns_leave_only_the_fit():
    result = sb.certify(sb.Model("poisson"), np.ones((4, 2)), [3, 4, 5, 4])
    assert result.fit.aliased and not result.certified and "collinear" in result.no_guarantee


@pytest.mark.parametrize(
    "options",
    [
        {"alpha": 0},
        {"method": "wilks"},
        {"seed": 0.5},
        {"region": [1]},
        {"dispersion": -1},
        {"truth": 3},
    ],
    ids=str,
)
def test_bad_options_are_refused_even_where_they_would_not_be_used(scattered, options):
    with pytest.raises(sb.InputError, match=next(iter(options))):
        sb.certify(sb.Model("poisson"), *scattered, **options)
