"""From a model's formulas and kernels to what the solver takes: plain functions and threads."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from threading import Lock
from typing import TYPE_CHECKING, Any

from symbound.fitting.solver.inputs import Responses
from symbound.fitting.solver.likelihood import Likelihood

if TYPE_CHECKING:
    from symbound.families import Family
    from symbound.kernels import Kernels

# In entries of X. NumPy and SciPy each bring a BLAS, whose threads spin while they wait. Left to
# take turns, they make a fit of 1,000 x 50 ten times slower than one thread is.
_LIMITED_FROM = 1000
_THREADED_FROM = 2_000_000
_THREADS_IN_USE = Lock()


@dataclass(frozen=True, eq=False, kw_only=True)
class _DerivedLikelihood(Likelihood):
    """Pickled as its origin, since compiled functions cannot be."""

    origin: Kernels

    def __reduce__(self) -> tuple:
        return likelihood_of, (self.origin,)


@lru_cache(maxsize=128)
def responses_of(family: Family) -> Responses:
    support = family.support
    closed = support.low_closed, support.high_closed
    return Responses(family.name, *support.floats(), *closed, family.takes_trials)


@lru_cache(maxsize=128)
def likelihood_of(kernels: Kernels) -> Likelihood:
    formulas = kernels.formulas
    return _DerivedLikelihood(
        terms=kernels.terms,
        slope=kernels.slope,
        information=kernels.information,
        mean=kernels.mean,
        variance=kernels.variance,
        deviance=kernels.deviance,
        predictor=None if formulas.predictor is None else kernels.predictor,
        valid=formulas.valid.floats(),
        responses=responses_of(formulas.family),
        has_dispersion=formulas.family.has_dispersion,
        score_alone=kernels.score,
        bare_terms=kernels.program("terms"),
        origin=kernels,
    )


@cache
def _blas() -> list[Any]:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def threads(size: int) -> Iterator[int]:
    """How many threads may share the blocks: those that BLAS has, which gives them up meanwhile.

    One computation at a time gets them, so that the limit is always put back as it was found.
    """
    if size < _LIMITED_FROM or not _THREADS_IN_USE.acquire(blocking=False):
        yield 1
        return
    counts = {}  # by hand, since threadpoolctl's `limit` adds a tenth to a small fit
    try:
        counts = {library: library.get_num_threads() for library in _blas()}
        for library in counts:
            library.set_num_threads(1)
        yield 1 if size < _THREADED_FROM else min([*counts.values(), os.cpu_count() or 1, 8])
    finally:
        for library, count in counts.items():
            library.set_num_threads(count)
        _THREADS_IN_USE.release()
