"""Samplers of the named families. A response is the mean of `precision` copies."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from symbound.errors import InputError

Floats = NDArray[np.float64]
Sampler = Callable[..., Floats]  # (rng, means, precision, *parameters), arrays of one shape

MAX_COPIES = 10**8  # in one call, where copies are drawn one by one
_MAX_COUNT = 1e18  # NumPy's counts are 64-bit integers


def gaussian(rng: Generator, means: Floats, precision: Floats) -> Floats:
    return means + rng.standard_normal(means.shape) / np.sqrt(precision)


def binomial(rng: Generator, means: Floats, precision: Floats) -> Floats:
    trials = _whole(precision)
    return rng.binomial(trials, means) / trials


def poisson(rng: Generator, means: Floats, precision: Floats) -> Floats:
    if np.any(precision * means > _MAX_COUNT):
        raise InputError(f"cannot sample counts with a mean above {_MAX_COUNT:g}")
    return rng.poisson(precision * means) / precision


def gamma(rng: Generator, means: Floats, precision: Floats) -> Floats:
    return np.maximum(rng.gamma(precision, means / precision), np.finfo(float).tiny)


def inverse_gaussian(rng: Generator, means: Floats, precision: Floats) -> Floats:
    """Michael, Schucany and Haas's method, with the smaller root written without a difference."""
    half = means * rng.standard_normal(means.shape) ** 2 / (2 * precision)
    ratio = 1 + half + np.sqrt(half * (2 + half))
    return np.where(rng.random(means.shape) * (1 + ratio) < ratio, means / ratio, means * ratio)


def negative_binomial(rng: Generator, means: Floats, precision: Floats, size: float) -> Floats:
    return poisson(rng, gamma(rng, means, precision * size), precision)


def tweedie(rng: Generator, means: Floats, precision: Floats, power: float) -> Floats:
    """Between 1 and 2, a Poisson sum of gamma variables."""
    if power in (1, 2, 3):
        return (poisson, gamma, inverse_gaussian)[int(power) - 1](rng, means, precision)
    if power > 2:
        return _tilted_stable(rng, means, precision, power)
    count = poisson(rng, precision * means ** (2 - power) / (2 - power), np.ones(means.shape))
    scale = (power - 1) * means ** (power - 1) / precision
    return rng.gamma(count * (2 - power) / (power - 1), scale)


def _tilted_stable(rng: Generator, means: Floats, precision: Floats, power: float) -> Floats:
    """A sum of positive stable variables (Kanter's formula), each tilted by rejection."""
    index = (power - 2) / (power - 1)
    tilt = precision * means ** (1 - power) / (power - 1)
    total = precision * means ** (2 - power) / (power - 2)  # minus the log of the chance to accept
    parts = np.ceil(total)

    def draw(rows: NDArray[np.intp]) -> Floats:
        scale = (total / parts).ravel()[rows] ** (1 / index)
        found, waiting = np.empty(len(rows)), np.arange(len(rows))
        while len(waiting):
            angle, wait = np.pi * rng.random(len(waiting)), rng.exponential(size=len(waiting))
            stable = (np.sin((1 - index) * angle) / wait) ** (1 / index - 1) * np.sin(index * angle)
            found[waiting] = scale[waiting] * stable / np.sin(angle) ** (1 / index)
            waiting = waiting[~(found[waiting] < rng.exponential(size=len(waiting)))]
        return found

    return mean_of_copies(draw, parts) * parts / tilt


def hyperbolic_secant(rng: Generator, means: Floats, precision: Floats) -> Floats:
    """One copy is the logit of a beta variable, over pi."""
    shapes = np.arctan2(1, -means).ravel() / np.pi, np.arctan2(1, means).ravel() / np.pi

    def draw(rows: NDArray[np.intp]) -> Floats:
        # The log of a gamma variable of small shape a is that of shape a + 1, less Exp(1)/a.
        a, b = (np.log(rng.gamma(s[rows] + 1)) - rng.exponential(1 / s[rows]) for s in shapes)
        return (a - b) / np.pi

    return mean_of_copies(draw, precision)


def abel(rng: Generator, means: Floats, precision: Floats) -> Floats:
    """The whole of a branching process with Poisson numbers of founders and of children."""
    fertility = (means / (1 + means)).ravel()
    total = rng.poisson(precision.ravel() * fertility)
    rows, generation = np.arange(total.size), total.copy()
    while (rows := rows[generation > 0]).size:
        generation = rng.poisson(fertility[rows] * generation[generation > 0])
        total[rows] += generation
    return total.reshape(means.shape) / precision


def mean_of_copies(draw: Callable[[NDArray[np.intp]], Floats], precision: Floats) -> Floats:
    """Average whole numbers of copies; `draw` gives one for each flat index that it is handed."""
    copies = _whole(precision).ravel()
    if copies.sum(dtype=float) > MAX_COPIES:
        raise InputError(f"this sample needs more than the limit of {MAX_COPIES:,} single draws")
    rows = np.repeat(np.arange(copies.size), copies)
    return (np.bincount(rows, draw(rows), copies.size) / copies).reshape(precision.shape)


def _whole(precision: Floats) -> NDArray[np.int64]:
    whole = np.rint(precision)
    if np.any((np.abs(whole - precision) > 1e-9 * precision) | (whole > _MAX_COUNT)):
        raise InputError("to sample this family, each weight over the dispersion must be whole")
    return whole.astype(np.int64)
