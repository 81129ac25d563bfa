"""The theorems of V. Spokoiny, "A penalized exponential risk bound in parametric estimation".

Each is one function, in repaired form, that returns a `Bound`. 𝓛 = μL is the scaled log-likelihood,
M its rate function, u = √V*(θ − θ₀), and LQ = log 𝔔 = log E exp sup ρ[𝓛 + M − pen].
"""

from importlib import import_module
from typing import Any

# Names load on first use: a risk bound needs only `exponents`.
_HOMES = {
    name: module
    for module, names in {
        "bound": "Bound",
        "setting": "Setting gaussian_mean",
        "process": "Process",
        "hypotheses": "verify finite_rate gradient_moments variance_ratio variance_bound "
        "identifiability",
        "moments": "MomentBound chaining_bound concave_bound quadratic_bound",
        "smooth": "variable_bound volume_term smooth_bound increment_moment path_distance "
        "ellipsoid_radii",
        "gaps": "rate_gap shortfall",
        "corollaries": "exit_probability concentration_probability excess_moment miss_probability "
        "critical_value deviation_probability",
        "consequences": "loss_probability loss_moment concentration_radius local_critical_value "
        "root_n_radius sample_size one_step one_step_remainder",
        "regression": "gradient_range regression_identifiability",
        "fields": "finite_bound chaining_moment local_bound global_bound field_volume",
        "covering": "local_entropy",
    }.items()
    for name in names.split()
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
