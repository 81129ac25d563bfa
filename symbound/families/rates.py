"""The rate function, -log E exp(mu (L(eta) - L(eta0))), for one row and summed over a design."""

from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from symbound.errors import InputError
from symbound.families.display import equations
from symbound.families.family import SECONDS, Family, as_family
from symbound.families.formulas import Formulas
from symbound.families.powers import is_long, replaced
from symbound.families.region import Region, between
from symbound.families.symbols import eta, eta0, m, mu, precision, v
from symbound.families.tidy import factored, shortest, tidy
from symbound.families.truth import Truth
from symbound.symbolic.inverse import Inverse
from symbound.symbolic.parser import symbol
from symbound.symbolic.ranges import Range
from symbound.symbolic.timelimit import time_limit

copies, low, high, scale = map(symbol, ("copies", "low", "high", "scale"))
_UNIT = Range(0, 1)
_SUMS = {
    r"\mathfrak{M}(\theta)": r"\sum_i M_i(\eta_i), \quad \eta = X\theta + o",
    r"\nabla\mathfrak{M}": r"X^\top [M_i'(\eta_i)]_i",
    r"\nabla^2\mathfrak{M}": r"X^\top \operatorname{diag}[M_i''(\eta_i)]\, X",
}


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
        row = self.per_row
        weight = 1 if row.row else sp.Symbol("w_i")
        parts = {"M_i": row.value, "M_i'": row.gradient, "M_i''": row.hessian}
        return equations(_SUMS | {name: weight * part for name, part in parts.items()})


def model_rate(f: Formulas) -> Rate:
    """The rate when eta0 is the truth: mu d(g) + (1 - mu) d(g0) - d(mu g + (1 - mu) g0)."""
    with time_limit(SECONDS, "deriving the rate function"):
        cumulant, mean, variance = (
            _at_mixture(part, f) for part in (f.family.cumulant, f.family.mean, f.family.variance)
        )
        values = [_mixture(f.cumulant) - cumulant, *_factored_rate(f), *_logarithmic_rate(f)]
        first, second = _derivatives(f, mu, mean, variance)
        region = f.region.over(eta, f.valid).over(eta0, f.valid).over(mu, _UNIT)
        return Rate(*(_neat(expr, region) for expr in (shortest(*values), first, second)))


def _derivatives(
    f: Formulas, power: sp.Expr, mean: sp.Expr, variance: sp.Expr
) -> tuple[sp.Expr, sp.Expr]:
    """The rate's two derivatives, from the mean and variance of the tilted response."""
    first = [f.slope * (f.mean - mean), f.drift - f.slope * mean]
    second = [f.information + (f.mean - mean) * f.bend]
    if not f.natural.has(Inverse):
        second.append(f.drift_slope - mean * f.bend)
    return power * shortest(*first), power * (shortest(*second) - power * variance * f.slope**2)


def _at_target(expr: sp.Expr) -> sp.Expr:
    return expr.xreplace({eta: eta0})


def _mixture(expr: sp.Expr) -> sp.Expr:
    return mu * expr + (1 - mu) * _at_target(expr)


def _geometric_mixture(logarithm: sp.Expr, f: Formulas) -> sp.Expr:
    """exp of a mixture, as a product of powers."""
    base = tidy(sp.exp(logarithm), f.region.over(eta, f.valid))
    if isinstance(base, sp.exp):
        return sp.exp(_mixture(base.exp))
    return base**mu * _at_target(base) ** (1 - mu)


def _at_mixture(expr: sp.Expr, f: Formulas) -> sp.Expr:
    """A function of v at mu g + (1 - mu) g0, with a factor of g, or a logarithm, taken out."""
    domain, forms = f.family.domain, [replaced(expr, {v: _mixture(f.natural)})]
    if forms[0].has(Inverse) or any(is_long(power.exp) for power in expr.atoms(sp.Pow)):
        return forms[0]
    factor, rest = f.natural.as_coeff_Mul()
    if factor != 1:
        scaled = between(*(domain.low / factor, domain.high / factor)[:: sp.sign(factor)])
        inner = tidy(expr.xreplace({v: factor * v}), f.region.over(v, scaled))
        forms.append(inner.xreplace({v: _mixture(rest)}))
    if f.natural.has(sp.log) and expr.has(sp.exp):
        raised = between(sp.exp(domain.low), sp.exp(domain.high))
        inner = tidy(expr.xreplace({v: sp.log(v)}), f.region.over(v, raised))
        return inner.xreplace({v: _geometric_mixture(f.natural, f)})
    return shortest(*forms)


def _factored_rate(f: Formulas) -> list[sp.Expr]:
    """If d is a fraction of polynomials, the rate is a multiple of mu (1 - mu) (g - g0)**2."""
    d, domain = f.family.cumulant, f.family.domain
    if not d.is_rational_function(v):
        return []
    gap = _mixture(d.xreplace({v: eta})) - d.xreplace({v: _mixture(eta)})
    product = factored(gap, f.region.over(eta, domain).over(eta0, domain).over(mu, _UNIT))
    return [product.xreplace({eta: f.natural, eta0: _at_target(f.natural)})]


def _logarithmic_rate(f: Formulas) -> list[sp.Expr]:
    """If d = k log(sum of c exp(j v)), the rate is -k log of a sum of geometric mixtures."""
    k, logarithm = f.family.cumulant.as_independent(v, as_Add=False)
    if f.canonical or not isinstance(logarithm, sp.log) or f.natural.has(Inverse):
        return []
    terms = []
    for term in sp.Add.make_args(logarithm.args[0]):
        c, growth = term.as_independent(v, as_Add=False)
        if (j := growth.diff(v) / growth).has(v) or growth != sp.exp(j * v):
            return []
        terms.append(c * _geometric_mixture(j * f.natural - f.cumulant / k, f))
    return [-k * sp.log(sp.Add(*terms))]


def _neat(expr: sp.Expr, region: Region) -> sp.Expr:
    """Factor what is a plain fraction; anything else reads best as it was put together."""
    if expr.has(Inverse) or not expr.is_rational_function(eta, eta0, mu):
        return expr
    return shortest(expr, factored(expr, region))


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
    step = power * (f.natural - _at_target(f.natural))
    K, mean, variance = (part.xreplace({t: step}) for part in tilted)
    value = power * (f.cumulant - _at_target(f.cumulant)) - K
    return Rate(value, *_derivatives(f, power, mean, variance), (precision, m, *own))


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
