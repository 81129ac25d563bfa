"""From a model, a design and a user's options to the checked statement of a problem."""

from __future__ import annotations

import math
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp

from symbound.bounds.verify.setting import (
    BoundedTruth,
    Cumulant,
    FamilyTruth,
    Likelihood,
    Rows,
    StatedTruth,
    SubGaussianTruth,
)
from symbound.errors import InputError, NotCertified
from symbound.families import Family, Truth
from symbound.proofs.matrices import whitening
from symbound.proofs.spans import Floats

if TYPE_CHECKING:
    from symbound.fitting import Design
    from symbound.model import Model

MAX_COEFFICIENTS = 500


def likelihood_of(model: Model) -> Likelihood:
    formulas = model.formulas
    formulas.require_values()
    cumulant = Cumulant(model.family.cumulant, model.family.domain)
    return Likelihood(
        cumulant,
        formulas.natural.replace(sp.log, _steady_log),
        formulas.valid,
        model.family.support,
    )


def _steady_log(argument: sp.Expr) -> sp.Expr:
    """log(exp(A) + c) as A + log(1 + c·exp(−A)) for A > 0, whose derivatives do not cancel."""
    for term in argument.args if argument.is_Add else ():
        if isinstance(term, sp.exp) and term.exp.is_positive:
            return term.exp + sp.log(1 + (argument - term) / term)
    return sp.log(argument)


def checked_dispersion(family: Family, dispersion: Any) -> float:
    if dispersion is None and family.has_dispersion:
        raise NotCertified(
            f"the {family.name} family has a dispersion, and an estimated one guarantees nothing; "
            "state the dispersion"
        )
    if dispersion is not None and not (
        isinstance(dispersion, Real) and 0 < float(dispersion) < math.inf
    ):
        raise InputError(f"the dispersion must be a positive number, not {dispersion!r}")
    return 1.0 if dispersion is None else float(dispersion)


def rows_of(design: Design, dispersion: float, region: Any = None) -> Rows:
    """The rows that have weight."""
    p = design.X.shape[1]
    if p > MAX_COEFFICIENTS:
        raise InputError(f"a bound takes at most {MAX_COEFFICIENTS} coefficients, not {p}")
    X, offset, weights = (
        weighted(design, part) for part in (design.dense(), design.offset, design.weights)
    )
    return Rows(X, offset, weights, dispersion, checked_region(region, p))


def weighted(design: Design, values: Any) -> Floats:
    """The entries for the rows that have weight; a number stands for every row."""
    values = np.asarray(values, dtype=float)
    if values.ndim and len(values) != len(design.weights):
        raise InputError(f"the truth has {len(values)} rows and X has {len(design.weights)}")
    values = values if values.ndim else np.full(len(design.weights), values)
    kept = design.weights > 0
    return values if kept.all() else values[kept]


def checked_region(region: Any, p: int) -> Floats | None:
    if region is None:
        return None
    box = numbers(region, (p, 2), "region", "a (low, high) for each")
    if not (box[:, 0] < box[:, 1]).all():
        raise InputError("each (low, high) of the region needs low < high")
    return box


def coefficients(values: Any, p: int, what: str) -> Floats:
    vector = numbers(np.atleast_1d(values), (p,), what, "a number for each")
    if not np.isfinite(vector).all():
        raise InputError(f"{what} must be finite, not {vector.tolist()}")
    return vector


def numbers(values: Any, shape: tuple[int, ...], what: str, form: str) -> Floats:
    try:
        array = np.array(values, dtype=float)
    except TypeError, ValueError:
        array = np.empty(0)
    if array.shape != shape:
        raise InputError(f"{what} must hold {form} of the {shape[0]} coefficients")
    return array


def basis_for(rows: Rows, weights: Floats) -> Floats:
    """A whitening of Σ weightᵢxᵢxᵢᵀ."""
    basis = whitening(rows.X, weights)
    if basis is None:
        n, p = rows.X.shape
        cause = f"there are {n} rows for {p} coefficients; more rows would mend it"
        if n >= p:
            cause = "columns are collinear, or the means are too extreme; drop the aliased columns"
        raise NotCertified(f"the Hessian is not positive definite: {cause}")
    return basis


def stated_truth(truth: Truth, design: Design, dispersion: float | None) -> StatedTruth:
    if not isinstance(truth, Truth):
        raise InputError(f"truth must be a symbound.Truth, not {type(truth).__name__}")
    means = weighted(design, truth.means)
    if truth.scale is not None:
        return SubGaussianTruth(means, weighted(design, truth.scale))
    if truth.family is None:
        return BoundedTruth(means, weighted(design, truth.low), weighted(design, truth.high))
    family, own = truth.family, truth.dispersion
    own = dispersion if own is None and family.has_dispersion else own
    cumulant = Cumulant(family.cumulant, family.domain)
    own = checked_dispersion(family, own)
    return FamilyTruth(cumulant, family.support, family.natural, family.means, means, own)


def assumptions_of(model: Model, rows: Rows, truth: Truth | None, at: str) -> tuple[str, ...]:
    """What a bound takes on trust. `at` names the coefficients at which the model holds."""
    family, dispersion = model.family, rows.dispersion
    texts = ["The rows are independent, and the design is fixed."]
    if truth is None:
        texts += [f"The {family.name} model with the {model.link.name} link holds at {at}."]
    elif truth.scale is not None:
        texts += ["Each response has the stated mean, and is sub-Gaussian with the stated scale."]
    elif truth.family is None:
        texts += ["Each response has the stated mean, and lies in the stated range."]
    else:
        family, dispersion = truth.family, truth.dispersion or dispersion
        texts += [f"Each response is {family.name} with the stated mean."]
    if truth is None or truth.family is not None:
        if family.has_dispersion or (truth is None and dispersion != 1):
            texts += [f"The dispersion is {dispersion:g}."]
        if (rows.weights != 1).any():
            texts += ["A row of weight (or trials) w is the mean of w independent responses."]
        texts += model.formulas.assumptions if truth is None else family.assumptions
    if rows.region is not None:
        texts += ["The coefficients lie in the stated region, and L is maximised over it."]
    return tuple(texts)
