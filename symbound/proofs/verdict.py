"""The answer to a claim."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from symbound.display import Displayed
from symbound.proofs.goals import Step

if TYPE_CHECKING:
    import sympy as sp


@dataclass(frozen=True)
class Verdict(Displayed):
    """`status` is "proved", "refuted" or "undecided". It is true only if proved."""

    status: str
    claim: str
    where: Mapping[str, str]  # the range of each variable
    reason: str = ""  # why it is refuted or undecided
    proof: tuple[Step, ...] = ()  # one for each goal of the claim
    point: Mapping[str, str] | None = None  # the witness, as text
    region: str = ""  # where an undecided claim resisted

    def __bool__(self) -> bool:
        return self.status == "proved"

    @property
    def kind(self) -> str | None:
        return None if self.status == "undecided" else "certified"

    @property
    def statement(self) -> str:
        """The claim with its ranges."""
        ranges = ", ".join(f"{name} in {text}" for name, text in self.where.items())
        return " ".join((self.claim + (f" for all {ranges}" if ranges else "")).split())

    @property
    def witness(self) -> dict[str, sp.Expr] | None:
        """Exact values at which a refuted claim is false or not defined."""
        from symbound.symbolic.parser import parse_expression

        if self.point is None:
            return None
        return {name: parse_expression(text) for name, text in self.point.items()}

    @property
    def steps(self) -> tuple[str, ...]:
        """The proof as numbered lines: each goal, and why it holds given the goals under it."""
        from symbound.proofs.checker import explain

        return explain(self) if self.status == "proved" else ()
