"""The reports on risk bounds, confidence sets and simulations."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from symbound.errors import NotCertified
from symbound.reports.document import (
    Block,
    Cell,
    Data,
    Document,
    Figure,
    Figures,
    Grid,
    Items,
    Notation,
    Number,
    Paragraph,
    Rounding,
    Section,
    Span,
)
from symbound.reports.sections import (
    assumptions_section,
    by_name,
    conditions_section,
    counted,
    data_section,
    model_title,
    percent,
)

if TYPE_CHECKING:
    from symbound.bounds.confidence import ConfidenceSet
    from symbound.bounds.results import RiskBound
    from symbound.bounds.simulation import Simulation

# The way in which a constant may be rounded so that its condition stays true.
_UP = ("spread", "score_radius", "log_Q")
_DOWN = ("stiffness", "tilt", "lambda_star", "a_squared", "local_radius")


def critical_value(result: RiskBound | ConfidenceSet) -> Number:
    return Number(result.critical_value, "up" if result.kind == "certified" else "nearest")


def constants_blocks(constants: Mapping[str, float], owner: str = "Its") -> list[Block]:
    shown = []
    for name, value in constants.items():
        way: Rounding = "up" if name in _UP else "down" if name in _DOWN else "nearest"
        shown.append(f"{name}={Number(value, way, 4)}")
    line = Paragraph(f"{owner} constants (certified): {', '.join(shown)}.")
    return [line, Data("constants", constants, "certified")] if constants else []


def wilks_figure(value: float) -> Figure:
    return Figure("wilks", "Wilks value, for scale", Number(value), "approximate")


def risk_figures(bound: RiskBound) -> list[Figure]:
    return [
        Figure("critical_value", "critical value", critical_value(bound), bound.kind),
        Figure("radius", "radius", Number(bound.radius, "up"), bound.kind),
    ]


def bound_details(bound: RiskBound) -> list[Block]:
    data = [Data(key, getattr(bound, key)) for key in ("method", "kind", "alpha", "theta0")]
    return [*constants_blocks(bound.constants), *data]


def risk_blocks(bound: RiskBound) -> list[Block]:
    claim = (
        f"With probability at least {percent(1 - bound.alpha)} the maximiser exists, "
        "sup L - L(theta0) <= critical value, and |H^(1/2) (estimate - theta0)| <= radius."
    )
    figures = Figures([*risk_figures(bound), wilks_figure(bound.wilks)])
    return [Paragraph(Notation(claim)), figures, *bound_details(bound)]


def risk_report(bound: RiskBound) -> Document:
    point = ", ".join(str(Number(value)) for value in bound.theta0)
    sections = [
        Section("", [Paragraph(Notation(f"At theta0 = ({point}).")), *risk_blocks(bound)]),
        conditions_section(bound.conditions),
        assumptions_section(bound.assumptions),
    ]
    return Document(f"Risk bound by the {bound.method} method", sections)


def intervals_of(found: ConfidenceSet) -> list[Span] | str:
    """A set's intervals, or the reason that it has none."""
    try:
        return [Span(low, high, found.kind == "certified") for low, high in found.intervals]
    except NotCertified as reason:
        return str(reason)


def set_data(found: ConfidenceSet) -> list[Block]:
    """A set, for programs."""
    spans = intervals_of(found)
    return [
        Data("kind", found.kind),
        Data("critical_value", found.critical_value, found.kind),
        Data("no_intervals", spans)
        if isinstance(spans, str)
        else by_name("intervals", found.names, spans, found.kind),
    ]


def set_report(found: ConfidenceSet) -> Document:
    spans, formulas = intervals_of(found), found.model.formulas
    intervals: Block = Paragraph(f"There are no intervals: {spans}.")
    if not isinstance(spans, str):
        rows = list(zip(found.names, spans, strict=True))
        intervals = Grid(("", "simultaneous interval"), rows, kinds=("", found.kind))
    figures = [Figure("critical_value", "critical value", critical_value(found), found.kind)]
    blocks = [intervals, Figures(figures), *constants_blocks(found.constants), *set_data(found)]
    sections = [
        data_section(formulas, found.design),
        Section(
            f"{found.method.title()} {percent(1 - found.alpha)} confidence set",
            [*blocks, Data("method", found.method), Data("alpha", found.alpha)],
        ),
        conditions_section(found.conditions),
        assumptions_section(found.assumptions),
    ]
    return Document(model_title(formulas, found.design), sections)


def simulation_report(result: Simulation) -> Document:
    quantile = result.quantile()
    label = f"{percent(1 - result.alpha)} quantile"
    figures = [
        Figure("quantile", label, Number(quantile.value, digits=4), result.kind),
        Figure("band", "its 95% confidence band", Span(quantile.low, quantile.high), result.kind),
        Figure("mean", "mean", Number(result.excess.mean(), digits=4), result.kind),
    ]
    point = ", ".join(str(Number(value)) for value in result.theta0)
    excess: list[Block] = [
        Paragraph(
            f"{counted(len(result.excess), 'replicate')} at theta0 = ({point}), from seed "
            f"{result.seed}. In {result.no_maximiser:,} of them no maximiser exists."
        ),
        Figures(figures),
        Data("replicates", len(result.excess)),
        *(Data(key, getattr(result, key)) for key in ("seed", "alpha", "no_maximiser")),
        Data("theta0", result.theta0),
    ]
    levels = [(bound.method, critical_value(bound), bound.kind) for bound in result.bounds]
    rows: list[Sequence[Cell]] = []
    for method, level, kind in (*levels, ("wilks", Number(result.wilks), "approximate")):
        tail = result.tail(level.value)
        rows.append((method, level, kind, Number(tail.value, digits=3), Span(tail.low, tail.high)))
    titles = ("method", "critical value", "kind", "exceeded", "band")
    comparison: list[Block] = [
        Grid(titles, rows, "bounds", ("", "", "", result.kind, result.kind)),
        Items([f"No {method} bound: {reason}." for method, reason in result.refusals]),
        Data("refusals", dict(result.refusals)),
    ]
    sections = [
        Section(Notation("The excess, sup L - L(theta0)"), excess),
        Section(Notation(f"Critical values at alpha = {result.alpha:g}"), comparison),
        assumptions_section(result.assumptions),
    ]
    return Document("Simulation", sections)
