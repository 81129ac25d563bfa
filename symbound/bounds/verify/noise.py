"""The exponential moments of the responses, under the model or a stated truth."""

import math
from dataclasses import dataclass

import numpy as np
import sympy as sp
from flint import arb

from symbound.bounds.verify.expansion import Expansion, scaled
from symbound.bounds.verify.setting import BoundedTruth, Cumulant, FamilyTruth, Setting
from symbound.errors import NotCertified
from symbound.proofs.intervals import round_up
from symbound.proofs.matrices import Frame
from symbound.proofs.spans import Floats, Span
from symbound.proofs.tables import Tabulated, Weight
from symbound.proofs.taylor import precision
from symbound.symbolic.parser import symbol
from symbound.symbolic.ranges import Range

_V, _M = symbol("v"), symbol("m")
_LINE = Range(-sp.oo, sp.oo)
_BERNOULLI = Cumulant(sp.log(1 + sp.exp(_V)), _LINE)
_GAUSSIAN = Cumulant(_V**2 / 2, _LINE)
_LOGIT = Tabulated(sp.log(_M) - sp.log(1 - _M), _M, Range(0, 1))


@dataclass(frozen=True, eq=False)
class Noise:
    """Λᵢ(δ) = log E exp δ·wᵢ(Yᵢ − EYᵢ) is at most the function that vanishes to first order at 0
    and has the second derivative amplitudeᵢ·d″(naturalᵢ + rateᵢ·δ)."""

    cumulant: Cumulant
    natural: Span
    amplitude: Span
    rate: Span

    def variance(self, local: Expansion, moves: Span) -> Span:
        """Its upper end bounds 2Λᵢ(δ)/δ² for δ in `moves`: the 𝔫ᵢ² of (3.5) on that range."""
        mean = local.averages(
            self.cumulant.variance, self.natural, scaled(moves, self.rate), Weight.TAYLOR
        )
        return self.amplitude[:, None] * mean


def expand(setting: Setting, basis: Floats) -> tuple[Expansion, Noise]:
    """E L around θ₀ in the given basis, and the noise on top of it."""
    likelihood, rows, theta0 = setting.likelihood, setting.rows, setting.theta0
    frame = Frame(rows.X, basis)
    if not rows.in_region(theta0):
        raise NotCertified(f"theta0 = {theta0.round(6).tolist()} lies outside the region; widen it")
    if setting.truth is None:
        local = Expansion(likelihood, rows, theta0, frame)
        return local, Noise(likelihood.cumulant, local.natural, rows.precision, Span.of(1.0))
    noise, means = stated_noise(setting)
    return Expansion(likelihood, rows, theta0, frame, means), noise


def stated_noise(setting: Setting) -> tuple[Noise, Span]:
    """The noise and the means of a stated truth."""
    truth, weights = setting.truth, setting.rows.precision
    assert truth is not None
    means = Span.of(truth.means)
    if isinstance(truth, FamilyTruth):
        natural = Tabulated(truth.natural, _M, truth.mean_range).at(means)
        rate = Span.of(truth.dispersion) / setting.rows.dispersion
        noise = Noise(truth.cumulant, natural, weights * rate, rate)
        return noise, truth.cumulant.mean.at(natural)
    if isinstance(truth, BoundedTruth):
        # exp is below its chord, so the worst response takes only the two end values. A response
        # whose mean is an end is constant, and then any chance of the upper end bounds it.
        width = Span.of(truth.high) - truth.low
        chance = (means - truth.low) / width
        constant = (truth.means == truth.low) | (truth.means == truth.high)
        chance = Span(*(np.where(constant, 1e-6, end) for end in (chance.lower, chance.upper)))
        rate = weights * width
        return Noise(_BERNOULLI, _LOGIT.at(chance), rate.square(), rate), means
    rate = weights * truth.scale
    return Noise(_GAUSSIAN, Span.of(np.zeros(len(truth.means))), rate.square(), rate), means


def spread(local: Expansion, noise: Noise, tilt: float, steps: Span | None = None) -> float:
    """A ν with log E exp(t·γᵀ∇ζ(θ)) ≤ νt²/2 for unit γ and |t| ≤ tilt, where ζ = L − E L.

    It holds at θ₀, or at every θ within `steps`. The rows are independent, so the logarithm is
    Σ Λᵢ(t·g′·aᵢᵀγ), and each term is at most its `variance` times half its argument squared.
    """
    return -local.frame.smallest_by_angle(-_moment_weights(local, noise, tilt, steps))


def mean_spread(local: Expansion, noise: Noise, tilt: float) -> float:
    """A ν with E exp(tilt·γᵀξ) ≤ exp(ν·tilt²/2) on average over γ and −γ, for every unit γ.

    Skewness raises one of the two logarithms and lowers the other. If each is at most A and their
    mean is at most B, the mean of their exponentials is at most (e^A + e^(2B − A))/2.
    """
    weights = _moment_weights(local, noise, tilt, None)
    worst = -local.frame.smallest_by_angle(-weights)
    if weights.shape[1] == 1 or not (tilt > 0 and math.isfinite(worst)):
        return worst
    left, right = np.hsplit(weights, 2)
    even = -local.frame.smallest_by_angle(-np.tile(((Span.of(left) + right) / 2).upper, 2))
    with precision(128):
        square = arb(tilt) ** 2
        relief = ((1 + ((arb(min(even, worst)) - worst) * square).exp()) / 2).log()
        return round_up(worst + 2 * relief / square)


def _moment_weights(local: Expansion, noise: Noise, tilt: float, steps: Span | None) -> Floats:
    slope = local.slope if steps is None else local.likelihood.slope.over(local.eta + steps)
    variance = noise.variance(local, local.divide(local.ball(tilt) * slope))
    return (variance * slope.square()[:, None]).upper
