"""The formulas that kernels are made from.

Where the natural parameter is a numerical root, the printed formulas spell out d and its
derivatives at that root, and are too long to cancel exactly. The chain rule is then applied here,
and each function of the root is a `Part`, which gets a stable routine of its own.
"""

from functools import lru_cache

import sympy as sp

from symbound.families import Formulas
from symbound.families.symbols import eta, v, y
from symbound.families.tidy import tidy
from symbound.symbolic.inverse import Inverse


class Part(sp.Function):
    """`Part(Lambda(t, f), low, high, x)` is f(x), for x in (low, high)."""

    nargs = 4
    is_number = False

    def _eval_is_commutative(self) -> bool:
        return True


def spellings(formulas: Formulas, *names: str) -> tuple[tuple[sp.Expr, ...], ...]:
    """Equal ways to write some attributes of the formulas. The first suits ordinary values."""
    chained = isinstance(formulas.natural, Inverse) and not formulas.family.cumulant.has(Inverse)
    ways = (
        tuple(way[name] if name in way else getattr(formulas, name) for name in names)
        for way in (_chain_rules(formulas) if chained else [{}])
    )
    return tuple(dict.fromkeys(ways))


@lru_cache(maxsize=32)
def _chain_rules(formulas: Formulas) -> list[dict[str, sp.Expr]]:
    """Through the mean m; and near an end c of the means, through log|m - c| and through m - c."""
    family, root, mean = formulas.family, formulas.natural, formulas.mean
    third = tidy(family.variance.diff(v), family.region.over(v, family.domain))

    def part(f: sp.Expr) -> sp.Expr:
        return Part(sp.Lambda(v, f), family.domain.low, family.domain.high, root)

    def terms(
        c: sp.Expr, slope: sp.Expr, bend: sp.Expr, score: sp.Expr, curvature: sp.Expr
    ) -> dict:
        """From g', g'', and the score and the curvature at y = c."""
        affine = {"score": score + (y - c) * slope, "curvature": curvature - (y - c) * bend}
        return {"slope": slope, "bend": bend, **affine}

    variance, m1, m2 = part(family.variance), mean.diff(eta), mean.diff(eta, 2)
    slope, bend = m1 / variance, m2 / variance - m1**2 * part(third) / variance**3
    plain = terms(mean, slope, bend, sp.S.Zero, m1 * slope)
    plain |= {"loglik": y * root - part(family.cumulant), "information": m1 * slope}

    def near(c: sp.Expr) -> tuple[dict, ...]:
        gap, z1 = family.mean - c, m1 / (mean - c)
        z2, elasticity = z1.diff(eta), gap * third / family.variance**2
        p, q = part(gap / family.variance / v) * root, part(gap**2 / family.variance)
        one, two = part(1 - elasticity), part(2 - elasticity)
        logarithmic = terms(c, p * z1, p * (one * z1**2 + z2), -q * z1, q * (two * z1**2 + z2))
        linear = terms(c, slope, bend, -p * m1, one * m1 * slope + p * m2)
        return tuple(way | {"information": q * z1**2} for way in (logarithmic, linear))

    low, high = family.means.low, family.means.high
    a, b = (sp.S.Zero if end in (sp.oo, -sp.oo) else end for end in (low, high))
    middle = a + 1 if high == sp.oo else b - 1 if low == -sp.oo else (a + b) / 2
    at_ends = [
        {
            name: sp.Piecewise((below[name], mean < middle), (above[name], True), evaluate=False)
            for name in below
        }
        for below, above in zip(near(a), near(b), strict=True)
    ]
    return [way | {"variance": variance} for way in (plain, *at_ends)]
