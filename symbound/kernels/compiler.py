"""One routine for a few formulas in one variable, right to the last digits all over its range.

Equal formulas are made by rewriting at probes, and a running error bound on a grid says where each
is accurate. The cheapest that serves ordinary values is tried first. The others, made only when
they are first needed, share out the rest of the range.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial, reduce
from itertools import product

import numpy as np
import sympy as sp
from flint import arb, ctx

from symbound.families.region import Region, between
from symbound.families.symbols import y
from symbound.kernels.emission import Emitter, Style
from symbound.kernels.grid import Grid, assign, runs
from symbound.kernels.inversion import InvertingRewriter
from symbound.kernels.operations import OPERATIONS
from symbound.kernels.printing import NumpyPrinter, load
from symbound.kernels.program import (
    Node,
    Routine,
    apply,
    attempt,
    every,
    piecewise,
    schedule,
    variable,
    weigh,
    where,
    within,
)
from symbound.kernels.rewriting import BITS
from symbound.kernels.rounding import ROUNDING, error_bounds
from symbound.kernels.series import Table, Unstable, exact_value, interpolate
from symbound.kernels.translation import Translator
from symbound.symbolic.inverse import Inverse
from symbound.symbolic.ranges import Range
from symbound.symbolic.timelimit import time_limit

TOLERANCE = 2.5e-13  # for the error bound, as a share of |f| + |x f'|
TIGHT = 2e-14  # for a routine whose values go on into a difference or an equation
_MOST_PROBES = 14
_FAR = 1e12  # a response so large that only the slope in y counts
_SECONDS = 60

# Outputs, where they equal the formulas, and the parts whose errors are to be judged.
_Draft = tuple[Sequence[Node], Node, Sequence[Node]]


class Compiler:
    """Makes the routines of one model. Its parameters take trial values while formulas are judged."""

    def __init__(self, region: Region) -> None:
        self.region = region
        self.trial = {name: float(value) for name, value in region.points[0].items()}
        self.parameters = {
            name: variable(f"p_{name}" if _is_plain(name.name) else f"p{index}")
            for index, name in enumerate(self.trial)
        }
        self.ends: dict[tuple, tuple[Node, Node]] = {}
        self._inner: dict[tuple, Routine] = {}

    def inputs(self, *names: str) -> tuple[Node, ...]:
        return (*map(variable, names), *self.parameters.values())

    def number(self, expression: sp.Expr) -> float:
        return float(expression.xreplace(self.region.points[0]))

    def translator(self, *symbols: sp.Symbol) -> Translator:
        inputs = {symbol: variable(symbol.name) for symbol in symbols}
        return Translator(inputs | self.parameters, self.inner)

    def inside(self, x: Node, extent: Range) -> Node:
        if not extent.low.free_symbols | extent.high.free_symbols:
            low, high = extent.floats()
            if math.isfinite(low) and not extent.low_closed:
                low = math.nextafter(low, math.inf)
            if math.isfinite(high) and not extent.high_closed:
                high = math.nextafter(high, -math.inf)
            return within(x, low, high)
        low, high = map(self.translator(), (extent.low, extent.high))
        above, below = x >= low if extent.low_closed else x > low, x < high
        return above & (x <= high if extent.high_closed else below)

    def inner(self, function: sp.Lambda, low: sp.Expr, high: sp.Expr) -> Routine:
        """The routine of the function in an `Inverse` or a `Part`."""
        if (key := (function, low, high)) not in self._inner:
            t = sp.Dummy("x", real=True)
            task = Task("inner", ((function(t),),), t, between(low, high), tolerance=TIGHT)
            self._inner[key] = self.routine(task)
        return self._inner[key]

    def routine(self, task: Task) -> Routine:
        return _Search(self, task).routine

    def tame(self, task: Task) -> tuple[float, float]:
        return _Search(self, task).tame()


def _is_plain(name: str) -> bool:
    return name.isascii() and name.isidentifier()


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


@dataclass(frozen=True, eq=False)
class _Candidate:
    outputs: tuple[Node, ...]
    identity: Node  # where the outputs equal the formulas
    errors: np.ndarray  # in each cell


class _Search:
    def __init__(self, compiler: Compiler, task: Task) -> None:
        self.compiler, self.task = compiler, task
        self.x = variable(task.symbol.name)
        self.inputs = compiler.inputs(*(["y"] if task.support else []), task.symbol.name)
        self.valid = compiler.inside(self.x, task.extent)
        self._has_root = any(formula.has(Inverse) for formula in task.formulas)
        self.routine = Routine(task.name, self.inputs, self._build, len(task.formulas))

    def _build(self) -> Sequence[Node]:
        with self._searching():
            options = [(c, self._stretches(c)) for c in self._ordinary_candidates()]
            chosen, stretches = min(options, key=lambda option: self._cost(*option))
        name, size = self.task.name, self.routine.size
        condition = self.valid & self._within(stretches)
        if self.compiler.parameters:
            condition &= chosen.identity
        first = Routine(f"{name}_ordinary", self.inputs, (condition, *chosen.outputs))
        others = [candidate for candidate, _ in options]
        rest = Routine(
            f"{name}_elsewhere", self.inputs, lambda: self._rest(others, stretches), size
        )
        return attempt(first, rest)

    def tame(self) -> tuple[float, float]:
        """The ordinary range in which no exponential in the literal formulas is extreme."""
        steps = [s for s in schedule(self._literal)[0] if s.op in ("exp", "erfc", "pow")]
        with self._searching():
            points = self.grid.points
            tame = np.abs(points) < 1e30
            for value in self._run(Routine("tame", self.inputs, steps), points) if steps else ():
                tame &= (value > 1e-40) & (value < 1e40)
        weights = self.grid.weights
        start, stop = max(runs(tame), key=lambda run: weights[slice(*run)].sum(), default=(0, 1))
        return float(points[start]), float(points[stop - 1])

    def _searching(self) -> ExitStack:
        stack = ExitStack()
        stack.enter_context(time_limit(_SECONDS, f"finding stable formulas for {self.task.name}"))
        stack.enter_context(ctx.workprec(BITS))
        stack.enter_context(np.errstate(all="ignore"))
        return stack

    @cached_property
    def _literal(self) -> tuple[Node, ...]:
        translate = self.compiler.translator(y, self.task.symbol)
        return tuple(map(translate, self.task.formulas))

    @cached_property
    def grid(self) -> Grid:
        """It also crowds where a divisor or the argument of a kink or an inverse changes sign."""
        ends = [self.compiler.number(end) for end in (self.task.extent.low, self.task.extent.high)]
        grid, symbol = Grid.over(*ends), self.task.symbol
        suspects: dict[sp.Expr, None] = {}
        for formula in self.task.formulas:
            for part in _outside_lambdas(formula):
                if (
                    part.is_Pow
                    and not part.base.has(Inverse)
                    and not (part.exp.is_Integer and part.exp > 0)
                ):
                    suspects[part.base] = None
                elif isinstance(part, sp.Abs | sp.sign | sp.Heaviside | sp.log | sp.Rel):
                    suspects[part.lhs - part.rhs if isinstance(part, sp.Rel) else part.args[0]] = (
                        None
                    )
                elif isinstance(part, Inverse):
                    suspects[part] = None
        translate, roots = self.compiler.translator(symbol), []
        for suspect in suspects:
            if suspect.has(symbol) and not suspect.has(y) and suspect != symbol:
                value = translate(suspect)
                (bound,) = error_bounds([value])
                routine = Routine("sign", self.inputs, [value, bound])
                roots += self._roots(grid, routine)
        distinct = [r for k, r in enumerate(roots) if all(abs(r - s) > 1e-9 for s in roots[:k])]
        return Grid.over(*ends, sorted(distinct, key=abs)[:4]) if roots else grid

    def _roots(self, grid: Grid, routine: Routine) -> list[float]:
        def function(x: np.ndarray) -> np.ndarray:
            value, bound = self._run(routine, x)
            return np.where(np.abs(value) > bound, value, 0) if x is grid.points else value

        return grid.roots(function)

    def _run(self, routine: Routine, x: np.ndarray) -> tuple:
        first = [self._responses] if self.task.support else []
        return load(routine)(*first, x, *map(np.float64, self.compiler.trial.values()))

    @cached_property
    def _origins(self) -> list[float]:
        """A tight routine may not blame its argument for errors close to an end that is a float."""
        ends = (self.task.extent.low, self.task.extent.high) if self.task.tolerance == TIGHT else ()
        return [0.0, *(float(e) for e in ends if e.is_Rational and sp.Rational(float(e)) == e)]

    @cached_property
    def _responses(self) -> np.ndarray:
        """A column of y. An affine formula that is accurate at these is so at every y."""
        assert self.task.support
        ends = [
            self.compiler.number(end) for end in (self.task.support.low, self.task.support.high)
        ]
        return np.unique(np.clip([0, -1e3, 1e3, -_FAR, _FAR], *ends))[:, None]

    @cached_property
    def _reference(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The literal formulas and their error bounds. No candidate may contradict them."""
        routine = Routine("literal", self.inputs, [*self._literal, *error_bounds(self._literal)])
        found = self._run(routine, np.r_[self.grid.points, self.grid.nudged])
        return list(zip(found[: len(self._literal)], found[len(self._literal) :], strict=True))

    def _assess(
        self, outputs: Sequence[Node], identity: Node, checks: Sequence[Node], probe: float | None
    ) -> _Candidate:
        """Around a `probe`, an infinite value is taken for a true overflow."""
        grid, count = self.grid, self.grid.points.size
        bounds = error_bounds(checks)
        routine = Routine("assess", self.inputs, [identity, *checks, *bounds, *outputs])
        holds, *results = self._run(routine, np.r_[grid.points, grid.nudged])
        for value, (literal, bound) in zip(results[-len(outputs) :], self._reference, strict=True):
            differs = (np.abs(value - literal) > 1e-6 * np.abs(literal) + 1e3 * bound + 1e-290) & (
                bound < 1e-6 * np.abs(literal)
            )
            holds = holds & ~np.atleast_2d(differs).any(axis=0)
        errors, overflowing = np.zeros((2, count))
        for value, bound in zip(results[: len(checks)], results[len(checks) :], strict=False):
            value, bound, _ = np.broadcast_arrays(value, bound, np.empty((1, 2 * count)))
            found = grid.errors(value[:, :count], value[:, count:], bound[:, :count], self._origins)
            if len(found) > 1:  # such a response may ask for more, but never decides between faults
                far = np.abs(self._responses[:, 0]) == _FAR
                found[far] = np.minimum(found[far], 1.01 * self.task.tolerance)
            errors = np.maximum(errors, found.max(axis=0))
            overflowing = np.maximum(
                overflowing, np.where(_overflows(value[:, :count]), 0, found).max(axis=0)
            )
        broken = ~np.broadcast_to(holds, 2 * count)[:count]
        errors[broken] = overflowing[broken] = np.inf
        if probe is not None:
            for start, stop in runs(overflowing <= self.task.tolerance):
                if grid.points[start] <= probe <= grid.points[stop - 1]:
                    errors[start:stop] = overflowing[start:stop]
            # Where nothing is accurate, the formula made for that side is the best guess.
            place = int(np.searchsorted(grid.points, probe))
            doubt = 1e-6 if errors[place] <= self.task.tolerance else 1e-5
            outward = grid.outward(place) & ~broken
            errors[outward] = np.minimum(errors[outward], doubt)
        return _Candidate(tuple(outputs), identity, np.maximum(errors[:-1], errors[1:]))

    def _ordinary_candidates(self) -> Iterator[_Candidate]:
        yield self._assess(self._literal, every([]), self._literal, None)
        places = np.searchsorted(np.cumsum(self.grid.weights), [0.36, 0.64])
        seen = set()
        for probe in self.grid.middles[places]:
            rewriter = InvertingRewriter(self.compiler, {self.task.symbol: probe}, rounds=0)
            for style in (Style.CAREFUL,) if self._has_root else (Style.LEAN, Style.CAREFUL):
                for from_ends in (False, True):
                    with suppress(Unstable):
                        outputs, identity, _ = self._emit(rewriter, style, from_ends)
                        text = str(NumpyPrinter().body(Routine("", (), outputs)))
                        if text not in seen:
                            seen.add(text)
                            yield self._assess(outputs, identity, outputs, None)

    def _emit(
        self, rewriter: InvertingRewriter, style: Style, from_ends: bool, spelling: int = 0
    ) -> _Draft:
        emit = Emitter({self.task.symbol: self.x} | self.compiler.parameters, style)
        times = weigh if style is Style.SCALED else Node.__mul__
        outputs, parts = self._assemble(
            lambda f: emit(rewriter.stable(f)), times, from_ends, spelling
        )
        return outputs, emit.conditions(rewriter.guards), parts

    def _tabulate(self, low: float, high: float) -> _Draft:
        """Polynomials fitted to Arb's values, for a short range in which every formula cancels."""
        from symbound.proofs.enclosures import enclose_point

        middle, radius = (high + low) / 2, 2.0 ** math.ceil(math.log2((high - low) / 2))
        z = (self.x - middle) / radius

        def table(formula: sp.Expr) -> Node:
            def exact(at: arb) -> arb:
                point = exact_value(middle + radius * at)
                return enclose_point(formula, {self.task.symbol: point}, 70).mid()

            found = interpolate(exact, (low - middle) / radius, (high - middle) / radius)
            if not found or not np.isfinite(found).all():
                raise Unstable
            noise = ROUNDING * np.polyval(np.abs(found[::-1]), (high - middle) / radius)
            doc = f"Part of {self.task.name}, fitted for {low:.6g} <= {self.x.data} <= {high:.6g}"
            return Node("series", [z], (Table("TABLE", doc, tuple(found), float(noise)),))

        outputs, parts = self._assemble(table, Node.__mul__, True)
        return outputs, (self.x >= low) & (self.x <= high), parts

    def _assemble(
        self,
        make: Callable[[sp.Expr], Node],
        times: Callable[[Node, Node], Node],
        from_ends: bool,
        spelling: int = 0,
    ) -> tuple[list[Node], list[Node]]:
        """The outputs, and the functions of x alone, each made by `make`, that make them up."""
        parts: dict[sp.Expr, Node] = {}

        def part(formula: sp.Expr, knot: sp.Expr | None) -> Node:
            if (pinned := _pin(formula, knot)) not in parts:
                parts[pinned] = make(pinned)
            return parts[pinned]

        outputs = [
            self._affine(partial(part, formula), times, from_ends)
            if formula.has(y)
            else part(formula, sp.S.Zero)
            for formula in self.task.spellings[spelling]
        ]
        return outputs, list(parts.values())

    def _affine(
        self,
        part: Callable[[sp.Expr | None], Node],
        times: Callable[[Node, Node], Node],
        from_ends: bool,
    ) -> Node:
        """A function of y from its values part(knot) at 0 or at ends, and its slope part(None)."""
        assert self.task.support
        low, high, zero = self.task.support.low, self.task.support.high, sp.S.Zero
        translate, response = self.compiler.translator(), variable("y")

        def line(knot: sp.Expr, other: sp.Expr) -> Node:
            a, b = translate(knot), translate(other)
            if not from_ends or other in (sp.oo, -sp.oo):
                return part(knot) + times(response - a, part(None))
            return (times(b - response, part(knot)) + times(response - a, part(other))) / (b - a)

        if self.compiler.number(low) >= 0:
            return line(low, high)
        if self.compiler.number(high) <= 0:
            return line(high, low)
        if not from_ends or (low, high) == (-sp.oo, sp.oo):
            return line(zero, sp.oo)
        return where(response < 0, line(zero, low), line(zero, high))

    def _stretches(self, candidate: _Candidate) -> list[tuple[int, int]]:
        """The one or two runs of cells that a candidate serves and that matter most."""
        found = runs(candidate.errors <= self.task.tolerance)
        found.sort(key=lambda run: -self.grid.weights[slice(*run)].sum())
        return sorted(
            found[:1] + [r for r in found[1:2] if self.grid.weights[slice(*r)].sum() > 1e-3]
        )

    def _cost(self, candidate: _Candidate, stretches: list[tuple[int, int]]) -> float:
        served = sum(self.grid.weights[slice(*run)].sum() for run in stretches)
        cells = sum(stop - start for start, stop in stretches) / candidate.errors.size
        return (
            cost(candidate.outputs) + self.task.detour * (1 - served) + len(stretches) - cells / 2
        )

    def _within(self, stretches: list[tuple[int, int]]) -> Node:
        if not stretches:
            return self.x < self.x
        ends = np.r_[-np.inf, self.grid.points[1:-1], np.inf].tolist()
        hull = within(self.x, ends[stretches[0][0]], ends[stretches[-1][1]])
        if len(stretches) == 1:
            return hull
        return hull & ((self.x <= ends[stretches[0][1]]) | (self.x >= ends[stretches[1][0]]))

    def _rest(self, candidates: list[_Candidate], served: list[tuple[int, int]]) -> list[Node]:
        grid, task = self.grid, self.task
        needed = np.ones(grid.middles.size, bool)
        for run in served:
            needed[slice(*run)] = False
        with self._searching():
            candidates = candidates + self._cover(candidates, needed)
        candidates.sort(key=lambda candidate: cost(candidate.outputs))
        chosen = assign(np.array([c.errors for c in candidates]), needed, task.tolerance)
        changes = np.flatnonzero(np.diff(chosen)) + 1
        order = chosen[np.r_[0, changes]].tolist()
        pieces = {k: self._piece(candidates[k]) for k in dict.fromkeys(order)}
        values = piecewise(self.x, grid.points[changes].tolist(), [pieces[k] for k in order])
        first, *others = (where(self.valid, value, math.nan) for value in values)
        if not math.isnan(task.first_outside):  # also where two infinite terms meet
            known = every(apply("eq", x, x) for x in self.inputs)
            first = where(apply("eq", first, first), first, where(known, task.first_outside, first))
        return [first, *others]

    def _piece(self, candidate: _Candidate) -> Routine:
        """Where parameters may move the end of a formula's validity, the literal one stands by."""
        outputs: Sequence[Node] = candidate.outputs
        if self.compiler.parameters:
            pairs = zip(outputs, self._literal, strict=True)
            outputs = [where(candidate.identity, *pair) for pair in pairs]
        return Routine(f"{self.task.name}_piece", self.inputs, outputs)

    def _cover(self, known: list[_Candidate], needed: np.ndarray) -> list[_Candidate]:
        """More candidates for the cells that none serves yet: rewritten at probes, else tabulated."""
        grid, found = self.grid, []
        tolerance = self.task.tolerance * np.where(grid.depths < 42, 1, 40)
        unserved = needed & (reduce(np.minimum, (c.errors for c in known)) > tolerance)
        numeric = self.compiler.parameters or self._has_root
        tabular = (grid.depths < 6) & (not numeric)

        def offer(draft: Callable[[], _Draft], cell: int) -> bool:
            with suppress(Unstable):
                found.append(self._assess(*draft(), grid.middles[cell]))
                unserved[found[-1].errors <= tolerance] = False
            return not unserved[cell]

        def rewrite(cell: int, eager: bool, spelling: int) -> _Draft:
            probe = float(grid.middles[cell])
            rewriter = InvertingRewriter(self.compiler, {self.task.symbol: probe}, eager)
            return self._emit(rewriter, Style.SCALED, True, spelling)

        untried = grid.depths < (60 if self._has_root else np.inf)
        for _ in range(_MOST_PROBES):
            stretches = [r for r in runs(unserved & untried) if not tabular[slice(*r)].all()]
            if not stretches:
                break
            cells = grid.probes(stretches)
            count = len(self.task.spellings)
            tries = product(cells, (False, True), [*range(1, count), 0])
            if not any(offer(partial(rewrite, *one), one[0]) for one in tries):
                untried[min(cells) : max(cells) + 1] = False
                if grid.depths[cells[0]] > 6:  # further out will fare no better
                    (run,) = (run for run in stretches if run[0] <= cells[0] < run[1])
                    untried[slice(*run)] = False
        for start, stop in () if numeric else list(grid.short_ranges(unserved)):
            offer(partial(self._tabulate, *grid.points[[start, stop]].tolist()), start)
        return found


