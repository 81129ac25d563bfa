"""Lemmas 3.1 and 3.2: from the rows of a generalized linear model to a `Setting`."""

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from symbound.bounds.theorems.bound import (
    Bound,
    assumed,
    conclude,
    finite,
    positive,
)
from symbound.bounds.theorems.regions import shortened
from symbound.bounds.theorems.setting import ScaledBound
from symbound.errors import InputError, NotCertified
from symbound.proofs.matrices import Frame, whitening
from symbound.proofs.spans import Span
from symbound.symbolic.parser import Source, parse_expression


def gradient_range(X: ArrayLike, scales: ArrayLike, lambda_1: Source) -> Bound:
    """Lemma 3.1: the λ* of (ED) for a design with rows Ψᵢ.

    Hypotheses: independent rows that meet (3.5) with 𝔫ᵢ = scales and λ₁* = lambda_1.
    Conclusion: (ED) holds with V = μ²V₁, V₁ = Σ𝔫ᵢ²ΨᵢΨᵢᵀ, and λ* = λ₁*/maxᵢ √(𝔫ᵢ²ΨᵢᵀV₁⁻¹Ψᵢ).
    """
    reach = parse_expression(lambda_1)
    if reach is sp.oo:
        raise InputError("with an infinite lambda_1, lambda_star is infinite for every design")
    try:
        rows = np.asarray(X, dtype=float)
        sizes = np.broadcast_to(np.asarray(scales, dtype=float), rows.shape[:1])
    except TypeError, ValueError:
        raise InputError("X must be a matrix, with one scale in all or one for each row") from None
    if rows.ndim != 2 or not (rows.size and np.isfinite(rows).all() and np.isfinite(sizes).all()):
        raise InputError("X must be a matrix, and X and the scales must be finite")
    if not (sizes > 0).all():
        raise InputError("the scales must be positive")
    squares = Span.of(sizes) * Span.of(sizes)
    basis = whitening(rows, squares.upper)
    frame = None if basis is None else Frame(rows, basis)
    if frame is None or not (least := frame.smallest(squares.lower)) > 0:
        raise NotCertified("V_1 was not proved positive definite; drop a redundant column of X")
    lengths = Span.of(frame.reach) * Span.of(frame.reach) * squares
    leverage = shortened(float(lengths.upper.max())) / -shortened(-least)
    moments = assumed("(3.5)", f"the rows are independent and meet (3.5) with lambda_1 = {reach}")
    value = reach / sp.sqrt(leverage)
    return conclude("lambda*", value, positive(reach, "lambda_1"), moments, side="lower")


def regression_identifiability(curvature: Source, spread: Source, mu: Source = "mu") -> Bound:
    """Lemma 3.2: the 𝔞² of (3.8) for a canonical link.

    Hypotheses: on a set Θ₀ that is star-shaped about θ₀, ½Σd″(Ψᵢᵀθ)ΨᵢΨᵢᵀ ≥ 2·curvature·V₁ and
    ½Σsᵢ²(θ)ΨᵢΨᵢᵀ ≤ spread·V₁, with sᵢ² the variance of Yᵢ under the tilted law.
    Conclusion: M ≥ (2·curvature/μ − spread)·|√V(θ − θ₀)|² on Θ₀, where that factor is positive.
    """
    low, high, scale = finite(curvature, "curvature"), finite(spread, "spread"), finite(mu, "mu")
    value = 2 * low / scale - high
    stated = f"Lemma 3.2's two bounds hold with {low} and {high} on a set star-shaped about theta0"
    ranges = positive(scale, "mu"), positive(high, "spread"), positive(value)
    bound = conclude("a^2", value, *ranges, assumed("Lemma 3.2", stated), side="lower")
    return ScaledBound(**vars(bound), scale=scale)
