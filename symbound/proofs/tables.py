"""Enclosures of a function of one variable at millions of places at once.

Arb supplies a Taylor model on each of a few cells; NumPy evaluates the models and answers range
queries from a finer table. The cells depend only on the function and its domain, so an answer
does not depend on what was asked before. Outside the domain the answer is the whole line.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from functools import cached_property, lru_cache

import numpy as np
import sympy as sp

from symbound.proofs.cells import taylor_cells
from symbound.proofs.enclosures import enclose
from symbound.proofs.spans import TINY, Floats, Span, sum_error
from symbound.symbolic.ranges import Range

_ORDER = 10
_TOLERANCE = 1e-11  # a cell is halved until its remainder is this small beside its terms
MANY_ROWS = 12_000  # past this, rows that are nearly alike share one answer


class Weight(Enum):
    """A probability density on τ in [0, 1], by which f″ or f′ is averaged along x + τh."""

    FLAT = "1: the mean of f′ is (f(x+h) − f(x))/h"
    TAYLOR = "2(1−τ): the mean of f″ is 2(f(x+h) − f(x) − hf′(x))/h²"
    BREGMAN = "2τ: the mean of f″ is 2(f(x) − f(x+h) + hf′(x+h))/h²"
    CUBIC = "3(1−τ)²: the mean of f‴ is 6/h³ times the remainder after the quadratic term"

    def tail(self, tau: Floats) -> Floats:
        """The mass above τ."""
        if self is Weight.BREGMAN:
            return 1 - tau**2
        return (1 - tau) ** {Weight.FLAT: 1, Weight.TAYLOR: 2, Weight.CUBIC: 3}[self]


@dataclass(frozen=True)
class Tabulated:
    """The function `expr` of `symbol` on the interior of `domain`."""

    expr: sp.Expr
    symbol: sp.Symbol
    domain: Range

    def derivative(self) -> Tabulated:
        return Tabulated(sp.diff(self.expr, self.symbol), self.symbol, self.domain)

    @cached_property
    def _line(self) -> tuple[Span, Span] | None:
        """The slope and intercept of an affine function, which needs no table."""
        rest, term = self.expr.as_independent(self.symbol, as_Add=True)
        slope = term / self.symbol
        if slope.has(self.symbol):
            return None
        slope, rest = (Span(*map(np.float64, enclose(part, {}).floats())) for part in (slope, rest))
        return slope, rest

    def _inside(self, x: Span) -> np.ndarray:
        cuts = _cuts(self.domain)
        return (x.lower >= cuts[0]) & (x.upper < cuts[-1])

    def _table(self, x: Span) -> _Table:
        """A table that covers every element of x that lies in the domain."""
        inside, cuts = self._inside(x), _cuts(self.domain)
        if not inside.any():
            return _table(self, len(cuts) // 2, len(cuts) // 2)
        ends = [
            x.lower.min(where=inside, initial=np.inf),
            x.upper.max(where=inside, initial=-np.inf),
        ]
        first, last = np.searchsorted(cuts, ends, side="right") - 1
        return _table(self, int(first), int(last))

    def over(self, x: Span) -> Span:
        """Enclose the range of the function on each interval, to a few parts in a thousand."""
        if self._line is None:
            table = self._table(x)
            return table.between(*table.cells(x))
        slope, intercept = self._line
        return (x * slope + intercept).unless(~self._inside(x))

    def at(self, x: Span) -> Span:
        """Enclose the function on very thin intervals, to about eleven digits."""
        return self.over(x) if self._line is not None else self._table(x).at(x)

    def average(self, centre: Span, steps: Span, weight: Weight, pieces: int = 16) -> Span:
        """Enclose the weighted mean of f(x + τh) for every x in `centre` and h in `steps`."""
        if len(centre.lower) <= MANY_ROWS or self._line is not None:
            return self.averages(centre, steps, weight, pieces).across_columns()
        rows, centre, steps = _merge(self._table(centre), centre, steps.hull(0.0))
        blocks = (slice(i, i + MANY_ROWS) for i in range(0, len(centre.lower), MANY_ROWS))
        parts = [self.average(centre[block], steps[block], weight, pieces) for block in blocks]
        return Span(*np.hstack([[part.lower, part.upper] for part in parts]))[rows]

    def averages(self, centre: Span, steps: Span, weight: Weight, pieces: int) -> Span:
        """The same with a column for each piece of the steps; an affine f has one column.

        Column k is for h/steps.lower in [k, k + 1]/pieces, and column pieces + k for h/steps.upper.
        Each also holds if its ends move by one part in 10¹³, so that two results can be combined.
        """
        steps = steps.hull(0.0)
        if self._line is not None:
            return self.over(centre + steps)[:, None]
        table, fractions = self._table(centre + steps), np.arange(pieces + 1) / pieces
        lower, upper = [], []
        for reach in (steps.lower, steps.upper):
            first, last = table.cells(centre[:, None] + Span.rounded(reach[:, None] * fractions))
            stairs = table.between(
                np.minimum(first[:, :-1], first[:, 1:]), np.maximum(last[:, :-1], last[:, 1:])
            )
            lower.append(-_top_means(-stairs.lower, weight))
            upper.append(_top_means(stairs.upper, weight))
        return Span(np.hstack(lower), np.hstack(upper))


def _top_means(stairs: Floats, weight: Weight) -> Floats:
    """Bound from above the mean of a staircase over [0, h], for h in each of its steps.

    With steps Uⱼ that start at j, the mean is U₀ + Σ (Uⱼ − Uⱼ₋₁)·tail(j/h). Each tail grows with
    h, so for h in [k, k+1] a rise counts with tail(j/(k+1)) and a fall with tail(j/k).
    """
    j, k = np.arange(1.0, stairs.shape[1])[:, None], np.arange(stairs.shape[1])
    most, least = (weight.tail(np.minimum(j / end, 1.0)) for end in (k + 1, k))
    jumps = np.diff(stairs, axis=1)
    gains = np.maximum(jumps, 0) @ most + np.minimum(jumps, 0) @ least
    slack = 1e-11 * np.abs(stairs).sum(axis=1, keepdims=True) + TINY
    top = stairs[:, :1] + gains + slack
    return np.where(np.isfinite(top), np.minimum(top, stairs.max(axis=1, keepdims=True)), np.inf)


def _merge(table: _Table, centre: Span, steps: Span) -> tuple[np.ndarray, Span, Span]:
    """Each row's group, and the hull of each group. Any grouping gives true enclosures."""
    keys = np.searchsorted(table.edges[::4], centre.lower)
    for length in (-steps.lower, steps.upper, np.maximum(centre.radius, 1e-3 * steps.size)):
        levels = np.nan_to_num(np.log(length) * 16).clip(-8000, 8000)
        keys = keys * 16384 + levels.astype(np.int64)
    groups, rows = np.unique(keys, return_inverse=True)

    def hull(span: Span) -> Span:
        lower, upper = np.full(len(groups), np.inf), np.full(len(groups), -np.inf)
        np.minimum.at(lower, rows, span.lower)
        np.maximum.at(upper, rows, span.upper)
        return Span(lower, upper)

    return rows, hull(centre), hull(steps)


