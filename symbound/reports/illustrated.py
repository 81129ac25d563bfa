"""Reports with formulas and plots added, to attach to a paper."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from symbound.bounds.settings import weighted
from symbound.bounds.simulation import simulate_design
from symbound.errors import SymboundError
from symbound.reports import plots
from symbound.reports.bounds import intervals_of
from symbound.reports.certification import certification_report
from symbound.reports.curves import outline, rate_curves
from symbound.reports.document import Block, Document, Number, Paragraph, Picture, Section
from symbound.reports.models import formula_sections
from symbound.reports.sections import counted, percent, sentence

if TYPE_CHECKING:
    from symbound.bounds.certification import Certification
    from symbound.bounds.simulation import Simulation

_SIMULATED_RESPONSES = 10_000_000  # in all, which keeps a page of a large design quick
_THIN = 0.9  # the squared correlation above which a set looks like a needle
_WINDOW = 2.5  # radii of the largest set, at which an unbounded one is cut off


@np.errstate(all="ignore")
def certification_page(
    result: Certification, seed: int = 0, progress: Callable[[int, int], None] | None = None
) -> Document:
    document = certification_report(result)
    pictures = [*_sets(result), *_risk(result, seed, progress)]
    added = [Section("Plots", pictures), *formula_sections(result.model.formulas)]
    return replace(document, sections=[*document.sections, *added])


def tail_picture(simulation: Simulation) -> Picture:
    caption = (
        "The bounds against the simulated tail of the excess, sup L − L(θ₀). "
        f"From {counted(len(simulation.excess), 'replicate')} with seed {simulation.seed}. "
        "A valid critical value lies to the right of the point where the tail crosses α."
    )
    return Picture(plots.image(plots.tail_plot(simulation)).decode(), caption)


def _risk(result: Certification, seed: int, progress: Any) -> Iterator[Block]:
    model, design, truth = result.model, result.design, result.truth
    bound = result.paper or result.risk
    if result.fit is None:
        return
    try:
        simulation = simulate_design(
            model,
            design,
            None if truth else result.fit.coef,
            int(np.clip(_SIMULATED_RESPONSES // design.X.shape[0], 200, 10_000)),
            seed,
            dispersion=result.dispersion,
            truth=truth,
            region=result.region,
            alpha=result.alpha,
            progress=progress,
            methods=(),
        )
    except SymboundError as reason:
        yield Paragraph(sentence(f"There is no plot of a simulated tail: {reason}"))
    else:
        bounds = tuple(dict.fromkeys(filter(None, (result.risk, result.paper))))
        yield tail_picture(replace(simulation, bounds=bounds))
    if bound:
        curves = rate_curves(model, bound, weighted(design, truth.means) if truth else None)
        subject = "The rate function" if curves.mu else "The fall of the expected log-likelihood"
        caption = (
            f"{subject} over its certified quadratic minorant. The {bound.method} method "
            "proves the minorant in every direction, not only along the lines drawn."
        )
        yield Picture(plots.image(plots.rate_plot(curves)).decode(), caption)


def _sets(result: Certification) -> Iterator[Block]:
    sets = [s for s in (result.guaranteed, *result.approximate) if s is not None]
    sets = [found for found in sets if not isinstance(intervals_of(found), str)]
    names, fit = result.design.names, result.fit
    if not sets or len(names) < 2 or (fit is None and sets[0] is not result.guaranteed):
        return
    pair = [1, 2] if len(names) > 2 and names[0] == "Intercept" else [0, 1]
    rows, centre = sets[0].rows, sets[0].centre
    weights = rows.precision.middle * result.model.kernels.information(
        rows.X @ centre + rows.offset
    )
    bounded = all(np.isfinite(found.intervals[pair]).all() for found in sets)
    radius = np.sqrt(2 * max(found.critical_value for found in sets))
    try:
        covariance = np.linalg.inv(rows.X.T @ (weights[:, None] * rows.X))
        root = np.linalg.cholesky(covariance[np.ix_(pair, pair)])
        box = radius * np.outer([-1, 1], np.linalg.norm(root, axis=1))
        frame = centre[pair] + 1000 * box
        outlines = {found: outline(found, pair, root, frame) for found in sets}
    except (SymboundError, np.linalg.LinAlgError) as reason:
        yield Paragraph(sentence(f"There is no plot of the sets: {reason}"))
        return
    first, second = (names[j] for j in pair)
    caption = (
        f"The {percent(1 - result.alpha)} confidence sets for {first} and {second}. "
        "Outlines are convex, and drawn in floating point."
    )
    if not bounded:
        caption += " A set is unbounded, and is cut off."
    views = [(np.eye(2), first, caption)]
    (_, shared), (_, own) = block = covariance[np.ix_(pair, pair)]
    if bounded and shared**2 > _THIN * block[0, 0] * own:
        slope = Number(-shared / own, digits=5)
        shear = np.array([[1, float(str(slope))], [0, 1]])
        label = f"{first} + {slope} × {second}".replace("+ -", "− ")
        views.append((shear, label, "The same sets, sheared to remove the correlation."))
    for change, label, caption in views:
        moved = {found: corners @ change.T for found, corners in outlines.items()}
        axes = plots.sets_plot(moved, [label, second], change @ fit.coef[pair] if fit else None)
        if not bounded:
            across, up = (centre[pair] + _WINDOW * box).T
            axes.set(xlim=across, ylim=up)
        yield Picture(plots.image(axes).decode(), caption)
