"""One row's likelihood as plain functions, and what the solver learns by probing them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from symbound.fitting.solver.inputs import Responses

EPSILON = 2.0**-52


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The kernels of a model. Outside `valid`, the open range of eta, the log-likelihood is -inf.

    `terms(y, eta)` is (log-likelihood, score, curvature) and `slope` the first two of those.
    `predictor` inverts `mean`, and is None if the link is not monotone.
    """

    terms: Callable[..., Any]
    slope: Callable[..., Any]
    information: Callable[..., Any]
    mean: Callable[..., Any]
    variance: Callable[..., Any]
    deviance: Callable[..., Any]
    predictor: Callable[..., Any] | None
    valid: tuple[float, float]
    responses: Responses
    has_dispersion: bool
    score_alone: Callable[..., Any] | None = None
    bare_terms: Callable[..., Any] | None = None

    def row_terms(self, y: np.ndarray, eta: np.ndarray) -> list[np.ndarray]:
        """`terms` of two float vectors, without the conversions that are a seventh of a small fit.

        The caller silences NumPy's warnings, and does not write to the results.
        """
        if self.bare_terms is None or (n := len(y)) < 2:
            return self.terms(y, eta)
        return [v if getattr(v, "size", 1) == n else np.full(n, v) for v in self.bare_terms(y, eta)]

    def score(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return self.score_alone(y, eta) if self.score_alone else self.slope(y, eta)[1]

    @cached_property
    def bounded(self) -> bool:
        return math.isfinite(self.valid[0]) or math.isfinite(self.valid[1])

    def allows(self, eta: np.ndarray) -> np.ndarray:
        return (self.valid[0] < eta) & (eta < self.valid[1])

    def ladder(self, distances: np.ndarray) -> np.ndarray:
        """Valid values of eta, in order, at the given distances from 0 and from each finite end."""
        anchors = np.array([0.0, *self.valid])[:, None]
        eta = np.unique([anchors - distances, anchors + distances])
        return eta[self.allows(eta)]

    @cached_property
    def far_ladder(self) -> np.ndarray:
        decades = np.array([0, 1, 2, 4, 8, 12, 15, 30, 75, 150, 300])
        return self.ladder(np.concatenate([10.0**decades, 10.0**-decades, [3.0, 30.0, 700.0]]))

    @cached_property
    def near_ladder(self) -> np.ndarray:
        return self.ladder(2.0 ** np.arange(-8, 5.25, 0.25))

    @cached_property
    def middle(self) -> float:
        """An ordinary valid eta."""
        return float(self.near_ladder[len(self.near_ladder) // 2])

    @cached_property
    def mean_range(self) -> tuple[float, float, int]:
        """The least and greatest mean that the link approaches, and the sign of its slope."""
        means = self.mean(self.far_ladder)
        means = means[~np.isnan(means)]
        low, high = float(means.min()), float(means.max())
        return low, high, 1 if means[-1] > means[0] else -1

    @cached_property
    def looks_concave(self) -> bool:
        """False if a probe finds negative curvature. It steers the search and proves nothing."""
        ends = np.clip([self.responses.low, self.responses.high], -1e12, 1e12)
        ends += np.array([1e-9, -1e-9]) * ~self.responses.holds(ends)
        curvatures = [self.terms(end, self.near_ladder)[2] for end in ends]
        return not (np.array(curvatures) < -1e-6 * self.information(self.near_ladder)).any()

    @cached_property
    def tangents(self) -> tuple[list[float], list[tuple[float, float, float, float]]]:
        """Means in order, each with its eta, information, d eta / d mean and the link's bend."""
        eta = self.near_ladder
        information = self.information(eta)
        steepness = np.sqrt(information * self.variance(eta))
        bends = np.abs(np.gradient(np.log(steepness), eta))
        table = np.array([self.mean(eta), eta, information, self.mean_range[2] / steepness, bends])
        rows = sorted(table.T[np.isfinite(table).all(axis=0)].tolist())
        return [row[0] for row in rows], [tuple(row[1:]) for row in rows]

    def pull(self, y: np.ndarray) -> np.ndarray:
        """+1 or -1 where a row's likelihood rises all the way to that end of eta, otherwise 0."""
        if self.predictor is None:
            return np.zeros(y.shape, np.int8)
        low, high, sign = self.mean_range
        above = y >= high * (1 - math.copysign(4 * EPSILON, high))
        below = y <= low * (1 + math.copysign(4 * EPSILON, low))
        return sign * (above.astype(np.int8) - below)

    def limit(self, y: np.ndarray) -> np.ndarray:
        """The supremum of the log-likelihood of rows that are pulled to an infinite end."""
        distinct, index = np.unique(y, return_inverse=True)
        values = self.slope(distinct[:, None], self.far_ladder)[0]
        values = np.where(np.isnan(values), -np.inf, values)
        best = values.max(axis=1)
        nearer = values[:, np.abs(self.far_ladder) < 1e100].max(axis=1)
        return np.where(best > nearer + 1, np.inf, best)[index]
