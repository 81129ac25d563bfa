"""The distribution of the excess by simulation, beside each bound on it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from symbound.bounds.approximate import check_alpha, wilks_value
from symbound.bounds.replicates import BLOCK_ENTRIES, Experiment, Refits, check_sampling
from symbound.bounds.residuals import weighted_rows
from symbound.bounds.results import RiskBound
from symbound.bounds.risk import METHODS, bound_for_design, setting_of
from symbound.bounds.settings import assumptions_of, basis_for, weighted
from symbound.display import Displayed
from symbound.errors import InputError, NotCertified
from symbound.families import Truth
from symbound.fitting import build_design

if TYPE_CHECKING:
    from symbound.bounds.verify.setting import Setting
    from symbound.fitting import Design
    from symbound.model import Model

Progress = Callable[[int, int], object]  # replicates done, and in all

_BAND_TAIL = 0.025  # on each side of a 95% band
_BLOCK_REPLICATES = 2500  # at most, so that a small design still has blocks to share out


@dataclass(frozen=True)
class Band:
    """A simulated figure with an exact 95% confidence interval; for arrays, point by point."""

    value: Any
    low: Any
    high: Any
    kind: str = "approximate"


@dataclass(frozen=True, eq=False)
class Simulation(Displayed):
    """Replicates of the excess, sup L - L(theta0), and the bounds that should lie above them.

    `coef` has one row a replicate. It is NaN in the `no_maximiser` replicates whose supremum is
    not attained; their excess is still sup L - L(theta0). `bounds` has an entry for each method
    that gives a bound at level `alpha`, and `refusals` the name and reason of each that does not.
    """

    excess: np.ndarray
    coef: np.ndarray
    no_maximiser: int
    theta0: np.ndarray
    alpha: float
    seed: int
    wilks: float
    bounds: tuple[RiskBound, ...]
    refusals: tuple[tuple[str, str], ...]
    assumptions: tuple[str, ...]
    kind: str = "approximate"

    def tail(self, level: ArrayLike) -> Band:
        """P(excess > level), with Clopper and Pearson's interval."""
        total = len(self.excess)
        above = total - np.searchsorted(np.sort(self.excess), level, side="right")
        return Band(above / total, *_proportion_interval(above, total))

    def quantile(self, alpha: float | None = None) -> Band:
        """The true critical value: the level that the excess passes with probability alpha.

        The interval holds the levels whose tail interval contains alpha. Its upper end is
        infinite when there are too few replicates.
        """
        alpha = self.alpha if alpha is None else alpha
        check_alpha(alpha)
        total = len(self.excess)
        descending = np.concatenate(([np.inf], np.sort(self.excess)[::-1], [0.0]))
        counts = range(total + 1)
        fewest = bisect_left(counts, alpha, key=lambda k: _proportion_interval(k, total)[1])
        most = bisect_left(counts, alpha, key=lambda k: _proportion_interval(k, total)[0])
        value, low, high = descending[[int(alpha * total) + 1, most, fewest]].tolist()
        return Band(value, low, high)


def _proportion_interval(count: Any, total: int) -> tuple[Any, Any]:
    low = betaincinv(np.maximum(count, 1), total - count + 1, _BAND_TAIL)
    high = betaincinv(count + 1, np.maximum(total - count, 1), 1 - _BAND_TAIL)
    return np.where(count == 0, 0.0, low)[()], np.where(count == total, 1.0, high)[()]


