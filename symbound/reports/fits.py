"""The report on a fit."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from symbound.reports.document import (
    Block,
    Data,
    Document,
    Figure,
    Figures,
    Grid,
    Number,
    Paragraph,
    Section,
    Span,
)
from symbound.reports.sections import by_name, counted, data_section, model_title, percent

if TYPE_CHECKING:
    from symbound.fitting import Fit

DIGITS = 7


def fit_report(fit: Fit, *, robust: bool = False, alpha: float | None = None) -> Document:
    """The summary; also the sandwich standard errors if `robust`, and intervals at `alpha`."""
    estimated = fit.formulas.family.has_dispersion and fit.stated_dispersion is None
    columns: dict[str, list[Number] | list[Span]] = {
        "estimate": [Number(value, digits=DIGITS) for value in fit.coef],
        "std. error": [Number(value) for value in fit.stderr],
        "t" if estimated else "z": [Number(value, digits=4) for value in fit.statistics],
        "p-value": [Number(value, digits=3) for value in fit.pvalues],
    }
    values = {"coefficients": fit.coef, "stderr": fit.stderr, "pvalues": fit.pvalues}
    if robust:
        values["robust_stderr"] = fit.robust_stderr
        columns["sandwich error"] = [Number(value) for value in fit.robust_stderr]
    if alpha is not None:
        values["profile_intervals"] = intervals = fit.profile_intervals(alpha)
        columns[f"{percent(1 - alpha)} profile"] = [Span(*ends) for ends in intervals]
    table = Grid(
        ("", *columns),
        list(zip(fit.names, *columns.values(), strict=True)),
        kinds=("", *[fit.kind] * len(columns)),
    )
    data = [by_name(key, fit.names, column, fit.kind) for key, column in values.items()]
    sections = [
        data_section(fit.formulas, fit.design),
        Section("Coefficients", [table, *data, *cautions(fit)]),
        Section("Fit", [Figures(list(_measures(fit, estimated))), *_counts(fit)]),
    ]
    return Document(model_title(fit.formulas, fit.design), sections)


def cautions(fit: Fit) -> Iterator[Block]:
    """What makes this fit unusual."""
    yield Data("aliased", fit.aliased)
    yield Data("on_boundary", fit.on_boundary)
    yield Data("maximum", fit.maximum)
    if fit.aliased:
        yield Paragraph(f"Aliased with earlier columns, and left out: {', '.join(fit.aliased)}.")
    if fit.on_boundary:
        yield Paragraph(
            f"The maximum is on the boundary: the mean of {counted(len(fit.boundary_rows), 'row')} "
            "is at an end of its range, so standard errors mean little."
        )
    if fit.maximum == "local":
        yield Paragraph("This is a local maximum. It is not proved to be the global one.")


def deviance(fit: Fit) -> Figure:
    label = f"deviance on {fit.df_residual:,} degrees of freedom"
    return Figure("deviance", label, Number(fit.deviance, digits=DIGITS), fit.kind)


def dispersion(value: float, estimated: bool) -> Figure:
    label = f"dispersion ({'estimated' if estimated else 'fixed'})"
    return Figure("dispersion", label, Number(value), "approximate" if estimated else "exact")


def _measures(fit: Fit, estimated: bool) -> Iterator[Figure]:
    yield deviance(fit)
    for key, label, value in (
        ("null_deviance", f"null deviance on {fit.df_null:,}", fit.null_deviance),
        ("loglik", "log-likelihood", fit.loglik),
        ("aic", "AIC", fit.aic),
    ):
        if value is not None:
            yield Figure(key, label, Number(value, digits=DIGITS), fit.kind)
    yield dispersion(fit.dispersion, estimated)


def _counts(fit: Fit) -> list[Data]:
    return [Data(key, getattr(fit, key)) for key in ("df_residual", "df_null", "iterations")]
