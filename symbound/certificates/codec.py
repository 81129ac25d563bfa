"""Dataclasses to plain JSON values and back, guided by their type annotations.

Reading builds only the classes that the annotations name, and parses expressions without eval.
"""

import math
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from symbound.errors import InputError
from symbound.symbolic.parser import parse_expression, to_text
from symbound.symbolic.ranges import Range

_INFINITIES = {"oo": math.inf, "-oo": -math.inf}


def to_plain(value: Any) -> Any:
    if isinstance(value, Range):
        return str(value)
    if is_dataclass(value):
        parts = {field.name: to_plain(getattr(value, field.name)) for field in fields(value)}
        return {"is": type(value).__name__, **parts}
    if isinstance(value, sp.Expr):
        return to_text(value)
    if isinstance(value, np.ndarray) and np.isfinite(value).all():
        return value.tolist()
    if isinstance(value, tuple | list | np.ndarray):
        return [to_plain(item) for item in value]
    if isinstance(value, float):
        return {math.inf: "oo", -math.inf: "-oo"}.get(value, float(value))
    return value


def from_plain(kind: Any, plain: Any) -> Any:
    """The value of the annotated type that `plain` spells; InputError if it spells none."""
    for option in get_args(kind) if isinstance(kind, UnionType) else (kind,):
        origin = get_origin(option) or option
        if option is NoneType and plain is None:
            return None
        if option is float and (type(plain) in (int, float) or plain in list(_INFINITIES)):
            return _number(plain)
        if option in (Range, sp.Expr) and isinstance(plain, str):
            return Range.parse(plain) if option is Range else parse_expression(plain)
        if origin is tuple and isinstance(plain, list):
            return tuple(from_plain(get_args(option)[0], item) for item in plain)
        if origin in (np.ndarray, NDArray) and isinstance(plain, list):
            return _array(plain) if get_args(option) else _array(plain).astype(int)
        if is_dataclass(option) and isinstance(plain, dict) and plain.get("is") == origin.__name__:
            hints = get_type_hints(option)
            if set(plain) == {"is", *hints}:
                return origin(**{name: from_plain(hints[name], plain[name]) for name in hints})
    raise InputError(f"the certificate holds {str(plain)[:40]!r} where something else belongs")


def _number(plain: Any) -> float:
    return _INFINITIES[plain] if isinstance(plain, str) else float(plain)


def _array(plain: list[Any]) -> np.ndarray:
    array = np.array(plain)
    if array.dtype.kind not in "fi":
        array = np.vectorize(lambda item: from_plain(float, item))(np.array(plain, dtype=object))
    return array.astype(float)
