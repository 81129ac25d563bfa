"""The symbols of a user's expression other than its variable: given a value, or left free."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

import sympy as sp

from symbound.errors import InputError
from symbound.families.region import between
from symbound.families.symbols import RESERVED
from symbound.symbolic.parser import parse_expression, symbol, to_text
from symbound.symbolic.ranges import Range, split_range

Setting = tuple[sp.Symbol, sp.Expr | Range]  # a parameter with its value, or with its range


def read_settings(given: Mapping[str, Any], known: Iterable[sp.Symbol], owner: str) -> dict:
    """Each given parameter's value, or its range if that is what was given."""
    names = sorted(name.name for name in known)
    settings = {}
    for name, setting in given.items():
        if name not in names:
            has = f"its parameters are {', '.join(names)}" if names else "it has none"
            raise InputError(f"{owner} has no parameter {name!r}; {has}")
        if isinstance(setting, Range) or (isinstance(setting, str) and _is_range(setting)):
            settings[symbol(name)] = Range.parse(setting)
            continue
        settings[symbol(name)] = number = parse_expression(setting)
        if number.has(sp.oo, -sp.oo) or number.free_symbols & RESERVED:
            raise InputError(f"the parameter {name} must be a finite number, not {number}")
    return settings


def _is_range(text: str) -> bool:
    return "," in text and text.strip()[0] in "(["


def read_formula(source: Any, variables: tuple[sp.Symbol, ...], what: str) -> sp.Expr:
    """An expression in the given variables and in parameters."""
    expr = parse_expression(source)
    if stray := sorted(map(str, expr.free_symbols & RESERVED - set(variables))):
        names = " and ".join(map(str, variables))
        raise InputError(f"write {what} in {names}: the name {stray[0]} means something else")
    if expr.has(sp.oo, -sp.oo) and not expr.has(sp.Lambda):
        raise InputError(f"{what} must be finite, not {expr}")
    return expr


def read_range(source: Any) -> Range | None:
    """A range whose ends may hold parameters."""
    if not isinstance(source, str):
        return None if source is None else Range.parse(source)
    low, high, *closed = split_range(source)
    extent = between(parse_expression(low), parse_expression(high), *closed)
    if symbols_of(extent) & RESERVED:
        raise InputError(f"the ends of the range {extent} must be numbers or parameters")
    return extent


def symbols_of(*parts: sp.Expr | Range | None) -> set[sp.Symbol]:
    """The free symbols of expressions and ranges."""
    ends = (
        end
        for p in parts
        if p is not None
        for end in ((p.low, p.high) if isinstance(p, Range) else (p,))
    )
    return set().union(*(end.free_symbols for end in ends))


def substitute(part: Any, settings: Iterable[Setting]) -> Any:
    """An expression or a range with the values put in."""
    values = {name: setting for name, setting in settings if not isinstance(setting, Range)}
    if part is None or not values:
        return part
    if isinstance(part, Range):
        ends = (substitute(end, values.items()) for end in (part.low, part.high))
        return between(*ends, part.low_closed, part.high_closed)  # type: ignore[call-arg,misc]
    return parse_expression(part.xreplace(values))


def as_typed(number: sp.Expr) -> str:
    """A parameter's value: 1.5 rather than 3/2, where the decimal is exact."""
    fraction = number.is_Rational and not number.is_Integer and abs(number) < 1e15
    exact = fraction and sp.Rational(repr(float(number))) == number
    return repr(float(number)) if exact else to_text(number)


def unknown(kind: str, name: object, names: Iterable[str]) -> InputError:
    """The error for a name that is not in a catalogue."""
    names = list(names)
    hint = "".join(f" (did you mean {close}?)" for close in get_close_matches(str(name), names, 1))
    return InputError(f"unknown {kind} {name!r}{hint}; choose from {', '.join(names)}")
