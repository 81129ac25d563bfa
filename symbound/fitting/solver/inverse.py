"""Approximate inverses of a Hessian, each kept as the function that applies it to a gradient."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from symbound.fitting.solver.definite import is_conditioned, lower_root, solve_by_root

FLOAT32_FROM = 5e-5  # the least eigenvalue of a Hessian, scaled to a unit diagonal


class Inverse(NamedTuple):
    """The inverse of some Hessian, and the precision in which the next one can be summed."""

    times: Callable[[np.ndarray], np.ndarray]
    precision: type

    @classmethod
    def of(cls, hessian: np.ndarray) -> Inverse:
        """A Hessian that is singular, or nearly, gives steps of NaN."""
        easy = is_conditioned(hessian, FLOAT32_FROM)
        if not (easy or is_conditioned(hessian, 5e-13)) or (root := lower_root(hessian)) is None:
            return cls(lambda gradient: gradient * np.nan, np.float64)
        return cls(partial(solve_by_root, root), np.float32 if easy else np.float64)

    def through(self, columns: np.ndarray) -> Inverse:
        """For X, given that for X @ columns."""
        selects = np.count_nonzero(columns) == columns.shape[1]
        precision = self.precision if selects else np.float64
        return Inverse(lambda gradient: columns @ self.times(gradient @ columns), precision)

    def updated(self, step: np.ndarray, fall: np.ndarray) -> Inverse:
        """The BFGS update, after a step over which the gradient fell."""
        if not (curvature := step.dot(fall)) > 0:
            return self

        def times(gradient: np.ndarray) -> np.ndarray:
            along = step.dot(gradient) / curvature
            rest = self.times(gradient - along * fall)
            return rest + (along - fall.dot(rest) / curvature) * step

        return Inverse(times, self.precision)

    def with_means(self, means: np.ndarray, total: float = 1.0) -> Inverse:
        """For `total` times the second moments, given that for the covariance."""
        image = self.times(means)
        scaled = image / (1 + means.dot(image))
        return Inverse(lambda g: (self.times(g) - scaled * image.dot(g)) / total, self.precision)
