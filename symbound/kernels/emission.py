"""Forms as programs."""

from collections.abc import Callable, Iterable
from enum import Enum
from fractions import Fraction
from functools import reduce
from itertools import permutations

import sympy as sp

from symbound.kernels.algebra import ONE, Atom, Form, Number, largest, single
from symbound.kernels.balls import Unstable
from symbound.kernels.program import Node, apply, every, invert, node, total


class Style(Enum):
    LEAN = "few library calls: powers of one exponential, and log for log1p"
    CAREFUL = "the same with log1p and expm1"
    SCALED = "nothing overflows before the result does: large factors meet in one exponent"


class Emitter:
    def __init__(self, translate: Callable[[sp.Expr], Node], style: Style) -> None:
        self._translate, self._style = translate, style
        self._atoms: dict[Atom, Node] = {}
        self._bases: dict[Atom, list[Number]] = {}
        self._ranges: list[Node] = []
        self._in_root = False

    def __call__(self, form: Form) -> Node:
        factors: list[tuple[Node, Number]] = []
        if self._style is Style.SCALED and [e for _, e in form.monomial] != [1]:
            form = self._normalise(form, factors)
        if self._style is Style.SCALED and (roots := self._roots(form)):
            self._in_root = True
            factors.append((self(reduce(Form.__mul__, roots, form)), 1))
            self._in_root, form = False, ONE
        exponentials = [(a, e) for a, e in form.varying if a.kind == "exp"]
        if self._style is Style.SCALED and exponentials:
            exponentials = [(a, e) for a, e in form.monomial if a.kind == "exp"]
        others = [(a, e) for a, e in form.monomial if (a, e) not in exponentials]
        if self._style is Style.SCALED and exponentials:
            logarithms = [self(a.args[0] * e) for a, e in exponentials]
            if max((a.args[0] * e).size for a, e in exponentials) > 4:
                large = [(a, e) for a, e in others if not a.constant and not 0.2 < a.value < 5]
                logarithms += [float(e) * apply("log", self.atom(a)) for a, e in large]
                others = [pair for pair in others if pair not in large]
            factors.append((apply("exp", total(logarithms)), 1))
        else:
            factors += [self._exponential(atom, e) for atom, e in exponentials]
        scale = Form(form.coefficient, tuple((a, e) for a, e in others if _is_number(a)))
        factors += [(self.atom(atom), e) for atom, e in others if not _is_number(atom)]
        above = _product(base ** float(e) for base, e in factors if e > 0)
        below = _product(base ** float(-e) for base, e in factors if e < 0)
        return _number(scale) * above / below

    def _roots(self, form: Form) -> list[Form]:
        """Factors that replace a numerical root by what cannot overflow."""
        roots = [] if self._in_root else [(a, e) for a, e in form.varying if isinstance(e, int)]
        return [(atom.explicit / single(atom)) ** e for atom, e in roots if atom.explicit]

    def conditions(self, guards: Iterable[Atom]) -> Node:
        """Where what has been emitted is an identity."""
        signs = [self.atom(atom) >= 0 for atom in guards if not _is_number(atom)]
        return every([*signs, *self._ranges])

    def _normalise(self, form: Form, factors: list[tuple[Node, Number]]) -> Form:
        """Move each sum into `factors`, divided by its largest term, and return the rest."""
        rest = Form(form.coefficient)
        for atom, exponent in form.monomial:
            powers = [(atom, exponent)]
            if atom.kind == "sum" and not atom.constant and not _is_shift(atom):
                powers = list(largest(atom.args).monomial)
                top = Form.of(1, [(a, e) for a, e in powers if a.kind == "exp" or not a.constant])
                factors.append((self._sum([term / top for term in atom.args]), exponent))
                powers = [(a, e * exponent) for a, e in top.monomial]
                if exponent.denominator > 1:
                    self._ranges += [self.atom(a) >= 0 for a, _ in powers if a.kind != "exp"]
            rest *= Form.of(1, powers)
        return rest

    def _exponential(self, atom: Atom, exponent: Number) -> tuple[Node, Number]:
        """A power of an exponential, from one that is at hand if possible."""
        bases = self._bases.setdefault(atom, [])
        for base in bases:
            if (ratio := Fraction(exponent) / base).denominator == 1 and abs(ratio) <= 4:
                return apply("exp", self(atom.args[0] * base)), ratio
        bases.append(exponent // 2 if exponent in (-2, 2) else exponent)
        return self._exponential(atom, exponent)

    def _sum(self, terms: list[Form]) -> Node:
        """Unless the style is lean, one pair a - a f is written a (1 - f), if there is a function
        for 1 - f."""
        terms = sorted(terms, key=lambda term: -abs(term.value))
        pairs = permutations(terms if len(terms) < 8 and self._style is not Style.LEAN else (), 2)
        ratios = [(-b / a, a, b) for a, b in pairs]
        for ratio, a, b in sorted(ratios, key=lambda r: -max(x.index for x, _ in r[0].monomial)):
            if complement := self._complement(ratio):
                return total([self(a) * complement, *(self(t) for t in terms if t not in (a, b))])
        return total(map(self, terms))

    def _complement(self, f: Form) -> Node | None:
        if f.coefficient == 1 and all(a.kind == "exp" and not a.constant for a, _ in f.monomial):
            return -apply("expm1", total(self(atom.args[0] * e) for atom, e in f.monomial))
        match f.coefficient * 2, f.monomial:
            case 1, ((Atom(kind="erfc") as atom, 1),):
                return 0.5 * apply("erfc", -self(atom.args[0]))
        return None

    def _shift(self, atom: Atom) -> Node:
        """a x + b as a (x + b/a), with b/a in two floats, so that it is accurate at its zero."""
        (term,) = (term for term in atom.args if not term.constant)
        x = Form(1, term.varying)
        shift = sum((t * x / term).value for t in atom.args if t is not term)
        first = Node("exact", data=float(shift))
        return self(term / x) * (self(x) + first + float(shift - first.data))

    def atom(self, atom: Atom) -> Node:
        if atom not in self._atoms:
            number = _is_number(atom)
            self._atoms[atom] = _number(single(atom)) if number else atom.sign * self._make(atom)
        return self._atoms[atom]

    def _make(self, atom: Atom) -> Node:
        if atom.kind == "symbol":
            return self._translate(atom.args[0])
        if self._style is Style.SCALED and _is_shift(atom):
            return self._shift(atom)
        if atom.kind == "sum":
            return self._sum(list(atom.args))
        if atom.kind == "log1p":
            x, whole = atom.args
            if (self._style is Style.LEAN and x.size > 0.05) or whole.size < 0.5:
                return apply("log", self(whole))
            return apply("log1p", self(x))
        if atom.kind == "series":
            table, z, series = atom.args[0], self(atom.args[1]), atom.args[2]
            self._ranges += [z >= series.low, z <= series.high]
            return Node("series", [z], (table,))
        if atom.kind == "call":
            outer, self._in_root = self._in_root, True  # a routine takes the root as it is
            argument, self._in_root = self(atom.args[1]), outer
            return atom.args[0](argument)[0]
        if atom.kind == "invert":
            function, low, high, x = atom.args
            return invert(function, self._translate(low), self._translate(high), self(x))
        return apply(atom.kind, *map(self, atom.args))


def _is_number(atom: Atom) -> bool:
    """Whether an atom is free of the variable and the parameters."""
    inner = (a for arg in atom.args if isinstance(arg, Form) for a, _ in arg.monomial)
    return (
        atom.constant
        and atom.kind not in ("symbol", "invert", "call")
        and all(map(_is_number, inner))
    )


def _number(form: Form) -> Node:
    if form.coefficient and not 1e-300 < form.size < 1e300:
        raise Unstable
    return node(float(form.value))


def _is_shift(atom: Atom) -> bool:
    """Whether an atom is a x + b, for numbers a and b and the variable x."""
    if atom.kind != "sum" or atom.constant:
        return False
    others = [(a.kind, e) for term in atom.args for a, e in term.monomial if not _is_number(a)]
    return others == [("symbol", 1)]


def _product(factors: Iterable[Node]) -> Node:
    return reduce(Node.__mul__, factors, node(1))
