"""A fast route to the maximiser of a large problem, and the float64 test that it must pass.

The route starts from a rough fit and takes quasi-Newton steps. None of that is trusted. For a
concave L, a subsample's Hessian is a lower bound on the whole one, so it bounds the length of the
true Newton step from above, and it shows the rank and that the maximiser exists. A point that fails
is only a start for the solver.
"""

from typing import NamedTuple

import numpy as np

from symbound.fitting.solver.approach import LAST_STEP, approach
from symbound.fitting.solver.basis import coordinates
from symbound.fitting.solver.definite import solve_definite
from symbound.fitting.solver.inputs import is_sparse
from symbound.fitting.solver.newton import is_firm
from symbound.fitting.solver.opening import Opening, from_sample
from symbound.fitting.solver.problem import Problem
from symbound.fitting.solver.uncorrelated import as_uncorrelated


class Shortcut(NamedTuple):
    theta: np.ndarray
    passes: int
    verified: bool
    aliased: np.ndarray
    kept: np.ndarray | None  # selects the other columns, if some are aliased


def shortcut(problem: Problem, start: np.ndarray | None) -> Shortcut | None:
    """A point at or near the maximiser; None if the problem is small or the route leads nowhere."""
    if problem.n * problem.p < 40_000 or is_sparse(problem.X):
        return None
    with problem.threaded() as shared:
        for begin in (as_uncorrelated, from_sample):
            if (opening := begin(shared)) and (found := _follow(shared, opening, start)):
                return found
    return None


def _follow(problem: Problem, opening: Opening, start: np.ndarray | None) -> Shortcut | None:
    likelihood, theta, rows, basis = problem.likelihood, opening.theta, opening.rows, opening.basis
    whole_rank = opening.measure is not None
    aliased, kept = np.zeros(problem.p, bool), None
    if basis is not None and whole_rank and basis.aliased.any():
        aliased, kept = basis.aliased, np.eye(problem.p)[:, ~basis.aliased]
        if start is not None:
            start = basis.columns @ coordinates(
                opening.sample, opening.scales.metric, rows.times(start)
            )
    # The maximiser is about p / 2 short of the sample's own, so a start far below it is no help.
    if start is not None and (
        not likelihood.looks_concave
        or rows.value(start) > rows.value(theta) - 5 * problem.p * opening.dispersion
    ):
        theta = start
    units, share = opening.widths / opening.scales.reach, rows.n / problem.n
    information = opening.scales.information / share
    end = approach(problem, theta, opening.measure, opening.rate, units, information, kept)
    if end is None:
        return None
    verified = (
        end.gradient is not None
        and whole_rank
        and likelihood.looks_concave
        and _confirms(opening, end.theta, share * end.gradient, units)
        and (not likelihood.bounded or bool(likelihood.allows(problem.eta(end.theta)).all()))
    )
    return Shortcut(end.theta, end.passes, verified, aliased, kept)


def _confirms(opening: Opening, theta: np.ndarray, gradient: np.ndarray, units: np.ndarray) -> bool:
    """Whether, by the sample's float64 Hessian at theta, L is firm and the gradient is tiny."""
    sample, basis, scales = opening.sample, opening.basis, opening.scales
    if basis is not None:
        kept = ~basis.aliased
        theta = np.linalg.solve(basis.columns[kept], theta[kept])
        gradient = gradient @ basis.columns

    def holds(hessian: np.ndarray) -> bool:
        if (step := solve_definite(hessian, gradient)) is None:
            return False
        moves = units * (step if basis is None else basis.columns @ step)
        return bool(np.abs(moves).max() <= 3 * LAST_STEP) and is_firm(hessian, scales)

    # The least curvature of a row gives a lower bound that costs no Hessian, and mostly suffices.
    least = sample.weighted(sample.likelihood.row_terms(sample.y, sample.eta(theta))[2]).min()
    return holds(least * sample.n * scales.metric) or holds(sample.evaluate(theta).hessian)
