"""Programs as source text: what all languages share, and the NumPy printer."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from types import MappingProxyType
from typing import Any

from symbound.kernels import runtime
from symbound.kernels.operations import OPERATIONS
from symbound.kernels.program import BUILDING, Node, Routine, schedule

_WIDTH = 60  # a longer expression gets a line of its own
_PRIMARY = 9
_BINDING = MappingProxyType({"or": 1, "and": 1, "add": 3, "sub": 3, "mul": 4, "div": 4})
_SIGNS = MappingProxyType(
    {"add": "+", "sub": "-", "mul": "*", "div": "/", "le": "<=", "lt": "<", "eq": "=="}
)
MANY = ("call", "attempt", "piecewise")  # the operations with several outputs


class Printer:
    """Turns routines into statements. A language says how to write each part."""

    prefix: str
    words: MappingProxyType[str, str]

    def __init__(self) -> None:
        self.names: dict[Any, str] = {}  # of routines and of series, in order of first mention

    def name(self, thing: Any) -> str:
        if thing not in self.names:
            name, count = self.prefix + thing.name, 1
            while name in self.names.values():
                count += 1
                name = f"{self.prefix}{thing.name}_{count}"
            self.names[thing] = name
        return self.names[thing]

    def reachable(self, roots: list[Routine]) -> Iterator[Any]:
        """The routines and series behind `roots`, each after those that it uses."""
        seen: set[Any] = set()

        def visit(thing: Any) -> Iterator[Any]:
            if thing not in seen:
                seen.add(thing)
                for step in schedule(thing.outputs)[0] if isinstance(thing, Routine) else ():
                    for part in step.data if isinstance(step.data, tuple) else ():
                        if hasattr(part, "name"):
                            yield from visit(part)
                yield thing

        for root in roots:
            yield from visit(root)

    def body(self, routine: Routine, inline: bool = False) -> tuple[list[str], list[str]]:
        """The statements of a routine, and the expressions of its outputs."""
        steps, outputs = schedule(routine.outputs)
        uses = Counter(
            [*outputs, *(arg for step in steps for arg in step.args[self._squares(step) :])]
        )
        printed: dict[Node, tuple[str, int]] = {}
        lines: list[str] = []
        count = 0
        for step in steps:
            name, args = f"t{count}", [printed[arg] for arg in step.args]
            if step.op in MANY:
                lines += self.several(name, step, [text for text, _ in args])
                printed[step], count = (name, _PRIMARY), count + 1
                continue
            text, binding = printed[step] = self._expression(step, args)
            long = len(text) > _WIDTH or (step in outputs and len(outputs) > 1 and len(text) > 24)
            if step.args and step.op != "item" and (uses[step] > 1 or long) and not inline:
                lines.append(self.assign(name, text))
                printed[step], count = (name, _PRIMARY), count + 1
        return lines, [printed[output][0] for output in outputs]

    def _expression(self, step: Node, args: list[tuple[str, int]]) -> tuple[str, int]:
        def operand(index: int, least: int) -> str:
            text, binding = args[index]
            return text if binding >= least else f"({text})"

        if step.op == "input":
            return step.data, _PRIMARY
        if step.op in ("number", "exact"):
            return self.number(step.data), 5 if step.data < 0 else _PRIMARY
        if step.op == "true":
            return self.words["true"], _PRIMARY
        if step.op == "item":
            return f"{args[0][0]}[{step.data}]", _PRIMARY
        if step.op == "neg":
            return f"-{operand(0, 6)}", 5
        if step.op in ("and", "or"):
            return f"{operand(0, 5)} {self.words[step.op]} {operand(1, 5)}", 1
        if self._squares(step):
            return f"{operand(0, _PRIMARY)} ** 2", 6
        if step.op in _SIGNS:
            binding = _BINDING.get(step.op, 2)
            return f"{operand(0, binding)} {_SIGNS[step.op]} {operand(1, binding + 1)}", binding
        return self.function(step, [text for text, _ in args]), _PRIMARY

    def _squares(self, step: Node) -> bool:
        return "**" in self.words and step.op == "mul" and step.args[0] is step.args[1]

    def number(self, value: float) -> str:
        if math.isfinite(value):
            return repr(float(value))
        return self.words["nan"] if math.isnan(value) else "-" * (value < 0) + self.words["inf"]

    def assign(self, name: str, text: str) -> str:
        raise NotImplementedError

    def function(self, step: Node, args: list[str]) -> str:
        raise NotImplementedError

    def several(self, name: str, step: Node, args: list[str]) -> list[str]:
        raise NotImplementedError


class NumpyPrinter(Printer):
    prefix = "_"
    words = MappingProxyType(
        {"true": "True", "and": "&", "or": "|", "inf": "np.inf", "nan": "np.nan", "**": "**"}
        | {"abs": "np.abs", "max": "np.maximum", "where": "np.where", "series": "_horner"}
        | {name: operation.numpy for name, operation in OPERATIONS.items()}
    )

    def _data(self, part: Any) -> str:
        if isinstance(part, tuple):
            return f"({', '.join(map(self._data, part))}{',' * (len(part) == 1)})"
        return (
            self.name(part)
            if hasattr(part, "name")
            else repr(part)
            if type(part) is int
            else self.number(part)
        )

    def assign(self, name: str, text: str) -> str:
        return f"{name} = {text}"

    def function(self, step: Node, args: list[str]) -> str:
        data = [self._data(part) for part in step.data or ()]
        parts = args + data if step.op in ("within", "series") else data + args
        return f"{self.words.get(step.op, '_' + step.op)}({', '.join(parts)})"

    def several(self, name: str, step: Node, args: list[str]) -> list[str]:
        if step.op == "call":
            return [f"{name} = {self.name(step.data[0])}({', '.join(args)})"]
        if step.op == "piecewise":
            step = Node(step.op, step.args, (step.data[:-1], step.data[-1]))
        return [f"{name} = {self.function(step, args)}"]

    def routine(self, routine: Routine) -> str:
        lines, outputs = self.body(routine)
        doc = [f'"""{routine.doc}"""'] if routine.doc else []
        head = f"def {self.name(routine)}({', '.join(x.data for x in routine.inputs)}):"
        result = f"({outputs[0]},)" if len(outputs) == 1 else ", ".join(outputs)
        return "\n    ".join([head, *doc, *lines, f"return {result}"])


def needed(helpers: Mapping[str, str], text: str) -> list[str]:
    """The definitions, in their order, that a text refers to directly or through one another."""
    found = {name for name in helpers if re.search(rf"\b{name}\b", text)}
    more = "\n".join(helpers[name] for name in found)
    if any(name not in found and re.search(rf"\b{name}\b", more) for name in helpers):
        return needed(helpers, f"{text}\n{more}")
    return [definition for name, definition in helpers.items() if name in found]


def load(routine: Routine) -> Callable[..., tuple]:
    """The routine as a Python function. Those that it calls are built when first reached."""
    with BUILDING:
        if routine.loaded is not None:
            return routine.loaded
        printer = NumpyPrinter()
        source, namespace = printer.routine(routine), dict(vars(runtime))
        for thing, name in printer.names.items():
            is_routine = isinstance(thing, Routine)
            namespace[name] = (
                _deferred(thing, namespace, name) if is_routine else thing.coefficients
            )
        exec(compile(source, f"<symbound kernel {routine.name}>", "exec"), namespace)
        routine.loaded = namespace[printer.name(routine)]
        return routine.loaded


def _deferred(routine: Routine, namespace: dict[str, Any], name: str) -> Callable[..., tuple]:
    def run(*arguments: Any) -> tuple:
        namespace[name] = function = load(routine)
        return function(*arguments)

    return routine.loaded or run
