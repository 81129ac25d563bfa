"""Upper bounds on cᵀθ over the set {θ : L(θ) ≥ L(centre) − drop}."""

import math
from dataclasses import dataclass, replace

import numpy as np
from flint import fmpq, fmpq_mat

from symbound.bounds.verify.data_only import concave_stiffness
from symbound.bounds.verify.expansion import Expansion
from symbound.bounds.verify.lemmas import NeverNegative, is_ceiling
from symbound.proofs.matrices import Frame
from symbound.proofs.spans import Floats, Span, product


@dataclass(frozen=True, eq=False)
class Tangent:
    """A point where L + multiplier·cᵀθ nearly peaks, and a ball around it that holds the peak.

    Rows in `separated` are replaced by their `ceilings`; the others may then span fewer
    dimensions, and `basis` has that many columns. Rows in `pressed` lie against an end of the
    valid η, the upper one where their `pressures` are positive.
    """

    point: Floats
    basis: Floats
    multiplier: float
    ball: float
    separated: np.ndarray
    ceilings: Floats
    pressed: np.ndarray
    pressures: Floats


def ball_end(local: Expansion, radius: float, direction: Floats) -> float:
    """The largest cᵀθ on |y| ≤ radius."""
    length = Span.of(product(local.frame.basis.T, direction).norm()) * radius
    return float((product(direction[None], local.centre) + length).upper[0])


def restricted(local: Expansion, kept: np.ndarray, centre: Floats, basis: Floats) -> Expansion:
    """Some of the same rows and responses, expanded around another point."""
    assert local.responses is not None
    rows = local.rows
    if not kept.all():
        rows = replace(rows, X=rows.X[kept], offset=rows.offset[kept], weights=rows.weights[kept])
    return Expansion(
        local.likelihood, rows, centre, Frame(rows.X, basis), local.responses[kept], True
    )


def tangent_end(
    local: Expansion,
    y: Floats,
    drop: float,
    direction: Floats,
    tangent: Tangent,
    never_negative: NeverNegative,
) -> float:
    """For a concave L, bound cᵀθ by (sup F − level)/multiplier; infinite if that fails.

    F is L + multiplier·cᵀθ, raised by the ceilings and by a wall for each pressed row. It is
    concave, so if it falls on the boundary of the ball then its supremum is within |gradient|·ball
    of its value at the point.
    """
    likelihood, separated = local.likelihood, tangent.separated
    kept = np.ones(len(y), dtype=bool)
    kept[separated] = False
    there = restricted(local, kept, tangent.point, tangent.basis)
    gain = (there.logliks - local.logliks[kept]).sum()
    if len(separated):
        pairs = set(zip(y[separated].tolist(), tangent.ceilings.tolist(), strict=True))
        exact = (y[separated] == np.round(y[separated])).all()
        if not (exact and all(is_ceiling(likelihood, *pair, never_negative) for pair in pairs)):
            return math.inf
        lift = local.rows.precision[separated] * tangent.ceilings - local.logliks[separated]
        gain += lift.at_least(0.0).sum()
    dimensions = tangent.basis.shape[1]
    if dimensions < len(direction) and _rank(np.vstack([there.rows.X, direction])) > dimensions:
        return math.inf
    pressures = np.zeros(len(y))
    pressures[tangent.pressed] = tangent.pressures
    pressures = pressures[kept]
    lift, bending = _walls(there, pressures, tangent.ball)
    gain += lift
    pull = product(tangent.basis.T, direction) * tangent.multiplier
    slope = Span.of((there.frame.combination(there.scores - pressures) + pull).norm())
    fall = Span.of(concave_stiffness(there, tangent.ball, bending)) * tangent.ball / 2
    if not (tangent.multiplier > 0 and tangent.ball > 0 and fall.lower > slope.upper):
        return math.inf
    beyond = (gain + drop + slope * tangent.ball) / tangent.multiplier
    end = float((product(direction[None], tangent.point) + beyond).upper[0])
    return end if math.isfinite(end) else math.inf


def wall_width(pressure: Floats, room: Floats) -> Floats:
    return 1 / pressure + 10 * room


def _walls(there: Expansion, pressures: Floats, ball: float) -> tuple[Span, Floats]:
    """The walls' total height at the point, and the least curvature of each row's on the ball.

    For a row at the distance s from its end of the valid η, s₀ at the point, the wall is
    P·u·log((u − s₀ + s)/(u − s₀)) with u > s₀. It is concave, not negative for s ≥ 0, and has the
    slope P at s₀. It lends curvature to a row whose own ℓ is linear.
    """
    pressed, (low, high) = pressures != 0, there.likelihood.valid.floats()
    sides, pressure = np.sign(pressures[pressed]), Span.of(np.abs(pressures[pressed]))
    room = (Span.rounded(np.where(sides > 0, high, low)) - there.eta[pressed]) * sides
    width = wall_width(pressure.upper, room.size)
    height = pressure * room.size / (1 - Span.of(room.size) / width)
    bending = np.zeros(len(pressures))
    bending[pressed] = (
        pressure * width / (there.ball(ball)[pressed] + width).size ** 2 / 1.01
    ).lower
    return height.sum(), bending


def _rank(matrix: Floats) -> int:
    """The exact rank: a float is a rational number."""
    rows = np.unique(matrix, axis=0).tolist()
    return fmpq_mat([[fmpq(*x.as_integer_ratio()) for x in row] for row in rows]).rank()
