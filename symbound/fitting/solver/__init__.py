"""The one safeguarded float64 solver, in a form that also runs without symbound.

These modules import only NumPy, SciPy, the standard library, the error classes and one another,
and they take the kernels as plain functions in a `Likelihood`. `solver_source()` joins them into
one text. A generated module appends its own `Likelihood` and calls `fit_arrays` with it.
"""

import ast
from importlib.resources import files

# Each module uses only those before it.
_MODULES = (
    "inputs",
    "selection",
    "likelihood",
    "problem",
    "definite",
    "basis",
    "steps",
    "boundary",
    "newton",
    "starts",
    "existence",
    "inverse",
    "approach",
    "opening",
    "uncorrelated",
    "shortcut",
    "solve",
    "estimate",
)


def solver_source() -> str:
    """The error classes and the whole solver as stand-alone Python source."""
    texts = [files("symbound").joinpath("errors.py").read_text(encoding="utf-8")]
    texts += [files(__name__).joinpath(f"{name}.py").read_text("utf-8") for name in _MODULES]
    modules: set[str] = set()
    names: dict[str, set[str]] = {}
    bodies = []
    for text in texts:
        tree = ast.parse(text)
        header = [tree.body[0]]
        for node in tree.body:
            if isinstance(node, ast.Import):
                modules.add(ast.unparse(node))
                header.append(node)
            elif isinstance(node, ast.ImportFrom):
                if node.module and not node.module.startswith("symbound"):
                    names.setdefault(node.module, set()).update(map(ast.unparse, node.names))
                header.append(node)
        title = [f"# {line}".rstrip() for line in (ast.get_docstring(tree) or "").splitlines()]
        body = text.splitlines()[header[-1].end_lineno :]
        bodies.append("\n".join([f"# {'-' * 98}", *title, *body]))
    imports = sorted(modules)
    imports += [f"from {name} import {', '.join(sorted(names[name]))}" for name in sorted(names)]
    return "\n\n\n".join(["\n".join(imports), *bodies]) + "\n"
