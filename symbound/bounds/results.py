"""A risk bound, and the rounding and wording that every certified figure shares."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, Context, Decimal

from symbound.bounds.verify.evidence import RiskEvidence
from symbound.display import Displayed
from symbound.errors import NotCertified
from symbound.families.condition import Condition
from symbound.proofs.spans import Floats


@dataclass(frozen=True, eq=False)
class RiskBound(Displayed):
    """With probability at least 1 − alpha the maximiser exists, sup L − L(theta0) is at most
    `critical_value`, and |H^½(estimate − theta0)| is at most `radius`.

    H is minus the Hessian of E L at theta0. With a region, L is maximised over it. `wilks` is the
    asymptotic critical value under the model, for scale; it is approximate.
    """

    method: str
    alpha: float
    critical_value: float
    radius: float
    wilks: float
    theta0: Floats
    constants: Mapping[str, float]
    conditions: tuple[Condition, ...]
    assumptions: tuple[str, ...]
    evidence: RiskEvidence = field(repr=False)
    kind: str = "certified"


class ConditionFailed(NotCertified):
    """No bound, with the conditions met on the way; the last is the one that failed."""

    def __init__(self, message: str, conditions: tuple[Condition, ...] = ()) -> None:
        super().__init__(message)
        self.conditions = conditions


def published(value: float) -> float:
    """Round an upper bound up, with room for another machine's rounding when it is rechecked."""
    if not math.isfinite(value):
        return value
    return float(Context(6, ROUND_CEILING).plus(Decimal(value + 1e-5 * abs(value))))
