"""The search for good tuning constants. Nothing rests on it: `Bound.at` verifies its answer."""

import math
from collections.abc import Callable

import numpy as np
import sympy as sp
from flint import arb, ctx
from scipy.optimize import minimize

from symbound.bounds.theorems.bound import Bound
from symbound.constants.balls import Special, evaluate
from symbound.errors import InputError, NotCertified, SymboundError

_INFEASIBLE = 1e4  # above the asinh of every float, so any feasible point beats any other
_Point = dict[sp.Symbol, str]


def best_values(bound: Bound) -> dict[str, str]:
    """Short decimals for the free tuning constants, searched among the positive numbers."""
    fractions = {r.smaller for r in bound.requirements if r.larger == 1}
    free = bound.free
    if sizes := [n.args[0] for n in bound.formula.atoms(Special) if n.args[0].is_Symbol]:
        raise InputError(f"fix the dimension {sizes[0]} with `at` first")

    def point(position: np.ndarray, digits: int = 12) -> _Point:
        sizes = np.exp(np.clip(position, -60, 60))
        return {
            name: f"{size / (1 + size) if name in fractions else size:.{digits}g}"
            for name, size in zip(free, sizes, strict=True)
        }

    with ctx.workprec(64):
        cost = _cost(bound)
        position, least = _descend(lambda x: cost(point(x)), len(free))
        if least >= _INFEASIBLE:
            try:
                bound.at(**{name.name: text for name, text in point(position, 4).items()})
            except NotCertified as error:
                raise NotCertified(f"the search found no valid tuning constants; {error}") from None
        short = (point(position, digits) for digits in (3, 4, 5, 6, 8, 10, 12))
        good = least + 1e-7 * abs(least)
        best = next(values for values in short if cost(values) <= good)
        for name in free:
            if float(best[name]) < 1e-6 and cost(best | {name: "0"}) <= good:
                best[name] = "0"
    return {name.name: text for name, text in best.items()}


def _cost(bound: Bound) -> Callable[[_Point], float]:
    """The bound on a tame scale; where side conditions fail, a high cost rising with the gap."""
    target = bound.formula
    tail = any(isinstance(factor, sp.exp) for factor in sp.Mul.make_args(target))  # may underflow
    slacks = [(r.slack.xreplace(dict(bound.values)), r.strict) for r in bound.requirements]
    slacks = [(slack, strict) for slack, strict in slacks if slack.free_symbols]
    known = {node: evaluate(node) for node in target.atoms(Special) if not node.free_symbols}

    def cost(point: _Point) -> float:
        values = known | {name: arb(text) for name, text in point.items()}
        try:
            for rank, (slack, strict) in enumerate(slacks):
                ball = evaluate(slack, values, rough=True)
                if not (ball > 0 if strict else ball >= 0):
                    gap = float((-ball).asinh()) if ball.is_finite() else _INFEASIBLE
                    return 2 * _INFEASIBLE * (len(slacks) - rank) + gap
            ball = evaluate(target, values, rough=True)
            value = float((ball.log() if tail else ball).asinh())
        except SymboundError:
            value = math.nan
        if not math.isfinite(value):
            return _INFEASIBLE
        return value if bound.side == "upper" else -value

    return cost


def _descend(cost: Callable[[np.ndarray], float], size: int) -> tuple[np.ndarray, float]:
    """Nelder–Mead from the best of a fixed scatter, restarted: it stalls along a side condition."""
    rng = np.random.default_rng(0)
    position = min([np.zeros(size), *rng.normal(0, 2, (20 * size, size))], key=cost)
    least = math.inf
    for _ in range(8):
        steps = np.linalg.qr(rng.normal(size=(size, size)))[0]
        simplex = np.vstack([position, position + steps])
        options = {"initial_simplex": simplex, "xatol": 1e-4, "fatol": 1e-9}
        result = minimize(cost, position, method="Nelder-Mead", options=options)
        position, least, gain = result.x, result.fun, least - result.fun
        if gain < 1e-7:
            break
    return position, least