def simulate(
    model: Model,
    X: Any,
    theta0: Any = None,
    replicates: int = 10_000,
    seed: int = 0,
    *,
    data: Any = None,
    trials: Any = None,
    weights: Any = None,
    offset: Any = None,
    dispersion: float | None = None,
    truth: Truth | None = None,
    region: Any = None,
    alpha: float = 0.05,
    methods: Sequence[str] = METHODS,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Simulation:
    """Draw responses from the model at theta0, or from `truth`, and refit each replicate.

    The problem is stated as for `risk_bound`, and each of its `methods` is tried beside the
    simulation. Blocks of replicates go to `executor` if there is one; the result depends on the
    seed alone. `progress(done, total)` is called in this thread after each block.
    """
    design = build_design(model.family, X, data=data, trials=trials, weights=weights, offset=offset)
    return simulate_design(
        model, design, theta0, replicates, seed, dispersion=dispersion, truth=truth, region=region,
        alpha=alpha, methods=methods, executor=executor, progress=progress,
    )  # fmt: skip


def simulate_design(
    model: Model,
    design: Design,
    theta0: Any = None,
    replicates: int = 10_000,
    seed: int = 0,
    *,
    dispersion: float | None = None,
    truth: Truth | None = None,
    region: Any = None,
    alpha: float = 0.05,
    methods: Sequence[str] = METHODS,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Simulation:
    """`simulate` for a design that is already built."""
    check_sampling(replicates, seed, design.X.shape[1])
    wilks = wilks_value(design.X.shape[1], alpha)
    try:
        setting = setting_of(model, design, theta0, dispersion, truth, region)
        experiment = _experiment(model, design, setting, truth, seed)
    except NotCertified as refusal:
        raise InputError(f"cannot simulate: {refusal}") from None
    bounds, refusals = [], []
    stated: dict[str, Any] = {"dispersion": dispersion, "truth": truth, "region": region}
    for method in [methods] if isinstance(methods, str) else methods:
        try:
            bounds.append(bound_for_design(model, design, theta0, alpha, method, **stated))
        except NotCertified as refusal:
            refusals.append((method, str(refusal)))
    excess, coef = _run(experiment, replicates, executor, progress or (lambda done, total: None))
    assumptions = assumptions_of(model, setting.rows, truth, "theta0")
    if truth is not None and truth.family is None:
        member = "take the two ends of the range" if truth.scale is None else "are Gaussian"
        assumptions += (f"The simulated responses {member}, the most scattered case.",)
    unattained = int(np.isnan(coef).any(axis=1).sum())
    return Simulation(
        excess, coef, unattained, setting.theta0, float(alpha), seed, wilks, tuple(bounds),
        tuple(refusals), assumptions,
    )  # fmt: skip


def _experiment(
    model: Model, design: Design, setting: Setting, truth: Truth | None, seed: int
) -> Experiment:
    rows, theta0, valid = setting.rows, setting.theta0, model.formulas.valid
    basis_for(rows, rows.weights)
    eta = rows.X @ theta0 + rows.offset
    if not valid.contains(eta).all():
        raise InputError(f"theta0 puts some row's eta outside its valid range {valid}")
    if not rows.in_region(theta0):
        raise InputError(f"theta0 = {theta0.tolist()} lies outside the region")
    if truth is None:
        truth = Truth(model.family, model.kernels.mean(eta), rows.dispersion)
    else:
        given = {name: getattr(truth, name) for name in ("means", "low", "high", "scale")}
        kept: Any = {name: weighted(design, x) for name, x in given.items() if x is not None}
        if truth.family is not None and truth.family.has_dispersion:
            kept["dispersion"] = truth.dispersion or rows.dispersion
        truth = replace(truth, **kept)
    used = replace(weighted_rows(design), y=None, encoding=None)
    return Experiment(model, used, theta0, truth, rows.dispersion, rows.region, seed)


def _run(
    experiment: Experiment, replicates: int, executor: Executor | None, progress: Progress
) -> Refits:
    size = min(max(BLOCK_ENTRIES // len(experiment.design.X), 1), _BLOCK_REPLICATES)
    sizes = [min(size, replicates - first) for first in range(0, replicates, size)]
    blocks, done = [], 0
    progress(done, replicates)
    if executor is None:
        for index, size in enumerate(sizes):
            blocks.append(experiment.block(index, size))
            progress(done := done + size, replicates)
    else:
        futures = [executor.submit(experiment.block, *block) for block in enumerate(sizes)]
        try:
            for future in as_completed(futures):
                progress(done := done + len(future.result().gain), replicates)
        except BaseException:
            for future in futures:
                future.cancel()
            raise
        blocks = [future.result() for future in futures]
    return Refits(*map(np.concatenate, zip(*blocks, strict=True)))
