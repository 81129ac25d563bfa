"""The points at which equal formulas are compared, and the choice of one for each range."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

_NORMAL = np.finfo(float).tiny
_DISTANCES = np.r_[
    705,  # where exp is about to overflow
    10.0 ** np.r_[-300:-20:20, -20:-4:0.5],
    2.0 ** np.r_[-13:-3:0.25, -3:4:0.0625, 4:10.1:0.125],
    10.0 ** np.r_[3.25:6:0.25, 6:20, 20:301:20],
]


@dataclass(frozen=True, eq=False)
class Grid:
    """Points of a range that crowd towards its anchors: 0, its ends and singular points.

    A cell lies between two neighbouring points.
    """

    points: np.ndarray
    anchors: np.ndarray

    @classmethod
    def over(cls, low: float, high: float, singular: Sequence[float] = ()) -> Grid:
        anchors = np.unique([a for a in (low, high, 0, *singular) if low <= a <= high])
        anchors = anchors[np.isfinite(anchors)]
        parts = [anchors]
        for k, anchor in enumerate(anchors):
            steps = _DISTANCES[1e-11 * abs(anchor) < _DISTANCES]
            near = anchor + np.r_[-steps, steps]
            parts.append(near[np.abs(near[:, None] - anchors).argmin(axis=1) == k])
        points = np.unique(np.r_[(anchors[1:] + anchors[:-1]) / 2, *parts])
        return cls(points[(low < points) & (points < high)], anchors)

    @cached_property
    def middles(self) -> np.ndarray:
        return self.points[:-1] + np.diff(self.points) * 0.4142

    @cached_property
    def nudged(self) -> np.ndarray:
        """A close neighbour of each point, for a derivative."""
        widths = np.diff(self.points)
        steps = np.minimum(np.r_[widths, widths[-1]], np.r_[widths[0], widths])
        steps = np.minimum(steps / 100, np.abs(self.points) / 1e4 + _NORMAL)
        return self.points + np.r_[steps[:-1], -steps[-1]]

    @cached_property
    def weights(self) -> np.ndarray:
        """How often a value is expected in each cell: mostly within a few units of the origin."""
        centre = self.anchors[np.abs(self.anchors).argmin()]
        shares = np.diff(np.tanh(np.clip((self.points - centre) / 2.6, -20, 20)))
        return shares / shares.sum()

    @cached_property
    def depths(self) -> np.ndarray:
        """How far each cell is from ordinary values, in powers of two."""
        return np.abs(np.log2(np.abs(self.middles[:, None] - self.anchors).min(axis=1) + _NORMAL))

    def outward(self, place: int) -> np.ndarray:
        """The points that lie beyond a given one, seen from ordinary values."""
        offsets = self.points - self.anchors[np.abs(self.anchors - self.points[place]).argmin()]
        ratios = offsets / offsets[place]
        return ratios >= 1 if abs(offsets[place]) > 1 else (ratios >= 0) & (ratios <= 1)

    def probes(self, stretches: list[tuple[int, int]]) -> list[int]:
        """Cells to try in the stretch closest to ordinary values, the likeliest first."""
        ends = (pair for a, b in stretches for pair in ((a, b - 1), (b - 1, a)))
        inner, outer = min(ends, key=lambda pair: self.depths[pair[0]])
        cells = np.linspace(inner, outer, abs(outer - inner) + 1).round().astype(int)
        depths = self.depths[cells]
        deep = cells[
            min((depths < max(4.5, depths[0] + 2)).argmin() or cells.size // 2, cells.size - 1)
        ]
        if depths[0] > 20:
            return [int(deep)]
        return list(dict.fromkeys(map(int, (deep, cells[min(14, cells.size // 2)], inner))))

    def short_ranges(self, cells: np.ndarray) -> Iterator[tuple[int, int]]:
        """The true cells that are moderate, in runs short enough for one polynomial each."""
        points = self.points
        room = np.minimum(points - points[0], points[-1] - points)
        longest = np.maximum(np.abs(points[:, None] - self.anchors).min(axis=1), 0.5)
        longest = np.minimum(longest, room)
        for start, stop in runs(cells & (longest[1:] < 1000) & (room[1:] > 1 / 64)):
            while start < stop:
                ends = np.arange(start + 1, stop + 1)
                fits = points[ends] - points[start] <= np.minimum(longest[start], longest[ends])
                yield start, (start := start + max(int(np.r_[fits, False].argmin()), 1))

    def errors(
        self, value: np.ndarray, nudged: np.ndarray, bound: np.ndarray, origins: Sequence[float]
    ) -> np.ndarray:
        """The error bound at each point, as a share of |f| + |x f'|, with x counted from the
        nearest of the origins."""
        change = np.nan_to_num(np.abs(nudged - value) - 2 * bound, nan=0, posinf=0).clip(0)
        distance = np.abs(self.points[:, None] - origins).min(axis=1)
        reach = np.nan_to_num(distance / np.abs(self.nudged - self.points), nan=0, posinf=0)
        errors = bound / np.maximum(np.abs(value) + change * reach, _NORMAL)
        errors[np.abs(value) + bound < _NORMAL] = 0
        return np.where(np.isfinite(value) & ~np.isnan(errors), errors, np.inf)

    def roots(self, signs: np.ndarray, function: Callable[[np.ndarray], np.ndarray]) -> list[float]:
        """Where a function changes sign, given its signs at the points; at most the first few."""
        found = []
        signed = np.flatnonzero((np.abs(signs) == 1) & (np.abs(self.points) < 1e3))
        for k in np.flatnonzero(np.diff(signs[signed]))[:8]:
            a, b = self.points[signed[k : k + 2]]
            while np.abs(a - self.anchors).min() > 1e-9 and np.nextafter(a, b) < b:
                between = np.linspace(a, b, 257)
                first = (np.sign(function(between))[1:] != signs[signed[k]]).argmax()
                a, b = between[first : first + 2]
            if np.abs(b - self.anchors).min() > 1e-8:
                found.append(float(b))
        return found


def runs(cells: np.ndarray) -> list[tuple[int, int]]:
    """The start and the stop of each stretch of true cells."""
    changes = np.flatnonzero(np.diff(np.r_[False, cells, False])).tolist()
    return list(zip(changes[::2], changes[1::2], strict=True))


def assign(errors: np.ndarray, needed: np.ndarray, tolerance: float) -> np.ndarray:
    """A row of `errors` for each cell, with few changes: one that meets the tolerance, or else the
    best. Cells that are not needed, or that nothing serves, follow their neighbours."""
    best = errors.min(axis=0)
    needed = needed & (best < 1e-4)
    serves = errors <= np.where(best <= tolerance, tolerance, 2 * best)
    chosen, cell = np.zeros(needed.size, int), 0
    while needed[cell:].any():
        failures = np.c_[needed[cell:] & ~serves[:, cell:], np.ones(len(errors), bool)]
        reaches = failures.argmax(axis=1)
        chosen[cell:] = reaches.argmax()
        cell += int(np.flatnonzero(needed[cell : cell + reaches.max()])[-1]) + 1
    return chosen
