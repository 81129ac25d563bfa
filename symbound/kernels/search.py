"""One routine for a few formulas in one variable, right to the last digits all over its range.

Equal formulas are made by rewriting at probes, and a running error bound on a grid says where each
is accurate. The cheapest that serves ordinary values is tried first. The others, made only when
they are first needed, share out the rest of the range.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from flint import ctx

from symbound.kernels.balls import Unstable
from symbound.kernels.drafts import Draft, Drafter
from symbound.kernels.emission import Style
from symbound.kernels.grid import assign, runs
from symbound.kernels.inversion import InvertingRewriter
from symbound.kernels.judge import Judge
from symbound.kernels.operations import cost
from symbound.kernels.printing import NumpyPrinter
from symbound.kernels.program import (
    Node,
    Routine,
    attempt,
    is_number,
    piecewise,
    where,
    within,
)
from symbound.kernels.rewriting import BITS
from symbound.kernels.task import Task
from symbound.symbolic.timelimit import time_limit

if TYPE_CHECKING:
    from symbound.kernels.compiler import Compiler

_MOST_PROBES = 14
_SECONDS = 60
_Runs = list[tuple[int, int]]


class Search:
    def __init__(self, compiler: Compiler, task: Task) -> None:
        self._compiler, self._task, self._drafter = compiler, task, Drafter(compiler, task)
        self._inputs = compiler.inputs(*(["y"] if task.support else []), task.symbol.name)
        self._valid = compiler.inside(self._drafter.x, task.extent)
        self._errors: dict[Draft, np.ndarray] = {}
        self.routine = Routine(task.name, self._inputs, self._build, len(task.formulas))

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self._compiler, self._task, self._drafter.literal)

    @contextmanager
    def _searching(self) -> Iterator[None]:
        what = f"finding stable formulas for {self._task.name}"
        with time_limit(_SECONDS, what), ctx.workprec(BITS), np.errstate(all="ignore"):
            yield

    def tame(self) -> tuple[float, float]:
        with self._searching():
            return self._judge.tame()

    def _build(self) -> Sequence[Node]:
        with self._searching():
            self._errors = {draft: self._judge.errors(draft) for draft in self._ordinary_drafts()}
        chosen = min(self._errors, key=self._expected_cost)
        name, served = self._task.name, self._served(chosen)
        condition = self._within(served)
        if self._compiler.parameters:
            condition &= chosen.identity
        first = Routine(f"{name}_ordinary", self._inputs, (condition, *chosen.outputs))
        rest = partial(self._elsewhere, served)
        return attempt(first, Routine(f"{name}_elsewhere", self._inputs, rest, self.routine.size))

    def _ordinary_drafts(self) -> Iterator[Draft]:
        yield self._drafter.literal
        grid, seen = self._judge.grid, set()
        styles = (Style.CAREFUL,) if self._task.has_root else (Style.LEAN, Style.CAREFUL)
        for probe in grid.middles[np.searchsorted(np.cumsum(grid.weights), [0.36, 0.64])]:
            rewriter = InvertingRewriter(self._compiler, {self._task.symbol: probe}, rounds=0)
            for style, from_ends in product(styles, (False, True)):
                with suppress(Unstable):
                    draft = self._drafter.rewritten(rewriter, style, from_ends)
                    if (
                        text := str(NumpyPrinter().body(Routine("", (), draft.outputs)))
                    ) not in seen:
                        seen.add(text)
                        yield draft

    def _weight(self, run: tuple[int, int]) -> float:
        return self._judge.grid.weights[slice(*run)].sum()

    def _served(self, draft: Draft) -> _Runs:
        """The one or two runs of cells that a draft serves and that matter most."""
        found = sorted(runs(self._errors[draft] <= self._task.tolerance), key=self._weight)[::-1]
        return sorted(found[:1] + [run for run in found[1:2] if self._weight(run) > 1e-3])

    def _expected_cost(self, draft: Draft) -> float:
        served = self._served(draft)
        detours = self._task.detour * (1 - sum(map(self._weight, served)))
        reach = sum(stop - start for start, stop in served) / self._errors[draft].size
        return cost(draft.outputs) + detours + len(served) - reach / 2

    def _within(self, served: _Runs) -> Node:
        x, points = self._drafter.x, self._judge.grid.points
        if not served:
            return x < x
        ends = np.r_[-np.inf, points[1:-1], np.inf].tolist()
        low, high = ends[served[0][0]], ends[served[-1][1]]
        if self._valid.op == "within":
            hull = within(x, max(low, self._valid.data[0]), min(high, self._valid.data[1]))
        else:
            hull = self._valid & within(x, low, high)
        if len(served) == 1:
            return hull
        return hull & ((x <= ends[served[0][1]]) | (x >= ends[served[1][0]]))

    def _elsewhere(self, served: _Runs) -> list[Node]:
        grid, task = self._judge.grid, self._task
        needed = np.ones(grid.middles.size, bool)
        for run in served:
            needed[slice(*run)] = False
        with self._searching():
            self._cover(needed)
        drafts = sorted(self._errors, key=lambda draft: cost(draft.outputs))
        chosen = assign(np.array([self._errors[draft] for draft in drafts]), needed, task.tolerance)
        changes = np.flatnonzero(np.diff(chosen)) + 1
        order = chosen[np.r_[0, changes]].tolist()
        pieces = {k: self._piece(drafts[k]) for k in dict.fromkeys(order)}
        edges = grid.points[changes].tolist()
        values = piecewise(self._drafter.x, edges, [pieces[k] for k in order])
        first, *others = (where(self._valid, value, math.nan) for value in values)
        if not math.isnan(task.first_outside):  # also where two infinite terms meet
            first = where(
                is_number(first), first, where(is_number(*self._inputs), task.first_outside, first)
            )
        return [first, *others]

    def _piece(self, draft: Draft) -> Routine:
        """Where parameters may move the end of a formula's validity, the literal one stands by."""
        outputs: Sequence[Node] = draft.outputs
        if self._compiler.parameters:
            pairs = zip(outputs, self._drafter.literal.outputs, strict=True)
            outputs = [where(draft.identity, *pair) for pair in pairs]
        return Routine(f"{self._task.name}_piece", self._inputs, outputs)

    def _cover(self, needed: np.ndarray) -> None:
        """Add drafts for the cells that none serves yet: rewritten at probes, or else tabulated."""
        grid, task = self._judge.grid, self._task
        tolerance = task.tolerance * np.where(grid.depths < 42, 1, 40)
        unserved = needed & (np.min(list(self._errors.values()), axis=0) > tolerance)
        can_tabulate = not (self._compiler.parameters or task.has_root)
        moderate = (grid.depths < 6) & can_tabulate

        def offer(make: Callable[[], Draft], cell: int) -> bool:
            with suppress(Unstable):
                draft = make()
                self._errors[draft] = self._judge.errors(draft, grid.middles[cell])
                served = self._errors[draft] <= tolerance
                unserved[served] = False
                return served[cell]
            return False

        def rewrite(cell: int, eager: bool, spelling: int) -> Draft:
            rewriter = InvertingRewriter(self._compiler, {task.symbol: grid.middles[cell]}, eager)
            return self._drafter.rewritten(rewriter, Style.SCALED, spelling=spelling)

        def attempt_at(cells: list[int]) -> bool:
            tries = product(cells, (False, True), [*range(1, len(task.spellings)), 0])
            return any(offer(partial(rewrite, *one), one[0]) for one in tries)

        untried = grid.depths < (60 if task.has_root else np.inf)
        for _ in range(_MOST_PROBES):
            stretches = [r for r in runs(unserved & untried) if not moderate[slice(*r)].all()]
            if not stretches:
                break
            cells = grid.probes(stretches)
            if not attempt_at(cells):
                if task.has_root:  # the root may be out of range there, so step back
                    step = 4 * int(np.sign(cells[-1] - cells[0]))
                    attempt_at([int(np.clip(cells[-1] + step, 0, unserved.size - 1))])
                untried[min(cells) : max(cells) + 1] = False
                if grid.depths[cells[0]] > 6:  # further out will fare no better
                    (run,) = (run for run in stretches if run[0] <= cells[0] < run[1])
                    untried[slice(*run)] = False
        for start, stop in list(grid.short_ranges(unserved)) if can_tabulate else ():
            offer(partial(self._drafter.tabulated, *grid.points[[start, stop]].tolist()), start)
