"""Proved inequalities for the matrices Σ cᵢaᵢaᵢᵀ of a design, in float64.

Nothing here trusts LAPACK: its eigenvalues and factors are guesses, and only sums of products,
whose rounding error is bounded beforehand, enter a claim.
"""

import math

import numpy as np

from symbound.proofs.spans import EPSILON, TINY, Floats, Span, product, sum_error

_BLOCK = 8192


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
    triangle = X[:0]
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
        self._error = sum_error(p) * grow * (np.abs(X) @ columns) + math.sqrt(TINY)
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

    def combination(self, weights: Span) -> Span:
        """Enclose the vector Σ cᵢaᵢ."""
        error = (weights.size @ self._error) * (2 + EPSILON)
        return product(self.rows.T, weights) + Span.around(0.0, error)
