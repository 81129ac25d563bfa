"""A fit of arrays: its coefficients now, and everything else when it is first asked for."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from symbound.errors import ConvergenceError, InputError, SeparationError
from symbound.fitting.solver.basis import inverse_gram
from symbound.fitting.solver.inputs import Design, borrowed_rows, check_start, design_from_arrays
from symbound.fitting.solver.likelihood import Likelihood
from symbound.fitting.solver.problem import Problem
from symbound.fitting.solver.solve import Solution, maximise


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """A converged fit. An aliased coefficient is NaN, as are its row and column of `covariance`."""

    design: Design
    solution: Solution
    stated_dispersion: float | None
    _witness: bytes = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_witness", borrowed_rows(self.design.X))

    @contextmanager
    def _reading(self) -> Iterator[Problem]:
        """The solved problem, for figures that read a large X again where it lies."""
        if borrowed_rows(self.design.X) != self._witness:
            raise InputError("X has changed since the fit, and this figure is computed from it")
        with np.errstate(all="ignore"):
            yield self.solution.problem

    @cached_property
    def coef(self) -> np.ndarray:
        return np.where(self.solution.aliased, np.nan, self.solution.theta)

    @property
    def names(self) -> tuple[str, ...]:
        return self.design.names

    @property
    def aliased(self) -> tuple[str, ...]:
        """The columns that are combinations of those before them, and were left out."""
        return _named(self.names, self.solution.aliased)

    @property
    def on_boundary(self) -> bool:
        """Whether some fitted mean is at an end of its range. Standard errors then mean little."""
        return self.solution.status == "boundary"

    @property
    def df_residual(self) -> int:
        return self.solution.problem.n - self.solution.problem.p

    @cached_property
    def deviance(self) -> float:
        with self._reading() as problem:
            return problem.deviance(self.solution.inner)

    @cached_property
    def dispersion(self) -> float:
        """As stated; otherwise 1, or Pearson's estimate for a family that has a dispersion."""
        likelihood = self.solution.problem.likelihood
        if self.stated_dispersion is not None or not likelihood.has_dispersion:
            return self.stated_dispersion or 1.0

        def part(block: Problem) -> tuple:
            eta = block.at(self.solution.inner)
            squares = (block.y - likelihood.mean(eta)) ** 2
            pearson = np.where(squares > 0, squares / likelihood.variance(eta), 0.0)
            return (block.weighted(pearson).sum(),)

        with self._reading() as problem:
            (pearson,) = problem.total(part)
        return float(pearson) / self.df_residual if self.df_residual else math.nan

    @cached_property
    def _root(self) -> np.ndarray:
        """B with B B' the inverse of the expected information, in the solver's coordinates."""
        inner = self.solution.inner
        with self._reading() as problem:
            return inverse_gram(
                problem, lambda block: block.weighted(block.likelihood.information(block.at(inner)))
            )

    def _outer(self, root: np.ndarray) -> np.ndarray:
        """Rows in the solver's coordinates as rows for the coefficients."""
        root = root if self.solution.basis is None else self.solution.basis @ root
        return np.where(self.solution.aliased[:, None], np.nan, root)

    @cached_property
    def covariance(self) -> np.ndarray:
        """The dispersion times the inverse of the expected information, as in R."""
        root = self._outer(self._root)
        with np.errstate(all="ignore"):
            return self.dispersion * (root @ root.T)

    @cached_property
    def stderr(self) -> np.ndarray:
        lengths = np.hypot.reduce(self._outer(self._root), axis=1, initial=0.0)
        return math.sqrt(self.dispersion) * np.where(self.solution.aliased, np.nan, lengths)

    def __repr__(self) -> str:
        values = ", ".join(f"{n}={c:.6g}" for n, c in zip(self.names, self.coef, strict=True))
        return f"<fit{' on the boundary' * self.on_boundary}: {values}>"


def _named(names: tuple[str, ...], chosen: Any) -> tuple[str, ...]:
    return tuple(names[j] for j in np.flatnonzero(chosen))


def converged_solution(
    likelihood: Likelihood, design: Design, start: Any, workers: int
) -> Solution:
    """The maximiser, or the error that says why there is none."""
    if design.y is None:
        raise InputError("there are no responses to fit: give y, or a formula such as 'y ~ x'")
    problem = Problem.of(likelihood, design, workers)
    if problem.n < len(design.y):  # rows of weight 0 are not read again
        design.require_finite()
    start = check_start(start, problem.p)
    solution = maximise(problem, start, design.require_finite, supremum=False)
    if solution.status == "separated" and solution.escaped is not None:
        infinite = _named(design.names, solution.infinite)
        shown = ", ".join(infinite[:12]) + (
            f" and {len(infinite) - 12} more" * (len(infinite) > 12)
        )
        raise SeparationError(
            f"the likelihood has no maximiser (separation): it keeps rising as the coefficient"
            f"{'s' * (len(infinite) > 1)} of {shown} go{'es' * (len(infinite) == 1)} to infinity, "
            f"which takes the means of {np.sum(solution.escaped)} rows to the end of their range",
            infinite,
        )
    if solution.status == "failed":
        raise ConvergenceError(
            f"the fit did not converge after {solution.iterations} iterations; "
            "try another start, or rescale the responses"
        )
    return solution


def fit_arrays(
    likelihood: Likelihood,
    X: Any,
    y: Any,
    *,
    trials: Any = None,
    weights: Any = None,
    offset: Any = None,
    start: Any = None,
) -> Estimate:
    """Check the arrays and maximise the likelihood. X is used as given: it gets no intercept."""
    design = design_from_arrays(likelihood.responses, X, y, trials, weights, offset)
    return Estimate(design, converged_solution(likelihood, design, start, 1), None)
