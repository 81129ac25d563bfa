"""The commands that turn a model or a constant into formulas, code or digits."""

from typing import Annotated, Literal

import typer

import symbound as sb
from symbound.cli import DONE
from symbound.cli.options import ModelOptions, Output, ReportOptions, Text, Texts, option
from symbound.cli.output import check_targets, emit
from symbound.cli.progress import working


def derive(
    stated: ModelOptions,
    *,
    within: Annotated[Text, option("RANGE", "The range of eta for identifiability.")] = None,
    mu: Annotated[str, option("VALUE", "The rate's mu, for identifiability.")] = "1/2",
    eta0: Annotated[Text, option("VALUE", "The true eta, for identifiability.")] = None,
    truth: Annotated[
        Text, option("NAME", "Also derive the rate if the responses follow this family.")
    ] = None,
    truth_param: Annotated[Texts, option("NAME=VALUE", "A parameter of that family.")] = None,
    report: ReportOptions,
) -> int:
    """Derive a model's formulas and decide its conditions."""
    from symbound.cli.stating import model_of, truth_family
    from symbound.cli.values import assignments
    from symbound.reports import render
    from symbound.reports.models import derivation_report

    check_targets(report.output)
    if truth_param and not truth:
        raise sb.InputError("--truth-param goes with --truth")
    with working("deriving the formulas") as progress:
        from symbound.families.conditions import model_conditions

        formulas = model_of(stated).formulas
        real = truth_family(truth, assignments(truth_param)) if truth else None
        progress.stage("deciding the conditions")
        document = derivation_report(formulas, model_conditions(formulas, within, mu, eta0), real)
    emit(render(document, report.format), report.output)
    return DONE


def generate(
    stated: ModelOptions,
    *,
    language: Literal["numpy", "c"] = "numpy",
    output: Output = None,
) -> int:
    """Write stand-alone NumPy or C code for a model."""
    from symbound.cli.stating import model_of

    check_targets(output)
    with working("generating code"):
        source = sb.generate(model_of(stated), language=language)
    emit(source, output)
    return DONE


def table(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME",
            help="ball-volume, entropy, penalty-mass, log-q, critical-values or family-constants.",
        ),
    ],
    *,
    p: Annotated[
        Text, option("LIST", "Dimensions, as in 1..20 or 1,2,5; by default 1..10.")
    ] = None,
    digits: Annotated[Text, option("N", "Significant digits; by default 15.")] = None,
    penalty: Annotated[Text, option("LIST", "quadratic, logarithmic, hybrid or all.")] = None,
    delta: Annotated[Text, option("LIST", "The penalty's delta.")] = None,
    radius: Annotated[Text, option("VALUE", "The hybrid penalty's switch radius.")] = None,
    profile: Annotated[Text, option("kappa(t)", "Your own penalty, by its profile.")] = None,
    rho: Annotated[Text, option("VALUE", "For log-q.")] = None,
    epsilon: Annotated[Text, option("VALUE", "For log-q.")] = None,
    lambda_star: Annotated[Text, option("VALUE", "For log-q.")] = None,
    method: Annotated[Text, option("LIST", "For entropy, log-q and critical-values.")] = None,
    alpha: Annotated[Text, option("LIST", "For critical-values.")] = None,
    stated: ModelOptions,
    at_mean: Annotated[Text, option("LIST", "The means, for family-constants.")] = None,
    mu: Annotated[Text, option("VALUE", "For family-constants.")] = None,
    reach: Annotated[Text, option("VALUE", "For family-constants.")] = None,
    format: Literal["text", "csv", "json", "latex", "markdown"] = "text",
    output: Output = None,
) -> int:
    """Print a table of constants, with closed forms."""
    from symbound.reports.tables import build_table, render_table

    check_targets(output)
    with working("computing the table"):
        family = link = None
        if stated != ModelOptions():
            from symbound.cli.stating import family_and_link

            family, link = family_and_link(stated)
        built = build_table(
            name,
            p=p,
            digits=digits,
            penalty=penalty,
            delta=delta,
            radius=radius,
            profile=profile,
            rho=rho,
            epsilon=epsilon,
            lambda_star=lambda_star,
            method=method,
            alpha=alpha,
            family=family,
            link=link,
            mean=at_mean,
            mu=mu,
            reach=reach,
        )
        text = render_table(built, format)
    emit(text, output)
    return DONE
