"""Exponential families: the log-likelihood of a response y is y v - d(v)."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from symbound.errors import InputError
from symbound.families import derivation
from symbound.families.catalogue import FAMILIES, Entry
from symbound.families.definition import Definition
from symbound.families.derivation import Side
from symbound.families.ends import proved_image
from symbound.families.parameters import (
    as_typed,
    read_formula,
    read_range,
    substitute,
    symbols_of,
    unknown,
)
from symbound.families.region import POSITIVE, DependsOnParameters, Region
from symbound.families.sampling import Floats
from symbound.families.symbols import RESERVED, m, v, y
from symbound.symbolic.parser import Source, parse_expression, symbol, to_text
from symbound.symbolic.ranges import Range
from symbound.symbolic.timelimit import time_limit

SECONDS = 30  # for the whole derivation of a family or a model
# Free parameters without a stated range take the first of these on which one formula holds.
_DEFAULT_RANGES = (POSITIVE, Range(1, sp.oo), Range(1, 2), Range(0, 1))


@dataclass(frozen=True, repr=False)
class Family:
    """A one-parameter exponential family. Build one with `named` or a `from_` method.

    Any other name in an expression is a parameter. A keyword gives it a value (`k=3`) or a range
    (`k="(1, 2)"`); without one it stays a positive symbol until `bind`.
    """

    definition: Definition
    region: Region = field(compare=False)  # the ranges of the free parameters
    by_natural: Side = field(compare=False)
    by_mean: Side = field(compare=False)
    support: Range = field(compare=False)  # of a response, on the scale of the mean
    assumptions: tuple[str, ...] = field(compare=False)
    ends_proved: bool = field(compare=False)  # else a limit was only checked numerically

    @classmethod
    def named(cls, name: str, /, **parameters: Any) -> Family:
        """A family of the catalogue, such as `Family.named("tweedie", power=1.5)`."""
        if not isinstance(name, str) or name not in FAMILIES:
            raise unknown("family", name, FAMILIES)
        definition = _named_definition(name).given(parameters)
        for parameter, _ in FAMILIES[name].parameters:
            if parameter not in parameters:
                raise InputError(f"the family {name} needs a value for its parameter {parameter}")
        return build(definition)

    @classmethod
    def from_cumulant(
        cls,
        cumulant: Source,
        domain: Any = None,
        *,
        support: Any = None,
        name: str | None = None,
        has_dispersion: bool = False,
        **parameters: Any,
    ) -> Family:
        """The family with cumulant function d(v). The domain of v is found if it is not stated."""
        d = read_formula(cumulant, (v,), "the cumulant function")
        ranges = read_range(domain), read_range(support)
        name = name or f"d(v) = {to_text(d)}"
        return build(Definition(name, "cumulant", d, *ranges, has_dispersion).given(parameters))

    @classmethod
    def from_variance(
        cls,
        variance: Source,
        means: Any = None,
        *,
        support: Any = None,
        name: str | None = None,
        has_dispersion: bool = False,
        **parameters: Any,
    ) -> Family:
        """The family whose variance at the mean m is V(m). The means are found if not stated."""
        f = read_formula(variance, (m,), "the variance function")
        ranges = read_range(means), read_range(support)
        name = name or f"V(m) = {to_text(f)}"
        return build(Definition(name, "variance", f, *ranges, has_dispersion).given(parameters))

    @classmethod
    def from_density(
        cls,
        density: Source,
        support: Any,
        *,
        domain: Any = None,
        discrete: bool = False,
        name: str | None = None,
        **parameters: Any,
    ) -> Family:
        """The family with density exp(v*y) c(y), up to a factor; on the integers if `discrete`."""
        f = read_formula(density, (v, y), "the density")
        ranges = read_range(domain), read_range(support)
        name = name or f"p(y) = {to_text(f)}"
        return build(Definition(name, "density", f, *ranges, False, discrete).given(parameters))

    def bind(self, /, **parameters: Any) -> Family:
        """The family at these values of its free parameters, derived and checked afresh."""
        return build(self.definition.given(parameters))

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def values(self) -> dict[str, sp.Expr]:
        """The parameters that have been given a value."""
        return {p.name: s for p, s in self.definition.settings if not isinstance(s, Range)}

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        """The parameters that are still free."""
        return tuple(name for name, _ in self.region.parameters)

    @property
    def stated(self) -> Side:
        """The side that the definition gives, whose formulas hold no inverse function."""
        return self.by_mean if self.definition.kind == "variance" else self.by_natural

    @property
    def cumulant(self) -> sp.Expr:
        """d(v)."""
        return self.by_natural.cumulant

    @property
    def mean(self) -> sp.Expr:
        """d'(v)."""
        return self.by_natural.mean

    @property
    def variance(self) -> sp.Expr:
        """d''(v)."""
        return self.by_natural.variance

    @property
    def natural(self) -> sp.Expr:
        """v(m), the inverse of d'."""
        return self.by_mean.natural

    @property
    def variance_function(self) -> sp.Expr:
        """V(m) = d''(v(m))."""
        return self.by_mean.variance

    @property
    def domain(self) -> Range:
        """The open range of v."""
        return self.by_natural.piece.extent

    @property
    def means(self) -> Range:
        """The open range of m."""
        return self.by_mean.piece.extent

    @property
    def has_dispersion(self) -> bool:
        return self.definition.has_dispersion

    @property
    def discrete(self) -> bool:
        """Whether one copy of the response is known to be a whole number."""
        return self.definition.discrete

    @property
    def takes_trials(self) -> bool:
        """Whether a response is a share of successes."""
        return (
            self.support == Range(0, 1, True, True) and self.variance_function.expand() == m - m**2
        )

    @property
    def entry(self) -> Entry | None:
        """What the catalogue holds on a named family."""
        return FAMILIES[self.name] if self.definition.catalogued else None

    @property
    def default_link(self) -> str:
        """R's default for a named family, and otherwise the canonical link."""
        return self.entry.link if self.entry else "canonical"

    @cached_property
    def log_density(self) -> sp.Expr | None:
        """The full log-density in y, m and `precision`, where it has a known closed form."""
        if self.entry is None or self.entry.log_density is None:
            return None
        return substitute(parse_expression(self.entry.log_density), self.definition.settings)

    def require_values(self) -> None:
        """Refuse to go on to numbers while a parameter is free."""
        if self.parameters:
            names = ", ".join(map(str, self.parameters))
            raise InputError(f"the family {self} needs a value for {names} before it gives numbers")

    def sample(
        self, rng: np.random.Generator, means: ArrayLike, precision: ArrayLike = 1.0
    ) -> Floats:
        """Responses on the scale of the mean, each the mean of `precision` copies."""
        from symbound.families.recognition import sampler_of

        self.require_values()
        sampler = sampler_of(self)
        means, precision = np.broadcast_arrays(
            np.asarray(means, float), np.asarray(precision, float)
        )
        low, high = self.means.floats()
        if not np.all(np.isfinite(means) & (means >= low) & (means <= high)):
            raise InputError(f"a mean of the family {self} must lie in {self.means}")
        if not np.all(np.isfinite(precision) & (precision > 0)):
            raise InputError("to sample, each weight over the dispersion must be positive")
        with np.errstate(all="ignore"):
            return np.asarray(sampler(rng, means, precision), dtype=float)

    def __str__(self) -> str:
        values = ", ".join(f"{name}={as_typed(number)}" for name, number in self.values.items())
        return self.name + (f" ({values})" if values else "")

    def __repr__(self) -> str:
        return f"<Family {self}: d(v) = {self.cumulant} on {self.domain}>"

    def _repr_latex_(self) -> str:
        from symbound.families.display import equations

        return equations(
            {"d(v)": self.cumulant, "d'(v)": self.mean, "V(m)": self.variance_function}
        )


