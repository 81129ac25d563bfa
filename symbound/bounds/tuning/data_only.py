"""Tuning of a guaranteed set: its centre, the averaging radius, and the rounds that shrink it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy.optimize import minimize_scalar

from symbound.bounds.tuning.radii import first_above
from symbound.bounds.tuning.sphere import tune_sphere
from symbound.bounds.verify.data_only import (
    Round,
    SetTuning,
    hessian_range,
    least_fall,
    mixture_drop,
    split_level,
    uniform_geometry,
)
from symbound.bounds.verify.evidence import SetEvidence
from symbound.bounds.verify.expansion import Expansion
from symbound.errors import NotCertified
from symbound.proofs.matrices import whitening

_ROUNDS = 4
_NEARLY_QUADRATIC = 0.2  # how far a natural parameter moves, on average, over the averaging ball


def tune_set(candidates: Iterator[tuple[SetEvidence, float]], alpha: float) -> SetEvidence:
    """Take centres, each with its distance below sup L, while they make the set smaller."""
    best, least, drop, radius = None, math.inf, math.inf, 0.0
    for candidate, shortfall in candidates:
        first, second = split_level(candidate.likelihood, candidate.rows, alpha)
        averaging, found, quadratic = _averaging(candidate.local, first)
        if found + shortfall < least - 0.05:
            best, least, drop, radius = candidate, found + shortfall, found, averaging
        elif best is not None:
            break
        if quadratic:
            break
    if best is None:
        raise NotCertified(
            "no point was found well inside the valid range of eta at which to average the "
            "likelihood; check that the link suits these data"
        )
    rounds = tuple(_rounds(best.local, second, drop)) if second else ()
    return replace(best, tuning=SetTuning(radius, rounds))


def _averaging(local: Expansion, alpha: float) -> tuple[float, float, bool]:
    """The best averaging radius, its drop, and whether L is nearly quadratic on that ball."""
    drop = cache(mixture_drop(local, alpha))
    radius = math.sqrt(len(local.centre) + 2)
    if (local.ball(radius) * local.slope).size.mean() < _NEARLY_QUADRATIC and drop(radius) < np.inf:
        return radius, drop(radius), True
    for _ in range(12):
        if drop(radius) < drop(radius / 2) + 1 < math.inf:
            found = minimize_scalar(
                lambda r: min(drop(float(r)), 1e12),
                bounds=(radius / 4, 1.1 * radius),
                options={"xatol": 0.03 * radius},
            )
            radius = min(radius, float(found.x), key=drop)
            break
        radius /= 2
    return radius, drop(radius), False


def enclosing_ball(local: Expansion, drop: float) -> float | None:
    """The radius of a ball around the centre that holds the set, for a concave L."""
    start = 1.01 * math.sqrt(2 * max(drop, 1e-6)) + 2 * local.gradient_norm
    return first_above(partial(least_fall, local), max(drop, 1e-6), start, 2)


def close_ball(local: Expansion, drop: float) -> float | None:
    """An enclosing ball that is hardly wider than the set: by 1%, or 3% on a large design."""
    radius = math.sqrt(2 * max(drop, 1e-6))
    widest = radius * (1.03 if local.rows.X.size > 500_000 else 1.01)
    fall = least_fall(local, widest)
    if not fall > drop * (1 + 1e-4):
        return None
    nearer = widest * math.sqrt(drop / fall) * (1 + 1e-4)
    return nearer if least_fall(local, nearer) > drop * (1 + 1e-4) else widest


def _rounds(local: Expansion, alpha: float, drop: float) -> Iterator[Round]:
    for _ in range(_ROUNDS):
        ball = enclosing_ball(local, drop)
        if ball is None:
            return
        basis = whitening(local.rows.X, hessian_range(local, ball)[1].lower)
        if basis is None:
            return
        try:
            tuning, bound = tune_sphere(uniform_geometry(local, ball, basis), alpha)
        except NotCertified:
            return
        if bound.critical_value >= drop:
            return
        yield Round(ball, basis, tuning)
        # The next round wins back a part of what the curvature cost in this one.
        if (1 - bound.critical_value / drop) * (bound.spread / bound.stiffness - 1) < 0.05:
            return
        drop = bound.critical_value
