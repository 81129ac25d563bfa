"""Float64 programs, independent of the language in which they are printed.

A `Node` is one operation and a `Routine` is a function with one or more outputs. Besides
arithmetic, comparisons and the functions in `operations.py`, there are these operations:

    exact              a number that has no rounding error
    within(x)          low <= x <= high
    series(z)          a polynomial, from a table of coefficients
    call(...)          the outputs of a routine
    attempt(...)       the outputs of a first routine, whose first output says where they can be
                       trusted, and elsewhere those of a second
    piecewise(x, ...)  the outputs of the routine in whose interval x lies
    invert(a, b, x)    the t in (a, b) at which a monotone routine equals x
    integrate(...)     the integral of a routine over its first input, from 0 to 1
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from threading import RLock
from typing import Any

BUILDING = RLock()  # routines are built by one thread at a time, as Arb has one precision for all
BLOCK = 16000  # values at a time, so that a long program's temporaries stay in the cache


class Node:
    """An operation on other nodes. The operators fold constants and move signs outwards."""

    __slots__ = ("op", "args", "data")

    def __init__(self, op: str, args: Iterable[Node | float] = (), data: Any = None) -> None:
        self.op, self.args, self.data = op, tuple(map(node, args)), data

    @property
    def constant(self) -> float | None:
        return self.data if self.op == "number" else None

    def __neg__(self) -> Node:
        if self.op == "number":
            return node(0.0 - self.data)
        return self.args[0] if self.op == "neg" else Node("neg", [self])

    def __abs__(self) -> Node:
        if self.op == "number":
            return node(abs(self.data))
        if self.op == "neg":
            return abs(self.args[0])
        return self if self.op in ("abs", "exp", "sqrt") else Node("abs", [self])

    def __add__(self, other: Node | float) -> Node:
        a, b = self, node(other)
        if a.op == b.op == "number":
            return node(a.data + b.data)
        if a.constant == 0 or b.constant == 0:
            return b if a.constant == 0 else a
        if _negative(b):
            return -Node("add", [-a, -b]) if a.op == b.op == "neg" else Node("sub", [a, -b])
        return Node("sub", [b, -a]) if _negative(a) else Node("add", [a, b])

    def __mul__(self, other: Node | float) -> Node:
        a, b = self, node(other)
        if b.op == "number":
            if a.op == "number":
                return node(a.data * b.data)
            a, b = b, a
        if _negative(a) or _negative(b):
            return -(-a * b) if _negative(a) else -(a * -b)
        if a.constant in (0, 1):
            return b if a.constant else a
        if a.op == "div" and a.args[0].constant == 1:
            return b / a.args[1]
        if a.op == "number" and b.op == "mul" and b.args[0].op == "number":
            return a * b.args[0] * b.args[1]
        if b.op == "div" and b.args[0].constant == 1:
            return a / b.args[1]
        return Node("mul", [a, b])

    def __truediv__(self, other: Node | float) -> Node:
        a, b = self, node(other)
        if _negative(a) or _negative(b):
            return -(-a / b) if _negative(a) else -(a / -b)
        if b.constant:
            return a * (1 / b.data)
        return a if a.constant == 0 else Node("div", [a, b])

    def __pow__(self, exponent: float) -> Node:
        if exponent < 0:
            return 1 / self ** (-exponent)
        if exponent in (0, 1):
            return self if exponent else node(1)
        if 2 * exponent % 1 or exponent > 16:
            return Node("pow", [self, exponent])
        if exponent % 1:
            return self ** int(exponent) * apply("sqrt", self)
        half = self ** (exponent // 2)
        return half * half * self ** (exponent % 2)

    def __sub__(self, other: Node | float) -> Node:
        return self + -node(other)

    def __rsub__(self, other: float) -> Node:
        return node(other) - self

    def __radd__(self, other: float) -> Node:
        return node(other) + self

    def __rtruediv__(self, other: float) -> Node:
        return node(other) / self

    __rmul__ = __mul__

    def __le__(self, other: Node | float) -> Node:
        return Node("le", [self, other])

    def __lt__(self, other: Node | float) -> Node:
        return Node("lt", [self, other])

    def __ge__(self, other: Node | float) -> Node:
        return node(other) <= self

    def __gt__(self, other: Node | float) -> Node:
        return node(other) < self

    def __and__(self, other: Node) -> Node:
        if "true" in (self.op, other.op):
            return other if self.op == "true" else self
        return Node("and", [self, other])

    def __or__(self, other: Node) -> Node:
        return Node("or", [self, other])


def _negative(a: Node) -> bool:
    return a.op == "neg" or (a.op == "number" and a.data < 0)


def node(value: Node | float) -> Node:
    return value if isinstance(value, Node) else Node("number", data=float(value))


def variable(name: str) -> Node:
    return Node("input", data=name)


def apply(function: str, *args: Node | float) -> Node:
    return Node(function, args)


def where(condition: Node, then: Node | float, otherwise: Node | float) -> Node:
    return node(then) if condition.op == "true" else Node("where", [condition, then, otherwise])


def weigh(weight: Node, value: Node) -> Node:
    """weight * value, which is 0 for a weight of 0 even if the value is infinite."""
    if "number" in (weight.op, value.op):
        return weight * value
    return where(apply("eq", weight, 0), 0, weight * value)


def within(x: Node, low: float, high: float) -> Node:
    return every([]) if -low == high == math.inf else Node("within", [x], (low, high))


def every(conditions: Iterable[Node]) -> Node:
    return reduce(Node.__and__, conditions, Node("true"))


def is_number(*values: Node) -> Node:
    """Where none of the values is NaN."""
    return every(apply("eq", value, value) for value in values)


def total(terms: Iterable[Node]) -> Node:
    return sum(terms, node(0))


class Routine:
    """A function of `inputs`. Its outputs are built when they are first needed.

    A model's parameters come last among the inputs, and a call may leave them out.
    """

    def __init__(
        self,
        name: str,
        inputs: Sequence[Node],
        build: Callable[[], Sequence[Node]] | Sequence[Node],
        size: int | None = None,
        doc: str = "",
    ) -> None:
        self.name, self.inputs, self.doc, self._build = name, tuple(inputs), doc, build
        self.size = len(self.outputs) if size is None else size
        self.loaded: Callable[..., tuple] | None = None  # set by the NumPy printer

    @property
    def outputs(self) -> tuple[Node, ...]:
        with BUILDING:
            if callable(self._build):
                self._build = self._build()
            return tuple(self._build)

    def arguments(self, *args: Node | float) -> tuple[Node | float, ...]:
        return (*args, *self.inputs[len(args) :])

    def __call__(self, *args: Node | float) -> tuple[Node, ...]:
        return _items(Node("call", self.arguments(*args), (self,)), self.size)


def _items(many: Node, size: int) -> tuple[Node, ...]:
    return tuple(Node("item", [many], index) for index in range(size))


def attempt(first: Routine, second: Routine) -> tuple[Node, ...]:
    """The outputs of `first` where its leading output is true, and elsewhere those of `second`."""
    if first.outputs[0].op == "true":
        return first.outputs[1:]
    steps = sum(bool(step.args) for step in schedule(first.outputs)[0])
    data = (first, second, math.inf if steps < 4 else 4 * BLOCK if steps < 12 else BLOCK)
    return _items(Node("attempt", first.inputs, data), second.size)


def piecewise(x: Node, edges: Sequence[float], pieces: Sequence[Routine]) -> tuple[Node, ...]:
    """The outputs of pieces[i] for edges[i - 1] <= x < edges[i]."""
    if not edges:
        return pieces[0].outputs
    return _items(
        Node("piecewise", [x, *pieces[0].inputs], (*pieces, tuple(edges))), pieces[0].size
    )


def invert(function: Routine, low: Node, high: Node, x: Node) -> Node:
    return Node("invert", (low, high, *function.arguments(x)), (function,))


def integrate(integrand: Routine) -> Node:
    return Node("integrate", integrand.inputs[1:], (integrand,))


def schedule(outputs: Sequence[Node]) -> tuple[list[Node], list[Node]]:
    """The distinct operations behind `outputs` in an order of evaluation, and the outputs again."""
    distinct: dict[tuple, Node] = {}
    merged: dict[Node, Node] = {}
    pending = list(outputs)[::-1]
    while pending:
        step = pending[-1]
        if missing := [arg for arg in step.args if arg not in merged]:
            pending += missing[::-1]
        elif pending.pop() not in merged:
            key = (step.op, tuple([merged[arg] for arg in step.args]), step.data)
            if key not in distinct:
                distinct[key] = step if key[1] == step.args else Node(*key)
            merged[step] = distinct[key]
    return list(distinct.values()), [merged[output] for output in outputs]
