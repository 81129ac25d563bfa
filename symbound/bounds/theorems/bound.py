"""What every theorem returns: a formula in tuning constants that guards its side conditions."""

from dataclasses import dataclass, replace
from typing import Any, Self

import sympy as sp
from flint import arb

from symbound.constants.balls import accurate_ball
from symbound.constants.constant import RELATIONS, Quantity, Side
from symbound.errors import InputError, NotCertified
from symbound.families.condition import Condition
from symbound.symbolic.inverse import Inverse
from symbound.symbolic.parser import Source, parse_expression, symbol

RHO, EPSILON, S = map(symbol, ("rho", "epsilon", "s"))
Values = tuple[tuple[sp.Symbol, sp.Expr], ...]
type Input = Source | Quantity


@dataclass(frozen=True)
class Requirement:
    """The side condition `smaller <= larger`, or `<` where it is strict; `text` words it."""

    text: str
    smaller: sp.Expr
    larger: sp.Expr
    strict: bool = False

    @property
    def slack(self) -> sp.Expr:
        """`larger - smaller`."""
        return sp.S.One if self.larger is sp.oo else self.larger - self.smaller

    def check(self, values: Values) -> None:
        """Raise NotCertified unless the condition is proved, or still has a constant to choose."""
        slack = self.slack.xreplace(dict(values))
        if slack.free_symbols:
            return
        try:
            ball = accurate_ball(slack, 30)
        except NotCertified, InputError:
            ball = None
        if ball is None or not (ball > 0 if self.strict else ball >= 0):
            used = [f"{name} = {value}" for name, value in values if self.slack.has(name)]
            where = f" at {', '.join(used)}" if used else ""
            sides = (side.xreplace(dict(values)).evalf(6) for side in (self.smaller, self.larger))
            raise NotCertified(
                "the side condition {} fails{}: it compares {} with {}".format(
                    self.text, where, *sides
                )
            )


@dataclass(frozen=True, repr=False)
class Bound(Quantity):
    """`subject` is at most `expression`, or at least where `side` is "lower".

    `expression` keeps the tuning constants as symbols. `at` or `optimise` gives them values, and
    only then are there digits (`float`, `evalf`, `enclosure`, `decimal`) and a closed form.
    """

    subject: str
    expression: sp.Expr
    requirements: tuple[Requirement, ...] = ()
    conditions: tuple[Condition, ...] = ()
    values: Values = ()
    side: Side = "upper"

    def __post_init__(self) -> None:
        for requirement in self.requirements:
            requirement.check(self.values)

    @property
    def formula(self) -> sp.Expr:  # type: ignore[override]
        return self.expression.xreplace(dict(self.values))

    @property
    def free(self) -> tuple[sp.Symbol, ...]:
        """The tuning constants that have no value yet."""
        parts = [self.expression, *(r.slack for r in self.requirements)]
        symbols = set().union(*(part.free_symbols for part in parts)) - set(dict(self.values))
        return tuple(sorted(symbols, key=str))

    @property
    def tuning(self) -> dict[str, sp.Expr]:
        """The exact value of each tuning constant that has one."""
        return {name.name: value for name, value in self.values}

    @property
    def assumptions(self) -> tuple[str, ...]:
        """The hypotheses that were taken on trust."""
        return tuple(c.statement for c in self.conditions if c.status == "assumed")

    def at(self, **values: Source) -> Self:
        """The bound with these tuning constants fixed. A violated side condition is an error."""
        chosen, free = [], {name.name: name for name in self.free}
        for name, source in values.items():
            if name not in free:
                known = ", ".join(free) or "none"
                raise InputError(f"{name} is not a free tuning constant; those are: {known}")
            chosen.append((free[name], number(source, name)))
        return replace(self, values=(*self.values, *chosen))

    def optimise(self) -> Self:
        """The bound at the best values that a search finds for its free tuning constants."""
        from symbound.bounds.theorems.search import best_values

        return self.at(**best_values(self)) if self.free else self

    @property
    def exact(self) -> sp.Expr:
        self._require_tuning()
        return super().exact

    def ball(self, digits: int = 15) -> arb:
        self._require_tuning()
        return super().ball(digits)

    def _require_tuning(self) -> None:
        if self.free:  # even one that appears in a side condition alone
            names = ", ".join(map(str, self.free))
            raise InputError(f"the bound has no value until `at` or `optimise` fixes {names}")

    def __repr__(self) -> str:
        value = self.formula if self.free else self.decimal(10)
        used = ", ".join(f"{name} = {float(value):.6g}" for name, value in self.values)
        return f"{self.subject} {RELATIONS[self.side]} {value}" + (f" at {used}" if used else "")


