"""The formulas of one row of a model, each derived when it is first asked for."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import sympy as sp

from symbound.errors import InputError
from symbound.families.derivation import Side
from symbound.families.ends import image
from symbound.families.family import SECONDS, Family, as_family
from symbound.families.link import Link
from symbound.families.powers import replaced
from symbound.families.region import LINE, Region, between
from symbound.families.solving import invert
from symbound.families.symbols import eta, v, y
from symbound.families.tidy import factored, shortest, tidy
from symbound.families.validity import Piece, pieces, show
from symbound.symbolic.inverse import Inverse
from symbound.symbolic.ranges import Range
from symbound.symbolic.timelimit import time_limit

if TYPE_CHECKING:
    from symbound.families.rates import DesignRate, Rate
    from symbound.families.truth import Truth


@dataclass(frozen=True, repr=False)
class Formulas:
    """One row at unit weight and dispersion: l(y, eta) = y g(eta) - d(g(eta)) on `valid`."""

    family: Family
    link: Link
    piece: Piece = field(compare=False)

    @property
    def valid(self) -> Range:
        """The open range of eta."""
        return self.piece.extent

    @cached_property
    def region(self) -> Region:
        """The ranges of the free parameters."""
        return self.link.region(self.family.region)

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        """The parameters of the family and the link that are still free."""
        return tuple(name for name, _ in self.region.parameters)

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What is taken on trust about the family and the link."""
        own = (item for item in self.region.parameters if item[0] not in self.family.parameters)
        return (*self.family.assumptions, *Region(tuple(own)).assumptions)

    def require_values(self) -> None:
        """Refuse to go on to numbers while a parameter is free."""
        if self.parameters:
            names = ", ".join(map(str, self.parameters))
            raise InputError(f"the model needs a value for {names} before it gives numbers")

    @cached_property
    def natural(self) -> sp.Expr:
        """g(eta)."""
        return self._through_link(self._side.natural)

    @cached_property
    def cumulant(self) -> sp.Expr:
        """d(g(eta))."""
        return self._through_link(self._side.cumulant)

    @cached_property
    def mean(self) -> sp.Expr:
        """d'(g(eta))."""
        return self._through_link(self._side.mean)

    @cached_property
    def variance(self) -> sp.Expr:
        """d''(g(eta))."""
        return self._through_link(self._side.variance)

    @cached_property
    def slope(self) -> sp.Expr:
        """g'(eta)."""
        if self.natural.has(Inverse):
            return self._tidy(self.mean.diff(eta) / self.variance)
        return self._tidy(self.natural.diff(eta))

    @cached_property
    def bend(self) -> sp.Expr:
        """g''(eta)."""
        return self._tidy(self.slope.diff(eta))

    @cached_property
    def drift(self) -> sp.Expr:
        """The derivative of d(g(eta))."""
        return self._tidy(self.mean * self.slope)

    @cached_property
    def drift_slope(self) -> sp.Expr:
        """The second derivative of d(g(eta))."""
        return self._tidy(self.drift.diff(eta))

    @cached_property
    def canonical(self) -> tuple[sp.Expr, sp.Expr] | None:
        """The slope and the intercept of g, if it is affine."""
        if self.slope.has(eta):
            return None
        intercept = self._tidy(self.natural - self.slope * eta)
        return self.slope, intercept.xreplace({eta: self._here.points[0][eta]})

    @cached_property
    def information(self) -> sp.Expr:
        """The expected curvature, d''(g) g'**2."""
        return self._tidy(self.variance * self.slope**2)

    @cached_property
    def loglik(self) -> sp.Expr:
        """y g - d(g)."""
        return shortest(*self._through_ends(0), y * self.natural - self.cumulant)

    @cached_property
    def score(self) -> sp.Expr:
        """The derivative of `loglik` in eta."""
        plain, residual = y * self.slope - self.drift, (y - self.mean) * self.slope
        return shortest(*self._through_ends(1), plain, residual, self._factored(plain))

    @cached_property
    def curvature(self) -> sp.Expr:
        """Minus the second derivative of `loglik` in eta."""
        residual = self.information - (y - self.mean) * self.bend
        if self.bend == 0 or self.natural.has(Inverse):
            return residual
        plain = self.drift_slope - y * self.bend
        return shortest(*self._through_ends(2), plain, residual, self._factored(plain))

    @cached_property
    def predictor(self) -> sp.Expr | None:
        """eta as a function of the mean m; None if the link is not monotone."""
        if not self.link.catalogued and not self._is_monotone():
            return None
        return self.link_inverse.xreplace({v: self.family.natural})

    @cached_property
    def link_values(self) -> Range:
        """What a monotone link gives on the valid range: means, or natural parameters."""
        with time_limit(SECONDS, f"finding the values of the link {self.link}"):
            return image(self.link.expression, eta, self.valid, self.region)

    @cached_property
    def link_inverse(self) -> sp.Expr:
        """eta as a function of what a monotone link gives, m or v."""
        with time_limit(SECONDS, f"inverting the link {self.link}"):
            target = self._side.variable, self.link_values
            return invert(self.link.expression, eta, self.valid, *target, self.region)

    @cached_property
    def _rate(self) -> Rate:
        from symbound.families.rates import model_rate

        return model_rate(self)

    @property
    def rate(self) -> sp.Expr:
        """-log E exp(mu (l(Y, eta) - l(Y, eta0))) when eta0 is the truth."""
        return self._rate.value

    @property
    def rate_gradient(self) -> sp.Expr:
        """The derivative of `rate` in eta."""
        return self._rate.gradient

    @property
    def rate_hessian(self) -> sp.Expr:
        """The second derivative of `rate` in eta."""
        return self._rate.hessian

    def rate_under(self, truth: Truth | Family | str) -> Rate:
        """One row's rate when its response follows a stated truth with mean m."""
        from symbound.families.rates import stated_rate

        return stated_rate(self, truth)

    def design_rate(
        self, truth: Truth | Family | str | None = None, n: int | None = None, p: int | None = None
    ) -> DesignRate:
        """The rate summed over an n by p design, with its gradient and Hessian in theta."""
        from symbound.families.rates import design_rate

        return design_rate(self._rate if truth is None else self.rate_under(truth), n, p)

    def __repr__(self) -> str:
        return f"<Formulas of {self.family}, {self.link}: loglik = {self.loglik} on {self.valid}>"

    def _repr_latex_(self) -> str:
        from symbound.families.display import model_equations

        return model_equations(self)

    @property
    def _side(self) -> Side:
        return self.family.by_mean if self.link.kind == "mean" else self.family.by_natural

    @cached_property
    def _here(self) -> Region:
        return self.region.over(eta, self.valid)

    @cached_property
    def _at_ends(self) -> tuple[sp.Expr, ...]:
        """The log-likelihood at each end of a bounded support, over its width; else nothing."""
        low, high = self.family.support.low, self.family.support.high
        if high - low == sp.oo or self.canonical or self.natural.has(Inverse):
            return ()
        at_ends = (end * self.natural - self.cumulant for end in (low, high))
        return tuple(self._tidy(part / (high - low)) for part in at_ends)

    def _tidy(self, expr: sp.Expr) -> sp.Expr:
        with time_limit(
            SECONDS, f"deriving the formulas of {self.family} with the link {self.link}"
        ):
            return tidy(expr, self._here)

    def _through_link(self, expr: sp.Expr) -> sp.Expr:
        return self._tidy(replaced(expr, {self._side.variable: self.link.expression}))

    def _factored(self, expr: sp.Expr) -> sp.Expr:
        return expr if expr.has(Inverse) else factored(expr, self._here.over(y, LINE))

    def _through_ends(self, order: int) -> list[sp.Expr]:
        """The log-likelihood, score or curvature as a mixture of its values at the two ends."""
        parts = self._at_ends
        for sign in (1, -1)[:order]:
            parts = tuple(self._tidy(sign * part.diff(eta)) for part in parts)
        support = self.family.support
        return [(support.high - y) * parts[0] + (y - support.low) * parts[1]] if parts else []

    def _is_monotone(self) -> bool:
        """Whether the link's derivative keeps one sign, apart from single zeros."""
        slope = self._tidy(self.link.expression.diff(eta))
        sides = (between(sp.S.Zero, sp.oo), between(-sp.oo, sp.S.Zero))
        return (
            sum(bool(pieces(slope, eta, self.valid, side, self.region, False)[0]) for side in sides)
            == 1
        )


