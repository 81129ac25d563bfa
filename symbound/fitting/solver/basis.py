"""Rank and conditioning: aliased columns, and a basis in which the design is orthonormal."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack

from symbound.fitting.solver.definite import is_conditioned, lower_root
from symbound.fitting.solver.inputs import as_dense
from symbound.fitting.solver.problem import Problem, gram

# A column is aliased if the columns before it leave less than this share of it, as in R's glm.
ALIASED = 1e-11
_QR_UP_TO = 10**8  # rows times columns squared


class Basis(NamedTuple):
    """X @ columns is well conditioned; X @ null is zero, with a column for each aliased one."""

    columns: np.ndarray
    null: np.ndarray
    aliased: np.ndarray


def triangle(problem: Problem, weigh: Callable[[Problem], np.ndarray] | None = None) -> np.ndarray:
    """R of the QR factorisation of diag(weights)^(1/2) X, a block at a time."""
    if problem.n * problem.p**2 > _QR_UP_TO and (R := _split_triangle(problem, weigh)) is not None:
        return R
    return _householder(problem, weigh)


def _qr(matrix: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _householder(problem: Problem, weigh: Any, columns: Any = None) -> np.ndarray:
    def part(block: Problem) -> tuple:
        X = as_dense(block.X if columns is None else block.X @ columns)
        X = X if weigh is None else X * np.sqrt(weigh(block))[:, None]
        return (_qr(X),)

    def merge(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return _qr(np.vstack([first, second]))

    return problem.total(part, merge, width=problem.p if columns is None else columns.shape[1])[0]


def _split_triangle(problem: Problem, weigh: Any) -> np.ndarray | None:
    """Cholesky for the columns that stand well apart, and QR only for what is left of the rest."""
    (products,) = problem.total(lambda block: (gram(block.X, weigh and weigh(block)),))
    if not np.isfinite(products).all():
        return None
    sizes = np.sqrt(np.where(products.diagonal() > 1e-250, products.diagonal(), np.inf))
    _, order, rank, _ = lapack.dpstrf(products / sizes / sizes[:, None], tol=1e-4)
    apart, rest = order[:rank] - 1, order[rank:] - 1
    if rank == 0:
        return None
    R = np.zeros_like(products)
    R[:rank, apart] = root = cholesky(products[np.ix_(apart, apart)])
    residuals = np.eye(problem.p)[:, rest]

    def overlap(block: Problem) -> tuple:
        left = block.X @ residuals
        return (block.X.T @ (left if weigh is None else left * weigh(block)[:, None]),)

    for _ in range(3 if len(rest) else 0):
        (moments,) = problem.total(overlap, width=len(rest))
        residuals[apart] -= cho_solve((root, False), moments[apart])
    if len(rest):
        R[:rank, rest] = -root @ residuals[apart]
        left = _householder(problem, weigh, residuals)
        R[rank : rank + len(left), rest] = left
    return _qr(R)


def orthonormalise(R: np.ndarray, tolerance: float = ALIASED) -> Basis:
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
    if problem.p == 0 or is_conditioned(products):
        return problem, None, products / problem.n
    basis = orthonormalise(triangle(problem))
    kept = products[np.ix_(~basis.aliased, ~basis.aliased)]
    if kept.size and is_conditioned(kept):
        basis = basis._replace(columns=np.eye(problem.p)[:, ~basis.aliased])
        return problem.in_basis(basis.columns), basis, kept / problem.n
    basis = basis._replace(columns=basis.columns * np.sqrt(problem.n))
    return problem.in_basis(basis.columns), basis, np.eye(basis.columns.shape[1])


def inverse_gram(problem: Problem, weigh: Callable[[Problem], np.ndarray]) -> np.ndarray:
    """A matrix B with B B' the inverse of X' diag(weights) X; NaN if that is singular."""
    if problem.p == 0:
        return np.zeros((0, 0))
    (products,) = problem.total(lambda block: (gram(block.X, weigh(block)),))
    lower = lower_root(products) if is_conditioned(products) else None
    root, failed = lapack.dtrtri(triangle(problem, weigh) if lower is None else lower.T)
    return np.full_like(root, np.nan) if failed else root


def coordinates(problem: Problem, metric: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """The coefficients whose product with the design is nearest to `moves`."""
    return np.linalg.solve(metric, problem.sum_of_rows(moves) / problem.n)


def whitening(metric: np.ndarray) -> np.ndarray:
    """A basis that is orthonormal in the metric."""
    return np.linalg.inv(np.linalg.cholesky(metric)).mT


def null_space(R: np.ndarray, metric: np.ndarray, size: float) -> np.ndarray:
    """A basis, orthonormal in the metric, of the directions that R shrinks far below `size`."""
    root = whitening(metric)
    _, values, vectors = np.linalg.svd(_qr(R @ root))
    return root @ vectors[np.count_nonzero(values > ALIASED * size) :].T
