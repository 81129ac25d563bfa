"""fit, certify and simulate."""

import base64
import re
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import symbound as sb


@pytest.fixture
def counts(run):
    """Overdispersed counts with an exposure, of which one row has a missing value."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"x": rng.normal(size=300), "years": rng.integers(1, 4, 300)})
    frame["true"] = frame.years * np.exp(1.5 + 0.3 * frame.x)
    frame["y"] = rng.negative_binomial(3, 3 / (3 + frame.true))
    frame.loc[5, "x"] = np.nan
    frame.to_csv("counts.csv", index=False)
    return frame.dropna()


COUNTS = 'counts.csv "y ~ x" --offset "log(years)" --format json'


@pytest.mark.parametrize(
    ("model", "coefficients", "deviance"),
    [  # from R
        ("--family binomial", [-60.71745456, 34.27032573], 11.2322311),
        ("--cumulant 'log(1 + exp(v))'", [-60.71745456, 34.27032573], 11.2322311),
        ("--family binomial --link cloglog", [-39.57231061, 22.04116982], 3.44643873),
        (
            "--variance 'm*(1 - m)' --means '(0, 1)' --mean '1 - exp(-exp(k*eta))' --param k=2",
            [-39.57231061 / 2, 22.04116982 / 2],
            3.44643873,
        ),
    ],
)
def test_fit_agrees_with_r(run, model, coefficients, deviance):
    data = run(f"fit BEETLES {model} --format json").json
    assert list(data["coefficients"]) == ["Intercept", "dose"]
    assert list(data["coefficients"].values()) == pytest.approx(coefficients, rel=1e-7)
    assert data["deviance"] == pytest.approx(deviance, rel=1e-7)
    assert data["kinds"]["coefficients"] == "approximate"


def test_fit_takes_parameters_weights_and_offsets_and_counts_dropped_rows(run, counts):
    data = run(f"fit {COUNTS} --family negative_binomial --param size=3 --weights years").json
    peer = sm.GLM(
        counts.y,
        sm.add_constant(counts.x),
        sm.families.NegativeBinomial(alpha=1 / 3),
        exposure=counts.years,
        var_weights=counts.years,
    ).fit(tol=1e-12)
    assert list(data["coefficients"].values()) == pytest.approx(list(peer.params), rel=1e-6)
    assert (data["rows"], data["dropped_rows"]) == (299, 1)
    assert "1 row dropped" in run("fit counts.csv 'y ~ x' --family poisson").out


def test_yes_and_no_are_a_response(run):
    Path("ill.csv").write_text("Was ill\nYes\nyes\nno\nYES\n")
    data = run("fit ill.csv 'Was ill ~ 1' --family binomial --format json").json
    assert data["coefficients"]["Intercept"] == pytest.approx(np.log(3))


def test_certify_prints_its_figures_on_the_safe_side(run):
    text = run("certify BEETLES --family binomial --alpha 0.1")
    data = run("certify BEETLES --family binomial --alpha 0.1 --format json").json
    assert (text.status, text.err) == (0, "")
    assert max(map(len, text.out.splitlines())) <= 80
    assert data["coefficients"]["dose"] == pytest.approx(34.27032573)
    frame = pd.read_csv("beetles.csv")
    found = sb.confidence_set(
        sb.Model("binomial"), "killed ~ dose", alpha=0.1, data=frame, trials="exposed"
    )
    assert data["guaranteed_set"]["intervals"]["dose"] == pytest.approx(found.intervals[1])
    low, high = re.search(r"dose .*?\[(.*?), (.*?)\]", text.out).groups()
    assert Fraction(low) <= found.intervals[1, 0] < found.intervals[1, 1] <= Fraction(high)
    for name in ("critical value", "radius"):
        printed = Fraction(re.search(rf"{name} +(\S+) +certified", text.out)[1])
        assert 0 <= printed - Fraction(data["risk_bound"][name.replace(" ", "_")]) < 1e-4


def test_certify_writes_certificates_and_a_self_contained_page(run):
    files = "--certificate set.json --risk-certificate risk.json --html page.html"
    assert run(f"certify BEETLES --family binomial {files}").status == 0
    assert run("check set.json").status == run("check risk.json").status == 0
    page = Path("page.html").read_text("utf-8")
    assert "<script" not in page and "http" not in page and "<math" in page
    pictures = [base64.b64decode(code) for code in re.findall(r';base64,([^"]+)"', page)]
    words = [" ".join(ElementTree.fromstring(svg).itertext()) for svg in pictures]
    for label in ("guaranteed (certified)", "simulated (approximate)", "minorant (certified)"):
        assert any(label in text for text in words)


def test_a_rejected_model_gets_no_guarantee_until_a_truth_is_stated(run, counts):
    refused = run(f"certify {COUNTS} --family poisson --certificate none.json")
    assert refused.status == 1 and not Path("none.json").exists()
    assert refused.json["guaranteed_set"] is None and "reject" in refused.json["no_guarantee"]
    assert refused.json["bootstrap_set"]["kind"] == "approximate"

    truth = "--truth negative_binomial --truth-param size=3"
    stated = run(f"certify {COUNTS} --family poisson {truth} --truth-means true")
    assert stated.status == 0
    assert stated.json["risk_bound"]["theta0"] == pytest.approx([1.5, 0.3])
    assert "fitted" in run(f"certify {COUNTS} --family poisson {truth}").json["risk_bound"]["scope"]


def test_separation_stops_fit_but_not_certify(run):
    Path("apart.csv").write_text("x,y\n" + "".join(f"{k},{int(k > 0)}\n" for k in range(-9, 11)))
    stopped = run("fit apart.csv 'y ~ x' --family binomial")
    assert (stopped.status, stopped.out) == (1, "") and "separation" in stopped.err
    data = run("certify apart.csv 'y ~ x' --family binomial --format json").json
    assert data["coefficients"]["x"] is None
    assert data["guaranteed_set"]["intervals"]["x"][1] == "Infinity"


def test_simulate_a_gaussian_mean(run):
    """Twice the excess is chi-square with one degree of freedom."""
    line = "simulate beetles.csv '~ 1' --family gaussian --theta0 -2 --dispersion 4 --format json"
    data = run(f"{line} --method sphere --plot tail.png").json
    assert data["band"][0] < 1.920729 < data["band"][1]
    assert [row["method"] for row in data["bounds"]] == ["sphere", "wilks"]
    assert Path("tail.png").read_bytes().startswith(b"\x89PNG")
    assert run(f"{line} --method none --workers 2").json["quantile"] == data["quantile"]
