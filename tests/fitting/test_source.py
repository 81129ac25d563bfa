"""The solver's source stands alone."""

import ast
import sys
from collections import Counter

from symbound.fitting.solver import solver_source


def test_it_imports_only_numpy_scipy_and_the_standard_library():
    nodes = list(ast.walk(ast.parse(solver_source())))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [name.name for node in nodes if isinstance(node, ast.Import) for name in node.names]
    assert {name.partition(".")[0] for name in modules} - sys.stdlib_module_names == {
        "numpy",
        "scipy",
    }


def test_no_name_is_defined_twice():
    names = Counter()
    for node in ast.parse(solver_source()).body:
        if isinstance(node, ast.Assign):
            names.update(target.id for target in node.targets)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            names[node.name] += 1
    assert names["maximise"] == 1
    assert [name for name, count in names.items() if count > 1] == []
