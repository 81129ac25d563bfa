"""The rate of a row whose response follows a stated truth.

With t = mu w (g - g0), for the row's precision w, it is

    mu w [B(g, g0) + (d'(g0) - m) (g - g0)] - K(t),

where m is the true mean and K the cumulant function of the centred response. B and K are both
divergences, so each term keeps its relative accuracy as eta tends to eta0.
"""

import numpy as np
from numpy.typing import ArrayLike

from symbound.families import Truth, derive
from symbound.kernels.compiled import Kernels, compile_kernels


@np.errstate(all="ignore")
def stated_rate(
    kernels: Kernels,
    truth: Truth,
    order: int,
    eta: ArrayLike,
    eta0: ArrayLike,
    mu: ArrayLike,
    weights: np.ndarray,
    dispersion: float,
) -> np.ndarray:
    """The rate, or its first or second derivative in eta."""
    power = np.asarray(mu, float) * weights / dispersion
    step, divergence, rise = kernels.run("contrast", eta, eta0)
    (residual,) = kernels.run("residual", truth.means, eta0)
    generating, tilt, variance = _centred(truth, power * step, weights, dispersion)
    if order == 0:
        value = power * (divergence - residual * step) - generating
        leaves = np.isnan(step) & ~np.isnan(residual + eta) & (power > 0)  # eta is not valid
        return np.where(leaves, np.inf, value)[()]
    slope, bend, information = kernels.run("tangent", eta)
    gap = rise - residual - tilt
    if order == 1:
        return power * slope * gap
    return power * (information + bend * gap - power * variance * slope**2)


def _centred(truth: Truth, t: np.ndarray, weights: np.ndarray, dispersion: float) -> list:
    """K(t), K'(t) and K''(t); the largest K that the truth allows, if it is not a family."""
    if truth.scale is not None:
        return [(truth.scale * t) ** 2 / 2, truth.scale**2 * t, truth.scale**2]
    if truth.family is None:  # exp is convex, so the worst response sits on the two ends
        width = truth.high - truth.low
        share = (truth.means - truth.low) / width
        found = compile_kernels(derive("binomial")).run("generating", share, t * width)
        constant = (share == 0) | (share == 1)
        return [np.where(constant, 0, part * width**k) for k, part in enumerate(found)]
    copies = weights / (truth.dispersion or (dispersion if truth.family.has_dispersion else 1))
    kernels = compile_kernels(derive(truth.family, "canonical"))
    value, tilt, variance = kernels.run("generating", truth.means, np.where(copies, t / copies, 0))
    return [copies * value, tilt, np.where(copies, variance / copies, 0)]
