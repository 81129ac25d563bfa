"""Turn a point found at the end of a profile into the data that prove that end."""

import numpy as np
from scipy.linalg import qr

from symbound.bounds.verify.ends import Tangent, wall_width
from symbound.bounds.verify.evidence import SetEvidence
from symbound.kernels import Kernels
from symbound.proofs.matrices import whitening
from symbound.proofs.spans import Floats

_PULL = 1e-5  # a point on the boundary is drawn this share of the way to the centre
_BARRIER = 0.05  # about what the walls of the valid range may add to the drop
_STEPS = 200


def tangent_at(
    evidence: SetEvidence, kernels: Kernels, direction: Floats, point: Floats
) -> Tangent | None:
    """Rows against the boundary, or whose ℓ is linear, get a logarithmic barrier; Newton steps at a
    fixed cᵀθ then find where the barriers' pressures and the multiplier balance the gradient."""
    rows, y, likelihood = evidence.rows, evidence.y, evidence.likelihood
    weights, inner = rows.precision.middle, evidence.local.eta.middle
    low, high = likelihood.valid.floats()
    eta = rows.X @ point + rows.offset
    sides = np.where(high - eta < eta - low, 1.0, -1.0)
    ends = np.where(sides > 0, high, low)
    touching = np.abs(ends - eta) < _PULL * np.abs(ends - inner)
    linear = kernels.curvature(y, inner) < 1e-9 * kernels.information(inner)
    walled = np.isfinite(ends) & (touching | linear)
    if touching.any():
        point = point + _PULL * (evidence.centre - point)
    at_end = np.isin(y, likelihood.support.floats()) & (y == np.round(y)) & ~walled
    separated = at_end & (weights * kernels.deviance(y, eta) < 1e-6)
    kept, strength = ~separated, _BARRIER / max(int(walled.sum()), 1)

    def balance(scores: Floats, curvatures: Floats) -> tuple[Floats, float, Floats] | None:
        basis = _basis(rows.X[kept], curvatures[kept])
        if basis is None:
            return None
        gradient, along = (scores[kept] @ rows.X[kept]) @ basis, direction @ basis
        multiplier = -float(gradient @ along / (along @ along))
        return basis, multiplier, gradient + multiplier * along

    for _ in range(_STEPS):
        eta, settled = rows.X @ point + rows.offset, point
        room = np.where(walled, np.abs(ends - eta), np.inf)
        pressures = strength / room
        scores = weights * kernels.score(y, eta) - sides * pressures
        curvatures = np.maximum(weights * kernels.curvature(y, eta), 0)
        found = balance(scores, curvatures + pressures / room) if walled.any() else None
        if found is None or not (length := np.linalg.norm(found[2]) / strength**0.5) > 1e-4:
            break
        point = point + found[0] @ found[2] / (1 + length)
    curvatures[walled] += pressures[walled] / wall_width(pressures[walled], room[walled])
    if (found := balance(scores, curvatures)) is None or not np.isfinite(found[2]).all():
        return None
    y_end, centre = y[separated], inner[separated]
    ceilings = kernels.loglik(y_end, centre) + kernels.deviance(y_end, centre) / 2
    return Tangent(
        point=settled,
        basis=found[0],
        multiplier=found[1],
        ball=4 * float(np.linalg.norm(found[2])) + 2e-3,
        separated=np.flatnonzero(separated),
        ceilings=np.ceil(ceilings * 2.0**30 - 1e-3) / 2.0**30,
        pressed=np.flatnonzero(walled),
        pressures=(sides * pressures)[walled],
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
