from dataclasses import replace

import pytest

import symbound as sb
from tests.bounds.proof_steps import KINDS, ROUNDING, Problem, risk_steps, set_steps, sphere_steps


def assert_sound(steps):
    assert all(0 <= share <= 1 + ROUNDING for share in steps.values()), steps


@pytest.mark.parametrize("seed", [seed for seed in range(30) if KINDS[seed % 10].canonical])
def test_sphere(seed):
    assert_sound(risk_steps(seed, "sphere"))


@pytest.mark.parametrize("seed", [0, 1, 12, 3, 4, 25, 6, 7, 8, 9])
def test_the_papers_route(seed):
    assert_sound(risk_steps(seed, "concave" if seed % 10 < 3 else "chaining"))


@pytest.mark.parametrize("seed", range(10))
def test_guaranteed_set(seed):
    assert_sound(set_steps(seed))


def test_a_constant_that_is_one_percent_too_small_is_caught():
    problem = Problem(4)
    noise = problem.noise()
    theta0 = None if "truth" in problem.stated else problem.theta
    bound = sb.risk_bound(problem.model, problem.X, theta0, method="sphere", **problem.stated)
    assert_sound(sphere_steps(problem, noise, bound))
    wrong = {**bound.constants, "spread": 0.99 * bound.constants["spread"]}
    with pytest.raises(AssertionError):
        assert_sound(sphere_steps(problem, noise, replace(bound, constants=wrong)))
