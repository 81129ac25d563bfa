"""The numeric functions of one model."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import sympy as sp

y, m, eta, eta0, mu = sp.symbols("y m eta eta0 mu", real=True)


def _plain(arguments: tuple, expression: sp.Expr) -> Callable:
    function = sp.lambdify(arguments, expression, ["scipy", "numpy"], cse=True)

    def kernel(*values: Any) -> np.ndarray:
        arrays = np.broadcast_arrays(*(np.asarray(value, dtype=float) for value in values))
        with np.errstate(all="ignore"):
            return function(*arrays) + np.zeros(arrays[0].shape)

    return kernel


class Kernels:
    """Float64 arrays in and out, with broadcasting; y is on the mean scale."""

    def __init__(self, formulas: Any) -> None:
        self.formulas = formulas

    def __reduce__(self) -> tuple:
        return compile_kernels, (self.formulas,)

    def __getattr__(self, name: str) -> Callable:
        arguments = {
            **dict.fromkeys(("score", "curvature"), (y, eta)),
            **dict.fromkeys(("information", "mean", "variance", "natural"), (eta,)),
            **dict.fromkeys(("rate", "rate_gradient", "rate_hessian"), (eta, eta0, mu)),
            "predictor": (m,),
        }
        if name not in arguments:
            raise AttributeError(name)
        kernel = self.__dict__[name] = _plain(arguments[name], getattr(self.formulas, name))
        return kernel

    @cached_property
    def loglik(self) -> Callable:
        plain = _plain((y, eta), self.formulas.loglik)
        valid = self.formulas.valid
        return lambda y, eta: np.where(valid.contains(np.asarray(eta)), plain(y, eta), -np.inf)

    @cached_property
    def deviance(self) -> Callable:
        saturated = _plain((y,), self.formulas.saturated)
        return lambda y, eta: 2 * (np.nan_to_num(saturated(y)) - self.loglik(y, eta))

    def slope(self, y: Any, eta: Any) -> tuple:
        return self.loglik(y, eta), self.score(y, eta)

    def terms(self, y: Any, eta: Any) -> tuple:
        return self.loglik(y, eta), self.score(y, eta), self.curvature(y, eta)


@lru_cache(maxsize=128)
def compile_kernels(formulas: Any) -> Kernels:
    """The kernels of a model; each is built on first use."""
    return Kernels(formulas)
