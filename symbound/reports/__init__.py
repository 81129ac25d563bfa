"""Results as documents, and documents as text, JSON, Markdown, LaTeX or HTML."""

from importlib import import_module

from symbound.errors import InputError
from symbound.reports.document import Document

# format: (module, function)
_RENDERERS = {
    "text": ("terminal", "render"),
    "json": ("data", "render"),
    "markdown": ("markdown", "render"),
    "latex": ("latex", "render"),
    "html": ("page", "render"),
    "fragment": ("page", "render_fragment"),
}


def render(document: Document, format: str = "text") -> str:
    """The document in one format. "html" is a whole page, and "fragment" is for embedding."""
    if format not in _RENDERERS:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(_RENDERERS)}")
    module, function = _RENDERERS[format]
    return getattr(import_module(f"{__name__}.{module}"), function)(document)


def describe(result: object) -> Document:
    """The report on a result of any of symbound's functions."""
    from symbound.reports.results import describe

    return describe(result)
