"""The rate function, -log E exp(mu (L(eta) - L(eta0))), for one row and summed over a design."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from symbound.errors import InputError
from symbound.families.display import equations
from symbound.families.family import SECONDS, Family, as_family
from symbound.families.formulas import Formulas
from symbound.families.region import Region
from symbound.families.symbols import eta, eta0, m, mu, precision, v
from symbound.families.tidy import factored, shortest, tidy
from symbound.families.truth import Truth
from symbound.symbolic.inverse import Inverse
from symbound.symbolic.parser import symbol
from symbound.symbolic.ranges import Range
from symbound.symbolic.timelimit import time_limit

copies, low, high, scale = map(symbol, ("copies", "low", "high", "scale"))


@dataclass(frozen=True)
class Rate:
    """One row's rate, with its first two derivatives in eta.

    `row` lists what else varies from row to row. Under a stated truth that is its mean `m`, the
    model's `precision`, and `copies` (weight over the truth's dispersion), `low` and `high`, or
    `scale`. A truth that is not a family gives the least rate of all that it allows.
    """

    value: sp.Expr
    gradient: sp.Expr
    hessian: sp.Expr
    row: tuple[sp.Symbol, ...] = ()

    def _repr_latex_(self) -> str:
        return equations({"M": self.value, "M'": self.gradient, "M''": self.hessian})


@dataclass(frozen=True)
class DesignRate:
    """The sum over rows, its gradient X' r and its Hessian X' diag(h) X, in theta.

    `vectors` are the n by 1 symbols that describe the rows: the offset, then the weight over the
    dispersion, then what a stated truth needs.
    """

    X: sp.MatrixSymbol
    theta: sp.MatrixSymbol
    theta0: sp.MatrixSymbol
    vectors: tuple[sp.MatrixSymbol, ...]
    value: sp.Expr
    gradient: sp.MatrixExpr
    hessian: sp.MatrixExpr
    per_row: Rate

    def _repr_latex_(self) -> str:
        weight = "" if self.per_row.row else r"w_i\,"
        sums = {
            r"\mathfrak{M}(\theta)": rf"\sum_i {weight}M(\eta_i), \quad \eta = X\theta + o",
            r"\nabla\mathfrak{M}": rf"X^\top \left[{weight}M'(\eta_i)\right]_i",
            r"\nabla^2\mathfrak{M}": rf"X^\top \operatorname{{diag}}\left[{weight}M''(\eta_i)\right] X",
        }
        rows = {"M": self.per_row.value, "M'": self.per_row.gradient, "M''": self.per_row.hessian}
        return equations(sums | rows)


def model_rate(formulas: Formulas) -> Rate:
    """The rate when eta0 is the truth: mu d(g) + (1 - mu) d(g0) - d(mu g + (1 - mu) g0)."""
    family, f = formulas.family, formulas
    region = f.region.over(eta, f.valid).over(eta0, f.valid).over(mu, Range(0, 1))
    g0, d0 = (part.xreplace({eta: eta0}) for part in (f.natural, f.cumulant))
    mixed = mu * f.natural + (1 - mu) * g0
    with time_limit(SECONDS, "deriving the rate function"):
        cumulant, mean, variance = (
            _at(part, mixed, region) for part in (family.cumulant, family.mean, family.variance)
        )
        return Rate(
            _neat(mu * f.cumulant + (1 - mu) * d0 - cumulant, region),
            _neat(mu * f.slope * (f.mean - mean), region),
            _neat(
                mu * (f.information - mu * variance * f.slope**2 + (f.mean - mean) * f.bend), region
            ),
        )


def _at(expr: sp.Expr, natural: sp.Expr, region: Region) -> sp.Expr:
    """A function of v at a mixture, with exp(v) written as a product of powers if that is shorter."""
    plain = expr.xreplace({v: natural})
    if not natural.has(sp.log) or plain.has(Inverse):
        return plain
    factors = (term.as_independent(eta, eta0, as_Add=False) for term in sp.Add.make_args(natural))
    product = sp.Mul(*(tidy(sp.exp(g), region) ** share for share, g in factors))
    powers = {e: product ** (e.exp / v) for e in expr.atoms(sp.exp) if not (e.exp / v).has(v)}
    return shortest(plain, expr.xreplace({v: natural} | powers))


def _neat(expr: sp.Expr, region: Region) -> sp.Expr:
    """Factor what is a plain fraction; anything else reads best as it was put together."""
    return (
        shortest(expr, factored(expr, region)) if expr.is_rational_function(eta, eta0, mu) else expr
    )


def stated_rate(formulas: Formulas, truth: Truth | Family | str) -> Rate:
    """mu w (d(g) - d(g0)) - K(mu w (g - g0)), for a response with cumulant function K."""
    if isinstance(truth, Truth) and truth.family is None:
        return _stated_rate(formulas, None, truth.scale is None)
    return _stated_rate(
        formulas, as_family(truth.family if isinstance(truth, Truth) else truth), False
    )


@lru_cache(maxsize=64)
def _stated_rate(f: Formulas, family: Family | None, bounded: bool) -> Rate:
    t = sp.Dummy(real=True)
    own: tuple[sp.Symbol, ...]
    if family is not None:
        shifted, own = {v: family.natural + t / copies}, (copies,)
        K = copies * (family.cumulant.xreplace(shifted) - family.by_mean.cumulant)
        tilted = [K, family.mean.xreplace(shifted), family.variance.xreplace(shifted) / copies]
    elif bounded:  # exp is convex, so the worst response sits on the two ends
        lower, upper, own = (high - m) * sp.exp(t * low), (m - low) * sp.exp(t * high), (low, high)
        tilted = [
            sp.log((lower + upper) / (high - low)),
            (low * lower + high * upper) / (lower + upper),
            (high - low) ** 2 * lower * upper / (lower + upper) ** 2,
        ]
    else:
        tilted, own = [m * t + scale**2 * t**2 / 2, m + scale**2 * t, scale**2], (scale,)
    if clash := set(own) & {*f.parameters, *(family.parameters if family else ())}:
        raise InputError(f"rename the parameter {clash.pop()}: the truth uses that name")
    power = mu * precision
    step = power * (f.natural - f.natural.xreplace({eta: eta0}))
    K, mean, variance = (part.xreplace({t: step}) for part in tilted)
    return Rate(
        power * (f.cumulant - f.cumulant.xreplace({eta: eta0})) - K,
        power * f.slope * (f.mean - mean),
        power * (f.information - power * variance * f.slope**2 + (f.mean - mean) * f.bend),
        (precision, m, *own),
    )


def design_rate(rate: Rate, n: int | None, p: int | None) -> DesignRate:
    """Sum a row's rate over a design; sizes that are left out stay symbols."""
    rows, columns = (
        sp.Symbol(name, integer=True, positive=True) if size is None else size
        for name, size in (("n", n), ("p", p))
    )
    i, j = sp.symbols("i j", integer=True)
    X = sp.MatrixSymbol("X", rows, columns)
    theta, theta0 = (sp.MatrixSymbol(name, columns, 1) for name in ("theta", "theta0"))
    offset = sp.MatrixSymbol("offset", rows, 1)
    vectors = {name: sp.MatrixSymbol(name.name, rows, 1) for name in rate.row or (precision,)}
    entries = {name: vector[i, 0] for name, vector in vectors.items()}
    for name, coefficients in ((eta, theta), (eta0, theta0)):
        entries[name] = sp.matrices.expressions.matexpr.MatrixElement(
            X * coefficients + offset, i, 0
        )
    weight = 1 if rate.row else precision
    value, gradient, hessian = (
        (weight * e).xreplace(entries) for e in (rate.value, rate.gradient, rate.hessian)
    )
    first, second = (sp.FunctionMatrix(rows, 1, sp.Lambda((i, j), e)) for e in (gradient, hessian))
    total = sp.Sum(value, (i, 0, rows - 1))
    matrices = X.T * first, X.T * sp.DiagMatrix(second) * X
    return DesignRate(X, theta, theta0, (offset, *vectors.values()), total, *matrices, rate)
