"""The constants of Sections 3 and 4 for one well-specified row of unit weight and dispersion."""

import sympy as sp

from symbound.bounds.theorems.bound import number
from symbound.bounds.theorems.hypotheses import identifiability
from symbound.bounds.theorems.process import Process
from symbound.constants import Constant
from symbound.errors import InputError, NotCertified
from symbound.families import Formulas, eta, eta0, m, mu, v
from symbound.families.conditions import exponential_moment
from symbound.families.identifiability import near_target
from symbound.families.region import value
from symbound.symbolic.parser import Source, symbol


def row_target(formulas: Formulas, mean: Source | None) -> sp.Expr:
    """The η₀ that has this mean, or else a simple valid one."""
    if formulas.parameters:
        raise InputError(f"give a value to {', '.join(sorted(map(str, formulas.parameters)))}")
    if mean is None:
        near = near_target(formulas)
        return (near.low + near.high) / 2
    level, means = number(mean, "mean"), formulas.family.means
    if formulas.predictor is None:
        raise InputError("the link is not monotone, so a mean does not fix eta; leave the mean out")
    if not means.low < level < means.high:
        raise InputError(f"a mean of the family {formulas.family} lies in {means}, not at {level}")
    target = formulas.predictor.xreplace({m: level})
    if not (target.evalf().is_real and formulas.valid.contains(float(target))):
        raise InputError(f"the link {formulas.link} does not reach the mean {level}")
    return target


def row_moments(formulas: Formulas, target: sp.Expr) -> tuple[Constant, Constant]:
    """The 𝔫 and λ₁* of (3.5) and (4.5) at η₀ = target."""
    condition = exponential_moment(formulas.family)
    if not condition.holds:
        raise NotCertified(str(condition))
    values = dict(condition.values)
    scale = values["n"].xreplace({m: formulas.mean, v: formulas.natural}).xreplace({eta: target})
    reach = values["lambda1"].xreplace({symbol("n"): scale})
    return Constant("n", scale), Constant("lambda_1", reach, "lower" if reach.is_finite else None)


def row_identifiability(
    formulas: Formulas, target: sp.Expr, power: sp.Expr, reach: sp.Expr
) -> Constant:
    """The 𝔞 of (2.15) on |η − η₀| ≤ reach, at μ = power and with V* the largest μ²𝔫²g′² there."""
    valid = formulas.valid
    if not (0 < power < 1 and reach > 0):
        raise InputError("mu must be between 0 and 1, and reach positive")
    if not (valid.low < target - reach and target + reach < valid.high):
        raise InputError(f"a reach of {reach} from eta = {target} leaves the valid range {valid}")
    shift = {eta: target + eta, eta0: target, mu: power}
    slope = formulas.natural.diff(eta).xreplace(shift)
    variance = (power * row_moments(formulas, target)[0].formula * slope) ** 2
    process = Process(formulas.rate.xreplace(shift), variance, {"eta": (-reach, reach)}, 0, 1)
    return Constant("a", sp.sqrt(identifiability(process).expression), "lower")


def default_reach(formulas: Formulas, target: sp.Expr) -> sp.Expr:
    """1, or a smaller power of 2 that keeps clear of the ends of the valid range and of a 0/0."""
    near = near_target(formulas, float(target))
    widest = (near.high - near.low) / 2
    gaps = [eta - hole for hole in formulas.piece.holes]
    gaps += [formulas.natural - hole for hole in formulas.family.by_natural.piece.holes]

    def is_clear(reach: sp.Expr) -> bool:
        ends = {eta: target - reach}, {eta: target + reach}
        return all(value(gap, ends[0]) * value(gap, ends[1]) > 0 for gap in gaps)

    return next(filter(is_clear, (widest / 2**k for k in range(8))), widest)
