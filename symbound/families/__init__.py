"""Families, links and truths, and the formulas that follow from them."""

from symbound.families.catalogue import FAMILIES, LINKS
from symbound.families.family import Family
from symbound.families.formulas import Formulas, derive
from symbound.families.link import Link
from symbound.families.symbols import eta, eta0, m, mu, precision, v, y
from symbound.families.truth import Truth

__all__ = [
    "FAMILIES",
    "LINKS",
    "Family",
    "Formulas",
    "Link",
    "Truth",
    "derive",
    "eta",
    "eta0",
    "m",
    "mu",
    "precision",
    "v",
    "y",
]
