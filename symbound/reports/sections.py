"""The pieces that several reports share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from symbound.reports.document import Block, Data, Grid, Items, Notation, Paragraph, Section

if TYPE_CHECKING:
    from symbound.families import Formulas
    from symbound.families.condition import Condition
    from symbound.fitting import Design


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def sentence(text: str) -> str:
    return text.rstrip(".") + "."


def percent(probability: float) -> str:
    """A probability, with enough digits that it is never shown as certain."""
    return f"{100 * probability:.14g}%"


def model_title(formulas: Formulas, design: Design | None = None) -> str:
    title = f"family {formulas.family}, link {formulas.link}"
    return f"{design.encoding.formula}: {title}" if design and design.encoding else title


def data_section(formulas: Formulas, design: Design) -> Section:
    rows = design.X.shape[0]
    text = f"{counted(rows, 'row')} and {counted(len(design.names), 'coefficient')}"
    if design.dropped:
        text += f"; {counted(design.dropped, 'row')} dropped for missing values"
    blocks: list[Block] = [
        Paragraph(text + "."),
        Data("family", str(formulas.family)),
        Data("link", formulas.link.name),
        Data("rows", rows),
        Data("dropped_rows", design.dropped),
    ]
    return Section("", blocks)


def by_name(key: str, names: Sequence[str], values: Iterable[object], kind: str) -> Data:
    return Data(key, dict(zip(names, values, strict=True)), kind)


def conditions_section(conditions: Iterable[Condition]) -> Section:
    rows = [
        (c.status, c.name, Notation(c.statement + f" ({c.detail})" * bool(c.detail)))
        for c in conditions
    ]
    return Section("Conditions", [Grid(("verdict", "name", "statement"), rows, "conditions")])


def assumptions_section(assumptions: Iterable[str]) -> Section:
    return Section("Assumptions", [Items([*map(Notation, assumptions)], "assumptions")])
