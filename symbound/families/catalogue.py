"""The named families and links. Each is data for the derivation that a user's own goes through."""

from dataclasses import dataclass
from types import MappingProxyType
from typing import Literal

from symbound.families import sampling


@dataclass(frozen=True)
class Entry:
    """A named family. In `log_density`, a response is the mean of `precision` copies."""

    kind: Literal["cumulant", "variance"]
    expression: str
    extent: str
    support: str | None
    link: str
    has_dispersion: bool = False
    discrete: bool = False
    parameters: tuple[tuple[str, str], ...] = ()  # each with the range that it must lie in
    log_density: str | None = None
    sampler: sampling.Sampler | None = None
    base_density: str | None = None  # at v = 0, up to a constant, where there is no sampler


_LINE, _NEGATIVE, _POSITIVE, _COUNTS = "(-oo, oo)", "(-oo, 0)", "(0, oo)", "[0, oo)"

FAMILIES = MappingProxyType(
    {
        "gaussian": Entry(
            *("cumulant", "v**2/2", _LINE, _LINE, "identity"),
            has_dispersion=True,
            log_density="log(precision/(2*pi))/2 - precision*(y - m)**2/2",
            sampler=sampling.gaussian,
        ),
        "binomial": Entry(
            *("cumulant", "log(1 + exp(v))", _LINE, "[0, 1]", "logit"),
            discrete=True,
            log_density="precision*(y*log(m) + (1 - y)*log(1 - m)) + loggamma(precision + 1)"
            " - loggamma(precision*y + 1) - loggamma(precision*(1 - y) + 1)",
            sampler=sampling.binomial,
        ),
        "poisson": Entry(
            *("cumulant", "exp(v)", _LINE, _COUNTS, "log"),
            discrete=True,
            log_density="precision*(y*log(precision*m) - m) - loggamma(precision*y + 1)",
            sampler=sampling.poisson,
        ),
        "gamma": Entry(
            *("cumulant", "-log(-v)", _NEGATIVE, _POSITIVE, "inverse"),
            has_dispersion=True,
            log_density="precision*(log(precision*y/m) - y/m) - log(y) - loggamma(precision)",
            sampler=sampling.gamma,
        ),
        "inverse_gaussian": Entry(
            *("cumulant", "-sqrt(-2*v)", _NEGATIVE, _POSITIVE, "inverse_squared"),
            has_dispersion=True,
            log_density="log(precision/(2*pi*y**3))/2 - precision*(y - m)**2/(2*m**2*y)",
            sampler=sampling.inverse_gaussian,
        ),
        "negative_binomial": Entry(
            *("cumulant", "-size*log(1 - exp(v))", _NEGATIVE, _COUNTS, "log"),
            discrete=True,
            parameters=(("size", _POSITIVE),),
            log_density="precision*(y*log(m/(m + size)) + size*log(size/(m + size)))"
            " + loggamma(precision*(y + size)) - loggamma(precision*size)"
            " - loggamma(precision*y + 1)",
            sampler=sampling.negative_binomial,
        ),
        "tweedie": Entry(
            *("variance", "m**power", _POSITIVE, None, "log"),
            has_dispersion=True,
            parameters=(("power", "[1, oo)"),),
            sampler=sampling.tweedie,
        ),
        "hyperbolic_secant": Entry(
            *("cumulant", "-log(cos(v))", "(-pi/2, pi/2)", _LINE, "canonical"),
            sampler=sampling.hyperbolic_secant,
        ),
        "abel": Entry(
            *("variance", "m*(1 + m)**2", _POSITIVE, _COUNTS, "log"),
            discrete=True,
            sampler=sampling.abel,
        ),
        "continuous_bernoulli": Entry(
            *("cumulant", "log((exp(v) - 1)/v)", _LINE, "[0, 1]", "canonical"),
            base_density="1",
        ),
        "zero_truncated_poisson": Entry(
            *("cumulant", "log(exp(exp(v)) - 1)", _LINE, "[1, oo)", "canonical"),
            discrete=True,
            base_density="1/factorial(y)",
        ),
        "von_mises": Entry(
            *("cumulant", "log(besseli(0, v))", _LINE, "[-1, 1]", "canonical"),
            base_density="1/sqrt(1 - y**2)",
        ),
    }
)

# name: (what the expression gives, the expression, the range of eta)
LINKS: MappingProxyType[str, tuple[Literal["mean", "natural"], str, str]] = MappingProxyType(
    {
        "identity": ("mean", "eta", _LINE),
        "log": ("mean", "exp(eta)", _LINE),
        "logit": ("mean", "1/(1 + exp(-eta))", _LINE),
        "probit": ("mean", "(1 + erf(eta/sqrt(2)))/2", _LINE),
        "cloglog": ("mean", "1 - exp(-exp(eta))", _LINE),
        "loglog": ("mean", "exp(-exp(-eta))", _LINE),
        "cauchit": ("mean", "1/2 + atan(eta)/pi", _LINE),
        "inverse": ("mean", "1/eta", _POSITIVE),
        "inverse_squared": ("mean", "1/sqrt(eta)", _POSITIVE),
        "sqrt": ("mean", "eta**2", _POSITIVE),
        "softplus": ("mean", "log(1 + exp(eta))", _LINE),
        "canonical": ("natural", "eta", _LINE),
    }
)
