"""The report on a certified fit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from symbound.reports import fits
from symbound.reports.bounds import (
    bound_details,
    constants_blocks,
    critical_value,
    intervals_of,
    risk_blocks,
    risk_figures,
    set_data,
    wilks_figure,
)
from symbound.reports.document import (
    Block,
    Cell,
    Data,
    Document,
    Figure,
    Figures,
    Grid,
    Number,
    Paragraph,
    Section,
)
from symbound.reports.sections import (
    assumptions_section,
    by_name,
    conditions_section,
    data_section,
    model_title,
    percent,
    sentence,
)

if TYPE_CHECKING:
    from symbound.bounds.certification import Certification
    from symbound.bounds.confidence import ConfidenceSet


def certification_report(result: Certification) -> Document:
    formulas, guaranteed = result.model.formulas, result.guaranteed
    sets = [found for found in (guaranteed, *result.approximate) if found is not None]
    level = percent(1 - result.alpha)
    levels = [(found.method, critical_value(found), found.kind) for found in sets]
    constants = constants_blocks(guaranteed.constants, "The guaranteed set's") if guaranteed else []
    sections = [
        data_section(formulas, result.design),
        Section("", [Data("certified", result.certified), Data("alpha", result.alpha)]),
        Section(f"Coefficients, with simultaneous {level} intervals", [*_estimates(result, sets)]),
        *(Section("", set_data(found), _key(found)) for found in sets),
        Section("Critical values of these sets", [Grid(("", "", ""), levels)]),
        Section("", constants, "guaranteed_set" if guaranteed else None),
        Section("Fit", [Figures([*_measures(result)])]),
        _risk(result),
        *_paper(result),
        conditions_section(result.conditions),
        assumptions_section(result.assumptions),
    ]
    return Document(model_title(formulas, result.design), sections)


def _key(found: ConfidenceSet) -> str:
    return f"{found.method}_set"


def _estimates(result: Certification, sets: Sequence[ConfidenceSet]) -> Iterator[Block]:
    fit, names = result.fit, result.design.names
    columns: list[tuple[str, str, Sequence[Cell]]] = [("", "", names)]
    if fit is not None:
        estimates = [Number(value, digits=fits.DIGITS) for value in fit.coef]
        columns.append(("estimate", fit.kind, estimates))
    notes = []
    for found in sets:
        spans = intervals_of(found)
        if isinstance(spans, str):
            notes.append(Paragraph(sentence(f"The {found.method} set has no intervals: {spans}")))
        else:
            columns.append((found.method, found.kind, spans))
    titles, kinds, values = zip(*columns, strict=True)
    rows = list(zip(*values, strict=True))
    if len(columns) > 1:
        yield Grid(titles, rows, kinds=kinds)
    yield from notes
    if fit is None:
        yield Data("coefficients", dict.fromkeys(names))
        yield Paragraph(sentence(f"No estimate: {result.no_fit}"), "no_fit")
    else:
        yield by_name("coefficients", names, fit.coef, fit.kind)
        yield by_name("stderr", names, fit.stderr, fit.kind)
        yield from fits.cautions(fit)
    if result.guaranteed is None:
        yield Data("guaranteed_set", None)
        yield Paragraph(sentence(f"No guarantee: {result.no_guarantee}"), "no_guarantee")


def _measures(result: Certification) -> Iterator[Figure]:
    if result.fit is not None:
        yield fits.deviance(result.fit)
    if result.dispersion_estimated or result.dispersion != 1:
        yield fits.dispersion(result.dispersion, result.dispersion_estimated)
    if (test := result.adequacy) is not None:
        label = f"p-value of a test of the model ({'' if test.rejected else 'not '}rejected)"
        yield Figure("model_p_value", label, Number(test.p_value, digits=3), test.kind)


def _paper(result: Certification) -> Iterator[Section]:
    """The paper's own route, where another method gave a smaller bound."""
    if (bound := result.paper) is not None and bound is not result.risk:
        title = f"The same, by the paper's conditions ({bound.method} method)"
        yield Section(title, [Figures(risk_figures(bound)), *bound_details(bound)], "paper_bound")
    elif bound is None and result.no_paper and result.risk is not None:
        reason = Paragraph(sentence(f"None: {result.no_paper}"), "no_paper_bound")
        yield Section("The same, by the paper's conditions", [reason])


def _risk(result: Certification) -> Section:
    if result.risk is None:
        reason = Paragraph(sentence(f"None: {result.no_risk}"), "no_risk_bound")
        scale = Figures([wilks_figure(result.wilks)])
        return Section("Risk bound", [reason, scale, Data("risk_bound", None)])
    scope = Paragraph(result.risk_scope, "scope")
    title = f"Risk bound, by the {result.risk.method} method"
    return Section(title, [scope, *risk_blocks(result.risk)], "risk_bound")
