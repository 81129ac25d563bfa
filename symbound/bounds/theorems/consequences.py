"""Section 2.4: what Theorem 2.8 says of the distance u = √V*(θ̃ − θ₀).

Every function has the hypotheses of `quadratic_bound`, and its tuning constants.
"""

import math
from collections.abc import Mapping

import sympy as sp

from symbound.bounds.theorems.bound import (
    RHO,
    Bound,
    Input,
    Requirement,
    S,
    assumed,
    at_least,
    conclude,
    finite,
    given,
    number,
    positive,
)
from symbound.bounds.theorems.corollaries import quantile
from symbound.bounds.theorems.moments import quadratic_bound
from symbound.bounds.theorems.setting import Setting
from symbound.errors import InputError, NotCertified
from symbound.symbolic.parser import Source, symbol

N = symbol("n")
MAX_SAMPLE = 10**15


def loss_probability(setting: Setting, z: Source, method: str = "chaining") -> Bound:
    """The quadratic loss: for z > 0, P(𝔞²|u|² > z) ≤ 𝔔(ρ, s)·exp(−ρsz)."""
    moment, level = quadratic_bound(setting, method), finite(z, "z")
    tail = sp.exp(moment.expression - RHO * S * level)
    return conclude(f"P(a^2 |u|^2 > {level})", tail, moment, positive(level, "z"))


def loss_moment(setting: Setting, power: Source = 2, method: str = "chaining") -> Bound:
    """Polynomial loss: for q = power > 0, E|u|^q ≤ (c/(ρs𝔞²))^(q/2).

    c is log 𝔔(ρ, s), and at least q/2 when q > 2. On y ≥ 1, (log y)^(q/2) lies under its tangent
    at y = exp(c); put y = exp(ρs𝔞²|u|²), whose mean is at most 𝔔.
    """
    moment, q = quadratic_bound(setting, method), number(power, "power")
    c = sp.Max(moment.expression, q / 2, evaluate=False) if q > 2 else moment.expression
    value = (c / (RHO * S * setting.identifiability)) ** (q / 2)
    return conclude(f"E |u|^{q}", value, positive(q, "power"), positive(S), moment)


def concentration_radius(setting: Setting, alpha: Source = 0.05, method: str = "chaining") -> Bound:
    """With probability at least 1 − α, |u|² ≤ (log 𝔔(ρ, s) − log α)/(ρs𝔞²)."""
    level = _rate_level(setting, alpha, method)
    return conclude("|u|", sp.sqrt(level.expression / setting.identifiability), level)


def local_critical_value(
    setting: Setting, radius: Source, alpha: Source = 0.05, method: str = "chaining"
) -> Bound:
    """A critical value for the unrestricted estimate, from identifiability near θ₀ alone.

    Hypotheses: L is concave, Θ contains the ball |u| ≤ R = radius, and 𝔷 = (log 𝔔 − log α)/ρ is
    below s𝔞²R². Then 𝓛 < 0 on that ball's boundary, so that with probability at least 1 − α the
    unrestricted maximiser exists, lies in the ball, and has an excess of at most 𝔷/μ.
    """
    level, reach = quantile(quadratic_bound(setting, method), alpha), finite(radius, "radius")
    fence = S * setting.identifiability * reach**2
    premises: list[object] = [
        assumed("concavity", "L is concave for every possible sample"),
        positive(reach, "radius"),
        Requirement("z < s*a^2*radius^2", level.expression, fence, strict=True),
    ]
    if setting.process and setting.variance is not None:
        room = setting.process.inradius(setting.variance)
        premises.append(Requirement("the ball lies in Theta", reach, room, strict=True))
    else:
        premises.append(assumed("room", f"Theta contains the ball |u| <= {reach}"))
    return conclude("critical value", level.expression / setting.scale, level, *premises)


