"""The full log-likelihood, with the terms in y alone that the solver leaves out."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from symbound.fitting.solver.inputs import Design

if TYPE_CHECKING:
    from symbound.families import Family


@lru_cache(maxsize=128)
def _log_density(family: Family) -> Callable:
    import sympy as sp

    arguments = sp.symbols("y m precision", real=True)
    return sp.lambdify(arguments, family.log_density, ["scipy", "numpy"])


def _whole(values: np.ndarray) -> bool:
    return bool((np.abs(values - np.round(values)) <= 1e-9 * np.abs(values)).all())


def full_loglik(
    family: Family, design: Design, means: np.ndarray, dispersion: float
) -> float | None:
    """The sum of the rows' log-densities; None if it is unknown or the data cannot have one.

    Weights are precisions. But as in R, the weight of a row that is a count as it stands repeats
    that row; the two readings differ by a term in y alone.
    """
    if family.log_density is None:
        return None
    if dispersion <= 0:
        return math.inf
    used = design.weights > 0
    y, precision = design.y[used], design.weights[used] / dispersion
    repeats = np.ones(len(y))
    if family.discrete:
        trials = repeats if design.trials is None else design.trials[used]
        if _whole(y * trials):
            repeats, precision = precision / trials, trials
        elif not _whole(y * precision):
            return None
    low, high = family.means.floats()
    inside = np.clip(means[used], np.nextafter(low, high), np.nextafter(high, low))
    with np.errstate(all="ignore"):
        total = float(np.real(repeats * _log_density(family)(y, inside, precision)).sum())
    return None if math.isnan(total) else total
