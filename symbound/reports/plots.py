"""The plots. They touch none of Matplotlib's global state, and need no screen."""

from __future__ import annotations

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from symbound.reports.document import visible

if TYPE_CHECKING:
    from symbound.bounds.confidence import ConfidenceSet
    from symbound.bounds.simulation import Simulation
    from symbound.reports.curves import RateCurves

# Okabe and Ito's colours, with dashes that survive printing in grey.
_GREY, _BLUE, _GREEN, _ORANGE, _PURPLE = "#555555", "#0072b2", "#009e73", "#d55e00", "#cc79a7"
_STYLES = {
    "guaranteed": (_BLUE, "-"),
    "sphere": (_BLUE, "-"),
    "concave": (_PURPLE, "-."),
    "chaining": (_GREEN, ":"),
    "bootstrap": (_GREEN, ":"),
    "wilks": (_ORANGE, "--"),
}


def _axes(across: str, up: str) -> Axes:
    axes = Figure(figsize=(7.5, 3.6), layout="constrained").subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel(visible(across), parse_math=False)
    axes.set_ylabel(visible(up), parse_math=False)
    return axes


def _style(method: str, kind: str) -> dict:
    colour, dashes = _STYLES[method]
    return {"color": colour, "linestyle": dashes, "label": f"{method} ({kind})"}


def image(axes: Axes, format: str = "svg") -> bytes:
    """The finished plot. In SVG its words stay text, which a browser shows in any script."""
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1.01, 1))
    file = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = axes.figure
        assert isinstance(figure, Figure)
        figure.savefig(file, format=format, dpi=200, metadata=undated)
    return file.getvalue()


def rate_plot(curves: RateCurves) -> Axes:
    name = "E L(θ₀) − E L(θ)" if curves.mu is None else f"rate M at μ = {curves.mu:.3g}"
    axes = _axes("distance from θ₀, in standard errors", name)
    for index, ray in enumerate(curves.rays):
        label = None if index else "along lines through θ₀"
        axes.plot(curves.distances, ray, color=_GREY, linewidth=0.8, label=label)
    axes.plot(curves.distances, curves.minorant, color=_BLUE, label="minorant (certified)")
    axes.fill_between(curves.distances, curves.minorant, color=_BLUE, alpha=0.1, linewidth=0)
    axes.set_ylim(0, 3 * curves.minorant.max())
    return axes


def tail_plot(simulation: Simulation) -> Axes:
    axes = _axes("z", "P(excess > z)")
    levels = [(bound.method, bound.kind, bound.critical_value) for bound in simulation.bounds]
    levels.append(("wilks", "approximate", simulation.wilks))
    seen = simulation.excess[np.isfinite(simulation.excess)].max(initial=simulation.wilks)
    grid = np.linspace(0, seen, 300)
    tail = simulation.tail(grid)
    axes.plot(grid, tail.value, color=_GREY, label="simulated (approximate)")
    axes.fill_between(grid, tail.low, tail.high, color=_GREY, alpha=0.2, lw=0, label="95% band")
    axes.axhline(simulation.alpha, color="black", linewidth=0.6, label=f"α = {simulation.alpha:g}")
    for method, kind, level in levels:
        axes.axvline(level, **_style(method, kind))
    axes.set_yscale("log")
    axes.set_ylim(min(1 / len(simulation.excess), simulation.alpha) / 2, 1.2)
    axes.set_xlim(0, 1.05 * max(seen, *(level for _, _, level in levels)))
    return axes


def sets_plot(
    outlines: Mapping[ConfidenceSet, np.ndarray], names: Sequence[str], estimate: np.ndarray | None
) -> Axes:
    axes = _axes(*names)
    for found, corners in outlines.items():
        style = _style(found.method, found.kind)
        axes.plot(*np.vstack([corners, corners[:1]]).T, **style)
        if found.kind == "certified":
            axes.fill(*corners.T, color=style["color"], alpha=0.1, linewidth=0)
    if estimate is not None:
        axes.plot(*estimate, "+", color="black", label="estimate")
    return axes
