"""The functions that a program may use. A new one is added here, for every language at once."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import MappingProxyType

from symbound.kernels.program import Node, apply, schedule

_GAUSS = 2 / math.sqrt(math.pi)


@dataclass(frozen=True)
class Operation:
    numpy: str
    c: str | None  # None where neither C99 nor runtime.c has it
    cost: float  # roughly, in nanoseconds a value
    roundings: float  # the relative error of the library's result, in units of 2**-53
    slope: Callable[..., Node]  # bounds the derivative in the last argument: (value, *arguments)


def _bell(x: Node, sign: int = -1) -> Node:
    return apply("exp", sign * x * x)


OPERATIONS = MappingProxyType(
    {
        "exp": Operation("np.exp", "exp", 5, 1.5, lambda v, x: v),
        "expm1": Operation("np.expm1", "expm1", 9, 2, lambda v, x: v + 1),
        "log": Operation("np.log", "log", 4.5, 1.5, lambda v, x: 1 / x),
        "log1p": Operation("np.log1p", "log1p", 8, 2, lambda v, x: 1 / (1 + x)),
        "sqrt": Operation("np.sqrt", "sqrt", 1.5, 1, lambda v, x: 0.5 / v),
        "pow": Operation("np.power", "pow", 14, 2, lambda v, x, p: v * apply("log", x)),
        "sign": Operation("np.sign", "sb_sign", 1, 0, lambda v, x: 0 * v),
        "sin": Operation("np.sin", "sin", 12, 2, lambda v, x: apply("cos", x)),
        "cos": Operation("np.cos", "cos", 12, 2, lambda v, x: apply("sin", x)),
        "tan": Operation("np.tan", "tan", 14, 2, lambda v, x: 1 + v * v),
        "tanh": Operation("np.tanh", "tanh", 14, 3, lambda v, x: 1 - v * v),
        "atan": Operation("np.arctan", "atan", 10, 2, lambda v, x: 1 / (1 + x * x)),
        "erf": Operation("special.erf", "erf", 10, 3, lambda v, x: _GAUSS * _bell(x)),
        "erfc": Operation("special.erfc", "erfc", 10, 5, lambda v, x: 2 * _GAUSS * _bell(x)),
        "erfcx": Operation(
            "special.erfcx", "sb_erfcx", 26, 5, lambda v, x: v * (2 / (1 + abs(x)) + abs(x) - x)
        ),
        "erfi": Operation("special.erfi", None, 26, 8, lambda v, x: _GAUSS * _bell(x, 1)),
        "erfinv": Operation("special.erfinv", None, 20, 4, lambda v, x: _bell(v, 1)),
        "erfcinv": Operation("special.erfcinv", None, 20, 4, lambda v, x: _bell(v, 1)),
        "Ei": Operation("special.expi", None, 100, 8, lambda v, x: apply("exp", x) / x),
        "gamma": Operation(
            "special.gamma", "tgamma", 30, 8, lambda v, x: v * apply("polygamma", 0, x)
        ),
        "loggamma": Operation(
            "special.gammaln", "lgamma", 30, 4, lambda v, x: apply("polygamma", 0, x)
        ),
        "polygamma": Operation(
            "special.polygamma",
            "sb_polygamma",
            200,
            4,
            lambda v, n, x: apply("polygamma", n + 1, x),
        ),
        # Bessel functions, scaled by exp(-|x|) and by exp(x)
        "ive": Operation("_ive", "sb_ive", 50, 5, lambda v, n, x: v * (1 + abs(n)) / x),
        "kve": Operation("special.kve", None, 200, 16, lambda v, n, x: v * (1 + abs(n)) / x),
    }
)


def cost(outputs: Sequence[Node]) -> float:
    """The time for one value, roughly, in nanoseconds."""

    def one(step: Node) -> float:
        if step.op in OPERATIONS:
            return OPERATIONS[step.op].cost
        if step.op == "series":
            return 0.7 * len(step.data[0].coefficients)
        return {"invert": 400, "where": 2, "div": 0.5}.get(step.op, 0.4 if step.args else 0)

    return sum(map(one, schedule(outputs)[0]))
