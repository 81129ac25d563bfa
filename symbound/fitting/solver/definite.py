"""Cholesky factors, and the tests and solves that they give."""

import math

import numpy as np
from scipy.linalg import lapack
from scipy.linalg.blas import dtrsv

# Normal equations are used only while the eigenvalues of their correlation matrix exceed this.
WELL_CONDITIONED = 5e-7
# SciPy's LAPACK is quicker to call. But from about this order it starts threads of its own, which
# then spin against NumPy's wherever nothing limits them, as in a generated module.
_BY_NUMPY = 64


def lower_root(matrix: np.ndarray) -> np.ndarray | None:
    """The Cholesky factor of a symmetric matrix; None unless it is finite and positive definite."""
    if len(matrix) < _BY_NUMPY:
        root, failed = lapack.dpotrf(matrix.T, 1)
    else:
        try:
            root, failed = np.linalg.cholesky(matrix, upper=True).T, False
        except np.linalg.LinAlgError:
            return None
    return None if failed or not math.isfinite(sum(root.diagonal().tolist())) else root


def solve_by_root(root: np.ndarray, vector: np.ndarray) -> np.ndarray:
    return dtrsv(root, dtrsv(root, vector, lower=1), lower=1, trans=1)


def solve_definite(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray | None:
    """The solution of a symmetric system; None if it is not positive definite."""
    if len(matrix) < _BY_NUMPY:
        _, solution, failed = lapack.dposv(matrix, vector)
        return None if failed else solution
    return None if (root := lower_root(matrix)) is None else solve_by_root(root, vector)


def is_conditioned(matrix: np.ndarray, least: float = WELL_CONDITIONED) -> bool:
    """Whether the eigenvalues of a symmetric matrix, scaled to a unit diagonal, exceed `least`."""
    shifted = matrix.copy()
    shifted.ravel()[:: len(matrix) + 1] = matrix.diagonal() * (1 - least) - 1e-250
    return lower_root(shifted) is not None
