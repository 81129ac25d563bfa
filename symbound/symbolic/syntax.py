"""The grammar of expressions and claims: text to a tree, exactly as typed. Nothing is evaluated."""

import re
from dataclasses import dataclass
from fractions import Fraction

from symbound.errors import InputError

MAX_LENGTH = 20_000  # characters
MAX_NESTING = 50  # brackets, signs and powers inside one another
MAX_DIGITS = 1_000  # of a number, and the size of its decimal exponent
MAX_EXPONENT = 10_000  # of a power with a numeric exponent
MAX_BITS = 14_000  # of a number that a power produces

RELATIONS = ("<=", ">=", "<", ">", "==", "!=")
_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE](?P<scale>[-+]?[0-9]+))?)"
    r"|(?P<name>[^\W\d]\w*)|(?P<mark>\*\*|[<>=!]=|[-+*/^(),<>≤≥−]))"
)
_SPELLINGS = {"^": "**", "≤": "<=", "≥": ">=", "−": "-"}


@dataclass(frozen=True)
class Node:
    """`head` is "number", "name", "call" (with a `value`), or "+", "*", "-", "/", "**".

    "+" and "*" take any number of `parts`; "-" and "/" are the negative and the reciprocal of one.
    """

    head: str
    parts: tuple[Node, ...] = ()
    value: Fraction | str = ""

    def names(self) -> set[str]:
        """The variables and named constants in it."""
        if self.head == "name":
            return {str(self.value)}
        inside = set().union(*(part.names() for part in self.parts))
        return inside - self.parts[0].names() if self.value == "Lambda" else inside


def read_expression(text: str) -> Node:
    """The tree of an expression."""
    reader = _Reader(text)
    tree = reader.sum()
    reader.expect("")
    return tree


def read_claim(text: str) -> list[tuple[Node, str, Node]]:
    """The comparisons (left, relation, right) of a claim; `a <= b < c` has two."""
    reader = _Reader(text)
    left, comparisons = reader.sum(), []
    while relation := reader.take(*RELATIONS):
        right = reader.sum()
        comparisons.append((left, relation, right))
        left = right
    reader.expect("")
    if not comparisons:
        raise InputError(f"{quoted(text)} is no claim: it needs one of {', '.join(RELATIONS)}")
    return comparisons


def split_range(text: str) -> tuple[str, str, bool, bool]:
    """The two ends of a range as text, and whether each is closed. `inf` stands for `oo`."""
    body = re.sub(r"\b[Ii]nf(inity)?\b|∞", "oo", text.strip().replace("−", "-"))
    depth, commas = 0, []
    for position, character in enumerate(body[1:-1], start=1):
        depth += (character == "(") - (character == ")")
        if character == "," and depth == 0:
            commas.append(position)
    if len(commas) != 1 or body[0] not in "([" or body[-1] not in ")]":
        raise InputError(f"cannot read the range {quoted(text)}: write it like (0, 1] or [0, oo)")
    return body[1 : commas[0]], body[commas[0] + 1 : -1], body[0] == "[", body[-1] == "]"


def quoted(text: str) -> str:
    """Text as an error message shows it: on one line, and cut short."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def check_power(base_bits: int, exponent: Fraction) -> None:
    """Refuse a power past the limits; `base_bits` measures the numbers in its base."""
    if abs(exponent) > MAX_EXPONENT:
        raise InputError(f"an exponent is larger than the limit of {MAX_EXPONENT}")
    if (base_bits - 1) * abs(exponent) > MAX_BITS:
        raise InputError(f"a power gives a number longer than the limit of {MAX_BITS} bits")


def _tokens(text: str) -> list[Fraction | str]:
    if len(text) > MAX_LENGTH:
        raise InputError(f"the text is longer than the limit of {MAX_LENGTH} characters")
    tokens: list[Fraction | str] = []
    position, end = 0, len(text.rstrip())
    while position < end:
        match = _TOKEN.match(text, position)
        if match is None:
            character = text[position:].lstrip()[0]
            raise InputError(f"cannot read {quoted(text)}: unexpected {character!r}")
        position = match.end()
        if number := match["number"]:
            if len(number) > MAX_DIGITS or abs(int(match["scale"] or 0)) > MAX_DIGITS:
                raise InputError(f"a number is longer than the limit of {MAX_DIGITS} digits")
            tokens.append(Fraction(number))
        else:
            tokens.append(match["name"] or _SPELLINGS.get(match["mark"], match["mark"]))
    return [*tokens, ""]


class _Reader:
    """Recursive descent, with Python's precedence."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = _tokens(text)[::-1]
        self.depth = 0

    def take(self, *marks: str) -> str | None:
        return str(self.tokens.pop()) if self.tokens[-1] in marks else None

    def expect(self, mark: str) -> None:
        if self.take(mark) is None:
            raise self.error(repr(mark) if mark else "an operator (write products with *)")

    def error(self, wanted: str) -> InputError:
        found = quoted(str(self.tokens[-1])) if self.tokens[-1] != "" else "the end"
        return InputError(f"cannot read {quoted(self.text)}: expected {wanted}, found {found}")

    def sum(self) -> Node:
        terms = [self.product()]
        while mark := self.take("+", "-"):
            terms.append(self.product() if mark == "+" else Node("-", (self.product(),)))
        return terms[0] if len(terms) == 1 else Node("+", tuple(terms))

    def product(self) -> Node:
        factors = [self.signed()]
        while mark := self.take("*", "/"):
            factors.append(self.signed() if mark == "*" else Node("/", (self.signed(),)))
        return factors[0] if len(factors) == 1 else Node("*", tuple(factors))

    def signed(self) -> Node:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise InputError(f"the expression is nested deeper than the limit of {MAX_NESTING}")
        if mark := self.take("+", "-"):
            tree = self.signed() if mark == "+" else Node("-", (self.signed(),))
        else:
            tree = self.atom()
            if self.take("**"):
                tree = Node("**", (tree, self.signed()))
        self.depth -= 1
        return tree

    def atom(self) -> Node:
        if self.take("("):
            tree = self.sum()
            self.expect(")")
            return tree
        token = self.tokens[-1]
        if isinstance(token, str) and not token.isidentifier():
            raise self.error("a number, a name or '('")
        self.tokens.pop()
        if isinstance(token, Fraction):
            return Node("number", value=token)
        if not self.take("("):
            return Node("name", value=token)
        arguments = [self.sum()]
        while self.take(","):
            arguments.append(self.sum())
        self.expect(")")
        return Node("call", tuple(arguments), token)
