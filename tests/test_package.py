"""The public names: loaded on first use, and the same for a type checker."""

import ast
import inspect
import subprocess
import sys
from importlib import import_module

import pytest

import symbound as sb


def test_type_checkers_see_the_names_that_load():
    declared = {
        alias.asname: node.module
        for node in ast.walk(ast.parse(inspect.getsource(sb)))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("symbound")
        for alias in node.names
    }
    assert sorted(declared) == sb.__all__
    for name, module in declared.items():
        assert getattr(sb, name) is getattr(import_module(module), name)


def test_signatures_can_be_shown_though_some_types_are_imported_only_for_checking():
    owners = [getattr(sb, name) for name in sb.__all__]
    members = [member for owner in owners for _, member in inspect.getmembers(owner)]
    functions = [f for f in owners + members if inspect.isfunction(f)]
    assert sb.prove in functions and sb.Model.fit in functions
    for function in functions:
        assert str(inspect.signature(function)).startswith("(")


def test_a_mistyped_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="modle"):
        _ = sb.modle


def test_import_loads_no_mathematics():
    code = "import sys, symbound; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "symbound" in done.stdout.split()
    assert not {"numpy", "sympy", "flint"} & set(done.stdout.split())
