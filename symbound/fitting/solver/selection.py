"""Some rows of a design, without a second copy of a large one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from symbound.fitting.solver.inputs import COPIED_BELOW, is_sparse


@dataclass(frozen=True, eq=False)
class _Selection:
    """Stands for source[index] in a Problem, which gathers one block of it at a time."""

    source: np.ndarray
    index: np.ndarray
    dtype = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.index), self.source.shape[1]

    @property
    def size(self) -> int:
        return len(self.index) * self.source.shape[1]

    def astype(self, kind: type) -> np.ndarray:
        return _gather(self.source, self.index).astype(kind, copy=False)

    def __matmul__(self, basis: np.ndarray) -> np.ndarray:
        return _gather(self.source, self.index) @ basis


def _gather(X: np.ndarray, index: np.ndarray) -> np.ndarray:
    """X[index]. Where `take` applies it is twice as fast or more; it would copy any other X."""
    if X.flags.c_contiguous:
        return X.take(index, axis=0)
    close = len(index) and abs(index[-1] - index[0]) < 8 * len(index)
    return X.T.take(index, axis=1).T if close and X.flags.f_contiguous else X[index]


def select(X: Any, index: Any) -> Any:
    """The rows of X at a slice, a mask or positions."""
    if type(X) is _Selection:
        X, index = X.source, X.index[index]
    elif type(index) is slice or is_sparse(X) or X.size <= 10_000:
        return X[index]
    elif (index := np.asarray(index)).dtype == bool:
        index = np.flatnonzero(index)
    return _Selection(X, index) if len(index) * X.shape[1] > COPIED_BELOW else _gather(X, index)
