"""A running bound on the rounding error of a program, as another program.

The bound is first-order and guides the choice between equivalent formulas. It proves nothing:
`accuracy.py` measures the outcome against Arb.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from symbound.kernels.operations import OPERATIONS
from symbound.kernels.program import Node, apply, every, node, schedule, total, weigh, where

ROUNDING = 2.0**-53
_SMALLEST = 5e-324
_HUGE = 1e308
_STEP = 2.0**-20  # relative, for the derivative of a routine
_SOLVED = 12 * ROUNDING  # the error of a tight routine


@dataclass(frozen=True)
class _Error:
    """The error of `value` is at most relative * |value| + absolute."""

    value: Node
    relative: float = 0.0
    absolute: Node = node(0)
    positive: bool = False

    @property
    def size(self) -> Node:
        return self.value if self.positive else abs(self.value)

    @property
    def whole(self) -> Node:
        return self.relative * self.size + self.absolute


def error_bounds(outputs: Sequence[Node]) -> list[Node]:
    """A bound for each output. It allows for the extremes: underflow, overflow and mere noise."""
    return [error.whole + _lost(error.value) for error in _errors(outputs, extremes=True)]


def _lost(output: Node) -> Node:
    """Infinite where an overflow goes into a function that would have brought it back."""
    shrinking = (s for s in schedule([output])[0] if s.op in ("log", "log1p", "sqrt", "pow"))
    return total(where(apply("eq", step.args[0], math.inf), math.inf, 0) for step in shrinking)


def trusted(value: Node, share: float, positive: Sequence[Node] = ()) -> Node:
    """Where the error bound is below a share of the value, which must be far from the extremes."""
    (error,) = _errors([value], extremes=False, positive=positive)
    if error.absolute.constant == 0:
        return every([])
    return error.absolute * (1 / (share - error.relative)) < error.size


def _errors(outputs: Sequence[Node], extremes: bool, positive: Sequence[Node] = ()) -> list[_Error]:
    steps, results = schedule([*outputs, *positive])
    errors: dict[Node, _Error] = {}
    for step in steps:
        errors[step] = _propagate(step, [errors[arg] for arg in step.args], extremes)
        if step in results[len(outputs) :]:
            errors[step] = replace(errors[step], positive=True)
    return [errors[result] for result in results[: len(outputs)]]


def _propagate(v: Node, args: list[_Error], extremes: bool) -> _Error:
    positive = all(a.positive for a in args)
    if v.op == "number":
        return _Error(v, 0 if v.data * 2**20 % 1 == 0 else ROUNDING, positive=v.data >= 0)
    if v.op in ("neg", "abs"):
        return _Error(v, args[0].relative, args[0].absolute, v.op == "abs")
    if v.op == "add" and positive:
        relative = max(a.relative for a in args) + ROUNDING
        return _Error(v, relative, total(a.absolute for a in args), True)
    if v.op in ("add", "sub"):
        return _Error(v, ROUNDING, _sum_of_errors(*args))
    if v.op in ("mul", "div"):
        return _product(v, args[0], args[1], extremes)
    if v.op == "where":
        return _Error(v, 0, where(v.args[0], args[1].whole, args[2].whole))
    if v.op == "max":
        return _Error(v, 0, _sum_of_errors(*args))
    if v.op == "series":
        (table,) = v.data
        absolute = 2 * abs(table.coefficients[1]) * args[0].whole + table.noise
        return _Error(v, 3 * ROUNDING, absolute, not table.noise)
    if v.op == "invert":
        return _Error(v, 3 * ROUNDING, _root_error(v, args[2]))
    if v.op == "call":  # the error of its one output
        value = v.data[0](v.args[0])[0]
        moved = abs(v.data[0](v.args[0] * (1 - _STEP))[0] - value)
        change = apply("max", moved - _SOLVED * abs(value), 0) / _STEP
        drift = 2 * ROUNDING + args[0].whole / (args[0].size + _SMALLEST)
        return _Error(value, _SOLVED, change * drift + _SMALLEST)
    if v.op == "item":
        return _Error(v, args[0].relative, args[0].absolute)
    if v.op in OPERATIONS:
        return _function(v, args, extremes)
    return _Error(v)  # an input, an exact number or a condition


def _sum_of_errors(a: _Error, b: _Error) -> Node:
    if a.relative and b.relative:
        return max(a.relative, b.relative) * (a.size + b.size) + (a.absolute + b.absolute)
    return a.whole + b.whole


def _product(v: Node, a: _Error, b: _Error, extremes: bool) -> _Error:
    positive = (a.positive and b.positive) or a.value is b.value
    scaling = v.op == "mul" and math.frexp(a.value.constant or 0)[0] == 0.5
    relative = a.relative + b.relative + (0 if scaling else ROUNDING)
    if v.op == "mul":
        absolute = a.size * b.absolute + b.size * a.absolute
        if extremes:
            absolute = absolute + a.absolute * b.absolute + _SMALLEST
    elif extremes:
        least = apply("max", b.size - 2 * b.absolute, 0)
        finite = (a.absolute + abs(v) * b.absolute) / least + _SMALLEST
        absolute = where(b.size > _HUGE, a.size * _shrinkage(b.value) / _HUGE, finite)
    else:
        absolute = (a.absolute + abs(v) * b.absolute) / b.size
    return _Error(v, relative, absolute, positive)


def _shrinkage(product: Node) -> Node:
    """By how much its small factors may reduce a product that has overflowed on the way."""
    if product.op == "mul":
        return _shrinkage(product.args[0]) * _shrinkage(product.args[1])
    return apply("max", 1 / abs(product), 1)


def _function(v: Node, args: list[_Error], extremes: bool) -> _Error:
    operation, x = OPERATIONS[v.op], args[0]
    own = operation.roundings * ROUNDING
    positive = v.op in ("exp", "sqrt", "pow", "erfc", "erfcx")
    underflow = node(_SMALLEST if extremes else 0)
    if v.op == "log":
        return _Error(v, own, x.relative + x.absolute / x.size)
    if v.op == "sqrt":
        spread = x.absolute / (v + underflow)
        return _Error(v, own + x.relative / 2, spread + underflow, True)
    if v.op == "pow":
        share = args[1].size * (x.relative + x.absolute / x.size)
        share += abs(apply("log", x.value)) * args[1].whole
        return _Error(v, own, (weigh(v, share) if extremes else v * share) + underflow, True)
    slope, last = abs(operation.slope(v, *v.args)), args[-1].whole
    absolute = weigh(slope, last) if extremes else slope * last
    if v.op in ("ive", "kve", "erfcx"):  # the slope may underflow where the value does not
        absolute += abs(v) * (args[-1].absolute / (1 + args[-1].size))
    if extremes and v.op != "exp":
        absolute = where(apply("eq", last, 0), 0, absolute)
    return _Error(v, own, absolute + underflow, positive)


def _root_error(v: Node, x: _Error) -> Node:
    function, step = v.data[0], _STEP
    change = abs(function(v * (1 - step))[0] - function(v)[0])
    error = abs(v) * ((x.whole + _SOLVED * x.size) / change * step)
    return where(abs(v) > _HUGE, abs(v), where(apply("eq", v, 0), x.whole, error))