def root_n_radius(
    setting: Setting, curvature: Source, alpha: Source = 0.05, method: str = "chaining"
) -> Bound:
    """Root-n consistency: with probability at least 1 − α, |θ̃ − θ₀| ≤ √(𝔯/(n·curvature)).

    Hypothesis (2.19), on all of Θ: M ≥ n·curvature·|θ − θ₀|², so `curvature` is the least
    eigenvalue of D₁². Here 𝔯 = (log 𝔔(ρ, s) − log α)/(ρs). Fix the sample size with `at(n=...)`;
    the setting's λ* may be a formula in n.
    """
    level, least = _rate_level(setting, alpha, method), finite(curvature, "curvature")
    growth = assumed("(2.19)", f"M >= n*({least})*|theta - theta0|^2 on Theta")
    ranges = positive(N), positive(least, "curvature")
    radius = sp.sqrt(level.expression / (N * least))
    return conclude("|estimate - theta0|", radius, *ranges, level, growth)


def sample_size(
    setting: Setting,
    curvature: Source,
    accuracy: Source,
    alpha: Source = 0.05,
    method: str = "chaining",
) -> Bound:
    """The least n found at which `root_n_radius`, optimised, is certified to be at most `accuracy`.

    The setting must hold at every sample size; its constants may be formulas in n.
    """
    radius, target = root_n_radius(setting, curvature, alpha, method), number(accuracy, "accuracy")
    if not target > 0 or setting.process:
        raise InputError("sample_size needs a positive accuracy, and a Setting stated for every n")
    enough = Requirement("radius <= accuracy", radius.expression, target)

    def tuned(n: int) -> Bound:
        return radius.at(n=n).optimise()

    def ratio(n: int) -> float:
        return float(tuned(n)) / float(target)

    # n·radius² does not grow with n, so its value at the largest n gives a size that is too small.
    guess = MAX_SAMPLE * ratio(MAX_SAMPLE) ** 2
    if guess > MAX_SAMPLE:
        raise NotCertified(f"no sample size up to {MAX_SAMPLE:.0e} reaches the accuracy {target}")
    low, step = max(math.ceil(guess) - 1, 0), 1
    while (found := ratio(low + step)) >= 1:
        low += step
        step = min(max(2 * step, math.ceil(low * (min(found, 4) ** 2 - 1))), MAX_SAMPLE - low)
    high = low + step
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if ratio(middle) < 1 else (middle, high)
    return conclude("sample size", N, tuned(high), enough)


def one_step_remainder(radius: Input, lipschitz: Source, curvature: Source) -> Bound:
    """The one-step improvement θ₁ = θ̃ + G⁻¹∇L(θ̃), for any smooth L with G = −∇²L(θ̃).

    Hypotheses, in the coordinates of `radius`: θ̃ is within `radius` of θ₀, G ≥ curvature·I, and
    ∇²L is Lipschitz in operator norm, with constant `lipschitz`, on the segment between them.
    Conclusion: θ₁ − θ₀ is within lipschitz·radius²/(2·curvature) of the efficient term G⁻¹∇L(θ₀).
    """
    start = given(radius, "|estimate - theta0|")
    drift, least = finite(lipschitz, "lipschitz"), finite(curvature, "curvature")
    smooth = assumed("smoothness", f"-L'' >= {least} at the estimate, and L'' is {drift}-Lipschitz")
    ranges = at_least(drift, 0, "lipschitz"), positive(least, "curvature")
    value = drift * start.expression**2 / (2 * least)
    return conclude("one-step remainder", value, start, *ranges, smooth)


def one_step(loglik: Source, start: Mapping[str, Source]) -> dict[str, sp.Expr]:
    """The one-step improvement of `start`: one Newton step on `loglik`, in exact arithmetic."""
    point = {symbol(name): number(value, name) for name, value in start.items()}
    function = finite(loglik, "loglik")
    if function.free_symbols != set(point):
        raise InputError("start must give a value to each variable of loglik, and to no other")
    gradient = sp.Matrix([function.diff(name) for name in point])
    curvature = -gradient.jacobian(list(point)).xreplace(point)
    if not curvature.evalf(30).is_positive_definite:
        raise NotCertified("loglik is not strictly concave at start; begin nearer to its maximum")
    step = curvature.LUsolve(gradient.xreplace(point))
    return {name.name: point[name] + move for name, move in zip(point, step, strict=True)}


def _rate_level(setting: Setting, alpha: Source, method: str) -> Bound:
    """The 𝔯 with P(M(θ̃, θ₀) > 𝔯) ≤ α."""
    level = quantile(quadratic_bound(setting, method), alpha)
    return conclude("M", level.expression / S, positive(S), level)
