"""Find a sampler for a family."""

from __future__ import annotations

from functools import lru_cache

from symbound.errors import InputError
from symbound.families.family import Family
from symbound.families.sampling import Sampler


@lru_cache(maxsize=64)
def sampler_of(family: Family) -> Sampler:
    """A function of (rng, means, precision)."""
    if family.entry and (sampler := family.entry.sampler):
        numbers = [float(number) for number in family.values.values()]
        return lambda rng, means, precision: sampler(rng, means, precision, *numbers)
    raise InputError(f"no sampler is known for the family {family}")
