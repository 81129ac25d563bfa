"""The target of estimation when the model may be wrong."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from symbound.errors import InputError, NotCertified, SeparationError
from symbound.fitting import fit_design
from symbound.proofs.spans import Floats

if TYPE_CHECKING:
    from symbound.families import Truth
    from symbound.fitting import Design
    from symbound.model import Model


def best_fit(model: Model, design: Design, truth: Truth, start: Floats | None = None) -> Floats:
    """θ₀ of (3.3), the maximiser of E L: the fit to the true means, since L is linear in y."""
    n, means = design.X.shape[0], np.asarray(truth.means, dtype=float)
    if means.shape not in ((), (n,)):
        raise InputError(f"the truth has {means.size} means and X has {n} rows")
    expected = replace(design, y=np.broadcast_to(means, n).copy())
    try:
        theta0 = fit_design(model.formulas, model.kernels, expected, start=start).coef
    except SeparationError as error:
        raise NotCertified(f"E L has no maximiser under this truth: {error}") from None
    if not np.isfinite(theta0).all():
        raise NotCertified("the columns of the design are collinear; drop the aliased ones")
    return theta0
