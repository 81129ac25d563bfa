"""Arrays of float64 intervals.

The contract: every result contains the true value. An end that is NaN or infinite means that
nothing is known, and whoever turns a span into a claim must test that its ends are finite.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

EPSILON = 2.0**-52  # twice the largest relative error of one rounding
TINY = 1e-300  # above the error that underflow leaves in any sum that fits in memory


def sum_error(terms: int) -> float:
    """A bound on the error of a float64 sum of products, in any order, relative to its |terms|."""
    return (terms + 8) * EPSILON


@dataclass(frozen=True, eq=False)
class Span:
    """The intervals [lower, upper], element by element, with NumPy's broadcasting."""

    lower: Floats
    upper: Floats

    __array_ufunc__ = None  # so that `array * span` reaches __rmul__

    @staticmethod
    def of(value: Span | ArrayLike) -> Span:
        """Floats taken as exact."""
        if isinstance(value, Span):
            return value
        exact = np.asarray(value, dtype=float)
        return Span(exact, exact)

    @staticmethod
    def rounded(lower: Any, upper: Any = None) -> Span:
        """Ends that each come from one correctly rounded operation."""
        upper = lower if upper is None else upper
        # |x|·2⁻⁵² is at least the spacing of the floats at x, so each end moves a whole step.
        return Span(lower - (abs(lower) * EPSILON + TINY), upper + (abs(upper) * EPSILON + TINY))

    @staticmethod
    def around(centre: Any, error: Any) -> Span:
        return Span.rounded(centre - error, centre + error)

    def __getitem__(self, index: Any) -> Span:
        return Span(self.lower[index], self.upper[index])

    def __neg__(self) -> Span:
        return Span(-self.upper, -self.lower)

    def __add__(self, other: Span | ArrayLike) -> Span:
        other = Span.of(other)
        return Span.rounded(self.lower + other.lower, self.upper + other.upper)

    def __sub__(self, other: Span | ArrayLike) -> Span:
        return self + -Span.of(other)

    def __rsub__(self, other: ArrayLike) -> Span:
        return -self + other

    def __mul__(self, other: Span | ArrayLike) -> Span:
        other = Span.of(other)
        return self._corners(np.multiply, other)

    def __truediv__(self, other: Span | ArrayLike) -> Span:
        other = Span.of(other)
        return self._corners(np.divide, other).unless((other.lower <= 0) & (other.upper >= 0))

    __radd__ = __add__
    __rmul__ = __mul__

    def _corners(self, operation: np.ufunc, other: Span) -> Span:
        a, b = operation(self.lower, other.lower), operation(self.upper, other.lower)
        lower, upper = np.minimum(a, b), np.maximum(a, b)
        if other.upper is not other.lower:
            a, b = operation(self.lower, other.upper), operation(self.upper, other.upper)
            lower = np.minimum(lower, np.minimum(a, b))
            upper = np.maximum(upper, np.maximum(a, b))
        return Span.rounded(lower, upper)

    @property
    def size(self) -> Floats:
        """The largest absolute value."""
        return np.maximum(np.abs(self.lower), np.abs(self.upper))

    @property
    def middle(self) -> Floats:
        return self.lower / 2 + self.upper / 2

    @property
    def radius(self) -> Floats:
        """How far an end can be from `middle`."""
        return (self - self.middle).size

    @property
    def finite(self) -> bool:
        return bool(np.isfinite(self.lower).all() and np.isfinite(self.upper).all())

    def square(self) -> Span:
        least = np.maximum(np.maximum(self.lower, -self.upper), 0.0)
        return Span.rounded(least**2, self.size**2).at_least(0.0)

    def sqrt(self) -> Span:
        """The root of a value that is known not to be negative."""
        return Span.rounded(np.sqrt(np.maximum(self.lower, 0.0)), np.sqrt(self.upper))

    def at_least(self, floor: float) -> Span:
        """The span of max(value, floor)."""
        return Span(np.maximum(self.lower, floor), np.maximum(self.upper, floor))

    def hull(self, other: Span | ArrayLike) -> Span:
        other = Span.of(other)
        return Span(np.minimum(self.lower, other.lower), np.maximum(self.upper, other.upper))

    def across_columns(self) -> Span:
        """The hull of each row."""
        return Span(self.lower.min(axis=1), self.upper.max(axis=1))

    def meet(self, other: Span) -> Span:
        """What two enclosures of one value have in common."""
        return Span(np.maximum(self.lower, other.lower), np.minimum(self.upper, other.upper))

    def unless(self, unknown: ArrayLike) -> Span:
        """The whole line where `unknown` is true."""
        return Span(np.where(unknown, -np.inf, self.lower), np.where(unknown, np.inf, self.upper))

    def sum(self) -> Span:
        error = sum_error(self.lower.size) * self.size.sum()
        return Span.rounded(self.lower.sum() - error, self.upper.sum() + error)

    def norm(self) -> float:
        """An upper bound on the Euclidean length."""
        return float(self.square().sum().sqrt().upper)


def absolute_product(matrix: Floats, vector: Floats) -> Floats:
    """|matrix| @ vector in floating point, without a copy of a large matrix."""
    blocks = [slice(start, start + 8192) for start in range(0, max(matrix.shape), 8192)]
    if len(matrix) >= matrix.shape[1]:
        return np.concatenate([np.abs(matrix[block]) @ vector for block in blocks])
    return np.sum([np.abs(matrix[:, block]) @ vector[block] for block in blocks], axis=0)


def product(matrix: Floats, vector: Span | Floats) -> Span:
    """Enclose matrix @ vector, where the matrix is exact."""
    vector = Span.of(vector)
    slack = sum_error(matrix.shape[1])
    error = absolute_product(matrix, vector.radius + slack * vector.size) * (1 + slack) + TINY
    return Span.around(matrix @ vector.middle, error)
