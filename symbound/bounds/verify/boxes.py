"""An outer cover of {θ in the region : L(θ) ≥ L(centre) − drop}, for an L that need not be concave.

The region is halved again and again, and a box is discarded once L is proved below the level on it.
"""

import numpy as np

from symbound.bounds.verify.expansion import Expansion
from symbound.proofs.spans import TINY, Floats, Span, product, sum_error

_WORK = 3_000_000  # rows times boxes, in all
_BATCH = 200_000
_BOXES = 20_000


def cover(local: Expansion, region: Floats, drop: float) -> Span:
    """Boxes, one a row, whose union contains the set."""
    boxes = Span(region[None, :, 0], region[None, :, 1])
    n = len(local.rows.X)
    scales = np.sqrt(local.rows.weights @ local.rows.X**2)
    budget = min(max(_WORK // n, 200), _BOXES)
    while boxes.finite and 0 < 2 * len(boxes.lower) <= budget:
        boxes = _halve(boxes, scales)
        budget -= len(boxes.lower)
        size = max(_BATCH // n, 1)
        starts = range(0, len(boxes.lower), size)
        gains = np.concatenate([_most_gain(local, boxes[i : i + size]) for i in starts])
        boxes = boxes[~(gains < -drop)]
    return boxes


def cover_end(boxes: Span, direction: Floats) -> float:
    """The largest cᵀθ on the boxes."""
    used = direction != 0
    if np.count_nonzero(used) == 1 and np.abs(direction).max() == 1:
        ends = boxes.upper[:, used] if direction.max() == 1 else -boxes.lower[:, used]
    else:
        ends = product(direction[None, used], Span(boxes.lower.T, boxes.upper.T)[used]).upper
    return float(np.where(np.isnan(ends), np.inf, ends).max(initial=-np.inf))


def _halve(boxes: Span, scales: Floats) -> Span:
    longest = np.arange(len(scales)) == np.argmax(boxes.radius * scales, axis=1)[:, None]
    lower = np.vstack([boxes.lower, np.where(longest, boxes.middle, boxes.lower)])
    return Span(lower, np.vstack([np.where(longest, boxes.middle, boxes.upper), boxes.upper]))


def _most_gain(local: Expansion, boxes: Span) -> Floats:
    """Bound L − L(centre) on each box by Taylor's formula at its middle; arrays are row by box."""
    likelihood, rows, d = local.likelihood, local.rows, local.likelihood.cumulant
    assert local.responses is not None
    y, weight, X = local.responses[:, None], rows.precision[:, None], rows.X
    eta = product(X, boxes.middle.T) + rows.offset[:, None]
    reach = np.abs(X) @ boxes.radius.T * (1 + sum_error(X.shape[1])) + TINY
    natural = likelihood.natural.at(eta)
    value = weight * (y * natural - d.value.at(natural)) - local.logliks[:, None]
    gradient = product(X.T, weight * (y - d.mean.at(natural)) * likelihood.slope.at(eta))
    window = eta + Span(-reach, reach)
    natural = likelihood.natural.over(window)
    second = (y - d.mean.over(natural)) * likelihood.bend.over(window)
    second -= d.variance.over(natural) * likelihood.slope.over(window).square()
    terms = value + weight * second.at_least(0.0) * Span.of(reach).square() / 2
    linear = Span.of(gradient.size) * boxes.radius.T
    total = product(np.ones((1, len(X))), Span.of(terms.upper))
    return (total + product(np.ones((1, X.shape[1])), linear)).upper[0]
