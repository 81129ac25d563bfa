"""The whole job on one data set: fit, test the model, and give every bound that holds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from symbound.bounds.adequacy import Adequacy, adequacy
from symbound.bounds.approximate import replicates_for, wilks_value
from symbound.bounds.confidence import ConfidenceSet, set_for_design
from symbound.bounds.replicates import check_sampling
from symbound.bounds.results import ConditionFailed, RiskBound
from symbound.bounds.risk import bound_for_design, check_method
from symbound.bounds.settings import checked_region
from symbound.display import Displayed
from symbound.errors import InputError, NotCertified, SeparationError, SymboundError
from symbound.families import Family, Truth
from symbound.families.condition import Condition
from symbound.families.conditions import concavity, convexity, validity
from symbound.fitting import build_design, fit_design, supremum
from symbound.model import Model

if TYPE_CHECKING:
    from symbound.fitting import Design, Fit


_PAPER_ROWS = 2000  # on more, the paper's route would take most of the time
_AT_THE_FIT = (
    "This bound describes the model whose truth is the estimate. Only a guaranteed set promises "
    "to cover the unknown coefficients."
)
_AT_FITTED_MEANS = "This bound describes the stated family with the fitted means as its truth."
_AT_THE_TRUTH = "This bound describes the stated truth, around its best fit theta0."


@dataclass(frozen=True, eq=False)
class Certification(Displayed):
    """All that `certify` finds. Each part that may be missing has a field that says why.

    fit, no_fit: the fit, or the separation that prevents one.
    dispersion: the one in force: stated, fixed by the family, or else estimated.
    adequacy: the test of the model; None where the dispersion is estimated.
    guaranteed, no_guarantee: the set that covers the unknown coefficients.
    approximate: the Wilks and bootstrap sets; under a rejected model, the bootstrap alone.
    risk, no_risk: the risk bound; `risk_scope` says which model it describes.
    paper, no_paper: the same bound by the paper's own route, with its conditions and constants.
        It is `risk` itself where that is the route taken.
    wilks: the asymptotic critical value, for scale.
    conditions, assumptions: those of the model and of every part, each once.
    """

    model: Model
    design: Design
    alpha: float
    truth: Truth | None
    region: np.ndarray | None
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
    paper: RiskBound | None
    no_paper: str | None
    wilks: float
    conditions: tuple[Condition, ...]
    assumptions: tuple[str, ...]

    @property
    def certified(self) -> bool:
        """Whether there is a guaranteed set or a risk bound."""
        return self.guaranteed is not None or self.risk is not None


def certify(
    model: Model,
    X: Any,
    y: Any = None,
    *,
    data: Any = None,
    trials: Any = None,
    weights: Any = None,
    offset: Any = None,
    alpha: float = 0.05,
    dispersion: float | None = None,
    truth: Truth | Family | str | None = None,
    region: Any = None,
    method: str = "best",
    seed: int = 0,
) -> Certification:
    """Fit data, given as to `Model.fit`, and find every bound and set that they support.

    `method` and `truth` are those of `risk_bound`; a family given as the truth takes the fitted
    means. Whatever rests on the model is withheld if the data reject it or a truth replaces it.
    A truth from a family is tested too.
    """
    check_method(method)
    design = build_design(
        model.family, X, y, data=data, trials=trials, weights=weights, offset=offset
    )
    p = design.X.shape[1]
    wilks, region = wilks_value(p, alpha), checked_region(region, p)
    check_sampling(1, seed, p)
    stated: dict[str, Any] = {"dispersion": dispersion, "region": region}
    fit, no_fit = _attempt(
        lambda: fit_design(model.formulas, model.kernels, design, dispersion=dispersion),
        SeparationError,
    )
    estimated = dispersion is None and model.family.has_dispersion
    in_force = fit.dispersion if fit else np.nan if estimated else float(dispersion or 1)
    test = None
    if not estimated:
        top = fit.coef if fit else supremum(model.formulas, model.kernels, design)[1]
        test = adequacy(model, design, np.nan_to_num(top), in_force)
    rejection = _rejection(model, test) if test and test.rejected else None

    scope = _AT_THE_FIT if truth is None else _AT_THE_TRUTH
    if isinstance(truth, Family | str):
        if fit is None:
            raise InputError(f"the truth needs its means stated, as there is no fit: {no_fit}")
        truth, scope = Truth(truth, fit.fitted), _AT_FITTED_MEANS

    def guaranteed_set() -> ConfidenceSet:
        if truth is not None:
            raise NotCertified("a guaranteed set rests on the model, and the truth replaces it")
        if rejection:
            raise NotCertified(rejection)
        return set_for_design(model, design, alpha, **stated)

    def risk_bound(method: str) -> RiskBound:
        if truth is not None:
            bound = bound_for_design(model, design, None, alpha, method, truth=truth, **stated)
            _refuse_rejected_truth(design, truth, in_force)
            return bound
        if rejection:
            raise NotCertified("it would describe the model that the data reject")
        if fit is None:
            raise NotCertified("there is no estimate at which to evaluate it")
        return bound_for_design(model, design, np.nan_to_num(fit.coef), alpha, method, **stated)

    def paper_bound() -> RiskBound:
        if risk is None:
            raise NotCertified(str(no_risk))
        if risk.method != "sphere":
            return risk
        if len(design.y) > _PAPER_ROWS:
            raise NotCertified("it is slow on so many rows; ask for the method 'concave'")
        return risk_bound("concave")

    guaranteed, no_guarantee = _attempt(guaranteed_set, NotCertified)
    risk, no_risk = _attempt(lambda: risk_bound(method), NotCertified)
    paper, no_paper = _attempt(paper_bound, NotCertified)
    trusted = rejection is None and truth is None
    approximate = tuple(_approximate_sets(model, design, alpha, trusted, seed, stated))
    parts = [part for part in (guaranteed, risk, paper) if part is not None] or list(approximate)
    assumed = [guaranteed] if guaranteed else parts  # the bound at the fit assumes nothing more
    conditions = [convexity(model.family), validity(model.formulas), concavity(model.formulas)]
    conditions += [condition for part in parts for condition in part.conditions]
    for failure in (no_guarantee, no_risk, no_paper):
        conditions += failure.conditions if isinstance(failure, ConditionFailed) else ()
    return Certification(
        model=model,
        design=design,
        alpha=float(alpha),
        truth=truth,
        region=region,
        fit=fit,
        no_fit=_reason(no_fit),
        dispersion=in_force,
        dispersion_estimated=estimated,
        adequacy=test,
        guaranteed=guaranteed,
        no_guarantee=_reason(no_guarantee),
        approximate=approximate,
        risk=risk,
        no_risk=_reason(no_risk),
        risk_scope=scope,
        paper=paper,
        no_paper=_reason(no_paper),
        wilks=wilks,
        conditions=tuple({condition.name: condition for condition in conditions}.values()),
        assumptions=tuple(dict.fromkeys(text for part in assumed for text in part.assumptions)),
    )


def _attempt[Result](
    part: Callable[[], Result], refusal: type[Exception]
) -> tuple[Result | None, Exception | None]:
    try:
        return part(), None
    except refusal as error:
        return None, error


def _reason(refusal: Exception | None) -> str | None:
    return None if refusal is None else str(refusal)


def _approximate_sets(
    model: Model, design: Design, alpha: float, trusted: bool, seed: int, stated: dict[str, Any]
) -> Iterator[ConfidenceSet]:
    """Those that exist: not for collinear columns, an unknown dispersion or a tiny alpha."""
    options = {"replicates": replicates_for(alpha), "seed": seed, **stated}
    for method in ("wilks", "bootstrap") if trusted else ("bootstrap",):
        with suppress(SymboundError):
            yield set_for_design(model, design, alpha, method, **options)


def _refuse_rejected_truth(design: Design, truth: Truth, dispersion: float) -> None:
    """Test a truth from a family as a model whose offset gives the stated means."""
    if truth.family is None:
        return
    model = Model(truth.family, "canonical")
    offset = model.kernels.predictor(np.broadcast_to(truth.means, design.y.shape))
    own = truth.dispersion or (dispersion if truth.family.has_dispersion else 1.0)
    test = adequacy(model, replace(design, offset=offset), np.zeros(design.X.shape[1]), own)
    if test.rejected:
        raise NotCertified(
            f"the data reject the stated truth ({_p_text(test)}): {test.detail}. State another"
        )


def _p_text(test: Adequacy) -> str:
    return f"p = {test.p_value:.2g}" if test.p_value > 1e-300 else "p < 1e-300"


def _rejection(model: Model, test: Adequacy) -> str:
    """Why the guarantee is withheld, and what to state instead."""
    family = model.family
    if test.departure == "curvature":
        remedy = "Add that term to the formula, or state another link"
    elif family.has_dispersion:
        remedy = "State a larger dispersion, or add the terms that are missing"
    elif family.takes_trials:
        remedy = "Add the terms that are missing, or state a bounded truth for a risk bound"
    elif family.discrete:
        remedy = "State a wider family, such as negative_binomial with its size, as model or truth"
    else:
        remedy = "State a wider family as the model, or as the truth for a risk bound"
    return (
        f"the data reject the {family.name} model with the {model.link.name} link "
        f"({_p_text(test)}): {test.detail}. {remedy}. The bootstrap allows a wrong model"
    )
