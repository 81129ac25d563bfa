"""What every rule works with: its goal, its arguments, and the goals that it leaves."""

import itertools
from collections.abc import Sequence
from types import MappingProxyType

from symbound.proofs import functions as fn
from symbound.proofs.algebra import (
    Sum,
    Variable,
    need,
    single,
)
from symbound.proofs.asymptotics import limit
from symbound.proofs.claims import Reader, gaps
from symbound.proofs.goals import Goal
from symbound.proofs.printing import show, towards
from symbound.symbolic.syntax import read_expression

SIDES = MappingProxyType({"low": -1, "high": 1})


class Work:
    """A goal under a rule: reads the rule's arguments, and collects the goals that it leaves."""

    def __init__(self, goal: Goal) -> None:
        self.goal, self.f, self.strict = goal, goal.f, goal.strict
        self.variables = {x.name: x for x in goal.f.variables}
        self.goals: list[Goal] = []

    def show(self, f: Sum, strict: bool | None = None) -> None:
        """Leave the goal f >= 0, or f > 0; by default as strict as the present one."""
        self.goals.append(Goal(f, self.strict if strict is None else strict))

    def provided(self, *goals: Goal) -> None:
        """Leave side conditions, unless they are evident."""
        self.goals += [goal for goal in goals if not goal.is_evident()]

    def positive(self, *values: Sum) -> None:
        self.provided(*(Goal(f, strict=True) for f in values))

    def variable(self, name: str) -> Variable:
        need(name in self.variables, f"{name} is not a variable of the goal")
        return self.variables[name]

    def read(self, text: str, without: Variable | None = None, new: Sequence[Variable] = ()) -> Sum:
        reader = Reader(
            {x.name: single(x) for x in (*self.variables.values(), *new) if x != without}
        )
        value = reader.read(read_expression(text))
        self.provided(*reader.conditions)
        return value

    def point(self, x: Variable, text: str) -> Sum:
        """A value inside the range of x, which may depend on the other variables."""
        value = self.read(text, without=x)
        self.positive(*gaps(x, value))
        return value

    def at(self, x: Variable, value: Sum) -> Sum:
        return fn.substitute(self.f, {x: value})

    def slope(self, x: Variable) -> Sum:
        """The derivative. With it, f is analytic in x."""
        self.positive(*fn.radicands(self.f, x))
        return fn.derivative(self.f, x)

    def end(self, f: Sum, x: Variable, side: int, strict: bool = False) -> str:
        """Leave goals by which f has a limit >= 0 (or > 0) at an end, and name that limit."""
        found = limit(f, x, side)
        self.positive(*found.needs)
        self.show(found.value, strict or found.growth != 0)
        return f"{show(found.value) if found.growth == 0 else 'oo'} as {towards(x, side)}"

    def not_flat(self, x: Variable, point: str) -> None:
        """An analytic function that is positive at one point vanishes on no interval."""
        if self.strict:
            self.show(self.at(x, self.point(x, point)))


def choice(options: dict | MappingProxyType, text: str) -> int:
    need(text in options, f"expected one of {', '.join(options)}")
    return options[text]


def fresh_name(f: Sum) -> str:
    taken = {x.name for x in f.variables}
    return next(
        n for n in itertools.chain("srwz", map("s{}".format, itertools.count())) if n not in taken
    )
