"""Derive, prove and certify finite-sample risk bounds for exponential-family regression."""

from importlib import import_module
from typing import Any

# Names load on first use, so that `import symbound` does not pay for SymPy or SciPy.
_HOMES = {
    "ConvergenceError": "errors",
    "InputError": "errors",
    "NotCertified": "errors",
    "SeparationError": "errors",
    "SymboundError": "errors",
    "TimeLimitError": "errors",
    "prove": "proofs.search",
    "infimum": "proofs.extrema",
    "supremum": "proofs.extrema",
    "Penalty": "constants",
    "Family": "families",
    "Link": "families",
    "Truth": "families",
    "generate": "codegen",
    "Model": "model",
    "risk_bound": "bounds.risk",
    "confidence_set": "bounds.confidence",
    "simulate": "bounds.simulation",
    "certify": "bounds.certification",
    "save": "certificates",
    "check": "certificates",
}
_MODULES = {"constants": "constants", "theorems": "bounds.theorems"}

__all__ = sorted([*_HOMES, *_MODULES])


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f".{_MODULES[name]}", __name__)
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    raise AttributeError(f"module 'symbound' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
