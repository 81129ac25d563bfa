"""A test of the model against the data that holds its level on binary and sparse designs.

The deviance is chi-square only when every row has large counts. A likelihood ratio against a
fixed alternative needs no such thing: under the model its mean is 1, so by Markov's inequality it
exceeds 1/p with probability at most p, and so does an average of such ratios. The average here
runs over two kinds of alternative: rows that scatter more than the family allows about the same
means, and a predictor that bends.

The estimate stands in for the true coefficients. Both kinds of alternative are orthogonal to the
score, so this matters only to second order, but it makes the p-value approximate, not certified.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy.special import logsumexp

from symbound.bounds.residuals import Residuals, residuals_at

if TYPE_CHECKING:
    from symbound.fitting import Design
    from symbound.model import Model

REJECTION_LEVEL = 0.001
_SHIFTS = (0.5, 1.0, 2.0, 4.0)  # of a scattered row's mean, in standard deviations of the row
_BENDS = tuple(2.0 * 1.3**k for k in range(10))  # of the predictor, in standard errors
_HALVINGS = 60


@dataclass(frozen=True)
class Adequacy:
    """The outcome of the test.

    `p_value` is conservative. `departure` is the kind of alternative that the data favour most,
    and `detail` says it in words. `dispersion_ratio` is Pearson's statistic over its degrees of
    freedom (near 1 under the model; nan for a saturated one), for scale only.
    """

    p_value: float
    departure: Literal["overdispersion", "curvature"]
    detail: str
    dispersion_ratio: float
    kind: str = "approximate"

    @property
    def rejected(self) -> bool:
        return self.p_value < REJECTION_LEVEL


def adequacy(model: Model, design: Design, theta: np.ndarray, dispersion: float = 1.0) -> Adequacy:
    """Test the model at `theta`, which attains or nearly attains the supremum of L."""
    with np.errstate(all="ignore"):
        rows = residuals_at(model, design, theta, dispersion)
        scatter = _scatter_evidence(model, rows)
        bend, term = _bend_evidence(model, rows)
        p_value = float(np.exp(min(0.0, np.log(2) - np.logaddexp(scatter, bend))))
    ratio = rows.dispersion_ratio
    if scatter < bend:
        return Adequacy(p_value, "curvature", f"the residuals follow {term}", ratio)
    detail = f"the responses show overdispersion, with {ratio:.3g} times the variance it allows"
    return Adequacy(p_value, "overdispersion", detail, ratio)


def _log_ratios(model: Model, rows: Residuals, eta: np.ndarray) -> np.ndarray:
    """Each row's log-likelihood at `eta`, less that at the fit."""
    gain = rows.precision * (rows.deviance - model.kernels.deviance(rows.y, eta)) / 2
    return np.where(np.isnan(gain) | ~model.formulas.valid.contains(eta), -np.inf, gain)


def _scatter_evidence(model: Model, rows: Residuals) -> float:
    """The log of the mean likelihood ratio of models in which a share of the rows is scattered.

    A scattered row's mean moves up or down at random, with odds that leave its expectation alone.
    A binary row is therefore unchanged, and its ratio is exactly 1.
    """
    shares = 0.5 ** np.arange(int(np.log2(len(rows.y))) + 1)
    mean = model.kernels.mean
    centre = mean(rows.eta)
    evidence = []
    for shift in _SHIFTS:
        left, right = (_shifted(model, rows, side * shift) for side in (-1, 1))
        to_left, to_right = centre - mean(left), mean(right) - centre
        odds = to_left / to_right
        mixed = np.logaddexp(
            _log_ratios(model, rows, left), np.log(odds) + _log_ratios(model, rows, right)
        ) - np.log1p(odds)
        gain = np.expm1(np.minimum(mixed[np.isfinite(odds) & (odds > 0)], 700.0))
        evidence += [np.log1p(share * gain).sum() for share in shares]
    return float(logsumexp(evidence) - np.log(len(evidence)))


def _shifted(model: Model, rows: Residuals, shift: float) -> np.ndarray:
    """The predictors moved by about `shift` standard deviations, and kept valid.

    The step that the information suggests overshoots for rare events, so it is halved until the
    deviance between the two means agrees with it. It does not depend on the row's response.
    """
    step = np.where(rows.scale > 0, shift / rows.scale, 0.0)
    pending = np.arange(len(step))
    for _ in range(_HALVINGS):
        eta = rows.eta[pending]
        moved = eta + step[pending]
        distance = rows.precision[pending] * model.kernels.deviance(model.kernels.mean(moved), eta)
        pending = pending[~(model.formulas.valid.contains(moved) & (distance <= 2 * shift**2))]
        if not pending.size:
            break
        step[pending] /= 2
    step[pending] = 0.0
    return rows.eta + step


def _bend_evidence(model: Model, rows: Residuals) -> tuple[float, str]:
    """The log of the mean likelihood ratio of predictors with one more term, and the best term.

    Only the term and sign with the largest score are evaluated. The rest count as zero in the
    mean, which can only weaken the evidence.
    """
    terms = [(rows.eta, 2, "the square of the predictor"), (rows.eta, 3, "the predictor's cube")]
    columns = zip(rows.design.X.T, rows.design.names, strict=True)
    terms += [(column, 2, f"the square of {name}") for column, name in columns]
    best, direction, label, count = 0.0, None, "", 0
    for column, power, text in terms:
        centred = column - np.average(column, weights=rows.scale**2 + np.finfo(float).tiny)
        term = rows.scale * centred**power
        new = term - rows.basis @ (rows.basis.T @ term)
        size = np.linalg.norm(new)
        if not size > 1e-6 * np.linalg.norm(term) or np.ptp(column) <= 1e-9 * abs(column[0]):
            continue  # the design spans this term already
        count += 1
        score = new @ rows.pearson / size
        if abs(score) > best:
            best, direction, label = abs(score), np.sign(score) * new / size, text
    if direction is None:
        return -np.inf, label
    step = np.where(rows.scale > 1e-8 * rows.scale.max(), direction / rows.scale, 0.0)
    evidence = [_log_ratios(model, rows, rows.eta + bend * step).sum() for bend in _BENDS]
    return float(logsumexp(evidence) - np.log(2 * count * len(_BENDS))), label
