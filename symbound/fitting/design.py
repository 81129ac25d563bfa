"""A checked design, from arrays or from a regression formula."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from symbound.errors import InputError
from symbound.fitting.bridge import responses_of
from symbound.fitting.solver.inputs import Design, Responses, as_numbers, design_from_arrays

if TYPE_CHECKING:
    from symbound.families import Family

__all__ = ["Design", "build_design"]


def build_design(
    family: Family,
    X: Any,
    y: Any = None,
    *,
    data: Any = None,
    trials: Any = None,
    weights: Any = None,
    offset: Any = None,
) -> Design:
    """Check the input. X is used as given; a formula adds the intercept and drops missing rows.

    With a formula, `trials`, `weights` and `offset` may name columns of `data`. A design needs no
    responses: leave out y, or the left side of the formula.
    """
    design = unscanned_design(responses_of(family), X, y, data, trials, weights, offset)
    design.require_finite()
    return design


def unscanned_design(
    responses: Responses, X: Any, y: Any, data: Any, trials: Any, weights: Any, offset: Any
) -> Design:
    """The design for a fit, which refuses NaN and infinity in X without a pass of its own."""
    if isinstance(X, str):
        from symbound.fitting.formula import design_from_formula

        if y is not None and (
            data is not None or not (hasattr(y, "columns") or isinstance(y, dict))
        ):
            raise InputError("a formula names its response: give either y or a formula, not both")
        table = y if data is None else data
        return design_from_formula(responses, X, table, trials, weights, offset)
    if data is not None:
        raise InputError("data= goes with a formula such as 'y ~ x', not with a matrix X")
    if hasattr(X, "iloc"):
        _refuse_text(X)
        _refuse_misaligned(X, y=y, trials=trials, weights=weights, offset=offset)
    return design_from_arrays(responses, X, y, trials, weights, offset)


def _refuse_text(X: Any) -> None:
    for name, column in X.items() if X.ndim == 2 else ():
        if column.dtype.kind not in "fiub":
            as_numbers(column, f"column {name!r} of X (a formula would make it a factor)")


def _refuse_misaligned(X: Any, **columns: Any) -> None:
    for name, column in columns.items():
        if hasattr(column, "iloc") and len(column) == len(X) and not column.index.equals(X.index):
            raise InputError(
                f"{name} and X have different row labels, so their rows may not match: "
                f"align them, or pass {name}.to_numpy() to pair the rows by position"
            )
