"""A proposal, and how hard a goal looks."""

import math
from dataclasses import dataclass
from functools import lru_cache

from symbound.proofs.algebra import Atom, Sum, Variable
from symbound.proofs.goals import Step
from symbound.proofs.printing import show
from symbound.proofs.zeros import hard_factors


@dataclass(frozen=True)
class Move:
    """Steps to apply in turn, each to the last goal that the one before leaves."""

    cost: float
    steps: tuple[Step, ...]
    penalty: float = 0  # if it applies, other moves on the same goal wait this much longer


def move(
    cost: float, rule: str, *arguments: Sum | Variable | str, after: Sum | None = None
) -> Move:
    """A move of one rule, perhaps `after` dividing by a positive Sum."""
    texts = (show(a) if isinstance(a, Sum) else getattr(a, "name", a) for a in arguments)
    first = () if after is None or not after.atoms else (Step("divide", (show(after),)),)
    steps = (*first, Step(rule, tuple(texts)))
    length = sum(len(text) for step in steps for text in step.arguments)
    return Move(
        cost + (0 if rule in ("subdivide", "well", "bracket", "cases") else min(length / 40, 2)),
        steps,
    )


def is_function(atom: Atom) -> bool:
    return bool(atom.variables) and atom.kind != "variable"


@lru_cache(maxsize=1 << 12)
def difficulty(f: Sum) -> float:
    """Grows with the variables, functions and terms of the hardest factor."""

    def along(g: Sum, x: Variable) -> float:
        functions = {atom for atom, _ in g.powers() if is_function(atom)}
        own = {atom for atom in functions if x in atom.variables}
        weight = sum(0.6 if atom.kind in ("exp", "base") else 1 for atom in own)
        groups = g.collect(own.__contains__)
        tangled = sum(
            x in c.variables for m, c in groups.items() if m
        )  # differentiation keeps these
        return (
            1.5 * math.sqrt(weight + tangled / 2) + math.log2(len(groups)) / 2 + len(functions) / 3
        )

    def measure(g: Sum) -> float:
        efforts = [along(g, x) for x in g.variables]
        easiest = 0.7 * min(efforts) + 0.3 * max(efforts)
        return 1.5 * len(g.variables) + easiest + 0.6 * math.log2(len(g.terms))

    return max(map(measure, hard_factors(f)), default=0)
