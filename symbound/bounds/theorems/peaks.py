"""The highest point of a user's penalty above a quadratic rate, as a function of its constants."""

from functools import lru_cache

import numpy as np
import sympy as sp
from flint import arb

from symbound.bounds.theorems.regions import Region, shortened
from symbound.constants.balls import Special, evaluate
from symbound.proofs.enclosures import enclose_point, round_up
from symbound.symbolic.parser import symbol

x = symbol("x")


class Peak(Special):
    """Peak(f, c, r) is a proved upper bound on the supremum of f(x) − (c·x² − r)₊ over x ≥ 0."""

    @staticmethod
    def ball(height: sp.Lambda, c: arb | int, r: arb | int) -> arb:
        return evaluate(_peak(height, arb(c), arb(r)))

    @classmethod
    def estimate(cls, height: sp.Lambda, c: arb | int, r: arb | int) -> arb:
        points, heights = _samples(height)
        return arb((heights - np.maximum(float(c) * points**2 - float(r), 0)).max())

    def closed_form(self, expand: bool) -> sp.Expr:
        height, c, r = self.args
        return self if self.free_symbols else _peak(height, evaluate(c), evaluate(r))


def _peak(height: sp.Lambda, c: arb, r: arb) -> sp.Expr:
    """The supremum falls with c and rises with r, so both can be rounded to short decimals."""
    return _proved_peak(height, -shortened(round_up(-c)), shortened(round_up(r)))


@lru_cache(maxsize=256)
def _proved_peak(height: sp.Lambda, c: sp.Expr, r: sp.Expr) -> sp.Expr:
    above = sp.Max(c * x**2 - r, 0)
    return Region.parse({"x": "[0, oo)"}).greatest(height(x) - above, "pen - a^2 |u|^2")


@lru_cache(maxsize=64)
def _samples(height: sp.Lambda) -> tuple[np.ndarray, np.ndarray]:
    points, formula = np.geomspace(1e-4, 1e8, 2000), height(x)
    return points, np.array([float(enclose_point(formula, {x: float(p)}, 30)) for p in points])
