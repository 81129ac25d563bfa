"""Find a sampler for a family: its own, its density's, or that of a family with its variance."""

from contextlib import suppress
from functools import lru_cache

import sympy as sp

from symbound.errors import InputError
from symbound.families import sampling
from symbound.families.catalogue import FAMILIES
from symbound.families.density import base_of
from symbound.families.family import Family
from symbound.families.parameters import substitute
from symbound.families.region import Region
from symbound.families.sampling import Sampler
from symbound.families.symbols import m, v
from symbound.families.tidy import tidy
from symbound.families.tilting import TableSampler
from symbound.symbolic.inverse import Inverse
from symbound.symbolic.parser import parse_expression


@lru_cache(maxsize=64)
def sampler_of(family: Family) -> Sampler:
    """A function of (rng, means, precision)."""
    entry, definition = family.entry, family.definition
    if entry and (sampler := entry.sampler):
        numbers = [float(family.values[name]) for name, _ in entry.parameters]
        return lambda rng, means, precision: sampler(rng, means, precision, *numbers)
    if entry and entry.base_density:
        return TableSampler(family, parse_expression(entry.base_density))
    if found := _by_variance(family):
        return found
    if definition.kind == "density":
        return TableSampler(family, base_of(substitute(definition.expression, definition.settings)))
    for name, entry in FAMILIES.items():
        if not entry.parameters and _is_part_of(family, known := Family.named(name)):
            return sampler_of(known)
    raise InputError(f"no sampler is known for the family {family}: define it by its density")


def _by_variance(family: Family) -> Sampler | None:
    """The variance function fixes the distribution: recognise a m**p and a m + b m**2."""
    V, region = family.variance_function, Region().over(m, family.means)
    if V.has(Inverse):
        return None
    power = tidy(m * V.diff(m) / V, region)
    if power.is_number and (power == 0 or (power >= 1 and family.means.low >= 0)):
        a, p = float(tidy(V / m**power, region)), float(power)
        if p == 0:
            return lambda rng, means, precision: sampling.gaussian(rng, means, precision / a)
        return lambda rng, means, precision: sampling.tweedie(rng, means, precision / a, p)
    with suppress(sp.PolynomialError, ValueError):
        b, a, c = map(float, sp.Poly(V, m).all_coeffs())
        if c == 0 and a > 0 and b < 0:  # a times a count out of -1/b
            return lambda rng, means, w: -a / b * sampling.binomial(rng, -b / a * means, -w / b)
        if c == 0 and a > 0 and family.means.low >= 0:
            return lambda rng, means, w: a * sampling.negative_binomial(rng, means / a, w, 1 / b)
    return None


def _is_part_of(family: Family, known: Family) -> bool:
    """Whether the two have one variance function, or one mean function."""
    if family.variance_function.has(Inverse) or known.variance_function.has(Inverse):
        if family.mean.has(Inverse) or known.mean.has(Inverse):
            return False
        return Region().over(v, family.domain).agree(family.mean, known.mean)
    within = family.means.low >= known.means.low and family.means.high <= known.means.high
    region = Region().over(m, family.means)
    return bool(within) and region.agree(family.variance_function, known.variance_function)
