"""Tables of the paper's constants, with closed forms beside the digits."""

import inspect
import itertools
import re
from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import Any

import sympy as sp

from symbound import constants
from symbound.bounds import theorems
from symbound.constants.balls import written_out
from symbound.constants.constant import MAX_DIGITS, MAX_DIMENSION, Quantity, whole_number
from symbound.errors import InputError, NotCertified
from symbound.reports.document import Math
from symbound.reports.table_formats import FORMATS, Cell, Digits, Table, render_table
from symbound.symbolic.parser import parse_expression, to_text

__all__ = ["FORMATS", "TABLES", "Table", "build_table", "render_table"]

MAX_ROWS = 10_000
MAX_WORK = 2_000_000_000  # digits × the sum of the dimensions
_EXPANDED = 12  # up to this dimension a closed form is multiplied out,
_LONG = 60  # unless that takes more characters than this
_ROUNDING = "Exact values are correctly rounded, upper bounds are rounded up and lower bounds down."


def build_table(
    name: str,
    *,
    p: Any = None,
    digits: Any = None,
    penalty: Any = None,
    delta: Any = None,
    radius: Any = None,
    profile: Any = None,
    rho: Any = None,
    epsilon: Any = None,
    lambda_star: Any = None,
    method: Any = None,
    alpha: Any = None,
    family: Any = None,
    link: Any = None,
    mean: Any = None,
    mu: Any = None,
    reach: Any = None,
) -> Table:
    """The table `name`, one of `TABLES`. None leaves an option at the table's own default.

    p is a number, a list, or text such as "1..5,10". penalty, delta, method, alpha, family and mean
    may be lists too, or text with commas. An option that the table does not use is an error.
    """
    options = {key: value for key, value in locals().items() if value is not None and key != "name"}
    if name not in _BUILDERS:
        raise InputError(f"unknown table {name!r}; choose from {', '.join(TABLES)}")
    known = inspect.signature(_BUILDERS[name]).parameters
    if unknown := [key for key in options if key not in known]:
        raise InputError(f"the table {name} takes {', '.join(known)}, but not {unknown[0]}")
    options["digits"] = _whole(options.get("digits", 15), "digits", MAX_DIGITS)
    if "p" in known:
        options["p"] = _dimensions(options.get("p", "1..10"))
        if options["digits"] * sum(options["p"]) > MAX_WORK:
            raise InputError(f"digits times the sum of p is past the limit of {MAX_WORK:,}")
    return _BUILDERS[name](**options)


def _ball_volume(p: list[int], digits: int) -> Table:
    rows = [(size, *_figure(constants.ball_volume(size), digits)) for size in p]
    return _table("Volume of the unit ball", ("p", "value", "kind", "closed form"), rows)


def _entropy(p: list[int], digits: int, method: Any = "lower,best") -> Table:
    rows = []
    for size, how in _grid(p, _listed(method)):
        bound = constants.entropy(size, how)
        rows.append((size, how, bound.side or "value", *_figure(bound, digits)))
    columns = ("p", "method", "bound", "value", "kind", "closed form")
    note = "Q_p is the sum over k >= 1 of log N(2^-k)/2^k. It is known exactly only at p = 1."
    return _table("Entropy of the unit ball", columns, rows, note)


def _penalty_mass(
    p: list[int],
    digits: int,
    penalty: Any = None,
    delta: Any = None,
    radius: Any = None,
    profile: Any = None,
) -> Table:
    rows = [
        (size, label, *_figure(constants.penalty_mass(chosen, size), digits))
        for (label, chosen), size in _grid(_penalties(penalty, delta, radius, profile), p)
    ]
    note = (
        "P* is p times the integral of kappa(t) t^(p-1) over t > 0. "
        "For the hybrid penalty it is an upper bound on the volume factor at local radius 1."
    )
    return _table("Penalty mass P*", ("p", "penalty", "value", "kind", "closed form"), rows, note)


def _log_q(
    p: list[int],
    digits: int,
    penalty: Any = None,
    delta: Any = None,
    radius: Any = None,
    profile: Any = None,
    rho: Any = "1/2",
    epsilon: Any = 1,
    lambda_star: Any = "oo",
    method: Any = "chaining",
) -> Table:
    routes = {"chaining": theorems.chaining_bound, "concave": theorems.concave_bound}
    rows, penalties = [], _penalties(penalty, delta, radius, profile)
    for how, (label, chosen), size in _grid(_listed(method, routes), penalties, p):
        setting = theorems.Setting(size, lambda_star, linear=how == "concave")
        bound = routes[how](setting, chosen).at(rho=rho, epsilon=epsilon)
        rows.append((size, how, label, *_figure(bound, digits)))
    note = (
        f"Upper bounds at rho = {rho}, epsilon = {epsilon} and lambda* = {lambda_star}, under (E) "
        "and (ED). Chaining needs a convex Theta, and the concave method a linear stochastic part."
    )
    columns = ("p", "method", "penalty", "value", "kind", "closed form")
    return _table("Exponential moment log Q", columns, rows, note)


def _critical_values(
    p: list[int], digits: int, alpha: Any = "0.05", method: Any = "chaining,concave"
) -> Table:
    rows = []
    for how, level, size in _grid(_listed(method), _listed(alpha), p):
        moment = theorems.quadratic_bound(theorems.gaussian_mean(size), how).at(s=0)
        bound = theorems.critical_value(moment, level).optimise()
        tuning = ", ".join(f"{k} = {float(v):.12g}" for k, v in bound.tuning.items() if k != "s")
        value, kind, closed = _figure(bound, digits)
        rows.append((size, how, str(level), value, kind, tuning, closed))
    columns = ("p", "method", "alpha", "value", "kind", "tuning", "closed form")
    note = "For a Gaussian mean, P(sup L - L(theta0) > value) <= alpha, by Theorem 2.8."
    return _table("Critical values", columns, rows, note)


