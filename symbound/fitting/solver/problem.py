"""The weighted log-likelihood of a design, summed over cache-sized blocks of rows."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.blas import dasum, ddot

from symbound.fitting.solver.inputs import Design, as_dense, is_constant, is_sparse
from symbound.fitting.solver.likelihood import Likelihood
from symbound.fitting.solver.selection import select

_BLOCK_ENTRIES = 200_000
_BLOCK_ROWS = 10_000  # beyond this BLAS starts threads even for a dot product, at a loss
_LEAST_ROWS = 512
_TASKS = 8
_FLOAT = np.dtype(float)


class Point(NamedTuple):
    """L and its derivatives at `theta`; `hessian` is minus the second derivative.

    The last three are sums over the rows, which set the scale of rounding and of sampling error.
    """

    theta: np.ndarray
    value: float
    gradient: np.ndarray
    hessian: np.ndarray
    value_squares: float
    score_squares: float
    curvature: float


def product(X: Any, vector: np.ndarray) -> np.ndarray:
    """X @ vector. `dot` lets other threads run meanwhile, but would copy a strided X."""
    return X.dot(vector) if type(X) is np.ndarray and X.flags.forc else X @ vector


def gram(X: Any, weights: np.ndarray | None = None, precision: type = np.float64) -> np.ndarray:
    """X' diag(weights) X in float64, perhaps from products of a lower precision."""
    if not isinstance(X, np.ndarray):
        return (X.T @ (X if weights is None else X.multiply(weights[:, None]).tocsr())).toarray()
    if weights is None:
        return product(X.T, X)
    if X.size <= 10_000 or not weights.min() >= 0:
        return (X.T * weights).dot(X)
    scaled: np.ndarray = X.astype(precision)
    scaled *= np.sqrt(weights, dtype=precision)[:, None]
    products = scaled.T.dot(scaled).astype(float, copy=False)
    overflowed = precision is not np.float64 and not math.isfinite(products.trace())
    return gram(X, weights) if overflowed else products


