"""Model: a family and a link, with their formulas, kernels and fitter."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from symbound.families import Family, Link, derive
from symbound.kernels import Kernels, compile_kernels

if TYPE_CHECKING:
    from symbound.fitting import Fit, Fits


class Model:
    """An exponential family with a link; names or objects, and R's link by default."""

    def __init__(self, family: str | Family, link: str | Link | None = None) -> None:
        self.formulas = derive(family, link)
        self.family = self.formulas.family
        self.link = self.formulas.link

    def __repr__(self) -> str:
        return f"Model({self.family.name!r}, {self.link.name!r})"

    @property
    def kernels(self) -> Kernels:
        return compile_kernels(self.formulas)

    def loglik(self, y: ArrayLike, eta: ArrayLike) -> np.ndarray:
        return self.kernels.loglik(y, eta)

    def score(self, y: ArrayLike, eta: ArrayLike) -> np.ndarray:
        return self.kernels.score(y, eta)

    def curvature(self, y: ArrayLike, eta: ArrayLike) -> np.ndarray:
        return self.kernels.curvature(y, eta)

    def mean(self, eta: ArrayLike) -> np.ndarray:
        return self.kernels.mean(eta)

    def rate(self, eta: ArrayLike, eta0: ArrayLike, mu: ArrayLike) -> np.ndarray:
        return self.kernels.rate(eta, eta0, mu)

    def fit(
        self,
        X: Any,
        y: ArrayLike | None = None,
        *,
        data: Any = None,
        trials: Any = None,
        weights: Any = None,
        offset: Any = None,
        **options: Any,
    ) -> Fit:
        """Maximise the likelihood. X is used as given; a formula adds the intercept."""
        from symbound.fitting import build_design, fit_design

        design = build_design(
            self.family, X, y, data=data, trials=trials, weights=weights, offset=offset
        )
        return fit_design(self.formulas, self.kernels, design, **options)

    def fit_many(self, X: Any, Y: ArrayLike, **options: Any) -> Fits:
        """Fit every row of Y at once."""
        from symbound.fitting import fit_many

        return fit_many(self.formulas, self.kernels, X, Y, **options)
