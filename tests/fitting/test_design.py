"""Arrays and formulas become designs, or errors that name the cause."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import symbound as sb
from symbound.fitting import build_design

X = np.column_stack([np.ones(3), [1.0, 2.0, 4.0]])
DATA = {"y": [1, 0, 1, 0], "dose": [1, 2, 3, 4], "g": ["b", "A", "a", "C"], "n": [2, 2, 3, 3]}


def design(X, y=None, family="binomial", **rest):
    return build_design(sb.Family.named(family), X, y, **rest)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": np.where(X == 4, np.nan, X)}, r"nan in row 2 .*column 'x1'"),
        ({"X": pd.DataFrame({"age": [1, np.inf, 3]})}, r"inf in row 1 .*column 'age'"),
        ({"X": pd.DataFrame({"sex": ["f", "m", "f"]})}, "column 'sex'"),
        ({"X": np.ma.masked_equal(X, 2)}, "row 1"),
        ({"X": np.zeros((0, 2)), "y": []}, "empty"),
        ({"X": np.zeros((3, 0))}, "empty"),
        ({"X": X * 1j}, "real numbers"),
        ({"X": [[1, 2], [3], [4]]}, "array of numbers"),
        ({"X": np.zeros((3, 5001))}, "limit"),
        ({"y": [0, np.nan, 1]}, "y is nan in row 1"),
        ({"y": [0, 1]}, r"shape \(2,\), but X has 3 rows"),
        ({"y": [0, 1, 2]}, r"2 in row 2 .*support \[0, 1\].*trials"),
        ({"y": [0, 1, 2], "family": "gamma"}, r"0 in row 0 .*support \(0, inf\)"),
        ({"y": [0, 5, 1], "trials": 4}, "5 in row 1"),
        ({"y": [0, 0.5, 1], "trials": 4}, "not a proportion"),
        ({"trials": [1, 1.5, 1]}, "whole number"),
        ({"trials": 2, "family": "poisson"}, "takes no trials"),
        ({"weights": [1, -1, 1]}, "-1 in row 1"),
        ({"weights": 0}, "zero weight"),
        ({"offset": [0, 0, -np.inf]}, "offset is -inf in row 2"),
        ({"X": pd.DataFrame(X), "y": pd.Series([0, 1, 1], [2, 1, 0])}, "row labels"),
    ],
)
def test_bad_arrays(arguments, message):
    with pytest.raises(sb.InputError, match=message):
        design(**{"X": X, "y": [0, 1, 1], **arguments})


def test_trials_put_y_on_the_scale_of_the_mean():
    built = design(X, [1, 0, 3], trials=[2, 0, 4], weights=2)
    assert_array_equal(built.y, [0.5, 0, 0.75])
    assert_array_equal(built.weights, [4, 0, 8])


@pytest.mark.parametrize(
    ("terms", "names", "last"),
    [
        ("dose", ("dose",), [1, 2, 3, 4]),
        ("I(dose^2)", ("I(dose ** 2)",), [1, 4, 9, 16]),
        ("log (dose, 2)", ("log(dose, 2)",), np.log2([1, 2, 3, 4])),
        ("g", ("g[T.A]", "g[T.b]", "g[T.C]"), [0, 0, 0, 1]),
        ("as.factor(n)", ("factor(n)[T.3]",), [0, 0, 1, 1]),
        ("relevel(factor(n), ref=3)", ("relevel(factor(n), ref=3)[T.2]",), [1, 1, 0, 0]),
        ("(dose + n)^2", ("dose", "n", "dose:n"), [2, 4, 9, 12]),
        (". - g", ("dose", "n"), [2, 2, 3, 3]),
        ("I(dose > 2)", ("I(dose > 2)",), [0, 0, 1, 1]),
    ],
)
def test_terms(terms, names, last):
    built = design(f"y ~ {terms}", data=DATA)
    assert built.names == ("Intercept", *names)
    assert_allclose(built.X[:, -1], last)


@pytest.mark.parametrize("name", ["`dose (mg)`", "`größe µ`", "Sepal.Length", "lambda", "log", "C"])
def test_any_name_is_a_column(name):
    plain = name.strip("`")
    built = design(f"y ~ {name} + log({name}) + C(n)", data={**DATA, plain: [1, 2, 4, 8]})
    assert built.names[1:3] == (plain, f"log({plain})")
    assert_allclose(built.X[:, 2], np.log([1, 2, 4, 8]))


@pytest.mark.parametrize(
    "response",
    [
        ["yes", "no", "Yes", "NO"],
        [True, False, True, False],
        pd.array([True, False, True, False]),
        pd.Categorical(["dead", "well", "dead", "well"], ["well", "dead"]),
    ],
)
def test_binary_responses(response):
    assert_array_equal(design("y ~ dose", data={**DATA, "y": response}).y, [1, 0, 1, 0])


def test_a_boolean_column_is_a_factor_as_in_r():
    data = {**DATA, "old": [True, True, False, False]}
    fit = sb.Model("binomial").fit("y ~ 0 + old", data=data)
    assert fit.names == ("old[False]", "old[True]")
    assert_allclose(fit.predict({"old": [True]}), 0.5)
    assert_array_equal(design("y ~ I(old * dose)", data=data).X[:, 1], [1, 2, 0, 0])


def test_missing_rows_are_counted():
    data = pd.DataFrame(
        {
            "y": [1, None, 1, 0, 1, 0, 1],
            "g": ["a", "z", " ", "b", None, "b", "c"],
            "w": [1, 2, 3, 4, 5, 6, np.nan],
            "unused": np.nan,
        }
    )
    built = design("y ~ g", data=data, weights="w", offset=np.arange(7))
    assert (built.dropped, built.names) == (4, ("Intercept", "g[T.b]"))
    assert_array_equal(built.weights, [1, 4, 6])
    assert_array_equal(built.offset, [0, 3, 5])


@pytest.mark.parametrize(
    ("formula", "changes", "message"),
    [
        ("y ~ dsoe", {}, "no column 'dsoe'; did you mean 'dose'"),
        ("y ~ log(Dose)", {}, "did you mean 'dose'"),
        ("y ~ lgo(dose)", {}, "no function 'lgo'; did you mean 'log'"),
        ("y ~ dose", {"dose": ["1", "2", "3x", "4"]}, "row 2 holds '3x'"),
        ("y ~ dose", {"dose": ["1,5", "2,5", "3,5", "4,5"]}, "row 0 holds '1,5'"),
        ("y ~ log(dose - 1)", {}, r"-inf in row 0, column 'log\(dose - 1\)'"),
        ("y ~ log(dose - 2)", {}, "nan in row 0"),
        ("y ~ dose", {"dose": [None] * 4}, "'dose' is empty"),
        ("y ~ dose", {"dose": pd.date_range("2020", periods=4)}, "convert them"),
        ("y ~ g", {"g": ["a"] * 4}, "only the level 'a'"),
        ("g ~ dose", {}, "numbers or yes/no"),
        ("y ~ dose", {"y": ["died", "lived"] * 2}, 'write y == "lived"'),
        ("y ~ I(dose > 1 & y)", {}, "brackets"),
        ("y ~ dose:offset(n)", {}, "interaction"),
        ("y ~ dose +", {}, "formula"),
        ("y ~", {}, "formula"),
        ("y ~ log(g)", {}, "formula"),
        ("y ~ (1 | g)", {}, "random effects"),
        ("y ~ C(g, levels=c('a', 'b'))", {}, "formula"),
    ],
)
def test_bad_formulas(formula, changes, message):
    with pytest.raises(sb.InputError, match=message):
        design(formula, data={**DATA, **changes})


def test_a_design_needs_no_response():
    built = design("~ dose", data=DATA, trials="n")
    assert built.y is None
    assert_array_equal(built.trials, DATA["n"])
    with pytest.raises(sb.InputError, match="no responses"):
        sb.Model("binomial").fit("~ dose", data=DATA)
