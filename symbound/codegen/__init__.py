"""Stand-alone source code for a model."""

from typing import Protocol

from symbound.codegen.c import c_file
from symbound.codegen.python import python_module
from symbound.errors import InputError
from symbound.families import Formulas
from symbound.kernels import compile_kernels

__all__ = ["LANGUAGES", "generate"]

_WRITERS = (("numpy", python_module), ("c", c_file))
LANGUAGES = tuple(language for language, _ in _WRITERS)


class _Model(Protocol):
    formulas: Formulas


def generate(model: _Model, language: str = "numpy") -> str:
    """The source of a Python module that needs only NumPy and SciPy, or of a C99 file.

    It runs the same programs as the model's own kernels. Free parameters become arguments.
    """
    if language not in LANGUAGES:
        raise InputError(f"unknown language {language!r}; known are {', '.join(LANGUAGES)}")
    if not isinstance(getattr(model, "formulas", None), Formulas):
        raise InputError(f"generate takes a Model, not {type(model).__name__}")
    return dict(_WRITERS)[language](compile_kernels(model.formulas).routines)
