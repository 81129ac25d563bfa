"""Draw from exp(v y) c(y) by inverting its distribution function on a table, one for each mean."""

from collections.abc import Callable
from functools import partial

import mpmath
import numpy as np
import sympy as sp
from numpy.random import Generator
from numpy.typing import NDArray

from symbound.errors import InputError
from symbound.families.family import Family
from symbound.families.sampling import Floats, mean_of_copies
from symbound.families.symbols import m, v, y

MAX_VALUES = 10**6  # that a count may spread over
# Cell edges, as distances from the mean on a scale that stretches the support over the line.
_EDGES = 1e-3 * np.sinh(np.linspace(-11.3, 11.3, 4097))


class TableSampler:
    """Exact for counts, up to rounding; a continuous quantile is right to about four digits."""

    def __init__(self, family: Family, base: sp.Expr) -> None:
        self.family, (self.low, self.high) = family, family.support.floats()
        # Written as a sum of logarithms, a factorial does not overflow.
        logarithm = sp.expand_log(sp.log(base.rewrite(sp.gamma)), force=True)
        logarithm = logarithm.replace(
            sp.log, lambda u: sp.loggamma(*u.args) if isinstance(u, sp.gamma) else sp.log(abs(u))
        )
        self.log_base, self.mean = (
            sp.lambdify(x, expr, ["scipy", "numpy"])
            for x, expr in ((y, logarithm), (v, family.mean))
        )

    def __call__(self, rng: Generator, means: Floats, precision: Floats) -> Floats:
        levels, level_of = np.unique(means.ravel(), return_inverse=True)
        if not self.family.means.contains(levels).all():
            raise InputError(f"a mean of the family {self.family} must lie in {self.family.means}")
        naturals = self._naturals(levels)
        table = self._counts if self.family.discrete else self._cells

        def draw(rows: NDArray[np.intp]) -> Floats:
            found, order = rng.random(len(rows)), np.argsort(level_of[rows], kind="stable")
            groups = np.split(order, np.cumsum(np.bincount(level_of[rows]))[:-1])
            for mean, natural, group in zip(levels, naturals, groups, strict=False):
                found[group] = table(mean, natural)(found[group])
            return found

        return mean_of_copies(draw, precision)

    def _naturals(self, means: Floats) -> Floats:
        """v for each mean: by bisection, and with more digits where floats overflow or cancel."""
        low, high = (
            np.full(means.shape, np.arcsinh(np.clip(end, -700, 700)))
            for end in self.family.domain.floats()
        )
        for _ in range(56):
            middle = 0.499 * low + 0.501 * high
            below = self.mean(np.sinh(middle)) < means
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        found = np.sinh(low)
        gap = np.minimum(np.minimum(means - self.low, self.high - means), 1 + np.abs(means))
        if (missed := np.flatnonzero(~(np.abs(self.mean(found) - means) <= 1e-7 * gap))).size:
            exact = sp.lambdify(m, self.family.natural, "mpmath")
            with mpmath.workdps(20):
                found[missed] = [float(exact(mpmath.mpf(mean))) for mean in means[missed]]
        return found

    def _cumulative(self, places: Floats, natural: float, widths: Floats | float = 1.0) -> Floats:
        logarithm = natural * places + self.log_base(places) + np.log(widths)
        logarithm = np.where(np.isfinite(logarithm), logarithm, -np.inf)
        total = np.cumsum(np.exp(logarithm - logarithm.max()))
        return total / total[-1]

    def _counts(self, mean: float, natural: float) -> Callable[[Floats], Floats]:
        reach = 64.0
        while reach <= MAX_VALUES:
            first, last = max(self.low, np.floor(mean - reach)), min(self.high, mean + reach)
            values = np.arange(first, np.floor(last) + 1)
            total = self._cumulative(values, natural)
            edge = (
                len(values) // 8
            )  # the outer values must carry no mass, unless they end the support
            if (first == self.low or total[edge] < 1e-14) and (
                last == self.high or total[-edge] > 1 - 1e-14
            ):
                return lambda uniform: values[np.searchsorted(total, uniform, side="right")]  # noqa: B023
            reach *= 2
        raise InputError(f"cannot sample counts that spread over more than {MAX_VALUES:,} values")

    def _cells(self, mean: float, natural: float) -> Callable[[Floats], Floats]:
        place = partial(self._place, mean)
        middles = place((_EDGES[1:] + _EDGES[:-1]) / 2)
        total = self._cumulative(middles, natural, np.abs(np.diff(place(_EDGES))))
        return lambda uniform: place(np.interp(uniform, np.append(0.0, total), _EDGES))

    def _place(self, mean: float, s: Floats) -> Floats:
        """Map the line onto the support, with 0 at the mean."""
        below, above = mean - self.low, self.high - mean
        if np.isfinite(below + above):
            return self.low + (below + above) / (1 + above / below * np.exp(-s))
        if np.isfinite(below):
            return self.low + below * np.exp(s)
        return self.high - above * np.exp(-s) if np.isfinite(above) else mean + np.sinh(s)
