"""The whole job on one data set: fit, test the model, and give every bound that holds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..families.condition import Condition
    from ..fitting import Design, Fit
    from ..model import Model
    from .adequacy import Adequacy
    from .results import ConfidenceSet, RiskBound


@dataclass(frozen=True)
class Certification:
    """All that `certify` finds. Each part that may be missing has a field that says why.

    fit, no_fit: the fit, or the separation that prevents one.
    dispersion: the one in force: stated, fixed by the family, or else estimated.
    adequacy: the test of the model; None where the dispersion is estimated.
    guaranteed, no_guarantee: the set that covers the unknown coefficients.
    approximate: the Wilks and bootstrap sets.
    risk, no_risk: the risk bound; `risk_scope` says which model it describes.
    wilks: the asymptotic critical value, for scale.
    conditions, assumptions: those of the model and of every part, each once.
    """

    model: Model
    design: Design
    alpha: float
    fit: Fit | None
    no_fit: str | None
    dispersion: float
    dispersion_estimated: bool
    adequacy: Adequacy | None
    guaranteed: ConfidenceSet | None
    no_guarantee: str | None
    approximate: tuple[ConfidenceSet, ...]
    risk: RiskBound | None
    no_risk: str | None
    risk_scope: str
    wilks: float
    conditions: tuple[Condition, ...]
    assumptions: tuple[str, ...]

    @property
    def certified(self) -> bool:
        """Whether there is a guaranteed set or a risk bound."""
        return self.guaranteed is not None or self.risk is not None
