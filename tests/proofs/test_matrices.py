"""Float intervals and matrix inequalities, against exact rational arithmetic."""

import operator
from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symbound.proofs.matrices import Frame, whitening
from symbound.proofs.spans import Span, product

numbers = st.floats(-1e100, 1e100)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(numbers, numbers, numbers, numbers)
def test_arithmetic_contains_the_exact_result(a, b, c, d):
    left, right = Span.of(a).hull(b), Span.of(c).hull(d)
    for operation in (operator.add, operator.sub, operator.mul, operator.truediv):
        with np.errstate(all="ignore"):
            found = operation(left, right)
        for x, y in ((a, c), (a, d), (b, c), (b, d)):
            if y or operation is not operator.truediv:
                exact = operation(Fraction(x), Fraction(y))
                assert float(found.lower) <= exact <= float(found.upper)


def test_sums_survive_cancellation():
    terms = np.array([1e16, 1.0, -1e16, 1.0])
    for found in (Span.of(terms).sum(), product(terms[None], np.ones(4))[0]):
        assert found.lower <= 2 <= found.upper


@pytest.mark.parametrize(("shift", "tolerance"), [(0, 1e-10), (1e4, 1e-3)])
def test_eigenvalue_bounds_hold_and_are_tight(shift, tolerance):
    rng = np.random.default_rng(2)
    X = np.vander(shift + rng.normal(size=40), 3) * [1e-9, 1, 1e12]
    weights, signed = rng.uniform(0.1, 2, 40), rng.normal(size=40)
    frame = Frame(X, whitening(X, weights))
    with mp.workdps(80):
        rows = mp.matrix(X.tolist()) * mp.matrix(frame.basis.tolist())
        for c in (weights, signed):
            least, _, most = mp.eigsy(rows.T * mp.diag(c.tolist()) * rows, eigvals_only=True)
            assert least - tolerance < frame.smallest(c) <= least
            assert most <= frame.largest(c) < most + tolerance
        total = frame.combination(Span.of(signed))
        for j, exact in enumerate(rows.T * mp.matrix(signed.tolist())):
            assert total.lower[j] <= exact <= total.upper[j]
        assert all(mp.norm(rows[i, :]) <= frame.reach[i] for i in range(40))


def test_a_singular_matrix_is_never_proved_positive():
    x = np.random.default_rng(3).normal(size=30)
    X = np.column_stack([x, 2 * x])
    assert whitening(X, np.ones(30)) is None
    assert Frame(X, np.array([[1.0, 2e9], [0.0, -1e9]])).smallest(np.ones(30)) <= 0
    assert Frame(X, np.eye(2)).smallest(np.full(30, np.nan)) == -np.inf
