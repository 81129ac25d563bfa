"""Tuning of the sphere bound."""

import math
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
from flint import arb
from scipy.optimize import brentq, minimize_scalar

from symbound.bounds.tuning.radii import first_above
from symbound.bounds.verify.sphere import (
    Geometry,
    SphereBound,
    SphereTuning,
    log_sphere_mean,
    sphere_bound,
)
from symbound.errors import NotCertified
from symbound.proofs.taylor import precision


def tune_sphere(geometry: Geometry, alpha: float) -> tuple[SphereTuning, SphereBound]:
    geometry = replace(geometry, spread=cache(geometry.spread), stiffness=cache(geometry.stiffness))
    tilt, score = _score_bound(geometry, alpha)
    target = score + geometry.residual
    radius = first_above(lambda s: s * geometry.stiffness(s), target, 1.002 * target, 1)
    if radius is None:
        raise NotCertified(
            "curvature: within reach of the score, the likelihood flattens or leaves its valid "
            "range, so a maximiser near theta0 is not assured; more rows, more events or fewer "
            "coefficients would mend it"
        )
    # The more the curvature falls across the ball, the more knots it repays.
    count = math.ceil(min(max(40 * (1 - target / radius), 1), 24))
    tuning = SphereTuning(tilt, score, tuple(np.linspace(0, radius, count + 1)[1:].tolist()))
    return tuning, sphere_bound(geometry, alpha, tuning)


def _score_bound(geometry: Geometry, alpha: float) -> tuple[float, float]:
    """The tilt that gives the least bound on |ξ|, and that bound."""

    def score(tilt: float) -> float:
        return _score(geometry.p, alpha, tilt, geometry.spread(tilt))

    start = geometry.spread(0.0)
    tilt = _gaussian_tilt(geometry.p, alpha) / math.sqrt(start) if 0 < start < math.inf else 0.0
    for _ in range(30):
        if not tilt or geometry.spread(tilt) < 20 * start:
            break
        tilt /= 1.5
    else:
        tilt = 0.0
    if not tilt:
        raise NotCertified("(3.5): the responses' exponential moments could not be bounded")
    if geometry.spread(tilt) > 1.1 * start:
        options = {"xatol": 0.05 * tilt}
        tilt = float(minimize_scalar(score, bounds=(tilt / 6, tilt), options=options).x)
    return tilt, score(tilt)


def _score(p: int, alpha: float, tilt: float, spread: float) -> float:
    """The r at which the tail bound equals α."""
    level = spread * tilt**2 / 2 - math.log(alpha)
    if not level < 1e12:
        return 1e12
    with precision(128):
        root = brentq(lambda x: float(log_sphere_mean(p, arb(x))) - level, 0, 4 * (level + p))
    return root / tilt * (1 + 1e-5)


@lru_cache(maxsize=64)
def _gaussian_tilt(p: int, alpha: float) -> float:
    bounds = (0.01, 2 * math.sqrt(p - 2 * math.log(alpha)))
    return float(minimize_scalar(lambda t: _score(p, alpha, t, 1.0), bounds=bounds).x)
