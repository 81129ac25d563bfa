"""The rules of proof. A rule turns a goal into goals that imply it; it never searches.

Each goal that a rule gives is defined if those before it hold. To add a rule, write one function,
list it here, and write a move in `moves/` that proposes it. Saved proofs name rules and follow the
order of their goals, so neither may change within a format.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from types import MappingProxyType

from symbound.errors import InputError
from symbound.proofs.algebra import Stuck, need
from symbound.proofs.goals import Goal
from symbound.proofs.rules.algebraic import (
    add,
    cylinders,
    divide,
    evident,
    exponential,
    factor,
    logarithm,
    power,
)
from symbound.proofs.rules.calculus import barrier, ends, falls, monotone, tangent
from symbound.proofs.rules.domain import periodic, split, subdivide, substitute, well
from symbound.proofs.rules.special import angles, bracket, cases, circle, recurrence, unsign
from symbound.proofs.rules.work import Work


@dataclass(frozen=True)
class Deduction:
    reason: str
    goals: tuple[Goal, ...]


def _by_name(*rules: Callable[..., str]) -> MappingProxyType[str, Callable[..., str]]:
    return MappingProxyType({rule.__name__: rule for rule in rules})


FALLING_RULES = _by_name(evident, factor, divide, falls)


RULES = _by_name(
    *(evident, factor, divide, add, cylinders, power, logarithm, exponential),
    *(split, substitute, periodic, subdivide, well),
    *(monotone, tangent, ends, barrier),
    *(bracket, unsign, cases, angles, circle, recurrence),
)


@lru_cache(maxsize=1 << 10)
def deduce(goal: Goal, rule: str, arguments: tuple[str, ...]) -> Deduction:
    """Apply a rule by name. Raises Stuck if it does not apply."""
    rules = RULES if goal.along is None else FALLING_RULES
    need(rule in rules, f"there is no rule {rule!r} for this goal")
    count = len(inspect.signature(rules[rule]).parameters) - 1
    need(len(arguments) == count, f"the rule {rule} takes {count} argument(s)")
    work = Work(goal)
    try:
        reason = rules[rule](work, *arguments)
    except InputError as error:
        raise Stuck(str(error)) from error
    return Deduction(reason, tuple(dict.fromkeys(work.goals)))
