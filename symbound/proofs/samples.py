"""Values of a Sum at sample points. They guide the search, and prove nothing."""

import itertools
import math
import random
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from types import MappingProxyType

from flint import arb, fmpq

from symbound.proofs import numeric
from symbound.proofs.algebra import Atom, Exponent, Sum, Variable
from symbound.proofs.goals import Goal
from symbound.proofs.intervals import erfc_ball

BITS = 256
# Positions on the line, which `place` maps into a range: dense in the middle, and far out.
_OUTER = (3.1, 3.7, 4.6, 6.2, 9.1, 13.7)
MARKS = (*(-u for u in _OUTER[::-1]), *(k / 4 + 0.0137 for k in range(-10, 11)), *_OUTER)
_NEAR_ZERO = (-0.07, -0.0103, -1.1e-3, -1.3e-6, 1.2e-6, 0.9e-3, 0.083)
_FUNCTIONS: Mapping[str, Callable[[arb], arb]] = MappingProxyType(
    {
        "abs": abs,
        "log": arb.log,
        "sin": arb.sin,
        "cos": arb.cos,
        "atan": arb.atan,
        "erfc": erfc_ball,
    }
)


@lru_cache(maxsize=1 << 10)
def _ends(x: Variable) -> list[arb | None]:
    return [None if e is None else numeric.bounds(e).low for e in (x.low, x.high)]


def place(x: Variable, u: float | arb) -> arb:
    """Maps the line onto the range of x, rising."""
    (low, high), u = _ends(x), arb(u)
    if low is None:
        return (u.sinh() if high is None else high - (-u).exp()).mid()
    return (low + (u.exp() if high is None else (high - low) / (1 + (-u).exp()))).mid()


def marks(x: Variable) -> Sequence[float]:
    return sorted((*MARKS, *_NEAR_ZERO)) if x.low is None and x.high is None else MARKS


class Points:
    """A list of points, given as a column for each variable. It remembers the values of atoms."""

    def __init__(self, columns: dict[Variable, list[arb]]) -> None:
        self.count = len(next(iter(columns.values()), [0]))
        self.columns = columns
        self.known: dict[tuple[Atom, Exponent], list[arb]] = {(x, 1): c for x, c in columns.items()}

    def values(self, f: Sum) -> list[arb]:
        result = [arb(0)] * self.count
        for monomial, c in f.terms.items():
            part = [arb(c)] * self.count
            for atom, e in monomial:
                part = list(map(arb.__mul__, part, self.power(atom, e), strict=True))
            result = list(map(arb.__add__, result, part, strict=True))
        return result

    def power(self, atom: Atom, e: Exponent) -> list[arb]:
        if (atom, e) not in self.known:
            if len(self.known) > 500:
                self.known = {(x, 1): c for x, c in self.columns.items()}
            q = e if isinstance(e, int) else arb(fmpq(e.numerator, e.denominator))
            if atom.kind == "exp":
                found = [(u * q).exp() for u in self.values(atom.argument)]
            elif e != 1:
                found = [u**q for u in self.power(atom, 1)]
            elif atom.kind == "pi":
                found = [arb.pi()] * self.count
            else:
                found = self.values(atom.argument)
                if atom.kind == "besseli":
                    found = [u.bessel_i(atom.order) for u in found]
                elif atom.kind != "base":
                    found = list(map(_FUNCTIONS[atom.kind], found))
            self.known[atom, e] = found
        return self.known[atom, e]

    def signs(self, f: Sum) -> list[int]:
        """1 or -1 at each point, and 0 where Arb cannot tell."""
        return [(v > 0) - (v < 0) for v in self.values(f)]


def value_at(f: Sum, point: Mapping[Variable, arb]) -> arb:
    return Points({x: [value] for x, value in point.items()}).values(f)[0]


@lru_cache(maxsize=256)
def positions(variables: tuple[Variable, ...]) -> list[tuple[float, ...]]:
    """Where a box is sampled: in order on a line; otherwise scattered, mild points first."""
    if len(variables) <= 1:
        return list(itertools.product(*map(marks, variables)))
    rng = random.Random(0)
    mild = [tuple(rng.gauss(0, 1.2) for _ in variables) for _ in range(40)]
    count = 50 * len(variables)
    wild = [
        tuple(rng.choice(marks(x)) * rng.uniform(0.9, 1.1) for x in variables) for _ in range(count)
    ]
    corners = itertools.product((-8.0, 0.2, 8.0), repeat=min(len(variables), 3))
    far = [tuple(c[i % 3] * rng.uniform(0.5, 1.5) for i in range(len(variables))) for c in corners]
    return mild + wild + far


def points_at(variables: Sequence[Variable], rows: Sequence[Sequence[float | arb]]) -> Points:
    return Points({x: [place(x, row[i]) for row in rows] for i, x in enumerate(variables)})


@lru_cache(maxsize=48)
def scatter(variables: tuple[Variable, ...]) -> Points:
    return points_at(variables, positions(variables))


@lru_cache(maxsize=24)
def _lines(x: Variable, others: tuple[Variable, ...]) -> Points:
    rows = positions(others)
    rows = rows[:: math.ceil(len(rows) / 12)]
    return points_at((x, *others), [(u, *row) for row in rows for u in marks(x)])


@lru_cache(maxsize=1 << 12)
def signs(f: Sum) -> list[int]:
    return scatter(tuple(sorted(f.variables))).signs(f)


def one_sign(f: Sum) -> int:
    """The sign that f has at the samples; 0 if it has both or none."""
    return sum(set(signs(f)))


@lru_cache(maxsize=1 << 12)
def patterns(f: Sum, x: Variable) -> set[tuple[int, ...]]:
    """The runs of signs of f along lines in the direction of x."""
    found, n = _lines(x, tuple(sorted(f.variables - {x}))).signs(f), len(marks(x))
    lines = (filter(None, found[i : i + n]) for i in range(0, len(found), n))
    return {tuple(s for s, _ in itertools.groupby(line)) for line in lines}


def is_plausible(goal: Goal) -> bool:
    if goal.along is not None:
        return patterns(goal.f, goal.along) <= {(), (1,), (-1,), (1, -1)}
    return -1 not in signs(goal.f) and not (goal.strict and 1 not in signs(goal.f))
