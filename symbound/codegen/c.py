"""A model as a C99 file."""

import re
import textwrap
from importlib.resources import files
from types import MappingProxyType

from symbound.codegen.header import FUNCTIONS, WIDTH, header
from symbound.errors import InputError
from symbound.kernels.compiled import Routines
from symbound.kernels.operations import OPERATIONS
from symbound.kernels.printing import Printer, needed
from symbound.kernels.program import Node, Routine

_ACCUMULATE = """\
/* The weighted sum of loglik over the n rows of X, which is stored row by row with p columns, at
   eta = X theta + offset. Its gradient in theta goes to gradient[p], and its Hessian (minus the
   observed information) to hessian[p * p]. weights, offset, gradient and hessian may be NULL.
   With trials, y is the share of successes and the weight is the number of trials. */
double accumulate(size_t n, size_t p, const double *X, const double *y, const double *weights,
                  const double *offset, const double *theta, double *gradient,
                  double *hessian{declared})
{{
    double sum = 0.0, lost = 0.0;
    for (size_t j = 0; gradient && j < p; j++) gradient[j] = 0.0;
    for (size_t j = 0; hessian && j < p * p; j++) hessian[j] = 0.0;
    for (size_t i = 0; i < n; i++) {{
        const double *x = X + i * p, weight = weights ? weights[i] : 1.0;
        double eta = offset ? offset[i] : 0.0, row[3];
        if (weight == 0.0) continue;
        for (size_t j = 0; j < p; j++) eta += x[j] * theta[j];
        {terms}(y[i], eta{passed}, row);
        const double term = weight * row[0], next = sum + term;  /* a compensated sum */
        if (isfinite(next)) lost += fabs(sum) > fabs(term) ? sum - next + term : term - next + sum;
        sum = next;
        for (size_t j = 0; gradient && j < p; j++) gradient[j] += weight * row[1] * x[j];
        for (size_t j = 0; hessian && j < p; j++) {{
            const double scale = weight * row[2] * x[j];
            for (size_t k = 0; k <= j; k++) hessian[j * p + k] -= scale * x[k];
        }}
    }}
    for (size_t j = 0; hessian && j < p; j++)
        for (size_t k = 0; k < j; k++) hessian[k * p + j] = hessian[j * p + k];
    return sum + lost;
}}"""


