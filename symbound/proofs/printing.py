"""Sums as text that people, and the parser, can read."""

from flint import fmpq

from symbound.proofs.algebra import Atom, Exponent, Monomial, Sum, Variable, total


def show(f: Sum) -> str:
    terms = sorted(f.terms.items(), key=lambda item: (item[1] < 0, not item[0], item[0]))
    text = "".join(f" {'-' if c < 0 else '+'} {_term(m, abs(c))}" for m, c in terms)
    return "0" if not text else text[3:] if text[1] == "+" else "-" + text[3:]


def show_range(x: Variable) -> str:
    return (
        f"({'-oo' if x.low is None else show(x.low)}, {'oo' if x.high is None else show(x.high)})"
    )


def towards(x: Variable, side: int) -> str:
    end = x.end(side)
    return f"{x.name} -> {('-oo', 'oo')[side > 0] if end is None else show(end)}"


def show_power(f: Sum, e: Exponent = 1) -> str:
    """f to the power |e|, in a form that can be a factor."""
    text = show(f)
    bare = text.isdigit() or [_atom(atom) for atom in f.atoms if atom.kind != "base"] == [text]
    return _raised(text, text if bare else f"({text})", e)


def _raised(plain: str, bracketed: str, e: Exponent) -> str:
    e = max(e, -e)
    if e * 2 == 1:
        return f"sqrt({plain})"
    return bracketed if e == 1 else f"{bracketed}**{e if e.denominator == 1 else f'({e})'}"


def _term(monomial: Monomial, c: fmpq) -> str:
    sides = {True: [str(c.p)] * (c.p != 1), False: [str(c.q)] * (c.q != 1)}
    for atom, e in monomial:
        if atom.kind == "base":
            sides[e > 0].append(show_power(atom.argument, e))
        elif atom.kind != "exp":
            sides[e > 0].append(_raised(_atom(atom), _atom(atom), e))
    if exponent := total(atom.argument * e for atom, e in monomial if atom.kind == "exp"):
        sides[True].append(f"exp({show(exponent)})")
    above, below = ("*".join(sides[side]) for side in (True, False))
    return (above or "1") + (f"/({below})" if len(sides[False]) > 1 else below and f"/{below}")


def _atom(atom: Atom) -> str:
    if isinstance(atom, Variable):
        return atom.name
    if atom.kind == "besseli":
        return f"besseli({atom.order}, {show(atom.argument)})"
    name = "Abs" if atom.kind == "abs" else atom.kind
    return "pi" if name == "pi" else f"{name}({show(atom.argument)})"
