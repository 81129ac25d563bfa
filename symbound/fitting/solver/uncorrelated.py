"""An opening for many uncorrelated columns, which forms no p x p matrix from all the rows."""

import math
from functools import partial

import numpy as np

from symbound.fitting.solver.approach import derivatives
from symbound.fitting.solver.definite import is_conditioned, lower_root
from symbound.fitting.solver.inverse import FLOAT32_FROM, Inverse
from symbound.fitting.solver.newton import Climb, sampling_scale
from symbound.fitting.solver.opening import Opening, column_widths, subsample
from symbound.fitting.solver.problem import Problem, gram
from symbound.fitting.solver.starts import NoValidStart, first_ascent
from symbound.fitting.solver.steps import Scales

_WIDE = 50  # columns from which a Hessian costs more than two passes
_ROWS_PER_COLUMN = 3  # enough to show the rank, and any strong correlation
_CONSTANT = 1e-9  # the variance of a constant column, over its mean square


def as_uncorrelated(problem: Problem) -> Opening | None:
    """The best point along the constant and the gradient there; None if the columns do not suit."""
    n, p, size = problem.n, problem.p, _ROWS_PER_COLUMN * problem.p
    if p < _WIDE or 3 * size > n or not problem.likelihood.looks_concave:
        return None
    few = subsample(problem, size)
    metric = few.total(lambda block: (gram(block.X),))[0] / few.n
    if not (_shows_no_correlation(few, metric) and is_conditioned(metric, FLOAT32_FROM)):
        return None
    # With this many rows, the error of a variance is well below the noise in the correlations.
    enough = max(min(8 * n // p, n // 20), 500)
    rows = few if enough <= few.n else subsample(problem, enough)
    sums, squares = rows.total(
        lambda block: (block.moments(np.ones(block.n)), np.einsum("ij,ij->j", block.X, block.X))
    )
    means, squares = sums / rows.n, squares / rows.n
    variances = np.maximum(squares - means**2, _CONSTANT * squares)
    diagonal = Inverse(lambda moments: moments / variances, np.float32)
    inverse = diagonal.with_means(means)
    if (level := _rough_fit(rows, np.ones((rows.n, 1)))) is None:
        return None

    def slope(block: Problem) -> tuple:
        eta = level[0].theta + (0 if block.offset is None else block.offset)
        return (block.moments(block.weighted(block.likelihood.score(block.y, eta))),)

    span = np.array([inverse.times(means), inverse.times(problem.total(slope)[0])])
    if (best := _rough_fit(rows, np.array([rows.times(line) for line in span]).T)) is None:
        return None
    rough, scales = best
    theta = rough.theta @ span
    measure, rate = partial(_nearly_diagonal, diagonal), math.sqrt(p / n)
    widths, dispersion = column_widths(few), sampling_scale(rough.point, scales)
    scales = Scales(metric, scales.reach, scales.information * few.n / rows.n)
    return Opening(theta, measure, rate, few, few, None, scales, widths, dispersion)


def _shows_no_correlation(sample: Problem, metric: np.ndarray) -> bool:
    """Whether the correlations' eigenvalues are in the Marchenko-Pastur band of pure noise."""
    means = sample.moments(np.full(sample.n, 1 / sample.n))
    covariance = metric - np.outer(means, means)
    np.fill_diagonal(covariance, np.maximum(covariance.diagonal(), _CONSTANT * metric.diagonal()))
    spread = 1.15 * math.sqrt(sample.p / sample.n)
    return (
        is_conditioned(covariance, (1 - spread) ** 2)
        and lower_root(np.diag((1 + spread) ** 2 * covariance.diagonal()) - covariance) is not None
    )


def _rough_fit(rows: Problem, X: np.ndarray) -> tuple[Climb, Scales] | None:
    """A rough fit of the rows with other columns."""
    if not is_conditioned(metric := gram(X) / rows.n):
        return None
    try:
        return first_ascent(rows._replace(X=X), metric, None, tolerance=10, limit=10)
    except NoValidStart:  # the design's own columns may have one
        return None


def _nearly_diagonal(diagonal: Inverse, problem: Problem, theta: np.ndarray) -> tuple:
    """The gradient, and a Hessian that is exact along the constant and theta, and else diagonal."""

    def along(block: Problem, eta: np.ndarray, curvatures: np.ndarray) -> tuple:
        moves = eta if block.offset is None else eta - block.offset
        return curvatures.sum(), block.moments(curvatures), block.moments(curvatures * moves)

    *slope, total, sums, image = derivatives(problem, theta, along)
    means = sums / total
    centred = diagonal.updated(theta, image / total - means * means.dot(theta))
    return *slope, centred.with_means(means, total)