def derive(family: Family | str, link: Link | str | None = None) -> Formulas:
    """The formulas of a family with a link, each an object or a name. The default link is R's."""
    family = as_family(family)
    if not isinstance(link, Link):
        link = Link.named(family.default_link if link is None else link)
    return _derive(family, link)


@lru_cache(maxsize=256)
def _derive(family: Family, link: Link) -> Formulas:
    region = link.region(family.region)
    bounds = family.means if link.kind == "mean" else family.domain
    with time_limit(SECONDS, f"finding the valid range of the link {link}"):
        found, _ = pieces(link.expression, eta, link.domain, bounds, region)
        if not found:
            seen = region.over(eta, link.domain).values(link.expression)
            example = next(
                (f": at {show(p)} it gives {float(number):.6g}" for p, number in seen), ""
            )
            quantity = "mean" if link.kind == "mean" else "natural parameter"
            raise InputError(
                f"the link {link} does not suit the family {family}, "
                f"whose {quantity} must lie in {bounds}{example}"
            )
        formulas = Formulas(family, link, found[0])
    if not link.catalogued:
        _require_suitable(formulas, bounds)
    return formulas


def _require_suitable(formulas: Formulas, bounds: Range) -> None:
    """Let the prover look for a gap in the valid range that is too narrow for any grid."""
    from symbound.families.deciding import decide_inside, require_smooth

    link = formulas.link
    if formulas.slope == 0:
        raise InputError(f"the link {link} is constant on {formulas.valid}")
    decision = decide_inside(link.expression, eta, formulas.piece, bounds, formulas.region)
    if decision.witness:
        raise InputError(
            f"the link {link} has no value in {bounds} at {show(decision.witness)}: "
            "state a domain that leaves this point out"
        )
    require_smooth(link.expression, eta, formulas.piece, formulas.region)
