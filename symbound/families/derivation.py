"""From a family's definition to its cumulant function, mean, variance and their inverses."""

from dataclasses import dataclass, replace

import sympy as sp

from symbound.errors import InputError
from symbound.families.ends import end_value, image
from symbound.families.region import LINE, Region, between
from symbound.families.solving import antiderivative, invert
from symbound.families.symbols import m, v
from symbound.families.tidy import constant_term, tidy
from symbound.families.validity import Piece, pieces, show, violation, whole_piece
from symbound.symbolic.inverse import Inverse
from symbound.symbolic.ranges import Range


@dataclass(frozen=True)
class Side:
    """A family as functions of one of its two parameters, the natural one or the mean."""

    variable: sp.Symbol
    piece: Piece
    natural: sp.Expr
    cumulant: sp.Expr
    mean: sp.Expr
    variance: sp.Expr

    @property
    def given(self) -> sp.Expr:
        """The function that defines a family in this parameter."""
        return self.cumulant if self.variable == v else self.variance

    @property
    def crossing(self) -> sp.Expr:
        """The other parameter, which increases with this one."""
        return self.mean if self.variable == v else self.natural

    def other(self, region: Region, extent: Range | None = None) -> Side:
        """The same functions of the other parameter, whose range is `extent` if that is known."""
        variable, f = m if self.variable == v else v, self.crossing
        extent = extent or image(f, self.variable, self.piece.extent, region)
        inverse = invert(f, self.variable, self.piece.extent, variable, extent, region)
        there = region.over(variable, extent)
        natural, cumulant, mean, variance = (
            variable if part is f else tidy(part.xreplace({self.variable: inverse}), there)
            for part in (self.natural, self.cumulant, self.mean, self.variance)
        )
        return Side(variable, Piece(extent), natural, cumulant, mean, variance)


def without_constant(by_natural: Side, by_mean: Side, region: Region) -> tuple[Side, Side]:
    """Choose the constant of integration in d so that d(v) has no constant term."""
    d = by_natural.cumulant
    constant = 0 if d.has(Inverse) else constant_term(d, v, region.over(v, by_natural.piece.extent))

    def lowered(side: Side) -> Side:
        here = region.over(side.variable, side.piece.extent)
        return replace(side, cumulant=tidy(side.cumulant - constant, here)) if constant else side

    return lowered(by_natural), lowered(by_mean)


def from_cumulant(cumulant: sp.Expr, domain: Range | None, region: Region) -> Side:
    """Differentiate d twice, on the stated domain or on the first range where it is convex."""
    if not cumulant.has(v):
        raise InputError(f"write the cumulant function in v: {cumulant} does not depend on it")
    failures = []
    for piece in _ranges(cumulant, v, domain, region, "the cumulant function"):
        here = region.over(v, piece.extent)
        mean = tidy(cumulant.diff(v), here)
        variance = tidy(mean.diff(v), here)
        if (witness := violation(variance, v, piece.extent, region)) is None:
            return Side(v, piece, v, tidy(cumulant, here), mean, variance)
        failures.append((piece.extent, witness))
    extent, witness = failures[0]
    raise InputError(
        f"the cumulant function {cumulant} is not strictly convex on {extent}: "
        f"its second derivative is not positive at {show(witness)}"
    )


def from_variance(variance: sp.Expr, means: Range | None, region: Region) -> Side:
    """Integrate dv = dm/V and dd = m dm/V, on the stated means or on the first range with V > 0."""
    if means is None:
        found, _ = pieces(variance, m, LINE, between(sp.S.Zero, sp.oo), region)
        means = found[0].extent if found else None
    piece = _ranges(variance, m, means, region, "the variance function")[0]
    if (witness := violation(variance, m, piece.extent, region)) is not None:
        raise InputError(f"the variance function {variance} is not positive at {show(witness)}")
    here = region.over(m, piece.extent)
    natural, cumulant = (antiderivative(f, m, here) for f in (1 / variance, m / variance))
    return Side(m, piece, natural, cumulant, m, variance)


def require_convex(side: Side, region: Region) -> None:
    """Let the prover look for a dip in the variance that is too narrow for any grid."""
    from symbound.families.deciding import decide_positive, require_smooth

    if witness := decide_positive(side.variance, side.variable, side.piece, region).witness:
        raise InputError(
            f"the family is not strictly convex on {side.piece.extent}: "
            f"its variance {side.variance} is not positive at {show(witness)}"
        )
    require_smooth(side.given, side.variable, side.piece, region)


def _ranges(
    f: sp.Expr, x: sp.Symbol, stated: Range | None, region: Region, what: str
) -> list[Piece]:
    if stated is not None:
        return [whole_piece(f, x, stated, region, what)]
    found, _ = pieces(f, x, LINE, LINE, region)
    if not found:
        raise InputError(f"{what} {f} is not real on any range of {x}")
    return found


def support_of(stated: Side, natural: Range, means: Range, region: Region) -> Range:
    """The smallest range that is known to hold every response.

    An end a of the means bounds the responses if v is infinite there, and carries mass if
    d(v) - a v stays finite. Where v is finite, the means are cut short and the responses are not.
    """
    ends, closed = [], []
    for at_high, infinity in ((False, -sp.oo), (True, sp.oo)):
        end, v_end = (extent.high if at_high else extent.low for extent in (means, natural))
        ends.append(end if v_end == infinity else infinity)
        closed.append(False)
        if ends[-1] != infinity:
            here = region.over(stated.variable, stated.piece.extent)
            mass = tidy(stated.cumulant - end * stated.natural, here)
            limit = end_value(mass, stated.variable, stated.piece.extent, at_high, region)
            closed[-1] = limit not in (sp.oo, -sp.oo)
    return between(*ends, *closed)  # type: ignore[call-arg,misc]
