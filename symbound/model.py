"""Model: a family and a link, with their formulas, kernels and fitter."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from symbound.display import Displayed
from symbound.errors import InputError
from symbound.families import Family, Link, Truth, derive

if TYPE_CHECKING:
    from symbound.fitting import Fit, Fits
    from symbound.kernels import Kernels


@dataclass(frozen=True, eq=False)
class TotalRate:
    """The rate summed over a design, with its gradient and Hessian in theta."""

    value: float
    gradient: np.ndarray
    hessian: np.ndarray


class Model(Displayed):
    """An exponential family with a link; names or objects, and R's link by default.

    The methods for rows take arrays that broadcast, with y on the scale of the mean.
    """

    def __init__(self, family: str | Family, link: str | Link | None = None) -> None:
        self.formulas = derive(family, link)
        self.family, self.link = self.formulas.family, self.formulas.link

    def __repr__(self) -> str:
        return f"Model({self.family.name!r}, {self.link.name!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.formulas == other.formulas

    def __hash__(self) -> int:
        return hash(self.formulas)

    @cached_property
    def kernels(self) -> Kernels:
        from symbound.kernels import compile_kernels

        return compile_kernels(self.formulas)

    def loglik(self, y: ArrayLike, eta: ArrayLike) -> np.ndarray:
        """y g(eta) - d(g(eta)), without the term in y alone; -inf where eta is not valid."""
        return self.kernels.loglik(y, eta)

    def score(self, y: ArrayLike, eta: ArrayLike) -> np.ndarray:
        """The derivative of `loglik` in eta."""
        return self.kernels.score(y, eta)

    def curvature(self, y: ArrayLike, eta: ArrayLike) -> np.ndarray:
        """Minus the second derivative of `loglik` in eta."""
        return self.kernels.curvature(y, eta)

    def deviance(self, y: ArrayLike, eta: ArrayLike) -> np.ndarray:
        """Twice the shortfall of `loglik` from its supremum over the means."""
        return self.kernels.deviance(y, eta)

    def mean(self, eta: ArrayLike) -> np.ndarray:
        return self.kernels.mean(eta)

    def information(self, eta: ArrayLike) -> np.ndarray:
        """The expected curvature."""
        return self.kernels.information(eta)

    def rate(
        self, eta: ArrayLike, eta0: ArrayLike, mu: ArrayLike, truth: Truth | None = None, **row: Any
    ) -> np.ndarray:
        """-log E exp(mu (L(eta) - L(eta0))) for each row, when eta0 is the truth or under `truth`.

        A row may have `weights`, and the model a `dispersion`; both are 1 unless given. A truth
        that is not a family gives the least rate of all that it allows.
        """
        return self._rate(0, eta, eta0, mu, truth, **row)

    def rate_gradient(
        self, eta: ArrayLike, eta0: ArrayLike, mu: ArrayLike, truth: Truth | None = None, **row: Any
    ) -> np.ndarray:
        """The derivative of `rate` in eta."""
        return self._rate(1, eta, eta0, mu, truth, **row)

    def rate_hessian(
        self, eta: ArrayLike, eta0: ArrayLike, mu: ArrayLike, truth: Truth | None = None, **row: Any
    ) -> np.ndarray:
        """The second derivative of `rate` in eta."""
        return self._rate(2, eta, eta0, mu, truth, **row)

    def _rate(
        self,
        order: int,
        eta: ArrayLike,
        eta0: ArrayLike,
        mu: ArrayLike,
        truth: Truth | None,
        *,
        weights: ArrayLike | None = None,
        dispersion: float = 1.0,
    ) -> np.ndarray:
        from symbound.kernels import RATES, stated_rate

        if truth is None and weights is None and dispersion == 1:
            return self.kernels.run(RATES[order], eta, eta0, mu)[0]
        try:
            precisions = np.asarray(1 if weights is None else weights, float)
            if not (np.all((precisions >= 0) & (precisions < np.inf)) and 0 < dispersion < np.inf):
                raise ValueError(
                    "weights must be finite and at least 0, and the dispersion positive"
                )
            if not isinstance(truth, Truth | None):
                raise TypeError(f"truth must be a Truth, not {type(truth).__name__}")
            stated = (truth.means, truth.low, truth.high, truth.scale) if truth else ()
            np.broadcast_shapes(*map(np.shape, (eta, eta0, mu, precisions, *stated)))
        except (TypeError, ValueError) as error:
            raise InputError(f"cannot take the rate: {error}") from None
        if truth is None:
            with np.errstate(all="ignore"):
                rates = self._rate(order, eta, eta0, mu, None) * (precisions / dispersion)
            return np.where(precisions > 0, rates, 0)[()]
        return stated_rate(self.kernels, truth, order, eta, eta0, mu, precisions, dispersion)

    def total_rate(
        self,
        X: Any,
        theta: ArrayLike,
        theta0: ArrayLike,
        mu: float,
        truth: Truth | None = None,
        *,
        dispersion: float = 1.0,
        **rows: Any,
    ) -> TotalRate:
        """The paper's M(theta). Takes `data`, `trials`, `weights` and `offset` as `fit` does."""
        from symbound.fitting import build_design

        design = build_design(self.family, X, None, **rows)
        matrix = design.dense()
        for name, given in (("theta", theta), ("theta0", theta0)):
            if np.shape(given) != matrix.shape[1:]:
                raise InputError(
                    f"{name} needs one value for each of the {matrix.shape[1]} columns"
                )
        eta, eta0 = (matrix @ np.asarray(t, float) + design.offset for t in (theta, theta0))
        if not self.formulas.valid.contains(eta0).all():
            raise InputError(f"theta0 puts eta outside its valid range {self.formulas.valid}")
        value, first, second = (
            self._rate(order, eta, eta0, mu, truth, weights=design.weights, dispersion=dispersion)
            for order in range(3)
        )
        with np.errstate(all="ignore"):
            return TotalRate(float(value.sum()), first @ matrix, (matrix.T * second) @ matrix)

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
        return self._fitter(self.kernels, X, y, data, trials, weights, offset, **options)

    @cached_property
    def _fitter(self) -> Callable[..., Fit]:
        from symbound.fitting.fit import fit_data

        self.formulas.require_values()
        return fit_data

    def fit_many(self, X: Any, Y: ArrayLike, **options: Any) -> Fits:
        """Fit every row of Y at once."""
        from symbound.fitting import fit_many

        self.formulas.require_values()
        return fit_many(self.formulas, self.kernels, X, Y, **options)
