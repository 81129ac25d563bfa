"""`prove`: look for a proof and a counterexample in turn, and have the checker confirm either."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from symbound.errors import InputError, TimeLimitError
from symbound.proofs import counterexamples, samples
from symbound.proofs.algebra import Stuck
from symbound.proofs.checker import verify
from symbound.proofs.claims import Claim, Place, Reader, read_constant
from symbound.proofs.goals import Goal
from symbound.proofs.moves.cells import hard_ends
from symbound.proofs.planner import Planner
from symbound.proofs.printing import show, towards
from symbound.proofs.taylor import precision
from symbound.proofs.verdict import Verdict
from symbound.proofs.zeros import cuts
from symbound.symbolic.syntax import Node, quoted, read_claim, split_range
from symbound.symbolic.timelimit import time_limit

if TYPE_CHECKING:
    import sympy as sp

Where = Mapping[Any, Any] | None
_ROUNDS = 15  # of work on a goal, after which its hard spots are noted
_SHARE = 0.2  # of the time that goes to counterexamples


def prove(claim: str | sp.Rel, where: Where = None, timeout: float | None = 10) -> Verdict:
    """Decide whether an inequality is defined and true at every point of a box.

    `where` gives each variable a range, such as {"t": "(0, 1]"}. After `timeout` seconds the claim
    is undecided. Write the claim as text: in a SymPy claim, x/x has already been cancelled.
    """
    text = claim if isinstance(claim, str) else _from_sympy(claim)
    sides = [side for left, _, right in read_claim(text) for side in (left, right)]
    attempt = _Attempt(Verdict("undecided", text, _read_ranges(where, sides)))
    try:
        with precision(samples.BITS), time_limit(timeout, "the search"):
            try:
                return attempt.run()
            except Stuck as error:
                from symbound.symbolic.parser import build

                for side in sides:
                    build(side)  # an unknown function is bad input, and not just out of reach
                return attempt.undecided(str(error))
    except TimeLimitError as error:
        return attempt.undecided(str(error))
    except RecursionError:
        return attempt.undecided("the expressions are nested too deeply")


def _from_sympy(claim: object) -> str:
    import sympy as sp

    from symbound.symbolic.parser import faithful_text

    if isinstance(claim, bool | sp.logic.boolalg.BooleanAtom):
        raise InputError(f"the claim was evaluated to {claim} before it arrived: give it as text")
    if not isinstance(claim, sp.Rel):
        raise InputError(f"a claim is text or a SymPy inequality, not {type(claim).__name__}")
    return faithful_text(claim)


def _read_ranges(where: Where, trees: list[Node]) -> dict[str, str]:
    """The range of each variable as text. Every variable of the trees must have one."""
    if not isinstance(where, Mapping | None):
        raise InputError("`where` maps each variable to its range, as in {'t': '(0, 1]'}")
    ranges = {str(name): _range_text(extent) for name, extent in (where or {}).items()}
    if len(ranges) < len(where or {}):
        raise InputError("`where` gives two ranges to one name")
    names = {name for tree in trees for name in tree.names()}
    if "oo" in names:
        raise InputError("oo can be the end of a range, but not a part of a claim")
    if missing := sorted(names - {*ranges, "pi", "E", "EulerGamma"}):
        raise InputError(f"no range is given for {', '.join(map(quoted, missing))}")
    return ranges


def _range_text(extent: Any) -> str:
    if isinstance(extent, str):
        low, high, low_closed, high_closed = split_range(extent)
        return f"{'(['[low_closed]}{low.strip()}, {high.strip()}{')]'[high_closed]}"
    from symbound.symbolic.ranges import Range

    return str(Range.parse(extent))


def _spots(goal: Goal) -> str:
    """Where the two sides meet, and the ends of a line at which enclosures fail."""
    spots = []
    with contextlib.suppress(Stuck):
        spots += [f"{x.name} = {show(c)}" for x, c in cuts(goal.f)[:1]]
        if len(goal.f.variables) == 1:
            spots += [towards(min(goal.f.variables), side) for side in hard_ends(goal)]
    return f", near {' and '.join(spots)}" if spots else ""


class _Attempt:
    def __init__(self, verdict: Verdict) -> None:
        self.verdict, self.planner = verdict, Planner()
        self.claim = Claim(verdict.claim, tuple(verdict.where.items()))
        self.goal: Goal | None = None
        self.spots = ""

    def undecided(self, reason: str) -> Verdict:
        if self.goal is None:
            return replace(self.verdict, reason=reason)
        left = self.planner.resisting(self.goal)
        reason += f"; it remains to show that {left}"
        return replace(self.verdict, reason=reason, region=left.region() + self.spots)

    def run(self) -> Verdict:
        faces = list(self._faces())
        for goal, place in faces:
            if (refuted := self._confirm(counterexamples.quick(goal, place))) is not None:
                return refuted
        goals = self.claim.goals()
        candidates = self._candidates(faces)
        start, spent = time.perf_counter(), 0.0
        for self.goal in goals:
            self.spots = ""
            for rounds, _ in enumerate(self.planner.work(self.goal)):
                if rounds == _ROUNDS:
                    self.spots = _spots(self.goal)
                while spent < _SHARE * ((now := time.perf_counter()) - start - 0.05):
                    if (refuted := self._confirm(iter([next(candidates, None)]))) is not None:
                        return refuted
                    spent += max(time.perf_counter() - now, 1e-3)
            if not self.planner.is_proved(self.goal):
                refuted = self._confirm(candidates)
                return self.undecided("no rule applies") if refuted is None else refuted
        shown: set[Goal] = set()
        proof = tuple(self.planner.proof(goal, shown) for goal in goals)
        verify(proved := replace(self.verdict, status="proved", proof=proof))
        return proved

    def _faces(self) -> Iterator[tuple[Goal, Place]]:
        """Every goal on every face, even where the claim turns out not to be defined."""
        for place in self.claim.faces():
            reader, goals = Reader(place), []
            with contextlib.suppress(Stuck):
                goals = self.claim.read(reader)
            yield from (
                (goal, place) for goal in reader.conditions + goals if not goal.is_evident()
            )

    def _candidates(self, faces: list[tuple[Goal, Place]]) -> Iterator[Place | None]:
        searches = [(goal, counterexamples.thorough(goal, place)) for goal, place in faces]
        while searches:
            goal, search = searches.pop(0)
            with contextlib.suppress(Stuck, StopIteration):
                if not self.planner.is_proved(goal):
                    yield next(search)
                    searches.append((goal, search))

    def _confirm(self, candidates: Iterator[Place | None]) -> Verdict | None:
        with contextlib.suppress(Stuck):
            for candidate in candidates:
                if candidate is None:
                    continue
                point = {name: show(value) for name, value in candidate.items()}
                with contextlib.suppress(Stuck, InputError):
                    if why := self.claim.fails_at({n: read_constant(t) for n, t in point.items()}):
                        reason = f"the claim is {why} at the witness"
                        return replace(self.verdict, status="refuted", reason=reason, point=point)
        return None
