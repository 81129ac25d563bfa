"""A model of your own, given by formulas. Its data may be dependent."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from symbound.bounds.theorems.bound import EPSILON, RHO, S, finite, number
from symbound.bounds.theorems.regions import Region
from symbound.errors import InputError
from symbound.symbolic.parser import parse_expression, symbol

MAX_PARAMETERS = 4  # the cost of a proof over a box grows exponentially with its dimension


@dataclass(frozen=True)
class Process:
    """A random field 𝓛(θ) = scale·L(θ) on the box Θ = `region`, which is {name: range}.

    `rate` is M(θ, θ₀) = −log E exp{𝓛(θ) − 𝓛(θ₀)}, or any lower bound on it. `variance` is V(θ): one
    formula, or a square list of them. `theta0` lists the target. `cumulant` is log E exp{hᵀ∇ζ(θ)},
    or any upper bound on it, in the parameters and h (h1, h2, ... for several); with it (ED) is
    proved for `lambda_star`, and without it assumed. `linear` is as in `Setting`.
    """

    rate: Any
    variance: Any
    region: Any
    theta0: Any
    lambda_star: Any
    cumulant: Any = None
    scale: Any = 1
    linear: bool = False

    def __post_init__(self) -> None:
        region = Region.parse(self.region)
        object.__setattr__(self, "region", region)
        names, p = region.symbols, len(region.symbols)
        if p > MAX_PARAMETERS:
            raise InputError(f"a Process has at most {MAX_PARAMETERS} parameters; state a Setting")
        if taken := set(names) & {RHO, EPSILON, S, *self.directions}:
            raise InputError(f"the name {taken.pop()} is reserved; give the parameter another")
        entries = np.atleast_2d(np.array(self.variance, dtype=object))
        if entries.shape != (p, p):
            raise InputError(f"variance must be a {p} by {p} matrix")
        cumulant = self.cumulant
        if cumulant is not None:
            cumulant = self.formula(cumulant, "cumulant", *self.directions)
        parsed = {
            "rate": self.formula(self.rate, "rate"),
            "variance": sp.ImmutableMatrix(
                p, p, [self.formula(v, "variance") for v in entries.flat]
            ),
            "theta0": self.point(self.theta0, "theta0"),
            "lambda_star": parse_expression(self.lambda_star),
            "cumulant": cumulant,
            "scale": number(self.scale, "scale"),
        }
        for name, value in parsed.items():
            object.__setattr__(self, name, value)
        if not self.variance.is_symmetric(simplify=False):
            raise InputError("variance must be symmetric")
        if not (self.lambda_star.is_number and self.lambda_star > 0 and self.scale > 0):
            raise InputError("lambda_star and scale must be positive numbers")
        if (at_target := self.rate.xreplace(self.target)).is_positive:
            raise InputError(f"a rate function vanishes at theta0, but this one is {at_target}")

    @property
    def directions(self) -> tuple[sp.Symbol, ...]:
        """The arguments h of the cumulant function."""
        p = len(self.region.symbols)
        return (symbol("h"),) if p == 1 else tuple(symbol(f"h{j + 1}") for j in range(p))

    @property
    def target(self) -> dict[sp.Symbol, sp.Expr]:
        """θ₀, by parameter."""
        return dict(zip(self.region.symbols, self.theta0, strict=True))

    def formula(self, source: Any, what: str, *others: sp.Symbol) -> sp.Expr:
        """A formula in the parameters and `others` alone."""
        parsed = finite(source, what)
        if unknown := parsed.free_symbols - {*self.region.symbols, *others}:
            raise InputError(f"{what} uses {min(map(str, unknown))}, which is not a parameter")
        return parsed

    def point(self, source: Any, what: str) -> tuple[sp.Expr, ...]:
        """A point of the region, given as a number, a list or {name: value}."""
        names = list(self.region.where)
        if isinstance(source, Mapping) and set(source) == set(names):
            source = [source[name] for name in names]
        values = np.array(source, dtype=object).ravel()
        if values.shape != (len(names),):
            raise InputError(f"{what} needs one value for each of {', '.join(names)}")
        point = tuple(number(value, what) for value in values)
        if not self.region.contains(point):
            raise InputError(f"{what} is not in the region {self.region}")
        return point

    def distance(self, variance: sp.Matrix) -> sp.Expr:
        """|u| = |√V*(θ − θ₀)|, for V* = variance."""
        step = sp.Matrix([name - centre for name, centre in self.target.items()])
        lower, diagonal = variance.LDLdecomposition(hermitian=False)  # a sum of squares
        return sp.sqrt(sum(diagonal[j, j] * x**2 for j, x in enumerate(lower.T * step)))

    def inradius(self, variance: sp.Matrix) -> sp.Expr:
        """The largest R with the ball |u| < R inside Θ."""
        rows = zip(self.region.ranges, self.theta0, variance.inv().diagonal(), strict=True)
        return sp.Min(*(sp.Min(r.high - x, x - r.low) / sp.sqrt(width) for r, x, width in rows))