@lru_cache(maxsize=256)
def _pin(formula: sp.Expr, knot: sp.Expr | None) -> sp.Expr:
    """An affine formula at y = knot, or its slope."""
    if knot is None:
        return _pin(formula, sp.S.One) - _pin(formula, sp.S.Zero)
    return formula.xreplace({y: knot})


def _overflows(values: np.ndarray) -> np.ndarray:
    """Which values are infinities that the finite ones beside them lead up to."""
    found = np.zeros(values.shape, bool)
    for row, size in zip(found, np.abs(values), strict=True):
        for start, stop in runs(np.isinf(size)):
            row[start:stop] = np.all(np.r_[size[max(start - 1, 0)], size[stop : stop + 1]] > 1e150)
    return found


def cost(outputs: Sequence[Node]) -> float:
    """The time for one value, roughly, in nanoseconds."""

    def one(step: Node) -> float:
        if step.op in OPERATIONS:
            return OPERATIONS[step.op].cost
        if step.op == "series":
            return 0.7 * len(step.data[0].coefficients)
        return {"invert": 400, "where": 2, "div": 0.5}.get(step.op, 0.4 if step.args else 0)

    return sum(map(one, schedule(outputs)[0]))


def _outside_lambdas(expression: sp.Basic) -> Iterator[sp.Basic]:
    traversal = sp.preorder_traversal(expression)
    for part in traversal:
        if isinstance(part, sp.Lambda):
            traversal.skip()
        else:
            yield part
