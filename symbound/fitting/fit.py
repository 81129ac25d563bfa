"""A fitted model, with what a statistician asks of it. Each figure is computed on first use."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from symbound.display import Displayed
from symbound.errors import InputError
from symbound.fitting.bridge import likelihood_of, threads
from symbound.fitting.density import full_loglik
from symbound.fitting.design import unscanned_design
from symbound.fitting.prediction import linear_predictor
from symbound.fitting.profile import level_ends
from symbound.fitting.solver.boundary import at_boundary
from symbound.fitting.solver.estimate import Estimate, converged_solution
from symbound.fitting.solver.inputs import Design, as_dense, is_sparse
from symbound.fitting.solver.problem import Problem, gram
from symbound.fitting.solver.solve import maximise

if TYPE_CHECKING:
    from symbound.families import Formulas
    from symbound.kernels import Kernels


def fit_data(kernels: Kernels, *data: Any, **options: Any) -> Fit:
    """Check X, y, data, trials, weights and offset, as `build_design` does, and fit them."""
    design = unscanned_design(likelihood_of(kernels).responses, *data)
    return fit_design(kernels.formulas, kernels, design, **options)


def fit_design(
    formulas: Formulas,
    kernels: Kernels,
    design: Design,
    *,
    start: Any = None,
    dispersion: float | None = None,
) -> Fit:
    """Maximise the likelihood, or raise SeparationError or ConvergenceError."""
    if dispersion is not None:
        if not (isinstance(dispersion, int | float | np.number) and 0 < dispersion < math.inf):
            raise InputError(f"the dispersion must be a positive number, not {dispersion!r}")
        dispersion = float(dispersion)
    with threads(design.X.size) as workers:
        solution = converged_solution(likelihood_of(kernels), design, start, workers)
    return Fit(design, solution, dispersion, formulas, kernels)


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Estimate, Displayed):
    """A maximum of the likelihood. Standard errors, tests and intervals are asymptotic."""

    formulas: Formulas
    kernels: Kernels
    kind: ClassVar[str] = "approximate"

    @contextmanager
    def _reading(self) -> Iterator[Problem]:
        with super()._reading() as problem, threads(self.design.X.size) as workers:
            yield problem._replace(workers=workers)

    def summary(self) -> str:
        return self.report().rstrip()

    @property
    def iterations(self) -> int:
        return self.solution.iterations

    @cached_property
    def maximum(self) -> str:
        """ "global" if the log-likelihood is proved concave; otherwise only "local" is known."""
        if self.formulas.canonical is not None:
            return "global"
        if not self.solution.problem.likelihood.looks_concave:
            return "local"
        from symbound.families.conditions import concavity

        return "global" if concavity(self.formulas).status == "proved" else "local"

    @cached_property
    def _used(self) -> np.ndarray:
        return self.design.weights > 0

    @cached_property
    def eta(self) -> np.ndarray:
        """The linear predictor of each row, with its offset."""
        with self._reading() as problem:
            eta = problem.eta(self.solution.inner)
        if len(eta) == len(self._used):
            return eta
        every = self.design.X @ self.solution.theta + self.design.offset
        every[self._used] = eta
        return every

    @cached_property
    def fitted(self) -> np.ndarray:
        """The mean of each row; a proportion where there are trials."""
        return self.kernels.mean(self.eta)

    @cached_property
    def boundary_rows(self) -> np.ndarray:
        """The positions of the rows whose mean is at an end of its range."""
        if not self.on_boundary:
            return np.zeros(0, int)
        with self._reading() as problem:
            rows = at_boundary(problem, self.solution.inner)
        return np.flatnonzero(self._used)[rows]

    def residuals(self, kind: str = "deviance") -> np.ndarray:
        """Residuals of the kind "deviance", "pearson" or "response", as in R."""
        y, weights = self.design.y, self.design.weights
        errors = y - self.fitted
        if kind == "response":
            return errors
        if kind not in ("deviance", "pearson"):
            raise InputError(f"residuals are 'deviance', 'pearson' or 'response', not {kind!r}")
        with np.errstate(all="ignore"):
            if kind == "deviance":
                squares = np.maximum(self.kernels.deviance(y, self.eta), 0)
            else:
                squares = errors**2 / self.kernels.variance(self.eta)
            return np.where(
                self._used & (errors != 0), np.sign(errors) * np.sqrt(weights * squares), 0
            )

    def predict(self, X: Any = None, *, offset: Any = None, scale: str = "mean") -> np.ndarray:
        """The means of new rows, or with scale="eta" their linear predictors.

        A fit from a formula takes a data frame, and gives NaN for a row with a missing value.
        The mean is NaN where eta is outside its valid range.
        """
        if scale not in ("mean", "eta"):
            raise InputError(f"scale is 'mean' or 'eta', not {scale!r}")
        if X is None and offset is not None:
            raise InputError("an offset goes with the new rows that it belongs to")
        eta = self.eta if X is None else linear_predictor(self.design, self.solution, X, offset)
        if scale == "eta":
            return eta.copy()
        low, high = self.formulas.valid.floats()
        # Rounding may put a row that the fit holds on the boundary just past it.
        slack = 1e-10 * np.abs(self.eta).max() if self.on_boundary else 0.0
        inside = np.clip(eta, np.nextafter(low, high), np.nextafter(high, low))
        return np.where(np.abs(eta - inside) <= slack, self.kernels.mean(inside), np.nan)

    @cached_property
    def robust_covariance(self) -> np.ndarray:
        """The sandwich estimate (HC0, with the observed Hessian), which allows a wrong model."""
        inner, root = self.solution.inner, self._root

        def part(block: Problem) -> tuple:
            _, scores, curvatures = map(
                block.weighted, self.kernels.terms(block.y, block.at(inner))
            )
            if is_sparse(block.X):
                return tuple(root.T @ gram(block.X, w) @ root for w in (scores**2, curvatures))
            whitened = block.X @ root
            return gram(whitened, scores**2), gram(whitened, curvatures)

        with self._reading() as problem:
            meat, bread = problem.total(part)
            slices = self._outer(root) @ np.linalg.pinv(bread, hermitian=True)
            return slices @ meat @ slices.T

    @cached_property
    def robust_stderr(self) -> np.ndarray:
        variances = np.maximum(self.robust_covariance.diagonal(), 0)
        return np.where(self.solution.aliased, np.nan, np.sqrt(variances))

    @property
    def _dispersion_is_estimated(self) -> bool:
        return self.formulas.family.has_dispersion and self.stated_dispersion is None

    @cached_property
    def statistics(self) -> np.ndarray:
        """Each coefficient over its standard error."""
        with np.errstate(all="ignore"):
            return self.coef / self.stderr

    @cached_property
    def pvalues(self) -> np.ndarray:
        """Two-sided Wald tests: Student's t if the dispersion is estimated, otherwise normal."""
        from scipy.special import ndtr, stdtr

        tails = -np.abs(self.statistics)
        return 2 * (
            stdtr(self.df_residual, tails) if self._dispersion_is_estimated else ndtr(tails)
        )

    @cached_property
    def _has_intercept(self) -> bool:
        X = self.design.X
        head = as_dense(X[:1024])
        candidates = np.flatnonzero((head == head[0]).all(axis=0) & (head[0] != 0))
        return any((as_dense(X[:, j : j + 1]) == head[0, j]).all() for j in candidates)

    @property
    def df_null(self) -> int:
        return self.solution.problem.n - self._has_intercept

    @cached_property
    def null_deviance(self) -> float:
        """The deviance of the offset alone, with a fitted intercept if X has a constant column."""
        with self._reading() as problem:
            ones = np.broadcast_to(1.0, (problem.n, int(self._has_intercept)))
            found = maximise(problem._replace(X=ones, basis=None))
            return math.nan if found.status == "failed" else found.problem.deviance(found.inner)

    @cached_property
    def loglik(self) -> float | None:
        """The log-likelihood with all its constants; None if the density is not known.

        An estimated dispersion enters as the deviance over the number of rows, as in R's AIC.
        """
        estimate = self.deviance / self.solution.problem.n
        dispersion = estimate if self._dispersion_is_estimated else self.dispersion
        return full_loglik(self.formulas.family, self.design, self.fitted, dispersion)

    def _criterion(self, price: float) -> float | None:
        parameters = self.solution.problem.p + self._dispersion_is_estimated
        return None if self.loglik is None else price * parameters - 2 * self.loglik

    @property
    def aic(self) -> float | None:
        return self._criterion(2)

    @property
    def bic(self) -> float | None:
        return self._criterion(math.log(self.solution.problem.n))

    def profile_intervals(self, alpha: float = 0.05) -> np.ndarray:
        """A profile-likelihood interval for each coefficient on its own, like R's confint."""
        from scipy.special import chdtri

        if not 0 < alpha < 1:
            raise InputError(f"alpha must lie strictly between 0 and 1, not {alpha!r}")
        found = self.solution
        intervals = np.full((len(self.names), 2), np.nan)
        drop = self.dispersion * chdtri(1, alpha) / 2
        if not math.isnan(drop) and found.problem.p:
            inner = replace(found, theta=found.inner, basis=None)
            basis = np.eye(len(self.names)) if found.basis is None else found.basis
            with self._reading() as problem:
                for side, sign in enumerate((-1, 1)):
                    ends = level_ends(problem, inner, sign * basis[~found.aliased], drop)
                    intervals[~found.aliased, side] = [sign * value for value, _ in ends]
        return intervals
