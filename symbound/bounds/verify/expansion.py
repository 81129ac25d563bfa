"""The log-likelihood around one point, with a proved remainder.

In the coordinates θ = centre + By, row i's predictor moves by the step hᵢ = aᵢᵀy and its natural
parameter by δᵢ = g(ηᵢ + hᵢ) − g(ηᵢ). With gapᵢ the model's mean at the centre less the response,

    L(θ) − L(centre) = ξᵀy − Σ kᵢhᵢ²/2,    ξ = −Σ wᵢ·gapᵢ·g′(ηᵢ)·aᵢ,
    kᵢ = wᵢ[(δᵢ/hᵢ)²·(a mean of d″) + gapᵢ·(a mean of g″)].

The same holds for E L, with the true means in place of the responses.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from symbound.bounds.verify.setting import Likelihood, Rows
from symbound.proofs.matrices import Frame
from symbound.proofs.spans import Floats, Span
from symbound.proofs.tables import MANY_ROWS, Tabulated, Weight, divided


def scaled(steps: Span, factors: Span) -> Span:
    """Each row's steps, whole or in pieces, times that row's factor."""
    return steps * factors[(..., *(None,) * (steps.lower.ndim - 1))]


@dataclass(frozen=True, eq=False)
class Excursion:
    """What each row can do while its step h stays in some range: δ, δ/h, and the two terms of k.

    `moves` is in pieces if the steps are, and then the others have a column for every piece.
    """

    moves: Span
    secant: Span
    variance: Span
    misfit: Span

    @property
    def curvature(self) -> Span:
        """kᵢ."""
        return self.secant.square() * self.variance + self.misfit


@dataclass(frozen=True, eq=False)
class Expansion:
    """L around `centre`. `responses` of None stands for the model's own means there."""

    likelihood: Likelihood
    rows: Rows
    centre: Floats
    frame: Frame
    responses: Span | None = None
    tiny_steps: bool = False  # then one range for each row is as good as pieces, and quicker

    @cached_property
    def eta(self) -> Span:
        return self.rows.predictor(self.centre)

    @cached_property
    def natural(self) -> Span:
        return self.likelihood.natural.at(self.eta)

    @cached_property
    def slope(self) -> Span:
        return self.likelihood.slope.at(self.eta)

    @cached_property
    def weighted_gap(self) -> Span:
        """wᵢ·gapᵢ."""
        if self.responses is None:
            return Span.of(np.zeros(len(self.rows.X)))
        mean = self.likelihood.cumulant.mean.at(self.natural)
        return self.rows.precision * (mean - self.responses)

    @cached_property
    def scores(self) -> Span:
        """Each row's derivative in η."""
        return -self.weighted_gap * self.slope

    @cached_property
    def gradient_norm(self) -> float:
        """An upper bound on |ξ|."""
        return 0.0 if self.responses is None else self.frame.combination(self.scores).norm()

    @cached_property
    def hessian_weights(self) -> Span:
        """kᵢ at the centre, so that Σ kᵢaᵢaᵢᵀ is minus the Hessian."""
        variance = self.rows.precision * self.likelihood.cumulant.variance.at(self.natural)
        bend = self.likelihood.bend.at(self.eta)
        return variance * self.slope.square() + self.weighted_gap * bend

    def ball(self, radius: float) -> Span:
        """The steps for |y| ≤ radius."""
        return Span.around(0.0, self.frame.reach * (radius * (1 + 1e-15)))

    def box(self, region: Floats) -> Span:
        """The steps for θ in a box."""
        return (self.rows.predictor(Span(*region.T)) - self.eta).hull(0.0)

    def divide(self, steps: Span) -> Span:
        """The steps cut into pieces, as finely as the number of rows allows, or else left whole."""
        n, most = len(self.rows.X), MANY_ROWS * (4 if self.likelihood.canonical else 8)
        if n > most or self.tiny_steps:
            return steps
        return divided(steps, 128 if n <= 100 else 32 if n <= 2000 else 16 if n <= MANY_ROWS else 8)

    def averages(self, function: Tabulated, centre: Span, steps: Span, weight: Weight) -> Span:
        """Means of a function along steps that `divide` gave, or along their image."""
        if steps.lower.ndim > 1:
            return function.averages(centre, steps, weight)
        if self.tiny_steps:
            return function.over(centre + steps.hull(0.0))[:, None]
        return function.average(centre, steps, weight)[:, None]

    def excursion(self, steps: Span, weight: Weight = Weight.TAYLOR) -> Excursion:
        """Enclose k over the steps. Other weights suit a canonical link only: see `Weight`."""
        likelihood, misfit, window = self.likelihood, Span.of(0.0), self.eta + steps
        slope = likelihood.slope.over(window)
        # Pieces of h map to pieces of δ only where g is monotone.
        marks = self.divide(steps) if ((slope.lower > 0) | (slope.upper < 0)).all() else steps
        if likelihood.canonical:
            secant, moves = slope[:, None], scaled(marks, slope)
        else:
            secant = self.averages(likelihood.slope, self.eta, marks, Weight.FLAT)
            if marks is steps:
                moves = (steps * secant[:, 0]).meet(likelihood.natural.over(window) - self.natural)
            else:
                there = likelihood.natural.at(self.eta[:, None, None] + marks)
                moves = there - self.natural[:, None, None]
            if self.responses is not None:
                bend = self.averages(likelihood.bend, self.eta, marks, weight)
                misfit = self.weighted_gap[:, None] * bend
        variance = self.averages(likelihood.cumulant.variance, self.natural, moves, weight)
        return Excursion(moves, secant, self.rows.precision[:, None] * variance, misfit)

    def stiffness(self, radius: float, weight: Weight) -> float:
        """A κ with Σ kᵢhᵢ² ≥ κ|y|² for |y| ≤ radius; −∞ if that leaves the valid η."""
        return self.frame.smallest_by_angle(
            self.excursion(self.ball(radius), weight).curvature.lower
        )

    def in_hessian_norm(self, radius: float) -> float:
        """Turn a bound on |y| into one on |H^½(θ − centre)|."""
        stretch = Span.of(self.frame.largest(self.hessian_weights.upper)).sqrt()
        return float((stretch * radius).upper)

    @cached_property
    def logliks(self) -> Span:
        """Each row's share of L(centre)."""
        assert self.responses is not None
        cumulant = self.likelihood.cumulant.value.at(self.natural)
        return self.rows.precision * (self.responses * self.natural - cumulant)
