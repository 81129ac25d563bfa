"""Approximate critical values for the likelihood ratio: Wilks's, and a multiplier bootstrap."""

from __future__ import annotations

import math
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import chdtri, fdtri

from symbound.bounds.replicates import BLOCK_ENTRIES, check_sampling, refit
from symbound.bounds.residuals import Residuals, residuals_at
from symbound.errors import ConvergenceError, InputError
from symbound.fitting import supremum

if TYPE_CHECKING:
    from symbound.fitting import Design
    from symbound.model import Model

_REFIT_ROWS, _REFIT_COLUMNS = 1000, 20  # past either, the Gaussian limit replaces the refits
_TRIALS = 8
_NO_RESIDUALS = 1e-9  # a dispersion ratio below this is a perfect fit

# Mammen's (1993) two-point multipliers: mean, variance and third moment 1. Both are positive, so
# a replicate has a maximiser whenever the data have one.
_LOW, _HIGH, _CHANCE_HIGH = (3 - 5**0.5) / 2, (3 + 5**0.5) / 2, (5 - 5**0.5) / 10


def check_alpha(alpha: float) -> None:
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise InputError(f"alpha must lie strictly between 0 and 1, not {alpha!r}")


def wilks_value(p: int, alpha: float) -> float:
    """Half the upper alpha quantile of chi-square with p degrees of freedom."""
    check_alpha(alpha)
    return float(chdtri(p, float(alpha))) / 2


def replicates_for(alpha: float) -> int:
    """Enough replicates for a steady quantile at this level."""
    return int(np.clip(20 / alpha, 2000, 200_000))


@np.errstate(all="ignore")
def bootstrap_value(
    model: Model,
    design: Design,
    alpha: float = 0.05,
    *,
    dispersion: float | None = None,
    replicates: int = 2000,
    seed: int = 0,
) -> float:
    """An approximate critical value that does not rely on the family's variance.

    Each row's log-likelihood is multiplied by a random weight of mean and variance 1, and the
    gain of the weighted maximum over the fit imitates the excess. Two corrections, which vanish
    as rows are added, keep the coverage up on small designs. A residual lacks the share h of its
    variance that the row's leverage h absorbs, so that share is put back as Gaussian noise. And
    the quantile is itself estimated, so it is widened as chi-square widens to F.

    A row that is separated, or fitted on the edge of the valid means, has no residual to
    resample. The Gaussian limit is then used, and on a small design at least Wilks's value.
    """
    check_alpha(alpha)
    check_sampling(replicates, seed, design.X.shape[1])
    rank = math.ceil((replicates + 1) * (1 - alpha))
    if rank > replicates:
        raise InputError(f"alpha = {alpha} needs at least {math.ceil(1 / alpha)} replicates")
    _, theta = supremum(model.formulas, model.kernels, design)
    rows = residuals_at(model, design, theta, dispersion or 1.0)
    p = rows.basis.shape[1]
    wilks = wilks_value(p, alpha)
    if not rows.dispersion_ratio > _NO_RESIDUALS:
        return wilks  # a saturated or perfect fit leaves nothing to resample
    rng = np.random.default_rng(seed)
    leverage = np.einsum("ij,ij->i", rows.basis, rows.basis)
    least = 0.0 if model.family.has_dispersion else 1.0  # a close fit of few counts is luck
    absorbed = leverage * max(rows.dispersion_ratio, least)
    variances = rows.pearson**2 + absorbed
    whiten = _whitener(model, rows)
    small = len(leverage) <= _REFIT_ROWS and p <= _REFIT_COLUMNS
    refitted = _refitted_roots(model, rows, theta, rng, replicates) if small else None
    if refitted is None:
        roots = _gaussian_scores(rows, variances, rng, replicates) @ whiten
    else:
        roots = refitted + _gaussian_scores(rows, absorbed, rng, replicates) @ whiten
    quantile = np.partition(np.einsum("ij,ij->i", roots, roots), rank - 1)[rank - 1] / 2
    freedom = _freedom(rows, leverage, variances)
    value = float(quantile * p * fdtri(p, freedom, 1 - alpha) / (2 * wilks))
    return max(value, wilks) if small and refitted is None else value


def _multipliers(rng: np.random.Generator, replicates: int, n: int) -> np.ndarray:
    return np.where(rng.random((replicates, n)) < _CHANCE_HIGH, _HIGH, _LOW)


def _freedom(rows: Residuals, leverage: np.ndarray, variances: np.ndarray) -> float:
    """Satterthwaite's degrees of freedom for the score's total variance.

    The lesser of what the leverages imply for Gaussian rows, and what the residuals show.
    """
    uneven = np.sum(leverage**2 * (1 - leverage)) / leverage.sum() ** 2
    implied = 1 / max(uneven, 1 / rows.freedom)
    total = leverage @ variances
    scatter = np.sum((leverage * (variances - total / leverage.sum())) ** 2)
    return max(min(implied, 2 * total**2 / scatter) if scatter > 0 else implied, 1.0)


def _whitener(model: Model, rows: Residuals) -> np.ndarray:
    """The inverse root of the observed information, in the basis that whitens the expected one.

    The two differ for a link that is not canonical, and only the observed one survives a wrong
    model. Where it is not positive definite, the expected one stands in.
    """
    identity = np.eye(rows.basis.shape[1])
    ratio = rows.precision * model.kernels.curvature(rows.y, rows.eta) / rows.scale**2
    ratio = np.where(np.isfinite(ratio), ratio, 1.0)
    values, vectors = np.linalg.eigh(rows.basis.T @ (ratio[:, None] * rows.basis))
    return vectors / np.sqrt(values) @ vectors.T if values[0] > 1e-3 else identity


def _gaussian_scores(
    rows: Residuals, variances: np.ndarray, rng: np.random.Generator, replicates: int
) -> np.ndarray:
    """Whitened scores, one a replicate, of independent Gaussian rows with these variances."""
    values, vectors = np.linalg.eigh(rows.basis.T @ (variances[:, None] * rows.basis))
    root = vectors * np.sqrt(np.maximum(values, 0.0)) @ vectors.T
    return rng.standard_normal((replicates, len(values))) @ root


def _refitted_roots(
    model: Model, rows: Residuals, theta: np.ndarray, rng: np.random.Generator, replicates: int
) -> np.ndarray | None:
    """Each replicate's score, stretched until half its squared length is the likelihood ratio.

    None if a few trial replicates do not all have an interior maximiser, or if any fit fails.
    """
    design, n = rows.design, len(rows.y)
    weights = _multipliers(rng, _TRIALS, n) * rows.precision
    trials = model.fit_many(design.X, rows.y, weights=weights, offset=design.offset)
    if (trials.status != "converged").any():
        return None
    roots = []
    block = BLOCK_ENTRIES // n
    for done in range(0, replicates, block):
        multipliers = _multipliers(rng, min(block, replicates - done), n)
        Y = np.broadcast_to(rows.y, multipliers.shape)
        try:
            gain = refit(model, design, theta, Y, multipliers * rows.precision).gain
        except ConvergenceError:
            return None
        scores = ((multipliers - 1) * rows.pearson) @ rows.basis
        length = np.maximum(np.linalg.norm(scores, axis=1), np.finfo(float).tiny)
        roots.append(scores / length[:, None] * np.sqrt(2 * gain)[:, None])
    return np.concatenate(roots)
