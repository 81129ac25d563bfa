"""The commands that prove and recheck."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

import symbound as sb
from symbound.cli import DONE, FAILED
from symbound.cli.options import ReportOptions, Timeout, Where, option
from symbound.cli.output import check_targets, emit
from symbound.cli.progress import working

Expression = Annotated[str, typer.Argument(metavar="EXPRESSION", help="As in 'x*log(x)'.")]


def _search(
    find: Callable[..., Any], text: str, where: Where, timeout: float, report: ReportOptions
) -> Any:
    from symbound.cli.values import domain

    with working("searching"):
        result = find(text, where=domain(where), timeout=timeout)
    emit(result.report(report.format), report.output)
    return result


def prove(
    claim: Annotated[str, typer.Argument(metavar="CLAIM", help="As in 'log(1 + t) <= t'.")],
    *,
    where: Where = None,
    timeout: Timeout = 10,
    certificate: Annotated[Path | None, option("FILE", "Save the verdict's certificate.")] = None,
    report: ReportOptions,
) -> int:
    """Prove or refute an inequality."""
    check_targets(certificate, report.output)
    verdict = _search(sb.prove, claim, where, timeout, report)
    if certificate and verdict.status == "undecided":
        raise sb.NotCertified(f"the claim is undecided, so {certificate} was not written")
    if certificate:
        sb.save(verdict, certificate)
    return DONE if verdict.status == "proved" else FAILED


def infimum(
    expression: Expression, *, where: Where = None, timeout: Timeout = 10, report: ReportOptions
) -> int:
    """Enclose the infimum of an expression."""
    check_targets(report.output)
    return _status(_search(sb.infimum, expression, where, timeout, report))


def supremum(
    expression: Expression, *, where: Where = None, timeout: Timeout = 10, report: ReportOptions
) -> int:
    """Enclose the supremum of an expression."""
    check_targets(report.output)
    return _status(_search(sb.supremum, expression, where, timeout, report))


def _status(extremum: Any) -> int:
    """An extremum that is not enclosed on both sides is undecided."""
    return (
        DONE
        if extremum.exact is not None or math.isfinite(extremum.upper - extremum.lower)
        else FAILED
    )


def check(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A certificate.")],
    *,
    report: ReportOptions,
) -> int:
    """Recheck a certificate, without any search."""
    check_targets(report.output, source=file)
    with working("checking"):
        checked = sb.check(file)
    emit(checked.report(report.format), report.output)
    return DONE
