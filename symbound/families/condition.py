"""One hypothesis of a theorem, with its verdict."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from sympy import Expr

Status = Literal["proved", "refuted", "undecided", "assumed"]


@dataclass(frozen=True)
class Condition:
    """A statement and what is known of it.

    `values` holds the named constants of a proved statement, exact and rounded the safe way;
    `witness` the exact point at which a refuted one fails; `proofs` the verdicts behind it.
    """

    name: str
    statement: str
    status: Status
    detail: str = ""
    values: tuple[tuple[str, Expr], ...] = ()
    witness: tuple[tuple[str, Expr], ...] = ()
    proofs: tuple[Any, ...] = ()

    @property
    def holds(self) -> bool:
        """Whether the statement is proved."""
        return self.status == "proved"

    def resting_on(self, premise: Condition) -> Condition:
        """This condition, left undecided unless the premise of its proof is proved."""
        if premise.holds or not self.holds:
            return self
        detail = f"it rests on {premise.name}, which is {premise.status}"
        return replace(self, status="undecided", detail=detail, values=(), proofs=())

    def __str__(self) -> str:
        detail = f" ({self.detail})" if self.detail else ""
        return f"{self.name}: {self.statement}: {self.status}{detail}"
