import contextlib
import random
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

from symbound.errors import InputError
from symbound.symbolic.parser import FUNCTIONS, parse_expression, symbol, to_text

x, y = symbol("x"), symbol("y")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("0.1 + 1e-3 + .5", sp.Rational(601, 1000)),
        ("-x**2", -(x**2)),
        ("2**-x**2", 2 ** -(x**2)),
        ("x^2^3", x**8),
        ("x/y/2*3 - 1 - 2", 3 * x / (2 * y) - 3),
        ("gamma(x)*gamma", sp.gamma(x) * symbol("gamma")),
        ("log1p(x) − max(x, y)", sp.log(1 + x) - sp.Max(x, y)),
        (0.1, sp.Rational(1, 10)),
        (np.float64(0.25), sp.Rational(1, 4)),
        (np.int64(3), 3),
        (Fraction(1, 3), sp.Rational(1, 3)),
        (-np.inf, -sp.oo),
        (0.1 * sp.Symbol("x", positive=True), x / 10),
    ],
)
def test_meaning(source, expected):
    assert parse_expression(source) == expected


@pytest.mark.parametrize("name", ["lambda", "gamma", "beta", "N", "S", "I", "θ"])
def test_any_word_is_a_variable(name):
    assert parse_expression(f"2*{name}") == 2 * symbol(name)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("__import__('os')", "unexpected"),
        ("x.real", "unexpected"),
        ("open(x)", "unknown function"),
        ("2x", "products with"),
        ("(x", "found the end"),
        ("exp(x, y)", "argument"),
        ("1/0", "no real value"),
        ("sqrt(-1)**2", "no real value"),
        ("9**9**9**9", "limit"),
        ("(9*x)**9999", "limit"),
        ("exp(10**9*log(9))", "limit"),
        ("sin(exp(exp(exp(9))))", "limit"),
        ("factorial(10**9)", "limit"),
        ("1e999999999", "limit"),
        ("(" * 60 + "x" + ")" * 60, "limit"),
        ("x+" * 20_000 + "x", "limit"),
        (float("nan"), "no real value"),
        (None, "NoneType"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_text_is_refused_with_its_cause(source, cause):
    with pytest.raises(InputError, match=cause):
        parse_expression(source)


def random_text(rng, depth):
    if depth == 0:
        return rng.choice(
            ["x", "y", "x", "0", "1", "2", "0.5", "99", "1e30", "pi", "E", "oo", "(-1)"]
        )
    a, b = (random_text(rng, rng.randrange(depth)) for _ in range(2))
    name = rng.choice(list(FUNCTIONS))
    call = f"{name}({a})" if 1 in FUNCTIONS[name][1] else f"{name}({a}, {b})"
    return rng.choice([call, call, f"({a} {rng.choice(['+', '-', '*', '/', '**'])} {b})"])


@pytest.mark.parametrize("seed", range(2))
def test_random_text_is_read_back_or_refused(seed):
    rng, read = random.Random(seed), 0
    for _ in range(150):
        text = random_text(rng, 3)
        if rng.random() < 0.3:
            place = rng.randrange(len(text))
            text = text[:place] + rng.choice("()*,.e-_ \0é<[") + text[place + rng.randrange(2) :]
        with contextlib.suppress(InputError):
            expression = parse_expression(text)
            read += 1
            assert parse_expression(to_text(expression)).free_symbols == expression.free_symbols
    assert read > 50


@pytest.mark.parametrize(
    "text", ["besseli(1, x)/Abs(y)**(2/3) - E", "Inverse(Lambda(t, t*exp(t)), 0, oo, 2*x)**2"]
)
def test_text_round_trips(text):
    assert parse_expression(to_text(parse_expression(text))) == parse_expression(text)