@lru_cache(maxsize=256)
def _cuts(domain: Range) -> Floats:
    """The edges of the blocks: octaves away from zero, and octaves towards a finite end."""
    low, high = domain.floats()
    octaves = 2.0 ** np.arange(400)
    cuts = [-octaves, np.zeros(1), octaves]
    for end, inward in ((low, 1), (high, -1)):
        if np.isfinite(end):
            cuts.append(end + inward * (abs(end) / octaves[:40] if end else 1 / octaves))
    edges = np.unique(np.concatenate(cuts))
    return edges[(edges > low) & (edges < high)]


@dataclass(frozen=True)
class _Models:
    """On each cell f is within `error` of a polynomial in x − edge, of slope at most `steep`."""

    edges: Floats
    coefficients: Floats
    error: Floats
    steep: Floats

    def near(self, cell: np.ndarray, x: Floats, distance: Floats) -> Span:
        """Enclose f on the part of each cell that is within `distance` of its point x."""
        offset, value = x - self.edges[cell], np.zeros(x.shape)
        for column in self.coefficients.T[::-1]:
            value = value * offset + column[cell]
        span = Span.around(value, self.error[cell] + self.steep[cell] * distance)
        return span.unless(~np.isfinite(span.size))


@lru_cache(maxsize=4096)
def _block(function: Tabulated, index: int) -> _Models:
    """Taylor models on one block, halving the worst cells while the budget lasts."""
    low, high = _cuts(function.domain)[index : index + 2]
    budget = 96 if max(-low, high) <= 32 else 32
    waiting, done = [(low, high)], []
    while waiting:
        left, right = waiting.pop(0)
        lower, upper = taylor_cells(function.expr, function.symbol, np.array([left, right]), _ORDER)
        terms = Span(lower[0], upper[0])
        powers = (right - left) ** np.arange(_ORDER + 1.0) + TINY
        size, remainder = terms.size @ powers, terms.radius @ powers
        if (
            budget > 0
            and left < (left + right) / 2 < right
            and not remainder <= _TOLERANCE * size + 1e-280 < np.inf
        ):
            waiting += [(left, (left + right) / 2), ((left + right) / 2, right)]
            budget -= 2
            continue
        # Horner's rule and the subtraction x − edge round 3·order times; 1.01 covers these lines.
        error = 1.01 * remainder + sum_error(3 * _ORDER) * size + TINY
        steep = 1.01 * (terms.size[1:] * np.arange(1, _ORDER + 1)) @ powers[:-1]
        done.append((left, terms.middle, error, steep))
    done.sort(key=lambda cell: cell[0])
    return _Models(*(np.array(column) for column in zip(*done, strict=True)))


