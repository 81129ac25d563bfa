"""Published fits, and public data on which other fitters fail."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import symbound as sb

# Bliss (1935)
BEETLES = {
    "dose": [1.6907, 1.7242, 1.7552, 1.7842, 1.8113, 1.8369, 1.8610, 1.8839],
    "exposed": [59, 60, 62, 56, 63, 59, 62, 60],
    "killed": [6, 13, 18, 28, 52, 53, 61, 60],
}


@pytest.mark.parametrize(
    ("link", "coef", "deviance"),
    [
        ("logit", [-60.71745456, 34.27032573], 11.2322311),
        ("cloglog", [-39.57231061, 22.04116982], 3.44643873),
    ],
)
def test_beetles(link, coef, deviance):
    fit = sb.Model("binomial", link).fit("killed ~ dose", data=BEETLES, trials="exposed")
    assert_allclose(fit.coef, coef, rtol=1e-8)
    assert fit.deviance == pytest.approx(deviance, rel=1e-8)
    assert fit.maximum == "global"


@pytest.mark.parametrize(
    ("file", "family", "start", "formula", "digits"),
    [
        ("r_dobson", "poisson", "poisson", "counts ~ C(outcome) + C(treatment)", 9),
        ("r_clotting", "gamma", "gamma", "lot1 ~ log(u)", 7),
        ("r_clotting", "inverse_gaussian", "inverse", "lot1 ~ log(u)", 7),
        (
            "r_warpbreaks",
            "poisson",
            "poisson",
            "breaks ~ wool + C(tension, levels=c('L','M','H'))",
            4,
        ),
    ],
)
def test_published_glms(published, file, family, start, formula, digits):
    table = published("glm_published")
    values = table[(table.file == f"{file}.csv") & table.model.str.startswith(start)].value
    fit = sb.Model(family).fit(formula, data=published(file))
    assert len(values) >= 3
    assert_allclose([fit.deviance, *fit.coef][: len(values)], values, rtol=10.0**-digits)


def test_heart_needs_no_start(published):
    formula = "Deaths ~ C(AgeGroup) + C(Severity) + C(Delay) + C(Region)"
    fit = sb.Model("binomial", "log").fit(formula, data=published("glm2_heart"), trials="Patients")
    assert fit.deviance == pytest.approx(149.32099, abs=1e-5)
    assert not fit.on_boundary


@pytest.mark.parametrize(
    ("rows", "deviance", "boundary"),
    [("Rep1", 656.31145, False), ("Rep2", 604.04880, False), (None, 551.13389, True)],
)
def test_crabs(published, rows, deviance, boundary):
    crabs = published("glm2_crabs")
    data = crabs if rows is None else crabs.iloc[crabs[rows] - 1]
    fit = sb.Model("poisson", "identity").fit("Satellites ~ Width + Dark + GoodSpine", data=data)
    assert fit.deviance == pytest.approx(deviance, abs=1e-5)
    assert fit.on_boundary == boundary
    assert fit.fitted.min() >= 0


@pytest.mark.parametrize(
    ("file", "formula", "infinite"),
    [
        ("brglm2_endometrial", "HG ~ NV + PI + EH", ("NV",)),
        ("detectseparation_silvapulle1981", "y ~ ghqs", ("Intercept", "ghqs")),
    ],
)
@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "cauchit"])
def test_separated_data(published, file, formula, infinite, link):
    with pytest.raises(sb.SeparationError) as caught:
        sb.Model("binomial", link).fit(formula, data=published(file))
    assert caught.value.infinite == infinite


@pytest.mark.parametrize(
    ("name", "digits"),
    [
        ("norris", 11),
        ("pontius", 11),
        ("noint1", 13),
        ("noint2", 13),
        ("longley", 10),
        ("filip", 7),
        ("wampler1", 8),
        ("wampler2", 10),
        ("wampler3", 8),
        ("wampler4", 7),
        ("wampler5", 5),
    ],
)
def test_nist_linear(published, name, digits):
    data, certified = published(f"nist_{name}"), published("nist_linear_certified")
    certified = certified[certified.dataset == name]
    if name == "longley":
        X = np.column_stack([np.ones(len(data)), data.drop(columns="y")])
    else:
        X = data.x.to_numpy(float)[:, None] ** certified.parameter.str[1:].to_numpy(int)
    fit = sb.Model("gaussian").fit(X, data.y)
    assert_allclose(fit.coef, certified.estimate, rtol=10.0**-digits)
    assert_allclose(fit.stderr, certified.std_dev, rtol=10.0**-digits, atol=1e-8)


@pytest.mark.parametrize(
    ("name", "link", "formula", "parameters"),
    [
        ("danwood", "log", "y ~ log(x)", lambda a, b: (np.exp(a), b)),
        ("misra1d", "inverse", "y ~ I(1/x)", lambda a, b: (1 / a, a / b)),
        (
            "eckerle4",
            "log",
            "y ~ x + I(x^2)",
            lambda a, b, c: (
                np.exp(a - b * b / c / 4) / np.sqrt(-2 * c),
                (-2 * c) ** -0.5,
                -b / c / 2,
            ),
        ),
    ],
)
def test_nist_nonlinear(published, name, link, formula, parameters):
    certified = published("nist_nonlinear_certified").query("dataset == @name")
    fit = sb.Model("gaussian", link).fit(formula, data=published(f"nist_{name}"))
    assert_allclose(parameters(*fit.coef), certified.estimate, rtol=1e-9)
    assert fit.deviance == pytest.approx(certified.residual_sum_of_squares.iloc[0], rel=1e-9)
    assert fit.maximum == "local"
