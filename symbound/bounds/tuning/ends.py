"""Turn a point found at the end of a profile into the data that prove that end."""

from __future__ import annotations

import numpy as np
from scipy.linalg import qr
from scipy.optimize import nnls

from symbound.bounds.verify.ends import Tangent
from symbound.bounds.verify.evidence import SetEvidence
from symbound.kernels import Kernels
from symbound.proofs.matrices import whitening
from symbound.proofs.spans import Floats

_MARGIN = 1e-4  # a point this near the boundary is drawn that far towards the centre


def tangent_at(
    evidence: SetEvidence, kernels: Kernels, direction: Floats, point: Floats
) -> Tangent | None:
    rows, y, likelihood = evidence.rows, evidence.y, evidence.likelihood
    weights, inner = rows.precision.middle, evidence.local.eta.middle
    eta = rows.X @ point + rows.offset
    low, high = likelihood.valid.floats()
    sides = 1.0 * (high - eta < _MARGIN * (high - inner)) - (eta - low < _MARGIN * (inner - low))
    if sides.any():
        room = np.abs(inner - eta)[sides != 0].min() / np.abs(inner - eta).max()
        point = point + min(_MARGIN / room, 0.02) * (evidence.centre - point)
        eta = rows.X @ point + rows.offset
    at_end = np.isin(y, likelihood.support.floats()) & (y == np.round(y)) & (sides == 0)
    deviance = kernels.deviance(y, eta)
    separated = at_end & (weights * deviance < 1e-6)
    kept = ~separated
    X, y_kept, eta_kept = rows.X[kept], y[kept], eta[kept]
    basis = _basis(X, np.maximum(weights[kept] * kernels.curvature(y_kept, eta_kept), 0))
    if basis is None:
        return None
    gradient = basis.T @ (X.T @ (weights[kept] * kernels.score(y_kept, eta_kept)))
    pressed = np.flatnonzero(sides)
    normals = np.vstack([-direction, sides[pressed, None] * rows.X[pressed]]) @ basis
    if not (np.isfinite(gradient).all() and np.isfinite(normals).all()):
        return None
    multipliers, miss = nnls(normals.T, gradient)
    centre = inner[separated]
    ceilings = kernels.loglik(y[separated], centre) + kernels.deviance(y[separated], centre) / 2
    return Tangent(
        point=point,
        basis=basis,
        multiplier=float(multipliers[0]),
        ball=4 * float(miss) + 2e-3,
        separated=np.flatnonzero(separated),
        ceilings=np.ceil(ceilings * 2.0**30 - 1e-3) / 2.0**30,
        pressed=pressed,
        pressures=multipliers[1:] * sides[pressed],
    )


def _basis(X: Floats, weights: Floats) -> Floats | None:
    """A whitening of as many columns as the rows span."""
    if not (len(X) and np.isfinite(weights).all()):
        return None
    if (basis := whitening(X, weights)) is not None:
        return basis
    scaled = X * np.sqrt(weights)[:, None]
    triangle, order = qr(
        scaled / (np.linalg.norm(scaled, axis=0) + 1e-300), mode="r", pivoting=True
    )
    columns = order[: np.count_nonzero(np.abs(np.diag(triangle)) > 1e-10)]
    if not len(columns) or (part := whitening(X[:, columns], weights)) is None:
        return None
    basis = np.zeros((X.shape[1], len(columns)))
    basis[columns] = part
    return basis