def conclude(subject: str, expression: sp.Expr, *premises: Any, side: Side = "upper") -> Bound:
    """A bound that inherits its premises: other bounds, side conditions and hypotheses."""
    requirements, conditions = [], []
    values: dict[sp.Symbol, sp.Expr] = {}
    for premise in premises:
        if isinstance(premise, Requirement):
            requirements.append(premise)
        elif isinstance(premise, Condition):
            conditions.append(premise)
        else:
            requirements += premise.requirements
            conditions += premise.conditions
            for name, value in premise.values:
                if values.setdefault(name, value) != value:
                    raise InputError(f"two parts of the bound have different values of {name}")
    needs, hypotheses = tuple(dict.fromkeys(requirements)), {str(c): c for c in conditions}
    return Bound(subject, expression, needs, (*hypotheses.values(),), (*values.items(),), side)


def given(source: Input, subject: str, side: Side = "upper") -> Bound:
    """An input to a theorem as a bound on `subject`. A bare formula becomes an assumption."""
    if isinstance(source, Quantity):
        if source.side not in (None, side):
            raise InputError(f"{subject} must be given by its {side} bound, not its {source.side}")
        if isinstance(source, Bound):
            return source
        return Bound(subject, source.formula, side=side)
    value = finite(source, subject)
    return conclude(
        subject, value, assumed(subject, f"{subject} {RELATIONS[side]} {value}"), side=side
    )


def assumed(name: str, statement: str) -> Condition:
    """A hypothesis that is taken on trust."""
    return Condition(name, statement, "assumed")


def finite(source: Source, name: str) -> sp.Expr:
    """A formula with no infinity in it."""
    value = parse_expression(source)
    if value.replace(Inverse, lambda *parts: sp.Dummy()).has(sp.oo, -sp.oo):
        raise InputError(f"{name} must be finite, not {value}")
    return value


def number(source: Source, name: str) -> sp.Expr:
    """An exact, finite number."""
    value = finite(source, name)
    if value.free_symbols:
        raise InputError(f"{name} must be a number, not {value}")
    return value


def positive(value: sp.Expr, name: str = "") -> Requirement:
    """The side condition value > 0."""
    return Requirement(f"{name or value} > 0", sp.S.Zero, value, strict=True)


def at_least(value: sp.Expr, least: int, name: str = "") -> Requirement:
    """The side condition value ≥ least."""
    return Requirement(f"{name or value} >= {least}", sp.Integer(least), value)


def below_one(value: sp.Expr, name: str = "") -> Requirement:
    """The side condition value < 1."""
    return Requirement(f"{name or value} < 1", value, sp.S.One, strict=True)


def local_range(lambda_star: sp.Expr, factor: int = 1) -> tuple[Requirement, ...]:
    """0 < ρ < 1, ε > 0 and ρε/(1 − ρ) ≤ factor·λ*."""
    text = f"rho*epsilon/(1 - rho) <= {f'{factor}*' * (factor > 1)}lambda_star"
    reach = Requirement(text, RHO * EPSILON / (1 - RHO), factor * lambda_star)
    return positive(RHO), below_one(RHO), positive(EPSILON), reach