def as_family(family: Family | str) -> Family:
    """A family, given as one or by name."""
    return family if isinstance(family, Family) else Family.named(family)


def _named_definition(name: str) -> Definition:
    entry = FAMILIES[name]
    stated = parse_expression(entry.expression), read_range(entry.extent), read_range(entry.support)
    return Definition(name, entry.kind, *stated, entry.has_dispersion, entry.discrete, (), True)


@lru_cache(maxsize=256)
def build(definition: Definition) -> Family:
    """Derive and validate a family."""
    if definition.catalogued:
        _check_parameters(definition)
    stated = (definition.expression, definition.extent, definition.support)
    parts = [substitute(part, definition.settings) for part in stated]
    free = sorted(symbols_of(*parts) - RESERVED, key=str)
    ranges = {name: s for name, s in definition.settings if isinstance(s, Range)}
    with time_limit(SECONDS, f"deriving the family {definition.name}"):
        for default in _DEFAULT_RANGES:
            region = Region(tuple((name, ranges.get(name, default)) for name in free))
            try:
                return _derive(definition, region, *parts)
            except DependsOnParameters as error:
                reason = error
    raise InputError(f"{reason}: give each parameter a value or a narrower range")


def _check_parameters(definition: Definition) -> None:
    for name, text in FAMILIES[definition.name].parameters:
        allowed, setting = Range.parse(text), dict(definition.settings)[symbol(name)]
        lowest = setting.low if isinstance(setting, Range) else setting
        strict = not (allowed.low_closed or isinstance(setting, Range))
        if lowest.is_number and (lowest <= allowed.low if strict else lowest < allowed.low):
            raise InputError(
                f"{name} of the family {definition.name} must lie in {allowed}, not {setting}"
            )


def _derive(
    definition: Definition,
    region: Region,
    expr: sp.Expr,
    extent: Range | None,
    support: Range | None,
) -> Family:
    assumptions = region.assumptions
    if definition.kind == "density":
        from symbound.families.density import cumulant_of, is_nonnegative

        density = expr
        expr, extent, support = cumulant_of(density, support, extent, definition.discrete, region)
        if not is_nonnegative(density, support, definition.discrete, region):
            assumptions.append(f"The density {to_text(density)} is not negative on {support}.")
    elif not definition.catalogued:
        where = f", with its values in {support}" if support else ""
        stating = f"the {definition.kind} function {to_text(expr)}{where}"
        assumptions.append(f"Some distribution has {stating}.")
    start = derivation.from_variance if definition.kind == "variance" else derivation.from_cumulant
    stated = start(expr, extent, region)
    image = None
    if not definition.catalogued:
        derivation.require_convex(stated, region)
        if not region.parameters:
            image = proved_image(stated.crossing, stated.variable, stated.piece.extent)
    sides = stated, stated.other(region, image)
    if stated.variable == m:
        sides = derivation.without_constant(*sides[::-1], region)
    by_natural, by_mean = sides
    means = by_mean.piece.extent
    if support is None:
        support = derivation.support_of(stated, by_natural.piece.extent, means, region)
    elif region.order(support.low, means.low) > 0 or region.order(support.high, means.high) < 0:
        raise InputError(f"the support {support} must hold every mean, and the means are {means}")
    proved = definition.catalogued or image is not None
    if not proved:
        assumptions.append(f"The means are {means} for v in {by_natural.piece.extent}.")
    return Family(definition, region, by_natural, by_mean, support, tuple(assumptions), proved)
