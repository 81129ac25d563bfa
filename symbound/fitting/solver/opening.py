"""Where the steps over all the rows begin, and with what Hessian: from the fit of a subsample."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from symbound.fitting.solver.approach import Measure, gradient_at
from symbound.fitting.solver.basis import ALIASED, Basis, conditioned
from symbound.fitting.solver.inputs import in_fast_order
from symbound.fitting.solver.inverse import Inverse
from symbound.fitting.solver.newton import sampling_scale
from symbound.fitting.solver.problem import Problem
from symbound.fitting.solver.starts import first_ascent, highest
from symbound.fitting.solver.steps import Scales


class Opening(NamedTuple):
    """A first point and a first pass, with whose Hessian steps should shrink by the factor `rate`.

    `sample` is some `rows` in a `basis`, with their `scales` and the largest size in each column.
    If it has less than the rank of the design, it gives no `measure` and can confirm no maximum.
    """

    theta: np.ndarray
    measure: Measure | None
    rate: float
    rows: Problem
    sample: Problem
    basis: Basis | None
    scales: Scales
    widths: np.ndarray
    dispersion: float


def subsample(problem: Problem, size: int) -> Problem:
    """One row from each stretch, at an irregular place, so that no period in the data is hit.

    No stretch is over 300 rows, so that the sample's Hessian is a useful bound on the whole one.
    """
    size = max(size, problem.n // 300)
    stretch = np.arange(size)
    turns = stretch * stretch * 0.6180339887498949
    places = (stretch + (turns - np.floor(turns))) * (problem.n / size)
    rows = problem.rows(np.minimum(places.astype(int), problem.n - 1)).plain()
    return rows._replace(X=in_fast_order(rows.X))


def column_widths(rows: Problem) -> np.ndarray:
    return rows.total(lambda block: (np.abs(block.X).max(axis=0),), np.maximum)[0]


def from_sample(problem: Problem) -> Opening | None:
    """The opening from a rough fit of some rows, or of all if they are few for their columns."""
    size = max(min(problem.n // 20, 1000 * problem.p), 25 * problem.p, 1000)
    rows = problem if 3 * size > problem.n else subsample(problem, size)
    if rows is problem and not problem.likelihood.looks_concave:
        return None
    share, widths = rows.n / problem.n, column_widths(rows)
    if not math.isfinite(widths.sum()):
        return None
    sample, basis, metric = conditioned(rows)
    if sample.p == 0:
        return None
    quick = sample._replace(precision=np.float32)
    rough, scales = first_ascent(quick, metric, None, tolerance=2 * sample.p, limit=20)
    if not problem.likelihood.looks_concave:
        rough = highest(quick, scales, rough, False, tolerance=0.1, limit=30)
    if not rough.converged:
        return None
    theta, inverse = rough.theta, Inverse.of(rough.point.hessian / share)
    if basis is not None:
        theta, inverse = basis.columns @ theta, inverse.through(basis.columns)
    whole_rank = basis is None or _aliased_throughout(problem, basis, widths)
    measure = partial(_as_sampled, inverse) if whole_rank else None
    rate = math.sqrt(2 * sample.p / sample.n) * (1 - 0.7 * share)
    dispersion = sampling_scale(rough.point, scales)
    return Opening(theta, measure, rate, rows, sample, basis, scales, widths, dispersion)


def _as_sampled(inverse: Inverse, problem: Problem, theta: np.ndarray) -> tuple:
    return *gradient_at(problem, theta), inverse


def _aliased_throughout(problem: Problem, basis: Basis, widths: np.ndarray) -> bool:
    """Whether the columns that are aliased in a sample are so in all rows, by the solver's rule."""
    if not basis.aliased.any():
        return True
    # In a column of `null`, the aliased column has a length of 1 or more, unless it is all zero.
    allowed = (widths[basis.aliased] > 0) * ALIASED / math.sqrt(problem.n * problem.p)
    (left,) = problem.total(lambda block: (np.abs(block.X @ basis.null).max(axis=0),), np.maximum)
    return bool((left <= allowed).all())