class _Table:
    """Bounds on fine cells, with the extremes of every run of 2ᵏ cells for range queries."""

    def __init__(self, blocks: list[_Models], end: float) -> None:
        fields = zip(*(vars(block).values() for block in blocks), strict=True)
        self.models = _Models(*(np.concatenate(field) for field in fields))
        self.coarse = np.append(self.models.edges, end)
        counts = np.concatenate([[max(256, 1024 // len(b.edges))] * len(b.edges) for b in blocks])
        cell = np.repeat(np.arange(len(counts)), counts)
        fractions = np.concatenate([np.arange(count) / count for count in counts])
        self.edges = np.append(self.coarse[cell] + np.diff(self.coarse)[cell] * fractions, end)
        fine = Span(self.edges[:-1], self.edges[1:])
        bounds = self.models.near(cell, fine.middle, fine.radius)
        # An unknown cell at each end answers whatever lies outside the table.
        runs = [np.pad([bounds.lower, -bounds.upper], ((0, 0), (1, 1)), constant_values=-np.inf)]
        for level in range((len(cell) + 2).bit_length() - 1):
            runs.append(np.minimum(runs[-1], np.roll(runs[-1], -(2**level), axis=1)))
        self.lowest, self.highest = np.stack(runs, axis=1)

    def cells(self, x: Span) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last fine cell that each interval meets."""
        first = np.searchsorted(self.edges, x.lower, side="right")
        last, longer = first.copy(), ~(x.upper < self.edges.take(first, mode="clip"))
        last[longer] = np.searchsorted(self.edges, x.upper[longer], side="right")
        return first, np.maximum(first, last)

    def between(self, first: np.ndarray, last: np.ndarray) -> Span:
        level = np.frexp(last - first + 1)[1] - 1
        start = level * self.lowest.shape[1]
        left, right = start + first, start + last + 1 - (1 << level)
        lower, upper = (
            np.minimum(t.take(left), t.take(right)) for t in (self.lowest, self.highest)
        )
        return Span(lower, -upper)

    def at(self, x: Span) -> Span:
        first, last = (
            np.searchsorted(self.coarse, e, side="right") - 1 for e in (x.lower, x.upper)
        )
        top = len(self.coarse) - 2
        unknown = (first < 0) | (last > top) | (last - first > 1) | np.isnan(x.lower)
        width = 2 * x.radius
        value = self.models.near(first.clip(0, top), x.lower, width)
        if (first != last).any():
            value = value.hull(self.models.near(last.clip(0, top), x.upper, width))
        return value.unless(unknown)


@lru_cache(maxsize=64)
def _table(function: Tabulated, first: int, last: int) -> _Table:
    blocks = [_block(function, index) for index in range(first, last + 1)]
    return _Table(blocks, _cuts(function.domain)[last + 1])
