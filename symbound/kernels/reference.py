"""True values of formulas, from Arb at adaptive precision."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import sympy as sp
from flint import arb, ctx

from symbound.kernels.balls import Unstable, evaluate, exact_value
from symbound.kernels.compiler import Compiler
from symbound.kernels.inversion import InvertingRewriter
from symbound.kernels.rewriting import BITS
from symbound.symbolic.inverse import Inverse

GOOD_BITS = 80
_PRECISIONS = (64, 128, 256, 512, 1024, 2048, 4096)


def true_value(formula: sp.Expr, point: Mapping[sp.Symbol, sp.Expr], compiler: Compiler) -> arb:
    """The value to GOOD_BITS, or NaN.

    Numerical roots are refined by Newton's method in Arb, until the value has stopped changing.
    """
    formula, roots = _name_roots(formula)
    if not roots:
        return evaluate(formula, point, GOOD_BITS)
    at, previous = dict(point), arb.nan()
    try:
        for name, root in roots:
            with ctx.workprec(BITS), np.errstate(all="ignore"):
                probe = {symbol: float(value) for symbol, value in at.items() if root.has(symbol)}
                at[name] = exact_value(InvertingRewriter(compiler, probe).form(root).value)
        for bits in _PRECISIONS:
            with ctx.workprec(2 * bits + 64):
                for name, root in roots:
                    at[name] -= exact_value(_newton_step(name, root, at, bits))
                value = evaluate(formula, at, GOOD_BITS + 8)
                if abs(value - previous) < abs(value) * 2.0**-GOOD_BITS:
                    return value
            previous = value
    except Unstable:
        pass
    return arb.nan()


def _newton_step(name: sp.Symbol, root: Inverse, at: Mapping, bits: int) -> arb:
    residual, slope = (evaluate(part, at, bits) for part in _equation(name, root))
    return residual.mid() / slope.mid()


@lru_cache(maxsize=64)
def _equation(name: sp.Symbol, root: Inverse) -> tuple[sp.Expr, sp.Expr]:
    function, _, _, x = root.args
    return function(name) - x, function(name).diff(name)


@lru_cache(maxsize=64)
def _name_roots(formula: sp.Expr) -> tuple[sp.Expr, tuple[tuple[sp.Symbol, Inverse], ...]]:
    """The formula with a symbol for each root, and the roots, the inner ones first."""
    roots = []
    while root := next(
        (r for r in sp.postorder_traversal(formula) if isinstance(r, Inverse)), None
    ):
        roots.append((name := sp.Dummy("root", real=True), root))
        formula = formula.xreplace({root: name})
    return formula, tuple(roots)
