"""Which report belongs to which result."""

from importlib import import_module

from symbound.errors import InputError
from symbound.reports.document import Document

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


def describe(result: object) -> Document:
    for kind in type(result).__mro__:
        if kind.__name__ in _REPORTS:
            module, function = _REPORTS[kind.__name__]
            return getattr(import_module(f"symbound.reports.{module}"), function)(result)
    raise InputError(f"there is no report on a {type(result).__name__}")
