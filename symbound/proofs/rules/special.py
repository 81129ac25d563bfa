"""Rules for particular functions."""

import math
from fractions import Fraction

from symbound.proofs import functions as fn
from symbound.proofs.algebra import (
    ONE,
    ZERO,
    Atom,
    Stuck,
    Sum,
    Variable,
    need,
    single,
    term,
    to_fraction,
)
from symbound.proofs.goals import Goal
from symbound.proofs.printing import show
from symbound.proofs.rules.work import Work, choice, fresh_name
from symbound.proofs.signs import is_nonzero, sign


def bracket(work: Work, text: str, low: str, high: str) -> str:
    """An atom lies between two bounds, so it is enough that any value between them will do."""
    atom, a, b = fn.lone_atom(work.read(text)), work.read(low), work.read(high)
    if atom is None:
        raise Stuck(f"{text} is not one function")
    parts = [(dict(m).get(atom, 0), c) for m, c in work.f.collect(atom.__eq__).items()]
    need(all(e in range(13) for e, _ in parts), f"the goal is not a polynomial in {text}")
    value = a + (b - a) * single(share := Variable.between(fresh_name(work.f), ZERO, ONE))
    work.show(sum((c * value ** int(e) for e, c in parts), ZERO))
    work.positive(single(atom) - a, b - single(atom))
    return f"{text} is between {low} and {high}, a share {share.name} of the way."


def _absolute_atom(work: Work, text: str) -> Atom:
    atom = fn.lone_atom(work.read(text))
    if atom is None or atom.kind != "abs":
        raise Stuck(f"{text} is not one absolute value")
    return atom


def unsign(work: Work, text: str, side: str) -> str:
    """|u| is u, or -u, on the whole box."""
    atom, s = _absolute_atom(work, text), choice({"+": 1, "-": -1}, side)
    work.show(atom.argument * s, strict=False)
    work.show(fn.rebuild(work.f, lambda a, _: atom.argument * s if a == atom else None))
    return f"{text} is {show(atom.argument * s)}."


def cases(work: Work, text: str, side: str) -> str:
    """f = a + b|u| is one of a + bu and a - bu; if b >= 0, it is at least each of them."""
    atom, s = _absolute_atom(work, text), choice({"+": 1, "-": -1, "both": 0}, side)
    parts = work.f.collect(atom.__eq__)
    a, b = parts.pop((), ZERO), parts.pop(((atom, 1),), ZERO)
    need(not parts, f"the goal is not linear in {text}")
    if s:
        work.provided(Goal(b))
    for case in [s] if s else [1, -1]:
        work.show(a + b * atom.argument * case)
    return f"{text} is at least {show(atom.argument * s)}." if s else f"Take both signs in {text}."


def angles(work: Work) -> str:
    """Write every sine and cosine with those of common angles, by the addition formulas."""
    units: dict[tuple, int] = {}
    for atom, _ in work.f.powers():
        if atom.kind in ("sin", "cos"):
            for monomial, c in atom.argument.terms.items():
                units[monomial] = math.lcm(units.get(monomial, 1), int(c.q))

    def expand(atom: Atom, u: Sum) -> Sum | None:
        if atom.kind not in ("sin", "cos"):
            return None
        cosine, sine = ONE, ZERO
        for monomial, c in sorted(u.terms.items()):
            count = (
                to_fraction(c) * units.get(monomial, int(c.q)) if term(monomial).variables else 1
            )
            need(count.denominator == 1 and -16 <= count <= 16, "an angle is too large a multiple")
            angle = term(monomial) * c * Fraction(1, steps := abs(int(count)))
            for _ in range(steps):
                a, b = fn.cos(angle), fn.sin(angle)
                cosine, sine = cosine * a - sine * b, sine * a + cosine * b
        return sine if atom.kind == "sin" else cosine

    work.show(fn.rebuild(work.f, expand))
    return "Use the addition formulas."


def circle(work: Work, angle: str) -> str:
    """The sine and cosine of one angle are rational in t = tan(angle/2), which is then set free.

    That leaves out one point of the circle, to which a weak inequality extends.
    """
    u = work.read(angle)
    sine, cosine = (Atom.of(kind, u) for kind in ("sin", "cos"))
    for atom, e in work.f.powers():  # so that f stays defined, and is continuous on the circle
        inside = any(a in (sine, cosine) for a, _ in atom.argument.powers())
        whole = e.denominator == 1 and e > 0
        need(
            whole and atom.kind == "abs" if inside else whole or atom not in (sine, cosine),
            "no polynomial",
        )
    need(not work.strict, "the goal is strict")
    side, bound = sign(single(sine)), ONE if sign(single(cosine)) > 0 else None
    low, high = ZERO if side > 0 else bound and -bound, ZERO if side < 0 else bound
    t = single(s := Variable.between(fresh_name(work.f), low, high))
    values = {sine: fn.divide(t * 2, 1 + t * t), cosine: fn.divide(1 - t * t, 1 + t * t)}
    work.show(fn.rebuild(work.f, lambda atom, _: values.get(atom)))
    return f"Write the sine and cosine of {angle} with {s.name}, the tangent of half that angle."


def recurrence(work: Work) -> str:
    """Where u is never zero, I_(n+1)(u) = I_(n-1)(u) - 2n/u I_n(u)."""

    def lower(atom: Atom, u: Sum) -> Sum | None:
        if atom.kind != "besseli" or atom.order < 2 or not is_nonzero(u):
            return None
        before, last = fn.besseli(0, u), fn.besseli(1, u)
        for n in range(1, atom.order):
            before, last = last, before - fn.divide(last, u) * (2 * n)
        return last

    work.show(fn.rebuild(work.f, lower))
    return "Write the Bessel functions with I_0 and I_1."