def _family_constants(
    digits: int,
    family: Any = "gaussian,binomial,poisson,gamma,inverse_gaussian",
    link: Any = None,
    mean: Any = None,
    mu: Any = "1/2",
    reach: Any = None,
) -> Table:
    from symbound.bounds.theorems import rows as one_row
    from symbound.bounds.theorems.bound import number
    from symbound.families import derive, eta

    rows, notes = [], []
    for chosen, centre in _grid(_listed(family), _listed(mean)):
        formulas = derive(chosen, link)
        target = one_row.row_target(formulas, centre)
        width = one_row.default_reach(formulas, target) if reach is None else number(reach, "reach")
        level = formulas.mean.xreplace({eta: target}) if centre is None else number(centre, "mean")
        labels = str(formulas.family), str(formulas.link), Math.of(level), Math.of(width)
        found: list[constants.Constant] = []
        try:
            found += one_row.row_moments(formulas, target)
            found.append(one_row.row_identifiability(formulas, target, number(mu, "mu"), width))
        except NotCertified as error:
            notes.append(f"A constant of {labels[0]} at the mean {level} is undecided: {error}.")
        rows += [(*labels, c.name, c.side or "value", *_figure(c, digits)) for c in found]
    columns = (
        "family",
        "link",
        "mean",
        "reach",
        "constant",
        "bound",
        "value",
        "kind",
        "closed form",
    )
    meaning = (
        "For one row of unit weight and dispersion, n and lambda_1 meet (3.5), and a meets (2.15) "
        f"at mu = {mu} while eta is within the reach of its true value."
    )
    return _table("Constants of a family", columns, rows, meaning, *notes)


def _table(title: str, columns: tuple[str, ...], rows: list[Any], *notes: str) -> Table:
    return Table(title, columns, tuple(rows), (*notes, _ROUNDING))


def _figure(quantity: Quantity, digits: int) -> tuple[Cell, Cell, Cell]:
    """The digits, the kind and the closed form."""
    closed = Math.of(written_out(quantity.formula, _EXPANDED))
    if len(closed.text) > _LONG:
        closed = Math.of(written_out(quantity.formula, 0))
    return (
        Digits("oo" if quantity.formula is sp.oo else quantity.decimal(digits)),
        quantity.kind,
        closed,
    )


def _penalties(penalty: Any, delta: Any, radius: Any, profile: Any) -> list[tuple[str, Any]]:
    """Each penalty that the options ask for, with its label."""
    named = ("quadratic", "logarithmic", "hybrid")
    default = ["quadratic"] if profile is None else []
    names = named if penalty == "all" else default if penalty is None else _listed(penalty, named)
    if (radius is not None and "hybrid" not in names) or (delta is not None and not names):
        raise InputError("radius belongs to the hybrid penalty, and delta to the named penalties")
    found = []
    for name, size in _grid(names, _listed(1 if delta is None else delta)):
        arguments = [size, 5 if radius is None else radius][: 1 + (name == "hybrid")]
        label = f"{name}({', '.join(map(str, arguments))})"
        found.append((label, getattr(constants.Penalty, name)(*arguments)))
    if profile is not None:
        found.append((to_text(parse_expression(profile)), constants.Penalty.from_profile(profile)))
    return found


def _grid(*axes: Any) -> Iterable[tuple[Any, ...]]:
    if sp.prod(map(len, axes)) > MAX_ROWS:
        raise InputError(f"a table has at most {MAX_ROWS:,} rows")
    return itertools.product(*axes)


def _listed(source: Any, allowed: Iterable[str] | None = None) -> list[Any]:
    """One value, several, or text with commas outside brackets, as a list."""
    if isinstance(source, str):
        source = [part.strip() for part in re.split(r",(?![^()]*\))", source)]
    values = [*itertools.islice(source, MAX_ROWS + 1)] if isinstance(source, Iterable) else [source]
    if not values:
        raise InputError("an option's list of values is empty")
    if allowed is not None and (unknown := [value for value in values if value not in allowed]):
        raise InputError(f"unknown choice {unknown[0]!r}; choose from {', '.join(allowed)}")
    return values


def _dimensions(source: Any) -> list[int]:
    found: list[int] = []
    for part in _listed(source):
        ends = part.split("..", 1) if isinstance(part, str) else [part]
        first, last = (_whole(end, "p", MAX_DIMENSION) for end in (ends[0], ends[-1]))
        if first > last:
            raise InputError(f"the range {part} of p is empty")
        found += range(first, last + 1)
        _grid(found)
    return found


def _whole(source: Any, name: str, limit: int) -> int:
    is_text = isinstance(source, str) and re.fullmatch(r"\s*[0-9]{1,18}\s*", source)
    return whole_number(int(source) if is_text else source, name, limit)


_BUILDERS: Mapping[str, Callable[..., Table]] = MappingProxyType(
    {
        "ball-volume": _ball_volume,
        "entropy": _entropy,
        "penalty-mass": _penalty_mass,
        "log-q": _log_q,
        "critical-values": _critical_values,
        "family-constants": _family_constants,
    }
)
TABLES = tuple(_BUILDERS)
