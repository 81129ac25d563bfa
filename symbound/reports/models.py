"""The report on a model: its formulas, and its conditions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from sympy import Expr, Symbol

from symbound.families import eta, eta0, m
from symbound.reports.abbreviation import abbreviate
from symbound.reports.document import (
    Data,
    Document,
    Equation,
    Equations,
    Math,
    Notation,
    Paragraph,
    Section,
)
from symbound.reports.sections import assumptions_section, conditions_section, model_title
from symbound.symbolic.parser import symbol

if TYPE_CHECKING:
    from symbound.families import Family, Formulas
    from symbound.families.condition import Condition
    from symbound.model import Model

# field: (label, the left side as text, and as LaTeX)
_FAMILY = {
    "cumulant": ("cumulant", "d(v)", "d(v)"),
    "variance_function": ("variance", "V(m)", "V(m)"),
}
_ROW = {
    "mean": ("mean", "m(eta)", r"m(\eta)"),
    "natural": ("natural", "g(eta)", r"g(\eta)"),
    "loglik": ("log-likelihood", "l(y, eta)", r"\ell(y, \eta)"),
    "score": ("score", "l'", r"\ell'"),
    "curvature": ("curvature", "-l''", r"-\ell''"),
    "information": ("information", "-E l''", r"-\mathbb{E}\,\ell''"),
}
_RATE = {
    "rate": ("rate", "M(eta)", r"M(\eta)"),
    "rate_gradient": ("gradient", "M'(eta)", r"M'(\eta)"),
    "rate_hessian": ("Hessian", "M''(eta)", r"M''(\eta)"),
}
_DESIGN = (
    Equation(
        "design_rate",
        "rate",
        Math("M(theta)", r"\mathfrak{M}(\theta)"),
        Math("sum_i w_i M(eta_i)", r"\sum_i w_i M(\eta_i)"),
    ),
    Equation(
        "design_gradient",
        "gradient",
        Math("D M(theta)", r"\nabla \mathfrak{M}(\theta)"),
        Math("X^T [w_i M'(eta_i)]", r"X^\top [w_i M'(\eta_i)]_i"),
    ),
    Equation(
        "design_hessian",
        "Hessian",
        Math("D^2 M(theta)", r"\nabla^2 \mathfrak{M}(\theta)"),
        Math("X^T diag[w_i M''(eta_i)] X", r"X^\top \mathrm{diag}[w_i M''(\eta_i)]\, X"),
    ),
)


def _equations(
    layout: dict[str, tuple[str, str, str]],
    values: Sequence[Expr],
    known: Mapping[Symbol, Expr],
    letter: str,
) -> Equations:
    """People see long formulas abbreviated, and programs get them whole."""
    short, definitions = abbreviate(values, known, letter)
    equations = [
        Equation(key, label, Math(text, latex), Math.of(shown), Math.of(value))
        for (key, (label, text, latex)), shown, value in zip(
            layout.items(), short, values, strict=True
        )
    ]
    equations += [Equation(None, "where", *map(Math.of, sides)) for sides in definitions]
    return Equations(equations)


def _fields(
    layout: dict[str, tuple[str, str, str]],
    owner: object,
    known: Mapping[Symbol, Expr],
    letter: str,
) -> Equations:
    return _equations(layout, [getattr(owner, key) for key in layout], known, letter)


def formula_sections(formulas: Formulas) -> list[Section]:
    family = formulas.family
    ranges = {"domain": family.domain, "means": family.means, "support": family.support}
    known: dict[Symbol, Expr] = {}
    for name, value in (("m", formulas.mean), ("g", formulas.natural)):
        known |= {symbol(name): value, symbol(f"{name}0"): value.xreplace({eta: eta0})}
    scope = f"For v in {family.domain}, m in {family.means} and y in {family.support}."
    row = (
        f"For eta in {formulas.valid}, at unit weight and dispersion, without the term in y alone. "
        "A prime is a derivative in eta."
    )
    rate = "M = -log E exp(mu (l(Y, eta) - l(Y, eta0))), when eta0 is the truth."
    return [
        Section("Family (exact)", [Paragraph(Notation(scope)), _fields(_FAMILY, family, {}, "c")]),
        Section(
            "One row (exact)",
            [Paragraph(Notation(row)), _fields(_ROW, formulas, {m: formulas.mean}, "a")],
        ),
        Section(
            "Rate function of one row (exact)",
            [Paragraph(Notation(rate)), _fields(_RATE, formulas, known, "b")],
        ),
        Section("", [Data(k, str(r)) for k, r in (ranges | {"valid": formulas.valid}).items()]),
    ]


def _design_section() -> Section:
    note = "With eta = X theta + offset, and w the weight over the dispersion."
    return Section(
        "Rate function of a design (exact)", [Paragraph(Notation(note)), Equations(_DESIGN)]
    )


def model_report(model: Model) -> Document:
    return derivation_report(model.formulas)


def derivation_report(
    formulas: Formulas, conditions: Iterable[Condition] = (), truth: Family | None = None
) -> Document:
    names = [Data("family", str(formulas.family)), Data("link", str(formulas.link))]
    sections = [Section("", names), *formula_sections(formulas), _design_section()]
    if truth is not None:
        rate = formulas.rate_under(truth)
        note = (
            "For a row with true mean m, whose weight over the dispersion is 'precision' under "
            "the model and 'copies' under the truth."
        )
        equations = _equations(_RATE, (rate.value, rate.gradient, rate.hessian), {}, "t")
        title = f"Rate function if the truth is {truth} (exact)"
        sections.append(Section(title, [Paragraph(Notation(note)), equations], "under_truth"))
    sections += [conditions_section(conditions), assumptions_section(formulas.assumptions)]
    return Document(model_title(formulas), sections)
