"""The commands that take a data file."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import symbound as sb
from symbound.cli import DONE, FAILED
from symbound.cli.options import (
    Alpha,
    DataOptions,
    Dispersion,
    ModelOptions,
    Page,
    Region,
    ReportOptions,
    Seed,
    Text,
    TruthOptions,
    flag,
    option,
)
from symbound.cli.output import check_targets, emit
from symbound.cli.progress import working

Method = Annotated[
    Literal["best", "sphere", "concave", "chaining"], typer.Option(help="The risk bound's method.")
]


def certify(
    source: DataOptions,
    stated: ModelOptions,
    *,
    alpha: Alpha = 0.05,
    dispersion: Dispersion = None,
    method: Method = "best",
    region: Region = None,
    real: TruthOptions,
    seed: Seed = 0,
    certificate: Annotated[
        Path | None, option("FILE", "Save the guaranteed set's certificate, or else the bound's.")
    ] = None,
    risk_certificate: Annotated[
        Path | None, option("FILE", "Save the risk bound's certificate.")
    ] = None,
    html: Page = None,
    report: ReportOptions,
) -> int:
    """Fit, with guaranteed intervals and a risk bound."""
    from symbound.cli.stating import study_of, truth_of
    from symbound.cli.values import box
    from symbound.reports import describe, render

    check_targets(certificate, risk_certificate, html, report.output, source=source.data)
    with working("reading the data") as progress:
        study = study_of(source, stated, real)
        truth, limits = truth_of(real, study), box(region, len(study.design.names))
        progress.stage("certifying")
        result = sb.certify(
            study.model,
            study.formula,
            **study.arguments,
            alpha=alpha,
            dispersion=dispersion,
            truth=truth,
            region=limits,
            method=method,
            seed=seed,
        )
        if truth is not None and real.truth_means is None:
            result = replace(
                result, risk_scope=f"{result.risk_scope} Its means are the fitted ones."
            )
        document = page = describe(result)
        if html or report.format == "html":
            from symbound.reports.illustrated import certification_page

            count = progress.counter("simulating for the plots")
            page = certification_page(result, seed, count)
    emit(render(page if report.format == "html" else document, report.format), report.output)
    if html:
        emit(render(page, "html"), html)
    for path, proved in (
        (certificate, result.guaranteed or result.risk),
        (risk_certificate, result.risk),
    ):
        if path and proved is None:
            raise sb.NotCertified(f"there is no such guarantee, so {path} was not written")
        if path:
            sb.save(proved, path)
    return DONE if result.certified else FAILED


def fit(
    source: DataOptions,
    stated: ModelOptions,
    *,
    dispersion: Dispersion = None,
    start: Annotated[Text, option("NUMBERS", "Starting coefficients, between commas.")] = None,
    robust: Annotated[bool, flag("--robust", "Add sandwich standard errors.")] = False,
    intervals: Annotated[bool, flag("--intervals", "Add profile-likelihood intervals.")] = False,
    alpha: Annotated[
        float | None, option("LEVEL", "Add those intervals at this level instead of 0.05.")
    ] = None,
    report: ReportOptions,
) -> int:
    """Fit by maximum likelihood."""
    from symbound.cli.stating import study_of
    from symbound.cli.values import vector
    from symbound.reports import render
    from symbound.reports.fits import fit_report

    check_targets(report.output, source=source.data)
    with working("reading the data") as progress:
        study = study_of(source, stated)
        progress.stage("fitting")
        result = study.fit(start=vector(start), dispersion=dispersion)
        level = 0.05 if intervals and alpha is None else alpha
        document = fit_report(result, robust=robust, alpha=level)
    emit(render(document, report.format), report.output)
    return DONE


def simulate(
    source: DataOptions,
    stated: ModelOptions,
    *,
    theta0: Annotated[
        Text, option("NUMBERS", "The true coefficients, between commas; by default the fitted.")
    ] = None,
    alpha: Alpha = 0.05,
    dispersion: Dispersion = None,
    method: Annotated[
        Literal["all", "none", "sphere", "concave", "chaining"],
        typer.Option(help="The bounds to compare with."),
    ] = "all",
    region: Region = None,
    real: TruthOptions,
    replicates: Annotated[int, option("N", "How many data sets to simulate.")] = 10_000,
    seed: Seed = 0,
    workers: Annotated[int, typer.Option(min=1, max=61, help="How many processes to use.")] = 1,
    plot: Annotated[Path | None, option("FILE", "Plot the tail, as .svg, .png or .pdf.")] = None,
    html: Page = None,
    report: ReportOptions,
) -> int:
    """Simulate the excess, beside each bound on it."""
    from symbound.bounds.risk import METHODS
    from symbound.bounds.simulation import simulate_design
    from symbound.cli.stating import study_of, truth_of
    from symbound.cli.values import box, vector
    from symbound.reports import render
    from symbound.reports.bounds import simulation_report
    from symbound.reports.document import Document, Section
    from symbound.reports.sections import data_section, model_title

    check_targets(plot, html, report.output, source=source.data)
    if plot and plot.suffix.lower() not in (".svg", ".png", ".pdf"):
        raise sb.InputError(f"a plot is a .svg, .png or .pdf file, not {plot}")
    with working("reading the data") as progress, _pool(workers) as executor:
        study = study_of(source, stated, real)
        model, design = study.model, study.design
        truth, point = truth_of(real, study), vector(theta0)
        if truth is None and point is None:
            if design.y is None:
                raise sb.InputError("name a response in the formula, or state --theta0")
            fitted = study.fit(dispersion=dispersion)
            if fitted.aliased:
                raise sb.InputError(f"drop the aliased columns: {', '.join(fitted.aliased)}")
            point, estimated = list(fitted.coef), model.family.has_dispersion
            dispersion = fitted.dispersion if estimated else dispersion
        result = simulate_design(
            model,
            design,
            point,
            replicates,
            seed,
            dispersion=dispersion,
            truth=truth,
            region=box(region, len(design.names)),
            alpha=alpha,
            methods={"all": METHODS, "none": ()}.get(method, (method,)),
            executor=executor,
            progress=progress.counter("simulating"),
        )
    sections = [data_section(model.formulas, design), *simulation_report(result).sections]
    if html or report.format == "html":
        from symbound.reports.illustrated import tail_picture

        sections.append(Section("Plot", [tail_picture(result)]))
    document = Document(model_title(model.formulas, design), sections)
    emit(render(document, report.format), report.output)
    if html:
        emit(render(document, "html"), html)
    if plot:
        from symbound.certificates.files import write_atomically
        from symbound.reports.plots import image, tail_plot

        write_atomically(plot, image(tail_plot(result), plot.suffix.lower()[1:]))
    return DONE


def _pool(workers: int) -> Any:
    if workers == 1:
        return nullcontext()
    import signal
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    # Ctrl-C reaches every process; only the parent should act on it.
    deaf = (signal.SIGINT, signal.SIG_IGN)
    return ProcessPoolExecutor(workers, get_context("spawn"), signal.signal, deaf)
