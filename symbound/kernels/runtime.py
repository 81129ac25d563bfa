"""What NumPy programs call. Generated modules carry a copy of the parts that they use.

Inside a program every value is a flat array, all of one length, or a single number.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import special

_LARGEST = np.finfo(float).max


@functools.cache
def _widen_heap() -> None:
    """Free one large array, after which glibc keeps the memory of temporaries for the next call.

    Until then it returns their pages each time, which can make a kernel three times slower.
    """
    np.empty(2**20)


@np.errstate(all="ignore")
def _evaluate(function: Callable, *arguments: Any) -> list:
    """The outputs of `function` as new arrays, in the shape to which the arguments broadcast."""
    _widen_heap()
    arrays = [np.asarray(argument, float) for argument in arguments]
    shape, size = arrays[-1].shape, arrays[-1].size
    if arrays[0].shape != shape or len(arrays) > 2:
        shape, size = (common := np.broadcast(*arrays)).shape, common.size
        arrays = [a if a.size in (1, size) else np.broadcast_to(a, shape) for a in arrays]
    results = []
    for value in function(*[a.flat[0] if a.size == 1 else a.ravel() for a in arrays]):
        if type(value) is not np.ndarray or value.base is not None or value.shape != (size,):
            value = np.full(size, value)
        results.append(value if len(shape) == 1 else value.reshape(shape)[()])
    return results


def _take(arguments: Sequence, rows: Any) -> list:
    return [a[rows] if a.size > 1 else a for a in arguments]


def _within(x: Any, low: float, high: float) -> Any:
    """Where low <= x <= high; simply True if that is everywhere."""
    above = low == -np.inf or not x.size or x.item(x.argmin()) >= low
    below = high == np.inf or not x.size or x.item(x.argmax()) <= high
    return (above or x >= low) & (below or x <= high)


def _horner(z: Any, coefficients: Sequence[float]) -> Any:
    value = coefficients[-1] * z
    for coefficient in coefficients[-2:0:-1]:
        value += coefficient
        value *= z
    return value + coefficients[0]


def _ive(order: float, x: Any) -> Any:
    """exp(-|x|) I(order, x)."""
    if order in (0, 1):
        return special.i1e(x) if order else special.i0e(x)
    return special.ive(order, x)


def _failures(accurate: Any, size: int) -> np.ndarray:
    if np.size(accurate) == size > 1:
        return (~accurate).nonzero()[0]
    return np.arange(0 if np.all(accurate) else size)


def _attempt(first: Callable, second: Callable, block: Any, *arguments: Any) -> Sequence:
    """The values of `first` where it says that they are accurate, and elsewhere of `second`.

    They are taken a block at a time, so that temporaries stay in the cache.
    """
    size = arguments[0].size
    size = size if size != 1 else np.broadcast(*arguments).size
    if size <= block:
        accurate, *values = first(*arguments)
        if accurate is True or not (rest := _failures(accurate, size)).size:
            return values
        values, block = [np.full(size, value) for value in values], size
    else:
        rests, values = [np.empty(0, int)], []
        for start in range(0, size, block):
            rows = slice(start, min(start + block, size))
            accurate, *parts = first(*_take(arguments, rows))
            values = values or [np.empty(size) for _ in parts]
            for value, part in zip(values, parts, strict=True):
                value[rows] = part
            if accurate is not True:
                rests.append(start + _failures(accurate, rows.stop - start))
        rest = np.concatenate(rests)
    for start in range(0, rest.size, block):
        chosen = rest[start : start + block]
        for value, part in zip(values, second(*_take(arguments, chosen)), strict=True):
            value[chosen] = part
    return values


def _piecewise(pieces: Sequence[Callable], edges: Sequence[float], x: Any, *arguments: Any) -> Any:
    """The values of pieces[i] where edges[i - 1] <= x < edges[i]."""
    places = np.array(edges).searchsorted(x, "right").ravel()
    used = np.bincount(places).nonzero()[0].tolist() or [0]
    if len(used) == 1:
        return pieces[used[0]](*arguments)
    values: list = []
    for place in used:
        rows = (places == place).nonzero()[0]
        parts = pieces[place](*_take(arguments, rows))
        values = values or [np.empty(x.size) for _ in parts]
        for value, part in zip(values, parts, strict=True):
            value[rows] = part
    return values


@functools.lru_cache(maxsize=64)
def _ladder(function: Callable, low: float, high: float, *parameters: float) -> tuple:
    """Points all over (low, high), and a monotone function at them, in order of its value."""
    steps = 2.0 ** np.r_[-1074:-12:2, -12 : 12 : 1 / 64, 12:1024:2, 1023.999]
    t = np.unique(np.r_[low + steps, high - steps, steps, -steps, 0.0])
    t = t[(low < t) & (t < high)]
    (f,) = function(t, *map(np.float64, parameters))
    t, f = t[~np.isnan(f)], f[~np.isnan(f)]
    rising = slice(None, None, 1 if f[0] < f[-1] else -1)
    return t[rising], np.maximum.accumulate(f[rising])


def _invert(function: Callable, low: Any, high: Any, x: Any, *parameters: Any) -> Any:
    """The t in (low, high) at which a monotone function equals x, by false position."""

    def miss(value: Any, goal: Any) -> Any:  # relative near the root, logarithmic far from it
        return np.arcsinh(np.clip((value - goal) / (np.abs(goal) + 5e-324), -_LARGEST, _LARGEST))

    t, f = _ladder(function, *(np.asarray(p).item() for p in (low, high, *parameters)))
    x = np.atleast_1d(x)
    above = f.searchsorted(x)
    roots = np.where(np.isnan(x), x, t[np.minimum(above, t.size - 1)])
    rows = np.flatnonzero((above > 0) & (above < t.size) & np.isfinite(x))
    x, above = x[rows], above[rows]
    a, b, at_a, at_b = t[above - 1], t[above], miss(f[above - 1], x), miss(f[above], x)
    for step in range(60):
        roots[rows] = b
        going = (np.abs(at_b) > 5e-16) & (np.abs(b - a) > 5e-16 * np.abs(b) + 5e-324)
        if not going.any():
            break
        rows, x, a, b, at_a, at_b = (part[going] for part in (rows, x, a, b, at_a, at_b))
        c = b + (a - b) * (0.5 if step > 8 and step % 2 else at_b / (at_b - at_a))
        c = np.where(c == b, np.nextafter(b, a), c)
        at_c = miss(function(c, *parameters)[0], x)
        crossed, damping = (at_c > 0) != (at_b > 0), 1 - at_c / at_b  # Anderson and Bjorck's rule
        at_a = np.where(crossed, at_b, at_a * np.where(damping > 0, damping, 0.5))
        a, b, at_b = np.where(crossed, b, a), c, at_c
    return roots


_ROOTS = np.array([0.43424374934680254, 0.7745966692414834, 0.9604912687080203])
_NODES = (1 + np.r_[-_ROOTS, 0, _ROOTS]) / 2
_KRONROD = np.array([0.40139741477596225, 0.26848808986833345, 0.10465622602646726])
_WEIGHTS = np.r_[_KRONROD, 0.45091653865847414, _KRONROD] / 2
_GAPS = _WEIGHTS - np.array([0, 5, 0, 8, 0, 5, 0]) / 18  # to the weights of Gauss's 3-point rule


def _integrate(
    function: Callable, *arguments: Any, left: float = 0, width: float = 1, scale: Any = 0
) -> Any:
    """The integral of function(s, *arguments) over 0 < s < 1, by adaptive Gauss-Kronrod rules."""
    size, nodes = np.broadcast(*arguments).size, left + width * _NODES
    values = np.empty((nodes.size, size))
    if size < 1000:
        spread = (np.concatenate([a] * nodes.size) if a.size > 1 else a for a in arguments)
        values.ravel()[:] = function(nodes.repeat(size), *spread)[0]
    else:
        for row, s in zip(values, nodes, strict=True):
            row[:] = function(s, *arguments)[0]
    result = width * (_WEIGHTS @ values)
    scale = np.maximum(scale, width * (_WEIGHTS @ np.abs(values)))
    rough = np.flatnonzero(width * np.abs(_GAPS @ values) > 2e-10 * scale + 1e-320)
    if rough.size and width > 2**-13:
        rest, scale = _take(arguments, rough), scale[rough]
        result[rough] = sum(
            _integrate(function, *rest, left=start, width=width / 2, scale=scale)
            for start in (left, left + width / 2)
        )
    return result
