"""The error of a model's kernels, measured against Arb at adaptive precision."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import sympy as sp
from flint import arb, ctx

from symbound.families import Formulas
from symbound.families.symbols import eta, eta0, mu, y
from symbound.kernels.compiled import Routines
from symbound.kernels.printing import load
from symbound.kernels.reference import GOOD_BITS, true_value
from symbound.kernels.runtime import _evaluate
from symbound.symbolic.ranges import Range

SMALLEST, LARGEST = 1e-12, 700.0  # the sizes of eta that are measured
MARGIN = 1e-4
_NUDGE = sp.Rational(1, 2**60)


@dataclass(frozen=True)
class Accuracy:
    """The worst error of a kernel over `points` values that are normal floats.

    For a rate it is relative. Otherwise it is a share of |f| + |eta df/deta|, to which |y df/dy| is
    added unless y is an end of the support. Arb gave no value at `skipped` further points.
    """

    kernel: str
    error: float
    at: tuple[float, ...]
    points: int
    skipped: int
    sizes: tuple[float, float]  # the least and the largest |eta| among the points


def measure(routines: Routines, kernel: str, count: int = 24, seed: int = 0) -> Accuracy:
    """Compare a kernel with its formula at about `count` values of eta."""
    formulas, trial = routines.formulas, routines.formulas.region.points[0]
    formula = getattr(formulas, kernel).xreplace(trial)
    rng = np.random.default_rng(seed)
    ends = routines.compiler.ends(formulas.valid)
    if kernel.startswith("rate"):
        ends = _trimmed(formulas.valid, *ends)
    etas = _spread(*ends, count, rng)
    if kernel.startswith("rate"):
        points = [dict(zip((eta, eta0, mu), p, strict=True)) for p in _pairs(etas, *ends, rng)]
        loose: list[list[sp.Symbol]] = [[] for _ in points]
    else:
        responses = _responses(formulas, rng) if kernel in ("loglik", "score", "curvature") else {}
        cases = list(product(responses.items() or [(None, True)], etas))
        points = [({eta: x} if r is None else {y: r, eta: x}) for (r, _), x in cases]
        loose = [[eta] if at_end else [eta, y] for (_, at_end), _ in cases]
    columns = np.array([list(point.values()) for point in points]).T
    values, *_ = _evaluate(load(routines[kernel]), *columns, *routines.compiler.trial.values())
    reference = partial(true_value, formula, compiler=routines.compiler)
    errors = [_error(reference, *case) for case in zip(points, values, loose, strict=True)]
    judged = [(e, point) for e, point in zip(errors, points, strict=True) if e is not None]
    found = [(e, point) for e, point in judged if not math.isnan(e)]
    error, at = max(((e, tuple(point.values())) for e, point in found), default=(0.0, ()))
    sizes = [abs(point[eta]) for _, point in found] or [math.nan]
    return Accuracy(
        kernel, error, at, len(found), len(judged) - len(found), (min(sizes), max(sizes))
    )


def _error(
    reference: Callable[[Mapping], arb],
    floats: Mapping[sp.Symbol, float],
    value: float,
    loose: list[sp.Symbol],
) -> float | None:
    """NaN if Arb has no value, and None if the true value is not a normal float."""
    point = {name: sp.Rational(number) for name, number in floats.items()}
    truth = reference(point)
    if abs(truth) < np.finfo(float).tiny or abs(truth) > np.finfo(float).max:
        return None
    if not truth.rel_accuracy_bits() >= GOOD_BITS:
        return math.nan
    if not math.isfinite(value):
        return math.inf
    with ctx.workprec(2 * GOOD_BITS):
        miss, scale = abs(truth - arb(float(value))), abs(truth)
        for name in loose if miss > 2e-15 * scale else ():
            moved = {**point, name: point[name] * (1 - _NUDGE)}
            if (change := abs(reference(moved) - truth)).is_finite():
                scale += change * _NUDGE.q
        return float(miss / scale)


def irrational_ends(valid: Range) -> list[sp.Expr]:
    return [e for e in (valid.low, valid.high) if e not in (sp.oo, -sp.oo) and not e.is_Rational]


def _trimmed(valid: Range, low: float, high: float) -> tuple[float, float]:
    """The range less MARGIN at an irrational end, whose own rounding the rate would magnify."""
    margins = [MARGIN * (end in irrational_ends(valid)) for end in (valid.low, valid.high)]
    return low + margins[0], high - margins[1]


def _spread(low: float, high: float, count: int, rng: np.random.Generator) -> list[float]:
    """Values of eta in (low, high): tiny, ordinary and large ones, and some close to the ends."""
    share = max(count // 6, 1)
    bands = ((SMALLEST, 0.1), (0.1, 10), (10, LARGEST))
    steps = (np.arange(share) + rng.random(share)) / share
    sizes = np.concatenate([[SMALLEST, LARGEST], *(a * (b / a) ** steps for a, b in bands)])
    steps = np.r_[sizes, -sizes]
    near_ends = [end + steps * max(abs(end), 1) for end in (low, high) if math.isfinite(end)]
    points = np.unique(np.r_[steps, *near_ends])
    points = points[(low < points) & (points < high)]
    wanted = points[np.abs(points) <= LARGEST]
    return (wanted if wanted.size else points).tolist()


def _pairs(
    etas: list[float], low: float, high: float, rng: np.random.Generator
) -> Iterator[tuple[float, float, float]]:
    for target in etas:
        steps = rng.choice([-1, 1], 3) * 10 ** rng.uniform([-12, -5, -1], [-5, -1, 1])
        for other in (*(target + steps), rng.choice(etas)):
            share = rng.choice([rng.random(), 0.5, 1e-6, 1 - 1e-6], p=[0.6, 0.2, 0.1, 0.1])
            if low < other < high and other != target:
                yield float(other), target, float(share)


def _responses(formulas: Formulas, rng: np.random.Generator) -> dict[float, bool]:
    """Responses, and whether each is an end of the support."""
    support, trial = formulas.family.support, formulas.region.points[0]
    low, high = (float(end.xreplace(trial)) for end in (support.low, support.high))
    ends = {low: support.low_closed, high: support.high_closed}
    start = low if math.isfinite(low) else min(high, 5) - 10
    inner = [start + min(high - start, 10) * rng.random(), *([0.0] if low < 0 < high else [])]
    return dict.fromkeys(inner, False) | {end: True for end, closed in ends.items() if closed}
