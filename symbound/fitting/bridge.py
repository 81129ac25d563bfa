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

_THREADED_FROM = 2_000_000  # entries of X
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
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def threads(size: int) -> Iterator[int]:
    """How many threads may share the blocks: those that BLAS has, which gives them up meanwhile.

    One computation at a time gets them, so that the limit is always put back as it was found.
    """
    if size < _THREADED_FROM or not _THREADS_IN_USE.acquire(blocking=False):
        yield 1
        return
    try:
        counts = [library["num_threads"] for library in _blas().info()]
        with _blas().limit(limits=1):
            yield min([*counts, os.cpu_count() or 1, 8])
    finally:
        _THREADS_IN_USE.release()
