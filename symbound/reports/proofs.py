"""The reports on verdicts, extrema and checked certificates."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from symbound.reports.document import (
    Block,
    Data,
    Document,
    Figure,
    Figures,
    Items,
    Math,
    Number,
    Paragraph,
    Section,
)
from symbound.reports.sections import assumptions_section, sentence

if TYPE_CHECKING:
    from symbound.certificates import Checked
    from symbound.proofs.extrema import Extremum
    from symbound.proofs.verdict import Verdict

_DIGITS = 15


def verdict_report(verdict: Verdict) -> Document:
    fields = ("status", "kind", "claim", "where", "reason", "region")
    blocks: list[Block] = [Data(key, getattr(verdict, key) or None) for key in fields]
    blocks.append(Data("witness", verdict.point))
    if verdict.point:
        blocks.append(Paragraph(f"Witness (exact): {_point(verdict.point)}."))
    if verdict.reason:
        blocks.append(Paragraph(sentence(f"Reason: {verdict.reason}")))
    if verdict.region:
        blocks.append(Paragraph(sentence(f"The region that resisted: {verdict.region}")))
    steps = verdict.steps
    depths = [step.partition(" ")[0].count(".") - 1 for step in steps]
    proof = Section(f"Proof ({verdict.kind})", [Items(steps, "steps", depths)])
    return Document(f"{verdict.status}: {verdict.statement}", [Section("", blocks), proof])


def extremum_report(found: Extremum) -> Document:
    figures = [
        Figure("lower", "at least", Number(found.lower, "down", _DIGITS), "certified"),
        Figure("upper", "at most", Number(found.upper, "up", _DIGITS), "certified"),
    ]
    blocks: list[Block] = [Data("exact", None), Figures(figures), Data("at", found.at)]
    if found.exact is not None:
        figures.insert(0, Figure("exact", "value", Math.of(found.exact), "exact"))
    if found.at:
        blocks.append(Paragraph(f"The best value found is at or towards {_point(found.at)}."))
    if found.reason:
        blocks.append(Paragraph(sentence(f"Reason: {found.reason}"), "reason"))
    ranges = ", ".join(f"{name} in {text}" for name, text in found.where.items())
    title = f"{found.name} of {found.expression}" + f" for {ranges}" * bool(ranges)
    return Document(title, [Section("", blocks)])


def _point(values: Mapping[str, str]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())


def checked_report(checked: Checked) -> Document:
    facts = {"status": "verified", "kind": "certified", "statement": checked.statement}
    sections = [
        Section("", [Data(*fact) for fact in facts.items()]),
        Section("", [Paragraph(checked.statement)]),
        assumptions_section(checked.assumptions),
    ]
    return Document("verified (certified)", sections)
