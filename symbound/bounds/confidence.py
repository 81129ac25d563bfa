"""Likelihood confidence sets: the coefficients at which L is within a critical value of sup L."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from symbound.bounds.approximate import bootstrap_value, wilks_value
from symbound.bounds.results import published
from symbound.bounds.settings import (
    assumptions_of,
    basis_for,
    checked_dispersion,
    coefficients,
    likelihood_of,
    rows_of,
    weighted,
)
from symbound.bounds.tuning.data_only import close_ball, enclosing_ball, tune_set
from symbound.bounds.tuning.ends import tangent_at
from symbound.bounds.tuning.lemmas import never_negative
from symbound.bounds.verify.data_only import SetTuning, set_drop, split_level
from symbound.bounds.verify.ends import Tangent
from symbound.bounds.verify.evidence import SetEvidence
from symbound.bounds.verify.lemmas import is_concave
from symbound.bounds.verify.setting import Rows
from symbound.display import Displayed
from symbound.errors import ConvergenceError, InputError, NotCertified, SeparationError
from symbound.families.condition import Condition
from symbound.fitting import build_design, fit_design, profile_ends, supremum
from symbound.proofs.matrices import whitening
from symbound.proofs.spans import Floats

if TYPE_CHECKING:
    from symbound.fitting import Design
    from symbound.model import Model

METHODS = ("guaranteed", "bootstrap", "wilks")
_IMAGINED_ROWS = (0.25, 1, 4, 16, 256)  # a coefficient, by which a centre is drawn inwards

Reason = Tangent | float | None


@dataclass(frozen=True, eq=False)
class ConfidenceSet(Displayed):
    """The θ with L(θ) ≥ L(centre) − drop, that is, within `critical_value` of the fit's L.

    A certified set covers θ₀ with probability at least 1 − alpha under its assumptions, and its
    intervals are proved to contain it; so they hold all at once, for every direction.
    """

    method: str
    kind: str
    alpha: float
    critical_value: float
    names: tuple[str, ...]
    constants: Mapping[str, float]
    conditions: tuple[Condition, ...]
    assumptions: tuple[str, ...]
    centre: Floats
    drop: float
    model: Model = field(repr=False)
    design: Design = field(repr=False)
    rows: Rows = field(repr=False)
    evidence: SetEvidence | None = field(default=None, repr=False)

    def contains(self, theta: Any) -> bool:
        """Whether theta is in the set. A tie within rounding counts as inside."""
        theta = coefficients(theta, len(self.centre), "theta")
        if not self.rows.in_region(theta):
            return False
        fall = _fall(self.model, self.design, self.rows, theta) - self._centre_fall
        return bool(fall <= self.drop + 1e-12 * self._centre_fall)

    @cached_property
    def _centre_fall(self) -> float:
        return _fall(self.model, self.design, self.rows, self.centre)

    @property
    def intervals(self) -> Floats:
        """A (low, high) for each coefficient. An end is infinite where none is proved."""
        return np.reshape(self.axis_ends[0], (2, -1)).T * [-1, 1]

    def interval(self, direction: Any) -> tuple[float, float]:
        """The range of direction @ theta over the set."""
        direction = coefficients(direction, len(self.centre), "direction")
        if not direction.any():
            return 0.0, 0.0
        (low, high), _ = self._ends(np.array([-direction, direction]))
        return -low, high

    @cached_property
    def axis_ends(self) -> tuple[list[float], tuple[Reason, ...]]:
        """Upper bounds on each −θⱼ and then on each θⱼ, with what proves them."""
        axes = np.eye(len(self.centre))
        return self._ends(np.vstack([-axes, axes]))

    def _profile(self, directions: Floats) -> list[tuple[float, Floats | None]]:
        model, drop = self.model, self.critical_value * self.rows.dispersion
        return profile_ends(model.formulas, model.kernels, self.design, directions, drop)

    @np.errstate(all="ignore")
    def _ends(self, directions: Floats) -> tuple[list[float], tuple[Reason, ...]]:
        evidence, region = self.evidence, self.rows.region
        if evidence is None:
            found = np.array([end for end, _ in self._profile(directions)])
            if region is not None:
                corners = np.where(directions > 0, region[:, 1], region[:, 0])
                found = np.minimum(found, np.nansum(directions * corners, axis=1))
            return found.tolist(), ()
        # Proving the ends for a slightly larger set leaves room for another machine's rounding.
        drop, count = published(self.drop), len(directions)
        reasons: tuple[Reason, ...] = (None,) * count
        if not is_concave(evidence.likelihood, never_negative):
            if region is None:
                raise NotCertified(
                    "L is not proved concave, so the set may have distant parts; intervals need a "
                    "region: state a (low, high) for each coefficient"
                )
        elif ball := close_ball(evidence.local, drop):
            reasons = (ball,) * count
        else:
            reasons = tuple(
                None if point is None else tangent_at(evidence, self.model.kernels, c, point)
                for c, (_, point) in zip(directions, self._profile(directions), strict=True)
            )
        ends = evidence.ends(drop, directions, reasons, never_negative)
        failed = [
            end == math.inf and reason is not None
            for end, reason in zip(ends, reasons, strict=True)
        ]
        if any(failed) and (ball := enclosing_ball(evidence.local, drop)):
            reasons = tuple(ball if bad else r for bad, r in zip(failed, reasons, strict=True))
            ends = evidence.ends(drop, directions, reasons, never_negative)
        return ends, reasons


def confidence_set(
    model: Model,
    X: Any,
    y: Any = None,
    alpha: float = 0.05,
    method: str = "guaranteed",
    *,
    data: Any = None,
    trials: Any = None,
    weights: Any = None,
    offset: Any = None,
    dispersion: float | None = None,
    region: Any = None,
    replicates: int = 2000,
    seed: int = 0,
) -> ConfidenceSet:
    """A confidence set from the data alone, which are given as to `Model.fit`.

    "guaranteed" holds at every sample size if the model does, also under separation. "bootstrap"
    and "wilks" are approximate, and estimate a dispersion that is not stated.
    """
    design = build_design(
        model.family, X, y, data=data, trials=trials, weights=weights, offset=offset
    )
    options: dict[str, Any] = {"replicates": replicates, "seed": seed}
    return set_for_design(
        model, design, alpha, method, dispersion=dispersion, region=region, **options
    )


@np.errstate(all="ignore")
def set_for_design(
    model: Model,
    design: Design,
    alpha: float = 0.05,
    method: str = "guaranteed",
    *,
    dispersion: float | None = None,
    region: Any = None,
    replicates: int = 2000,
    seed: int = 0,
) -> ConfidenceSet:
    """`confidence_set` for a design that is already built."""
    if method not in METHODS:
        raise InputError(f"unknown method {method!r}: choose from {', '.join(METHODS)}")
    if design.y is None:
        raise InputError("a confidence set needs responses: give y, or a formula that names them")
    value, alpha = wilks_value(design.X.shape[1], alpha), float(alpha)
    assumptions: tuple[str, ...] = ("The rows are independent, and many enough for asymptotics.",)
    if method != "guaranteed" and dispersion is None and model.family.has_dispersion:
        dispersion = fit_design(model.formulas, model.kernels, design).dispersion
        if not 0 < dispersion < math.inf:
            raise NotCertified("the fit leaves no residuals to estimate the dispersion; state it")
        assumptions += (f"The dispersion is estimated, as {dispersion:g}.",)
    rows = rows_of(design, checked_dispersion(model.family, dispersion), region)
    basis_for(rows, rows.weights)
    if method == "guaranteed":
        return _guaranteed(model, design, rows, alpha)
    if method == "bootstrap":
        value = bootstrap_value(
            model, design, alpha, dispersion=rows.dispersion, replicates=replicates, seed=seed
        )
    else:
        assumptions += (f"The {model.family.name} model with the {model.link.name} link holds.",)
    _, top = supremum(model.formulas, model.kernels, design)
    return ConfidenceSet(
        method, "approximate", alpha, value, design.names, {}, (), assumptions, top, value,
        model, design, rows,
    )  # fmt: skip


def _guaranteed(model: Model, design: Design, rows: Rows, alpha: float) -> ConfidenceSet:
    likelihood = likelihood_of(model)
    _refuse_impossible(model, weighted(design, design.y), rows)
    _, top = supremum(model.formulas, model.kernels, design)
    least = _fall(model, design, rows, top)

    def candidates() -> Iterator[tuple[SetEvidence, float]]:
        for centre in _centres(model, design, rows, top):
            information = model.kernels.information(rows.X @ centre + rows.offset)
            basis = whitening(rows.X, rows.precision.middle * information)
            if basis is not None:
                y, tuning = weighted(design, design.y), SetTuning(0.0)
                shortfall = _fall(model, design, rows, centre) - least
                yield SetEvidence(likelihood, rows, y, centre, basis, tuning), shortfall

    evidence = tune_set(candidates(), alpha)
    drop = published(set_drop(evidence.local, alpha, evidence.tuning))
    shortfall = max(_fall(model, design, rows, evidence.centre) - least, 0.0)
    first, second = split_level(likelihood, rows, alpha)
    constants = {"alpha_mixture": first, "averaging_radius": evidence.tuning.averaging}
    conditions = [Condition("mixture", "its averaging ball has valid eta in every row", "proved")]
    if evidence.tuning.rounds:
        constants |= {
            "alpha_sphere": second,
            "score_radius": evidence.tuning.rounds[-1].sphere.score,
        }
        conditions += [Condition("sphere", "its bound holds at every point of the set", "proved")]
    assumptions = assumptions_of(model, rows, None, "some coefficients")
    return ConfidenceSet(
        "guaranteed", "certified", alpha, drop + shortfall, design.names, constants,
        tuple(conditions), assumptions, evidence.centre, drop, model, design, rows, evidence,
    )  # fmt: skip


def _fall(model: Model, design: Design, rows: Rows, theta: Floats) -> float:
    """How far L(theta) is below the saturated likelihood."""
    eta = rows.X @ theta + rows.offset
    low, high = model.formulas.valid.floats()
    rounding = 1e-12 * (np.abs(rows.X) @ np.abs(theta)) if np.isfinite([low, high]).any() else 0
    if ((eta < low - rounding) | (eta > high + rounding)).any():
        return math.inf
    eta = eta.clip(np.nextafter(low, high), np.nextafter(high, low))
    deviance = model.kernels.deviance(weighted(design, design.y), eta)
    return float(rows.weights @ deviance) / (2 * rows.dispersion)


def _refuse_impossible(model: Model, y: Floats, rows: Rows) -> None:
    """A guarantee under the model is empty if the model cannot have produced the data."""
    copies = rows.precision.middle
    counts = np.append(copies * y, copies if model.family.takes_trials else [])
    if model.family.discrete and not np.allclose(counts, counts.round(), rtol=1e-9, atol=1e-6):
        raise NotCertified(
            f"the {model.family.name} model cannot produce these data: a response times its weight "
            "over the dispersion must be a whole count. Sampling weights and a quasi-likelihood "
            "dispersion have no guarantee; use method='bootstrap'"
        )


def _centres(model: Model, design: Design, rows: Rows, top: Floats) -> Iterator[Floats]:
    """The estimate if it is interior, then fits to responses drawn towards an ordinary mean."""
    low, high = model.formulas.valid.floats()
    ordinary = float(np.clip(0.0, low + min(1, (high - low) / 2), high - min(1, (high - low) / 2)))
    mean, copies = model.kernels.mean(np.array(ordinary)), rows.precision.middle.sum()
    for imagined in (0, *_IMAGINED_ROWS):
        share = imagined / (imagined + copies / len(top))
        drawn = replace(design, y=design.y + share * (mean - design.y))
        try:
            fit = fit_design(model.formulas, model.kernels, drawn, start=None if share else top)
        except SeparationError, ConvergenceError:
            continue
        if not fit.on_boundary:
            yield fit.coef
    if rows.region is not None and np.isfinite(rows.region).all():
        yield rows.region.mean(axis=1)
