"""Formulas as LaTeX, for notebooks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import sympy as sp

if TYPE_CHECKING:
    from symbound.families.formulas import Formulas


def equations(sides: Mapping[str, sp.Expr | str]) -> str:
    """Aligned equations; each key, and each value that is text, is already LaTeX."""
    lines = (
        rf"{left} &= {right if isinstance(right, str) else sp.latex(right)}"
        for left, right in sides.items()
    )
    return "$$\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}$$"


def model_equations(formulas: Formulas) -> str:
    """What a paper would state of a model."""
    low, high = (sp.latex(end) for end in (formulas.valid.low, formulas.valid.high))
    return equations(
        {
            r"g(\eta)": rf"{sp.latex(formulas.natural)}, \qquad {low} < \eta < {high}",
            r"\mathbb{E}\,Y": formulas.mean,
            r"\ell(y, \eta)": formulas.loglik,
            r"\partial_\eta \ell": formulas.score,
            r"-\partial_\eta^2 \ell": formulas.curvature,
            r"M(\eta, \eta_0)": formulas.rate,
            r"\partial_\eta M": formulas.rate_gradient,
            r"\partial_\eta^2 M": formulas.rate_hessian,
        }
    )
