"""A fit seen row by row, as the bootstrap and the test of the model need it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from symbound.bounds.replicates import predictors

if TYPE_CHECKING:
    from symbound.fitting import Design
    from symbound.model import Model

_DEPENDENT = 1e-11  # the part of a column, relative to its length, that may be rounding


@dataclass(frozen=True)
class Residuals:
    """The rows of positive weight at a fit.

    `scale` is the root of each row's information about its predictor, `pearson` its score over
    that scale, `deviance` its unit deviance, and `basis` an orthonormal basis of `scale * X`.
    """

    design: Design
    precision: np.ndarray
    eta: np.ndarray
    scale: np.ndarray
    pearson: np.ndarray
    deviance: np.ndarray
    basis: np.ndarray

    @property
    def y(self) -> np.ndarray:
        return self.design.y

    @property
    def freedom(self) -> int:
        return self.basis.shape[0] - self.basis.shape[1]

    @property
    def dispersion_ratio(self) -> float:
        """Pearson's statistic over its degrees of freedom; nan for a saturated model."""
        return float(self.pearson @ self.pearson) / self.freedom if self.freedom else np.nan


def weighted_rows(design: Design) -> Design:
    """The rows of positive weight, with a dense X."""
    used = slice(None) if design.weights.all() else design.weights > 0
    y, trials = (None if column is None else column[used] for column in (design.y, design.trials))
    X, weights, offset = design.dense()[used], design.weights[used], design.offset[used]
    return replace(design, X=X, y=y, trials=trials, weights=weights, offset=offset)


def residuals_at(model: Model, design: Design, theta: np.ndarray, dispersion: float) -> Residuals:
    """The rows at `theta`. A row fitted on the edge of the valid means gets a scale of zero."""
    design = weighted_rows(design)
    precision, eta = design.weights / dispersion, predictors(model, design, theta)
    with np.errstate(all="ignore"):
        scale = np.sqrt(precision * model.kernels.information(eta))
        pearson = precision * model.kernels.score(design.y, eta) / scale
    regular = np.isfinite(scale) & np.isfinite(pearson)
    scale, pearson = np.where(regular, scale, 0.0), np.where(regular, pearson, 0.0)
    deviance = model.kernels.deviance(design.y, eta)
    return Residuals(design, precision, eta, scale, pearson, deviance, _basis(design.X, scale))


def _basis(X: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Aliased columns are left out. Those of separated rows, whose scale is tiny, are not."""
    from scipy.linalg import qr

    basis, triangle = qr(scale[:, None] * X, mode="economic", overwrite_a=True)
    lengths = np.linalg.norm(triangle, axis=0)
    if len(X) >= X.shape[1] and (np.abs(triangle.diagonal()) > _DEPENDENT * lengths).all():
        return basis
    lengths = np.maximum(np.linalg.norm(X, axis=0), np.finfo(float).tiny)
    span, triangle, _ = qr(X / lengths, mode="economic", pivoting=True)
    independent = span[:, np.abs(triangle.diagonal()) > _DEPENDENT]
    return qr(scale[:, None] * independent, mode="economic")[0]
