"""The solver's linear algebra, against eigenvalues and dense formulas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from symbound.fitting.solver.definite import is_conditioned, lower_root, solve_definite
from symbound.fitting.solver.inverse import Inverse


def definite(rng, p):
    X = rng.normal(size=(2 * p, p))
    return X.T @ X


@pytest.mark.parametrize("p", [2, 20, 90])
def test_conditioning_is_the_least_eigenvalue_in_any_units(p, rng):
    matrix, units = definite(rng, p), 10.0 ** rng.integers(-50, 50, p)
    sizes = np.sqrt(matrix.diagonal())
    least = np.linalg.eigvalsh(matrix / np.outer(sizes, sizes))[0]
    matrix *= np.outer(units, units)
    assert is_conditioned(matrix, 0.99 * least)
    assert not is_conditioned(matrix, 1.01 * least)


@pytest.mark.parametrize("p", [2, 20, 90])
def test_only_finite_definite_matrices_are_factored(p, rng):
    matrix, vector = definite(rng, p), rng.normal(size=p)
    assert_allclose(matrix @ solve_definite(matrix, vector), vector, atol=1e-10)
    assert solve_definite(-matrix, vector) is None
    for bad in (np.nan, np.inf):
        for place in ([0, 0], [0, p - 1], [p - 1, p - 1]):
            spoiled = matrix.copy()
            spoiled[place, place[::-1]] = bad
            assert lower_root(spoiled) is None


def test_updates_of_an_inverse_match_those_of_the_matrix(rng):
    matrix, other = definite(rng, 7), definite(rng, 7)
    step, means, vector = rng.normal(size=(3, 7))
    fall, image = other @ step, matrix @ step
    updated = (
        matrix + np.outer(fall, fall) / (fall @ step) - np.outer(image, image) / (image @ step)
    )
    inverse = Inverse.of(matrix).updated(step, fall).with_means(means, 3.0)
    assert_allclose(3 * (updated + np.outer(means, means)) @ inverse.times(vector), vector)
    assert np.isnan(Inverse.of(np.ones((7, 7))).times(vector)).all()
