"""Short forms of an expression, equal to it on a region.

A logarithm or a root is distributed over a product only with each factor's sign made positive.
Each rewrite is an identity wherever its result is real, so none can move to another branch.
A squared factor could change its sign unseen, so it is taken apart only if that sign is proved.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from symbound.families.factors import Factors, Power, factorise
from symbound.families.powers import is_long
from symbound.families.region import Region, between
from symbound.symbolic.inverse import Inverse
from symbound.symbolic.ranges import Range


@lru_cache(maxsize=4096)
def tidy(expr: sp.Expr, region: Region) -> sp.Expr:
    """The shortest of a few forms of an expression that is defined on the region."""
    if expr.is_Atom:
        return expr
    if expr.has(Inverse):
        return _around_inverses(expr, region)
    starts = [expr, *_identities(expr)]
    opened = [_open(start, region, split) for start in starts for split in (False, True)]
    return shortest(*(form for each in dict.fromkeys(opened) for form in _forms(each, region)))


def _identities(expr: sp.Expr) -> Iterator[sp.Expr]:
    """The expression through other circular or hyperbolic functions."""
    if expr.has(HyperbolicFunction):
        yield expr.rewrite(HyperbolicFunction, sp.exp)
    for sine, cosine, tangent, sign in (sp.sin, sp.cos, sp.tan, 1), (sp.sinh, sp.cosh, sp.tanh, -1):
        squares = {}
        for u in {node.args[0] for node in expr.atoms(sine, tangent)}:
            squares[sine(u) ** 2] = sign * (1 - cosine(u) ** 2)
            squares[tangent(u) ** 2] = sign * (1 / cosine(u) ** 2 - 1)
            if expr.has(1 / cosine(u)) or expr.has(cosine(u) ** -2):
                yield expr.xreplace({sine(u): tangent(u) * cosine(u)})
        if squares:
            yield expr.xreplace(squares)


def constant_term(expr: sp.Expr, x: sp.Symbol, region: Region) -> sp.Expr:
    """The part that does not depend on x, once logarithms are distributed."""
    return sp.Add(*(term for term in _terms(_open(expr, region, True)) if not term.has(x)))


def shortest(*forms: sp.Expr) -> sp.Expr:
    """The first of the forms that takes least ink."""
    return min(forms, key=size)


@lru_cache(maxsize=16384)
def size(expr: sp.Basic) -> float:
    """Roughly the number of marks on paper. Signs and fraction bars are cheap."""
    if expr.is_Rational:
        return (1 if expr.q == 1 else 1.5) + 0.2 * (expr.p < 0)
    if expr.is_Atom:
        return 1
    own: float = len(expr.args) - 1 if expr.is_Add else 2
    if expr.is_Pow:
        own = -0.4 if expr.exp == -1 else 0.5
    sums = [argument for argument in expr.args if argument.is_Add]
    if expr.is_Mul:
        own = 0.5 * len(sums) - (expr.args[0] == -1)  # brackets; -1 is only a sign
    elif isinstance(expr, sp.log) or (expr.is_Pow and not expr.exp.is_Integer):
        factors = [f for f in sp.Mul.make_args(expr.args[0]) if not f.is_number]
        own += 2 * any(isinstance(f, sp.exp) for f in factors)
        own += 3 * all(f.is_Pow and f.exp.is_negative for f in factors or [sp.S.One])
    if not (
        expr.is_Mul or isinstance(expr, sp.exp)
    ):  # a fraction within a logarithm or a fraction reads badly
        inner = (f for total in sums for term in total.args for f in sp.Mul.make_args(term))
        own += 3 * any(f.is_Pow and f.exp.is_negative and not f.is_number for f in inner)
    return own + sum(map(size, expr.args))


def factored(expr: sp.Expr, region: Region) -> sp.Expr:
    """The expression as one cancelled product."""
    found = factorise(expr)
    return shortest(*(_product(form, region) for form in dict.fromkeys((found, found.absorbed()))))


def _product(found: Factors, region: Region) -> sp.Expr:
    """Write each sum the way round that makes it positive, or that spares a leading minus."""
    scale, parts = found.scale, found.parts()
    bases, exponents, unsigned = {base for base, _ in parts}, defaultdict(list), None
    for base, exponent in parts:
        if exponent.is_Integer and (base.is_Add or -base in bases):
            if (sign := region.sign(base)) < 0:
                scale, base = scale * (-1) ** exponent, -base
            elif sign == 0 and exponent == 1:
                unsigned = base
        exponents[base].append(exponent)
    if scale < 0 and unsigned is not None:
        scale, exponents[-unsigned] = -scale, exponents.pop(unsigned)
    return sp.Mul(scale, *(base ** sp.Add(*each) for base, each in exponents.items()))


def _forms(expr: sp.Expr, region: Region) -> list[sp.Expr]:
    product = factored(expr, region)
    if product != expr and any(
        p.base.is_Add and not p.exp.is_Integer for p in product.atoms(sp.Pow)
    ):
        product = shortest(product, factored(product, region))  # a squared root has opened up
    forms = [expr, product]
    for terms in dict.fromkeys(
        (sp.Add.make_args(expr), _terms(expr, 1), _terms(expr), _terms(product))
    ):
        if 1 < len(terms) <= 8:
            forms.append(sp.Add(*(shortest(term, factored(term, region)) for term in terms)))
    return forms + _joined(forms[-1], region)


def _joined(expr: sp.Expr, region: Region) -> list[sp.Expr]:
    """Forms with logarithms of equal or opposite weight joined into one."""
    terms = [(term, *term.as_coeff_Mul()) for term in sp.Add.make_args(expr)]
    logs = {term: (weight, f.args[0]) for term, weight, f in terms if isinstance(f, sp.log)}
    weights = {abs(weight) for weight, _ in logs.values()}
    if len(weights) != 1 or len(logs) < 2:
        return []
    rest, unit = sp.Add(*(term for term, _, _ in terms if term not in logs)), weights.pop()
    products = ((k, sp.Mul(*(f ** (w / k) for w, f in logs.values()))) for k in (unit, -unit))
    return [rest + k * sp.log(factored(product, region)) for k, product in products]


def _terms(expr: sp.Expr, depth: int = 8) -> tuple[sp.Expr, ...]:
    """The terms left when products are multiplied out, but not powers or denominators."""
    if expr.is_Add:
        terms = [term for part in expr.args for term in _terms(part, depth)]
        return sp.Add.make_args(sp.Add(*terms))
    terms = [sp.S.One]
    for factor in expr.args if expr.is_Mul and depth else ():
        terms = [a * b for a in terms for b in _terms(factor, depth - 1)]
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
    if expr.is_Pow and is_long(expr.exp):
        return _open(expr.base, region, split) ** expr.exp if expr.base.func is sp.Abs else expr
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
    from symbound.proofs.enclosures import Interval, enclose

    def hull(extent: Range) -> Interval:
        low, high = (
            None if end.free_symbols or not end.is_finite else enclose(end, {}).floats()
            for end in (extent.low, extent.high)
        )
        return Interval.of(low[0] if low else -math.inf, high[1] if high else math.inf)

    box = {name: hull(extent) for name, extent in (*region.parameters, *region.variables)}
    low, high = enclose(expr, box).floats()
    return 1 if low >= 0 else -1 if high <= 0 else 0


def _positive_parts(expr: sp.Expr, region: Region) -> list[Power]:
    """A positive expression as powers of positive bases; factors that change sign stay together."""
    found = factorise(expr)
    if found.scale == 0:
        return [(expr, sp.S.One)]
    rest, parts = sp.sign(found.scale), []
    for base, exponent in found.parts():
        sign = region.sign(base) if exponent.is_Integer else 1
        if sign and exponent.is_even:
            sign = _known_sign(base, region)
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
                if within and x.has(variable) and factorise(function(variable) - x).scale == 0:
                    names[node] = variable
        if isinstance(node, Inverse):
            walk.skip()
    return tidy(expr.xreplace(names), wider).xreplace(back)
