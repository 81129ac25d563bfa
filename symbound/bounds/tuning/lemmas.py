"""Search for the proofs of the inequalities that a bound needs on a whole range."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from symbound.bounds.verify.lemmas import claim_of
from symbound.proofs.tables import Tabulated

if TYPE_CHECKING:
    from symbound.proofs.verdict import Verdict


@lru_cache(maxsize=256)
def search_proof(function: Tabulated) -> Verdict:
    from symbound.proofs.search import prove

    return prove(*claim_of(function), timeout=20)


def never_negative(function: Tabulated) -> bool:
    return search_proof(function).status == "proved"
