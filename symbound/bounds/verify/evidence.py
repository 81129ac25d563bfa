"""All that a bound rests on, as plain data, and the figures that follow from it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from symbound.bounds.verify.boxes import cover, cover_end
from symbound.bounds.verify.data_only import SetTuning, least_fall
from symbound.bounds.verify.ends import Tangent, ball_end, tangent_end
from symbound.bounds.verify.expansion import Expansion
from symbound.bounds.verify.lemmas import NeverNegative, is_concave
from symbound.bounds.verify.noise import expand
from symbound.bounds.verify.quadratic import QuadraticTuning, quadratic_bound
from symbound.bounds.verify.setting import Likelihood, Rows, Setting
from symbound.bounds.verify.sphere import SphereTuning, geometry_at, sphere_bound
from symbound.proofs.matrices import Frame
from symbound.proofs.spans import Floats, Span


@dataclass(frozen=True, eq=False)
class RiskEvidence:
    setting: Setting
    basis: Floats
    tuning: SphereTuning | QuadraticTuning

    def replay(self, alpha: float, never_negative: NeverNegative) -> tuple[float, float]:
        """The critical value, and the radius in the norm of the Hessian."""
        local, noise = expand(self.setting, self.basis)
        if isinstance(self.tuning, SphereTuning):
            sphere = sphere_bound(geometry_at(local, noise), alpha, self.tuning)
            return sphere.critical_value, local.in_hessian_norm(sphere.radius)
        concave = self.tuning.ball is not None and stays_concave(self.setting, never_negative)
        bound = quadratic_bound(local, noise, alpha, self.tuning, concave)
        return bound.critical_value, local.in_hessian_norm(bound.radius)


def stays_concave(setting: Setting, never_negative: NeverNegative) -> bool:
    """Whether L is concave for all responses that the truth can produce."""
    likelihood = setting.likelihood
    possible = likelihood.canonical or setting.responses_in_support()
    return possible and is_concave(likelihood, never_negative)


@dataclass(frozen=True, eq=False)
class SetEvidence:
    likelihood: Likelihood
    rows: Rows
    y: Floats
    centre: Floats
    basis: Floats
    tuning: SetTuning

    @cached_property
    def local(self) -> Expansion:
        """A response may be a rounded proportion, so it is widened by one rounding."""
        frame = Frame(self.rows.X, self.basis)
        return Expansion(self.likelihood, self.rows, self.centre, frame, Span.rounded(self.y))

    def ends(
        self,
        drop: float,
        directions: Floats,
        reasons: tuple[Tangent | float | None, ...],
        never_negative: NeverNegative,
    ) -> list[float]:
        """Bound each cᵀθ on the set, by a tangent, by a ball of that radius, or by the region."""
        local, region = self.local, self.rows.region
        ends = [math.inf] * len(directions)
        inside = self.likelihood.support.contains(self.y).all()
        concave = bool(inside) and is_concave(self.likelihood, never_negative)
        if concave:
            balls = {ball for ball in reasons if isinstance(ball, float)}
            balls = {ball for ball in balls if ball > 0 and least_fall(local, ball) > max(drop, 0)}
            for i, (c, reason) in enumerate(zip(directions, reasons, strict=True)):
                if isinstance(reason, Tangent):
                    ends[i] = tangent_end(local, self.y, drop, c, reason, never_negative)
                elif reason in balls:
                    ends[i] = ball_end(local, reason, c)
        if region is None:
            return ends
        boxes = Span(*region.T[:, None]) if concave else cover(local, region, drop)
        return np.minimum(ends, [cover_end(boxes, c) for c in directions]).tolist()
