"""Links: the mean, or the natural parameter, as a function of the linear predictor eta."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import sympy as sp

from symbound.errors import InputError
from symbound.families.catalogue import LINKS
from symbound.families.parameters import (
    read_formula,
    read_range,
    read_settings,
    substitute,
    symbols_of,
    unknown,
)
from symbound.families.region import LINE, POSITIVE, Region, between
from symbound.families.symbols import eta
from symbound.families.validity import pieces
from symbound.symbolic.parser import Source, to_text
from symbound.symbolic.ranges import Range


@dataclass(frozen=True, repr=False)
class Link:
    """`expression` gives the mean or the natural parameter, as `kind` says, for eta in `domain`.

    A model keeps the part of the domain on which the link is smooth and suits the family.
    Parameters work as they do for a `Family`.
    """

    name: str
    kind: Literal["mean", "natural"]
    expression: sp.Expr
    domain: Range = LINE
    ranges: tuple[tuple[sp.Symbol, Range], ...] = ()  # those stated for free parameters
    catalogued: bool = False

    @classmethod
    def named(cls, name: str) -> Link:
        """A link of the catalogue, such as "logit"."""
        if not isinstance(name, str) or name not in LINKS:
            raise unknown("link", name, LINKS)
        kind, text, domain = LINKS[name]
        return cls(name, kind, read_formula(text, (eta,), name), Range.parse(domain), (), True)

    @classmethod
    def from_mean(
        cls, mean: Source, domain: Any = None, *, name: str | None = None, **parameters: Any
    ) -> Link:
        """The link with this mean as a function of eta: the inverse of what R calls the link."""
        return cls._stated("mean", mean, domain, name, parameters)

    @classmethod
    def from_natural(
        cls, natural: Source, domain: Any = None, *, name: str | None = None, **parameters: Any
    ) -> Link:
        """The link with this natural parameter g as a function of eta. It need not be monotone."""
        return cls._stated("natural", natural, domain, name, parameters)

    @classmethod
    def _stated(
        cls,
        kind: Literal["mean", "natural"],
        source: Source,
        domain: Any,
        name: str | None,
        parameters: dict,
    ) -> Link:
        expr = read_formula(source, (eta,), "a link")
        extent = read_range(domain) or LINE
        link = cls(name or _title(kind, expr), kind, expr, between(extent.low, extent.high))
        return link.bind(**parameters)

    def bind(self, /, **parameters: Any) -> Link:
        """The link at these values of its free parameters."""
        settings = read_settings(parameters, self.parameters, f"the link {self.name}")
        expr, domain = (
            substitute(part, settings.items()) for part in (self.expression, self.domain)
        )
        ranges = tuple(
            item for item in (dict(self.ranges) | settings).items() if isinstance(item[1], Range)
        )
        name = (
            _title(self.kind, expr)
            if self.name == _title(self.kind, self.expression)
            else self.name
        )
        link = replace(self, name=name, expression=expr, domain=domain, ranges=ranges)
        if not expr.has(eta):
            raise InputError(f"write a link in eta: {expr} does not depend on it")
        if not link.parameters and not pieces(expr, eta, domain, LINE, Region())[0]:
            raise InputError(f"the link {link} is not real anywhere in {domain}")
        return link

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        """The parameters that are still free."""
        return tuple(sorted(symbols_of(self.expression, self.domain) - {eta}, key=str))

    def region(self, known: Region) -> Region:
        """The ranges of a family's free parameters, and of this link's."""
        own = {name: dict(self.ranges).get(name, POSITIVE) for name in self.parameters}
        return Region(tuple((own | dict(known.parameters)).items()))

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<Link {self.name}>"

    def _repr_latex_(self) -> str:
        from symbound.families.display import equations

        return equations({r"m(\eta)" if self.kind == "mean" else r"g(\eta)": self.expression})


def _title(kind: str, expr: sp.Expr) -> str:
    return f"{'m' if kind == 'mean' else 'g'}(eta) = {to_text(expr)}"
