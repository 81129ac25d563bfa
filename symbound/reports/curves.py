"""The curves that the plots draw, in floating point. They illustrate; they prove nothing."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from symbound.fitting import profile_ends

if TYPE_CHECKING:
    from symbound.bounds.confidence import ConfidenceSet
    from symbound.bounds.results import RiskBound
    from symbound.model import Model

_RAYS = 8
_POINTS = 41
_SIDES = 48


@dataclass(frozen=True)
class RateCurves:
    """The rate along a few lines through theta0, and the parabola proved to lie below it.

    With `mu` of None the curves are E L(theta0) - E L(theta), which M/mu never exceeds.
    """

    distances: np.ndarray
    rays: list[np.ndarray]
    minorant: np.ndarray
    mu: float | None


def rate_curves(model: Model, bound: RiskBound, true_means: np.ndarray | None) -> RateCurves:
    """Distances are in standard errors. Under a stated truth, only its means are used."""
    rows, basis, constants = bound.evidence.setting.rows, bound.evidence.basis, bound.constants
    kernels, mu, reach = model.kernels, constants.get("mu"), bound.radius
    if mu is None:
        stiffness = constants["stiffness"]
    else:  # the paper's u is mu sqrt(spread) times the distance
        stiffness = 2 * constants["a_squared"] * mu**2 * constants["spread"]
        reach = constants.get("local_radius", 0) / (mu * np.sqrt(constants["spread"])) or reach
        if true_means is not None:
            stiffness, mu = stiffness / mu, None
    distances = np.linspace(-reach, reach, _POINTS)
    eta0, precision = rows.X @ bound.theta0 + rows.offset, rows.weights / rows.dispersion
    means = kernels.mean(eta0) if true_means is None else true_means
    peak = kernels.loglik(means, eta0)

    def height(theta: np.ndarray) -> float:
        eta = rows.X @ theta + rows.offset
        if rows.region is not None and (theta.clip(*rows.region.T) != theta).any():
            return np.nan
        each = kernels.rate(eta, eta0, mu) if mu else peak - kernels.loglik(means, eta)
        return precision @ each

    directions = np.random.default_rng(0).normal(size=(_RAYS, len(basis)))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    rays = [
        np.array([height(bound.theta0 + t * (basis @ direction)) for t in distances])
        for direction in directions[: 1 if len(basis) == 1 else None]
    ]
    return RateCurves(distances, rays, stiffness * distances**2 / 2, mu)


def outline(
    found: ConfidenceSet, pair: list[int], root: np.ndarray, frame: np.ndarray
) -> np.ndarray:
    """The corners of a polygon around a set's shadow on two coefficients.

    It is cut by tangent lines, evenly turned in the coordinates in which `root` is the unit disc,
    from the rectangle whose opposite corners are the rows of `frame`.
    """
    angles = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)
    normals = np.column_stack([np.cos(angles), np.sin(angles)]) @ np.linalg.inv(root)
    directions = np.zeros((_SIDES, len(found.names)))
    directions[:, pair] = normals
    model, drop = found.model, found.critical_value * found.rows.dispersion
    ends = [
        end
        for end, _ in profile_ends(model.formulas, model.kernels, found.design, directions, drop)
    ]
    cuts = list(zip(normals, ends, strict=True))
    if found.rows.region is not None:
        low, high = found.rows.region[pair].T
        cuts += zip([*np.eye(2), *-np.eye(2)], [*high, *-low], strict=True)
    (left, bottom), (right, top) = frame
    corners = np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
    for normal, end in cuts:
        if np.isfinite(end):
            corners = _cut(corners, corners @ normal - end)
    return corners


def _cut(corners: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """The part of a convex polygon on which an affine function is not positive."""
    kept = []
    for k, (corner, height) in enumerate(zip(corners, heights, strict=True)):
        if height * heights[k - 1] < 0:
            kept.append(corner + (corners[k - 1] - corner) * height / (height - heights[k - 1]))
        if height <= 0:
            kept.append(corner)
    return np.reshape(kept, (-1, 2))
