"""Short forms of an expression, equal to it on a region.

A logarithm or a root is distributed over a product only with each factor's sign made positive.
Each rewrite is an identity wherever its result is real, so none can move to another branch.
"""

from __future__ import annotations

from functools import lru_cache

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from symbound.families.factors import Factors, Power, factorise
from symbound.families.region import Region, between
from symbound.symbolic.inverse import Inverse


@lru_cache(maxsize=4096)
def tidy(expr: sp.Expr, region: Region) -> sp.Expr:
    """The shortest of a few forms of an expression that is defined on the region."""
    if expr.is_Atom:
        return expr
    if expr.has(Inverse):
        return _around_inverses(expr, region)
    starts = [expr]
    if expr.has(HyperbolicFunction):
        starts.append(expr.rewrite(HyperbolicFunction, sp.exp))
    opened = [_open(start, region, split) for start in starts for split in (False, True)]
    return shortest(*(form for each in dict.fromkeys(opened) for form in _forms(each, region)))


def shortest(*forms: sp.Expr) -> sp.Expr:
    """The first of the forms that takes least ink."""
    return min(forms, key=size)


@lru_cache(maxsize=16384)
def size(expr: sp.Basic) -> float:
    """Roughly the number of marks on paper. Signs and fraction bars are cheap."""
    if expr.is_Rational:
        return 0.3 if expr is sp.S.NegativeOne else 1 if expr.q == 1 else 1.5
    if expr.is_Atom:
        return 1
    own = len(expr.args) - 1 if expr.is_Add else 0 if expr.is_Mul else 0.5 if expr.is_Pow else 2
    brackets = 0.5 * sum(argument.is_Add for argument in expr.args) if expr.is_Mul else 0
    return own + brackets + sum(map(size, expr.args))


def factored(expr: sp.Expr, region: Region) -> sp.Expr:
    """The expression as one cancelled product."""
    found = factorise(expr)
    return shortest(*(_product(form, region) for form in dict.fromkeys((found, found.absorbed()))))


def _product(found: Factors, region: Region) -> sp.Expr:
    scale, factors = found.scale, []
    for base, exponent in found.parts():
        if base.is_Add and exponent.is_Integer and region.sign(base) < 0:
            scale, base = scale * (-1) ** exponent, -base
        factors.append(base**exponent)
    return sp.Mul(scale, *factors)


def _forms(expr: sp.Expr, region: Region) -> list[sp.Expr]:
    product = factored(expr, region)
    if product != expr and any(
        p.base.is_Add and not p.exp.is_Integer for p in product.atoms(sp.Pow)
    ):
        product = shortest(product, factored(product, region))  # a squared root has opened up
    forms = [expr, product]
    for terms in dict.fromkeys((sp.Add.make_args(expr), _terms(expr), _terms(product))):
        if 1 < len(terms) <= 8:
            forms.append(sp.Add(*(shortest(term, factored(term, region)) for term in terms)))
    return forms


def _terms(expr: sp.Expr) -> tuple[sp.Expr, ...]:
    """The terms left when products are multiplied out, but not powers or denominators."""
    if expr.is_Add:
        return sp.Add.make_args(sp.Add(*(term for part in expr.args for term in _terms(part))))
    terms = [sp.S.One]
    for factor in expr.args if expr.is_Mul else ():
        terms = [a * b for a in terms for b in _terms(factor)]
    return tuple(terms) if 1 < len(terms) <= 32 else (expr,)


@lru_cache(maxsize=4096)
def _open(expr: sp.Expr, region: Region, split: bool) -> sp.Expr:
    """Tidy what stands inside functions and roots; `split` also distributes logarithms."""
    if expr.is_Atom or not expr.free_symbols:
        return expr
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
        return expr.func(*(_open(argument, region, split) for argument in expr.args))
    if not (expr.is_Pow or expr.is_Function) or isinstance(expr, sp.Piecewise):
        return expr
    arguments = [tidy(argument, region) for argument in expr.args]
    if isinstance(expr, sp.log) and split:
        return sp.Add(*(k * sp.log(base) for base, k in _positive_parts(arguments[0], region)))
    if expr.is_Pow:
        base, exponent = arguments
        parts = (part ** sp.expand_mul(k * exponent) for part, k in _positive_parts(base, region))
        return sp.Mul(*parts) if split else base**exponent
    if isinstance(expr, sp.exp) and split:
        return sp.Mul(*map(sp.exp, _terms(_open(arguments[0], region, True))))
    if isinstance(expr, sp.Abs | sp.sign) and (sign := _known_sign(arguments[0], region)):
        return sign * arguments[0] if isinstance(expr, sp.Abs) else sp.Integer(sign)
    return expr.func(*arguments)


def _known_sign(expr: sp.Expr, region: Region) -> int:
    """The sign on the whole region. Points alone could miss a change, which Abs would hide."""
    shifted = {}
    for name, extent in (*region.parameters, *region.variables):
        step = sp.Dummy(positive=True)
        low, high = extent.low.xreplace(shifted), extent.high.xreplace(shifted)
        if low != -sp.oo:
            shifted[name] = low + step if high == sp.oo else (low + high * step) / (1 + step)
        elif high != sp.oo:
            shifted[name] = high - step
    known = sp.factor(expr.xreplace(shifted))
    return 1 if known.is_positive else -1 if known.is_negative else 0


def _positive_parts(expr: sp.Expr, region: Region) -> list[Power]:
    """A positive expression as powers of positive bases; factors that change sign stay together."""
    found = factorise(expr)
    if found.scale == 0:
        return [(expr, sp.S.One)]
    rest, parts = sp.sign(found.scale), []
    for base, exponent in found.parts():
        sign = region.sign(base) if exponent.is_Integer else 1
        if sign:
            parts.append((sign * base, exponent))
        rest *= (sign or base) ** exponent
    if rest == -1:
        return [(expr, sp.S.One)]
    whole = (
        (sp.Integer(abs(found.scale.p)), sp.S.One),
        (sp.Integer(found.scale.q), sp.S.NegativeOne),
    )
    return [*parts, *whole, (rest, sp.S.One)]


def _around_inverses(expr: sp.Expr, region: Region) -> sp.Expr:
    """Tidy with each inverse function standing as a variable on its own range."""
    names: dict[sp.Expr, sp.Expr] = {}
    back, wider = {}, region
    walk = sp.preorder_traversal(expr)
    for node in walk:
        if isinstance(node, Inverse) and node not in names:
            function, low, high, x = node.args
            x = tidy(x, region)
            names[node] = name = sp.Symbol(f"_inverse{len(wider.variables)}", real=True)
            wider = wider.over(name, between(low, high))
            back[name] = Inverse(function, low, high, x)
            for variable, extent in region.variables:
                within = region.order(extent.low, low) >= 0 >= region.order(extent.high, high)
                if within and x.has(variable) and not x.has(Inverse):
                    if factorise(function(variable) - x).scale == 0:
                        names[node] = variable
        if isinstance(node, Inverse):
            walk.skip()
    return tidy(expr.xreplace(names), wider).xreplace(back)
