"""What a routine is asked to compute, and how well."""

import math
from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from symbound.symbolic.inverse import Inverse
from symbound.symbolic.ranges import Range

TOLERANCE = 2.5e-13  # for the error bound, as a share of |f| + |x f'|
TIGHT = 2e-14  # for a routine whose values go on into a difference or an equation


@dataclass(frozen=True)
class Task:
    """Formulas in `symbol`, in one or more equal spellings. With a `support` they are affine in y,
    which is then the first input."""

    name: str
    spellings: tuple[tuple[sp.Expr, ...], ...]
    symbol: sp.Symbol
    extent: Range
    support: Range | None = None
    tolerance: float = TOLERANCE
    first_outside: float = math.nan  # the first output outside the extent; the others are NaN
    detour: float = 60  # the cost of a value that is not ordinary, in the units of `Operation`

    @property
    def formulas(self) -> tuple[sp.Expr, ...]:
        return self.spellings[0]

    @cached_property
    def has_root(self) -> bool:
        return any(formula.has(Inverse) for formula in self.formulas)
