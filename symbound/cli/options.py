"""The groups of options that several commands take."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer


def option(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help)


def flag(name: str, help: str) -> Any:
    return typer.Option(name, help=help)


Text = str | None
Texts = list[str] | None
Alpha = Annotated[float, option("LEVEL", "The probability of error.")]
Seed = Annotated[int, option("N", "The seed of the random numbers.")]
Dispersion = Annotated[float | None, option("PHI", "The dispersion, if it is known.")]
Region = Annotated[
    Texts,
    option("RANGES", "A range for each coefficient, as in '[-5, 5], [0, 2]', or one for all."),
]
Where = Annotated[Texts, option("RANGES", "Each variable's range, as in 't in (0, oo)'.")]
Timeout = Annotated[float, option("SECONDS", "The time limit.")]
Page = Annotated[Path | None, option("FILE", "Also write a self-contained page, with plots.")]
Output = Annotated[Path | None, option("FILE", "Write to this file instead of printing.")]


@dataclass(frozen=True)
class DataOptions:
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A CSV, Excel or Parquet file.")]
    formula: Annotated[str, typer.Argument(metavar="FORMULA", help="As in R: 'y ~ x + C(site)'.")]
    trials: Annotated[Text, option("COLUMN", "The number of trials of each row.")] = None
    weights: Annotated[Text, option("COLUMN", "The precision weight of each row.")] = None
    offset: Annotated[Text, option("COLUMN", "An offset, such as 'log(years)'.")] = None
    sheet: Annotated[Text, option("NAME", "The sheet of a workbook.")] = None
    encoding: Annotated[Text, option("NAME", "The text encoding, if it is not UTF-8.")] = None
    delimiter: Annotated[Text, option("CHAR", "The delimiter, if it is not detected.")] = None
    decimal: Annotated[Text, option("CHAR", "The decimal mark, where it is ambiguous.")] = None


@dataclass(frozen=True)
class ModelOptions:
    family: Annotated[
        Text,
        option(
            "NAME",
            "gaussian, binomial, poisson, gamma, inverse_gaussian, negative_binomial, tweedie, "
            "hyperbolic_secant, abel, continuous_bernoulli, zero_truncated_poisson or von_mises.",
        ),
    ] = None
    link: Annotated[
        Text,
        option(
            "NAME",
            "identity, log, logit, probit, cloglog, loglog, cauchit, inverse, inverse_squared, "
            "sqrt, softplus or canonical; by default R's.",
        ),
    ] = None
    param: Annotated[Texts, option("NAME=VALUE", "A parameter of the family or link.")] = None
    cumulant: Annotated[Text, option("d(v)", "Your own family, by its cumulant function.")] = None
    variance: Annotated[Text, option("V(m)", "Your own family, by its variance function.")] = None
    density: Annotated[Text, option("p(v,y)", "Your own family, by a density.")] = None
    domain: Annotated[Text, option("RANGE", "Your family's range of v.")] = None
    means: Annotated[Text, option("RANGE", "Your family's range of m.")] = None
    support: Annotated[Text, option("RANGE", "Your family's range of y.")] = None
    discrete: Annotated[bool, flag("--discrete", "Your density is on the integers.")] = False
    has_dispersion: Annotated[bool, flag("--has-dispersion", "Your family has a dispersion.")] = (
        False
    )
    mean: Annotated[Text, option("m(eta)", "Your own link, by the mean.")] = None
    natural: Annotated[Text, option("g(eta)", "Your own link, by the natural parameter.")] = None
    eta: Annotated[Text, option("RANGE", "Your link's range of eta.")] = None


@dataclass(frozen=True)
class TruthOptions:
    truth: Annotated[
        Text,
        option(
            "NAME",
            "What the responses really follow: a family, 'bounded', 'sub-gaussian', "
            "'d(v) = ...' or 'V(m) = ...'.",
        ),
    ] = None
    truth_param: Annotated[
        Texts, option("NAME=VALUE", "The truth's parameter, dispersion, low, high or scale.")
    ] = None
    truth_means: Annotated[Text, option("COLUMN", "The true means; by default the fitted.")] = None


@dataclass(frozen=True)
class ReportOptions:
    format: Literal["text", "json", "latex", "markdown", "html"] = "text"
    output: Output = None


def flattened(command: Callable[..., int]) -> Callable[..., int]:
    """Let Typer see each field of a command's groups as a parameter of its own."""
    own = inspect.signature(command).parameters
    groups = {
        name: inspect.signature(parameter.annotation).parameters  # type: ignore[arg-type]
        for name, parameter in own.items()
        if is_dataclass(parameter.annotation)
    }

    @wraps(command)
    def run(**values: Any) -> int:
        built = {
            name: own[name].annotation(**{field: values.pop(field) for field in fields})
            for name, fields in groups.items()
        }
        return command(**values, **built)

    flat = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name in own
        for parameter in (groups[name].values() if name in groups else [own[name]])
    ]
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
