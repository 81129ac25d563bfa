"""Kernels against Arb, for named families and for models drawn from a grammar."""

import random

import pytest

from symbound.families import Family, Link, derive
from symbound.kernels import compile_kernels
from symbound.kernels.accuracy import measure
from symbound.kernels.compiled import Routines
from symbound.kernels.program import Routine

PARAMETERS = {"negative_binomial": {"size": 3}, "tweedie": {"power": 1.5}}
PAIRS = [
    *(("binomial", link) for link in ("logit", "cloglog", "cauchit", "log", "identity")),
    *(("poisson", link) for link in ("log", "softplus", "sqrt")),
    ("gaussian", "probit"),
    ("gamma", "inverse"),
    ("gamma", "log"),
    ("inverse_gaussian", "inverse_squared"),
    ("inverse_gaussian", "log"),
    ("negative_binomial", "log"),
    ("tweedie", "loglog"),
    ("hyperbolic_secant", "canonical"),
    ("hyperbolic_secant", "log"),
    ("continuous_bernoulli", "canonical"),
    ("continuous_bernoulli", "identity"),
    ("zero_truncated_poisson", "canonical"),
    ("von_mises", "canonical"),
]


def assert_accurate(formulas, kernels=("loglik", "score", "curvature", "rate"), count=12, seed=0):
    routines = compile_kernels(formulas).routines
    for kernel in kernels:
        found = measure(routines, kernel, count, seed)
        assert found.points >= 8, found
        assert found.error <= (1e-10 if kernel.startswith("rate") else 1e-12), found


@pytest.mark.parametrize(("family", "link"), PAIRS)
def test_named_models(family, link):
    assert_accurate(derive(Family.named(family, **PARAMETERS.get(family, {})), link))


def test_probit_in_both_tails():
    assert_accurate(derive("binomial", "probit"), ("loglik", "score", "curvature", "information"))


@pytest.mark.parametrize("link", ["log", "canonical"])
def test_a_variance_function_without_a_closed_inverse(link):
    assert_accurate(derive(Family.from_variance("m*(1 + m)**2", means="(0, oo)"), link), count=6)


@pytest.mark.parametrize(
    ("family", "link"), [("continuous_bernoulli", "logit"), ("zero_truncated_poisson", "log")]
)
def test_a_natural_parameter_that_is_a_numerical_root(family, link):
    assert_accurate(derive(family, link), ("loglik", "curvature"), count=6)


def test_rate_gradient():
    for family, link in (("binomial", "cloglog"), ("gamma", "identity")):
        assert_accurate(derive(family, link), ("rate_gradient",))


def draw(rng):
    def number():
        return rng.choice(["2", "3", "1/2", "3/2", "1/3", "5"])

    x = rng.choice(["eta", f"({number()}*eta)", f"(eta - {number()})"])
    real = rng.choice([x, x, f"sinh({x})", f"tanh({x})", f"atan({x})", f"({x}/sqrt(1 + {x}**2))"])
    positive = rng.choice(
        [f"exp({x})", f"log(1 + exp({x}))", f"({x} + sqrt(1 + {x}**2))", f"(exp({x}) + exp(2*{x}))"]
    )
    unit = rng.choice(
        [f"{positive}/(1 + {positive})", f"1 - exp(-{positive})", f"(1 + exp(-{x}))**(-{number()})"]
    )
    variance = rng.choice([f"m + {number()}*m**2", "m**(5/2)", "m**(4/3)", "m"])
    cumulant = rng.choice([f"exp(v) + {number()}*exp(2*v)", "log(cosh(v))", "log(sinh(v)/v)"])
    return rng.choice(
        [
            lambda: derive("binomial", Link.from_mean(unit)),
            lambda: derive(
                Family.from_variance(variance, means="(0, oo)"), Link.from_mean(positive)
            ),
            lambda: derive(Family.from_cumulant(cumulant), Link.from_natural(real)),
        ]
    )()


@pytest.mark.parametrize("seed", range(12))
def test_models_from_a_grammar(seed):
    assert_accurate(draw(random.Random(seed)), count=6, seed=seed)


def test_the_measurement_sees_the_errors_of_the_literal_formula():
    formulas = derive("binomial", "logit")
    routines = Routines(formulas)
    stable = routines["loglik"]
    literal = routines.compiler.translator(*formulas.loglik.free_symbols)(formulas.loglik)
    routines._made["loglik"] = Routine("literal", stable.inputs, [literal])
    assert measure(routines, "loglik").error > 1e-6
