"""A fit seen row by row, as the bootstrap and the test of the model need it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from ..fitting import Design
    from ..model import Model


@dataclass(frozen=True)
class Residuals:
    """The rows of positive weight at a fit.

    `scale` is the root of each row's information about its predictor, `pearson` its score over
    that scale, `deviance` its unit deviance, and `basis` an orthonormal basis of `scale * X`.
    """

    X: np.ndarray
    y: np.ndarray
    offset: np.ndarray
    precision: np.ndarray
    eta: np.ndarray
    scale: np.ndarray
    pearson: np.ndarray
    deviance: np.ndarray
    basis: np.ndarray

    @property
    def freedom(self) -> int:
        return self.basis.shape[0] - self.basis.shape[1]

    @property
    def dispersion_ratio(self) -> float:
        """Pearson's statistic over its degrees of freedom; nan for a saturated model."""
        return float(self.pearson @ self.pearson) / self.freedom if self.freedom else np.nan


def residuals_at(model: Model, design: Design, theta: np.ndarray, dispersion: float) -> Residuals:
    """The rows at `theta`. A row fitted on the edge of the valid means gets a scale of zero."""
    used = slice(None) if design.weights.all() else design.weights > 0
    assert design.y is not None
    X, y, offset = design.dense()[used], design.y[used], design.offset[used]
    precision = design.weights[used] / dispersion
    low, high = model.formulas.valid.floats()
    eta = np.clip(X @ theta + offset, np.nextafter(low, high), np.nextafter(high, low))
    with np.errstate(all="ignore"):
        scale = np.sqrt(precision * model.kernels.information(eta))
        pearson = precision * model.kernels.score(y, eta) / scale
    regular = np.isfinite(scale) & np.isfinite(pearson)
    scale, pearson = np.where(regular, scale, 0.0), np.where(regular, pearson, 0.0)
    basis = np.linalg.qr(scale[:, None] * X).Q
    deviance = model.kernels.deviance(y, eta)
    return Residuals(X, y, offset, precision, eta, scale, pearson, deviance, basis)
