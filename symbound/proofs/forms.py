"""Other ways to write an expression, in which enclosures lose less to cancellation."""

import functools
import math

import sympy as sp
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

_MAX_DEGREE = 64
_MAX_TERMS = 2_000
_HYPERBOLIC = (sp.sinh, sp.cosh, sp.tanh, sp.coth, sp.sech, sp.csch)


@functools.lru_cache(maxsize=256)
def one_fraction(expression: sp.Expr, side: int) -> sp.Expr:
    """The expression as a product of powers of polynomials in its functions, and so inside them.

    It is the same function away from the zeros of denominators. Error functions are written with
    the erfc that is small on the given side (1 or -1) of their argument.
    """
    expression = expression.replace(
        lambda e: isinstance(e, _HYPERBOLIC), lambda e: e.rewrite(sp.exp)
    )
    leaves = _leaves(expression)
    steps: dict[sp.Expr, int] = {}  # exp(c*u) becomes a whole power of exp(u/steps[u])
    for leaf in leaves:
        for scale, rest in _exponents(leaf):
            steps[rest] = math.lcm(steps.get(rest, 1), scale.q)
    ring = fmpq_mpoly_ctx.get(("g", len(leaves) + len(steps) + 1))
    slots: dict[sp.Expr, fmpq_mpoly] = {}
    one = ring.constant(1)

    def generator(value: sp.Expr) -> fmpq_mpoly:
        return slots.setdefault(value, ring.gen(len(slots)))

    def power(top: fmpq_mpoly, bottom: fmpq_mpoly, k: int) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        if abs(k) > _MAX_DEGREE or math.comb(len(top) + len(bottom) + abs(k), abs(k)) > 10**7:
            raise OverflowError
        return (top**k, bottom**k) if k >= 0 else (bottom**-k, top**-k)

    @functools.cache
    def convert(e: sp.Expr) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        if e.is_Rational:
            return one * fmpq(e.p, e.q), one
        if e.is_Pow and e.exp.is_Integer:
            return power(*convert(e.base), int(e.exp))
        if isinstance(e, sp.erf | sp.erfc):
            tail = generator(sp.erfc(side * e.args[0], evaluate=False))
            return side * (1 - tail) if isinstance(e, sp.erf) else 1 - side * (1 - tail), one
        if exponents := _exponents(e):
            parts = [
                power(generator(sp.exp(u / steps[u])), one, int(c * steps[u])) for c, u in exponents
            ]
        elif e.is_Add or e.is_Mul:
            parts = [convert(part) for part in e.args]
        elif e.is_Pow or isinstance(e, sp.log):
            return generator(
                e.func(one_fraction(e.args[0], side), *e.args[1:], evaluate=False)
            ), one
        else:
            return generator(e), one
        top, bottom = parts[0]
        for a, b in parts[1:]:
            top, bottom = top * b + a * bottom if e.is_Add else top * a, bottom * b
            common = top.gcd(bottom)
            top, bottom = top / common, bottom / common
            if len(top) + len(bottom) > _MAX_TERMS:
                raise OverflowError
        return top, bottom

    def factors(polynomial: fmpq_mpoly, sign: int) -> list[sp.Expr]:
        content, found = polynomial.factor()
        powers = [_power(_to_sympy(f, list(slots)), sign * k) for f, k in found]
        return [sp.Rational(int(content.p), int(content.q)) ** sign, *powers]

    try:
        top, bottom = convert(expression)
    except OverflowError, ZeroDivisionError:
        return expression
    for value, a, b in zip(slots, top.degrees(), bottom.degrees(), strict=False):
        entire = isinstance(value, sp.exp | sp.erfc) and value.args[0].is_polynomial()
        if max(a, b) <= 0 and not (value.is_Atom or entire):
            return expression  # a part that has cancelled may be undefined somewhere
    return _unevaluated(sp.Mul, *factors(top, 1), *factors(bottom, -1))


def _unevaluated(operation: type, *parts: sp.Expr) -> sp.Expr:
    return operation(*parts, evaluate=False)


def _power(base: sp.Expr, k: int) -> sp.Expr:
    return base**k if k == 1 or isinstance(base, sp.exp) else _unevaluated(sp.Pow, base, k)


def _to_sympy(polynomial: fmpq_mpoly, generators: list[sp.Expr]) -> sp.Expr:
    terms = []
    for degrees, c in polynomial.terms():
        pairs = zip(generators, degrees, strict=False)
        powers = [_power(g, int(k)) for g, k in pairs if k]
        scale = [] if c == 1 else [sp.Rational(int(c.p), int(c.q))]
        terms.append(_unevaluated(sp.Mul, *scale, *powers))
    return _unevaluated(sp.Add, *terms)


def _leaves(e: sp.Expr) -> set[sp.Expr]:
    if e.is_Add or e.is_Mul or (e.is_Pow and e.exp.is_Integer):
        return set().union(*map(_leaves, e.args))
    return set() if e.is_Rational else {e}


def _exponents(e: sp.Expr) -> list[tuple[sp.Rational, sp.Expr]]:
    """The pairs (c, u) with e = exp(sum of c*u), if e is an exponential."""
    if not isinstance(e, sp.exp):
        return []
    return [term.as_coeff_Mul(rational=True) for term in sp.Add.make_args(e.args[0])]


def vanishing_order(expression: sp.Expr, x: sp.Symbol, point: sp.Rational, most: int) -> int:
    """How many derivatives, from the 0th and up to `most`, are exactly zero at the point."""
    if expression.is_Mul:
        return min(most, sum(vanishing_order(part, x, point, most) for part in expression.args))
    if expression.is_Pow and expression.exp.is_Integer and expression.exp > 0:
        return min(most, int(expression.exp) * vanishing_order(expression.base, x, point, most))
    expression = expression.doit()
    for order in range(most):
        if sp.expand(expression.xreplace({x: point})) != 0:
            return order
        expression = expression.diff(x)
    return most
