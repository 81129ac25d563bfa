"""Documents as strict JSON: an infinity is "Infinity" or "-Infinity", and NaN is null."""

import json
import math
from collections.abc import Mapping
from typing import Any

from symbound.reports import document as parts


def render(document: parts.Document) -> str:
    top: dict[str, Any] = {"title": document.title}
    for section in document.sections:
        target = top.setdefault(section.key, {}) if section.key else top
        for block in section.blocks:
            _add(target, block)
    return json.dumps(_plain(top), indent=2, allow_nan=False) + "\n"


def _add(target: dict[str, Any], block: parts.Block) -> None:
    """Values stand under their keys, and each one's kind under the same key in "kinds"."""
    match block:
        case parts.Paragraph(text, str(key)):
            target[key] = text
        case parts.Items(texts, str(key)):
            target[key] = texts
        case parts.Data(key, value, kind):
            target[key] = value
            if kind:
                target.setdefault("kinds", {})[key] = kind
        case parts.Grid(titles, rows, str(key), kinds):
            names = ["_".join(title.lower().replace(".", "").split()) for title in titles]
            target[key] = [dict(zip(names, row, strict=True)) for row in rows]
            if kinds:
                stated = {name: kind for name, kind in zip(names, kinds, strict=True) if kind}
                target.setdefault("kinds", {})[key] = stated
        case parts.Figures(figures):
            for figure in figures:
                _add(target, parts.Data(figure.key, figure.value, figure.kind))
        case parts.Equations(equations):
            sides = {e.key: e.whole or e.right for e in equations if e.key}
            target |= sides
            target.setdefault("latex", {}).update({key: side.latex for key, side in sides.items()})
            target.setdefault("kinds", {}).update(dict.fromkeys(sides, "exact"))


def _plain(value: Any) -> Any:
    match value:
        case parts.Number(number):
            return _plain(float(number))
        case parts.Span(low, high):
            return _plain([float(low), float(high)])
        case parts.Math(text):
            return text
        case float() if not math.isfinite(value):
            return None if math.isnan(value) else json.dumps(value)
        case Mapping():
            return {key: _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
    return _plain(value.tolist()) if hasattr(value, "tolist") else value
