"""Results as documents, and documents as text, JSON, Markdown, LaTeX or HTML."""

from importlib import import_module
from typing import Any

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
# The result's class: (module, function). By name, so that no report loads another's mathematics.
_REPORTS = {
    "Model": ("models", "model_report"),
    "Fit": ("fits", "fit_report"),
    "Verdict": ("proofs", "verdict_report"),
    "Extremum": ("proofs", "extremum_report"),
    "Checked": ("proofs", "checked_report"),
    "RiskBound": ("bounds", "risk_report"),
    "ConfidenceSet": ("bounds", "set_report"),
    "Simulation": ("bounds", "simulation_report"),
    "Certification": ("certification", "certification_report"),
}


def render(document: Document, format: str = "text") -> str:
    """The document in one format. "html" is a whole page, and "fragment" is for embedding."""
    if format not in _RENDERERS:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(_RENDERERS)}")
    return _load(*_RENDERERS[format])(document)


def describe(result: object) -> Document:
    """The report on a result of any of symbound's functions."""
    for kind in type(result).__mro__:
        if kind.__name__ in _REPORTS:
            return _load(*_REPORTS[kind.__name__])(result)
    raise InputError(f"there is no report on a {type(result).__name__}")


def _load(module: str, function: str) -> Any:
    return getattr(import_module(f"{__name__}.{module}"), function)
