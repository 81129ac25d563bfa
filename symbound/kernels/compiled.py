"""The numeric functions of one model."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from symbound.errors import InputError
from symbound.families import Formulas
from symbound.families.region import between
from symbound.families.symbols import eta, m, y
from symbound.kernels.chain import spellings
from symbound.kernels.compiler import Compiler
from symbound.kernels.printing import load
from symbound.kernels.program import Routine
from symbound.kernels.rates import Rates
from symbound.kernels.runtime import _evaluate
from symbound.kernels.task import TIGHT, Task

RATES = ("rate", "rate_gradient", "rate_hessian")
_FUSED = {"terms": ("loglik", "score", "curvature"), "slope": ("loglik", "score")}


class Routines:
    """The programs of one model, by name. NumPy and C are both printed from these."""

    def __init__(self, formulas: Formulas) -> None:
        self.formulas = formulas
        self.compiler = Compiler(formulas.region)
        self.rates = Rates(formulas, self.compiler)
        self._made: dict[str, Routine] = {}

    def __getitem__(self, name: str) -> Routine:
        if name not in self._made:
            self._made[name] = self._make(name)
        return self._made[name]

    def _make(self, name: str) -> Routine:
        formulas, family = self.formulas, self.formulas.family
        if name in RATES:
            return self.rates.rate(RATES.index(name))
        if name in ("deviance", "contrast"):
            return getattr(self.rates, name)
        if name == "generating":
            return self.rates.geometry.generating
        if name == "tangent":
            return self.rates.in_eta(name, spellings(formulas, "slope", "bend", "information"))
        if name == "residual":
            task = Task(name, ((y - formulas.mean,),), eta, formulas.valid, family.support, TIGHT)
        elif name == "predictor":
            if formulas.predictor is None:
                raise InputError(f"the link {formulas.link} is not monotone, so it has no inverse")
            means = between(family.means.low, family.means.high, True, True)
            task = Task(name, ((formulas.predictor,),), m, means)
        else:
            parts = _FUSED.get(name, (name,))
            task = Task(
                name,
                spellings(formulas, *parts),
                eta,
                formulas.valid,
                family.support if parts[0] in _FUSED["terms"] else None,
                first_outside=-math.inf if parts[0] == "loglik" else math.nan,
                detour=300 if name in _FUSED else 60,
            )
        return self.compiler.routine(task)


class Kernels:
    """Float64 arrays in and out, with broadcasting. Each kernel is built on first use.

    y is on the scale of the mean. Outside the valid eta, `loglik` is -inf, `deviance` and `rate`
    are inf, and the others are NaN.
    """

    def __init__(self, formulas: Formulas) -> None:
        self.formulas = formulas
        self.routines = Routines(formulas)
        self._functions: dict[str, Callable[..., tuple]] = {}

    def __reduce__(self) -> tuple:
        return compile_kernels, (self.formulas,)

    def program(self, name: str) -> Callable[..., tuple]:
        """A routine as it is printed: for flat arrays of one length, and with NumPy's warnings."""
        if (function := self._functions.get(name)) is None:
            self.formulas.require_values()
            function = self._functions[name] = load(self.routines[name])
        return function

    def run(self, name: str, *arguments: ArrayLike) -> list[np.ndarray]:
        """The outputs of a routine."""
        function = self.program(name)
        try:
            return _evaluate(function, *arguments)
        except TypeError, ValueError:
            _check(name, arguments)
            raise

    def loglik(self, y: ArrayLike, eta: ArrayLike) -> np.ndarray:
        return self.run("loglik", y, eta)[0]

    def score(self, y: ArrayLike, eta: ArrayLike) -> np.ndarray:
        return self.run("score", y, eta)[0]

    def curvature(self, y: ArrayLike, eta: ArrayLike) -> np.ndarray:
        return self.run("curvature", y, eta)[0]

    def slope(self, y: ArrayLike, eta: ArrayLike) -> tuple[np.ndarray, ...]:
        """loglik and score, in one pass."""
        return tuple(self.run("slope", y, eta))

    def terms(self, y: ArrayLike, eta: ArrayLike) -> tuple[np.ndarray, ...]:
        """loglik, score and curvature, in one pass."""
        return tuple(self.run("terms", y, eta))

    def deviance(self, y: ArrayLike, eta: ArrayLike) -> np.ndarray:
        """Twice the shortfall of loglik from its supremum over the means."""
        return self.run("deviance", y, eta)[0]

    def information(self, eta: ArrayLike) -> np.ndarray:
        return self.run("information", eta)[0]

    def mean(self, eta: ArrayLike) -> np.ndarray:
        return self.run("mean", eta)[0]

    def variance(self, eta: ArrayLike) -> np.ndarray:
        return self.run("variance", eta)[0]

    def natural(self, eta: ArrayLike) -> np.ndarray:
        return self.run("natural", eta)[0]

    def predictor(self, mean: ArrayLike) -> np.ndarray:
        """The eta that gives this mean."""
        return self.run("predictor", mean)[0]

    def rate(self, eta: ArrayLike, eta0: ArrayLike, mu: ArrayLike) -> np.ndarray:
        return self.run("rate", eta, eta0, mu)[0]

    def rate_gradient(self, eta: ArrayLike, eta0: ArrayLike, mu: ArrayLike) -> np.ndarray:
        return self.run("rate_gradient", eta, eta0, mu)[0]

    def rate_hessian(self, eta: ArrayLike, eta0: ArrayLike, mu: ArrayLike) -> np.ndarray:
        return self.run("rate_hessian", eta, eta0, mu)[0]


def _check(name: str, arguments: tuple[ArrayLike, ...]) -> None:
    try:
        np.broadcast(*(np.asarray(argument, float) for argument in arguments))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} takes numbers or arrays that broadcast: {error}") from None


@lru_cache(maxsize=128)
def compile_kernels(formulas: Formulas) -> Kernels:
    """The kernels of a model."""
    return Kernels(formulas)