class CPrinter(Printer):
    """A routine writes its outputs to the array `out`."""

    prefix = "sb_"
    words = MappingProxyType(
        {"true": "1", "and": "&&", "or": "||", "inf": "INFINITY", "nan": "NAN"}
        | {"abs": "fabs", "max": "sb_max"}
        | {name: operation.c for name, operation in OPERATIONS.items() if operation.c}
    )

    def __init__(self) -> None:
        super().__init__()
        self._adapted: set[Routine] = set()
        self._adapters: list[str] = []

    def assign(self, name: str, text: str) -> str:
        return f"const double {name} = {text};"

    def function(self, step: Node, args: list[str]) -> str:
        if step.op == "where":
            return "(({}) ? {} : {})".format(*args)
        if step.op == "within":
            return f"sb_within({args[0]}, {', '.join(map(self.number, step.data))})"
        if step.op == "series":
            (table,) = step.data
            return f"sb_horner({args[0]}, {self.name(table)}, {len(table.coefficients)})"
        if step.op in ("invert", "integrate"):
            own = 3 if step.op == "invert" else 0
            others = f"(const double[]){{{', '.join(args[own:]) or '0.0'}}}"
            return f"sb_{step.op}({', '.join([self._adapter(step.data[0]), others, *args[:own]])})"
        if step.op not in self.words:
            raise InputError(f"C99 has no function for {step.op}; generate NumPy code instead")
        return f"{self.words[step.op]}({', '.join(args)})"

    def _adapter(self, routine: Routine) -> str:
        """The routine as a function of its first input and an array of the others."""
        name = self.name(routine)
        if routine not in self._adapted:
            self._adapted.add(routine)
            others = "".join(f"others[{k}], " for k in range(len(routine.inputs) - 1))
            body = ["double out[1];", f"{name}(x, {others}out);", "return out[0];"]
            self._adapters.append(
                _block(f"static double {name}_at(double x, const double *others)", body)
            )
        return f"{name}_at"

    def several(self, name: str, step: Node, args: list[str]) -> list[str]:
        def call(routine: Routine, out: str = name) -> str:
            return f"{self.name(routine)}({', '.join([*args[step.op == 'piecewise' :], out])});"

        size = step.data[0].size
        if step.op == "call":
            return [f"double {name}[{size}];", call(step.data[0])]
        if step.op == "attempt":
            first, second, _ = step.data
            declaration = f"double {name}_all[{size}], *{name} = {name}_all + 1;"
            return [
                declaration,
                call(first, f"{name}_all"),
                f"if ({name}_all[0] == 0.0) {call(second)}",
            ]
        *pieces, edges = step.data
        tests = [f"if ({args[0]} < {self.number(edge)}) " for edge in edges]
        cases = [test + call(piece) for test, piece in zip([*tests, ""], pieces, strict=True)]
        return [f"double {name}[{size}];", cases[0], *(f"else {case}" for case in cases[1:])]

    def routine(self, routine: Routine) -> str:
        lines, outputs = self.body(routine)
        lines += [f"out[{k}] = {text};" for k, text in enumerate(outputs)]
        head = f"static void {self.name(routine)}({_declared(routine.inputs)}, double *out)"
        adapters, self._adapters = self._adapters, []
        return "\n\n".join(
            [*adapters, f"/* {routine.doc} */\n" * bool(routine.doc) + _block(head, lines)]
        )


def _declared(inputs: tuple[Node, ...]) -> str:
    return ", ".join(f"double {x.data}" for x in inputs)


def _block(head: str, lines: list[str]) -> str:
    return "\n".join([head, "{", *(f"    {line}" for line in lines), "}"])


def c_file(routines: Routines) -> str:
    printer, parameters = CPrinter(), routines.compiler.inputs()
    programs = []
    for part in printer.reachable([routines[name] for name in (*FUNCTIONS, "terms")]):
        if isinstance(part, Routine):
            programs.append(printer.routine(part))
        else:
            numbers = textwrap.wrap(" ".join(f"{c!r}," for c in part.coefficients), WIDTH - 4)
            table = _block(f"static const double {printer.name(part)}[] =", numbers)
            programs.append(f"/* {part.doc} */\n{table};")
    public = []
    for name, doc in FUNCTIONS.items():
        routine = routines[name]
        call = f"{printer.name(routine)}({''.join(f'{x.data}, ' for x in routine.inputs)}out);"
        body = _block(
            f"double {name}({_declared(routine.inputs)})",
            ["double out[1];", call, "return out[0];"],
        )
        public.append(f"/* {doc} */\n{body}")
    public.append(
        _ACCUMULATE.format(
            terms=printer.name(routines["terms"]),
            declared="".join(f", double {x.data}" for x in parameters),
            passed="".join(f", {x.data}" for x in parameters),
        )
    )
    library = files(__package__).joinpath("runtime.c").read_text("utf-8").strip().split("\n\n")
    helpers = {re.findall(r"^static \w+ (\w+)", text, re.MULTILINE)[0]: text for text in library}
    lines = header(routines, [x.data for x in parameters])
    lines += ["", "The public functions come last. Link with -lm, and do not use -ffast-math."]
    comment = "\n".join(["/*", *(f" * {line}".rstrip() for line in lines), " */"])
    includes = "#include <math.h>\n#include <stddef.h>\n#include <stdint.h>\n#include <string.h>"
    used = needed(helpers, "\n".join(programs))
    return "\n\n".join([comment, includes, *used, *programs, *public]) + "\n"
