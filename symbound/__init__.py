"""Derive, prove and certify finite-sample risk bounds for exponential-family regression."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from symbound import constants as constants
    from symbound.bounds import theorems as theorems
    from symbound.bounds.certification import certify as certify
    from symbound.bounds.confidence import confidence_set as confidence_set
    from symbound.bounds.risk import risk_bound as risk_bound
    from symbound.bounds.simulation import simulate as simulate
    from symbound.certificates import check as check
    from symbound.certificates import save as save
    from symbound.codegen import generate as generate
    from symbound.constants import Penalty as Penalty
    from symbound.errors import ConvergenceError as ConvergenceError
    from symbound.errors import InputError as InputError
    from symbound.errors import NotCertified as NotCertified
    from symbound.errors import SeparationError as SeparationError
    from symbound.errors import SymboundError as SymboundError
    from symbound.errors import TimeLimitError as TimeLimitError
    from symbound.families import Family as Family
    from symbound.families import Link as Link
    from symbound.families import Truth as Truth
    from symbound.model import Model as Model
    from symbound.proofs.extrema import infimum as infimum
    from symbound.proofs.extrema import supremum as supremum
    from symbound.proofs.search import prove as prove

__version__ = "0.2.1"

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


def _load(name: str) -> Any:
    if name in _MODULES:
        return import_module(f".{_MODULES[name]}", __name__)
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    raise AttributeError(f"module 'symbound' has no attribute {name!r}")


if not TYPE_CHECKING:  # so that a type checker reports a mistyped name
    __getattr__ = _load


def __dir__() -> list[str]:
    return __all__
