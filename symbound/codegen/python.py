"""A model as a Python module that needs only NumPy and SciPy."""

import ast
import inspect
import keyword
import textwrap

from symbound.codegen.header import FUNCTIONS, WIDTH, argument_names, header, inert
from symbound.fitting.solver import solver_source
from symbound.kernels import runtime
from symbound.kernels.compiled import Routines
from symbound.kernels.printing import NumpyPrinter, needed
from symbound.kernels.program import Routine

_TAKEN = frozenset({*keyword.kwlist, "fit_arrays", "X", "trials", "weights", "offset", "start"})
_FOR_THE_SOLVER = ("terms", "slope", "information", "mean", "variance", "deviance", "predictor")
_FIT = '''\
def fit(X, y{arguments}, *, trials=None, weights=None, offset=None, start=None):
    """Maximise the likelihood. The result has .coef, .stderr and .deviance.

    X is used as given: it gets no intercept. With trials, y counts successes.
    """
    return fit_arrays(
        _likelihood({values}), X, y, trials=trials, weights=weights, offset=offset, start=start
    )'''
_LIKELIHOOD = """\
@functools.lru_cache(maxsize=16)
def _likelihood({parameters}):
    def several(function):
        return lambda *arguments: _evaluate(function, *arguments{more})

    def single(function):
        return lambda *arguments: _evaluate(function, *arguments{more})[0]

    return Likelihood(
        {fields},
    )"""


def python_module(routines: Routines) -> str:
    formulas, printer = routines.formulas, NumpyPrinter()
    names = argument_names(formulas.parameters, _TAKEN)
    arguments = "".join(f", {name}" for name in names)
    values = f"*_checked({', '.join(names)})" if names else ""
    public = []
    for name, doc in FUNCTIONS.items():
        inputs = routines[name].inputs
        own = ", ".join(x.data for x in inputs[: len(inputs) - len(names)])
        call = f"_evaluate({printer.name(routines[name])}, {own}{', ' * bool(names)}{values})"
        public.append(f'def {name}({own}{arguments}):\n    """{doc}"""\n    return {call}[0]')
    public.append(_FIT.format(arguments=arguments, values=values))

    wanted = [
        name for name in _FOR_THE_SOLVER if name != "predictor" or formulas.predictor is not None
    ]
    programs = [
        _likelihood(routines, printer, wanted),
        *([_checked(routines, printer)] if names else []),
    ]
    for part in printer.reachable([routines[name] for name in (*FUNCTIONS, *wanted)]):
        if isinstance(part, Routine):
            programs.append(printer.routine(part))
        else:
            numbers = textwrap.fill(" ".join(f"{c!r}," for c in part.coefficients), WIDTH - 4)
            table = f"{printer.name(part)} = (\n{textwrap.indent(numbers, '    ')}\n)"
            programs.append(f"# {part.doc}\n{table}")

    imports, helpers = _split_imports(inspect.getsource(runtime))
    solver_imports, solver = solver_source().split("\n\n\n", 1)
    imports = _merged([*imports, *solver_imports.splitlines()])
    top = '"""{}\n"""\n\n{}\n\n__all__ = {}'.format(
        "\n".join(header(routines, names)), "\n".join(imports), [*FUNCTIONS, "fit"]
    )
    used = needed(helpers, "\n".join(public + programs))
    sections = [
        _title("The formulas, by range of eta."),
        *programs,
        _title("What they call."),
        *used,
    ]
    return "\n\n\n".join([top, *public, *sections, solver])


def _title(text: str) -> str:
    return f"# {'-' * (WIDTH - 2)}\n# {text}"


def _merged(imports: list[str]) -> list[str]:
    """Import lines, with one for each module."""
    names: dict[str, set[str]] = {}
    for line in imports:
        start, _, listed = line.partition(" import ")
        names.setdefault(start, set()).update(listed.split(", ") if listed else ())
    lines = [f"{start} import {', '.join(sorted(n))}" if n else start for start, n in names.items()]
    return sorted(lines, key=lambda s: ("__future__" not in s, s.startswith("from"), s))


def _split_imports(source: str) -> tuple[list[str], dict[str, str]]:
    """The imports of a module, and the text of each of its definitions."""
    imports, definitions, lines = [], {}, source.splitlines()
    for statement in ast.parse(source).body[1:]:
        first = min(part.lineno for part in [statement, *getattr(statement, "decorator_list", ())])
        text = "\n".join(lines[first - 1 : statement.end_lineno])
        if isinstance(statement, ast.Import | ast.ImportFrom):
            imports.append(text)
        else:
            definitions[getattr(statement, "name", None) or text.split()[0]] = text
    return imports, definitions


def _values(routines: Routines, printer: NumpyPrinter, *expressions: object) -> list[str]:
    """Python expressions in the parameters."""
    nodes = list(map(routines.compiler.translator(), expressions))
    routine = Routine("limits", routines.compiler.inputs(), nodes)
    return printer.body(routine, inline=True)[1]


def _likelihood(routines: Routines, printer: NumpyPrinter, wanted: list[str]) -> str:
    formulas, family = routines.formulas, routines.formulas.family
    support, parameters = family.support, [x.data for x in routines.compiler.inputs()]
    ends = _values(
        routines, printer, formulas.valid.low, formulas.valid.high, support.low, support.high
    )
    flags = f"{support.low_closed}, {support.high_closed}, {family.takes_trials}"
    scalars = "".join(f", np.float64({name})" for name in parameters)
    fields = {"predictor": "None"}
    for name in wanted:
        kind = "single" if routines[name].size == 1 else "several"
        fields[name] = f"{kind}({printer.name(routines[name])})"
    fields |= {
        "score_alone": f"single({printer.name(routines['score'])})",
        "bare_terms": f"lambda y, eta: {printer.name(routines['terms'])}(y, eta{scalars})",
        "valid": f"({ends[0]}, {ends[1]})",
        "responses": f'Responses("{inert(family.name)}", {ends[2]}, {ends[3]}, {flags})',
        "has_dispersion": str(family.has_dispersion),
    }
    return _LIKELIHOOD.format(
        parameters=", ".join(parameters),
        more="".join(f", {name}" for name in parameters),
        fields=",\n        ".join(f"{name}={text}" for name, text in fields.items()),
    )


def _checked(routines: Routines, printer: NumpyPrinter) -> str:
    """A function that refuses parameters outside their ranges."""
    inner = [x.data for x in routines.compiler.inputs()]
    listed = f"({', '.join(inner)},)"
    lines = [f"def _checked({', '.join(inner)}):", f"{listed} = map(float, {listed})"]
    for name, (parameter, extent) in zip(inner, routines.formulas.region.parameters, strict=True):
        low, high = _values(routines, printer, extent.low, extent.high)
        message = inert(f"the parameter {parameter} must lie in {extent}")
        lines += [f"if not {low} < {name} < {high}:", f'    raise InputError("{message}")']
    return "\n    ".join([*lines, f"return {listed}"])
