"""What a step of a proof has to show, and the step itself."""

from dataclasses import dataclass

from symbound.proofs.algebra import Sum, Variable
from symbound.proofs.printing import show, show_range
from symbound.proofs.signs import NONNEGATIVE, POSITIVE, sign


@dataclass(frozen=True)
class Goal:
    """f >= 0 on its box, or f > 0 if `strict`.

    With `along`, the goal is instead that f *falls* in that variable: with the others fixed, it is
    never negative at one point and positive at a later one.
    """

    f: Sum
    strict: bool = False
    along: Variable | None = None

    def is_evident(self) -> bool:
        if self.along is not None:
            return self.along not in self.f.variables or sign(self.f) != 0
        return sign(self.f) >= (POSITIVE if self.strict else NONNEGATIVE)

    def region(self) -> str:
        return ", ".join(f"{x.name} in {show_range(x)}" for x in sorted(self.f.variables))

    def __str__(self) -> str:
        claim = "> 0" if self.strict else ">= 0"
        if self.along is not None:
            claim = f"never passes from - to + as {self.along.name} grows"
        return f"{show(self.f)} {claim}" + (f" for {self.region()}" if self.f.variables else "")


@dataclass(frozen=True)
class Step:
    """A rule, its arguments, and the proofs of the goals that it leaves, in order."""

    rule: str
    arguments: tuple[str, ...] = ()
    parts: tuple[Step, ...] = ()
