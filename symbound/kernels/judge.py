"""Where a draft is accurate, by its running error bound on a grid."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import sympy as sp

from symbound.families.symbols import y
from symbound.kernels.drafts import Draft
from symbound.kernels.grid import Grid, runs
from symbound.kernels.printing import load
from symbound.kernels.program import Node, Routine, schedule
from symbound.kernels.rounding import error_bounds
from symbound.kernels.task import TIGHT, Task
from symbound.symbolic.inverse import Inverse

if TYPE_CHECKING:
    from symbound.kernels.compiler import Compiler

_FAR = 1e12  # a response so large that only the slope in y counts
_MOST_SINGULAR = 4


class Judge:
    """It is used with NumPy's floating-point warnings turned off."""

    def __init__(self, compiler: Compiler, task: Task, literal: Draft) -> None:
        self._compiler, self._task, self._literal = compiler, task, literal.outputs
        self.inputs = compiler.inputs(*(["y"] if task.support else []), task.symbol.name)
        ends = task.extent.low, task.extent.high
        support = (task.support.low, task.support.high) if task.support else ()
        moving = any(end.free_symbols for end in (*ends, *support))
        self._trials = compiler.trials[:1] if moving else compiler.trials
        # A tight routine may not blame its argument for errors close to an end.
        finite = (float(end) for end in ends if end.is_number and end.is_finite)
        self._origins = [0.0, *(finite if task.tolerance == TIGHT else ())]
        # An affine formula that is accurate at these responses is so at every y.
        limits = compiler.ends(task.support) if task.support else (0, 0)
        self._responses = np.unique(np.clip([0, -1e3, 1e3, -_FAR, _FAR], *limits))[:, None]

    def _run(self, outputs: Sequence[Node], x: np.ndarray) -> list[tuple]:
        """The outputs at x, for each trial of the parameters."""
        function = load(Routine("judged", self.inputs, outputs))
        first = [self._responses] if self._task.support else []
        return [function(*first, x, *map(np.float64, trial)) for trial in self._trials]

    def _value(self, output: Node, x: np.ndarray) -> np.ndarray:
        return self._run([output], x)[0][0]

    @cached_property
    def grid(self) -> Grid:
        """It also crowds where a divisor, a root or the argument of a kink changes sign."""
        ends, symbol = self._compiler.ends(self._task.extent), self._task.symbol
        grid, translate = Grid.over(*ends), self._compiler.translator(symbol)
        roots: list[float] = []
        for suspect in dict.fromkeys(s for f in self._task.formulas for s in _suspects(f)):
            if suspect.has(symbol) and not suspect.has(y) and suspect != symbol:
                value = translate(suspect)
                values, bounds = self._run([value, *error_bounds([value])], grid.points)[0]
                signs = np.sign(values) * (np.abs(values) > bounds)
                for root in grid.roots(signs, partial(self._value, value)):
                    roots += [root] if all(abs(root - other) > 1e-9 for other in roots) else []
        return Grid.over(*ends, sorted(roots, key=abs)[:_MOST_SINGULAR]) if roots else grid

    def tame(self) -> tuple[float, float]:
        """The ordinary range in which no exponential in the literal formulas is extreme."""
        steps = [s for s in schedule(self._literal)[0] if s.op in ("exp", "erfc", "pow")]
        points, weights = self.grid.points, self.grid.weights
        tame = (np.abs(points) < 1e30) & (
            np.minimum(points - points[0], points[-1] - points) > 1e-30
        )
        for values in self._run(steps, points) if steps else ():
            for value in values:
                tame &= (value > 1e-40) & (value < 1e40)
        start, stop = max(runs(tame), key=lambda run: weights[slice(*run)].sum(), default=(0, 1))
        return float(points[start]), float(points[stop - 1])

    @cached_property
    def _references(self) -> list[tuple]:
        return self._run([*self._literal, *error_bounds(self._literal)], self.grid.points)

    def errors(self, draft: Draft, probe: float | None = None) -> np.ndarray:
        """The error in each cell, as a share of |f| + |x f'|, for a draft made at `probe`."""
        program = [draft.identity, *draft.outputs, *draft.parts, *error_bounds(draft.parts)]
        results = self._run(program, np.r_[self.grid.points, self.grid.nudged])
        pairs = zip(results, self._references, strict=True)
        errors = np.max([self._at_points(*pair, probe) for pair in pairs], axis=0)
        return np.maximum(errors[:-1], errors[1:])

    def _at_points(self, results: tuple, reference: tuple, probe: float | None) -> np.ndarray:
        grid, tolerance, count = self.grid, self._task.tolerance, len(self._literal)
        shape = len(self._responses), 2 * grid.points.size
        (holds, _), *rest = (np.hsplit(np.broadcast_to(value, shape), 2) for value in results)
        broken, parts = ~holds[0], rest[count:]
        for (value, _), literal, bound in zip(rest, reference, reference[count:], strict=False):
            size = np.abs(literal)  # no draft may contradict the literal formula where that is sure
            differs = np.abs(value - literal) > 1e-6 * size + 1e3 * bound + 1e-290
            broken |= (differs & (bound < 1e-6 * size)).any(axis=0)

        errors, overflowing = np.where(broken, np.inf, np.zeros((2, grid.points.size)))
        faults = np.zeros(grid.points.size)
        far = np.abs(self._responses[:, 0]) == _FAR
        for (value, nudged), (bound, _) in zip(parts, parts[len(parts) // 2 :], strict=False):
            if value.strides[0] == 0:  # the same for every y
                value, nudged, bound = value[:1], nudged[:1], bound[:1]
            found = grid.errors(value, nudged, bound, self._origins)
            if len(found) > 1:  # such a response may ask for more, but never decides between faults
                found[far] = np.minimum(found[far], 1.01 * tolerance)
            errors = np.maximum(errors, found.max(axis=0))
            if probe is not None:
                found[_overflows(value)] = 0
                overflowing = np.maximum(overflowing, found.max(axis=0))
                faults += found.max(axis=0) > 40 * tolerance
        if probe is None:
            return errors

        place = int(np.searchsorted(grid.points, probe))
        for start, stop in runs(overflowing <= tolerance):
            if start < place < stop:  # around the probe, an infinite value is a true overflow
                errors[start:stop] = overflowing[start:stop]
        # Where nothing is accurate, the best guess is a formula that was made for that side, with
        # the fewest parts in doubt.
        doubt = (1e-9 if errors[place] <= tolerance else 3e-9) * 4.0 ** np.minimum(faults, 7)
        return np.where(grid.outward(place) & ~broken, np.minimum(errors, doubt), errors)


def _overflows(values: np.ndarray) -> np.ndarray:
    """Which values are infinities that the finite ones beside them lead up to."""
    found = np.zeros(values.shape, bool)
    for row, size in zip(found, np.abs(values), strict=True):
        for start, stop in runs(np.isinf(size)):
            row[start:stop] = not np.any(size[max(start - 1, 0) : stop + 1] < 1e150)
    return found


def _suspects(formula: sp.Expr) -> Iterator[sp.Expr]:
    """The parts of a formula at whose zeros it may be singular."""
    traversal = sp.preorder_traversal(formula)
    for part in traversal:
        if isinstance(part, sp.Lambda):
            traversal.skip()
        elif isinstance(part, Inverse):
            yield part
        elif isinstance(part, sp.Rel):
            yield part.lhs - part.rhs
        elif isinstance(part, sp.Abs | sp.sign | sp.Heaviside | sp.log):
            yield part.args[0]
        elif part.is_Pow and not (part.exp.is_Integer and part.exp > 0) and not part.has(Inverse):
            yield part.base
