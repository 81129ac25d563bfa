"""Hand inequalities about a family or a link to the prover."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache, wraps
from typing import TYPE_CHECKING, Any

import sympy as sp

from symbound.errors import InputError, TimeLimitError
from symbound.families.condition import Condition, Status
from symbound.families.region import Point, Region, SymbolicRange, value_at
from symbound.families.validity import Piece, guards_of, margins_of, show
from symbound.symbolic.parser import symbol, to_text
from symbound.symbolic.ranges import Range
from symbound.symbolic.timelimit import time_limit

if TYPE_CHECKING:
    from symbound.proofs.verdict import Verdict

SECONDS = 3.0  # for each claim
Decider = Callable[..., Condition]


def limited(name: str, statement: str) -> Callable[[Decider], Decider]:
    """Cache a function that decides a condition, and leave it undecided if it takes too long."""

    def decorate(decide: Decider) -> Decider:
        cached = lru_cache(maxsize=256)(decide)

        @wraps(decide)
        def within_limit(*arguments: Any, **keywords: Any) -> Condition:
            try:
                with time_limit(3 * SECONDS, "deciding it"):
                    return cached(*arguments, **keywords)
            except TimeLimitError as error:
                return Condition(name, statement, "undecided", str(error))

        return within_limit

    return decorate


@dataclass(frozen=True)
class Decision:
    """The verdicts on a claim between the holes of its range, taken together."""

    status: Status
    proofs: tuple[Verdict, ...] = ()
    witness: Point | None = None
    reason: str = ""


@lru_cache(maxsize=1024)
def decide_positive(
    expr: sp.Expr, x: sp.Symbol, piece: Piece, region: Region, strict: bool = True
) -> Decision:
    """Whether expr > 0, or >= 0 if not `strict`, on a piece; at a hole it means the limit."""
    from symbound.proofs.search import prove  # a named model may never need it

    ranges = {name: extent for name, extent in region.parameters if expr.has(name)}
    if any(isinstance(part, SymbolicRange) for part in piece.parts()):
        return Decision("undecided", reason="the range has a free parameter: give it a value")
    if strict and not all(not ranges and value_at(expr, {x: hole}) > 0 for hole in piece.holes):
        return Decision("undecided", reason="its sign at a removable singularity did not show")
    proofs = []
    for part in piece.parts():
        try:
            verdict = prove(
                f"{to_text(expr)} {'>' if strict else '>='} 0", {x: part, **ranges}, SECONDS
            )
        except InputError as error:
            return Decision("undecided", reason=str(error))
        if verdict.witness is not None:
            witness = {symbol(name): place for name, place in verdict.witness.items()}
            if not value_at(expr, witness) > 0:  # else it is a hole that was not known
                return Decision("refuted", (verdict,), witness)
        if not verdict:
            return Decision("undecided", reason=verdict.reason)
        proofs.append(verdict)
    return Decision("proved", tuple(proofs))


def decide_all(decisions: Iterable[Decision]) -> Decision:
    """The conjunction. It stops at the first part that is not proved."""
    proofs: list[Verdict] = []
    for decision in decisions:
        if decision.status != "proved":
            return decision
        proofs += decision.proofs
    return Decision("proved", tuple(proofs))


def decide_smooth(f: sp.Expr, x: sp.Symbol, piece: Piece, region: Region) -> Decision:
    """Whether f is smooth between the holes. Its derivatives' formulas do not show a kink."""
    return decide_all(
        decide_positive(region.over(x, part).sign(guard) * guard, x, Piece(part), region)
        for part in piece.parts()
        for guard in dict.fromkeys(guards_of(f, x))
    )


def require_smooth(f: sp.Expr, x: sp.Symbol, piece: Piece, region: Region) -> None:
    """Let the prover look for a break in f that is too narrow or too far out for any grid."""
    if witness := decide_smooth(f, x, piece, region).witness:
        raise InputError(
            f"{f} is not smooth on all of {piece.extent}, as shows at {show(witness)}: "
            "state a range that leaves this point out"
        )


def decide_inside(
    f: sp.Expr, x: sp.Symbol, piece: Piece, bounds: Range, region: Region
) -> Decision:
    """Whether f is defined on a piece, with its values strictly between the bounds."""
    margins = margins_of(f, bounds) or [1 + sp.exp(f)]  # positive wherever f is defined
    return decide_all(decide_positive(margin, x, piece, region) for margin in margins)


def condition_of(name: str, statement: str, decision: Decision) -> Condition:
    """The decision as a named condition."""
    witness = decision.witness or {}
    detail = f"it fails at {show(witness)}" if witness else decision.reason
    named = tuple((str(variable), place) for variable, place in witness.items())
    return Condition(name, statement, decision.status, detail, (), named, decision.proofs)
