"""The Hessian for the first steps over all the rows, from what a subsample shows."""

import math
from functools import partial

import numpy as np
from scipy.linalg import lapack

from symbound.fitting.solver.approach import Measure, derivatives, gradient_at, with_hessian
from symbound.fitting.solver.basis import Basis
from symbound.fitting.solver.problem import Point, Problem

_WIDE = 50  # columns from which a Hessian costs more than two passes


def opening(
    sample: Problem, basis: Basis | None, metric: np.ndarray, point: Point, share: float
) -> tuple[Measure, float]:
    """The first pass, and the factor by which steps should shrink with its Hessian.

    The sample, its metric and its point are in the basis, and it holds `share` of the rows.
    """
    hessian, noise = point.hessian / share, math.sqrt(2 * sample.p / sample.n)
    if basis is not None:
        if basis.aliased.any():
            return with_hessian, 1.0
        back = np.linalg.inv(basis.columns)
        hessian = back.T @ hessian @ back
    elif sample.p >= _WIDE and (variances := _uncorrelated(sample, metric)) is not None:
        return partial(_as_uncorrelated, variances), noise * math.sqrt(share)
    return partial(_as_sampled, hessian), noise


def _as_sampled(hessian: np.ndarray, problem: Problem, theta: np.ndarray) -> tuple:
    return gradient_at(problem, theta), hessian


def _uncorrelated(sample: Problem, metric: np.ndarray) -> np.ndarray | None:
    """The variances of the columns, if the sample shows no correlation.

    That is, if the eigenvalues of its correlation matrix stay within the Marchenko-Pastur band of
    independent columns. What the sample says of correlations is then only noise.
    """
    means = sample.moments(np.full(sample.n, 1 / sample.n))
    covariance = metric - np.outer(means, means)
    varies = covariance.diagonal() > 1e-9 * metric.diagonal()
    inner = covariance[np.ix_(varies, varies)]
    diagonal, spread = np.diag(inner.diagonal()), 1.15 * math.sqrt(sample.p / sample.n)
    for gap in (inner - (1 - spread) ** 2 * diagonal, (1 + spread) ** 2 * diagonal - inner):
        if lapack.dpotrf(gap)[1]:
            return None
    return np.where(varies, covariance.diagonal(), 0.0)


def _as_uncorrelated(variances: np.ndarray, problem: Problem, theta: np.ndarray) -> tuple:
    """The gradient, and a Hessian that is exact along the constant and theta, and else diagonal."""

    def along(block: Problem, eta: np.ndarray, curvatures: np.ndarray) -> tuple:
        moves = eta if block.offset is None else eta - block.offset
        return curvatures.sum(), block.moments(curvatures), block.moments(curvatures * moves)

    gradient, total, sums, image = derivatives(problem, theta, along)
    image = image - sums * (sums.dot(theta) / total)
    diagonal = total * variances
    expected = diagonal * theta
    hessian = np.outer(sums, sums / total) + np.diag(diagonal)
    hessian += np.outer(image, image / image.dot(theta))
    hessian -= np.outer(expected, expected / expected.dot(theta))
    return gradient, hessian
