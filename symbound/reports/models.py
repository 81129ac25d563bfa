"""The report on a model: its formulas, and its conditions."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from symbound.reports.document import (
    Data,
    Document,
    Equation,
    Equations,
    Math,
    Paragraph,
    Section,
)
from symbound.reports.sections import assumptions_section, conditions_section, model_title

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
_DESIGN = {
    "design_rate": ("sum_i w_i M(eta_i)", r"\sum_i w_i M(\eta_i)", ""),
    "design_gradient": ("X' [w_i M'(eta_i)]", r"X^\top [w_i M'(\eta_i)]_i", r"\nabla"),
    "design_hessian": (
        "X' diag[w_i M''(eta_i)] X",
        r"X^\top \mathrm{diag}[w_i M''(\eta_i)]\, X",
        r"\nabla^2",
    ),
}


def _equations(layout: dict[str, tuple[str, str, str]], values: Iterable[Any]) -> Equations:
    return Equations(
        [
            Equation(key, label, Math(text, latex), Math.of(value))
            for (key, (label, text, latex)), value in zip(layout.items(), values, strict=True)
        ]
    )


def _fields(layout: dict[str, tuple[str, str, str]], owner: object) -> Equations:
    return _equations(layout, (getattr(owner, key) for key in layout))


def formula_sections(formulas: Formulas) -> list[Section]:
    family = formulas.family
    ranges = {"domain": family.domain, "means": family.means, "support": family.support}
    scope = f"For v in {family.domain}, m in {family.means} and y in {family.support}."
    row = (
        f"For eta in {formulas.valid}, at unit weight and dispersion, without the term in y alone. "
        "A prime is a derivative in eta."
    )
    rate = "M = -log E exp(mu (l(Y, eta) - l(Y, eta0))), when eta0 is the truth."
    return [
        Section("Family (exact)", [Paragraph(scope), _fields(_FAMILY, family)]),
        Section("One row (exact)", [Paragraph(row), _fields(_ROW, formulas)]),
        Section("Rate function of one row (exact)", [Paragraph(rate), _fields(_RATE, formulas)]),
        Section("", [Data(k, str(r)) for k, r in (ranges | {"valid": formulas.valid}).items()]),
    ]


def _design_section() -> Section:
    sums = [
        Equation(key, label, Math(f"{mark}M(theta)", rf"{nabla} \mathfrak{{M}}(\theta)"), Math(*s))
        for (key, (*s, nabla)), (label, *_), mark in zip(
            _DESIGN.items(), _RATE.values(), ("", "D ", "D^2 "), strict=True
        )
    ]
    note = "With eta = X theta + offset, and w the weight over the dispersion."
    return Section("Rate function of a design (exact)", [Paragraph(note), Equations(sums)])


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
        equations = _equations(_RATE, (rate.value, rate.gradient, rate.hessian))
        title = f"Rate function if the truth is {truth} (exact)"
        sections.append(Section(title, [Paragraph(note), equations], "under_truth"))
    sections += [conditions_section(conditions), assumptions_section(formulas.family.assumptions)]
    return Document(model_title(formulas), sections)
