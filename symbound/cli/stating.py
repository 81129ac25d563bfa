"""From options to the family, link, design and truth that they state."""

from __future__ import annotations

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from symbound.cli.options import DataOptions, ModelOptions, TruthOptions
from symbound.cli.values import assignments
from symbound.errors import InputError
from symbound.families import FAMILIES, Family, Link, Truth
from symbound.model import Model

if TYPE_CHECKING:
    from pandas import DataFrame

    from symbound.fitting import Design, Fit

# Each way to state a family or a link, with the options that go with it.
_FAMILY_WAYS = {
    "family": (),
    "cumulant": ("domain", "support", "has_dispersion"),
    "variance": ("means", "support", "has_dispersion"),
    "density": ("support", "domain", "discrete"),
}
_LINK_WAYS = {"link": (), "mean": ("eta",), "natural": ("eta",)}
_ROW_TRUTHS = {"bounded": ("low", "high"), "sub_gaussian": ("scale",)}


def _way(options: ModelOptions, ways: dict[str, tuple[str, ...]]) -> tuple[str | None, dict]:
    """The one way that was chosen, if any, and the options given with it."""
    chosen = [way for way in ways if getattr(options, way) is not None]
    if len(chosen) > 1:
        raise InputError(f"give either --{chosen[0]} or --{chosen[1]}, not both")
    way = chosen[0] if chosen else None
    extras = {n: getattr(options, n) for names in ways.values() for n in names}
    extras = {name: value for name, value in extras.items() if value}
    for name in extras.keys() - set(ways.get(way or "", ())):
        owners = " or ".join(f"--{other}" for other in ways if name in ways[other])
        raise InputError(f"--{name.replace('_', '-')} goes with {owners}")
    return way, extras


def family_and_link(options: ModelOptions) -> tuple[Family | None, Link | None]:
    """A parameter goes to whichever of the two mentions it."""
    parameters = assignments(options.param)
    link_way, link_extras = _way(options, _LINK_WAYS)
    link, taken = None, set()
    if link_way == "link":
        link = Link.named(str(options.link))
    elif link_way:
        link = getattr(Link, f"from_{link_way}")(getattr(options, link_way), link_extras.get("eta"))
        taken = parameters.keys() & {symbol.name for symbol in link.parameters}
        link = link.bind(**{name: parameters[name] for name in taken})

    way, extras = _way(options, _FAMILY_WAYS)
    if way is None:
        if unused := parameters.keys() - taken:
            raise InputError(f"--param {unused.pop()} belongs to no stated family or link")
        return None, link
    source = getattr(options, way)
    mentioned = set(re.findall(r"\w+", " ".join(map(str, (source, *extras.values())))))
    if source in FAMILIES:
        mentioned = {name for name, _ in FAMILIES[source].parameters}
    own = {name: value for name, value in parameters.items() if name not in taken - mentioned}
    if way == "family":
        return _named_family(source, own, "--param"), link
    if way == "density" and "support" not in extras:
        raise InputError("--density needs --support, the range of y")
    if clash := own.keys() & {"name", way, *_FAMILY_WAYS[way]}:
        raise InputError(f"a parameter cannot be called {clash.pop()!r}")
    return getattr(Family, f"from_{way}")(source, **extras, **own), link


def _named_family(name: str, parameters: dict[str, str], option: str) -> Family:
    for needed, _ in FAMILIES[name].parameters if name in FAMILIES else ():
        if not parameters:
            raise InputError(f"the family {name} needs {option} {needed}=VALUE")
    return Family.named(name, **parameters)


def model_of(options: ModelOptions) -> Model:
    family, link = family_and_link(options)
    if family is None:
        raise InputError("state a family, by --family, --cumulant, --variance or --density")
    return Model(family, link)


@dataclass(frozen=True)
class Study:
    """A model and a data file. `arguments` are the data as `Model.fit` takes them."""

    model: Model
    formula: str
    frame: DataFrame
    arguments: dict[str, Any]
    design: Design

    def fit(self, **options: Any) -> Fit:
        from symbound.fitting import fit_design

        return fit_design(self.model.formulas, self.model.kernels, self.design, **options)

    def per_row(self, text: str) -> Any:
        """A number, or a column's value in each row of the design."""
        from symbound.fitting.notation import unknown

        value = _number_or_column(text, self.frame)
        if isinstance(value, str) and value not in self.frame:
            raise unknown("column", value, list(self.frame))
        return self.frame.loc[self.design.encoding.labels, value] if value == text else value


def _number_or_column(text: str | None, frame: DataFrame) -> float | str | None:
    try:
        return text if text is None or text in frame else float(Fraction(text))
    except ValueError, ArithmeticError:
        return text


def study_of(source: DataOptions, stated: ModelOptions, truth: TruthOptions | None = None) -> Study:
    from symbound.cli.datafile import read_data
    from symbound.fitting import build_design

    model = model_of(stated)
    columns = {"trials": source.trials, "weights": source.weights, "offset": source.offset}
    more = [truth.truth_means, *assignments(truth.truth_param).values()] if truth else []
    frame, formula = read_data(
        source.data,
        source.formula,
        [text for text in (*columns.values(), *more) if text],
        encoding=source.encoding,
        delimiter=source.delimiter,
        decimal=source.decimal,
        sheet=source.sheet,
    )
    arguments: dict[str, Any] = {name: _number_or_column(t, frame) for name, t in columns.items()}
    arguments["data"] = frame
    return Study(model, formula, frame, arguments, build_design(model.family, formula, **arguments))


def truth_family(text: str, parameters: dict[str, str]) -> Family:
    """A family's name, or its cumulant or variance function as an equation."""
    left, _, formula = text.partition("=")
    builders: dict[str, Any] = {"d(v)": Family.from_cumulant, "V(m)": Family.from_variance}
    if build := builders.get(left.replace(" ", "")):
        return build(formula).bind(**parameters)
    return _named_family(text, parameters, "--truth-param")


def truth_of(options: TruthOptions, study: Study) -> Truth | None:
    parameters = assignments(options.truth_param)
    if options.truth is None and options.truth_means is None and not parameters:
        return None
    if options.truth_means is not None:
        means = study.per_row(options.truth_means)
    else:
        means = study.fit().fitted
    kind = (options.truth or "").lower().replace("-", "_")
    if kind in _ROW_TRUTHS:
        if parameters.keys() != set(_ROW_TRUTHS[kind]):
            wanted = ",".join(f"{name}=VALUE" for name in _ROW_TRUTHS[kind])
            raise InputError(f"--truth {options.truth} takes --truth-param {wanted}")
        return getattr(Truth, kind)(means, **{k: study.per_row(t) for k, t in parameters.items()})
    dispersion = study.per_row(parameters.pop("dispersion")) if "dispersion" in parameters else None
    if options.truth is None:
        return Truth(study.model.family.bind(**parameters), means, dispersion)
    return Truth(truth_family(options.truth, parameters), means, dispersion)
