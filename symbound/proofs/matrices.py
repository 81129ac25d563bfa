"""Proved inequalities for the matrices Σ cᵢaᵢaᵢᵀ of a design, in float64.

Nothing here trusts LAPACK: its eigenvalues and factors are guesses, and only sums of products,
whose rounding error is bounded beforehand, enter a claim.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np

from symbound.proofs.spans import EPSILON, TINY, Floats, Span, absolute_product, product, sum_error

_BLOCK = 8192
_LIFTED_WORK = 2e8  # the most products spent on one matrix of fourth moments


def least_eigenvalue(matrix: Floats) -> float:
    """A lower bound on γᵀAγ over the unit sphere; −∞ if none is found."""
    if not np.isfinite(matrix).all():
        return -math.inf
    p = len(matrix)
    guess = np.linalg.eigvalsh(matrix)
    shift = guess[0] - 16 * sum_error(p) * np.abs(guess).max() - math.sqrt(TINY)
    shifted = matrix - shift * np.eye(p)
    try:
        factor = np.linalg.cholesky(shifted)
    except np.linalg.LinAlgError:
        return -math.inf
    # A = shift·I + FFᵀ + R for any F, so γᵀAγ ≥ shift − ‖R‖, and ‖R‖ ≤ its Frobenius norm.
    rounding = sum_error(p) * (np.abs(factor) @ np.abs(factor).T + np.abs(shifted))
    residual = Span.around(shifted - factor @ factor.T, rounding)
    return float((Span.of(shift) - residual.norm()).lower)


def gram(rows: Floats, weights: Floats) -> Floats:
    """Σ cᵢaᵢaᵢᵀ in floating point, a block of rows at a time."""
    total = np.zeros((rows.shape[1],) * 2)
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK]
        total += (block.T * weights[start : start + _BLOCK]) @ block
    return total


def whitening(X: Floats, weights: Floats) -> Floats | None:
    """A basis B with Bᵀ(Σ cᵢxᵢxᵢᵀ)B near the identity, or None if that matrix seems singular.

    A triangular factor is built block by block, so the condition number is not squared.
    """
    if len(X) < X.shape[1] or not np.isfinite(weights).all():
        return None
    triangle: Any = X[:0]
    for start in range(0, len(X), _BLOCK):
        rows = slice(start, start + _BLOCK)
        block = X[rows] * np.sqrt(np.maximum(weights[rows], 0))[:, None]
        triangle = np.linalg.qr(np.vstack([triangle, block]), mode="r")
    if not (np.abs(np.diag(triangle)) > 1e-13 * np.linalg.norm(triangle, axis=0)).all():
        return None
    return np.linalg.inv(triangle)


class Frame:
    """The rows aᵢ = Bᵀxᵢ of a design in the coordinates θ − θ₀ = By, for exact X and B.

    `reach` bounds each |aᵢ| from above. A positive `smallest` also proves that B is invertible.
    """

    def __init__(self, X: Floats, basis: Floats) -> None:
        n, p = X.shape
        self.basis = basis
        self.rows = X @ basis
        grow = 1 + sum_error(2 * p)
        # The stored row is within `_error` of the true one.
        columns = np.linalg.norm(basis, axis=1) * grow
        self._error = sum_error(p) * grow * absolute_product(X, columns) + math.sqrt(TINY)
        self.reach = np.sqrt(np.einsum("ij,ij->i", self.rows, self.rows)) * grow + 2 * self._error
        # For unit γ, |(aᵀγ)² − (âᵀγ)²| ≤ 2·reach·error; rounding the sum adds the second term.
        self._slack = self.reach * (2 * self._error + sum_error(n) * self.reach)

    def smallest(self, weights: Floats) -> float:
        """A lower bound on λmin(Σ cᵢaᵢaᵢᵀ); −∞ if a weight is not finite."""
        if not np.isfinite(weights).all():
            return -math.inf
        error = 2 * (np.abs(weights) @ self._slack) + TINY
        least = least_eigenvalue(gram(self.rows, weights))
        return float((Span.of(least) - error).lower) if math.isfinite(error) else -math.inf

    def largest(self, weights: Floats) -> float:
        """An upper bound on λmax(Σ cᵢaᵢaᵢᵀ); +∞ if a weight is not finite."""
        return -self.smallest(-weights)

    def smallest_by_angle(self, pieces: Floats) -> float:
        """A lower bound on Σ cᵢ(aᵢᵀγ)² over unit γ, where cᵢ depends on how near γ is to aᵢ.

        The columns come in two halves of K. Each cᵢ is at least the entry in some column k of
        either half, with k/K ≤ |aᵢᵀγ|/reachᵢ. So the last columns can matter only for the rows that
        point along γ, and the fourth moments of the design show that those are few.
        """
        (n, p), count = self.rows.shape, pieces.shape[1] // 2
        plain = self.smallest(pieces.min(axis=1))
        if count < 8 or p == 1 or n * p**4 / 4 > _LIFTED_WORK or plain == -math.inf:
            return plain
        # Put cᵢ ≥ heightᵢ − fallᵢ·(aᵢᵀγ/reachᵢ)², touching near the angle that is typical.
        least = np.minimum(pieces[:, :count], pieces[:, count:])
        squares = (np.arange(count) / count) ** 2
        last = min(round(count * (math.sqrt(3 / (p + 2)) + 0.15)), count - 1)
        first = max(last - count // 4, 0)
        fall = np.maximum(least[:, first] - least[:, last], 0) / (squares[last] - squares[first])
        height = (least + fall[:, None] * squares).min(axis=1)
        # With Z = (aᵀγ)² and m = |a|²/p, Z² = 2mZ − m² + ⟨aaᵀ − mI, γγᵀ − I/p⟩², and the second
        # matrix has the squared norm 1 − 1/p.
        share, lifted = self._lifted
        quadratic = self.smallest(height - 2 * fall * share)
        quartic = -least_eigenvalue(-gram(lifted, fall)) * (1 - 1 / p)
        constant = fall @ (share * self.reach) ** 2
        # Each term above is at most (|height| + 2·fall)·reach², and `_slack` is the error in Z.
        error = 64 * ((np.abs(height) + fall) @ (self._slack + sum_error(p * p) * self.reach**2))
        refined = quadratic + constant - quartic - error
        return max(plain, float(refined)) if math.isfinite(refined) else plain

    @cached_property
    def _lifted(self) -> tuple[Floats, Floats]:
        """Each row's m/reach², and its (aaᵀ − mI)/reach as a vector of the same norm."""
        j, k = np.triu_indices(self.rows.shape[1])
        unit = self.rows / self.reach[:, None]
        share = (unit**2).mean(axis=1)
        entries = unit[:, j] * unit[:, k]
        entries = np.where(j == k, entries - share[:, None], entries * math.sqrt(2))
        return share, entries * self.reach[:, None]

    def combination(self, weights: Span) -> Span:
        """Enclose the vector Σ cᵢaᵢ."""
        error = (weights.size @ self._error) * (2 + EPSILON)
        return product(self.rows.T, weights) + Span.around(0.0, error)
