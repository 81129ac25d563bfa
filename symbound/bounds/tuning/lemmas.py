"""Search for the proofs of the inequalities that a bound needs on a whole range."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from symbound.bounds.verify.lemmas import claim_of
from symbound.errors import InputError
from symbound.proofs.tables import Tabulated

if TYPE_CHECKING:
    from symbound.proofs.verdict import Verdict


@lru_cache(maxsize=256)
def search_proof(function: Tabulated) -> Verdict | None:
    """A proof that the function is never negative, if one is found."""
    from symbound.proofs.search import prove

    try:
        return prove(*claim_of(function), timeout=10) or None
    except InputError:  # the prover does not take every function, such as a numeric inverse
        return None


def never_negative(function: Tabulated) -> bool:
    return search_proof(function) is not None
