"""A test of the model against the data that holds its level on binary and sparse designs.

The deviance compares the model with one that has a parameter for every row, and is chi-square
only when every row has large counts. Each alternative here adds a single parameter, so its
likelihood ratio has the usual tail however sparse the rows are. There are two kinds: rows that
scatter more than the family allows about the same means, and a predictor that bends. Bonferroni's
inequality joins them.

The coefficients are not refitted under an alternative, which can only weaken the evidence.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy.special import log_ndtr

from symbound.bounds.residuals import Residuals, residuals_at

if TYPE_CHECKING:
    from symbound.fitting import Design
    from symbound.model import Model

REJECTION_LEVEL = 0.001
_SHIFTS = (0.5, 1.0, 2.0, 4.0)  # of a scattered row's mean, in standard deviations of the row
_BENDS = tuple(1.4**k for k in range(-7, 3))  # of the predictor, in Newton steps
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
        scatter = _scatter_test(model, rows)
        bend, term = _bend_test(model, rows)
    p_value = min(2 * math.exp(min(scatter, bend)), 1.0)
    ratio = rows.dispersion_ratio
    if bend < scatter:
        return Adequacy(p_value, "curvature", f"the residuals follow {term}", ratio)
    detail = f"the responses show overdispersion, with {ratio:.3g} times the variance it allows"
    return Adequacy(p_value, "overdispersion", detail, ratio)


def _log_p_value(evidence: list[float], tests: int) -> float:
    """For the greatest log-likelihood ratio of some one-sided tests of one parameter each."""
    return math.log(tests) + float(log_ndtr(-math.sqrt(2 * max(0.0, *evidence))))


def _log_ratios(model: Model, rows: Residuals, eta: np.ndarray) -> np.ndarray:
    """Each row's log-likelihood at `eta`, less that at the fit."""
    gain = rows.precision * (rows.deviance - model.kernels.deviance(rows.y, eta)) / 2
    return np.where(np.isnan(gain) | ~model.formulas.valid.contains(eta), -np.inf, gain)


def _scatter_test(model: Model, rows: Residuals) -> float:
    """The log p-value against models in which some share of the rows is scattered.

    A scattered row's mean moves up or down at random, with odds that leave its expectation alone.
    A binary row is therefore unchanged, and its ratio is exactly 1.
    """
    shares = 0.5 ** np.arange(0, np.log2(len(rows.y)) + 0.1, 0.5 if len(rows.y) < 1000 else 1)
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
    return _log_p_value(evidence, len(_SHIFTS))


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


def _bend_test(model: Model, rows: Residuals) -> tuple[float, str]:
    """The log p-value against predictors with one more term, and the term with the best score."""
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
            best, direction, label = abs(score), score * new / size, text
    if direction is None:
        return 0.0, label
    step = np.where(rows.scale > 1e-8 * rows.scale.max(), direction / rows.scale, 0.0)
    evidence = [_log_ratios(model, rows, rows.eta + bend * step).sum() for bend in _BENDS]
    # With many columns for its rows, a binary fit overshoots and inflates every likelihood ratio.
    deflated = [ratio * rows.freedom / len(step) for ratio in evidence]
    return _log_p_value(deflated, 2 * count), label
