"""Rank and conditioning: aliased columns, and a basis in which the design is orthonormal."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from symbound.fitting.solver.inputs import as_dense
from symbound.fitting.solver.problem import Problem, gram

# A column is aliased if the columns before it leave less than this share of it, as in R's glm.
_ALIASED = 1e-11
# Normal equations are used only while they lose fewer digits than this.
WELL_CONDITIONED = 1e6


class Basis(NamedTuple):
    """X @ columns is orthonormal, and X @ null is zero with one column for each aliased one."""

    columns: np.ndarray
    null: np.ndarray
    aliased: np.ndarray


def inverse_and_condition(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """The inverse of a symmetric matrix and its largest variance inflation factor.

    That factor does not depend on units, and is infinite unless the matrix is positive definite.
    """
    _, inverse, failed = lapack.dposv(matrix, np.eye(len(matrix)))
    diagonal = matrix.diagonal()
    factor = (inverse.diagonal() * diagonal).max(initial=1.0)
    usable = not failed and factor > 0.5 and diagonal.min(initial=1.0) > 1e-250
    return inverse, float(factor) if usable else np.inf


def triangle(problem: Problem, weigh: Callable[[Problem], np.ndarray] | None = None) -> np.ndarray:
    """R of the QR factorisation of diag(weights)^(1/2) X, a block at a time."""

    def part(block: Problem) -> tuple:
        X = (
            as_dense(block.X)
            if weigh is None
            else as_dense(block.X) * np.sqrt(weigh(block))[:, None]
        )
        return (np.linalg.qr(X, mode="r"),)

    def merge(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.linalg.qr(np.vstack([first, second]), mode="r")

    # The identity basis makes the blocks of a sparse design as small as those of a dense one.
    if problem.basis is None and not isinstance(problem.X, np.ndarray):
        problem = problem.in_basis(np.eye(problem.p))
    return problem.total(part, merge)[0]


def orthonormalise(R: np.ndarray, tolerance: float = _ALIASED) -> Basis:
    """Gram-Schmidt, twice over, on the columns in order, so that later ones are aliased."""
    p = R.shape[1]
    sizes = np.abs(R).max(axis=0, initial=0.0)
    sizes[sizes == 0] = 1.0
    done, mixes = np.zeros((p, len(R))), np.zeros((p, p))
    null, aliased, rank = [], np.zeros(p, bool), 0
    for j, column in enumerate((R / sizes).T):
        mix = np.zeros(p)
        mix[j] = 1.0
        for _ in range(2):
            shares = done[:rank] @ column
            column, mix = column - shares @ done[:rank], mix - shares @ mixes[:rank]
        left = np.sqrt(column @ column)
        if left <= max(tolerance, 1e-14 * np.abs(mix).sum()):
            aliased[j] = True
            null.append(np.where(np.abs(mix) > 1e-9 * np.abs(mix).max(), mix, 0.0))
        else:
            done[rank], mixes[rank] = column / left, mix / left
            rank += 1
    return Basis((mixes[:rank] / sizes).T, (np.reshape(null, (-1, p)) / sizes).T, aliased)


def conditioned(problem: Problem) -> tuple[Problem, Basis | None, np.ndarray]:
    """An equivalent well-conditioned problem, its basis if that changed, and its X'X / n."""
    (products,) = problem.total(lambda block: (gram(block.X),))
    if problem.p == 0 or inverse_and_condition(products)[1] < WELL_CONDITIONED:
        return problem, None, products / problem.n
    basis = orthonormalise(triangle(problem))
    basis = basis._replace(columns=basis.columns * np.sqrt(problem.n))
    return problem.in_basis(basis.columns), basis, np.eye(basis.columns.shape[1])


def inverse_gram(problem: Problem, weigh: Callable[[Problem], np.ndarray]) -> np.ndarray:
    """A matrix B with B B' the inverse of X' diag(weights) X; NaN if that is singular."""
    if problem.p == 0:
        return np.zeros((0, 0))
    (products,) = problem.total(lambda block: (gram(block.X, weigh(block)),))
    if inverse_and_condition(products)[1] < WELL_CONDITIONED:
        R = lapack.dpotrf(products)[0]
    else:
        R = triangle(problem, weigh)
    root, failed = lapack.dtrtri(R)
    return np.full_like(root, np.nan) if failed else root


def coordinates(problem: Problem, metric: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """The coefficients whose product with the design is nearest to `moves`."""
    (moments,) = problem._replace(y=moves).total(lambda block: (block.y @ block.X,))
    return np.linalg.solve(metric, moments / problem.n)
