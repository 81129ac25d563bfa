"""Rules that rearrange a goal, or settle it by algebra."""

from dataclasses import replace

from symbound.proofs import functions as fn
from symbound.proofs.algebra import (
    ZERO,
    Stuck,
    Sum,
    need,
    product,
    term,
)
from symbound.proofs.cylinders import least_sign
from symbound.proofs.goals import Goal
from symbound.proofs.numeric import orientation, sign_at_point
from symbound.proofs.polynomials import Polynomial, factorise
from symbound.proofs.printing import show_power
from symbound.proofs.rules.work import Work, choice
from symbound.proofs.signs import ranges, sign


def evident(work: Work) -> str:
    need(work.goal.is_evident(), "the goal is not evident")
    return "Clear from the ranges of its parts." if work.f.variables else "By evaluation."


def factor(work: Work) -> str:
    """Each factor keeps one sign. For a goal that f falls, those that evidently do are dropped."""
    c, factors = factorise(work.f)
    need(c != 0, "the expression is zero")
    overall, unsigned, shown = 1 if c > 0 else -1, [], []
    for g, k in factors:
        known = k < 0 or k.denominator > 1 or sign(g) != 0
        s = (
            orientation(g)
            if k < 0
            else 1
            if k.denominator > 1 or (sign(g) or sign_at_point(g)) >= 0
            else -1
        )
        overall *= s if k % 2 else 1
        shown.append(("*" if k > 0 else "/") + show_power(g * s, k))
        if work.goal.along is not None:
            unsigned += [g * s] if k % 2 and not known else []
        elif k > 0 and (work.strict or (k % 2 and not known)):
            work.provided(Goal(g * s, work.strict))
    if work.goal.along is not None:
        work.goals.append(replace(work.goal, f=product(unsigned) * overall))
    else:
        need(overall > 0, "the signs of the factors multiply to a negative")
    return f"It equals {(str(abs(c) * overall) + ''.join(shown)).removeprefix('1*')}."


def divide(work: Work, divisor: str) -> str:
    work.positive(m := work.read(divisor))
    work.goals.append(replace(work.goal, f=_quotient(work.f, m)))
    return f"Divide by {divisor}, which is positive."


def _quotient(f: Sum, m: Sum) -> Sum:
    """f/m, with each coefficient of a function in lowest terms."""
    parts = fn.divide(f, m).collect(lambda a: a.kind in ("log", "atan", "erfc") and a.variables)
    return sum((term(monomial) * fn.tidy(c) for monomial, c in parts.items()), ZERO)


def add(work: Work, part: str) -> str:
    """f = g + (f - g), and neither is negative."""
    work.show(g := work.read(part), strict=False)
    work.show(work.f - g)
    return f"Take {part} apart from the rest."


def cylinders(work: Work) -> str:
    """f is a polynomial in its atoms, and has no negative value even if they vary independently."""
    polynomial = Polynomial.of(work.f)
    if polynomial is None or not 0 < len(polynomial.atoms) <= 4:
        raise Stuck("the goal is not a small polynomial")
    box, avoided = ranges(polynomial)
    least = least_sign(polynomial.value, box)
    need(least == 2 and avoided if work.strict else least, "the polynomial is not positive")
    return "As a polynomial, it is positive on each open cell of a cylindrical decomposition."


def power(work: Work, left: str, degree: str) -> str:
    """With f = a - b: a >= 0 and a**k >= b**k give a >= b."""
    a, k = work.read(left), choice({str(k): k for k in range(2, 13)}, degree)
    work.provided(Goal(a))
    work.show(a**k - (a - work.f) ** k)
    return f"Compare {left} with the rest, both to the power {k}."


def logarithm(work: Work, left: str) -> str:
    """With f = a - b, both positive, compare log a with log b."""
    a = work.read(left)
    work.positive(a, a - work.f)
    work.show(fn.log(a) - fn.log(a - work.f))
    return f"Compare the logarithms of {left} and of the rest."


def exponential(work: Work, left: str) -> str:
    """With f = a - b, compare exp(a) with exp(b)."""
    a = work.read(left)
    work.show(fn.exp(a) - fn.exp(a - work.f))
    return f"Compare the exponentials of {left} and of the rest."