class Problem(NamedTuple):
    """Rows of positive weight. With a `basis`, the design is X @ basis, formed block by block.

    `precision` is that of the products in a Hessian; everything else is always float64.
    """

    likelihood: Likelihood
    X: Any
    y: np.ndarray
    weights: np.ndarray | None = None
    offset: np.ndarray | None = None
    basis: Any = None
    workers: int = 1
    spread: Callable = map
    precision: type = np.float64

    @classmethod
    def of(cls, likelihood: Likelihood, design: Design, workers: int = 1) -> Problem:
        weights = None if is_constant(design.weights, 1.0) else design.weights
        offset = None if is_constant(design.offset, 0.0) else design.offset
        problem = cls(likelihood, design.X, design.y, weights, offset, None, workers)
        return problem if weights is None or weights.all() else problem.rows(weights > 0)

    @property
    def n(self) -> int:
        return len(self.y)

    @property
    def p(self) -> int:
        return (self.X if self.basis is None else self.basis).shape[1]

    def rows(self, index: Any) -> Problem:
        weights = None if self.weights is None else self.weights[index]
        offset = None if self.offset is None else self.offset[index]
        return Problem(
            self.likelihood, select(self.X, index), self.y[index], weights, offset, *self[5:]
        )

    @contextmanager
    def threaded(self) -> Iterator[Problem]:
        """The same problem with its threads started, for as many sums as the context holds."""
        if self.workers == 1 or self.spread is not map:
            yield self
        else:
            with ThreadPoolExecutor(self.workers) as pool:
                yield self._replace(spread=pool.map)

    def plain(self) -> Problem:
        """The same problem with its design as one float64 matrix."""
        if self.basis is not None:
            return self._replace(X=self.X @ self.basis, basis=None)
        return self if self.X.dtype == _FLOAT else self._replace(X=self.X.astype(float))

    def in_basis(self, basis: Any) -> Problem:
        if is_sparse(self.X) and np.count_nonzero(basis) <= 2 * len(basis) and basis.shape[1] > 8:
            basis = type(self.X)(basis)
        changed = self._replace(basis=basis if self.basis is None else self.basis @ basis)
        return changed.plain() if self.n <= self._block_rows() else changed

    def _block_rows(self, width: int = 1) -> int:
        if is_sparse(self.X) and (self.basis is None or is_sparse(self.basis)):
            return min(4 * _BLOCK_ROWS, max(_LEAST_ROWS, _BLOCK_ENTRIES // width))
        return min(_BLOCK_ROWS, max(_LEAST_ROWS, _BLOCK_ENTRIES // max(1, self.X.shape[1])))

    def total(
        self, part: Callable[[Problem], tuple], add: Callable = np.add, width: int = 1
    ) -> tuple:
        """Fold `part` over the blocks, in an order that does not depend on the threads.

        `width` is the number of dense columns that `part` makes from a sparse block.
        """
        n = len(self.y)
        if n <= _LEAST_ROWS or n <= (size := self._block_rows(width)):
            return part(self.plain())
        blocks = math.ceil(n / size)
        size = math.ceil(n / (blocks + -blocks % (2 if blocks <= _TASKS else _TASKS)))

        def run(first: int) -> tuple:
            return part(self.rows(slice(first, first + size)).plain())

        @np.errstate(all="ignore")  # a new thread does not inherit the caller's setting
        def fold(parts: Any) -> tuple:
            sums = next(parts)
            for more in parts:
                sums = tuple(map(add, sums, more, strict=True))
            return sums

        # A task is a run of blocks: handing them out singly costs a fifth of a pass.
        firsts = range(0, n, size)
        length = math.ceil(len(firsts) / _TASKS)
        runs = [map(run, firsts[i : i + length]) for i in range(0, len(firsts), length)]
        with self.threaded() as shared:
            return fold(shared.spread(fold, runs))

    def by_row(self, part: Callable[[Problem], np.ndarray]) -> np.ndarray:
        """Join the values that `part` gives for the rows of each block."""
        (pieces,) = self.total(lambda block: ([part(block)],), list.__add__)
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)

    def weighted(self, values: np.ndarray) -> np.ndarray:
        return values if self.weights is None else values * self.weights

    def at(self, theta: np.ndarray) -> np.ndarray:
        """Eta in a block."""
        moves = product(self.X, theta)
        return moves if self.offset is None else moves + self.offset

    def moments(self, values: np.ndarray) -> np.ndarray:
        """X' values in a block."""
        return product(self.X.T, values)

    def eta(self, theta: np.ndarray) -> np.ndarray:
        return self.by_row(lambda block: block.at(theta))

    def times(self, direction: np.ndarray) -> np.ndarray:
        return self.by_row(lambda block: block.X @ direction)

    def sum_of_rows(self, factors: np.ndarray) -> np.ndarray:
        """X' factors."""
        return self._replace(y=factors).total(lambda block: (block.moments(block.y),))[0]

    def dense_rows(self, index: Any) -> np.ndarray:
        return as_dense(self.rows(index).plain().X)

    def evaluate(self, theta: np.ndarray) -> Point:
        """The point at theta. Its value is -inf if anything there is not finite."""
        point = Point(theta, *self.total(lambda block: block._sums(theta)))
        finite = math.isfinite(point.value + point.score_squares + point.curvature)
        return point if finite else point._replace(value=-math.inf)

    def _sums(self, theta: np.ndarray) -> tuple:
        values, scores, curvatures = self.likelihood.row_terms(self.y, self.at(theta))
        if (w := self.weights) is not None:
            values, scores, curvatures = values * w, scores * w, curvatures * w
        sums = ddot(values, values), ddot(scores, scores), dasum(curvatures)
        hessian = gram(self.X, curvatures, self.precision)
        return float(np.add.reduce(values)), self.moments(scores), hessian, *sums

    def value(self, theta: np.ndarray) -> float:
        def part(block: Problem) -> tuple:
            return (block.weighted(self.likelihood.slope(block.y, block.at(theta))[0]).sum(),)

        return float(self.total(part)[0])

    def deviance(self, theta: np.ndarray) -> float:
        def part(block: Problem) -> tuple:
            return (block.weighted(self.likelihood.deviance(block.y, block.at(theta))).sum(),)

        return float(self.total(part)[0])
