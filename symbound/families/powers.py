"""Powers whose exponent is a long decimal, such as a Tweedie power that was estimated.

SymPy expands 12**(p/q) by raising the primes of 12 to powers near p, in one call that cannot be
interrupted. It does no such thing to a power of a prime.
"""

from collections.abc import Mapping

import sympy as sp

_LONG = 500


def is_long(exponent: sp.Expr) -> bool:
    """Whether numbers must not be raised to this exponent in the ordinary way."""
    return bool(exponent.is_Rational and max(abs(exponent.p), exponent.q) > _LONG)


def replaced(expr: sp.Expr, changes: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
    """`expr.xreplace(changes)`, with a number under a long exponent split into its primes."""
    powers = {}
    for node in expr.atoms(sp.Pow):
        if is_long(node.exp) and node.has(*changes):
            scale, rest = replaced(node.base, changes).as_coeff_Mul()
            primes = sp.factorrat(abs(scale), limit=10**4).items()
            factors = (sp.Integer(prime) ** (count * node.exp) for prime, count in primes)
            powers[node] = sp.Mul(*factors, (sp.sign(scale) * rest) ** node.exp)
    return expr.xreplace({**changes, **powers})
