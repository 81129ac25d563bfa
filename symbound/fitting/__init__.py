"""Designs, the solver, batches of fits, and profiles of the likelihood."""

from symbound.fitting.batch import Fits, fit_many
from symbound.fitting.design import Design, build_design
from symbound.fitting.fit import Fit, fit_design
from symbound.fitting.profile import profile_ends, supremum

__all__ = [
    "Design",
    "Fit",
    "Fits",
    "build_design",
    "fit_design",
    "fit_many",
    "profile_ends",
    "supremum",
]
